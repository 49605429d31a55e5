"""DDL that rewrites a table changes values without row changes. The new rows are sent as `r`."""

from decimal import Decimal

from scenarios.events import column, operations, rows, tables

BOATS = """
    CREATE TABLE boats (id int PRIMARY KEY, gone int, name text, crew int);
    INSERT INTO boats VALUES (1, 0, 'Tern', 4), (2, 0, 'Auk', 5); ALTER TABLE boats DROP gone;
"""
RETYPE = "ALTER TABLE boats ALTER crew TYPE numeric(4,1) USING crew * 1.5;"


def reads(records):
    return [record for record in records if record.value and record.value["op"] == "r"]


def stored(slot, table):
    return [row for (row,) in slot.database.query(f"SELECT to_json(t) FROM {table} t ORDER BY id")]


def test_the_new_rows_come_in_their_place_with_their_key(slot):
    slot.database.execute(f"""
        {BOATS} BEGIN; UPDATE boats SET crew = 6 WHERE id = 2; {RETYPE}
        DELETE FROM boats WHERE id = 1; COMMIT;
    """)
    records = slot.avro({"provide.transaction.metadata": True})
    records = [record for record in records if record.topic.endswith(".public.boats")]
    assert operations(records) == ["c", "c", "u", "r", "r", "d", "tombstone"]
    assert column(records, "crew") == [4, 5, 6, Decimal(6), Decimal(9)]
    assert [record.key for record in reads(records)] == [{"id": 1}, {"id": 2}]
    assert [r.value["transaction"]["total_order"] for r in reads(records)] == [2, 3]
    assert {r.value["source"]["snapshot"] for r in reads(records)} == {"false"}
    assert tables(reads(slot.json())) == ["boats", "boats"]


def test_computed_columns_new_keys_and_large_values(slot):
    slot.database.execute("""
        CREATE TABLE logs (entry text, packed text);
        INSERT INTO logs SELECT string_agg(md5(i::text), ''), repeat('x', 900000)
            FROM generate_series(1, 3000) i GROUP BY i % 3;
        ALTER TABLE logs ADD id serial PRIMARY KEY, ADD token uuid DEFAULT gen_random_uuid(),
            ADD size int GENERATED ALWAYS AS (length(entry)) STORED;
    """)
    records = reads(slot.json())
    assert rows(records) == stored(slot, "logs")
    assert [record.key["id"] for record in records] == [1, 2, 3]


def test_a_rewrite_that_spills_and_a_table_that_is_gone_since(slot):
    slot.database.execute("""
        BEGIN;
        CREATE TABLE counts AS SELECT i AS id, i AS n FROM generate_series(1, 3000) i;
        SAVEPOINT s; ALTER TABLE counts ALTER n TYPE int USING 0; ROLLBACK TO s;
        ALTER TABLE counts ALTER n TYPE bigint USING -n; ALTER TABLE counts ALTER n TYPE text;
        DROP TABLE counts;
        COMMIT;
    """)
    negated = [-n for n in range(1, 3001)]
    records = slot.json(settings="SET logical_decoding_work_mem = '64kB'")
    assert column(reads(records), "n") == negated + list(map(str, negated))


def test_rewrites_that_change_no_value_send_nothing(slot):
    slot.database.execute(f"""
        {BOATS} UPDATE boats SET name = (SELECT string_agg(md5(i::text), '')
                                         FROM generate_series(1, 1000) i);
        VACUUM FULL boats; CLUSTER boats USING boats_pkey; VACUUM FULL pg_class, pg_proc;
        CREATE MATERIALIZED VIEW fleet AS SELECT id FROM boats; REFRESH MATERIALIZED VIEW fleet;
        ALTER TABLE boats ADD masts int DEFAULT 2, ALTER name TYPE varchar;
    """)
    assert operations(slot.avro()) == ["c", "c", "u", "u"]


def test_a_table_that_becomes_logged_sends_the_rows_that_were_never_seen(slot):
    slot.database.execute(f"""
        {BOATS.replace("CREATE", "CREATE UNLOGGED")} {RETYPE}
        ALTER TABLE boats SET LOGGED; ALTER TABLE boats SET UNLOGGED;
    """)
    assert [(r.value["op"], r.key["id"]) for r in slot.avro()] == [("r", 1), ("r", 2)]


def test_lists_and_masks_go_by_the_tables_own_name(slot):
    slot.database.execute(BOATS + RETYPE)
    hidden = {"column.mask.with.3.chars": "public.boats.name"}
    hidden |= {"column.exclude.list": "public.boats.crew", "table.include.list": "public.boats"}
    assert rows(reads(slot.avro(hidden))) == [{"id": 1, "name": "***"}, {"id": 2, "name": "***"}]
    assert slot.avro({"table.exclude.list": "public.boats"}) == []


def test_they_can_be_turned_off(slot):
    slot.database.execute(BOATS + RETYPE)
    for off in ("include.rewritten.rows=false", "defaults=debezium", "skipped.operations=u"):
        assert operations(slot.avro({"config": off})) == ["c", "c"]


def test_a_publication_limits_them_as_it_does_updates(slot):
    slot.database.execute(f"""
        {BOATS} CREATE PUBLICATION part FOR TABLE boats (id, crew) WHERE (id > 1);
        CREATE PUBLICATION inserts FOR TABLE boats WITH (publish = 'insert');
        CREATE PUBLICATION nothing;
    """)
    slot.database.query("SELECT pg_replication_slot_advance(%s, pg_current_wal_lsn())", slot.name)
    slot.database.execute("ALTER TABLE boats ADD serial serial")
    assert rows(slot.avro({"publication.name": "part"})) == [{"id": 2, "crew": 5}]
    assert slot.avro({"publication.name": "inserts"}) == []
    assert slot.avro({"publication.name": "nothing"}) == []


def test_partitions_with_their_own_order_of_columns(slot):
    slot.database.execute("""
        CREATE TABLE trips (id int PRIMARY KEY, port text, km int) PARTITION BY RANGE (id);
        CREATE TABLE early (km int, gone int, port text, id int NOT NULL);
        ALTER TABLE early DROP gone; ALTER TABLE trips ATTACH PARTITION early DEFAULT;
        CREATE TABLE late PARTITION OF trips FOR VALUES FROM (10) TO (20);
        CREATE PUBLICATION p FOR TABLE trips WHERE (id < 5) WITH (publish_via_partition_root);
        INSERT INTO trips VALUES (1, 'Oban', 30), (7, 'Ayr', 9), (11, 'Wick', 40);
        ALTER TABLE trips ALTER km TYPE text USING km || ' km';
    """)
    assert tables(reads(slot.avro())) == ["early", "early", "late"]
    under_root = reads(slot.avro({"publish.via.partition.root": True}))
    assert (set(tables(under_root)), rows(under_root)) == ({"trips"}, stored(slot, "trips"))
    assert rows(reads(slot.avro({"publication.name": "p"}))) == stored(slot, "trips")[:1]

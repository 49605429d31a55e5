"""Publications and partition roots as limits on what is captured."""

import psycopg
import pytest

from scenarios.events import column, operations, rows, tables
from scenarios.runs import BAD_CONFIG, NEEDS_A_PERSON, assert_run_stops, catch_up

TABLES = """
    CREATE TABLE parcels (id int PRIMARY KEY, secret text);
    CREATE TABLE hidden (id int PRIMARY KEY);
"""
WRITE = "INSERT INTO hidden VALUES ({0}); INSERT INTO parcels VALUES ({0}, 's');"
PARTITIONS = """
    CREATE TABLE trips (id int PRIMARY KEY, port text, km int) PARTITION BY RANGE (id);
    CREATE TABLE early (km int, gone int, port text, id int NOT NULL);
    ALTER TABLE early DROP gone;
    ALTER TABLE trips ATTACH PARTITION early FOR VALUES FROM (0) TO (10);
    CREATE TABLE late PARTITION OF trips FOR VALUES FROM (10) TO (30) PARTITION BY RANGE (id);
    CREATE TABLE latest PARTITION OF late DEFAULT;
"""
VIA_ROOT = {"publish.via.partition.root": True}


def test_a_publication_limits_the_run_and_dropping_it_lets_nothing_out(database, relay, name):
    database.execute(f"{TABLES} CREATE PUBLICATION {name} FOR TABLE parcels (id)")
    catch_up(relay)
    database.execute(WRITE.format(1))
    assert rows(catch_up(relay)) == [{"id": 1}]

    database.execute(f"DROP PUBLICATION {name}; {WRITE.format(2)}")
    assert assert_run_stops(relay, BAD_CONFIG, name, "autocreate.mode=filtered").stdout == b""
    database.execute(f"CREATE PUBLICATION {name} FOR ALL TABLES")
    assert assert_run_stops(relay, NEEDS_A_PERSON, name, "autocreate.mode=filtered").stdout == b""

    relay.config |= {"publication.autocreate.mode": "filtered", "table.include.list": ".*parcels"}
    assert rows(catch_up(relay)) == [{"id": 2, "secret": "s"}]


def test_debeziums_own_publication_of_everything_may_be_dropped(database, relay, name):
    database.execute(f"{TABLES} CREATE PUBLICATION {name} FOR ALL TABLES")
    catch_up(relay)
    database.execute(f"DROP PUBLICATION {name}; {WRITE.format(1)}")
    assert tables(catch_up(relay)) == ["hidden", "parcels"]


def test_each_row_meets_the_publication_of_its_moment(slot):
    slot.database.execute(f"""
        {TABLES} CREATE PUBLICATION p FOR TABLE parcels; {WRITE.format(1)}
        ALTER PUBLICATION p SET TABLE hidden; {WRITE.format(2)}
        ALTER PUBLICATION p SET TABLES IN SCHEMA public; {WRITE.format(3)}
        ALTER PUBLICATION p SET (publish = 'delete'); {WRITE.format(4)}
    """)
    records = slot.json({"publication.name": "p"})
    assert list(zip(tables(records), column(records), strict=True)) == [
        ("parcels", 1),
        ("hidden", 2),
        ("hidden", 3),
        ("parcels", 3),
    ]


def test_an_update_across_a_row_filter_is_an_insert_or_a_delete(slot):
    slot.database.execute("""
        CREATE TABLE notes (id int PRIMARY KEY, open bool, body text);
        ALTER TABLE notes REPLICA IDENTITY FULL, ALTER body SET STORAGE EXTERNAL;
        CREATE PUBLICATION p FOR TABLE notes WHERE (open AND body LIKE 'x%');
        INSERT INTO notes VALUES (1, false, repeat('x', 9000)), (2, NULL, 'x');
        UPDATE notes SET open = true WHERE id = 1;
        UPDATE notes SET id = id;
        UPDATE notes SET open = false;
        DELETE FROM notes;
    """)
    records = slot.json({"publication.name": "p"})
    assert operations(records) == ["c", "u", "d", "tombstone"]
    assert column(records, "body") == ["x" * 9000] * 2


def test_partitions_take_their_roots_name_columns_and_filter(slot):
    slot.database.execute(f"""
        {PARTITIONS}
        CREATE PUBLICATION p FOR TABLE trips (id, km) WHERE (id % 2 = 1)
            WITH (publish_via_partition_root);
        INSERT INTO trips VALUES (1, 'a', 5), (2, 'b', 6), (11, 'c', 7);
        ALTER TABLE trips RENAME TO voyages;
        INSERT INTO voyages VALUES (3, 'd', 8);
    """)
    records = slot.json(VIA_ROOT)
    assert tables(records) == ["trips"] * 3 + ["voyages"]
    assert list(rows(records)[0].items()) == [("id", 1), ("port", "a"), ("km", 5)]
    assert rows(slot.json({"publication.name": "p"})) == [
        {"id": 1, "km": 5},
        {"id": 11, "km": 7},
        {"id": 3, "km": 8},
    ]


def test_only_a_truncate_of_the_whole_root_can_be_sent_under_it(slot):
    slot.database.execute(f"{PARTITIONS} TRUNCATE trips")
    assert (tables(slot.json(VIA_ROOT)), tables(slot.json())) == (["trips"], ["early", "latest"])
    slot.database.execute("TRUNCATE late")
    with pytest.raises(psycopg.Error, match=r"partition latest.*skipped\.operations=t"):
        slot.json(VIA_ROOT)
    assert slot.json({**VIA_ROOT, "skipped.operations": "t"}) == []


def test_replicated_changes_can_be_left_out(slot):
    slot.database.execute(f"""
        {TABLES} INSERT INTO hidden VALUES (1);
        SELECT pg_replication_origin_create('{slot.name}');
        SELECT pg_replication_origin_session_setup('{slot.name}');
        INSERT INTO hidden VALUES (2);
    """)
    assert column(slot.json()) == [1, 2]
    assert column(slot.json({"slot.stream.params": "origin=none"})) == [1]


@pytest.mark.parametrize(
    ("config", "sent_as"),
    [
        ({"column.mask.with.3.chars": "public.trips.port"}, "public.early.port"),
        ({"column.exclude.list": "public.latest.port", **VIA_ROOT}, "public.trips.port"),
    ],
)
def test_hiding_a_column_under_a_name_that_no_record_has_is_refused(
    database, relay, config, sent_as
):
    database.execute(PARTITIONS)
    relay.config |= config | {"table.exclude.list": "public.latest"}
    assert_run_stops(relay, BAD_CONFIG, sent_as)
    relay.config[next(iter(config))] = ".*port"
    assert catch_up(relay) == []


def test_identities_are_set_on_a_roots_partitions_and_only_where_published(database, relay, name):
    database.execute(f"""
        {TABLES} {PARTITIONS}
        CREATE PUBLICATION {name} FOR TABLE trips, parcels WITH (publish_via_partition_root);
    """)
    for table in "trips", "early", "late", "latest", "hidden":
        database.execute(f"ALTER TABLE {table} OWNER TO rowcast")
    relay.config["replica.identity.autoset.values"] = "public.(trips|hidden):FULL"
    catch_up(relay)
    full = database.query("SELECT relname FROM pg_class WHERE relreplident = 'f' ORDER BY 1")
    assert full == [("early",), ("late",), ("latest",), ("trips",)]

"""The rows that exist, and how they join the stream."""

import os
from collections import Counter

import psycopg
import pytest

from harness.postgres import Postgres
from harness.waiting import wait_until
from scenarios import large_snapshots, replay
from scenarios.events import column, operations, rows, tables
from scenarios.postgres.slot import Slot
from scenarios.runs import (
    BAD_CONFIG,
    JSON_OUTPUT,
    NEEDS_A_PERSON,
    OTHER_FAILURE,
    assert_run_stops,
    assert_stops,
    catch_up,
    frozen,
    printed,
)

INITIAL = {"snapshot.mode": "initial"}
BOATS = "CREATE TABLE boats (id int PRIMARY KEY, name text); INSERT INTO boats VALUES (1), (2);"

# Few rows to a page, so that a small table has several parts.
STOCK_ROWS = 20_000
STOCK = f"""
    {replay.CREATE} ALTER TABLE stock SET (fillfactor = 10);
    INSERT INTO stock SELECT n, 0, repeat('p', 300) FROM generate_series(1, {STOCK_ROWS}) n;
"""


@pytest.fixture
def relay(database, make_relay):
    return make_relay(database, INITIAL)


@pytest.mark.parametrize("threads", [1, 4])
def test_the_snapshot_joins_the_stream_exactly(any_database, make_relay, threads):
    any_database.execute(STOCK)
    replay.assert_joins_exactly(
        any_database, make_relay(any_database, INITIAL), STOCK_ROWS, threads
    )


@pytest.mark.parametrize("threads", [1, 4])
def test_a_killed_snapshot_goes_on_where_it_was(database, relay, threads):
    database.execute(f"{BOATS} {STOCK}")
    replay.assert_outlives_kills(database, relay, STOCK_ROWS, threads)


def test_a_snapshot_into_kafka_outlives_kills(database, relay, kafka, to_kafka):
    database.execute(STOCK)
    relay.config |= to_kafka
    large_snapshots.assert_outlives_kills_into_kafka(database, relay, kafka, STOCK_ROWS)


def test_memory_is_the_same_at_ten_times_the_rows(database, relay):
    database.execute("CREATE TABLE bales (n int, straw text)")

    def add_rows(count):
        database.execute(f"INSERT INTO bales SELECT generate_series(1, {count}), repeat('w', 200)")

    def readers():
        reading = "SELECT pid FROM pg_stat_activity WHERE query ^@ 'SELECT rowcast.rows'"
        return [pid for (pid,) in database.query(reading)]

    large_snapshots.assert_memory_is_level(relay, add_rows, readers)


@pytest.mark.parametrize(
    ("change", "config", "is_resumed"),
    [
        ("", {}, True),
        ("", {"skip.messages.without.change": True}, False),
        ("VACUUM FULL stock", {}, False),
        # An update could move a row behind the bound, and its event would lack the large value.
        (
            "ALTER TABLE stock ADD body text, ALTER body SET STORAGE EXTERNAL;"
            "UPDATE stock SET body = repeat('b', 9000) WHERE id = 1",
            {},
            False,
        ),
    ],
)
def test_a_table_is_resumed_only_where_that_is_safe(
    database, relay, tmp_path, change, config, is_resumed
):
    database.execute(f"{BOATS} {STOCK}")
    replay.kill_after(relay, STOCK_ROWS * 2 // 3, tmp_path)
    database.execute(change)
    relay.config |= config
    counts = Counter(tables(r for r in catch_up(relay) if r.value["op"] == "r"))
    assert counts.keys() == {"stock"}
    assert (counts["stock"] < STOCK_ROWS) == is_resumed


def test_markers_and_order_follow_the_list(database, relay):
    database.execute(f"""
        {BOATS} CREATE TABLE empty (n int); CREATE TABLE keyless AS SELECT generate_series(1, 3) n;
        CREATE TABLE single AS SELECT 1 n; CREATE TABLE later AS SELECT 1 n;
    """)
    relay.config["snapshot.include.collection.list"] = ".*keyless,.*single,.*boats,.*empty"
    records = catch_up(relay)
    assert list(zip(tables(records), replay.markers(records), strict=True)) == [
        ("keyless", "first"),
        ("keyless", "true"),
        ("keyless", "last_in_data_collection"),
        ("single", "last_in_data_collection"),
        ("boats", "first_in_data_collection"),
        ("boats", "last"),
    ]
    database.execute("INSERT INTO later VALUES (2)")
    assert operations(catch_up(relay)) == ["c"]


def test_each_mode_reads_when_it_says(database, relay, relay_slot):
    database.execute(BOATS)
    relay.config["snapshot.mode"] = "initial_only"
    assert operations(printed(relay.launch(*JSON_OUTPUT).succeed())) == ["r", "r"]
    assert (catch_up(relay), relay_slot.exists()) == ([], False)

    relay.config["snapshot.mode"] = "initial"
    assert operations(catch_up(relay)) == ["r", "r"]
    database.execute("DELETE FROM boats WHERE id = 2")
    relay.config["snapshot.mode"] = "always"
    assert operations(catch_up(relay)) == ["r", "d", "tombstone"]

    database.query("SELECT pg_drop_replication_slot(%s)", relay_slot.name)
    relay.config["snapshot.mode"] = "initial"
    assert_run_stops(relay, NEEDS_A_PERSON, "is gone", "when_needed")
    relay.config |= {
        "snapshot.mode": "configuration_based",
        "snapshot.mode.configuration.based.start.stream": True,
        "snapshot.mode.configuration.based.snapshot.on.data.error": True,
    }
    assert (operations(catch_up(relay)), catch_up(relay)) == (["r"], [])


def test_a_capture_that_began_without_a_snapshot_takes_none_later(database, relay):
    database.execute(BOATS)
    assert catch_up(relay, "--set", "snapshot.mode=no_data") == catch_up(relay) == []


def test_a_slot_that_lost_its_log_is_replaced_when_needed(make_relay, name):
    with Postgres(
        {"max_slot_wal_keep_size": "1MB", "max_wal_size": "32MB", "min_wal_size": "32MB"}
    ) as server:
        database = server.database()
        database.execute(BOATS)
        relay = make_relay(database, {"snapshot.mode": "when_needed"})
        catch_up(relay)
        database.execute("UPDATE boats SET name = 'x'; SELECT pg_switch_wal(); CHECKPOINT;" * 3)
        assert Slot(database, name).state("wal_status") == "lost"
        assert column(catch_up(relay), "name") == ["x", "x"]


def test_a_statement_of_the_users_chooses_rows_and_columns(database, relay):
    database.execute(f"{BOATS} UPDATE boats SET name = 'x'")
    statement = "snapshot.select.statement.overrides.public.boats"
    relay.config["snapshot.select.statement.overrides"] = "public.boats"
    assert_run_stops(relay, BAD_CONFIG, f"{statement} is required")
    relay.config[statement] = "SELECT id::text FROM boats"
    assert_run_stops(relay, BAD_CONFIG, '"id" as integer')
    relay.config[statement] = "SELECT id, 7 AS extra FROM boats WHERE id > 1 -- note\n;"
    assert rows(catch_up(relay)) == [{"id": 2, "name": None}]


def test_a_publication_and_its_root_limit_the_snapshot_too(database, relay, name):
    database.execute(f"""
        {BOATS} CREATE TABLE trips (id int PRIMARY KEY, secret text) PARTITION BY RANGE (id);
        CREATE TABLE early (secret text, id int NOT NULL);
        ALTER TABLE trips ATTACH PARTITION early DEFAULT;
        INSERT INTO trips VALUES (1, 's'), (2, 's');
        CREATE PUBLICATION {name} FOR TABLE trips (id) WHERE (id > 1)
            WITH (publish_via_partition_root);
    """)
    records = catch_up(relay)
    assert (tables(records), rows(records)) == (["trips"], [{"id": 2}])


def test_an_inheriting_tables_rows_come_once(database, relay):
    database.execute(
        f"{BOATS} CREATE TABLE yachts () INHERITS (boats); INSERT INTO yachts VALUES (3)"
    )
    assert tables(catch_up(relay)) == ["boats", "boats", "yachts"]


@pytest.mark.parametrize(
    "ddl",
    [
        "ALTER TABLE boats ALTER id TYPE bigint",
        "CREATE TABLE new (LIKE boats INCLUDING ALL); INSERT INTO new TABLE boats;"
        "ALTER TABLE boats RENAME TO old; ALTER TABLE new RENAME TO boats",
        "CREATE TABLE new (LIKE boats INCLUDING ALL); INSERT INTO new TABLE boats;"
        "DROP TABLE boats; ALTER TABLE new RENAME TO boats",
    ],
    ids=["rewrite", "swap", "drop_and_swap"],
)
def test_ddl_between_the_export_and_the_locks_loses_no_row(database, relay, name, ddl):
    database.execute(BOATS)
    relay.config["table.include.list"] = "public.boats"
    with database.connect() as holder:
        # The slot waits for this transaction, and is ready while the relay is frozen.
        holder.execute("BEGIN; SELECT txid_current()")
        run = relay.launch("--until-caught-up", *JSON_OUTPUT)
        run.wait_for_log("creating the slot")
        waits = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'transactionid'"
        wait_until(lambda: database.query(waits), "the slot to wait")
        with frozen(run.pid):
            holder.execute("COMMIT")
            ready = "SELECT 1 FROM pg_replication_slots WHERE NOT active AND slot_name = %s"
            wait_until(lambda: database.query(ready, name), "the slot to be ready")
            database.execute(ddl)
    records = printed(run.succeed())
    assert "DDL came between" in run.stderr
    assert (column(records), replay.markers(records)) == ([1, 2], ["first", "last"])


def test_a_lock_that_cannot_be_had_ends_the_start(database, relay):
    database.execute(BOATS)
    catch_up(relay)
    relay.config |= {"snapshot.mode": "always", "snapshot.lock.timeout.ms": 100}
    with database.connect() as holder:
        holder.execute("BEGIN; LOCK boats")
        assert_run_stops(relay, OTHER_FAILURE, "lock timeout", "snapshot.lock.timeout.ms")
    assert column(catch_up(relay)) == [1, 2]


@pytest.fixture
def role(database, relay, name):
    database.execute(f"{BOATS} CREATE ROLE {name} LOGIN REPLICATION PASSWORD 'p'")
    relay.config |= {"database.user": name, "database.password": "p"}
    return name


def test_missing_rights_are_named_with_their_fix(database, relay, relay_slot, role):
    database.execute("DROP EXTENSION rowcast")
    assert_run_stops(relay, NEEDS_A_PERSON, "CREATE EXTENSION rowcast")
    database.execute("""
        CREATE EXTENSION rowcast; CREATE TABLE guarded AS SELECT 3 id;
        GRANT SELECT ON guarded TO PUBLIC; ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
    """)
    fixes = [f"GRANT SELECT ON public.boats TO {role};", f"ALTER ROLE {role} BYPASSRLS;"]
    assert assert_run_stops(relay, NEEDS_A_PERSON, *fixes).stdout == b""
    assert not relay_slot.exists()
    database.execute("".join(fixes))
    assert column(catch_up(relay)) == [1, 2, 3]


def test_grants_on_the_columns_that_are_sent_are_enough(database, relay, role):
    database.execute(f"GRANT SELECT (id) ON boats TO {role}")
    assert printed(assert_run_stops(relay, NEEDS_A_PERSON, "column.exclude.list")) == []
    relay.config["column.exclude.list"] = "public.boats.name"
    assert rows(catch_up(relay)) == [{"id": 1}, {"id": 2}]


def test_the_functions_are_not_for_every_role(database, role):
    database.execute(f"ALTER ROLE {role} NOREPLICATION")
    with pytest.raises(ChildProcessError, match="only a role with REPLICATION"):
        database.execute(f"SET ROLE {role}; SELECT rowcast.hold('boats'::regclass)")


def test_the_databases_timeouts_do_not_end_a_slow_snapshot(database18, make_relay):
    timeouts = ("statement", "idle_in_transaction_session", "idle_session", "transaction")
    database18.execute(
        BOATS
        + "".join(
            f"ALTER DATABASE {database18.name} SET {kind}_timeout = '300ms';" for kind in timeouts
        )
    )
    slow = {
        "snapshot.max.threads": 2,
        "snapshot.select.statement.overrides": "public.boats",
        "snapshot.select.statement.overrides.public.boats": "SELECT * FROM boats, pg_sleep(0.7)",
    }
    assert column(catch_up(make_relay(database18, INITIAL, slow))) == [1, 2]


def test_large_values_come_whole(database, relay):
    database.execute("""
        CREATE TABLE scrolls (id int PRIMARY KEY, plain text, packed text, list int[]);
        ALTER TABLE scrolls ALTER plain SET STORAGE EXTERNAL;
        INSERT INTO scrolls SELECT n, repeat('ink', 90000), repeat('z', 900000),
            ARRAY(SELECT generate_series(1, 9000)) FROM generate_series(1, 3) n;
    """)
    sent = [tuple(row.values()) for row in rows(catch_up(relay))]
    assert sent == database.query("TABLE scrolls")


def test_a_value_that_cannot_be_converted_stops_the_snapshot_or_is_a_dead_letter(database, relay):
    database.execute("CREATE TABLE gauges AS SELECT unnest('{NaN,1,NaN}'::numeric(4,1)[]) n")
    assert_run_stops(relay, NEEDS_A_PERSON, "public.gauges", "decimal.handling.mode")
    relay.config |= {"errors.tolerance": "all", "errors.deadletterqueue.topic.name": "dead"}
    run = relay.catch_up(*JSON_OUTPUT)
    assert tables(printed(run)) == ["dead", "gauges", "dead"]
    assert run.stderr.count("goes to the topic dead") == 2


@pytest.fixture
def extension_left_to_the_relay(database):
    database.execute(
        f"DROP SCHEMA rowcast CASCADE; GRANT CREATE ON DATABASE {database.name} TO rowcast"
    )


@pytest.mark.usefixtures("extension_left_to_the_relay")
def test_another_roles_function_is_not_called_in_place_of_ours(database, relay, name):
    database.execute(f"""
        {BOATS} CREATE ROLE {name}; CREATE SCHEMA rowcast AUTHORIZATION {name}; SET ROLE {name};
        CREATE FUNCTION rowcast.rows(text, text, text, text, text, text) RETURNS SETOF bytea
            AS 'SELECT NULL::bytea WHERE false' LANGUAGE sql;
    """)
    assert column(catch_up(relay)) == [1, 2]
    with pytest.raises(ChildProcessError, match="must be owner"):
        database.execute(f"SET ROLE {name}; ALTER SCHEMA rowcast RENAME TO aside")


def test_a_cursor_that_is_replaced_between_calls_is_refused(database):
    database.execute(STOCK)
    with database.connect() as connection:
        connection.execute("""
            BEGIN; DECLARE outside CURSOR FOR
            SELECT rowcast.rows('', 'stock'::regclass, '0/0', NULL, NULL, NULL); FETCH outside
        """)
        [(inner,)] = connection.execute("SELECT name FROM pg_cursors WHERE name LIKE '<%'")
        connection.execute(f'CLOSE "{inner}"; DECLARE "{inner}" CURSOR FOR SELECT 1, 2, 400000000')
        with pytest.raises(psycopg.InternalError, match="is gone"):
            connection.execute("FETCH ALL outside")


def test_a_snapshot_stops_sending_once_its_slot_is_lost(database, relay, relay_slot, tmp_path):
    database.execute(STOCK)
    relay.config["errors.max.retries"] = 0
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDWR)
    run = relay.launch(*JSON_OUTPUT, output=pipe)
    os.read(reader, 1)
    database.query("SELECT pg_terminate_backend(%s, 5000)", relay_slot.state("active_pid"))
    with pipe.open("rb") as output:
        os.close(reader)
        assert output.read().count(b"\n") < STOCK_ROWS / 2
    assert_stops(run, OTHER_FAILURE, "holds the slot")


def test_a_row_too_large_to_repeat_for_each_marker_comes_once(database, relay):
    database.execute("CREATE TABLE scrolls AS SELECT repeat('i', 17000000) ink")
    assert [len(ink) for ink in column(catch_up(relay), "ink")] == [17_000_000]


def test_more_locks_than_the_server_can_spare_are_not_taken(make_relay):
    with Postgres({"max_locks_per_transaction": 10, "max_connections": 20}) as server:
        database = server.database()
        database.execute("".join(f"CREATE TABLE t{n} ();" for n in range(200)))
        relay = make_relay(database, INITIAL, {"snapshot.max.threads": 8})
        assert_run_stops(relay, BAD_CONFIG, "200 tables", "max_locks_per_transaction")


def test_initial_only_between_two_runs_loses_no_delete(database, relay, tmp_path):
    database.execute(STOCK)
    replay.kill_after(relay, 100, tmp_path)
    database.execute("DELETE FROM stock WHERE id = 1")
    relay.config["snapshot.include.collection.list"] = "none"
    catch_up(relay, "--set", "snapshot.mode=initial_only")
    assert operations(catch_up(relay)) == ["d", "tombstone"]


@pytest.mark.usefixtures("extension_left_to_the_relay")
def test_two_connectors_may_create_the_extension_at_once(database, relay):
    database.execute("CREATE TABLE boats (id int PRIMARY KEY); INSERT INTO boats VALUES (1)")
    with database.connect() as other, other.transaction():
        other.execute("CREATE EXTENSION rowcast")
        run = relay.launch(
            *("--until-caught-up", "--output", "-", "--format", "json"),
            *("--set", "snapshot.mode=initial"),
        )
        waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'transactionid'"
        run.wait_until(lambda: database.value(waiting), "it to wait for the other one")
    assert run.succeed().stdout.count(b'"op":"r"') == 1

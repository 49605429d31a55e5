"""The rows that exist, and how they join the binlog."""

import contextlib
import time
from collections import Counter
from pathlib import Path

import pytest

from harness.waiting import wait_until
from scenarios import large_snapshots, replay
from scenarios.events import column, operations, rows, tables
from scenarios.mysql.binlog import purge_log
from scenarios.mysql.outputs import catch_up_as_frames
from scenarios.mysql.servers import (
    global_setting,
    numbers,
    on_both_flavors,
    on_mariadb,
    on_mysql,
    only_on,
)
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

BOATS = (
    "CREATE TABLE boats (id int PRIMARY KEY, name text); INSERT INTO boats (id) VALUES (1), (2);"
)

# More than one part.
STOCK_ROWS = 60_000
STOCK = f"{replay.CREATE} INSERT INTO stock SELECT n, 0, NULL FROM {numbers(STOCK_ROWS)};"


@pytest.fixture
def relay(relay):
    relay.config["snapshot.mode"] = "initial"
    return relay


def revoke(source, relay, privileges):
    """From a user who has RELOAD too, as Debezium's has."""
    user = relay.config["database.user"]
    source.query(f"GRANT RELOAD ON *.* TO %s; REVOKE {privileges} ON *.* FROM %s", user, user)


@pytest.mark.parametrize(
    ("binlog_server", "threads", "missing"),
    [
        ("mysql", 1, "RELOAD"),
        ("mysql", 4, "LOCK TABLES"),
        ("mysql_no_gtid", 4, "RELOAD"),
        ("mariadb", 1, "RELOAD, LOCK TABLES"),
        ("mariadb", 4, "RELOAD"),
    ],
    indirect=["binlog_server"],
)
def test_the_snapshot_joins_the_stream_exactly(source, relay, threads, missing):
    source.execute(STOCK)
    revoke(source, relay, missing)
    replay.assert_joins_exactly(source, relay, STOCK_ROWS, threads)


@pytest.mark.parametrize(
    ("binlog_server", "threads"), [("mysql", 4), ("mariadb", 1)], indirect=["binlog_server"]
)
def test_a_killed_snapshot_goes_on_where_it_was(source, relay, threads):
    source.execute(BOATS + STOCK)
    replay.assert_outlives_kills(source, relay, STOCK_ROWS, threads)


@on_mariadb
def test_a_snapshot_into_kafka_outlives_kills(source, relay, kafka, to_kafka):
    source.execute(STOCK)
    relay.config |= to_kafka
    large_snapshots.assert_outlives_kills_into_kafka(source, relay, kafka, STOCK_ROWS)


@on_mysql
@pytest.mark.usefixtures("either_library")
def test_memory_is_the_same_at_ten_times_the_rows(source, relay):
    # Without a key it is one part, which nothing may hold as a whole.
    source.execute("CREATE TABLE bales (n int, straw text) ENGINE = MyISAM")

    def add_rows(count):
        source.execute(f"""
            SET sql_log_bin = 0;
            INSERT INTO bales SELECT n, REPEAT('w', 200) FROM {numbers(count)};
        """)

    large_snapshots.assert_memory_is_level(relay, add_rows, readers=list)


@only_on("mysql", "mysql_no_gtid")
def test_without_a_lock_nothing_is_lost(source, relay):
    source.execute(f"{replay.CREATE} INSERT INTO stock SELECT n, 0, NULL FROM {numbers(900)}")
    revoke(source, relay, "RELOAD, LOCK TABLES")
    assert_run_stops(relay, BAD_CONFIG, "LOCK TABLES", "RELOAD", "snapshot.locking.mode=none")
    relay.config["snapshot.locking.mode"] = "none"
    with replay.churning(source, 900, 1):
        records = catch_up(relay)
    replay.assert_replay_equals_table(source, records + catch_up(relay))


@on_mariadb
@pytest.mark.parametrize(
    ("change", "is_resumed"), [("", True), ("ALTER TABLE stock MODIFY id bigint", False)]
)
def test_a_table_is_resumed_only_where_that_is_safe(source, relay, tmp_path, change, is_resumed):
    source.execute(
        f"{BOATS} {replay.CREATE} INSERT INTO stock SELECT seq, 0, NULL FROM seq_1_to_90000"
    )
    replay.kill_after(relay, 70_000, tmp_path)
    source.execute(change)
    assert Counter(tables(catch_up(relay))) == {"stock": 40_000 if is_resumed else 90_000}


@pytest.mark.parametrize(
    ("binlog_server", "key", "value"),
    [
        (
            "mysql",
            "varchar(20) COLLATE latin1_german2_ci",
            "CONCAT(ELT(n % 3 + 1, 'ä', 'B', 'a'), n)",
        ),
        ("mysql", "binary(16)", "UNHEX(MD5(n))"),
        ("mysql", "bigint unsigned", "18446744073709551615 - n"),
        ("mariadb", "uuid", "UUID()"),
        ("mariadb", "char(8) CHARSET utf16", "n % 7"),
    ],
    indirect=["binlog_server"],
)
def test_parts_of_any_key_give_each_row_once(source, relay, key, value):
    source.execute(f"""
        CREATE TABLE tags (tag {key}, n int, PRIMARY KEY (tag, n));
        INSERT INTO tags SELECT {value}, n FROM {numbers(STOCK_ROWS)};
    """)
    relay.config |= {"snapshot.max.threads": 2, "bigint.unsigned.handling.mode": "precise"}
    assert sorted(column(catch_up(relay), "n")) == list(range(1, STOCK_ROWS + 1))


@pytest.mark.parametrize(
    ("binlog_server", "key", "value"),
    [
        ("mysql", "bigint unsigned", "18446744073709551615 - 60000 + n"),
        ("mysql", "bigint", "IF(n > 1, 9223372036854775807 - n, -9223372036854775808)"),
        ("mariadb", "int", "n * 3 - 100000"),
    ],
    indirect=["binlog_server"],
)
def test_ranges_of_an_integer_key_give_each_row_once(source, relay, key, value):
    source.execute(f"""
        CREATE TABLE tags (tag {key} PRIMARY KEY, n int);
        INSERT INTO tags SELECT {value}, n FROM {numbers(STOCK_ROWS)}; ANALYZE TABLE tags;
    """)
    relay.config["bigint.unsigned.handling.mode"] = "precise"
    assert sorted(column(catch_up(relay), "n")) == list(range(1, STOCK_ROWS + 1))


@only_on("mysql", "mysql9", "mariadb")
@pytest.mark.usefixtures("either_library")
def test_values_that_select_shows_otherwise_equal_the_streams(source, relay):
    relay.config["snapshot.mode"] = "no_data"
    relay.catch_up_as_json()
    old_year = "year(2)" if source.is_mariadb else "year"
    has_vectors = source.value("SELECT version() LIKE '9.%'")
    source.execute(rf"""
        SET sql_mode = '';
        CREATE TABLE odd (
            id int PRIMARY KEY, f float, g float(7,2), d double(9,3), hid int INVISIBLE DEFAULT 7,
            padded decimal(8,2) zerofill, z int zerofill, twice int AS (id * 2), y {old_year},
            day date, moment timestamp(3) NULL, e enum('a'), j json, `a``b` char(3),
            span time(6), big bigint unsigned, body longtext,
            v {"vector(2)" if has_vectors else "blob"});
        INSERT INTO odd (id, f, g, d, padded, z, y, day, moment, e, j, `a``b`) VALUES
            (1, 1.2345678, 1.11, 1.001, 1.5, 4, 1999, '0000-00-00', 0, 'none',
             '{{"a b": [1e300, 1e-5, 12345678.5, 1e8, -0.0, "\\u001f\\\\u00e9 \\" ,"]}}', 'x '),
            (2, 16777217, -0.01, 0, 0, 0, 2069, '2020-02-00', '2038-01-19 03:14:07.999', 'a',
             JSON_ARRAY(1.50, 0.00010, 12345678901234567890.123, TIME '10:00:00'), '');
        INSERT INTO odd (id, span, big, body, v) VALUES
            (3, '-838:59:58.999999', 9223372036854775807, REPEAT('é', 512), x'0000803F00000040'),
            (4, '-00:00:00.5', 0, REPEAT('b', 1023), NULL), (5, '25:00', 1, REPEAT('c', 1e5), NULL);
    """)
    replay.assert_snapshot_equals_stream(relay, catch_up_as_frames(relay))


@on_both_flavors
def test_many_tables_each_have_their_own_description(source, relay):
    # More than one query of the catalog takes, and names that MariaDB's takes for the same.
    names = [f"{letter}{number}" for number in range(101) for letter in "tT"]
    create = "CREATE TABLE {0} (a int, {0}_{1} int PRIMARY KEY DEFAULT {1}) ENGINE = MEMORY;"
    source.execute("".join(create.format(name, n) for n, name in enumerate(names)))
    source.execute("".join(f"INSERT INTO {name} VALUES ();" for name in names))
    relay.config |= {"include.schema.changes": True, "key.converter.schemas.enable": True}
    records = catch_up(relay)
    expected = {name: [(f"{name}_{n}", n)] for n, name in enumerate(names)}

    def keys(of):
        fields = (r.key["schema"]["fields"] for r in of)
        pairs = ([(field["field"], field["default"]) for field in key] for key in fields)
        return dict(zip(tables(of), pairs, strict=True))

    assert keys([r for r in records if "op" in r.value]) == expected
    created = [r.value for r in records if r.value.get("ddl", "").startswith("CREATE TABLE")]
    assert {
        value["source"]["table"]: value["tableChanges"][0]["table"]["primaryKeyColumnNames"]
        for value in created
    } == {name: [key] for name, [(key, _)] in expected.items()}
    source.execute("".join(f"INSERT INTO {name} VALUES (0, -1);" for name in names))
    assert keys(catch_up(relay)) == expected


@on_both_flavors
def test_each_mode_reads_when_it_says(source, relay):
    source.execute(BOATS)
    relay.config["snapshot.mode"] = "initial_only"
    assert operations(printed(relay.launch(*JSON_OUTPUT).succeed())) == ["r", "r"]
    assert catch_up(relay) == []

    relay.config["snapshot.mode"] = "initial"
    assert (operations(catch_up(relay)), catch_up(relay)) == (["r", "r"], [])
    source.execute("DELETE FROM boats WHERE id = 2")
    relay.config["snapshot.mode"] = "always"
    assert operations(catch_up(relay)) == ["r", "d", "tombstone"]


@on_mariadb
def test_made_up_ddl_without_rows_is_owed_until_it_is_delivered(source, relay):
    source.execute(BOATS)
    relay.config |= {"snapshot.mode": "no_data", "include.schema.changes": True}
    full_disk = Path("/dev/full")
    assert_stops(relay.launch(*JSON_OUTPUT, output=full_disk), OTHER_FAILURE, "streaming from")
    source.execute("INSERT INTO boats (id) VALUES (3)")
    *made_up, inserted = catch_up(relay)
    assert [(r.value["ddl"].split()[0], r.value["source"]["snapshot"]) for r in made_up] == [
        *((verb, "true") for verb in ("SET", "DROP", "DROP", "CREATE", "USE")),
        ("CREATE", "last"),
    ]
    assert (column([inserted]), catch_up(relay)) == ([3], [])


def test_a_purge_of_changes_is_healed_when_needed(source, relay):
    source.execute(BOATS)
    relay.config["snapshot.mode"] = "when_needed"
    catch_up(relay)
    source.execute("UPDATE boats SET name = 'x'")
    purge_log(source)
    assert (column(catch_up(relay), "name"), catch_up(relay)) == (["x", "x"], [])


@on_mysql
def test_a_statement_of_the_users_chooses_rows_and_columns(source, relay):
    source.execute(f"{BOATS} UPDATE boats SET name = 'x'")
    table = f"{source.name}.boats"
    statement = f"snapshot.select.statement.overrides.{table}"
    relay.config |= {
        "snapshot.select.statement.overrides": table,
        statement: "SELECT * FROM nowhere.boats",
    }
    assert_run_stops(relay, BAD_CONFIG, "nowhere", "snapshot.select.statement.overrides")
    relay.config[statement] = f"SELECT name FROM {table}"
    assert_run_stops(relay, BAD_CONFIG, 'column "id"')
    relay.config[statement] = f"SELECT ID, 7 AS extra FROM {table} WHERE id > 1 -- note\n;"
    assert rows(catch_up(relay)) == [{"id": 2, "name": None}]


@on_both_flavors
@pytest.mark.usefixtures("either_library")
def test_a_statement_may_give_another_type_if_the_value_fits(source, relay):
    source.execute("""
        CREATE TABLE loads (id int PRIMARY KEY, n smallint, kg double, day date, note text);
        INSERT INTO loads (id) VALUES (1);
    """)
    table = f"{source.name}.loads"
    statement = f"snapshot.select.statement.overrides.{table}"
    relay.config["snapshot.select.statement.overrides"] = table
    for misfit in ("32768", "18446744073709551615", "1.5", "'7up'"):
        relay.config[statement] = f"SELECT id, {misfit} AS n FROM {table}"
        assert_run_stops(relay, NEEDS_A_PERSON, "no value of its type")
    values = "'7' AS n, 2 AS kg, '1970-01-03' AS day, 4 AS note"
    relay.config[statement] = f"SELECT id, {values} FROM {table}"
    assert rows(catch_up(relay)) == [{"id": 1, "n": 7, "kg": 2.0, "day": 2, "note": "4"}]


@on_both_flavors
@pytest.mark.usefixtures("either_library")
def test_an_error_among_the_rows_is_not_taken_for_their_end(source, relay):
    source.execute(f"{BOATS} INSERT INTO boats (id) VALUES (3)")
    table = f"{source.name}.boats"
    relay.config |= {
        "snapshot.select.statement.overrides": table,
        f"snapshot.select.statement.overrides.{table}": (
            f"SELECT id, 9223372036854775805 + id AS name FROM {table}"
        ),
    }
    assert_run_stops(relay, BAD_CONFIG, f"read the table {table}", "out of range")


@on_both_flavors
@pytest.mark.usefixtures("either_library")
def test_a_reader_that_is_cut_off_among_the_rows_comes_back(source, relay):
    source.execute(BOATS)
    table = f"{source.name}.boats"
    # The first rows fill the server's buffer, and the last waits for the test.
    waiting = "REPEAT('x', 50000 + IF(id < 3, 0, GET_LOCK('gate', 60)))"
    source.execute("INSERT INTO boats (id) VALUES (3)")
    relay.config |= {
        "snapshot.select.statement.overrides": table,
        f"snapshot.select.statement.overrides.{table}": f"SELECT id, {waiting} name FROM {table}",
    }
    blocked = "SELECT ID FROM information_schema.PROCESSLIST WHERE STATE = 'User lock'"
    with source.connect() as holder:
        holder.query("DO GET_LOCK('gate', 0)")
        run = relay.launch("--until-caught-up", *JSON_OUTPUT)
        [(reader,)] = run.wait_until(lambda: source.query(blocked), "the last row")
        source.query(f"KILL {reader}")
        run.wait_for_log("Reconnecting")
    assert column(printed(run.succeed()))[-3:] == [1, 2, 3]


@on_mysql
def test_a_lock_that_cannot_be_had_holds_no_writer_up(source, relay):
    source.execute(BOATS)
    relay.config["snapshot.lock.timeout.ms"] = 1500
    with source.connect() as holder, holder.cursor() as cursor:
        cursor.execute("BEGIN; INSERT INTO boats (id) VALUES (3)")
        run = relay.launch("--until-caught-up", *JSON_OUTPUT)
        wait_for_lock(source)
        source.execute("INSERT INTO boats (id) VALUES (4)")
        assert_stops(run, OTHER_FAILURE, "lock the tables", "snapshot.lock.timeout.ms")
    assert column(catch_up(relay)) == [1, 2, 4]


def wait_for_lock(source):
    waiting = "SELECT 1 FROM information_schema.PROCESSLIST WHERE INFO LIKE 'LOCK TABLES%'"
    wait_until(lambda: source.query(waiting), "the lock to be asked for")


@on_mysql
def test_the_global_lock_serves_where_a_writer_never_leaves(source, relay, name):
    source.query(f"GRANT RELOAD ON *.* TO {name}")
    source.execute(BOATS)
    relay.config["snapshot.lock.timeout.ms"] = 2000
    with source.connect() as holder, holder.cursor() as cursor:
        cursor.execute("BEGIN; INSERT INTO boats (id) VALUES (3)")
        assert column(catch_up(relay)) == [1, 2]
        cursor.execute("COMMIT")
    assert column(catch_up(relay)) == [3]


@on_both_flavors
def test_a_prepared_transaction_is_waited_for(source, relay):
    source.execute(
        f"{BOATS} XA START 'a'; INSERT INTO boats (id) VALUES (3); XA END 'a'; XA PREPARE 'a'"
    )
    relay.config["snapshot.lock.timeout.ms"] = 1
    try:
        assert_run_stops(relay, OTHER_FAILURE, "snapshot.lock.timeout.ms")
    finally:
        source.execute("XA COMMIT 'a'")
    assert column(catch_up(relay)) == [1, 2, 3]


@only_on("mysql_no_gtid")
@pytest.mark.parametrize(
    "ddl",
    [
        "ALTER TABLE boats MODIFY id bigint",
        "CREATE TABLE new LIKE boats; INSERT INTO new TABLE boats;"
        "RENAME TABLE boats TO old, new TO boats",
    ],
    ids=["rewrite", "swap"],
)
def test_ddl_between_the_position_and_the_tables_locks_starts_it_again(source, relay, ddl):
    source.execute(BOATS)
    # Without GTIDs or a lock, a pause follows the position.
    relay.config |= {"snapshot.locking.mode": "none", "table.include.list": ".*boats"}
    run = relay.launch("--until-caught-up", *JSON_OUTPUT)
    users = "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE USER = %s"
    wait_until(lambda: source.value(users, relay.config["database.user"]) >= 2, "the reader")
    time.sleep(0.3)
    with frozen(run.pid):
        source.execute(ddl)
    records = printed(run.succeed())
    assert column(records) == [1, 2]
    assert records[0].value["source"]["pos"] == source.log_end()[1]


@on_both_flavors
def test_a_column_that_the_user_may_not_read_is_not_left_out(source, relay):
    source.execute(BOATS)
    revoke(source, relay, "SELECT")
    source.query("GRANT SELECT (id) ON boats TO %s", relay.config["database.user"])
    assert assert_run_stops(relay, BAD_CONFIG, "SELECT on all of the table").stdout == b""


@on_both_flavors
def test_the_servers_limits_do_not_end_a_slow_snapshot(source, relay):
    source.execute(BOATS)
    table = f"{source.name}.boats"
    slow = f"SELECT * FROM {table} WHERE SLEEP(id / 3) = 0"
    relay.config |= {
        "snapshot.select.statement.overrides": table,
        f"snapshot.select.statement.overrides.{table}": slow,
    }
    limit = ("max_statement_time", 0.5) if source.is_mariadb else ("max_execution_time", 500)
    with global_setting(source, *limit):
        assert column(catch_up(relay)) == [1, 2]


@on_mysql
def test_a_try_for_the_locks_is_bounded_as_a_whole(source, relay):
    names = [f"t{number}" for number in range(5)]
    source.execute("".join(f"CREATE TABLE {name} (n int);" for name in names))
    relay.config["snapshot.lock.timeout.ms"] = 1
    with contextlib.ExitStack() as stack:
        writers = [stack.enter_context(source.connect()) for _ in names]
        for writer, name in zip(writers, names, strict=True):
            writer.begin()
            writer.query(f"INSERT INTO {name} VALUES (1)")
        run = relay.launch("--until-caught-up", *JSON_OUTPUT)
        wait_for_lock(source)
        # No single table keeps it waiting for a second.
        for writer in writers:
            time.sleep(0.6)
            writer.commit()
    assert_stops(run, OTHER_FAILURE, "lock the tables")


@on_mysql
def test_a_delay_may_outlast_the_silence_timeout(source, relay):
    source.execute("CREATE TABLE bells (id INT PRIMARY KEY); INSERT INTO bells VALUES (1)")
    relay.config |= {
        "snapshot.mode": "initial",
        "snapshot.delay.ms": 3000,
        "source.silence.timeout.ms": 2000,
    }
    assert column(catch_up(relay)) == [1]

"""Nothing goes out that was rolled back, or still may be."""

import pytest

from scenarios.events import column, tables
from scenarios.mysql.binlog import shown_by_mysqlbinlog
from scenarios.mysql.servers import numbers, on_mariadb, only_on
from scenarios.runs import NEEDS_A_PERSON, assert_run_stops, catch_up

WIRES = "CREATE TABLE wires (id INT PRIMARY KEY);"


def prepared(xid, row):
    return f"XA START {xid}; INSERT INTO wires VALUES ({row}); XA END {xid}; XA PREPARE {xid};"


@pytest.mark.parametrize("restarts", [False, True], ids=["straight", "restarted"])
def test_only_the_committed_xa_row_arrives(source, sidecar, restarts):
    source.execute(WIRES + prepared("'w1'", 1) + "XA ROLLBACK 'w1';" + prepared("'w2'", 2))
    early = catch_up(sidecar) if restarts else []
    source.execute("XA COMMIT 'w2'")
    assert (early, column(catch_up(sidecar))) == ([], [2])
    assert catch_up(sidecar) == []


def test_open_prepares_outlast_restarts_and_repeat_nothing(source, sidecar):
    odd_xid = "x'00ff27', 'b', 77"
    steps = [
        (WIRES + prepared("'a'", 1), []),
        ("INSERT INTO wires VALUES (2); FLUSH BINARY LOGS;" + prepared(odd_xid, 3), [2]),
        (prepared("'A'", 4), []),
        ("XA COMMIT 'a'; INSERT INTO wires VALUES (5)", [1, 5]),
        ("XA ROLLBACK 'A';" + prepared("'a'", 6), []),
        (f"XA COMMIT {odd_xid}", [3]),
        ("XA COMMIT 'a'", [6]),
        ("INSERT INTO wires VALUES (7)", [7]),
    ]
    delivered = []
    for script, _ in steps:
        source.execute(script)
        delivered.append(column(catch_up(sidecar)))
    assert delivered == [expected for _, expected in steps]


def test_a_prepared_row_keeps_its_schema_when_read_again(source, sidecar):
    source.execute(WIRES + "CREATE TABLE dials (id INT PRIMARY KEY);" + prepared("'a'", 1))
    source.execute("""
        INSERT INTO dials VALUES (2); ALTER TABLE dials ADD n INT; TRUNCATE dials;
        INSERT INTO dials VALUES (3, 3);
    """)
    early = catch_up(sidecar)
    source.execute("XA COMMIT 'a'; INSERT INTO dials VALUES (4, 4)")
    assert tables(early) == ["dials"] * 3
    assert column(catch_up(sidecar)) == [1, 4]


def test_one_phase_xa(source, sidecar):
    source.execute(f"""{WIRES}
        XA START 'a'; INSERT INTO wires VALUES (1); XA END 'a'; XA COMMIT 'a' ONE PHASE;
        XA START 'b'; INSERT INTO wires VALUES (2); XA END 'b'; XA ROLLBACK 'b';
        INSERT INTO wires VALUES (3);
    """)
    assert column(catch_up(sidecar)) == [1, 3]


def test_a_commit_whose_prepare_was_never_seen_stops_the_run(source, relay):
    source.execute(WIRES + prepared("'early'", 1))
    try:
        catch_up(relay)
    finally:
        source.execute("XA COMMIT 'early'; INSERT INTO wires VALUES (2)")
    assert_run_stops(relay, NEEDS_A_PERSON, "XA", "event.processing.failure.handling.mode=warn")
    assert column(catch_up(relay, "--set", "event.processing.failure.handling.mode=warn")) == [2]


# With GTIDs, MySQL refuses most transactions that mix engines.
@only_on("mysql_no_gtid", "mariadb")
@pytest.mark.parametrize(
    "side_effect",
    ["CREATE TEMPORARY TABLE IF NOT EXISTS scratch (n INT)", "INSERT INTO notes VALUES (NULL)"],
    ids=["temporary", "myisam"],
)
def test_undone_rows_beside_a_change_that_cannot_be_undone(source, sidecar, side_effect):
    source.execute(f"""{WIRES}
        CREATE TABLE notes (id INT AUTO_INCREMENT PRIMARY KEY) ENGINE = MyISAM;
        BEGIN; INSERT INTO wires VALUES (1); SAVEPOINT `a``é`; INSERT INTO wires VALUES (2);
        SAVEPOINT b; {side_effect}; INSERT INTO wires VALUES (3); ROLLBACK TO b;
        INSERT INTO wires VALUES (4); ROLLBACK TO `A``É`; INSERT INTO wires VALUES (5); COMMIT;
        DROP TEMPORARY TABLE IF EXISTS scratch;
        BEGIN; INSERT INTO wires VALUES (6); {side_effect}; INSERT INTO wires VALUES (7); ROLLBACK;
        DROP TEMPORARY TABLE IF EXISTS scratch;
        BEGIN; SAVEPOINT first; INSERT INTO wires VALUES (8); {side_effect}; ROLLBACK TO first;
        INSERT INTO wires VALUES (9); COMMIT;
    """)
    records = catch_up(sidecar)
    for table in "wires", "notes":
        delivered = [(r.key["id"],) for r in records if r.topic.endswith(table)]
        assert delivered == source.query(f"SELECT id FROM {table} ORDER BY id")


@on_mariadb
def test_a_rollback_to_a_savepoint_reaches_into_the_spool_file(source, sidecar):
    start = source.log_end()
    fill = f"INSERT INTO bales SELECT n + {{}}, REPEAT('w', 50000) FROM {numbers(100)} ORDER BY n"
    source.execute(f"""
        CREATE TABLE bales (id INT PRIMARY KEY, straw TEXT);
        BEGIN; {fill.format(0)}; SAVEPOINT s; CREATE TEMPORARY TABLE scratch (n INT);
        {fill.format(100)}; ROLLBACK TO s; {fill.format(200)}; COMMIT;
    """)
    assert "ROLLBACK TO" in shown_by_mysqlbinlog(source, start)
    assert column(catch_up(sidecar)) == [*range(1, 101), *range(201, 301)]


@only_on("mysql", "mariadb")
def test_a_prepared_transaction_outlives_a_crash_of_the_server(binlog_server, source, sidecar):
    source.execute(WIRES + prepared("'a'", 1))
    assert catch_up(sidecar) == []
    binlog_server.abort()
    binlog_server.start()
    source.execute("XA COMMIT 'a'")
    assert column(catch_up(sidecar)) == [1]

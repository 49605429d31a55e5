"""Taking over a place in the binlog. regress/differential has the tests with Debezium itself."""

import contextlib
import json

import pytest

from scenarios.commands.commands import adopt, command, insert, produce
from scenarios.events import column, operations
from scenarios.runs import BAD_CONFIG, NEEDS_A_PERSON, OTHER_FAILURE, assert_stops, catch_up


def on(*fixtures):
    return pytest.mark.parametrize("source", fixtures, indirect=True)


on_each = on("mysql_database", "mysql_no_gtid_database", "mariadb_database")
on_mysql = on("mysql_database")


def gtids(source):
    return source.value(
        f"SELECT @@GLOBAL.{'gtid_binlog_pos' if source.is_mariadb else 'gtid_executed'}"
    )


def offset_after(source, script, statement, row):
    """Runs a transaction, and gives Debezium's offset at a row of one of its statements."""
    (file, start), before = source.log_end(), gtids(source)
    source.execute(script)
    if not source.is_mariadb:
        start = source.query(f"SHOW BINLOG EVENTS IN '{file}' FROM {start} LIMIT 1")[0][4]
    offset = {"file": file, "pos": start, "event": 2 * statement, "row": row}
    return json.dumps({**offset, "gtids": before} if before else offset)


@contextlib.contextmanager
def without_names(source):
    source.query("SET GLOBAL binlog_row_metadata = MINIMAL")
    try:
        yield
    finally:
        source.query("SET GLOBAL binlog_row_metadata = FULL")


TWO_STATEMENTS = """
    BEGIN; INSERT INTO beads (id) VALUES (1), (2); INSERT INTO beads (id) VALUES (3), (4); COMMIT;
"""


@on_each
def test_the_rest_of_a_transaction_follows(relay, source):
    relay.config["snapshot.mode"] = "initial"
    adopt(relay, "--at", offset_after(source, TWO_STATEMENTS, statement=2, row=1))
    insert(source, 5)
    assert column(catch_up(relay)) == [4, 5]


@on_mysql
def test_the_rest_of_a_compressed_transaction_follows(relay, source):
    script = "SET binlog_transaction_compression = ON;" + TWO_STATEMENTS
    adopt(relay, "--at", offset_after(source, script, statement=1, row=2))
    assert column(catch_up(relay)) == [3, 4]


@on_mysql
def test_skips_that_do_not_fit_the_log_skip_nothing(relay, source):
    adopt(relay, "--at", offset_after(source, TWO_STATEMENTS, statement=2, row=3))
    assert column(catch_up(relay)) == [1, 2, 3, 4]


@on_mysql
@pytest.mark.parametrize(
    ("change", "again"), [("id = 2", ["d", "tombstone", "c"]), ("price = 2", [])]
)
def test_a_last_row_of_several_records_comes_again(change, again, relay, source):
    insert(source, 1)
    adopt(relay, "--at", offset_after(source, f"UPDATE beads SET {change}", statement=1, row=1))
    assert operations(catch_up(relay)) == again


@on_each
def test_only_rows_that_are_not_delivered_need_names(relay, source):
    with without_names(source):
        offset = offset_after(source, TWO_STATEMENTS, statement=2, row=2)
    insert(source, 5)
    short = json.dumps({**json.loads(offset), "row": 1})
    assert_stops(command(relay, "adopt", "--at", short), NEEDS_A_PERSON, "Let Debezium deliver")
    adopt(relay, "--at", offset)
    assert column(catch_up(relay)) == [5]


@on_each
def test_a_file_and_offset(relay, source):
    insert(source, 1)
    (file, offset), before = source.log_end(), gtids(source)
    insert(source, 2)
    inside = source.query(f"SHOW BINLOG EVENTS IN '{file}' FROM {offset} LIMIT 1")[0][4]
    for typed, status, phrase in [
        (f"{file}:{inside}", BAD_CONFIG, f"starts at {file}:{offset}"),
        (f"{file}:{offset + 1}", NEEDS_A_PERSON, "No event"),
        (f"{file}:{2**31}", NEEDS_A_PERSON, "No event"),
        ("soon", BAD_CONFIG, "neither FILE:OFFSET"),
    ]:
        assert_stops(command(relay, "adopt", "--at", typed), status, phrase)
    assert before.replace("\n", "") in adopt(relay, "--at", f"{file}:{offset}")
    assert column(catch_up(relay)) == [2]


@on("mysql_database", "mariadb_database")
@pytest.mark.parametrize("waiting", [[], [2]])
def test_a_set_of_gtids(waiting, relay, source):
    insert(source, 1)
    before = gtids(source)
    insert(source, *waiting)
    too_far = before + "000"
    assert_stops(command(relay, "adopt", "--at", too_far), NEEDS_A_PERSON, "this server lacks")
    adopt(relay, "--at", before)
    insert(source, 3)
    assert column(catch_up(relay)) == [*waiting, 3]


@pytest.mark.long
@on_mysql
def test_a_reader_of_the_same_user_counts_as_debezium(relay, source, make_relay, kafka, name):
    assert_stops(command(relay, "adopt"), BAD_CONFIG, "Nothing says where")
    other = make_relay(source, {"name": "other", "database.server.id": 7})
    reader = other.start("--output", "-")
    reader.wait_until(lambda: source.is_streaming(name), "its dump")
    arguments = ("--at", gtids(source), "--output", "-")
    assert_stops(command(relay, "adopt", *arguments), OTHER_FAILURE, "may be still running")

    topic = f"states-{name}"
    kafka.create_topic(topic)
    produce(kafka, topic, f"status-task-{name}-0".encode(), {"state": "PAUSED"})
    relay.config |= {"bootstrap.servers": kafka.bootstrap_servers, "status.storage.topic": topic}
    assert_stops(command(relay, "adopt", *arguments), OTHER_FAILURE, "a pause is not enough")
    produce(kafka, topic, f"status-task-{name}-0".encode(), None)
    adopt(relay, *arguments)


@on_mysql
def test_the_differences_of_mysql_are_listed(relay, source):
    source.execute("CREATE TABLE jars (id bigint unsigned PRIMARY KEY, made date, n int DEFAULT 1)")
    report = adopt(relay, "--dry-run", "--at", gtids(source))
    listed = [line.split(".", 1)[1] for line in report.splitlines() if line.startswith("    ")]
    assert listed == ["jars.n", "jars.id", "jars.made"]
    assert "enable.time.adjuster=true" in report
    assert "include.rewritten.rows" not in report
    assert not list(relay.folder.glob("rowcast/*"))

"""Transaction metadata, statements and heartbeats, where Debezium cannot be the judge."""

import socket
import time

from harness.server import HOST
from scenarios.events import column
from scenarios.mysql.servers import numbers, on_both_flavors, on_mysql, only_on
from scenarios.runs import JSON_OUTPUT, OTHER_FAILURE, assert_run_stops, catch_up, printed

NOTES = "CREATE TABLE notes (id INT PRIMARY KEY, body LONGBLOB);"


def log_queries(source, state="ON"):
    setting = "annotate_row_events" if source.is_mariadb else "rows_query_log_events"
    return f"SET binlog_{setting} = {state};"


@only_on("mysql", "mysql_no_gtid", "mariadb")
def test_bounds_enclose_only_what_commits(source, sidecar):
    sidecar.config |= {"provide.transaction.metadata": True}
    source.execute(f"""{NOTES}
        XA START 'kept'; INSERT INTO notes (id) VALUES (1), (2); XA END 'kept'; XA PREPARE 'kept';
    """)
    source.execute("""
        XA START 'not'; INSERT INTO notes (id) VALUES (9); XA END 'not'; XA PREPARE 'not';
        XA ROLLBACK 'not'; INSERT INTO notes (id) VALUES (3);
    """)
    records = catch_up(sidecar)
    source.execute("XA COMMIT 'kept'")
    values = [record.value for record in records + catch_up(sidecar)]

    story = [value.get("status") or value["after"]["id"] for value in values]
    assert story == ["BEGIN", 3, "END", "BEGIN", 1, 2, "END"]
    for begin, *changes, end in values[:3], values[3:]:
        assert end["id"] == begin["id"] == (changes[0]["source"]["gtid"] or begin["id"])
        assert [(c["transaction"]["id"], c["transaction"]["total_order"]) for c in changes] == [
            (begin["id"], number + 1) for number in range(end["event_count"])
        ]
        assert begin["ts_ms"] <= changes[0]["source"]["ts_ms"] <= end["ts_ms"]
    assert values[0]["id"] != values[3]["id"]


@on_both_flavors
def test_each_row_has_its_own_statement(source, sidecar):
    sidecar.config |= {"include.query": True, "table.exclude.list": r".*\.hidden"}
    both = "UPDATE notes, hidden SET body = 'x', n = 2"
    source.execute(f"""{NOTES} CREATE TABLE hidden (n INT); {log_queries(source)}
        BEGIN;
        INSERT INTO notes (id) VALUES (1); INSERT INTO hidden VALUES (1); {both};
        SAVEPOINT s; INSERT INTO notes (id) VALUES (9); ROLLBACK TO s;
        {log_queries(source, "OFF")} INSERT INTO notes (id) VALUES (2);
        COMMIT;
    """)
    with source.connect() as connection:
        connection.query(log_queries(source))
        connection.query(b"INSERT INTO notes VALUES (3, _binary'\xff')")
    assert [record.value["source"]["query"] for record in catch_up(sidecar)] == [
        "INSERT INTO notes (id) VALUES (1)",
        both,
        None,
        "INSERT INTO notes VALUES (3, _binary'\ufffd')",
    ]


@on_mysql
def test_long_statements_take_bounded_memory(source, relay):
    relay.config["include.query"] = True
    running = relay.start(*JSON_OUTPUT)
    assert "binlog_rows_query_log_events is off" in running.stderr
    remark = "r" * 1_000_000
    source.execute(f"""{NOTES} {log_queries(source)}
        INSERT /* {remark} */ INTO notes (id) SELECT n FROM {numbers(100)};
    """)
    running.wait_until(lambda: running.output.stat().st_size > 100 * len(remark), "all rows")
    assert 0 < running.peak_resident_bytes() < 48 << 20


@on_both_flavors
def test_heartbeats_run_their_query_in_an_ordinary_session(source, relay, name, either_library):
    source.execute(f"""
        CREATE TABLE pulse (id INT AUTO_INCREMENT PRIMARY KEY, word TEXT, mode TEXT);
        GRANT INSERT, EXECUTE ON {source.name}.* TO {name};
    """)
    source.query("""
        CREATE PROCEDURE beat(word TEXT, mode TEXT)
        BEGIN SELECT 1; INSERT INTO pulse VALUES (NULL, word, mode); SELECT 2; END
    """)
    relay.config |= {
        "heartbeat.interval.ms": 20,
        "database.initial.statements": f"USE {source.name}; SET @word = 'a;;b'",
        "heartbeat.action.query": "CALL beat(@word, @@sql_mode)",
    }
    run = relay.start(*JSON_OUTPUT)
    run.wait_until(lambda: run.stdout.count(b"a;b") >= 3, "three rows")
    assert run.stop() == 0
    assert "heartbeat.action.query" not in run.stderr
    changes = [record for record in printed(run) if record.topic.endswith("pulse")]
    assert column(changes)[:3] == [1, 2, 3]
    assert set(column(changes, "mode")) == {source.value("SELECT @@GLOBAL.sql_mode")}
    assert {record.topic for record in printed(run)} == {
        changes[0].topic,
        f"__debezium-heartbeat.{name}",
    }


@on_both_flavors
def test_a_heartbeat_query_that_hangs_is_ended(source, relay, name, either_library):
    relay.config |= {
        "heartbeat.interval.ms": 600_000,
        "heartbeat.action.query": "SELECT SLEEP(600)",
        "database.query.timeout.ms": 50,
    }
    run = relay.start(*JSON_OUTPUT)
    run.wait_for_log("heartbeat.action.query: Cannot run it: it took longer than database.query")
    asleep = "SELECT 1 FROM information_schema.processlist WHERE user = %s AND state = 'User sleep'"
    run.wait_until(lambda: printed(run) and not source.query(asleep, name), "its end", timeout=3)


@on_mysql
def test_a_server_that_never_greets_is_given_up(relay, either_library):
    with socket.create_server((HOST, 0)) as mute:
        relay.config |= {"database.port": mute.getsockname()[1], "connect.timeout.ms": 1000}
        began = time.monotonic()
        assert_run_stops(relay, OTHER_FAILURE, "Cannot connect")
    assert time.monotonic() - began < 10

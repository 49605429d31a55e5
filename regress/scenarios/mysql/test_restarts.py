"""Whatever stops, and however, no committed row is lost."""

import random
import time

import pytest

from harness.properties import topic_creation
from harness.server import Server
from harness.topics import count_records, read_json
from scenarios.events import column, first_arrivals
from scenarios.load import assert_counted_in_order, counting_up
from scenarios.mysql.servers import numbers, on_both_flavors, on_mariadb
from scenarios.runs import JSON_OUTPUT, frozen, wait_for_id, wait_for_kafka, wait_for_lines

LAPS = "CREATE TABLE laps (id INT PRIMARY KEY);"


def test_kills_under_load_lose_nothing(source, kafka, kafka_relay, name):
    kafka_relay.config |= topic_creation(3)
    chance = random.Random(1)
    with counting_up(source):
        for _ in range(4):
            goal = count_records(kafka, name) + 500
            with kafka_relay.start() as running:
                wait_for_kafka(running, kafka, name, goal)
                time.sleep(chance.uniform(0, 0.15))
    kafka_relay.catch_up()
    assert_counted_in_order(source, read_json(kafka, name))


@pytest.mark.parametrize(
    ("binlog_server", "stop"),
    [("mariadb", Server.stop), ("mariadb", Server.abort), ("mysql_no_gtid", Server.abort)],
    indirect=["binlog_server"],
)
def test_the_sidecar_outlives_a_restart_of_the_server(binlog_server, source, relay, stop):
    running = relay.start(*JSON_OUTPUT)
    source.execute(f"{LAPS} INSERT INTO laps VALUES (1)")
    wait_for_lines(running, 1)
    stop(binlog_server)
    binlog_server.start()
    source.execute("INSERT INTO laps VALUES (2)")
    assert wait_for_id(running, 2) == [1, 2]
    assert running.stop() == 0


@on_mariadb
@pytest.mark.usefixtures("either_library")
def test_a_silent_connection_is_replaced(binlog_server, source, relay):
    relay.config["source.silence.timeout.ms"] = 2000
    running = relay.start(*JSON_OUTPUT)
    source.execute(f"{LAPS} INSERT INTO laps VALUES (1)")
    wait_for_lines(running, 1)
    with frozen(binlog_server.process.pid):
        running.wait_for_log("Reconnecting")
    source.execute("INSERT INTO laps VALUES (2)")
    assert wait_for_id(running, 2) == [1, 2]


@on_both_flavors
def test_heartbeats_keep_an_idle_connection(source, relay, name):
    running = relay.start(*JSON_OUTPUT, "--set", "source.silence.timeout.ms=2000")
    threads = running.wait_until(lambda: source.dump_threads(name), "the dump")
    time.sleep(3)
    source.execute(f"{LAPS} INSERT INTO laps VALUES (1)")
    assert column(wait_for_lines(running, 1)) == [1]
    assert source.dump_threads(name) == threads


def test_a_reconnect_inside_a_transaction_loses_none_of_it(source, relay, name):
    count = 100_000
    relay.config["column.exclude.list"] = ".*pad"
    running = relay.start(*JSON_OUTPUT)
    source.execute("CREATE TABLE beads (id INT PRIMARY KEY, pad TEXT)")
    [thread] = running.wait_until(lambda: source.dump_threads(name), "the dump")
    state = "SELECT state FROM information_schema.processlist WHERE id = %s"
    # The padding makes the transaction larger than the sockets can hold.
    with frozen(running.pid):
        source.execute(
            f"INSERT INTO beads SELECT n, REPEAT('b', 200) FROM {numbers(count)} ORDER BY n"
        )
        blocked = "Sending to client", "Writing to net"
        running.wait_until(lambda: source.value(state, thread) in blocked, "a full socket")
        source.query(f"KILL {thread}")
    assert first_arrivals(column(wait_for_lines(running, count))) == list(range(1, count + 1))
    assert "Reconnecting" in running.stderr

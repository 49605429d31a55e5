"""Taking over from the real Debezium while the load goes on, and giving back."""

import collections
from dataclasses import replace

import pytest

from harness.connect import Connect
from harness.properties import json_converters, topic_creation
from harness.topics import decode_json, read_raw
from harness.waiting import wait_until
from scenarios.events import column, first_arrivals, rows
from scenarios.load import COUNTERS, assert_counted_in_order, counting_up
from scenarios.mysql.servers import numbers
from scenarios.runs import NEEDS_A_PERSON, OTHER_FAILURE, assert_stops, wait_for_kafka

PARTITIONS = 4
LONG = pytest.mark.long


def config_of(source, name):
    return {
        **source.debezium_config(name),
        **json_converters(schemas=True),
        **topic_creation(PARTITIONS),
        "value.converter.schemas.enable": False,
        "poll.interval.ms": 10,
    }


def worker_settings(kafka, connect):
    return {
        "bootstrap.servers": kafka.bootstrap_servers,
        "offset.storage.topic": connect.offsets_topic,
        "status.storage.topic": connect.status_topic,
    }


def table_records(kafka, name, table):
    """Each with the bytes of its key."""
    found = [r for r in read_raw(kafka, f"{name}.") if r.topic.endswith(table)]
    return [replace(r, value=decode_json(r).value) for r in found]


def wait_for_more(run, kafka, name):
    wait_for_kafka(run, kafka, f"{name}.", len(read_raw(kafka, f"{name}.")) + 200)


def stop(debezium):
    debezium.worker.request("PUT", f"{debezium.path}/stop")

    def has_no_task():
        status = debezium.worker.request("GET", f"{debezium.path}/status")
        return status["connector"]["state"] == "STOPPED" and not status["tasks"]

    wait_until(has_no_task, "Debezium to stop")


def assert_keys_keep_their_partitions(records):
    places = collections.defaultdict(set)
    for record in records:
        places[record.value["after"]["id"]].add((record.key, record.partition))
    assert all(len(place) == 1 for place in places.values())
    assert len({record.partition for record in records}) == PARTITIONS


def writers(records):
    return {record.value["source"]["version"] for record in records}


@pytest.mark.parametrize(
    "fixture",
    [
        "database",
        "mysql_database",
        pytest.param("mysql_no_gtid_database", marks=LONG),
        pytest.param("mariadb_database", marks=LONG),
    ],
)
def test_takeover_under_load_and_the_way_back(fixture, request, kafka, connect, make_relay, name):
    source = request.getfixturevalue(fixture)
    config = config_of(source, name)
    relay = make_relay(source, config, worker_settings(kafka, connect))
    with connect.connector(config) as debezium:
        debezium.wait_until(lambda: source.is_streaming(name), "to stream")
        with counting_up(source, pause=0.05):
            wait_for_kafka(debezium, kafka, f"{name}.", 200)
            assert_stops(relay.launch(command="adopt"), OTHER_FAILURE, "still running")
            stop(debezium)
            offset = debezium.offset()
            report = relay.launch(command="adopt").succeed().stdout.decode()
            run = relay.start()
            wait_for_more(run, kafka, name)
        assert run.stop() == 0
        relay.catch_up()

        records = table_records(kafka, name, "counters")
        assert len(writers(records)) == 2
        assert_counted_in_order(source, records)
        assert_keys_keep_their_partitions(records)
        assert len(records) == COUNTERS + source.value("SELECT sum(n) FROM counters")
        assert "Topics whose keys keep their format: 1." in report
        assert debezium.offset() == offset

        source.execute("UPDATE counters SET n = n + 1")
        assert f"PUT {debezium.path}/resume" in report
        connect.request("PUT", f"{debezium.path}/resume")
        final = set(source.query("SELECT id, n FROM counters"))

        def has_final_rows():
            sent = rows(table_records(kafka, name, "counters"))
            return final <= {(row["id"], row["n"]) for row in sent}

        debezium.wait_until(has_final_rows, "to go on")
        relay.launch("--yes", command="drop").succeed()
        assert source.is_streaming(name)
    records = table_records(kafka, name, "counters")
    assert_counted_in_order(source, records)
    assert_keys_keep_their_partitions(records)


@pytest.mark.long
@pytest.mark.parametrize("fixture", ["database", "mysql_database"])
def test_takeover_right_after_a_snapshot(fixture, request, kafka, connect, make_relay, name):
    source = request.getfixturevalue(fixture)
    source.execute("CREATE TABLE boats (id int PRIMARY KEY); INSERT INTO boats VALUES (1), (2);")
    config = {**config_of(source, name), "snapshot.mode": "initial"}
    relay = make_relay(source, config, worker_settings(kafka, connect))
    with connect.connector(config) as debezium:
        debezium.wait_until(lambda: source.is_streaming(name), "to stream")
        debezium.wait_until(lambda: len(table_records(kafka, name, "boats")) == 2, "to send")
        stop(debezium)
        source.execute("INSERT INTO boats VALUES (3)")
        relay.launch(command="adopt").succeed()
    relay.catch_up()
    assert sorted(column(table_records(kafka, name, "boats"))) == [1, 2, 3]


@pytest.mark.long
@pytest.mark.parametrize(
    "fixture", ["database", "mysql_database", "mysql_no_gtid_database", "mariadb_database"]
)
def test_takeover_from_a_debezium_killed_inside_a_transaction(
    fixture, request, kafka, make_relay, name
):
    source = request.getfixturevalue(fixture)
    total = 20_000
    source.execute("CREATE TABLE boats (id int PRIMARY KEY)")
    # Small batches keep Debezium slow.
    config = {**config_of(source, name), "max.batch.size": 10, "max.queue.size": 11}
    series = f"generate_series(1, {total}) n" if fixture == "database" else numbers(total)
    with Connect(kafka) as worker:
        relay = make_relay(source, config, worker_settings(kafka, worker))
        debezium = worker.start_connector(config)
        debezium.wait_until(lambda: source.is_streaming(name), "to stream")
        source.execute(f"INSERT INTO boats SELECT n FROM {series} ORDER BY n")
        wait_for_kafka(debezium, kafka, f"{name}.", 500)
        debezium.wait_for_offset(lambda offset: "row" in offset or "lsn_proc" in offset)
        worker.abort()
    sent = len(table_records(kafka, name, "boats"))
    assert sent < total

    with counting_up(source, pause=0.05):
        wait_until(lambda: not source.is_streaming(name), "the server to notice")
        if fixture != "database" and not source.value("SELECT @@performance_schema"):
            assert_stops(relay.launch(command="adopt"), OTHER_FAILURE, "gone for good")
            del relay.config["status.storage.topic"]
        report = relay.launch(command="adopt").succeed().stdout.decode()
        run = relay.start()
        wait_for_more(run, kafka, name)
    assert run.stop() == 0
    relay.catch_up()
    assert ("still lists Debezium" in report) == ("status.storage.topic" in relay.config)
    assert_stops(relay.launch(command="adopt"), NEEDS_A_PERSON, "already has a position")

    boats = table_records(kafka, name, "boats")
    assert sorted(set(column(boats))) == list(range(1, total + 1))
    for partition in range(PARTITIONS):
        arrivals = first_arrivals(column(r for r in boats if r.partition == partition))
        assert arrivals == sorted(arrivals)
    assert_keys_keep_their_partitions(boats)
    assert len(boats) < total + sent, report
    assert_counted_in_order(source, table_records(kafka, name, "counters"))

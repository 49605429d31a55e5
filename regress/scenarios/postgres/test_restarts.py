"""Whatever stops, and however, no committed row is lost."""

import json
import os
import random
import signal
import time

import pytest

from harness.postgres import Postgres
from harness.properties import topic_creation
from harness.topics import count_records, read_json, read_raw
from scenarios.events import column, first_arrivals
from scenarios.load import assert_counted_in_order, counting_up
from scenarios.runs import (
    JSON_OUTPUT,
    catch_up,
    frozen,
    printed,
    wait_for_id,
    wait_for_kafka,
    wait_for_lines,
)

LAPS = "CREATE TABLE laps (id int PRIMARY KEY);"


def test_twenty_kills_under_load_lose_nothing(database, kafka, kafka_relay, relay_slot, name):
    kafka_relay.config |= topic_creation(3)
    chance = random.Random(1)
    starts = set()
    with counting_up(database):
        for _ in range(20):
            running = kafka_relay.start()
            starts.add(running.stderr.partition("streaming from")[2].splitlines()[0])
            relay_slot.wait_for_reader(running)
            time.sleep(chance.uniform(0, 0.15))
            running.kill()
    kafka_relay.catch_up()

    assert len(starts) == 20
    assert_counted_in_order(database, read_json(kafka, name))


def test_kills_in_the_middle_of_a_copy_skip_no_row(database, kafka, kafka_relay, name):
    ids = list(range(1, 40_001))
    # A small queue and small batches keep the delivery slow enough to interrupt.
    kafka_relay.config |= {
        **topic_creation(1),
        "topic.creation.default.max.message.bytes": 20_000,
        "producer.max.request.size": 20_000,
        "producer.buffer.memory": 100_000,
    }
    database.execute(f"{LAPS} COPY laps FROM STDIN;\n" + "".join(f"{n}\n" for n in ids) + "\\.\n")
    for progress in 1, 2000, 6000:
        goal = count_records(kafka, name) + progress
        with kafka_relay.start() as running:
            wait_for_kafka(running, kafka, name, goal)
    assert len(set(column(read_json(kafka, name)))) < len(ids), "no kill came in the middle"
    kafka_relay.catch_up()
    assert first_arrivals(column(read_json(kafka, name))) == ids


def test_the_first_row_after_a_restart_is_neither_skipped_nor_repeated(database, relay):
    database.execute(LAPS)
    delivered, expected = [], []
    for lap in range(1, 51):
        running = relay.start(*JSON_OUTPUT)
        database.execute(f"INSERT INTO laps VALUES ({lap})")
        running.wait_until(lambda r=running, n=lap: n in column(printed(r)), f"row {lap}")
        assert running.stop() == 0
        database.execute(f"INSERT INTO laps VALUES ({-lap})")
        delivered += column(printed(running))
        expected += [lap, -lap]
    assert delivered + column(catch_up(relay)) == expected


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT], ids=lambda how: how.name)
def test_a_signal_stores_the_position(database, kafka, kafka_relay, relay_slot, name, how):
    running = kafka_relay.start("--set", "offset.flush.interval.ms=600000")
    database.execute(f"{LAPS} BEGIN; INSERT INTO laps VALUES (1), (2); COMMIT;")
    wait_for_kafka(running, kafka, name, 2)
    assert running.stop(how) == 0
    assert relay_slot.avro() == []

    positions = {r.key: r.value for r in read_raw(kafka, "rowcast-offsets")}
    stored = json.loads(positions[name.encode()])
    assert relay_slot.state("confirmed_flush_lsn::text") == stored["source"]["lsn"]
    kafka_relay.catch_up()
    assert column(read_json(kafka, name)) == [1, 2]


@pytest.mark.parametrize("stop", [Postgres.stop, Postgres.abort], ids=["shutdown", "crash"])
def test_the_relay_outlives_a_restart_of_the_server(make_relay, stop):
    with Postgres() as server:
        database = server.database()
        running = make_relay(database).start(*JSON_OUTPUT)
        database.execute(f"{LAPS} INSERT INTO laps VALUES (1)")
        wait_for_lines(running, 1)
        stop(server)
        server.start()
        database.execute("INSERT INTO laps VALUES (2)")
        assert wait_for_id(running, 2) == [1, 2]
        assert running.stop() == 0


def test_a_silent_connection_is_replaced(database, relay, relay_slot):
    relay.config["source.silence.timeout.ms"] = 2000
    running = relay.start(*JSON_OUTPUT)
    walsender = relay_slot.state("active_pid")
    with frozen(walsender):
        database.execute(f"{LAPS} INSERT INTO laps VALUES (1)")
        running.wait_for_log("source.silence.timeout.ms")
    assert column(wait_for_lines(running, 1)) == [1]
    assert relay_slot.state("active_pid") != walsender


def test_cut_connections_under_load_lose_nothing(database, kafka, kafka_relay, relay_slot, name):
    running = kafka_relay.start()
    with counting_up(database):
        for _ in range(3):
            relay_slot.wait_for_reader(running)
            assert relay_slot.state("pg_terminate_backend(active_pid)")
    relay_slot.wait_for_reader(running)
    assert running.stop() == 0
    assert running.stderr.count("streaming from") == 4
    assert_counted_in_order(database, read_json(kafka, name))


def test_a_blocked_destination_does_not_block_the_servers_shutdown(make_relay):
    with Postgres() as server:
        database = server.database()
        relay = make_relay(database)
        catch_up(relay)
        database.execute(f"{LAPS} INSERT INTO laps SELECT generate_series(1, 5000)")
        pipe = relay.folder / "pipe"
        os.mkfifo(pipe)
        unread = os.open(pipe, os.O_RDWR)
        blocked = relay.launch(*JSON_OUTPUT, output=pipe)
        blocked.wait_for_log("streaming from")
        server.stop()
        assert "database system is shut down" in server.log
        assert blocked.running
        blocked.kill()
        os.close(unread)
        server.start()
        assert column(catch_up(relay)) == list(range(1, 5001))

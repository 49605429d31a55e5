"""A send that failed does not count as delivered."""

import time

import pytest

from harness.properties import avro_converters, topic_creation
from harness.topics import read_avro, read_json
from scenarios.events import column, first_arrivals
from scenarios.postgres.slot import wal_end
from scenarios.runs import (
    NEEDS_A_PERSON,
    assert_never_reconnected,
    assert_run_stops,
    frozen,
    wait_for_kafka,
)

DROPS = "CREATE TABLE drops (id int PRIMARY KEY, pad text);"


def drops(first, last):
    insert = "INSERT INTO drops VALUES ({}, repeat('x', 10000));"
    return "".join(insert.format(number) for number in range(first, last + 1))


@pytest.mark.usefixtures("impatient_server")
def test_a_broker_outage_costs_no_row_and_no_reconnect(
    database, kafka, kafka_relay, relay_slot, name
):
    running = kafka_relay.start("--set", "producer.buffer.memory=2100000")
    database.execute(DROPS + drops(1, 100))
    wait_for_kafka(running, kafka, name, 100)
    kafka.abort()
    try:
        database.execute(drops(101, 101))
        first_unsent = wal_end(database)
        database.execute(drops(102, 3000))
        # Well past wal_sender_timeout.
        time.sleep(5)
        assert not relay_slot.has_confirmed(first_unsent)
        assert not relay_slot.has_sent(wal_end(database)), "the queue never filled"
    finally:
        kafka.start()
    relay_slot.wait_for_reader(running)
    assert running.stop() == 0
    assert_never_reconnected(running)
    kafka_relay.catch_up()
    assert first_arrivals(column(read_json(kafka, name))) == list(range(1, 3001))


@pytest.mark.long
def test_an_outage_past_librdkafkas_delivery_timeout_ends_nothing(
    database, kafka, kafka_relay, relay_slot, name
):
    running = kafka_relay.start()
    database.execute(DROPS + drops(1, 1))
    relay_slot.wait_for_reader(running)
    with frozen(kafka.process.pid):
        database.execute(drops(2, 3))
        time.sleep(310)
    relay_slot.wait_for_reader(running)
    assert running.stop() == 0
    assert first_arrivals(column(read_json(kafka, name))) == [1, 2, 3]


def test_a_stop_while_the_broker_hangs_confirms_nothing_unacknowledged(
    database, kafka, kafka_relay, relay_slot, name
):
    running = kafka_relay.start()
    database.execute(DROPS + drops(1, 1))
    relay_slot.wait_for_reader(running)
    with frozen(kafka.process.pid):
        database.execute(drops(2, 2))
        end = wal_end(database)
        running.wait_until(lambda: relay_slot.has_sent(end), "the row to reach the relay")
        assert running.stop() == 0
        assert column(relay_slot.avro()) == [2]
    kafka_relay.catch_up()
    assert first_arrivals(column(read_json(kafka, name))) == [1, 2]


def test_a_six_megabyte_row_arrives_once_the_limits_allow(
    database, make_relay, kafka, registry, name
):
    destination = {"bootstrap.servers": kafka.bootstrap_servers, **avro_converters(registry.url)}
    roomy_topic = {**topic_creation(1), "topic.creation.default.max.message.bytes": 7_000_000}
    relay = make_relay(database, destination, roomy_topic)
    relay.catch_up()
    database.execute(r"""
        CREATE TABLE scans (id int PRIMARY KEY, img bytea);
        INSERT INTO scans VALUES (1, decode(repeat('a700', 3000000), 'hex')), (2, '\x01');
    """)
    assert_run_stops(relay, NEEDS_A_PERSON, "public.scans", "producer.max.request.size", "lsn")
    assert read_avro(kafka, name, registry.url) == []

    relay.catch_up("--set", "producer.max.request.size=7000000")
    stored = [image for (image,) in database.query("SELECT img FROM scans ORDER BY id")]
    assert column(read_avro(kafka, name, registry.url), "img") == stored

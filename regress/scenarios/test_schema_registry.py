"""A registry that refuses a schema, or is away, costs no record."""

import pytest

from harness.properties import avro_converters
from harness.registry import Registry
from harness.topics import count_records, read_avro
from scenarios.events import column, first_arrivals, rows
from scenarios.runs import NEEDS_A_PERSON, assert_run_stops, wait_for_kafka


@pytest.fixture
def own_registry():
    with Registry() as registry:
        yield registry


@pytest.fixture
def avro_relay(source, make_relay, kafka, own_registry):
    source.execute("CREATE TABLE parts (id int PRIMARY KEY)")
    destination = {"bootstrap.servers": kafka.bootstrap_servers}
    return make_relay(source, destination, avro_converters(own_registry.url))


def test_a_rejected_schema_stops_the_run_until_it_is_fixed(
    source, kafka, avro_relay, own_registry, name
):
    avro_relay.catch_up()
    source.execute("""
        INSERT INTO parts VALUES (1); DELETE FROM parts;
        ALTER TABLE parts ADD weight int NOT NULL; INSERT INTO parts VALUES (2, 20);
    """)
    assert_run_stops(avro_relay, NEEDS_A_PERSON, "parts-value", "column.exclude.list")
    assert column(read_avro(kafka, name, own_registry.url)) == [1]

    avro_relay.catch_up("--set", r"column.exclude.list=.*\.weight")
    assert first_arrivals(column(read_avro(kafka, name, own_registry.url))) == [1, 2]


def test_the_run_waits_for_a_registry_that_is_away(source, kafka, avro_relay, own_registry, name):
    running = avro_relay.start()
    own_registry.stop()
    source.execute("INSERT INTO parts VALUES (1), (2)")
    running.wait_for_log("Cannot reach the Schema Registry")
    assert count_records(kafka, name) == 0

    own_registry.start()
    wait_for_kafka(running, kafka, name, 2)
    assert rows(read_avro(kafka, name, own_registry.url)) == [{"id": 1}, {"id": 2}]
    assert running.stop() == 0

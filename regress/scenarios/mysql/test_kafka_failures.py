"""A send that failed does not count as delivered."""

from harness.topics import read_json
from scenarios.events import column, first_arrivals
from scenarios.mysql.servers import on_mariadb
from scenarios.runs import NEEDS_A_PERSON, assert_run_stops, wait_for_kafka

pytestmark = on_mariadb

DROPS = "CREATE TABLE drops (id INT PRIMARY KEY, pad MEDIUMTEXT);"


def drops(first, last, size=1000):
    insert = "INSERT INTO drops VALUES ({}, REPEAT('x', {}));"
    return "".join(insert.format(number, size) for number in range(first, last + 1))


def test_a_kill_during_a_broker_outage_costs_no_row(source, kafka, kafka_relay, name):
    running = kafka_relay.start("--set", "producer.buffer.memory=2100000")
    source.execute(DROPS + drops(1, 100))
    wait_for_kafka(running, kafka, name, 100)
    kafka.abort()
    try:
        source.execute(drops(101, 3000))
        assert running.running
        running.kill()
    finally:
        kafka.start()
    kafka_relay.catch_up()
    assert first_arrivals(column(read_json(kafka, name))) == list(range(1, 3001))


def test_a_row_above_the_topics_limit_holds_the_position(source, kafka, kafka_relay, name):
    topic = f"{name}.{source.name}.drops"
    kafka.create_topic(topic, settings={"max.message.bytes": 50_000})
    source.execute(DROPS + drops(1, 1, size=200_000) + drops(2, 2))
    assert_run_stops(kafka_relay, NEEDS_A_PERSON, "drops", "max.message.bytes")
    assert read_json(kafka, name) == []

    kafka_relay.catch_up("--set", "column.exclude.list=.*pad")
    assert column(read_json(kafka, name)) == [1, 2]

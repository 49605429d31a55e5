"""Only one instance of a connector writes, and another waits to take its place."""

import time

import pytest

from harness.topics import read_json
from scenarios.delivery.sessions import end_sessions
from scenarios.events import column
from scenarios.load import assert_counted_in_order, counting_up
from scenarios.on_demand.asking import on_both, on_each_flavor, on_postgres
from scenarios.runs import (
    OTHER_FAILURE,
    assert_never_reconnected,
    assert_stops,
    frozen,
    wait_for_kafka,
)

DIAL = "CREATE TABLE dial (id int PRIMARY KEY, n int); INSERT INTO dial VALUES (1, 0);"


def standing_by(relay, *arguments):
    standby = relay.launch(*arguments)
    standby.wait_for_log("standing by")
    return standby


@on_each_flavor
def test_a_standby_takes_over_from_a_killed_instance(source, exact_relay, kafka, name):
    first = exact_relay.start()
    with counting_up(source):
        second = standing_by(exact_relay)
        assert_never_reconnected(first)
        first.kill()
        second.wait_for_log("streaming from")
        third = standing_by(exact_relay)
        assert second.stop() == 0
        third.wait_for_log("streaming from")
    assert third.stop() == 0
    exact_relay.catch_up()
    records = read_json(kafka, name)
    assert_counted_in_order(source, records)
    assert len(records) == source.value("SELECT sum(n + 1) FROM counters")


@on_both
@pytest.mark.parametrize("support", ["requested", "required"])
def test_a_frozen_instance_cannot_send_its_queue_after_its_successor(
    source, relay, kafka, name, support
):
    relay.config |= {"exactly.once.support": support, "offset.flush.interval.ms": 3_600_000}
    relay.catch_up()
    source.execute(DIAL)
    relay.catch_up()
    old = relay.start("--set", "producer.linger.ms=1000")
    source.execute("UPDATE dial SET n = 1")
    old.wait_until(lambda: column(read_json(kafka, name), "n") == [0, 1], "the first change")
    source.execute("UPDATE dial SET n = 2")
    time.sleep(0.2 if support == "requested" else 0)
    with frozen(old.pid):
        end_sessions(source, relay)
        source.execute("UPDATE dial SET n = 3")
        relay.catch_up()
        written = column(read_json(kafka, name), "n")
        time.sleep(1)
    old.wait_until(lambda: old.stderr.count("streaming from") == 2, "it to start over")
    assert old.stop() == 0
    assert written[-1] == 3
    assert column(read_json(kafka, name), "n") == written
    assert support == "requested" or written == [0, 1, 2, 3]


@pytest.mark.long
@on_both
def test_the_server_frees_the_lock_of_an_instance_that_stays_frozen(source, relay, kafka, name):
    relay.config["source.silence.timeout.ms"] = 4000
    old = relay.start()
    standby = standing_by(relay)
    with frozen(old.pid):
        source.execute(DIAL)
        wait_for_kafka(standby, kafka, name, 1)
    old.wait_for_log("standing by")
    assert column(read_json(kafka, name), "n") == [0]


@pytest.mark.parametrize("source", ["mysql_database"], indirect=True)
def test_an_instance_with_another_server_id_stands_by_too(relay):
    first = relay.start()
    standing_by(relay, "--set", "database.server.id=77")
    assert_never_reconnected(first)


@on_postgres
def test_a_run_that_is_to_end_does_not_stand_by(relay):
    first = relay.start()
    assert_stops(relay.launch("--until-caught-up"), OTHER_FAILURE, "Another instance")
    assert_never_reconnected(first)

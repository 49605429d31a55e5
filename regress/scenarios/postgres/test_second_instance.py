"""Only one instance of a connector writes."""

from harness.topics import read_json
from harness.waiting import wait_until
from scenarios.events import column
from scenarios.load import assert_counted_in_order, counting_up
from scenarios.postgres.slot import wal_end
from scenarios.runs import OTHER_FAILURE, assert_never_reconnected, assert_stops, frozen


def test_a_second_instance_is_turned_away(database, kafka, kafka_relay, relay_slot, name):
    # The slot then moves between the second one's reading of the position and its look at the slot.
    first = kafka_relay.start("--set", "offset.flush.interval.ms=10")
    with counting_up(database):
        for second in [kafka_relay.launch() for _ in range(4)]:
            assert_stops(second, OTHER_FAILURE, "Another instance")
    relay_slot.wait_for_reader(first)
    assert first.stop() == 0
    assert_never_reconnected(first)

    kafka_relay.catch_up()
    records = read_json(kafka, name)
    assert_counted_in_order(database, records)
    assert len(records) == database.value("SELECT sum(n + 1) FROM counters")


def test_a_replaced_instance_that_wakes_up_sends_nothing_stale(
    database, kafka, kafka_relay, relay_slot, name
):
    old = kafka_relay.start()
    database.execute(
        "CREATE TABLE dial (id int PRIMARY KEY, n int); INSERT INTO dial VALUES (1, 0)"
    )
    relay_slot.wait_for_reader(old)
    with frozen(old.pid):
        database.execute("UPDATE dial SET n = 1")
        end = wal_end(database)
        wait_until(lambda: relay_slot.has_sent(end), "the update to reach the old one's socket")
        assert relay_slot.state("pg_terminate_backend(active_pid)")
        database.execute("UPDATE dial SET n = 2")
        kafka_relay.catch_up()
    old.wait_until(lambda: old.stderr.count("streaming from") == 2, "it to start over")
    assert old.stop() == 0
    assert column(read_json(kafka, name), "n") == [0, 1, 2]

    database.execute("UPDATE dial SET n = 3")
    kafka_relay.catch_up()
    assert column(read_json(kafka, name), "n") == [0, 1, 2, 3]

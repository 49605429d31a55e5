"""A server that goes on from an earlier state has the slot, and may reach the same positions."""

import pytest

from harness.postgres import Postgres
from harness.replicas import PostgresCopy
from scenarios.events import column
from scenarios.failover.steps import assert_stops_and_heals, insert
from scenarios.postgres.slot import Slot, wal_end
from scenarios.runs import catch_up

long = pytest.mark.long
OTHERS = list(range(10, 60))


@pytest.fixture
def relay(primary, make_relay):
    relay = make_relay(primary.database(), {"table.include.list": "public.steps"})
    catch_up(relay)
    insert(primary, 1)
    assert column(catch_up(relay)) == [1]
    return relay


@pytest.fixture
def copy(primary, relay):
    with PostgresCopy(primary) as server:
        yield server


def test_a_copy_that_forks_on_the_same_timeline(primary, relay, copy):
    insert(primary, 2)
    assert column(catch_up(relay)) == [2]
    copy.start()
    insert(copy, *OTHERS)
    assert copy.database().value("SELECT pg_current_wal_lsn() > %s", wal_end(primary.database()))
    relay.config["database.port"] = copy.port
    assert_stops_and_heals(relay, copy, [1, *OTHERS], "on timeline 1 is not in this server's log")


@long
def test_a_copy_that_has_all_that_was_delivered_goes_on(primary, relay, copy):
    primary.database().execute("CREATE TABLE noise AS SELECT generate_series(1, 10000)")
    assert catch_up(relay) == []
    copy.start()
    insert(copy, 2)
    copy.database().execute("CREATE TABLE noise AS SELECT generate_series(1, 20000)")
    insert(copy, 3)
    relay.config["database.port"] = copy.port
    assert column(catch_up(relay)) == [2, 3]


@long
def test_a_restore_to_before_a_delivered_change(primary, relay, copy):
    insert(primary, 2)
    target = wal_end(primary.database())
    insert(primary, 3)
    assert column(catch_up(relay)) == [2, 3]
    copy.restore_to(target)
    insert(copy, *OTHERS)
    relay.config["database.port"] = copy.port
    assert_stops_and_heals(relay, copy, [1, 2, *OTHERS], "restored")


@long
def test_a_restore_to_after_the_last_delivered_change_goes_on(primary, relay, copy):
    insert(primary, 2)
    assert column(catch_up(relay)) == [2]
    insert(primary, 3)
    target = wal_end(primary.database())
    insert(primary, 4)
    copy.restore_to(target)
    insert(copy, 5)
    relay.config["database.port"] = copy.port
    assert column(catch_up(relay)) == [3, 5]


@long
def test_two_restores_that_choose_the_same_timeline(primary, relay, copy):
    with PostgresCopy(primary) as twin:
        target = wal_end(primary.database())
        insert(primary, 2)
        copy.restore_to(target)
        twin.restore_to(target)
        insert(copy, 3)
        relay.config["database.port"] = copy.port
        assert column(catch_up(relay)) == [3]
        insert(twin, *OTHERS)
        relay.config["database.port"] = twin.port
        assert_stops_and_heals(relay, twin, [1, *OTHERS], "on timeline 2 is not")


@long
def test_a_slot_that_is_made_by_hand_after_a_restore_hides_no_gap(primary, relay, copy, name):
    target = wal_end(primary.database())
    primary.database().execute("CREATE TABLE noise AS SELECT generate_series(1, 50000)")
    assert catch_up(relay) == []
    copy.restore_to(target)
    insert(copy, 2)
    copy.database().query("SELECT pg_drop_replication_slot(%s)", name)
    Slot(copy.database(), name).create()
    relay.config["database.port"] = copy.port
    assert_stops_and_heals(relay, copy, [1, 2], "recreated")


@long
def test_a_server_that_was_loaded_from_a_dump(primary, relay):
    with Postgres(bindir=primary.bindir) as other:
        other.database().execute("CREATE TABLE steps (id int PRIMARY KEY)")
        insert(other, 1, 2)
        relay.config |= {"database.port": other.port, "database.password": other.password}
        assert_stops_and_heals(relay, other, [1, 2], "another server")


@long
def test_a_recreated_slot(primary, relay, name):
    insert(primary, 2)
    primary.database().query("SELECT pg_drop_replication_slot(%s)", name)
    Slot(primary.database(), name).create()
    insert(primary, 3)
    assert_stops_and_heals(relay, primary, [1, 2, 3], "recreated")


@long
@pytest.mark.parametrize("boundary", [8192, 16 << 20], ids=["page", "segment"])
@pytest.mark.parametrize("room", [8, 16, 24])
def test_an_anchor_is_found_where_its_record_crosses_a_boundary(primary, relay, boundary, room):
    """With the slot left behind, each start compares the anchor."""
    relay.config["lsn.flush.mode"] = "manual"
    place = "SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint"
    with primary.database().connect() as session:
        session.execute("BEGIN; INSERT INTO steps VALUES (2)")
        while (left := (-session.execute(place).fetchone()[0] - room) % boundary) != 0:
            size = left * 9 // 10 if left > 2000 else 0 if left >= 120 else left - 56
            session.execute(
                "SELECT pg_logical_emit_message(true, 'p', repeat('x', %s))",
                [size if size >= 0 else 8],
            )
        session.execute("COMMIT")
    relay.config["message.prefix.exclude.list"] = "p"
    assert column(catch_up(relay)) == [2]
    insert(primary, 3)
    assert column(catch_up(relay)) == [3]

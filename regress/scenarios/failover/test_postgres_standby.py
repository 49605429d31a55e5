"""Decoding on a standby."""

import pytest

from harness.postgres import Postgres
from harness.replicas import PostgresStandby
from harness.waiting import wait_until
from scenarios import replay
from scenarios.events import column, operations
from scenarios.failover.steps import QUICK_RETRIES, insert
from scenarios.load import assert_counted_in_order, counting_on, counting_up, writing
from scenarios.on_demand.asking import ask, assert_never_goes_back, create_stock, read_rows
from scenarios.postgres.slot import Slot
from scenarios.runs import (
    JSON_OUTPUT,
    NEEDS_A_PERSON,
    OTHER_FAILURE,
    assert_never_reconnected,
    assert_run_stops,
    assert_stops,
    catch_up,
    printed,
    wait_for_id,
    wait_for_lines,
)

pytestmark = pytest.mark.long


@pytest.fixture
def relay(primary, standby, make_relay):
    primary.database().execute("CREATE EXTENSION IF NOT EXISTS rowcast")
    standby.await_replay()
    return make_relay(standby.database(), QUICK_RETRIES)


def logging_snapshots(primary):
    return writing(primary.database(), 0.05, lambda: "SELECT pg_log_standby_snapshot()")


def begin(primary, relay):
    with logging_snapshots(primary):
        return catch_up(relay)


def test_a_slot_on_an_idle_standby_is_made_once_the_advice_is_taken(primary, standby, relay):
    run = relay.launch(*JSON_OUTPUT)
    run.wait_for_log("SELECT pg_log_standby_snapshot();")
    with logging_snapshots(primary):
        run.wait_for_log("streaming from")
    insert(primary, 1)
    assert wait_for_id(run, 1) == [1]
    assert "hot_standby_feedback" not in run.stderr


def test_catching_up_ends_with_what_is_replayed(primary, standby, relay):
    begin(primary, relay)
    insert(primary, 1)
    standby.await_replay()
    standby.database().query("SELECT pg_wal_replay_pause()")
    paused = "SELECT pg_get_wal_replay_pause_state() = 'paused'"
    wait_until(lambda: standby.database().value(paused), "the pause")
    insert(primary, 2)
    assert column(catch_up(relay)) == [1]
    standby.database().query("SELECT pg_wal_replay_resume()")
    standby.await_replay()
    primary.abort()
    assert column(catch_up(relay)) == [2]


def test_the_snapshot_joins_the_stream_exactly(primary, standby, relay):
    create_stock(primary.database(), 20_000)
    standby.await_replay()
    relay.config |= {"snapshot.mode": "initial", "snapshot.max.threads": 2}
    with replay.churning(primary.database(), 20_000, 1):
        records = begin(primary, relay)
    standby.await_replay()
    records += catch_up(relay)
    assert {"r", "c", "u", "d"} < set(operations(records))
    replay.assert_nothing_twice(records)
    replay.assert_replay_equals_table(primary.database(), records)


def test_a_missing_extension_is_left_to_the_primary(primary, standby, relay):
    primary.database().execute("DROP EXTENSION rowcast")
    standby.await_replay()
    relay.config["snapshot.mode"] = "initial"
    assert_run_stops(relay, NEEDS_A_PERSON, "CREATE EXTENSION rowcast on the primary")


def test_a_snapshot_that_ddl_on_the_primary_ends_is_resumed(primary, standby, relay):
    insert(primary, 1, 2)
    standby.database().execute(
        "ALTER SYSTEM SET max_standby_streaming_delay = 0; SELECT pg_reload_conf();"
    )
    standby.await_replay()
    relay.config |= {
        "snapshot.mode": "initial",
        "snapshot.lock.timeout.ms": 600_000,
        "snapshot.select.statement.overrides": "public.steps",
        "snapshot.select.statement.overrides.public.steps": (
            "SELECT steps.* FROM steps, pg_advisory_lock_shared(1)"
        ),
    }
    with standby.database().connect() as holder:
        holder.execute("SELECT pg_advisory_lock(1)")
        with logging_snapshots(primary):
            run = relay.start("--until-caught-up", *JSON_OUTPUT)
        primary.database().execute("ALTER TABLE steps ALTER id TYPE bigint")
        run.wait_for_log("conflict with recovery")
    assert set(column(printed(run.succeed()))) == {1, 2}


def test_an_incremental_snapshot_joins_the_stream_exactly(primary, standby, relay):
    create_stock(primary.database(), 3000)
    standby.await_replay()
    relay.config["incremental.snapshot.chunk.size"] = 20
    begin(primary, relay)
    ask(relay, "public.stock")
    with replay.churning(primary.database(), 3000, 2):
        records = catch_up(relay)
    standby.await_replay()
    records += catch_up(relay)
    assert len(read_rows(records)) > 1000
    assert_never_goes_back(records)
    replay.assert_replay_equals_table(primary.database(), records)


def test_a_promotion_of_the_standby_that_is_read(primary, standby, relay, name):
    begin(primary, relay)
    run = relay.start(*JSON_OUTPUT)
    with counting_up(primary.database()):
        wait_for_lines(run, 1000)
        standby.promote()
    with counting_on(standby.database()):
        wait_for_lines(run, len(printed(run)) + 1000)
    Slot(standby.database(), name).wait_for_reader(run)
    assert run.stop() == 0
    assert_never_reconnected(run)
    assert_counted_in_order(standby.database(), printed(run))
    insert(standby, 1)
    assert column(catch_up(relay)) == [1]


def test_a_standby_that_restarts_behind_the_position_is_waited_for(primary, standby, relay):
    begin(primary, relay)
    run = relay.start(*JSON_OUTPUT, "--set", "offset.flush.interval.ms=0")
    insert(primary, 1)
    wait_for_id(run, 1)
    standby.abort()
    standby.settings["recovery_min_apply_delay"] = "1h"
    standby.start()
    run.wait_for_log("has not yet replayed")
    del standby.settings["recovery_min_apply_delay"]
    standby.restart()
    insert(primary, 2)
    assert wait_for_id(run, 2) == [1, 2]


@pytest.mark.parametrize("mode", ["no_data", "when_needed"])
def test_a_slot_that_a_recovery_conflict_invalidates(primary, make_relay, mode):
    primary.database().execute("CREATE EXTENSION IF NOT EXISTS rowcast")
    with PostgresStandby(primary, {"hot_standby_feedback": False}) as standby:
        relay = make_relay(standby.database(), {"snapshot.mode": mode}, QUICK_RETRIES)
        begin(primary, relay)
        run = relay.start(*JSON_OUTPUT)
        assert "hot_standby_feedback=on" in run.stderr
        primary.database().execute(
            "CREATE TABLE brief (); DROP TABLE brief; VACUUM pg_class; INSERT INTO steps VALUES (1)"
        )
        if mode == "no_data":
            assert_stops(run, NEEDS_A_PERSON, "invalidated the slot", "standby's hot_standby")
            return
        with logging_snapshots(primary):
            wait_for_id(run, 1)
        insert(primary, 2)
        assert wait_for_id(run, 2) == [1, 2]
        assert "invalidated the slot" in run.stderr


def test_a_standby_before_16_is_refused(make_relay):
    with Postgres() as primary, PostgresStandby(primary) as standby:
        if primary.major >= 16:
            pytest.skip("this server decodes on a standby")
        assert_run_stops(make_relay(standby.database()), OTHER_FAILURE, "PostgreSQL 16")


def test_a_standby_without_the_slot_is_no_gap_while_the_primary_restarts(
    primary, standby, make_relay
):
    relay = make_relay(primary.database(), {"snapshot.mode": "when_needed"})
    catch_up(relay)
    relay.config["database.hostname"] = ",".join(f"{s.host}:{s.port}" for s in (primary, standby))
    primary.stop()
    assert_run_stops(relay, OTHER_FAILURE, "is on the primary")
    primary.start()
    insert(primary, 1)
    assert operations(catch_up(relay)) == ["c"]

"""PostgreSQL's prepared transactions are sent at their commit."""

import pytest

from harness.replicas import PostgresStandby
from scenarios.events import column, operations
from scenarios.failover.promotion import fail_over, sync_slot
from scenarios.failover.steps import insert
from scenarios.runs import JSON_OUTPUT, catch_up, printed


def prepare(primary, *ids):
    for number in ids:
        primary.database().execute(
            f"BEGIN; INSERT INTO steps VALUES ({number}); PREPARE TRANSACTION 'p{number}';"
        )


def test_only_those_that_commit_arrive_across_restarts(primary, make_relay):
    relay = make_relay(primary.database())
    catch_up(relay)
    prepare(primary, 1, 2, 3)
    insert(primary, 4)
    primary.database().execute("CHECKPOINT; CHECKPOINT")
    assert column(catch_up(relay)) == [4]
    primary.database().execute("COMMIT PREPARED 'p3'; CHECKPOINT")
    assert column(catch_up(relay)) == [3]
    primary.abort()
    primary.start()
    assert catch_up(relay) == []
    primary.database().execute("ROLLBACK PREPARED 'p2'; COMMIT PREPARED 'p1'")
    assert column(catch_up(relay)) == [1]
    assert catch_up(relay) == []


@pytest.mark.long
def test_those_around_the_making_of_the_slot_arrive_once(primary, make_relay):
    relay = make_relay(primary.database(), {"snapshot.mode": "initial"})
    awaited = """
        SELECT gid FROM pg_prepared_xacts JOIN pg_locks ON transactionid = transaction
        WHERE NOT granted
    """
    prepare(primary, 1)
    run = relay.launch("--until-caught-up", *JSON_OUTPUT)
    # The server waits for those that were open, and then for those that began meanwhile.
    for ending, number, later in (("COMMIT", 1, [2]), ("ROLLBACK", 2, [3, 4])):
        is_awaited = lambda n=number: primary.database().query(awaited) == [(f"p{n}",)]  # noqa: E731
        run.wait_until(is_awaited, "the slot to wait")
        prepare(primary, *later)
        primary.database().execute(f"{ending} PREPARED 'p{number}'")
    records = printed(run.succeed())
    primary.database().execute("COMMIT PREPARED 'p3'; ROLLBACK PREPARED 'p4'")
    records += catch_up(relay)
    assert (column(records), operations(records)) == ([1, 3], ["r", "c"])


@pytest.mark.long
def test_they_are_decided_on_the_promoted_standby(primary, make_relay):
    with PostgresStandby(primary) as standby:
        relay = make_relay(primary.database(), {"slot.failover": True})
        sync_slot(standby, relay)
        prepare(primary, 1, 2)
        sync_slot(standby, relay)
        fail_over(standby)
        standby.database().execute("ROLLBACK PREPARED 'p1'; COMMIT PREPARED 'p2'")
        relay.config["database.port"] = standby.port
        assert column(catch_up(relay)) == [2]

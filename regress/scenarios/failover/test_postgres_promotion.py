"""A failover slot carries a run over to the promoted standby."""

import contextlib
import json

import psycopg
import pytest

from harness.proxy import Proxy
from harness.replicas import PostgresStandby
from harness.server import free_port
from harness.topics import read_json
from harness.waiting import wait_until
from scenarios.events import column, rows
from scenarios.failover.promotion import fail_over, sync_slot
from scenarios.failover.steps import (
    EXACTLY_ONCE,
    LARGE,
    NEVER_STORING,
    QUICK_RETRIES,
    SLOWLY,
    assert_stops_and_heals,
    begin_large_transaction,
    insert,
)
from scenarios.load import assert_counted_in_order, counting_on, counting_up
from scenarios.postgres.slot import Slot
from scenarios.runs import (
    BAD_CONFIG,
    JSON_OUTPUT,
    NEEDS_A_PERSON,
    OTHER_FAILURE,
    assert_run_stops,
    assert_stops,
    catch_up,
    frozen,
    printed,
    wait_for_id,
    wait_for_kafka,
    wait_for_lines,
)

long = pytest.mark.long


@pytest.fixture
def relay(primary, standby, make_relay):
    """It lists both servers."""
    hosts = {"database.hostname": f"{primary.host}:{primary.port}, {standby.host}:{standby.port}"}
    return make_relay(primary.database(), hosts, QUICK_RETRIES, {"slot.failover": True})


def wait_for_standby_before_sending(primary):
    primary.database().execute(f"""
        ALTER SYSTEM SET synchronized_standby_slots = '{PostgresStandby.SLOT}';
        SELECT pg_reload_conf();
    """)


def cut_off(standby):
    standby.await_replay()
    standby.database().execute("ALTER SYSTEM SET primary_conninfo = ''; SELECT pg_reload_conf();")
    wait_until(lambda: not standby.database().query("TABLE pg_stat_wal_receiver"), "the cut")


def test_a_promotion_under_load_loses_and_doubles_nothing(
    primary, standby, relay, to_kafka, kafka, name
):
    relay.config |= to_kafka | EXACTLY_ONCE
    wait_for_standby_before_sending(primary)
    sync_slot(standby, relay)
    standby.database().execute(
        "ALTER SYSTEM SET sync_replication_slots = on; SELECT pg_reload_conf();"
    )
    run = relay.start()
    with contextlib.suppress(psycopg.OperationalError), counting_up(primary.database()):
        wait_for_kafka(run, kafka, name, 2000)
        fail_over(standby)
    with counting_on(standby.database()):
        run.wait_for_log('"timeline":2')
    Slot(standby.database(), name).wait_for_reader(run)
    records = read_json(kafka, name)
    assert_counted_in_order(standby.database(), records)
    assert len({(row["id"], row["n"]) for row in rows(records)}) == len(records)
    before, after = run.stderr.split("Reconnecting", 1)
    assert "synchronized_standby_slots" not in before
    assert "synchronized_standby_slots is empty" in after


@long
def test_the_same_address_leads_to_a_standby_that_is_then_promoted(
    primary, standby, make_relay, name
):
    settings = {"slot.failover": True, "snapshot.mode": "when_needed"}
    with Proxy(free_port(), primary.port) as address:
        relay = make_relay(primary.database(), settings, QUICK_RETRIES)
        relay.config["database.port"] = address.port
        wait_for_standby_before_sending(primary)
        sync_slot(standby, relay)
        run = relay.start(*JSON_OUTPUT)
        with contextlib.suppress(psycopg.OperationalError), counting_up(primary.database()):
            wait_for_lines(run, 1000)
            primary.abort()
        address.lead_to(standby.port)
        run.wait_for_log("can be read only on the primary")
        standby.promote()
        with counting_on(standby.database()):
            wait_for_lines(run, run.stdout.count(b"\n") + 1000)
        Slot(standby.database(), name).wait_for_reader(run)
    assert_counted_in_order(standby.database(), printed(run))
    assert {record.value["op"] for record in printed(run)} == {"c", "u"}


@long
def test_a_promotion_inside_a_large_transaction_doubles_nothing(
    primary, standby, relay, to_kafka, kafka, name
):
    relay.config |= to_kafka | EXACTLY_ONCE
    sync_slot(standby, relay)
    run = begin_large_transaction(relay, primary.database(), kafka, standby.await_replay)
    with frozen(run.pid):
        fail_over(standby)
    insert(standby, LARGE + 1)
    run.wait_for_log('"timeline":2')
    assert "delivered_changes" in run.stderr.rpartition("streaming from")[2]
    Slot(standby.database(), name).wait_for_reader(run)
    assert column(read_json(kafka, name)) == list(range(1, LARGE + 2))


@long
def test_a_standby_without_the_partly_delivered_transaction_is_refused(
    primary, standby, relay, to_kafka, kafka
):
    relay.config |= to_kafka | EXACTLY_ONCE | SLOWLY
    sync_slot(standby, relay)
    cut_off(standby)
    run = begin_large_transaction(relay, primary.database(), kafka, lambda: None)
    with frozen(run.pid):
        fail_over(standby)
    assert_stops(run, NEEDS_A_PERSON, "delivered are gone")


@long
def test_a_copy_of_the_slot_that_is_behind_repeats_nothing(primary, standby, relay):
    sync_slot(standby, relay)
    insert(primary, 1, 2)
    assert column(catch_up(relay)) == [1, 2]
    with primary.database().connect() as session:
        session.execute("BEGIN; INSERT INTO steps VALUES (99)")
        insert(primary, 3)
        standby.await_replay()
        fail_over(standby)
        session.close()
    insert(standby, 4)
    assert column(catch_up(relay)) == [3, 4]
    assert catch_up(relay) == []


@long
def test_a_copy_of_the_slot_that_is_ahead_is_a_gap(primary, standby, relay, name):
    sync_slot(standby, relay)
    insert(primary, 1)
    primary.database().query("SELECT pg_replication_slot_advance(%s, pg_current_wal_lsn())", name)
    standby.await_replay()
    standby.database().query("SELECT pg_sync_replication_slots()")
    fail_over(standby)
    assert_stops_and_heals(relay, standby, [1], "past the stored position")
    assert Slot(standby.database(), name).state("failover")


@long
def test_a_copy_of_the_slot_that_is_still_temporary_is_a_gap(primary, make_relay, name):
    relay = make_relay(primary.database(), {"slot.failover": True})
    catch_up(relay)
    insert(primary, 1)
    with PostgresStandby(primary, {"sync_replication_slots": True}) as standby:
        copy = Slot(standby.database(), name)
        wait_until(lambda: copy.exists() and copy.state("temporary"), "a temporary copy")
        relay.config["database.port"] = standby.port
        assert_run_stops(relay, OTHER_FAILURE, "only on the primary")
        fail_over(standby)
        assert_stops_and_heals(relay, standby, [1], "is gone", "no longer temporary")


@long
def test_an_existing_slot_becomes_a_failover_slot(primary, relay, name):
    first = relay.catch_up(*JSON_OUTPUT, "--set", "slot.failover=false")
    assert not Slot(primary.database(), name).state("failover")
    assert "synchronized_standby_slots" not in first.stderr
    assert "synchronized_standby_slots is empty" in relay.catch_up(*JSON_OUTPUT).stderr
    assert Slot(primary.database(), name).state("failover")


@long
@pytest.mark.parametrize("is_stored", [True, False], ids=["stored", "only_sent"])
def test_a_promoted_standby_that_lacks_delivered_changes(primary, standby, relay, is_stored):
    sync_slot(standby, relay)
    insert(primary, 1)
    cut_off(standby)
    run = relay.start(*JSON_OUTPUT, *(() if is_stored else NEVER_STORING))
    insert(primary, 2)
    wait_for_id(run, 2)
    if is_stored:
        Slot(primary.database(), relay.config["slot.name"]).wait_for_reader(run)
    with frozen(run.pid):
        fail_over(standby)
        insert(standby, *range(10, 20))
    assert column(printed(assert_stops(run, NEEDS_A_PERSON, "delivered are gone"))) == [1, 2]
    assert_stops_and_heals(relay, standby, [1, *range(10, 20)], "promoted from an earlier state")


@long
def test_a_promoted_standby_may_lack_what_was_not_captured(primary, standby, relay):
    relay.config["table.include.list"] = "public.steps"
    sync_slot(standby, relay)
    insert(primary, 1)
    cut_off(standby)
    primary.database().execute("CREATE TABLE noise AS SELECT generate_series(1, 10000)")
    assert column(catch_up(relay)) == [1]
    fail_over(standby)
    insert(standby, 2)
    assert column(catch_up(relay)) == [2]


@long
def test_the_old_primary_comes_back(primary, standby, relay):
    sync_slot(standby, relay)
    fail_over(standby)
    insert(standby, 1)
    assert column(catch_up(relay)) == [1]
    primary.start()
    insert(primary, *range(10, 20))
    insert(standby, 2)
    assert column(catch_up(relay)) == [2]
    standby.stop()
    assert assert_run_stops(relay, NEEDS_A_PERSON, "former primary").stdout == b""
    standby.start()
    insert(standby, 3)
    assert column(catch_up(relay)) == [3]


@long
def test_the_type_of_server_can_be_demanded(primary, standby, relay):
    relay.config |= {"database.targetServerType": "primary"}
    primary.stop()
    assert_run_stops(relay, OTHER_FAILURE, "Cannot connect", f"{standby.port} is a standby")
    primary.start()
    relay.config["database.targetServerType"] = "preferSecondary"
    assert_run_stops(relay, OTHER_FAILURE, "only on the primary")
    relay.config["database.hostname"] += "x"
    assert_run_stops(relay, BAD_CONFIG, "HOST:PORT")


@long
def test_a_position_without_an_anchor_still_goes_on(primary, standby, relay, tmp_path):
    path = tmp_path / "position.json"
    relay.config["offset.storage.file.filename"] = str(path)
    sync_slot(standby, relay)
    insert(primary, 1)
    catch_up(relay)
    stored = json.loads(path.read_text())
    for member in ("anchor", "anchor_checksum", "quiet_since"):
        stored["source"].pop(member, None)
    path.write_text(json.dumps(stored))
    standby.await_replay()
    fail_over(standby)
    insert(standby, 2)
    assert column(catch_up(relay)) == [2]

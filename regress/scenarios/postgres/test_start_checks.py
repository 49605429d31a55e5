"""What the relay checks on the server before it reads."""

import json

import pytest

from harness.postgres import Postgres
from scenarios.events import column
from scenarios.postgres.slot import Slot
from scenarios.runs import (
    BAD_CONFIG,
    JSON_OUTPUT,
    NEEDS_A_PERSON,
    assert_run_stops,
    catch_up,
    wait_for_lines,
)

PARCELS = "CREATE TABLE parcels (id int PRIMARY KEY);"


@pytest.mark.parametrize("plugin", ["pgoutput", "rowcast"])
def test_a_foreign_slot_is_neither_read_nor_dropped(database, relay, relay_slot, plugin):
    database.create_slot(relay_slot.name, plugin)
    position = relay_slot.state("confirmed_flush_lsn")
    database.execute(f"{PARCELS} INSERT INTO parcels VALUES (1)")
    for _ in range(2):
        assert assert_run_stops(relay, NEEDS_A_PERSON, "no record of it").stdout == b""
    assert relay_slot.state("confirmed_flush_lsn") == position


def test_too_low_a_wal_level_is_refused_with_the_fix(make_relay):
    with Postgres({"wal_level": "replica"}) as server:
        assert_run_stops(make_relay(server.database()), NEEDS_A_PERSON, "wal_level = logical")


def test_a_missing_plugin_is_refused_with_the_fix(make_relay, name):
    # Hides a plugin that is installed on this machine.
    with Postgres({"dynamic_library_path": "/nonexistent"}, plugin=False) as server:
        assert_run_stops(make_relay(server.database()), NEEDS_A_PERSON, "make install")
        assert not Slot(server.database(), name).exists()


def test_a_role_needs_replication_and_nothing_more(database, relay, name):
    database.execute(f"{PARCELS} CREATE ROLE {name} LOGIN PASSWORD 'it''s \\ ü '")
    relay.config |= {"database.user": name, "database.password": "it's \\ ü "}
    assert_run_stops(relay, BAD_CONFIG, "REPLICATION")
    database.execute(f"ALTER ROLE {name} REPLICATION")
    catch_up(relay)
    database.execute("INSERT INTO parcels VALUES (1)")
    assert column(catch_up(relay)) == [1]


@pytest.mark.parametrize("recreated", [True, False], ids=["recreated", "missing"])
def test_a_lost_slot_does_not_hide_a_gap(database, relay, relay_slot, recreated):
    catch_up(relay)
    database.execute(f"{PARCELS} INSERT INTO parcels VALUES (1)")
    assert column(catch_up(relay)) == [1]
    database.execute("INSERT INTO parcels VALUES (2)")
    database.query("SELECT pg_drop_replication_slot(%s)", relay_slot.name)
    if recreated:
        relay_slot.create()
    database.execute("INSERT INTO parcels VALUES (3)")
    for _ in range(2):
        assert assert_run_stops(relay, NEEDS_A_PERSON, relay_slot.name, "gone").stdout == b""
    assert relay_slot.exists() == recreated


@pytest.mark.parametrize(
    ("edit", "phrase"),
    [({"lsn": "FF/0"}, "not in this server's log"), ({"system_id": "1"}, "another server")],
)
def test_a_position_from_another_history_is_refused(relay, tmp_path, edit, phrase):
    path = tmp_path / "position.json"
    relay.config["offset.storage.file.filename"] = str(path)
    catch_up(relay)
    position = json.loads(path.read_text())
    position["source"] |= edit
    path.write_text(json.dumps(position))
    assert_run_stops(relay, NEEDS_A_PERSON, phrase)


def test_secrets_reach_neither_a_log_nor_the_servers_views(postgres, database, relay, name):
    relay.config |= {
        "database.sslpassword": "key-secret",
        "value.converter.schema.registry.url": f"http://u:url-secret@{database.host}:{database.port}",
    }
    running = relay.start(*JSON_OUTPUT)
    database.execute(f"{PARCELS} INSERT INTO parcels VALUES (1)")
    wait_for_lines(running, 1)
    activity = database.value("SELECT json_agg(a)::text FROM pg_stat_activity a")
    assert running.stop() == 0
    assert f"topic.prefix={name}" in activity
    position = "".join(part.read_text() for part in (relay.folder / "rowcast").iterdir())
    shown = activity + running.stderr + running.stdout.decode() + position
    for secret in database.password, "key-secret", "url-secret":
        assert secret not in shown + postgres.log


def test_a_refused_first_start_does_not_claim_a_later_slot(database, relay, make_relay):
    database.execute(f"{PARCELS} ALTER TABLE parcels REPLICA IDENTITY NOTHING")
    assert_run_stops(relay, NEEDS_A_PERSON, "REPLICA IDENTITY")
    database.execute("ALTER TABLE parcels REPLICA IDENTITY DEFAULT")
    owner = make_relay(database, {"name": "owner"})
    catch_up(owner)
    database.execute("INSERT INTO parcels VALUES (1)")
    assert_run_stops(relay, NEEDS_A_PERSON, "no record of it")
    assert column(catch_up(owner)) == [1]


def test_patterns_that_match_nothing_are_reported(database, relay):
    database.execute(f"{PARCELS} CREATE TABLE parts (n int) PARTITION BY LIST (n)")
    relay.config |= {
        "table.include.list": "public.parcels, parcels, public.parts",
        "column.mask.with.3.chars": "public.parcels.card",
        "column.exclude.list": "public.parcels.id",
    }
    reported = [
        line for line in relay.catch_up(*JSON_OUTPUT).stderr.splitlines() if "matches no" in line
    ]
    assert [line.split('"')[1] for line in reported] == [
        "parcels",
        "public.parts",
        "public.parcels.card",
    ]


def test_the_guardrail_warns_or_refuses(database, relay, relay_slot):
    database.execute(f"{PARCELS} CREATE TABLE crates (id int)")
    relay.config |= {"guardrail.collections.max": 1, "guardrail.collections.limit.action": "fail"}
    assert_run_stops(relay, BAD_CONFIG, "2 tables are captured")
    assert not relay_slot.exists()
    del relay.config["guardrail.collections.limit.action"]
    assert "2 tables are captured" in relay.catch_up(*JSON_OUTPUT).stderr


def test_a_slot_can_be_dropped_at_each_stop(database, relay, relay_slot):
    relay.config["slot.drop.on.stop"] = True
    database.execute(PARCELS)
    catch_up(relay)
    assert not relay_slot.exists()
    database.execute("INSERT INTO parcels VALUES (1)")
    run = relay.start(*JSON_OUTPUT)
    database.execute("INSERT INTO parcels VALUES (2)")
    assert column(wait_for_lines(run, 1)) == [2]
    assert (run.stop(), relay_slot.exists()) == (0, False)
    assert "went with the slot" in run.stderr


def test_a_manual_flush_leaves_the_slot_and_repeats_nothing(database, relay, relay_slot):
    relay.config["flush.lsn.source"] = False
    catch_up(relay)
    position = relay_slot.state("confirmed_flush_lsn")
    database.execute(f"{PARCELS} INSERT INTO parcels VALUES (1)")
    assert (column(catch_up(relay)), catch_up(relay)) == ([1], [])
    assert relay_slot.state("confirmed_flush_lsn") == position


def test_a_failover_slot_is_made_where_the_server_has_them(database18, make_relay, name):
    catch_up(make_relay(database18, {"slot.failover": True}))
    assert Slot(database18, name).state("failover")

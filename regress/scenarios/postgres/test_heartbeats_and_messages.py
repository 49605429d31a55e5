"""The records that come from no table."""

import base64

from harness.relay import cat, json_lines
from scenarios.events import as_records, column
from scenarios.frames import decode_records
from scenarios.postgres.slot import Slot
from scenarios.runs import JSON_OUTPUT, catch_up, printed


def beats(records):
    return [record for record in records if "heartbeat" in record.topic]


def test_heartbeats_go_on_between_changes_and_run_their_query(database, relay, name):
    database.execute("""
        CREATE SCHEMA own;
        CREATE TABLE own.pulse (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, t text);
        GRANT INSERT ON own.pulse TO rowcast;
    """)
    relay.config |= {
        "heartbeat.interval.ms": 50,
        "database.initial.statements": "SET search_path = own; SET my.word = 'a;;b'",
        "heartbeat.action.query": "INSERT INTO pulse (t) SELECT current_setting('my.word')",
    }
    run = relay.start("--output", "-")
    run.wait_until(lambda: run.stdout.count(b"a;b") >= 3, "three rows")
    assert run.stop() == 0

    records = decode_records(run.stdout)
    assert len(json_lines(cat("rowcast-pg", run.stdout))) == len(records)
    assert {(r.topic, r.key["serverName"]) for r in beats(records)} == {
        (f"__debezium-heartbeat.{name}", name)
    }
    times = [record.value["ts_ms"] for record in beats(records)]
    assert len(times) >= 3
    assert times == sorted(set(times))
    assert column([r for r in records if r.topic.endswith("pulse")])[:3] == [1, 2, 3]


def test_a_heartbeat_query_that_fails_or_hangs_stops_nothing(relay):
    relay.config |= {
        "heartbeat.interval.ms": 10,
        "topic.heartbeat.name": "my-heartbeats",
        "heartbeat.action.query": "SELECT pg_sleep(600)",
        "database.query.timeout.ms": 50,
    }
    run = relay.start(*JSON_OUTPUT)
    run.wait_until(lambda: len(printed(run)) >= 2, "two heartbeats")
    assert printed(run)[0].topic == "my-heartbeats"
    assert "heartbeat.action.query: Cannot run it: canceling statement" in run.stderr


def test_a_message_outside_a_transaction_is_sent_once(database, relay):
    catch_up(relay)
    for content in (b"one", b"two"):
        database.query("SELECT pg_logical_emit_message(false, 'p', %s), txid_current()", content)
        [record] = catch_up(relay)
        assert base64.b64decode(record.value["message"]["content"]) == content


def test_a_prefix_is_converted_even_outside_a_transaction(postgres, name):
    with postgres.temporary_database("ENCODING LATIN1 TEMPLATE template0") as database:
        Slot(database, name).create()
        database.query("SELECT pg_logical_emit_message(false, 'größe', ''), txid_current()")
        [record] = as_records(json_lines(database.recvlogical(name, {"format": "json"})))
        assert record.key == {"prefix": "größe"}
    postgres.assert_no_crash()


def test_messages_count_as_events_of_their_transaction(slot):
    slot.database.execute("""
        CREATE TABLE boats (id int PRIMARY KEY);
        BEGIN; INSERT INTO boats VALUES (1); SELECT pg_logical_emit_message(true, 'p', 'x'); COMMIT;
    """)
    _, _, message, end = slot.avro({"provide.transaction.metadata": True})
    assert message.value["transaction"]["total_order"] == end.value["event_count"] == 2


def test_xmin_is_the_slots(slot):
    slot.database.execute("CREATE TABLE boats AS SELECT 1 AS id")
    [record] = slot.json({"xmin.fetch.interval.ms": 1000})
    assert record.value["source"]["xmin"] == int(slot.state("catalog_xmin::text"))


def test_the_old_property_names_the_whole_transaction_topic(database, relay):
    relay.config |= {
        "provide.transaction.metadata": True,
        "transaction.topic": "bounds-of-${database.server.name}",
    }
    catch_up(relay)
    database.execute("SELECT pg_logical_emit_message(true, 'p', 'c')")
    assert catch_up(relay)[0].topic == f"bounds-of-{relay.config['topic.prefix']}"

"""The ACLs that docs/security.md lists are enough, and each is needed."""

import json

import pytest
from confluent_kafka import Producer

from harness.topics import read_json
from scenarios.events import column
from scenarios.on_demand.asking import execute_snapshot
from scenarios.runs import BAD_CONFIG, NEEDS_A_PERSON
from scenarios.security.broker import oauth_login
from scenarios.security.judging import PINGS, assert_reaches_kafka


def rights(name, *, exactly_once):
    """By the client that needs them."""
    topics, positions = f"{name}.*", f"{name}-positions"
    transactions = [("TRANSACTIONAL_ID", f"{positions}-{name}", "WRITE")] if exactly_once else []
    return {
        "producer": [("TOPIC", topics, "WRITE"), ("TOPIC", positions, "WRITE"), *transactions],
        "consumer": [("TOPIC", positions, "READ")],
        "admin": [
            ("TOPIC", each, operation)
            for each in (topics, positions)
            for operation in ("CREATE", "DESCRIBE_CONFIGS")
        ],
    }


@pytest.fixture
def relay(relay, secured, tokens, name):
    relay.config |= secured.by_token(tokens, name) | {
        "position.topic": f"{name}-positions",
        "topic.creation.default.partitions": 1,
        "topic.creation.default.replication.factor": 1,
    }
    return relay


@pytest.mark.parametrize(
    "delivery", ["required", pytest.param("requested", marks=pytest.mark.long)]
)
def test_each_client_needs_only_its_own_rights(source, relay, secured, name, delivery):
    relay.config["exactly.once.support"] = delivery
    for client, own in rights(name, exactly_once=delivery == "required").items():
        secured.allow(f"{name}-{client}", own)
        relay.config[f"{client}.override.sasl.jaas.config"] = oauth_login(f"{name}-{client}")
    assert_reaches_kafka(source, relay, secured)
    source.execute("INSERT INTO pings VALUES (2)")
    assert "Kafka:" not in relay.catch_up().stderr
    assert column(read_json(secured, f"{name}.")) == [1, 2]


@pytest.mark.long
@pytest.mark.parametrize(
    ("delivery", "missing"),
    [
        (delivery, right)
        for delivery in ("requested", "required")
        for own in rights("NAME", exactly_once=delivery == "required").values()
        for right in own
        if right[2] != "DESCRIBE_CONFIGS"
    ],
    ids=lambda value: value if isinstance(value, str) else f"{value[2]}-{value[1]}",
)
def test_a_missing_right_stops_the_run_and_loses_nothing(
    source, relay, secured, name, delivery, missing
):
    missing = tuple(part.replace("NAME", name) for part in missing)
    every = [right for own in rights(name, exactly_once=True).values() for right in own]
    secured.allow(name, [right for right in every if right != missing])
    source.execute(PINGS)
    relay.config |= {"exactly.once.support": delivery, "snapshot.mode": "initial"}
    run = relay.launch("--until-caught-up")
    assert run.wait() in (BAD_CONFIG, NEEDS_A_PERSON), run.stderr
    assert "authorization failed" in run.stderr
    secured.allow(name, [missing])
    relay.catch_up()
    assert set(column(read_json(secured, f"{name}."))) == {1}


@pytest.mark.long
def test_the_rights_for_signals_and_for_topics_that_the_broker_creates(
    source, relay, secured, name
):
    signals = f"{name}-signal"
    secured.create_topic(signals)
    secured.allow(
        name, [right for own in rights(name, exactly_once=False).values() for right in own]
    )
    secured.allow(name, [("TOPIC", signals, "READ"), ("GROUP", "kafka-signal", "DESCRIBE")])
    relay.config |= {"signal.enabled.channels": "kafka", "topic.creation.enable": False}
    assert_reaches_kafka(source, relay, secured)
    producer = Producer(secured.client_config())
    producer.produce(signals, json.dumps(execute_snapshot(source, "pings")), name)
    producer.flush()
    relay.catch_up()
    assert column(read_json(secured, f"{name}.")) == [1, 1]

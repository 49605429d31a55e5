"""SASL to Kafka, from Java's sasl.jaas.config."""

import json
import subprocess

import pytest
from confluent_kafka import Producer

from harness.certificates import server_context
from harness.paths import installed
from harness.token_endpoint import TokenEndpoint, unsigned_token
from harness.topics import read_json
from scenarios.events import column, first_arrivals
from scenarios.on_demand.asking import ask, execute_snapshot
from scenarios.runs import OTHER_FAILURE, assert_run_stops, wait_for_kafka
from scenarios.security.broker import ANN, OAUTH, PASSWORD_IN_JAAS, PLAIN, SCRAM
from scenarios.security.judging import PINGS, assert_reaches_kafka, assert_refused

WRONG = f'{PLAIN} required username="ann" password="wrong-s3cret";'
UNTIDY = f"""
    /* Ann's */ PlainLoginModule \\
        REQUIRED // see the vault
        username = ann serviceName='kafka'\r
        password={PASSWORD_IN_JAAS}
"""


def test_plain_from_untidy_text(source, relay, secured):
    relay.config |= secured.by_password(UNTIDY, "plain")
    assert_reaches_kafka(source, relay, secured)


@pytest.mark.parametrize("prefix", ["", "producer.", "producer.override.", "consumer.", "admin."])
def test_a_wrong_password_is_named_for_the_client_that_has_it(relay, secured, prefix):
    relay.config |= secured.by_password() | {f"{prefix}sasl.jaas.config": WRONG}
    named = prefix.removesuffix("override.")
    assert_refused(relay, "Kafka refuses the login", f" {named}sasl.jaas.config")


def test_a_mechanism_that_the_broker_lacks_is_named(relay, secured):
    relay.config |= secured.by_password() | secured.listener("TOKENS")
    assert_refused(relay, "Kafka refuses the login", "OAUTHBEARER", "sasl.mechanism")


@pytest.mark.long
def test_the_producers_settings_serve_every_client_where_the_worker_has_none(
    source, relay, secured, name
):
    for key, value in secured.by_password().items():
        relay.config[f"producer.override.{key}" if key[0] == "s" else key] = value
    relay.config["producer.sasl.jaas.config"] = WRONG
    assert_reaches_kafka(source, relay, secured)
    ask(relay, "public.pings")
    relay.catch_up()
    assert column(read_json(secured, f"{name}.")) == [1, 1]
    source.execute("INSERT INTO pings VALUES (77)")
    assert b"77" in relay.launch(command="peek").succeed().stdout


@pytest.mark.long
def test_the_signal_topic_has_a_login_of_its_own(source, relay, secured, tokens, name):
    elsewhere = secured.by_token(tokens)
    relay.config |= secured.by_password() | {
        "signal.enabled.channels": "kafka",
        "signal.kafka.bootstrap.servers": elsewhere["bootstrap.servers"],
        **{f"signal.consumer.{key}": value for key, value in elsewhere.items() if key[0] == "s"},
    }
    secured.create_topic(f"{name}-signal")
    assert_reaches_kafka(source, relay, secured)
    producer = Producer(secured.client_config())
    producer.produce(f"{name}-signal", json.dumps(execute_snapshot(source, "pings")), name)
    producer.flush()
    relay.catch_up()
    assert column(read_json(secured, f"{name}.")) == [1, 1]


@pytest.mark.parametrize(
    "mechanism", ["SCRAM-SHA-512", pytest.param("SCRAM-SHA-256", marks=pytest.mark.long)]
)
def test_scram_works_with_a_new_librdkafka_and_an_old_one_says_so(
    source, relay, secured, tmp_path, mechanism
):
    secured.add_scram_user(mechanism)
    relay.config |= secured.by_password(f"{SCRAM} {ANN}", mechanism)
    is_old = subprocess.run(["pkg-config", "--max-version=2.6.0", "rdkafka"], check=False)
    if is_old.returncode == 0:
        assert_refused(relay, "2.6.1 or later", "LD_LIBRARY_PATH")
    wrapper = tmp_path / "rowcast-pg"
    wrapper.write_text(
        f'#!/bin/sh\nLD_LIBRARY_PATH={installed("rdkafka/lib")} exec {relay.program} "$@"'
    )
    wrapper.chmod(0o755)
    relay.program = wrapper
    assert_reaches_kafka(source, relay, secured)
    relay.config["sasl.jaas.config"] = WRONG
    assert "2.6.1" not in assert_refused(relay, "Kafka refuses the login")


def test_a_token_comes_from_an_endpoint_that_is_verified(source, relay, secured, stores):
    with TokenEndpoint(server_context(stores, "server")) as tokens:
        relay.config |= secured.by_token(tokens)
        assert_refused(relay, "Cannot trust the token endpoint")
        more = f"""scope='read write&' extension_logicalCluster="lkc-1"
            ssl.truststore.location="{stores}/authority.pem" """
        relay.config |= secured.by_token(tokens, more=more)
        assert_reaches_kafka(source, relay, secured)
        assert tokens.scopes == ["read write&"]


@pytest.mark.long
def test_a_token_from_a_file(source, relay, secured, tokens, tmp_path):
    file = tmp_path / "token"
    relay.config |= secured.by_token(tokens) | {
        "sasl.oauthbearer.token.endpoint.url": file.as_uri(),
        "sasl.jaas.config": f"{OAUTH} required;",
    }
    file.write_text("not-a-jwt-s3cret\n")
    assert_refused(relay, "Kafka refuses the login")
    file.write_text(unsigned_token("ann", 3600) + "\n")
    assert_reaches_kafka(source, relay, secured)


def test_a_token_that_cannot_be_had_is_explained(relay, secured, tokens):
    relay.config |= secured.by_token(tokens, more="extension_auth=x")
    assert_refused(relay, "sasl.jaas.config", "extension")
    relay.config["sasl.oauthbearer.client.credentials.client.secret"] = "wrong-s3cret"
    assert_refused(relay, "invalid_client", tokens.url)
    tokens.stop()
    assert_run_stops(relay, OTHER_FAILURE, "Cannot reach the token endpoint")


@pytest.mark.long
@pytest.mark.parametrize("delivery", ["requested", "required"])
def test_tokens_are_renewed_and_an_absent_endpoint_is_waited_for(
    source, relay, secured, tokens, name, delivery
):
    tokens.life, tokens.states_life = 8, delivery == "required"
    relay.config |= secured.by_token(tokens) | {"exactly.once.support": delivery}
    run = relay.start()
    source.execute(PINGS)
    run.wait_until(lambda: len(tokens.issued) >= 3, "the first token to expire")
    source.execute("INSERT INTO pings VALUES (2)")
    wait_for_kafka(run, secured, f"{name}.", 2)
    tokens.stop()
    run.wait_for_log("Cannot reach the token endpoint")
    source.execute("INSERT INTO pings VALUES (3)")
    tokens.life = 3600
    tokens.start()
    run.wait_until(lambda: 3 in column(read_json(secured, f"{name}.")), "the last row", 120)
    assert first_arrivals(column(read_json(secured, f"{name}."))) == [1, 2, 3]
    assert not any(token in run.stderr for token in tokens.issued)


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"sasl.mechanism": "GSSAPI"}, "cannot log in with GSSAPI"),
        ({"sasl.mechanism": ""}, "Java's default"),
        ({"sasl.mechanism": "AWS_MSK_IAM"}, "cannot log in with AWS_MSK_IAM"),
        ({"sasl.jaas.config": ""}, "sasl.jaas.config is required"),
        ({"sasl.jaas.config": "a.b.IAMLoginModule required;"}, "a.b.IAMLoginModule cannot"),
        ({"sasl.jaas.config": "s3cret required;"}, "that it names"),
        ({"sasl.jaas.config": f"{PLAIN} required username=ann;"}, "username and password"),
        ({"sasl.jaas.config": f'{PLAIN} required password="s3cret;'}, "straight quotes"),
        ({"sasl.jaas.config": f"{PLAIN} required password=\u201cs3cret\u201d;"}, "straight quotes"),
        ({"sasl.jaas.config": f'{PLAIN} required password=\\"s3cret\\";'}, "straight quotes"),
        ({"sasl.jaas.config": f'{PLAIN} password="s3cret";'}, "the word required"),
        ({"sasl.jaas.config": f"{PLAIN} {ANN} {SCRAM} {ANN}"}, "the end is expected"),
        ({"sasl.jaas.config": f"{SCRAM} {ANN[:-1]} tokenauth=true;"}, "delegation token"),
        ({"sasl.login.callback.handler.class": "io.strimzi.Handler"}, "Java class"),
        ({"ssl.keystore.type": "PKCS11"}, "only PKCS12 and PEM"),
        ({"ssl.enabled.protocols": "TLSv1.3"}, "TLSv1.2 cannot be ruled out"),
        ({"security.protocol": "TLS"}, "is not one of"),
        ({"admin.ssl.trustore.location": "x"}, '"admin.ssl.truststore.location"'),
    ],
)
def test_what_cannot_work_is_refused_before_any_connection(relay, secured, settings, phrase):
    relay.config |= secured.by_password() | settings
    assert_refused(relay, phrase)

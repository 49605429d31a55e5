"""TLS to Kafka, with the stores that Java's clients have."""

import os
import subprocess

import pytest

from scenarios.security.judging import (
    KEY_PASSWORD,
    STORE_PASSWORD,
    assert_reaches_kafka,
    assert_refused,
    with_files,
)

P12 = {"ssl.keystore.location": "@client.p12", "ssl.keystore.password": STORE_PASSWORD}
long = pytest.mark.long


@pytest.mark.parametrize(
    "settings",
    [
        pytest.param(P12 | {"ssl.keystore.type": "JKS"}, id="pkcs12_under_javas_default_type"),
        pytest.param(P12 | {"ssl.keystore.location": "@legacy.p12"}, id="rc2", marks=long),
        pytest.param(P12 | {"ssl.truststore.location": "@branch.pem"}, id="no_root", marks=long),
        pytest.param(
            {"ssl.keystore.location": "@client.both", "ssl.key.password": KEY_PASSWORD},
            id="pem_file",
            marks=long,
        ),
    ],
)
def test_a_client_certificate_comes_with_its_chain(source, relay, secured, stores, settings):
    relay.config |= secured.listener("MUTUAL") | with_files(stores, settings)
    assert_reaches_kafka(source, relay, secured)


@pytest.mark.parametrize(
    "line_break", [" ", *(pytest.param(each, marks=long) for each in ("\n", "", "\\n"))]
)
def test_pem_in_the_config(source, relay, secured, stores, line_break):
    texts = {
        "ssl.truststore.certificates": "<others.pem",
        "ssl.keystore.certificate.chain": "<client.pem",
        "ssl.keystore.key": "<encrypted.key",
    }
    relay.config |= secured.listener("MUTUAL")
    relay.config |= {k: v.replace("\n", line_break) for k, v in with_files(stores, texts).items()}
    relay.config |= {"ssl.truststore.location": "", "ssl.key.password": KEY_PASSWORD}
    assert_reaches_kafka(source, relay, secured)


def test_a_jks_store_is_refused_with_a_command_that_converts_it(
    source, relay, secured, stores, tmp_path
):
    trust, keys = tmp_path / "Ann's trust $x.jks", tmp_path / "keys"
    keytool = ["keytool", "-J-XX:TieredStopAtLevel=1", "-noprompt"]
    for arguments in (
        f"-importcert -file authority.pem -storetype JKS -storepass {STORE_PASSWORD} -keystore",
        f"-importkeystore -srckeystore client.p12 -srcstorepass {STORE_PASSWORD} -srcalias client"
        f" -deststoretype JKS -deststorepass {STORE_PASSWORD} -destkeypass {KEY_PASSWORD}"
        " -destkeystore",
    ):
        store = trust if "importcert" in arguments else keys
        subprocess.run([*keytool, *arguments.split(), store], cwd=stores, check=True)
    relay.config |= secured.listener("MUTUAL") | {
        "ssl.truststore.location": str(trust),
        "ssl.truststore.password": STORE_PASSWORD,
        "ssl.keystore.location": str(keys),
        "ssl.keystore.password": STORE_PASSWORD,
        "ssl.key.password": KEY_PASSWORD,
    }
    for name in "ssl.truststore.location", "ssl.keystore.location":
        log = assert_refused(relay, name, "JKS")
        # keytool asks for a key's own password.
        subprocess.run(
            ["sh", "-c", log[log.index("keytool -") :]],
            input=f"{KEY_PASSWORD}\n".encode(),
            env=os.environ | {"STOREPASS": STORE_PASSWORD},
            check=True,
        )
        relay.config[name] += ".p12"
    assert_reaches_kafka(source, relay, secured)


@pytest.mark.parametrize(
    ("settings", "phrases"),
    [
        (P12 | {"ssl.truststore.location": "@stranger.pem"}, ["Cannot trust", "ssl.truststore"]),
        (P12 | {"ssl.truststore.location": ""}, ["Cannot trust"]),
        ({}, ["client's certificate", "ssl.keystore.location"]),
        ({"ssl.keystore.location": "@stranger.both"}, ["client's certificate"]),
        (P12 | {"ssl.keystore.password": "wrong-s3cret"}, ["ssl.keystore.password"]),
        ({"ssl.keystore.key": "<encrypted.key"}, ["ssl.key.password"]),
        ({"ssl.keystore.location": "@client.pem"}, ["holds no private key"]),
        ({"ssl.keystore.location": "@missing"}, ["No such file"]),
        ({"ssl.keystore.location": "<client.key"}, ["not its contents"]),
        (
            {"ssl.keystore.key": "<client.key", "ssl.keystore.certificate.chain": "<server.pem"},
            ["belongs to the key"],
        ),
        ({"ssl.truststore.location": "@client.pk8"}, ["is not PEM, DER or PKCS12"]),
    ],
)
def test_a_wrong_certificate_is_named(relay, secured, stores, settings, phrases):
    relay.config |= secured.listener("MUTUAL") | with_files(stores, settings)
    assert "BEGIN" not in assert_refused(relay, *phrases)


def test_the_host_name_is_checked_unless_that_is_turned_off_as_in_java(source, relay, secured):
    relay.config |= secured.listener("MISNAMED")
    assert_refused(relay, "ssl.endpoint.identification.algorithm")
    relay.config["producer.ssl.endpoint.identification.algorithm"] = ""
    assert_refused(relay, "ssl.endpoint.identification.algorithm")
    relay.config["ssl.endpoint.identification.algorithm"] = ""
    assert_reaches_kafka(source, relay, secured)


@pytest.mark.long
def test_the_sidecar_leaves_kafka_the_systems_authorities(
    mariadb_database, make_relay, secured, stores, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", str(stores / "authority.pem"))
    relay = make_relay(mariadb_database, secured.by_password(), {"ssl.truststore.location": ""})
    assert_reaches_kafka(mariadb_database, relay, secured)

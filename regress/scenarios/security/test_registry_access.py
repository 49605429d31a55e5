"""TLS and credentials for the Schema Registry."""

import base64

import pytest

from harness.certificates import server_context
from harness.properties import avro_converters
from harness.registry import Registry
from scenarios.runs import wait_for_kafka
from scenarios.security.broker import PASSWORD
from scenarios.security.judging import (
    PINGS,
    STORE_PASSWORD,
    assert_reaches_kafka,
    assert_refused,
    with_files,
)


@pytest.fixture
def guarded(stores):
    with Registry(server_context(stores, "server")) as server:
        yield server


@pytest.fixture
def configure(relay, secured, guarded, stores):
    """Gives both converters the settings."""

    def apply(settings):
        for side in "key", "value":
            relay.config |= {
                f"{side}.converter.{name}": value
                for name, value in with_files(stores, settings).items()
            }

    relay.config |= secured.by_password() | avro_converters(guarded.url) | {"format": ""}
    apply({"schema.registry.ssl.truststore.location": "@authority.der"})
    return apply


def basic(pair):
    return f"Basic {base64.b64encode(pair.encode()).decode()}"


def test_the_registrys_certificate_is_checked(source, relay, secured, guarded, stores, configure):
    guarded.tls = server_context(stores, "misnamed", clients_signed_by="authority")
    assert_refused(relay, "Cannot trust the Schema Registry", "identification.algorithm")
    configure({"schema.registry.ssl.endpoint.identification.algorithm": ""})
    assert_refused(relay, "Cannot log in", "converter.ssl.keystore.location")
    configure({"ssl.keystore.location": "@client.p12", "ssl.keystore.password": STORE_PASSWORD})
    for store in "", "@stranger.pem":
        configure({"schema.registry.ssl.truststore.location": store})
        assert_refused(relay, "Cannot trust the Schema Registry", "ssl.truststore.location")
    assert guarded.requests == []
    configure({"schema.registry.ssl.truststore.location": "@authority.pem"})
    assert_reaches_kafka(source, relay, secured)


@pytest.mark.parametrize(
    ("settings", "headers"),
    [
        (
            {"basic.auth.credentials.source": "USER_INFO", "basic.auth.user.info": "bo:s3cret:@ü"},
            {"Authorization": basic("bo:s3cret:@ü")},
        ),
        pytest.param(
            {"schema.registry.basic.auth.user.info": "bo:s3cret"},
            {"Authorization": basic("bo:s3cret")},
            marks=pytest.mark.long,
        ),
        pytest.param(
            {"basic.auth.credentials.source": "SASL_INHERIT"},
            {"Authorization": basic(f"ann:{PASSWORD}")},
            marks=pytest.mark.long,
        ),
        (
            {
                "bearer.auth.credentials.source": "STATIC_TOKEN",
                "bearer.auth.token": "s3cret",
                "bearer.auth.logical.cluster": "lsrc-1",
                "bearer.auth.identity.pool.id": "pool-2",
                "request.header.X-Team": "boats",
            },
            {
                "Authorization": "Bearer s3cret",
                "target-sr-cluster": "lsrc-1",
                "Confluent-Identity-Pool-Id": "pool-2",
                "X-Team": "boats",
            },
        ),
    ],
    ids=["user_info", "older_name", "inherited", "static_token"],
)
def test_credentials(source, relay, secured, guarded, configure, settings, headers):
    guarded.admits = lambda sent: all(sent.get_all(k) == [v] for k, v in headers.items())
    assert_refused(relay, "refuses access", "basic.auth.user.info")
    configure(settings)
    assert_reaches_kafka(source, relay, secured)


def test_a_token_is_kept_until_it_is_refused(
    source, relay, secured, guarded, tokens, configure, name
):
    configure(
        {
            "bearer.auth.credentials.source": "OAUTHBEARER",
            "bearer.auth.issuer.endpoint.url": f"{tokens.url}/token",
            "bearer.auth.client.id": "bo",
            "bearer.auth.client.secret": tokens.secret,
            "bearer.auth.scope": "registry",
        }
    )
    guarded.admits = lambda sent: sent["Authorization"].removeprefix("Bearer ") in tokens.issued
    run = relay.start()
    source.execute(PINGS)
    wait_for_kafka(run, secured, f"{name}.", 1)
    assert tokens.scopes == ["registry"] * 2
    tokens.issued.clear()
    source.execute(PINGS.replace("pings", "pongs"))
    wait_for_kafka(run, secured, f"{name}.", 2)
    assert tokens.scopes == ["registry"] * 4


@pytest.mark.long
def test_kafkas_oauth_login_is_inherited(source, relay, secured, guarded, tokens, configure):
    relay.config |= secured.by_token(tokens, more="extension_identityPoolId=pool-2")
    relay.config["format"] = ""
    configure({"bearer.auth.credentials.source": "SASL_OAUTHBEARER_INHERIT"})
    guarded.admits = lambda sent: (
        sent["Authorization"].removeprefix("Bearer ") in tokens.issued
        and sent["Confluent-Identity-Pool-Id"] == "pool-2"
    )
    assert_reaches_kafka(source, relay, secured)


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"basic.auth.user.info": "bo:wrong-s3cret"}, "credentials of key.converter.basic"),
        ({"basic.auth.user.info": "s3cret"}, "key.converter.basic.auth.user.info must be USER:"),
        ({"basic.auth.credentials.source": "USER_INFO"}, "key.converter.basic.auth.user.info is"),
        ({"bearer.auth.credentials.source": "CUSTOM"}, "key.converter.bearer.auth.credentials"),
        ({"bearer.auth.token": "s3cret\nHost: x"}, "key.converter.bearer.auth.token: an HTTP"),
        ({"basic.auth.user.info": "a:b", "bearer.auth.token": "c"}, "key.converter.basic.auth.*"),
    ],
)
def test_wrong_credentials_are_named(relay, guarded, configure, settings, phrase):
    guarded.admits = lambda _: False
    configure(settings)
    assert_refused(relay, phrase)

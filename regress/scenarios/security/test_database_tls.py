"""TLS to PostgreSQL and MariaDB. mysql/test_transport.py has MySQL's modes."""

import shutil

import pytest

from harness.mysql import MariaDb, MySql
from harness.paths import built
from harness.postgres import Postgres
from scenarios.on_demand.asking import ask
from scenarios.runs import BAD_CONFIG, JSON_OUTPUT, OTHER_FAILURE, wait_for_id
from scenarios.security.judging import (
    KEY_PASSWORD,
    STORE_PASSWORD,
    assert_reads_rows_and_changes,
    assert_refused,
    with_files,
)

long = pytest.mark.long
PEM = {
    "database.sslrootcert": "@authority.pem",
    "database.sslcert": "@client.pem",
    "database.sslkey": "@client.key",
}
NO_PEM = dict.fromkeys(PEM, "")


def assert_a_strangers_certificate_is_named(relay, stores):
    """The server may hang up before its reason is read, which a restart does too."""
    relay.config |= {"database.sslcert": "", "database.sslkey": str(stores / "stranger.both")}
    run = relay.launch("--until-caught-up", *JSON_OUTPUT)
    assert run.wait() in (OTHER_FAILURE, BAD_CONFIG)
    assert "client certificate" in run.stderr, run.stderr


@pytest.fixture(scope="module")
def tls_postgres(stores):
    """Lets the role rowcast in only over TLS, with its password and a certificate."""
    with Postgres() as server:
        data = server.folder / "data"
        (data / "pg_hba.conf").write_text(
            "hostssl all rowcast all scram-sha-256 clientcert=verify-ca\n"
            "host all postgres all scram-sha-256\n"
        )
        shutil.copy(stores / "authority.pem", data)

        def show(name):
            shutil.copy(stores / f"{name}.both", data / "own.pem")
            shutil.chown(data / "own.pem", data.stat().st_uid)
            (data / "own.pem").chmod(0o600)
            server.restart()

        server.settings |= {"ssl": True, "ssl_ca_file": "authority.pem"}
        server.settings |= {"ssl_cert_file": "own.pem", "ssl_key_file": "own.pem"}
        show("server")
        yield server, show


@pytest.fixture
def postgres_relay(tls_postgres, make_relay, stores):
    with tls_postgres[0].temporary_database() as source:
        verified = {"database.sslmode": "verify-full"}
        yield source, make_relay(source, verified, with_files(stores, PEM))


def test_each_connection_to_postgresql_has_the_certificates(postgres_relay):
    source, relay = postgres_relay
    relay.config["snapshot.max.threads"] = 2
    assert_reads_rows_and_changes(source, relay)
    ask(relay, "public.pings")
    source.execute("GRANT INSERT ON pings TO rowcast")
    relay.config["heartbeat.interval.ms"] = 100
    relay.config["heartbeat.action.query"] = "INSERT INTO pings VALUES (3) ON CONFLICT DO NOTHING"
    run = relay.start(*JSON_OUTPUT)
    run.wait_until(lambda: b'"id":3' in run.stdout and b'"op":"r"' in run.stdout, "both readers")


@pytest.mark.parametrize(
    "settings",
    [
        {"database.sslkey": "@encrypted.pk8", "database.sslpassword": KEY_PASSWORD},
        pytest.param(
            {"database.sslkey": "@client.pk8", "database.sslrootcert": "@authority.der"}, marks=long
        ),
        pytest.param(
            {
                "database.sslkey": "@client.p12",
                "database.sslcert": "",
                "database.sslpassword": STORE_PASSWORD,
            },
            marks=long,
        ),
    ],
    ids=["encrypted_der", "der", "pkcs12"],
)
def test_postgresql_takes_the_keys_of_jdbc(postgres_relay, stores, settings):
    source, relay = postgres_relay
    relay.config |= with_files(stores, settings)
    assert_reads_rows_and_changes(source, relay)


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"database.sslrootcert": "@stranger.pem"}, "certificate verify failed"),
        ({"database.sslrootcert": ""}, "root certificate file"),
        ({"database.sslcert": "", "database.sslkey": ""}, "valid client certificate"),
        ({"database.sslkey": "@encrypted.pk8"}, "Check database.sslpassword"),
        ({"database.sslmode": "disable"}, "no encryption"),
    ],
)
def test_postgresql_and_a_wrong_certificate(postgres_relay, stores, settings, phrase):
    _, relay = postgres_relay
    relay.config |= with_files(stores, settings)
    assert_refused(relay, phrase)


def test_postgresql_and_a_strangers_certificate(postgres_relay, stores):
    assert_a_strangers_certificate_is_named(postgres_relay[1], stores)


@pytest.mark.long
def test_postgresql_is_named_by_its_certificate_under_verify_full(tls_postgres, postgres_relay):
    source, relay = postgres_relay
    _, show = tls_postgres
    show("misnamed")
    try:
        assert_refused(relay, "does not match host name")
        relay.config["database.sslmode"] = "verify-ca"
        assert_reads_rows_and_changes(source, relay)
    finally:
        show("server")


def test_postgresql_without_tls_is_refused(relay):
    relay.config["database.sslmode"] = "require"
    assert_refused(relay, "does not support SSL")


@pytest.fixture(scope="module", params=[MariaDb, pytest.param(MySql, marks=long)])
def tls_binlog_server(request, stores):
    files = {"ssl_ca": "@authority.pem", "ssl_cert": "@server.pem", "ssl_key": "@server.key"}
    with request.param(with_files(stores, files)) as server:
        yield server


@pytest.fixture(params=["rowcast-mysql", pytest.param("oracle/rowcast-mysql", marks=long)])
def sidecar(request, tls_binlog_server, make_relay, stores, name):
    with tls_binlog_server.temporary_database() as source:
        relay = make_relay(
            source, {"database.ssl.mode": "verify_identity"}, with_files(stores, PEM)
        )
        relay.program = built(request.param)
        source.query(f"ALTER USER {name} REQUIRE X509")
        yield source, relay


@pytest.mark.parametrize(
    "settings",
    [
        pytest.param({}, marks=long),
        {
            **NO_PEM,
            "database.ssl.truststore": "@authority.p12",
            "database.ssl.truststore.password": STORE_PASSWORD,
            "driver.clientCertificateKeyStoreUrl": "@client.p12",
            "driver.clientCertificateKeyStorePassword": STORE_PASSWORD,
            "driver.clientCertificateKeyStoreType": "PKCS12",
        },
    ],
    ids=["pem", "pkcs12"],
)
def test_the_sidecar_verifies_and_is_verified(sidecar, stores, settings):
    source, relay = sidecar
    relay.config |= with_files(stores, settings)
    if url := relay.config.get("driver.clientCertificateKeyStoreUrl"):
        relay.config["driver.clientCertificateKeyStoreUrl"] = f"file://{url}"
    assert_reads_rows_and_changes(source, relay)
    ask(relay, f"{source.name}.pings")
    assert wait_for_id(relay.start(*JSON_OUTPUT), 2) == [1, 2]


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"database.sslrootcert": "@stranger.pem"}, "database.sslrootcert"),
        ({"database.sslrootcert": ""}, "database.sslrootcert"),
        ({"database.sslcert": "", "database.sslkey": ""}, "Access denied"),
        ({"database.ssl.truststore": "@authority.p12"}, "database.ssl.truststore.password"),
    ],
)
def test_the_sidecar_and_a_wrong_certificate(sidecar, stores, settings, phrase):
    _, relay = sidecar
    relay.config |= with_files(stores, settings)
    assert_refused(relay, phrase)


def test_the_sidecar_and_a_strangers_certificate(sidecar, stores):
    assert_a_strangers_certificate_is_named(sidecar[1], stores)


@pytest.mark.long
def test_mariadb_is_named_by_its_certificate(make_relay, stores):
    files = {"ssl_cert": "@misnamed.pem", "ssl_key": "@misnamed.key"}
    with MariaDb(with_files(stores, files)) as server, server.temporary_database() as source:
        relay = make_relay(source, with_files(stores, {"database.sslrootcert": "@authority.pem"}))
        relay.config["database.ssl.mode"] = "verify_identity"
        assert_refused(relay, "Cannot connect")
        relay.config["database.ssl.mode"] = "required"
        assert_reads_rows_and_changes(source, relay)

"""Every way of connecting, with either client library."""

import pytest

from harness.certificates import make_certificate
from harness.server import HOST
from scenarios.events import column
from scenarios.mysql.servers import on_both_flavors, on_mariadb, on_mysql
from scenarios.runs import (
    BAD_CONFIG,
    JSON_OUTPUT,
    assert_run_stops,
    assert_stops,
    catch_up,
)

pytestmark = pytest.mark.usefixtures("either_library")


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    make_certificate(folder, "authority")
    make_certificate(folder, "stranger")
    make_certificate(folder, "server", "authority", HOST)
    make_certificate(folder, "misnamed", "authority", "192.0.2.1")
    make_certificate(folder, "client", "authority")
    return folder


@pytest.fixture
def serve_certificate(source, certificates):
    """Makes MySQL show the certificate of the given name until the test ends."""
    reload = "SET GLOBAL ssl_ca = %s, ssl_cert = %s, ssl_key = %s; ALTER INSTANCE RELOAD TLS"
    [earlier] = source.query("SELECT @@ssl_ca, @@ssl_cert, @@ssl_key")

    def serve(name):
        files = "authority.pem", f"{name}.pem", f"{name}.key"
        source.query(reload, *(str(certificates / file) for file in files))

    yield serve
    source.query(reload, *earlier)


def assert_delivers(source, relay):
    catch_up(relay)
    source.execute("CREATE TABLE pings (id INT PRIMARY KEY); INSERT INTO pings VALUES (1)")
    assert column(catch_up(relay)) == [1]


def assert_cannot_connect(relay, *phrases):
    process = relay.launch("--until-caught-up", *JSON_OUTPUT)
    assert process.wait() == BAD_CONFIG, process.stderr
    assert "streaming from" not in process.stderr
    assert all(phrase in process.stderr for phrase in phrases), process.stderr


@on_both_flavors
def test_a_unix_socket(binlog_server, source, relay):
    relay.config["database.hostname"] = str(binlog_server.socket)
    del relay.config["database.port"]
    assert_delivers(source, relay)


@on_both_flavors
def test_a_wrong_password_is_named_and_not_shown(relay):
    relay.config["database.password"] = "not-this-one"
    assert "not-this-one" not in assert_run_stops(relay, BAD_CONFIG, "database.password").stderr


@on_both_flavors
@pytest.mark.parametrize("privilege", ["REPLICATION SLAVE", "REPLICATION CLIENT"])
def test_a_missing_privilege_is_named(source, relay, name, privilege):
    source.query(f"REVOKE {privilege} ON *.* FROM {name}")
    assert_stops(relay.launch(*JSON_OUTPUT), BAD_CONFIG, privilege)


@on_mysql
def test_a_first_login_with_caching_sha2_password_and_no_tls(source, relay, name):
    assert source.value("SELECT plugin FROM mysql.user WHERE user = %s", name) == (
        "caching_sha2_password"
    )
    relay.config["database.ssl.mode"] = "disabled"
    assert_delivers(source, relay)


@on_mysql
@pytest.mark.parametrize(
    ("mode", "certificate"),
    [
        ("preferred", "misnamed"),
        ("required", "misnamed"),
        ("verify_ca", "server"),
        ("verify_ca", "misnamed"),
        ("verify_identity", "server"),
    ],
)
def test_tls_modes_that_connect(
    source, relay, name, certificates, serve_certificate, mode, certificate
):
    serve_certificate(certificate)
    source.query(f"ALTER USER {name} REQUIRE SSL")
    relay.config["database.ssl.mode"] = mode
    if mode.startswith("verify"):
        relay.config["database.sslrootcert"] = str(certificates / "authority.pem")
    if (mode, certificate) == ("verify_ca", "misnamed") and relay.program.parent.name != "oracle":
        assert_run_stops(relay, BAD_CONFIG, "host name under verify_ca")
    else:
        assert_delivers(source, relay)


@on_mysql
@pytest.mark.parametrize(
    ("mode", "certificate", "trusted"),
    [
        ("verify_ca", "server", "stranger"),
        ("verify_identity", "server", "stranger"),
        ("verify_identity", "misnamed", "authority"),
    ],
)
def test_tls_modes_that_refuse(relay, certificates, serve_certificate, mode, certificate, trusted):
    serve_certificate(certificate)
    relay.config["database.ssl.mode"] = mode
    relay.config["database.sslrootcert"] = str(certificates / f"{trusted}.pem")
    assert_cannot_connect(relay, "database.sslrootcert")


@on_mysql
def test_disabled_uses_no_tls(source, relay, name):
    source.query(f"ALTER USER {name} REQUIRE SSL")
    relay.config["database.ssl.mode"] = "disabled"
    assert_cannot_connect(relay, "Access denied")


@on_mysql
def test_a_client_certificate(source, relay, name, certificates, serve_certificate):
    serve_certificate("server")
    source.query(f"ALTER USER {name} REQUIRE X509")
    assert_cannot_connect(relay, "Access denied")
    relay.config["database.sslcert"] = str(certificates / "client.pem")
    relay.config["database.sslkey"] = str(certificates / "client.key")
    assert_delivers(source, relay)


@on_mariadb
@pytest.mark.parametrize("mode", ["required", "verify_ca", "verify_identity"])
def test_a_server_without_tls_is_refused(relay, certificates, mode):
    relay.config["database.ssl.mode"] = mode
    relay.config["database.sslrootcert"] = str(certificates / "authority.pem")
    assert_cannot_connect(relay, "database.ssl.mode")


@on_mariadb
@pytest.mark.parametrize(
    "demand",
    [
        {"database.useSSL": True},
        {"driver.requireSSL": True, "database.ssl.mode": "disabled"},
        {"database.sslMode": "REQUIRED"},
    ],
)
def test_jdbc_properties_that_ask_for_tls_get_it(relay, demand):
    relay.config |= demand
    assert_cannot_connect(relay, "database.ssl.mode")


@on_mysql
def test_jdbc_can_ask_for_the_certificate_to_be_checked(relay, certificates, serve_certificate):
    serve_certificate("server")
    relay.config["database.verifyServerCertificate"] = True
    relay.config["database.sslrootcert"] = str(certificates / "stranger.pem")
    assert_cannot_connect(relay, "database.sslrootcert")

"""Certificates in each form that users have, and the servers that ask for them."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.certificates import make_certificate
from harness.server import HOST
from harness.token_endpoint import TokenEndpoint
from scenarios.security.broker import SecuredKafka
from scenarios.security.judging import KEY_PASSWORD, STORE_PASSWORD

_P12 = f"openssl pkcs12 -export -passout pass:{STORE_PASSWORD}"
_CLIENT = "-in client.pem -inkey client.key -certfile others.pem"
_PKCS8 = "openssl pkcs8 -topk8 -in client.key"
_FORMS = f"""
    cat stranger.pem authority.pem branch.pem >others.pem
    cat branch.pem | tee -a server.pem >>client.pem
    for name in server misnamed; do cat $name.key $name.pem >$name.both; done
    {_P12} {_CLIENT} -name client -out client.p12
    {_P12} {_CLIENT} -legacy -out legacy.p12
    {_P12} -nokeys -in authority.pem -out authority.p12
    {_PKCS8} -passout pass:{KEY_PASSWORD} -out encrypted.key
    cat encrypted.key client.pem >client.both
    {_PKCS8} -outform DER -nocrypt -out client.pk8
    {_PKCS8} -outform DER -passout pass:{KEY_PASSWORD} -v1 PBE-MD5-DES -out encrypted.pk8 \
        -provider legacy -provider default
    openssl x509 -in authority.pem -outform DER -out authority.der
    cat stranger.key stranger.pem >stranger.both
    chmod 644 *
"""


@pytest.fixture(scope="package")
def stores(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The authority signs "branch", which signs the server and the client."""
    folder = tmp_path_factory.mktemp("stores")
    make_certificate(folder, "authority")
    make_certificate(folder, "stranger")
    make_certificate(folder, "branch", "authority")
    make_certificate(folder, "server", "branch", HOST)
    make_certificate(folder, "client", "branch")
    make_certificate(folder, "misnamed", "authority", "192.0.2.1")
    subprocess.run(["sh", "-ec", _FORMS], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="package")
def secured(stores: Path) -> Iterator[SecuredKafka]:
    with SecuredKafka(stores) as server:
        yield server


@pytest.fixture
def tokens() -> Iterator[TokenEndpoint]:
    with TokenEndpoint() as server:
        yield server

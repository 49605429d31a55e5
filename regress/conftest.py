"""Fixtures. Each server starts when a test first asks for it, and then serves the whole run."""

import contextlib
import itertools
import os
from collections.abc import Callable, Iterator

import pytest

from harness import java_avro
from harness.connect import Connect
from harness.kafka import Kafka
from harness.mysql import BINLOG_SERVERS, BinlogServer
from harness.mysql_database import MySqlDatabase
from harness.paths import MissingError, installed
from harness.postgres import Postgres
from harness.postgres_database import PostgresDatabase
from harness.properties import Properties
from harness.registry import Registry
from harness.relay import Relay
from harness.source import Source

_name_numbers = itertools.count(1)


@pytest.fixture(scope="session")
def postgres() -> Iterator[Postgres]:
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def postgres18() -> Iterator[Postgres]:
    with _skipped_if_missing("PostgreSQL 18"):
        bindir = installed("pg18/bin")
    with Postgres(bindir=bindir) as server:
        yield server


@pytest.fixture(scope="session")
def mysql() -> Iterator[BinlogServer]:
    yield from _binlog_server("mysql")


@pytest.fixture(scope="session")
def mysql_no_gtid() -> Iterator[BinlogServer]:
    yield from _binlog_server("mysql_no_gtid")


@pytest.fixture(scope="session")
def mysql9() -> Iterator[BinlogServer]:
    yield from _binlog_server("mysql9")


@pytest.fixture(scope="session")
def mariadb() -> Iterator[BinlogServer]:
    yield from _binlog_server("mariadb")


@pytest.fixture(scope="session")
def kafka() -> Iterator[Kafka]:
    with Kafka() as server:
        yield server


@pytest.fixture(scope="session")
def connect(kafka: Kafka) -> Iterator[Connect]:
    with Connect(kafka) as server:
        yield server


@pytest.fixture(scope="session")
def registry() -> Iterator[Registry]:
    with Registry() as server:
        yield server
        java_avro.note_registered(server)


@pytest.fixture(scope="session", autouse=True)
def java_accepts_every_schema() -> Iterator[None]:
    """A refusal shows as an error of the last test."""
    yield
    if java_avro.noted and (refusals := java_avro.refusals(java_avro.noted)):
        pytest.fail("Avro's Java library refuses:\n" + "\n".join(refusals), pytrace=False)


@pytest.fixture
def database(postgres: Postgres) -> Iterator[PostgresDatabase]:
    """An empty database. The test fails if a backend crashes."""
    yield from _watched_database(postgres)


@pytest.fixture
def database18(postgres18: Postgres) -> Iterator[PostgresDatabase]:
    yield from _watched_database(postgres18)


@pytest.fixture(params=["postgres", "postgres18"])
def any_database(request: pytest.FixtureRequest) -> Iterator[PostgresDatabase]:
    """Runs the test once on each version of PostgreSQL."""
    yield from _watched_database(request.getfixturevalue(request.param))


@pytest.fixture
def mysql_database(mysql: BinlogServer) -> Iterator[MySqlDatabase]:
    with mysql.temporary_database() as database:
        yield database


@pytest.fixture
def mysql_no_gtid_database(mysql_no_gtid: BinlogServer) -> Iterator[MySqlDatabase]:
    with mysql_no_gtid.temporary_database() as database:
        yield database


@pytest.fixture
def mysql9_database(mysql9: BinlogServer) -> Iterator[MySqlDatabase]:
    with mysql9.temporary_database() as database:
        yield database


@pytest.fixture
def mariadb_database(mariadb: BinlogServer) -> Iterator[MySqlDatabase]:
    with mariadb.temporary_database() as database:
        yield database


@pytest.fixture(params=["mysql", "mysql_no_gtid", "mariadb"])
def binlog_server(request: pytest.FixtureRequest) -> BinlogServer:
    """Runs the test on MySQL 8.4 with GTIDs and without, and on MariaDB."""
    server: BinlogServer = request.getfixturevalue(request.param)
    return server


@pytest.fixture
def binlog_database(binlog_server: BinlogServer) -> Iterator[MySqlDatabase]:
    with binlog_server.temporary_database() as database:
        yield database


@pytest.fixture
def name() -> str:
    """A connector name, slot name and topic prefix that no other test's name starts with."""
    return f"test{next(_name_numbers)}x"


@pytest.fixture
def make_relay(name: str) -> Iterator[Callable[..., Relay]]:
    """make_relay(database, settings...) gives a Relay for the connector called `name`."""
    with contextlib.ExitStack() as relays:

        def make(source: Source, *settings: Properties) -> Relay:
            config = dict(source.connector_config(name))
            for more in settings:
                config.update(more)
            return relays.enter_context(Relay(source.program, config))

        yield make


def _watched_database(server: Postgres) -> Iterator[PostgresDatabase]:
    with server.temporary_database() as database:
        yield database
    server.assert_no_crash()


def _binlog_server(name: str) -> Iterator[BinlogServer]:
    with _skipped_if_missing(name):
        server = BINLOG_SERVERS[name]()
    with server:
        yield server


@contextlib.contextmanager
def _skipped_if_missing(server: str) -> Iterator[None]:
    try:
        yield
    except MissingError:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(f"{server} is left out: `regress/install.sh test` needs micromamba for it")

"""Fixtures. Each server starts when a test first asks for it, and then serves the whole run."""

import contextlib
import itertools
import os
from collections.abc import Callable, Iterator

import pytest

from harness.connect import Connect
from harness.kafka import Kafka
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
    try:
        bindir = installed("pg18/bin")
    except MissingError:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip("PostgreSQL 18 is left out: `regress/install.sh test` needs micromamba for it")
    with Postgres(bindir=bindir) as server:
        yield server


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

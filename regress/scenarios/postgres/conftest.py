"""Fixtures for PostgreSQL's scenarios."""

import pytest

from harness.postgres_database import PostgresDatabase
from scenarios.postgres.slot import Slot


@pytest.fixture
def slot(any_database: PostgresDatabase, name: str) -> Slot:
    """A new slot in an empty database, once on each version of PostgreSQL."""
    return Slot(any_database, name).create()


@pytest.fixture
def relay_slot(database: PostgresDatabase, name: str) -> Slot:
    """The slot that the test's relay uses, whether or not it exists yet."""
    return Slot(database, name)


@pytest.fixture
def impatient_server(database: PostgresDatabase) -> None:
    database.execute(f"ALTER DATABASE {database.name} SET wal_sender_timeout = '2s'")

"""Each test of PostgreSQL has servers of its own, since it ends their lives."""

from collections.abc import Iterator

import pytest

from harness.postgres import Postgres
from harness.replicas import PostgresCopy, PostgresStandby


@pytest.fixture(scope="package")
def pristine(postgres18: Postgres) -> Iterator[Postgres]:
    """Copying it is quicker than initdb."""
    with Postgres({"max_prepared_transactions": 5}, postgres18.bindir) as server:
        server.database().execute("CREATE TABLE steps (id int PRIMARY KEY)")
        server.stop()
        yield server


@pytest.fixture
def primary(pristine: Postgres) -> Iterator[Postgres]:
    with PostgresCopy(pristine) as server:
        server.start()
        yield server
        server.assert_no_crash()


@pytest.fixture
def standby(primary: Postgres) -> Iterator[PostgresStandby]:
    with PostgresStandby(primary) as server:
        yield server
        server.assert_no_crash()

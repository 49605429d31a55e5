"""Fixtures for the sidecar's scenarios. A test runs on each server unless only_on narrows it."""

from collections.abc import Callable

import pytest

from harness.mysql_database import MySqlDatabase
from harness.paths import built
from harness.properties import Properties
from harness.relay import Relay

ROWS_ONLY: Properties = {"include.schema.changes": False}


@pytest.fixture
def source(binlog_database: MySqlDatabase) -> MySqlDatabase:
    return binlog_database


@pytest.fixture
def relay(source: MySqlDatabase, make_relay: Callable[..., Relay]) -> Relay:
    """A sidecar that sends no schema changes, not yet run."""
    return make_relay(source, ROWS_ONLY)


@pytest.fixture
def sidecar(relay: Relay) -> Relay:
    """The same, once its capture to standard output has begun."""
    relay.catch_up_as_json()
    return relay


@pytest.fixture
def kafka_relay(relay: Relay, to_kafka: Properties) -> Relay:
    relay.config |= to_kafka
    relay.catch_up()
    return relay


@pytest.fixture(params=["default_library", "oracle_library"])
def either_library(request: pytest.FixtureRequest, relay: Relay) -> None:
    """Runs the test with the sidecar as built against each client library."""
    if request.param == "oracle_library":
        # That build needs the same package as this server, and is left out with it.
        request.getfixturevalue("mysql")
        relay.program = built("oracle/rowcast-mysql")

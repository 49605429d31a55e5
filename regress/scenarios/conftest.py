"""Fixtures for scenarios on any kind of database."""

from collections.abc import Callable

import pytest

from harness.kafka import Kafka
from harness.properties import Properties
from harness.relay import Relay
from harness.source import Source


@pytest.fixture
def source(database: Source) -> Source:
    return database


@pytest.fixture
def relay(source: Source, make_relay: Callable[..., Relay]) -> Relay:
    """A relay with no destination in its config, not yet run."""
    return make_relay(source)


@pytest.fixture
def to_kafka(kafka: Kafka) -> Properties:
    return {
        "bootstrap.servers": kafka.bootstrap_servers,
        "format": "json",
        "offset.flush.interval.ms": 50,
    }


@pytest.fixture
def kafka_relay(source: Source, make_relay: Callable[..., Relay], to_kafka: Properties) -> Relay:
    """A relay that sends JSON to Kafka, and whose capture has begun."""
    relay = make_relay(source, to_kafka)
    relay.catch_up()
    return relay

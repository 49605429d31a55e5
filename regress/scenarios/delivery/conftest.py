"""Each test names its servers with a mark from on_demand/asking.py."""

from collections.abc import Callable

import pytest

from harness.properties import Properties
from harness.relay import Relay
from harness.source import Source


@pytest.fixture
def source(request: pytest.FixtureRequest) -> Source:
    return request.getfixturevalue(request.param)


@pytest.fixture
def relay(source: Source, make_relay: Callable[..., Relay], to_kafka: Properties) -> Relay:
    return make_relay(source, to_kafka, {"include.schema.changes": False})


@pytest.fixture
def exact_relay(relay: Relay) -> Relay:
    """It commits as often as it can, so that failures come between two commits of a transaction."""
    relay.config |= {"exactly.once.support": "required", "offset.flush.interval.ms": 0}
    return relay

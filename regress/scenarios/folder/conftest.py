"""A test runs on PostgreSQL, unless it has a mark from on_demand/asking.py."""

from collections.abc import Callable

import pytest

from harness.relay import Relay
from harness.source import Source
from scenarios.folder.output import Output


@pytest.fixture
def source(request: pytest.FixtureRequest) -> Source:
    source: Source = request.getfixturevalue(getattr(request, "param", "database"))
    return source


@pytest.fixture
def relay(source: Source, make_relay: Callable[..., Relay]) -> Relay:
    return make_relay(
        source, {"offset.flush.interval.ms": 20, "retriable.restart.connector.wait.ms": 100}
    )


@pytest.fixture
def out(relay: Relay) -> Output:
    return Output(relay.folder / "not yet" / "out")

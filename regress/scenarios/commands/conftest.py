"""A test runs on PostgreSQL, unless it names its servers with a mark from on_demand/asking.py."""

from collections.abc import Callable

import pytest

from harness.relay import Relay
from harness.source import Source


@pytest.fixture
def source(request: pytest.FixtureRequest) -> Source:
    return request.getfixturevalue(getattr(request, "param", "database"))


@pytest.fixture
def relay(source: Source, make_relay: Callable[..., Relay]) -> Relay:
    source.execute("CREATE TABLE beads (id int PRIMARY KEY, price decimal(6, 2))")
    return make_relay(source, {"include.schema.changes": False})

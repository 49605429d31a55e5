"""Each test names its servers with a mark from asking.py."""

from collections.abc import Callable

import pytest

from harness.relay import Relay
from harness.source import Source


@pytest.fixture
def source(request: pytest.FixtureRequest) -> Source:
    return request.getfixturevalue(request.param)


@pytest.fixture
def relay(source: Source, make_relay: Callable[..., Relay]) -> Relay:
    is_mysql = source.program == "rowcast-mysql"
    return make_relay(source, {"include.schema.changes": False} if is_mysql else {})

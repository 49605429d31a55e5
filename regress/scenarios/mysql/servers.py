"""Choosing the servers that a test runs on, and steering them."""

import contextlib
from collections.abc import Iterator

import pytest

from harness.mysql_database import MySqlDatabase


def only_on(*servers: str) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("binlog_server", servers, indirect=True)


on_mysql = only_on("mysql")
on_mariadb = only_on("mariadb")
on_both_flavors = only_on("mysql", "mariadb")


@contextlib.contextmanager
def global_setting(database: MySqlDatabase, name: str, value: object) -> Iterator[None]:
    earlier = database.value(f"SELECT @@GLOBAL.{name}")
    database.query(f"SET GLOBAL {name} = %s", value)
    try:
        yield
    finally:
        database.query(f"SET GLOBAL {name} = %s", earlier)


def numbers(count: int) -> str:
    """A derived table whose column n runs from 1 to count, in either flavor's SQL."""
    digit = " UNION ALL ".join(f"SELECT {d} d" for d in range(10))
    places = range(len(str(count - 1)))
    total = " + ".join(f"p{place}.d * {10**place}" for place in places)
    tables = ", ".join(f"({digit}) p{place}" for place in places)
    return f"(SELECT {total} + 1 n FROM {tables} WHERE {total} < {count}) numbers"

"""The description of one difference, and of the changes that show it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from harness.properties import Properties
from harness.topics import Record

# Picks what differs out of a table's records, which are decoded JSON with schemas.
Look = Callable[[Sequence[Record]], Any]


@dataclass(frozen=True)
class Stops:
    """In place of a value: the run ends, with this phrase in its message."""

    phrase: str


@dataclass(frozen=True)
class Example:
    """`$t` stands for a table name of the example's own."""

    setup: str
    changes: str
    look: Look
    debezium: Any
    rowcast: Any
    # Examples with the same config and server share a run, in which Debezium can stop only once.
    config: Properties = field(default_factory=dict)
    server: str = "postgres"
    # A pattern for the topic of the records to look at.
    topic: str = r".*\.$t"


@dataclass(frozen=True)
class Difference:
    case: str
    debezium: str
    rowcast: str
    # Examples, or scenario tests as `FILE::NAME`.
    evidence: Sequence[Example | str]
    # Whether `defaults=debezium` removes it.
    is_a_default: bool = False


def stored(
    column: str,
    value: str,
    debezium: Any,
    rowcast: Any,
    *,
    look: Look | None = None,
    config: Properties | None = None,
    server: str = "postgres",
) -> Example:
    """One value in one column, which is `NAME TYPE`."""
    return Example(
        f"CREATE TABLE $t (id int PRIMARY KEY, {column})",
        f"INSERT INTO $t VALUES (1, {value})",
        look or last("after", column.split()[0]),
        debezium,
        rowcast,
        config or {},
        server,
    )


ABSENT = "(absent)"


def _events(records: Sequence[Record]) -> list[Any]:
    return [record.value for record in records if record.value]


def _follow(value: Any, path: Sequence[str | int]) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return ABSENT
    return value


def each(*path: str | int) -> Look:
    return lambda records: [_follow(event["payload"], path) for event in _events(records)]


def last(*path: str | int) -> Look:
    return lambda records: each(*path)(records)[-1]


def schema_of(column: str, *path: str) -> Look:
    def look(records: Sequence[Record]) -> Any:
        fields = _events(records)[0]["schema"]["fields"][0]["fields"]
        return _follow({field["field"]: field for field in fields}, (column, *path))

    return look


def keys(records: Sequence[Record]) -> list[Any]:
    return [record.key and record.key["payload"] for record in records]

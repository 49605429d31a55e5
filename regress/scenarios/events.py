"""Picking the interesting parts out of decoded records."""

from collections.abc import Iterable
from typing import Any

from harness.topics import Record


def as_records(lines: Iterable[Any]) -> list[Record]:
    return [
        Record(line["topic"], 0, line["key"], line["value"], tuple(line["headers"].items()))
        for line in lines
    ]


def rows(records: Iterable[Record]) -> list[Any]:
    """The new rows of inserts and updates."""
    return [r.value["after"] for r in records if r.value and r.value["after"] is not None]


def column(records: Iterable[Record], name: str = "id") -> list[Any]:
    return [row[name] for row in rows(records)]


def operations(records: Iterable[Record]) -> list[str]:
    return [record.value["op"] if record.value else "tombstone" for record in records]


def without_clocks(records: Iterable[Record]) -> list[Record]:
    """Drops the time of reading, which alone differs between two readings of one change."""
    return [
        Record(
            r.topic,
            r.partition,
            r.key,
            r.value and {k: v for k, v in r.value.items() if not k.startswith("ts_")},
            r.headers,
        )
        for r in records
    ]


def first_arrivals(values: Iterable[Any]) -> list[Any]:
    """Without the repeats that at-least-once delivery allows."""
    return list(dict.fromkeys(values))


def tables(records: Iterable[Record]) -> list[str]:
    return [record.topic.rpartition(".")[2] for record in records]

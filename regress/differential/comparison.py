"""Masks what must differ between two runs, and explains any other difference."""

import difflib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from harness.topics import Record

# The reader's clock closes the envelope. The commit time, in `source`, is compared.
_READER_CLOCK = re.compile(rb'"ts_ms":\d{13},"ts_us":\d{16},"ts_ns":\d{19}(?=}+$)')
_VERSION = re.compile(rb'(?<="source":{"version":")[^"]+')
_RUN_ID_HEADER = "__debezium.context.runId"
_UUID = re.compile(rb"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")

_DIFFERENCES_SHOWN = 5

Lanes = dict[str, list[str]]


def mask_json(record: Record) -> Record:
    value = record.value
    if value is not None:
        value = _READER_CLOCK.sub(b'"ts_ms":0,"ts_us":0,"ts_ns":0', _VERSION.sub(b"", value))
    return mask_headers(replace(record, value=value))


def mask_headers(record: Record) -> Record:
    headers = tuple(
        (name, _UUID.sub(b"masked", value) if name == _RUN_ID_HEADER else value)
        for name, value in record.headers
    )
    return replace(record, headers=headers)


def json_differences(debezium: Iterable[Record], rowcast: Iterable[Record]) -> str:
    """Empty if each partition of each topic has the same bytes in the same order."""

    def partition(record: Record) -> str:
        return f"{record.topic} partition {record.partition}"

    return differences(
        lanes(map(mask_json, debezium), partition), lanes(map(mask_json, rowcast), partition)
    )


def lanes(records: Iterable[Record], lane_of: Callable[[Record], str]) -> Lanes:
    """The records as text, grouped into the sequences whose order is promised."""
    result: Lanes = defaultdict(list)
    for record in records:
        text = f"key {record.key!r}\nvalue {record.value!r}\nheaders {record.headers!r}"
        result[lane_of(record)].append(text)
    return result


def differences(debezium: Lanes, rowcast: Lanes) -> str:
    reports = []
    for lane in sorted({*debezium, *rowcast}):
        expected, actual = debezium.get(lane, []), rowcast.get(lane, [])
        if len(expected) != len(actual):
            reports.append(f"{lane}: Debezium has {len(expected)} records, Rowcast {len(actual)}")
        reports += [
            f"{lane}, record {number}:\n{_diff(theirs, ours)}"
            for number, (theirs, ours) in enumerate(zip(expected, actual, strict=False))
            if theirs != ours
        ]
    if len(reports) > _DIFFERENCES_SHOWN:
        reports[_DIFFERENCES_SHOWN:] = [f"and {len(reports) - _DIFFERENCES_SHOWN} more"]
    return "\n".join(reports)


def _diff(theirs: str, ours: str) -> str:
    def members(text: str) -> list[str]:
        return re.split(r"(?<=,)(?= ?[\"'{])|\n", text)

    lines = difflib.unified_diff(
        members(theirs), members(ours), "Debezium", "Rowcast", n=2, lineterm=""
    )
    return "\n".join(line[:300] for line in lines)

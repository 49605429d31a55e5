"""Masks what must differ between two runs, and explains any other difference."""

import difflib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from harness.topics import Record

# The reader's clock closes the envelope. The commit time, in `source`, is compared.
_READER_CLOCK = re.compile(rb'"ts_ms":\d{13},"ts_us":\d{16},"ts_ns":\d{19}(?=}+$)')
_SCHEMA_CHANGE_CLOCK = re.compile(rb'(?<=},"ts_ms":)\d{13}(?=,"databaseName":)')
_MESSAGE_CLOCK = re.compile(rb'(?<={"op":"m","ts_ms":)\d{13}')
_VERSION = re.compile(rb'(?<="source":{"version":")[^"]+')
# Each reader has a snapshot of its own.
SNAPSHOT_MOMENT = ("ts_ms", "ts_us", "ts_ns", "txId", "lsn", "sequence")
_SNAPSHOT_SOURCE = re.compile(rb'"source":{[^{}]*"snapshot":"(?!false)[^{}]*}')
_NUMBER_OF_MOMENT = re.compile(rf'("(?:{"|".join(SNAPSHOT_MOMENT)})":(?:"\[null,\\")?)\d+'.encode())
_RUN_ID_HEADER = "__debezium.context.runId"
_UUID = re.compile(rb"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")

_DIFFERENCES_SHOWN = 5

Lanes = dict[str, list[str]]


def mask_json(record: Record) -> Record:
    value = record.value
    if value is not None:
        value = _READER_CLOCK.sub(b'"ts_ms":0,"ts_us":0,"ts_ns":0', _VERSION.sub(b"", value))
        value = _MESSAGE_CLOCK.sub(b"0", _SCHEMA_CHANGE_CLOCK.sub(b"0", value))
        value = _SNAPSHOT_SOURCE.sub(lambda found: _NUMBER_OF_MOMENT.sub(rb"\1", found[0]), value)
    return mask_headers(replace(record, value=value))


def mask_headers(record: Record) -> Record:
    headers = tuple(
        (name, _UUID.sub(b"masked", value) if name == _RUN_ID_HEADER else value)
        for name, value in record.headers
    )
    return replace(record, headers=headers)


def by_partition(record: Record) -> str:
    return f"{record.topic} partition {record.partition}"


def by_key(record: Record) -> str:
    """For records whose keys Debezium wrote as other bytes, which hash to other partitions."""
    return f"{record.topic} key {record.key!r}"


def json_differences(
    debezium: Iterable[Record],
    rowcast: Iterable[Record],
    lane_of: Callable[[Record], str] = by_partition,
) -> str:
    """Empty if each lane has the same bytes in the same order."""
    return differences(
        lanes(map(mask_json, debezium), lane_of), lanes(map(mask_json, rowcast), lane_of)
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

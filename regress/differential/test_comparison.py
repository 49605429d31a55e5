"""The comparison masks only what it should, or a passing case would prove nothing."""

from dataclasses import replace

import pytest

from differential.comparison import json_differences
from harness.topics import Record

RUN_ID = "__debezium.context.runId"
EVENT = Record(
    topic="shop.public.boats",
    partition=0,
    key=b'{"id":1}',
    value=b'{"after":{"id":1,"version":"a","weight":1.0},'
    b'"source":{"version":"3.7.1.Final","ts_ms":1000000000000,"lsn":7},"op":"c",'
    b'"ts_ms":2000000000000,"ts_us":2000000000000000,"ts_ns":2000000000000000000}',
    headers=((RUN_ID, b"7b1c0e52-3f0a-4d6b-9c11-5a2e8f40d9aa"),),
)
TOMBSTONE = replace(EVENT, value=None)


def edited(old, new):
    return replace(EVENT, value=EVENT.value.replace(old, new))


@pytest.mark.parametrize(
    "other",
    [
        edited(b"3.7.1.Final", b"0.1"),
        edited(b":2000", b":2999"),
        replace(EVENT, headers=((RUN_ID, b"00000000-3f0a-4d6b-9c11-5a2e8f40d9aa"),)),
    ],
)
def test_versions_clocks_and_run_ids_may_differ(other):
    assert other != EVENT
    assert not json_differences([EVENT], [other])


@pytest.mark.parametrize(
    "others",
    [
        [edited(b":1000", b":1999"), TOMBSTONE],
        [edited(b'"version":"a"', b'"version":"b"'), TOMBSTONE],
        [edited(b":1.0", b":1"), TOMBSTONE],
        [replace(EVENT, key=b'{"id": 1}'), TOMBSTONE],
        [replace(EVENT, partition=1), TOMBSTONE],
        [replace(EVENT, headers=()), TOMBSTONE],
        [TOMBSTONE, EVENT],
        [EVENT],
        [EVENT, TOMBSTONE, TOMBSTONE],
    ],
)
def test_nothing_else_may(others):
    assert json_differences([EVENT, TOMBSTONE], others)


def test_only_the_readers_clock_may_differ_in_a_schema_change():
    def change(committed, read):
        value = b'{"source":{"ts_ms":%d,"query":null},"ts_ms":%d,"databaseName":"shop"}'
        return replace(EVENT, value=value % (committed * 10**12, read * 10**12))

    assert not json_differences([change(1, 2)], [change(1, 3)])
    assert json_differences([change(1, 3)], [change(2, 3)])

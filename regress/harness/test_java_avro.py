"""The judge of schemas can tell a bad one."""

import json

from harness.java_avro import refusals


def record(name, **field):
    return json.dumps({"type": "record", "name": name, "fields": [{"name": "a", **field}]})


def test_bad_names_defaults_and_decimals_are_refused():
    decimal = {"type": "bytes", "logicalType": "decimal", "precision": 2}
    good = record("Good", type={**decimal, "scale": 2}, default="ÿ")
    bad = [
        record("bad-name", type="int"),
        record("BadDefault", type="int", default="one"),
        record("BadScale", type=["null", {**decimal, "scale": 5}]),
    ]
    assert [line.rpartition(" in ")[2] for line in refusals([good, *bad])] == bad

"""Compares Rowcast's Avro with the events and Connect schemas in Debezium's JSON.

Confluent's AvroConverter is not on Maven Central, so Debezium cannot write the Avro itself.
"""

import base64
import datetime
import decimal
import struct
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from differential.comparison import SNAPSHOT_MOMENT, by_key, differences, lanes, mask_headers
from harness.topics import Record

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_CONNECT = "org.apache.kafka.connect.data."
_CONNECT_TYPES = {"int": "int32", "long": "int64", "record": "struct"}


def value_differences(debezium: Iterable[Record], rowcast: Iterable[Record]) -> str:
    """Takes decoded records."""
    expected = (replace(r, key=_unwrap(r.key), value=_unwrap(r.value)) for r in debezium)
    return differences(lanes(map(_mask, expected), by_key), lanes(map(_mask, rowcast), by_key))


def schema_differences(connect_schemas: dict[str, Any], avro_schemas: dict[str, Any]) -> str:
    """Takes the versions of each subject, in any order."""
    return differences(
        {
            subject: sorted({repr(_connect_outline(schema, {})) for schema in versions})
            for subject, versions in connect_schemas.items()
        },
        {
            subject: sorted(repr(_avro_outline(schema, {})) for schema in versions)
            for subject, versions in avro_schemas.items()
        },
    )


def schemas_by_subject(debezium: Iterable[Record]) -> dict[str, list[Any]]:
    subjects: dict[str, list[Any]] = {}
    for record in debezium:
        for part, wrapped in (("key", record.key), ("value", record.value)):
            if wrapped is not None and wrapped["payload"] is not None:
                subjects.setdefault(f"{record.topic}-{part}", []).append(wrapped["schema"])
    return subjects


def _mask(record: Record) -> Record:
    value = record.value
    if isinstance(value, dict) and "source" in value:
        clocks = {name: type(value[name]) for name in ("ts_ms", "ts_us", "ts_ns") if name in value}
        source = {**value["source"], "version": ""}
        if source["snapshot"] not in ("false", None):
            source |= {name: type(source[name]) for name in SNAPSHOT_MOMENT if name in source}
        value = {**value, **clocks, "source": source}
    return mask_headers(replace(record, value=value))


def _unwrap(wrapped: Any) -> Any:
    return None if wrapped is None else _as_avro_reads(wrapped["payload"], wrapped["schema"])


def _as_avro_reads(value: Any, schema: Any) -> Any:
    if value is None:
        return None
    if schema.get("name", "").startswith(_CONNECT):
        return _logical(value, schema)
    match schema["type"]:
        case "struct":
            return {f["field"]: _as_avro_reads(value[f["field"]], f) for f in schema["fields"]}
        case "array":
            return [_as_avro_reads(item, schema["items"]) for item in value]
        case "map":
            if isinstance(value, list):  # Keys other than strings make pairs, in both formats.
                return [{"key": k, "value": _as_avro_reads(v, schema["values"])} for k, v in value]
            return {key: _as_avro_reads(item, schema["values"]) for key, item in value.items()}
        case "bytes":
            return base64.b64decode(value)
        case "float":
            return struct.unpack("f", struct.pack("f", float(value)))[0]
        case "double":
            return float(value)  # JSON has NaN and the infinities as strings.
    return value


def _logical(value: Any, schema: Any) -> Any:
    kind = schema["name"].removeprefix(_CONNECT)
    if kind == "Decimal":
        unscaled = int.from_bytes(base64.b64decode(value), signed=True)
        return decimal.Decimal(f"{unscaled}E{-int(schema['parameters']['scale'])}")
    if kind == "Date":
        return _EPOCH.date() + datetime.timedelta(days=value)
    moment = _EPOCH + datetime.timedelta(milliseconds=value)
    return moment.time() if kind == "Time" else moment


def _connect_outline(schema: Any, records: dict[str, Any]) -> dict[str, Any]:
    """Avro defines a record once, so its later uses lose their own parameters."""
    optional = schema["optional"]
    if schema["type"] == "struct" and "name" in schema:
        schema = records.setdefault(schema["name"], schema)
    return {
        "type": schema["type"],
        "optional": optional,
        **{name: schema.get(name) for name in ("name", "version", "doc", "parameters")},
        "default": schema.get("default"),
        "items": _connect_outline(schema["items"], records) if "items" in schema else None,
        "fields": {f["field"]: _connect_outline(f, records) for f in schema.get("fields", [])},
    }


def _is_map_entry(schema: Any) -> bool:
    name = schema.get("name") if isinstance(schema, dict) else schema
    return isinstance(name, str) and name.rpartition(".")[2] == "MapEntry"


def _avro_outline(schema: Any, records: dict[str, Any]) -> dict[str, Any]:
    """The Connect schema that an Avro schema stands for. records collects the named types."""
    if isinstance(schema, list):
        [branch] = [branch for branch in schema if branch != "null"]
        return {**_avro_outline(branch, records), "optional": True}
    if isinstance(schema, str):
        schema = records.get(schema.rpartition(".")[2], {"type": schema})
    if schema["type"] == "record":
        records[schema["name"]] = schema
    if schema["type"] == "array" and _is_map_entry(schema["items"]):
        schema = {**{k: v for k, v in schema.items() if k != "items"}, "type": "map"}
    default = schema.get("connect.default")
    if schema["type"] == "bytes" and default is not None:
        default = base64.b64encode(default.encode("latin-1")).decode()
    return {
        "type": schema.get("connect.type", _CONNECT_TYPES.get(schema["type"], schema["type"])),
        "optional": False,
        **{n: schema.get(f"connect.{n}") for n in ("name", "version", "doc", "parameters")},
        "default": default,
        "items": _avro_outline(schema["items"], records) if "items" in schema else None,
        "fields": {f["name"]: _avro_outline(f["type"], records) for f in schema.get("fields", [])},
    }

"""Reading frames with fastavro and the published schema alone."""

import io
import json
from collections.abc import Iterator
from typing import Any

import fastavro

from harness import java_avro
from harness.paths import ROOT
from harness.topics import Record

_FRAME = fastavro.parse_schema(json.loads((ROOT / "docs/frames.avsc").read_text()))


def read_frames(data: bytes) -> Iterator[tuple[int, str, Any]]:
    """Each frame's offset, kind and fields. Newlines are left out."""
    stream = io.BytesIO(data)
    while (offset := stream.tell()) < len(data):
        if frame := fastavro.schemaless_reader(stream, _FRAME, None, return_record_name=True):
            yield offset, frame[0].removeprefix("rowcast."), frame[1]


def frames_of_kind(data: bytes, wanted: str) -> list[Any]:
    return [fields for _, kind, fields in read_frames(data) if kind == wanted]


def message_offsets(data: bytes) -> list[int]:
    return [offset for offset, kind, _ in read_frames(data) if kind == "Message"]


def decode_records(data: bytes) -> list[Record]:
    routes: dict[int, tuple[str, Any, Any]] = {}
    records = []
    for _, kind, frame in read_frames(data):
        if kind == "Greeting":
            routes.clear()
        elif kind == "Route":
            schemas = (_parse(frame["key_schema"]), _parse(frame["value_schema"]))
            routes[frame["number"]] = (frame["topic"], *schemas)
        elif kind == "Record":
            topic, key_schema, value_schema = routes[frame["route"]]
            key, value = _decode(frame["key"], key_schema), _decode(frame["value"], value_schema)
            headers = tuple((header["name"], header["value"]) for header in frame["headers"])
            records.append(Record(topic, 0, key, value, headers))
    return records


def _parse(schema: str | None) -> Any:
    if schema is None:
        return None
    java_avro.note(json.loads(schema))
    return fastavro.parse_schema(json.loads(schema))


def _decode(datum: bytes | None, schema: Any) -> Any:
    if datum is None:
        return None
    stream = io.BytesIO(datum)
    decoded = fastavro.schemaless_reader(stream, schema, None)
    assert not stream.read(), "the datum is longer than its schema"
    return decoded

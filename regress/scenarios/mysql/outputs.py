"""Reading the same changes more than once, and looking at their schemas."""

import json
from typing import Any

from harness.relay import Relay
from harness.topics import Record
from scenarios.frames import decode_records, frames_of_kind
from scenarios.mysql.position import position_file
from scenarios.runs import catch_up


def catch_up_as_frames(sidecar: Relay) -> bytes:
    return sidecar.catch_up("--output", "-").stdout


def peek_at_frames(sidecar: Relay) -> bytes:
    """Catches up, and puts the position back."""
    earlier = position_file(sidecar).read_bytes()
    frames = catch_up_as_frames(sidecar)
    position_file(sidecar).write_bytes(earlier)
    return frames


def catch_up_as_avro_and_json(sidecar: Relay) -> tuple[list[Record], list[Record]]:
    return decode_records(peek_at_frames(sidecar)), catch_up(sidecar)


def schemas(frames: bytes) -> list[tuple[str, str | None, str]]:
    routes = frames_of_kind(frames, "Route")
    return [(route["topic"], route["key_schema"], route["value_schema"]) for route in routes]


def row_fields(value_schema: str) -> dict[str, Any]:
    _, row = json.loads(value_schema)["fields"][0]["type"]
    return {field["name"]: field for field in row["fields"]}

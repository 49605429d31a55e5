"""Reshaping records that JsonConverter wrote with schemas, while keeping their bytes."""

import json
from dataclasses import replace

from harness.topics import Record


def is_from_snapshot(record: Record) -> bool:
    payload = json.loads(record.value)["payload"] if record.value else None
    source = payload.get("source") if isinstance(payload, dict) else None
    return isinstance(source, dict) and source.get("snapshot") not in ("false", None)


def renamed(record: Record, old: str, new: str) -> Record:
    def rename(data: bytes | None) -> bytes | None:
        return data and data.replace(old.encode(), new.encode())

    return replace(
        record,
        topic=record.topic.replace(old, new),
        key=rename(record.key),
        value=rename(record.value),
        headers=tuple((name, rename(value)) for name, value in record.headers),
    )


def without_schemas(record: Record) -> Record:
    """What JsonConverter writes with schemas.enable=false: the payload alone."""
    return replace(record, key=_payload(record.key), value=_payload(record.value))


def _payload(wrapped: bytes | None) -> bytes | None:
    if wrapped is None:
        return None
    text = wrapped.decode()
    _, schema_end = json.JSONDecoder().raw_decode(text, len('{"schema":'))
    return text[schema_end:].removeprefix(',"payload":').removesuffix("}").encode()

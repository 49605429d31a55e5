"""The destinations: how a connector is told of each, and how other software reads it."""

import functools
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fastavro

from chaos.checker import Event, Promise
from harness.kafka import Kafka
from harness.properties import Properties, avro_converters, topic_creation
from harness.registry import Registry
from harness.topics import stream_raw

_PARTITIONS = 3


@dataclass(frozen=True)
class Topics:
    kafka: Kafka
    registry: Registry
    format: str
    exactly_once: bool

    @property
    def mode(self) -> str:
        return f"Kafka, {'exactly' if self.exactly_once else 'at least'} once"

    @property
    def promise(self) -> Promise:
        return Promise(self.exactly_once, tombstones=True)

    @property
    def arguments(self) -> list[str]:
        return ["--format", self.format]

    def config(self, broker: str) -> Properties:
        return {
            "bootstrap.servers": broker,
            "exactly.once.support": "required" if self.exactly_once else "requested",
            **topic_creation(_PARTITIONS),
            **(avro_converters(self.registry.url) if self.format == "avro" else {}),
        }

    def read(self, topic: str) -> Iterator[Event]:
        schema = functools.cache(lambda number: fastavro.parse_schema(self.registry.schema(number)))

        def decode_avro(data: bytes) -> Any:
            number = int.from_bytes(data[1:5])
            return fastavro.schemaless_reader(io.BytesIO(data[5:]), schema(number), None)

        decode = decode_avro if self.format == "avro" else _decode_json
        id_of = functools.cache(lambda key: decode(key)["id"])
        for record in stream_raw(self.kafka, topic):
            yield id_of(record.key), record.partition, record.value and decode(record.value)


@dataclass(frozen=True)
class Files:
    folder: Path
    format: str
    mode = "files, exactly once"

    @property
    def promise(self) -> Promise:
        return Promise(exactly_once=True, tombstones=self.format == "json")

    @property
    def arguments(self) -> list[str]:
        return ["--output", str(self.folder), "--format", self.format]

    def config(self, _: str) -> Properties:
        return {"file.roll.bytes": 4 << 20, "file.roll.ms": 700}

    def read(self, topic: str) -> Iterator[Event]:
        pattern = "*.avro" if self.format == "avro" else "*.jsonl"
        for path in sorted((self.folder / topic).glob(pattern)):
            with path.open("rb") as file:
                if self.format == "avro":
                    values: Iterator[Any] = fastavro.reader(file)
                    yield from (((v["after"] or v["before"])["id"], 0, v) for v in values)
                else:
                    lines = map(_decode_json, file)
                    yield from ((line["key"]["id"], 0, line["value"]) for line in lines)


Output = Topics | Files


def _decode_json(data: bytes) -> Any:
    return json.loads(data.decode())

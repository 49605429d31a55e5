"""Reading topics back, with a client and decoders that are not Rowcast's."""

import contextlib
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import OffsetSpec
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

from harness.kafka import Kafka
from harness.waiting import PATIENCE


@dataclass(frozen=True)
class Record:
    """key and value are bytes as read and objects once decoded. A Kafka null is None."""

    topic: str
    partition: int
    key: Any
    value: Any
    headers: tuple[tuple[str, Any], ...]


def read_raw(kafka: Kafka, prefix: str) -> list[Record]:
    """All that is now in the topics that start with prefix, by topic, partition and offset."""
    return sorted(stream_raw(kafka, prefix), key=lambda record: (record.topic, record.partition))


def stream_raw(kafka: Kafka, prefix: str) -> Iterator[Record]:
    """The same as they arrive, in order only within a partition. Aborted records are left out."""
    return _consume(kafka, _partitions(kafka, prefix, offset=0))


def read_json(kafka: Kafka, prefix: str) -> list[Record]:
    return [decode_json(record) for record in read_raw(kafka, prefix)]


def read_avro(kafka: Kafka, prefix: str, registry_url: str) -> list[Record]:
    with SchemaRegistryClient({"url": registry_url}) as client:
        deserialize = AvroDeserializer(client)
        return [_decode(record, deserialize) for record in read_raw(kafka, prefix)]


def decode_json(record: Record) -> Record:
    return _decode(record, lambda data, _: json.loads(data))


def count_records(kafka: Kafka, prefix: str) -> int:
    """The sum of the end offsets, which costs the broker no reading."""
    wanted = {partition: OffsetSpec.latest() for partition in _partitions(kafka, prefix)}
    if not wanted:
        return 0
    admin = kafka.admin()
    return sum(end.result().offset for end in admin.list_offsets(wanted).values())


def _partitions(kafka: Kafka, prefix: str, offset: int = 0) -> list[TopicPartition]:
    return [
        TopicPartition(topic, partition, offset)
        for topic, count in kafka.partition_counts(prefix).items()
        for partition in range(count)
    ]


def _consume(kafka: Kafka, partitions: list[TopicPartition]) -> Iterator[Record]:
    config = {
        **kafka.client_config(),
        "group.id": "harness",
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "isolation.level": "read_committed",
        "auto.offset.reset": "earliest",
        "fetch.wait.max.ms": 10,
        "fetch.queue.backoff.ms": 10,
    }
    unfinished = {(partition.topic, partition.partition) for partition in partitions}
    deadline = time.monotonic() + PATIENCE
    with contextlib.closing(Consumer(config)) as consumer:
        consumer.assign(partitions)
        while unfinished:
            if time.monotonic() > deadline:
                raise TimeoutError(f"did not reach the end of {sorted(unfinished)}")
            if messages := consumer.consume(10_000, 0.01):
                deadline = time.monotonic() + PATIENCE
            for message in messages:
                place = (message.topic() or "", message.partition() or 0)
                if (error := message.error()) is None:
                    headers = tuple(_pairs(message.headers()))
                    yield Record(*place, message.key(), message.value(), headers)
                elif error.code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(place)
                else:
                    raise KafkaException(error)


def _pairs(headers: Any) -> list[tuple[str, Any]]:
    return list(headers or ())


def _decode(record: Record, decoder: Callable[[bytes, SerializationContext], Any]) -> Record:
    def decode(data: bytes | None, field: MessageField) -> Any:
        return None if data is None else decoder(data, SerializationContext(record.topic, field))

    return replace(
        record,
        key=decode(record.key, MessageField.KEY),
        value=decode(record.value, MessageField.VALUE),
    )

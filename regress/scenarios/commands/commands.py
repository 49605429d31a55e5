"""Running the commands, and looking at what they leave behind."""

import json

from confluent_kafka import Producer

from harness.kafka import Kafka
from harness.postgres_database import PostgresDatabase
from harness.process import Process
from harness.relay import Relay
from harness.topics import read_raw
from scenarios.load import Database
from scenarios.runs import JSON_OUTPUT


def command(relay: Relay, name: str, *arguments: str) -> Process:
    """With standard output as the destination, unless there is another."""
    has_destination = "bootstrap.servers" in relay.config or "--output" in arguments
    return relay.launch(*arguments, *(() if has_destination else JSON_OUTPUT), command=name)


def adopt(relay: Relay, *arguments: str) -> str:
    return command(relay, "adopt", *arguments).succeed().stdout.decode()


def insert(database: Database, *ids: int) -> None:
    """Each in its own transaction."""
    database.execute("".join(f"INSERT INTO beads (id) VALUES ({each});" for each in ids))


def slots(database: PostgresDatabase) -> dict[str, str]:
    """How far each is confirmed."""
    return dict(
        database.query(
            "SELECT slot_name, confirmed_flush_lsn::text FROM pg_replication_slots"
            " WHERE database = current_database() AND NOT temporary"
        )
    )


def produce(kafka: Kafka, topic: str, key: object, value: object, partition: int = 0) -> None:
    """What is not bytes or None is sent as JSON."""

    def encoded(part: object) -> bytes | None:
        return part if part is None or isinstance(part, bytes) else json.dumps(part).encode()

    producer = Producer(kafka.client_config())
    producer.produce(topic, encoded(value), encoded(key), partition=partition)
    assert producer.flush(60) == 0


def live_keys(kafka: Kafka, topic: str) -> set[str]:
    last = {record.key.decode(): record.value for record in read_raw(kafka, topic)}
    return {key for key, value in last.items() if value is not None}

"""An ordinary consumer of Debezium's Avro, which knows nothing of Rowcast."""

import argparse
import json
import sys

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

TIMEOUT = 30


def show(value: object) -> str:
    return json.dumps(value, default=str, ensure_ascii=False)


def print_partition(consumer: Consumer, decode: AvroDeserializer, topic: str, number: int) -> None:
    print(f"{topic}, partition {number}")
    consumer.assign([TopicPartition(topic, number, 0)])
    while (message := consumer.poll(TIMEOUT)) is not None:
        if error := message.error():
            if error.code() == KafkaError._PARTITION_EOF:
                return
            raise KafkaException(error)
        key = decode(message.key(), SerializationContext(topic, MessageField.KEY))
        event = decode(message.value(), SerializationContext(topic, MessageField.VALUE))
        if isinstance(event, dict):
            print(f"  {show(key)} {event['op']} {show(event['before'])} -> {show(event['after'])}")
        else:
            print(f"  {show(key)} tombstone")
    sys.exit(f"{topic} did not answer within {TIMEOUT} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bootstrap_servers")
    parser.add_argument("registry_url")
    parser.add_argument("topic_prefix")
    arguments = parser.parse_args()

    decode = AvroDeserializer(SchemaRegistryClient({"url": arguments.registry_url}))
    consumer = Consumer(
        {
            "bootstrap.servers": arguments.bootstrap_servers,
            "group.id": "read-topics",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
        }
    )
    topics = consumer.list_topics(timeout=TIMEOUT).topics
    names = sorted(name for name in topics if name.startswith(arguments.topic_prefix))
    if not names:
        sys.exit(f"no topic starts with {arguments.topic_prefix}")
    for name in names:
        for number in sorted(topics[name].partitions):
            print_partition(consumer, decode, name, number)
    consumer.close()


if __name__ == "__main__":
    main()

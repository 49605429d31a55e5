"""Settings as Kafka and Debezium spell them."""

from collections.abc import Mapping
from pathlib import Path

Properties = Mapping[str, str | int | bool]


def as_strings(properties: Properties) -> dict[str, str]:
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in properties.items()
    }


def write_properties(path: Path, properties: Properties) -> None:
    lines = "".join(f"{name}={value}\n" for name, value in as_strings(properties).items())
    path.write_text(lines.replace("\\", "\\\\"))


def json_converters(*, schemas: bool) -> Properties:
    return _converters("org.apache.kafka.connect.json.JsonConverter", "schemas.enable", schemas)


def avro_converters(registry_url: str) -> Properties:
    converter = "io.confluent.connect.avro.AvroConverter"
    return _converters(converter, "schema.registry.url", registry_url)


def apicurio_converters(registry_url: str) -> Properties:
    """For Debezium: Avro with Confluent's prefix, and each schema in one piece."""
    converter = "io.apicurio.registry.utils.converter.AvroConverter"
    options: Properties = {
        "url": f"{registry_url}/apis/registry/v2",
        "auto-register": True,
        "dereference-schema": True,
        "as-confluent": True,
        "headers.enabled": False,
        "check-period-ms": 3_600_000,
    }
    return {
        name: value
        for option, setting in options.items()
        for name, value in _converters(converter, f"apicurio.registry.{option}", setting).items()
    }


def _converters(converter: str, option: str, value: str | int | bool) -> Properties:
    return {
        "key.converter": converter,
        f"key.converter.{option}": value,
        "value.converter": converter,
        f"value.converter.{option}": value,
    }


def topic_creation(partitions: int) -> Properties:
    return {
        "topic.creation.default.partitions": partitions,
        "topic.creation.default.replication.factor": 1,
    }

"""Runs a case, with every reader following the same log of the same database."""

import contextlib
import enum
import itertools
from dataclasses import replace

from differential.case import Case
from harness.connect import Connect, Connector
from harness.kafka import Kafka
from harness.properties import Properties, avro_converters, json_converters, topic_creation
from harness.relay import Relay
from harness.source import Source
from harness.topics import Record, read_raw

# Given to both sides, because saying it also makes source.snapshot null.
_KEEP_NULLS: Properties = {
    "key.converter.replace.null.with.default": False,
    "value.converter.replace.null.with.default": False,
}
_KEEP_AVRO_NULLS: Properties = {"value.converter.ignore.default.for.nullables": True}

_DEBEZIUM_WITH_ROWCAST_DEFAULTS: Properties = {
    **_KEEP_NULLS,
    "event.converting.failure.handling.mode": "fail",
    "include.unknown.datatypes": True,
    "skipped.operations": "none",
    "extended.headers.enabled": False,
}

# Both sides share a topic prefix, because it is in the events. Debezium's topics are moved aside.
_ASIDE = "debezium."
_MOVE_ASIDE: Properties = {
    "transforms.aside.type": "org.apache.kafka.connect.transforms.RegexRouter",
    "transforms.aside.regex": "(.*)",
    "transforms.aside.replacement": f"{_ASIDE}$1",
}

_numbers = itertools.count(1)


class Format(enum.Enum):
    JSON_WITH_SCHEMAS = "schemas"
    JSON = "json"
    AVRO = "avro"


class Experiment:
    """Inside a `with` block: start the readers that are wanted, then make the changes."""

    def __init__(self, case: Case, source: Source, kafka: Kafka) -> None:
        self.case = case
        self._source = source
        self._kafka = kafka
        self._stem = f"case{next(_numbers)}x"
        self._cleanup = contextlib.ExitStack()
        self._connectors: list[Connector] = []
        self._relays: dict[Format, Relay] = {}
        source.execute(case.setup)
        self._config = source.prepare_markers({**topic_creation(case.partitions), **case.config})

    def __enter__(self) -> "Experiment":
        self._cleanup.callback(self._delete_topics)
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def prefix(self, form: Format) -> str:
        return self._stem + form.value

    def start_debezium(self, connect: Connect, form: Format) -> None:
        name = f"debezium_{self.prefix(form)}"
        transforms = self._config.get("transforms")
        config = {
            **self._source.connector_config(name),
            "topic.prefix": self.prefix(form),
            "poll.interval.ms": 10,
            **json_converters(schemas=form is Format.JSON_WITH_SCHEMAS),
            **(_DEBEZIUM_WITH_ROWCAST_DEFAULTS if self.case.rowcast_defaults else {}),
            **self._config,
            **_MOVE_ASIDE,
            "transforms": f"{transforms},aside" if transforms else "aside",
        }
        self._connectors.append(self._cleanup.enter_context(connect.connector(config)))

    def start_rowcast(self, forms: list[Format], registry_url: str) -> None:
        for form in forms:
            relay = Relay(self._source.program, self._rowcast_config(form, registry_url))
            self._relays[form] = self._cleanup.enter_context(relay)
        self.deliver_rowcast()

    def make_changes(self) -> None:
        for connector in self._connectors:
            self._wait_until_streaming(connector)
        for step in self.case.steps:
            self._source.execute(step)
            self._let_debezium_catch_up()

    def debezium_records(self, form: Format) -> list[Record]:
        """Under Rowcast's topic names. For Avro, the JSON with schemas that it must equal."""
        if form is not Format.AVRO:
            records = read_raw(self._kafka, _ASIDE + self.prefix(form))
            return [replace(record, topic=record.topic.removeprefix(_ASIDE)) for record in records]
        old, new = self.prefix(Format.JSON_WITH_SCHEMAS), self.prefix(Format.AVRO)
        return [_renamed(r, old, new) for r in self.debezium_records(Format.JSON_WITH_SCHEMAS)]

    def deliver_rowcast(self) -> None:
        """Rowcast reads only now, when the catalog has moved on from the earlier steps."""
        for process in [relay.launch("--until-caught-up") for relay in self._relays.values()]:
            process.succeed()

    def _rowcast_config(self, form: Format, registry_url: str) -> Properties:
        converters = (
            avro_converters(registry_url)
            if form is Format.AVRO
            else json_converters(schemas=form is Format.JSON_WITH_SCHEMAS)
        )
        keep_nulls = _KEEP_AVRO_NULLS if form is Format.AVRO else _KEEP_NULLS
        return {
            **self._source.connector_config(self.prefix(form)),
            "bootstrap.servers": self._kafka.bootstrap_servers,
            **converters,
            **(keep_nulls if self.case.rowcast_defaults else {"defaults": "debezium"}),
            **self._config,
        }

    def _wait_until_streaming(self, connector: Connector) -> None:
        connector.wait_until(lambda: self._source.is_streaming(connector.name), "to stream")

    def _let_debezium_catch_up(self) -> None:
        has_reached = self._source.write_marker()
        for connector in self._connectors:
            connector.wait_for_offset(has_reached)

    def _delete_topics(self) -> None:
        ours = (self._stem, _ASIDE + self._stem)
        self._kafka.delete_topics(t for t in self._kafka.partition_counts() if t.startswith(ours))


def _renamed(record: Record, old: str, new: str) -> Record:
    def rename(data: bytes | None) -> bytes | None:
        return data and data.replace(old.encode(), new.encode())

    return replace(
        record,
        topic=record.topic.replace(old, new),
        key=rename(record.key),
        value=rename(record.value),
        headers=tuple((name, rename(value)) for name, value in record.headers),
    )

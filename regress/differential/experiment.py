"""Runs a case, with every reader following the same log of the same database."""

import contextlib
import enum
import functools
import itertools
from dataclasses import replace

from differential.case import PREFIX, Case
from differential.records import is_from_snapshot, renamed, without_schemas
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
    "enable.time.adjuster": False,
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
    """Inside a `with` block: start Debezium, and Rowcast if wanted, then make the changes."""

    def __init__(self, case: Case, source: Source, kafka: Kafka) -> None:
        self.case = case
        self._source = source
        self._kafka = kafka
        self._stem = f"case{next(_numbers)}x"
        self._cleanup = contextlib.ExitStack()
        self._markers = 0
        self._connector: Connector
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

    def start_debezium(self, connect: Connect) -> None:
        """One connector serves every format, since JSON with schemas holds the others."""
        form = Format.JSON_WITH_SCHEMAS
        name = f"debezium_{self.prefix(form)}"
        transforms = self._config.get("transforms")
        config = {
            **self._source.debezium_config(name),
            "topic.prefix": self.prefix(form),
            "poll.interval.ms": 10,
            **json_converters(schemas=True),
            **(_DEBEZIUM_WITH_ROWCAST_DEFAULTS if self.case.rowcast_defaults else {}),
            **self._config_for(form),
            **_MOVE_ASIDE,
            "transforms": f"{transforms},aside" if transforms else "aside",
        }
        self._connector = self._cleanup.enter_context(connect.connector(config))

    def start_rowcast(self, forms: list[Format], registry_url: str) -> None:
        for form in forms:
            relay = Relay(self._source.program, self._rowcast_config(form, registry_url))
            self._relays[form] = self._cleanup.enter_context(relay)
        # Made-up DDL is compared only in the cases that name a snapshot.mode.
        wanted = "snapshot.mode" in self.case.config
        self.deliver_rowcast(*(() if wanted else ("--set", "include.schema.changes=false")))

    def make_changes(self) -> None:
        for number, step in enumerate(self.case.steps):
            if number and not self._source.log_describes_tables:
                self.deliver_rowcast()
            self.change(step)
        if self._config.get("provide.transaction.metadata"):
            # The offset of the marker's BEGIN already counts as having reached it.
            self._connector.wait_until(self._last_marker_has_ended, "to end the last transaction")

    def change(self, script: str) -> None:
        """Returns once Debezium has sent the changes, and raises ConnectError if it stops."""
        debezium = self._connector
        debezium.wait_until(lambda: self._source.is_streaming(debezium.name), "to stream")
        self._source.execute(script)
        markers = [self._source.write_marker()]
        if self._config.get("provide.transaction.metadata"):
            # On MariaDB the offset of an END lies before its transaction's rows.
            markers.append(self._source.write_marker())
        self._markers += len(markers)
        debezium.wait_for_offset(lambda offset: any(reached(offset) for reached in markers))

    def debezium_records(self, form: Format) -> list[Record]:
        """Under Rowcast's topic names. For Avro, the JSON with schemas that it must equal."""
        old, new = self.prefix(Format.JSON_WITH_SCHEMAS), self.prefix(form)
        records = [renamed(record, old, new) for record in self._emitted]
        return list(map(without_schemas, records)) if form is Format.JSON else records

    def deliver_rowcast(self, *arguments: str) -> None:
        """Where it can, Rowcast reads only at the end, when the catalog has moved on."""
        relays = self._relays.values()
        for process in [relay.launch("--until-caught-up", *arguments) for relay in relays]:
            process.succeed()

    def _last_marker_has_ended(self) -> bool:
        records = read_raw(self._kafka, _ASIDE + self._stem)
        rows = sum(record.topic.endswith("marker") for record in records)
        ends = sum(b'"data_collection":"harness.marker"' in (r.value or b"") for r in records)
        return rows == ends == self._markers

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
            **self._config_for(form),
        }

    def _config_for(self, form: Format) -> Properties:
        return {
            name: value.replace(PREFIX, self.prefix(form)) if isinstance(value, str) else value
            for name, value in self._config.items()
        }

    @functools.cached_property
    def _emitted(self) -> list[Record]:
        records = read_raw(self._kafka, _ASIDE + self._stem)
        if "snapshot.mode" not in self.case.config:
            # The made-up DDL, which start_rowcast leaves out too.
            records = list(itertools.filterfalse(is_from_snapshot, records))
        return [replace(record, topic=record.topic.removeprefix(_ASIDE)) for record in records]

    def _delete_topics(self) -> None:
        ours = (self._stem, _ASIDE + self._stem)
        self._kafka.delete_topics(t for t in self._kafka.partition_counts() if t.startswith(ours))

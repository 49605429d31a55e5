"""The contenders that are the same for every database: Rowcast's program, and Debezium."""

import contextlib
import functools
import time

from confluent_kafka import TopicPartition
from confluent_kafka.admin import OffsetSpec

from bench.contender import OUTPUT_FOLDER, TIMEOUT, Contender, Drain, Run, time_process
from bench.counting import count_framed_records
from bench.scene import Workload
from harness.connect import Connect
from harness.java import FULL_SPEED
from harness.kafka import Kafka
from harness.properties import (
    Properties,
    apicurio_converters,
    avro_converters,
    json_converters,
    topic_creation,
)
from harness.registry import Registry
from harness.relay import Relay
from harness.source import Source
from harness.topics import count_records

# Both sides write the same bytes with the same guarantees.
_LEVEL_GROUND: Properties = {
    **topic_creation(partitions=1),
    "extended.headers.enabled": False,
    "producer.override.acks": "all",
    "producer.override.compression.type": "none",
}

# As in the example that copies tables through a JDBC sink.
_JDBC_SINK_CHAIN: Properties = {
    "transforms": "unwrap,dashes",
    "transforms.unwrap.type": "io.debezium.transforms.ExtractNewRecordState",
    "transforms.unwrap.drop.tombstones": False,
    "transforms.dashes.type": "org.apache.kafka.connect.transforms.RegexRouter",
    "transforms.dashes.regex": r"([^.]+)\.([^.]+)\.([^.]+)",
    "transforms.dashes.replacement": "$1-$2-$3",
}

_DEBEZIUM_TUNING: Properties = {
    "max.batch.size": 32768,
    "max.queue.size": 262144,
    "poll.interval.ms": 10,
    "producer.override.batch.size": 1_000_000,
    "producer.override.linger.ms": 50,
    "producer.override.buffer.memory": 256 << 20,
    "producer.override.enable.idempotence": True,
    "producer.override.max.in.flight.requests.per.connection": 5,
}

# Connect's own defaults, where the tests' worker trades throughput for quick answers.
_WORKER: Properties = {
    "offset.flush.interval.ms": 60_000,
    "fetch.max.wait.ms": 500,
    "plugin.discovery": "hybrid_warn",
}


class Pipelines:
    """A server starts when a capture first needs it."""

    def __init__(
        self,
        source: Source,
        table: str,
        cleanup: contextlib.ExitStack,
        workload: Workload,
        settings: Properties | None = None,
    ) -> None:
        self._source = source
        self._table = table
        self._cleanup = cleanup
        self._is_snapshot = workload.is_snapshot
        self._selection: Properties = {"table.include.list": table, **(settings or {})}
        if workload.is_snapshot:
            self._selection |= {
                "snapshot.mode": "initial_only",
                "snapshot.max.threads": workload.threads,
            }

    def into_kafka(self, target_ratio: float) -> list[Contender]:
        def contender(tool: str, form: str, *baselines: str) -> Contender:
            def start_capture(name: str) -> Drain:
                converters = self._converters(tool, form)
                if baselines:
                    return self._rowcast_to_kafka(name, converters)
                return self._debezium_to_kafka(name, converters)

            target = target_ratio if baselines else None
            # Rowcast's warm-up is for the broker's JVM.
            return Contender(f"{tool}-kafka-{form}", start_capture, baselines, target, 1)

        json, avro = contender("debezium", "json"), contender("debezium", "avro")
        return [
            json,
            avro,
            contender("rowcast", "json", json.name),
            # Confluent's converter may be quicker than Apicurio's, so Debezium gets its best.
            contender("rowcast", "avro", json.name, avro.name),
            *self._beside_transforms(),
        ]

    def _beside_transforms(self) -> list[Contender]:
        """Each is held against the same run without them."""

        def to_kafka(name: str) -> Drain:
            settings = {**self._converters("rowcast", "avro"), **_JDBC_SINK_CHAIN}
            return self._rowcast_to_kafka(name, settings, self._topic(name).replace(".", "-"))

        to_output = functools.partial(self.rowcast_to_standard_output, settings=_JDBC_SINK_CHAIN)
        return [
            Contender("rowcast-kafka-avro-chain", to_kafka, ("rowcast-kafka-avro",), 1, 1),
            Contender("rowcast-stdout-avro-chain", to_output, ("rowcast-stdout-avro",), 1),
        ]

    def rowcast_to_standard_output(self, name: str, settings: Properties | None = None) -> Drain:
        relay = self._relay(name, settings or {})
        if not self._is_snapshot:
            relay.catch_up("--output", "-")

        def drain(_rows: int) -> Run:
            launch = functools.partial(relay.launch, "--until-caught-up", "--output", "-")
            process, seconds, peak = time_process(launch)
            records = count_framed_records(self._source.program, process.output)
            process.output.unlink()
            return Run(seconds, records, peak)

        return drain

    def _converters(self, tool: str, form: str) -> Properties:
        if form == "json":
            return json_converters(schemas=False)
        return (avro_converters if tool == "rowcast" else apicurio_converters)(self._registry.url)

    def _debezium_to_kafka(self, name: str, converters: Properties) -> Drain:
        tuned = {**_LEVEL_GROUND, **_DEBEZIUM_TUNING, **converters}
        config = {**self._source.debezium_config(name), **self._with_markers, **tuned}
        if not self._is_snapshot:
            self._give_offset(name, config)

        def drain(rows: int) -> Run:
            topic = self._topic(name)
            with self._connect.connector(config) as connector:

                def has_delivered() -> bool:
                    time.sleep(1)  # Leave the cores to Debezium: the broker notes when it ended.
                    return count_records(self._kafka, topic) >= rows

                connector.wait_until(has_delivered, "to deliver every row", TIMEOUT)
            # From first record to last: Debezium's start-up is not counted, though Rowcast's is.
            first = self._append_time(topic, OffsetSpec.for_timestamp(1))
            last = self._append_time(topic, OffsetSpec.max_timestamp())
            return Run(max(last - first, 0.001), self._count_and_delete(topic))

        return drain

    def _give_offset(self, name: str, config: Properties) -> None:
        """A marker gives the connector an offset, which it stores as it stops."""
        with self._connect.connector(config) as connector:
            connector.wait_until(lambda: self._source.is_streaming(name), "to stream")
            self._source.write_marker()
            connector.wait_until(lambda: count_records(self._kafka, f"{name}.") > 0, "to deliver")

    def _rowcast_to_kafka(self, name: str, settings: Properties, topic: str = "") -> Drain:
        broker = {"bootstrap.servers": self._kafka.bootstrap_servers}
        relay = self._relay(name, {**broker, **_LEVEL_GROUND, **settings})
        if not self._is_snapshot:
            relay.catch_up()

        def drain(_rows: int) -> Run:
            _, seconds, peak = time_process(functools.partial(relay.launch, "--until-caught-up"))
            return Run(seconds, self._count_and_delete(topic or self._topic(name)), peak)

        return drain

    def _relay(self, name: str, settings: Properties) -> Relay:
        config = {**self._source.connector_config(name), **self._selection, **settings}
        return self._cleanup.enter_context(Relay(self._source.program, config, OUTPUT_FOLDER))

    def _topic(self, name: str) -> str:
        return f"{name}.{self._table}"

    def _count_and_delete(self, topic: str) -> int:
        count = count_records(self._kafka, topic)
        self._kafka.delete_topics([topic] if count else [])
        return count

    def _append_time(self, topic: str, which: OffsetSpec) -> float:
        admin = self._kafka.admin()
        [found] = admin.list_offsets({TopicPartition(topic, 0): which}).values()
        return float(found.result().timestamp / 1000)

    @functools.cached_property
    def _with_markers(self) -> Properties:
        return self._source.prepare_markers(self._selection)

    @functools.cached_property
    def _kafka(self) -> Kafka:
        broker = Kafka({"log.message.timestamp.type": "LogAppendTime"}, FULL_SPEED)
        return self._cleanup.enter_context(broker)

    @functools.cached_property
    def _connect(self) -> Connect:
        return self._cleanup.enter_context(Connect(self._kafka, _WORKER, FULL_SPEED))

    @functools.cached_property
    def _registry(self) -> Registry:
        return self._cleanup.enter_context(Registry())

"""One Kafka broker that is its own KRaft controller."""

import base64
import uuid
from collections.abc import Iterable

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from harness.java import QUICK_START, java
from harness.process import Command
from harness.properties import Properties, as_strings, write_properties
from harness.server import Server, free_port, is_listening
from harness.waiting import PATIENCE


class Kafka(Server):
    name = "kafka"

    def __init__(
        self, settings: Properties | None = None, jvm_options: tuple[str, ...] = QUICK_START
    ) -> None:
        super().__init__()
        self.bootstrap_servers = f"{self.host}:{self.port}"
        self._settings = settings or {}
        self._jvm_options = jvm_options

    def client_config(self) -> dict[str, str | int | float | bool]:
        return {
            "bootstrap.servers": self.bootstrap_servers,
            "socket.nagle.disable": True,
            "log_level": 0,
        }

    def admin(self) -> AdminClient:
        return AdminClient(self.client_config())

    def partition_counts(self, prefix: str = "") -> dict[str, int]:
        """The topics whose names start with prefix, in order."""
        topics = self.admin().list_topics(timeout=PATIENCE).topics
        return {
            name: len(topics[name].partitions) for name in sorted(topics) if name.startswith(prefix)
        }

    def create_topic(
        self, name: str, partitions: int = 1, settings: Properties | None = None
    ) -> None:
        admin = self.admin()
        topic = NewTopic(name, partitions, 1, config=as_strings(settings or {}))
        admin.create_topics([topic])[name].result()

    def delete_topics(self, names: Iterable[str]) -> None:
        if names := list(names):
            admin = self.admin()
            for deletion in admin.delete_topics(names).values():
                deletion.result()

    def _prepare(self) -> None:
        controller = f"{self.host}:{free_port()}"
        write_properties(
            self.folder / "server.properties",
            {
                "process.roles": "broker,controller",
                "node.id": 1,
                "listeners": f"PLAINTEXT://{self.bootstrap_servers},CONTROLLER://{controller}",
                "controller.listener.names": "CONTROLLER",
                "controller.quorum.voters": f"1@{controller}",
                "log.dirs": str(self.folder / "data"),
                "log.index.size.max.bytes": 1 << 20,
                "log.segment.delete.delay.ms": 0,
                # After a crash the broker waits for its own old session to expire.
                "broker.session.timeout.ms": 4000,
                "broker.heartbeat.interval.ms": 500,
                "group.initial.rebalance.delay.ms": 0,
                "offsets.topic.num.partitions": 1,
                "offsets.topic.replication.factor": 1,
                "transaction.state.log.num.partitions": 1,
                "transaction.state.log.replication.factor": 1,
                "transaction.state.log.min.isr": 1,
                **self._settings,
            },
        )
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        arguments = ["format", f"--cluster-id={cluster_id}", "--config=server.properties"]
        self._spawn([*java("kafka.tools.StorageTool"), *arguments]).succeed()

    def _command(self) -> Command:
        return [*java("kafka.Kafka", self._jvm_options), "server.properties"]

    def _is_ready(self) -> bool:
        try:
            return is_listening(self.port) and bool(self.admin().list_topics(timeout=2).brokers)
        except KafkaException:
            return False

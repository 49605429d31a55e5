"""A Kafka Connect worker with Debezium's connectors."""

import contextlib
import json
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from harness.java import QUICK_START, java
from harness.kafka import Kafka
from harness.paths import installed
from harness.process import Command
from harness.properties import Properties, as_strings, json_converters, write_properties
from harness.server import Server
from harness.waiting import PATIENCE, wait_until

Offset = dict[str, Any]

_without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class ConnectError(Exception):
    """The worker refused a request, or a connector failed."""

    def __init__(self, message: str, http_status: int | None = None) -> None:
        super().__init__(message)
        self.http_status = http_status


class Connect(Server):
    name = "connect"

    def __init__(
        self,
        kafka: Kafka,
        settings: Properties | None = None,
        jvm_options: tuple[str, ...] = QUICK_START,
    ) -> None:
        super().__init__()
        self.url = f"http://{self.host}:{self.port}"
        self.offsets_topic = f"connect-{self.port}-offsets"
        self.status_topic = f"connect-{self.port}-status"
        self._kafka = kafka
        self._settings = settings or {}
        self._jvm_options = jvm_options

    def request(self, method: str, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        try:
            with _without_proxy.open(request, timeout=PATIENCE) as reply:
                return json.loads(reply.read() or "null")
        except urllib.error.HTTPError as error:
            raise ConnectError(f"{method} {path}: {error.read().decode()}", error.code) from None

    def start_connector(self, config: Properties) -> "Connector":
        if config.get("database.user") == "rowcast":
            raise ValueError("Debezium needs more rights: give it debezium_config()")
        connector = Connector(self, str(config["name"]))
        self._change("PUT", f"{connector.path}/config", as_strings(config))
        return connector

    @contextlib.contextmanager
    def connector(self, config: Properties) -> Iterator["Connector"]:
        """Run the connector that config names for the length of a `with` block."""
        connector = self.start_connector(config)
        try:
            yield connector
        finally:
            self._change("DELETE", connector.path)

    def _change(self, method: str, path: str, body: object = None) -> None:
        def accepted() -> bool:
            try:
                self.request(method, path, body)
            except ConnectError as error:
                if error.http_status == HTTPStatus.CONFLICT or "rebalance" in str(error):
                    return False
                raise
            return True

        wait_until(accepted, "the worker to finish rebalancing")

    def _prepare(self) -> None:
        group = f"connect-{self.port}"
        write_properties(
            self.folder / "worker.properties",
            {
                "bootstrap.servers": self._kafka.bootstrap_servers,
                "listeners": self.url,
                "group.id": group,
                "plugin.path": str(installed("jars/plugins")),
                "plugin.discovery": "service_load",
                "scheduled.rebalance.max.delay.ms": 0,
                "config.storage.topic": f"{group}-configs",
                "config.storage.replication.factor": 1,
                "offset.storage.topic": self.offsets_topic,
                "offset.storage.partitions": 1,
                "offset.storage.replication.factor": 1,
                "status.storage.topic": self.status_topic,
                "status.storage.partitions": 1,
                "status.storage.replication.factor": 1,
                # Tests learn from the stored offset that a connector has caught up.
                "offset.flush.interval.ms": 50,
                # The worker waits out a pending fetch whenever it reads its own topics.
                "fetch.max.wait.ms": 20,
                **json_converters(schemas=True),
                **self._settings,
            },
        )

    def _command(self) -> Command:
        main_class = "org.apache.kafka.connect.cli.ConnectDistributed"
        return [*java(main_class, self._jvm_options), "worker.properties"]

    def _is_ready(self) -> bool:
        try:
            self.request("GET", "/health")
        except (OSError, ConnectError):
            return False
        return True


def jdbc_sink_worker(kafka: Kafka) -> Connect:
    """A worker with Debezium's JDBC sink."""
    return Connect(
        kafka,
        {
            "plugin.path": str(installed("jdbc-sink", "jdbc-sink")),
            # So that a sink soon notices a new topic that matches its pattern.
            "consumer.metadata.max.age.ms": 500,
        },
    )


@dataclass(frozen=True)
class Connector:
    worker: Connect
    name: str

    @property
    def path(self) -> str:
        return f"/connectors/{self.name}"

    def offset(self) -> Offset:
        """Connect stores an offset only once Kafka has every record up to it."""
        stored = self.worker.request("GET", f"{self.path}/offsets")["offsets"]
        return dict(stored[0]["offset"]) if stored else {}

    def wait_until(self, probe: Callable[[], bool], what: str, timeout: float = PATIENCE) -> None:
        """Like waiting.wait_until, but give up as soon as the connector fails."""

        def probe_while_healthy() -> bool:
            self.raise_if_failed()
            return probe()

        wait_until(probe_while_healthy, f"{self.name} {what}", timeout)

    def wait_for_offset(self, has_reached: Callable[[Offset], bool]) -> None:
        self.wait_until(lambda: has_reached(self.offset()), "to catch up")

    def raise_if_failed(self) -> None:
        try:
            status = self.worker.request("GET", f"{self.path}/status")
        except ConnectError as error:
            if error.http_status == HTTPStatus.NOT_FOUND:
                return  # Not started yet.
            raise
        for part in [status["connector"], *status["tasks"]]:
            if part["state"] == "FAILED":
                causes = [line for line in part["trace"].splitlines() if not line.startswith("\t")]
                raise ConnectError(f"{self.name} failed: " + "\n".join(causes))

"""A round: one database, one workload, and a connector for each mode, under faults."""

import contextlib
import functools
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from typing import Self, TypeVar

from chaos import faults
from chaos.background import Background
from chaos.checker import Event, Verdict, check
from chaos.connectors import SILENCE_SECONDS, STREAMING, Connector, Instance, running_connector
from chaos.deck import deal
from chaos.disk import Disk
from chaos.faults import Fault, Scene, Strike
from chaos.outputs import Files, Output, Topics
from chaos.workload import FINISH_LINE, Workload
from harness.kafka import Kafka
from harness.mysql import BinlogServer, MariaDb, MySql
from harness.postgres import Postgres
from harness.proxy import Proxy
from harness.registry import Registry
from harness.server import HOST, Server, free_port

AnyServer = TypeVar("AnyServer", bound=Server)

SOURCES: dict[str, Callable[[], Postgres | BinlogServer]] = {
    "postgres": lambda: Postgres({"wal_sender_timeout": f"{SILENCE_SECONDS}s"}),
    "mysql": lambda: MySql({"innodb_redo_log_capacity": "128M"}),
    "mariadb": lambda: MariaDb({"innodb_log_file_size": "128M"}),
}

# One fault in so many is on a server.
_SERVER_FAULT_INTERVAL = 5


class Chaos:
    """What the rounds of a run share."""

    def __init__(self, seed: int, logs: Path) -> None:
        self.seed = seed
        self.logs = logs
        self._rounds = 0
        tables = {
            "snapshot": faults.SNAPSHOT_FAULTS,
            "alo": faults.CONNECTOR_FAULTS,
            "eos": faults.CONNECTOR_FAULTS,
            "files": faults.FOLDER_FAULTS,
            "servers": faults.SERVER_FAULTS,
        }
        self._decks = {
            name: deal(weights, Random(f"{seed} {name}")) for name, weights in tables.items()
        }

    def __enter__(self) -> Self:
        port = free_port()
        self._broker = f"{HOST}:{port}"
        kafka = Kafka({"advertised.listeners": f"PLAINTEXT://{self._broker}"})
        with contextlib.ExitStack() as stack:
            self._kafka_proxy = stack.enter_context(Proxy(port, kafka.port))
            self._kafka = stack.enter_context(_logged(kafka, self.logs))
            self._registry = stack.enter_context(Registry())
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @contextlib.contextmanager
    def round(self, source: str, changes: int, *, avro_first: bool) -> Iterator["Round"]:
        """The modes take Avro and JSON in turn."""
        self._rounds += 1
        prefix = f"{source}{self._rounds}_"
        seed = f"{self.seed} {self._rounds}"
        logs = self.logs / f"{self._rounds}-{source}"
        logs.mkdir()
        first, second = ("avro", "json") if avro_first else ("json", "avro")
        background = Background()
        with contextlib.ExitStack() as stack:
            server = stack.enter_context(_logged(SOURCES[source](), logs))
            server.database().query("CREATE DATABASE bank")
            database = server.database("bank")
            workload = Workload(database, changes, seed, background)
            workload.create_tables()
            disk = stack.enter_context(Disk(logs / "disk"))
            outputs: dict[str, Output] = {
                "alo": Topics(self._kafka, self._registry, first, exactly_once=False),
                "eos": Topics(self._kafka, self._registry, second, exactly_once=True),
                "files": Files(disk.folder / "output", first),
            }
            connectors = {
                mode: stack.enter_context(
                    running_connector(prefix + mode, database, to, self._broker, logs, background)
                )
                for mode, to in outputs.items()
            }
            stack.callback(background.stop)
            scene = Scene(
                server,
                self._kafka,
                self._kafka_proxy,
                self._registry,
                disk,
                workload,
                list(connectors.values()),
                background,
            )
            lanes = [_Lane(self._decks[mode], [one]) for mode, one in connectors.items()]
            server_lane = _Lane(self._decks["servers"], scene.connectors)
            yield Round(scene, lanes, server_lane, self._decks["snapshot"], seed, logs)
        self._kafka.delete_topics(self._kafka.partition_counts(prefix))


@dataclass(frozen=True)
class _Lane:
    """Its faults come one after another, and overlap with those of other lanes."""

    deck: Iterator[Fault]
    targets: list[Connector]


class Round:
    def __init__(
        self,
        scene: Scene,
        lanes: list[_Lane],
        server_lane: _Lane,
        snapshot_deck: Iterator[Fault],
        seed: str,
        logs: Path,
    ) -> None:
        self.scene = scene
        self._lanes = lanes
        self._server_lane = server_lane
        self._snapshot_faults = [next(snapshot_deck) for _ in lanes]
        self._seed = seed
        self._logs = logs
        self._hits: list[str] = []

    @property
    def hits(self) -> Counter[str]:
        return Counter(self._hits)

    def play(self, fault_count: int) -> None:
        """Returns with at least so many faults over, and everything delivered."""
        scene, wait_until = self.scene, self.scene.background.wait_until
        on_servers = fault_count // _SERVER_FAULT_INTERVAL
        on_each = -((on_servers - fault_count) // len(self._lanes))
        self._planned = on_servers + on_each * len(self._lanes)
        threads = [
            scene.background.start(functools.partial(self._harass, lane, opening, on_each))
            for lane, opening in zip(self._lanes, self._snapshot_faults, strict=True)
        ]
        # With every position fixed before the first change, each connector owes all of them.
        wait_until(
            lambda: all(one.count_in_logs(STREAMING) for one in scene.connectors),
            "the connectors to start",
        )
        scene.workload.start()
        # On this thread, because a server ends with the thread that started it.
        self._harass_servers(on_servers, on_each * len(self._lanes))
        for thread in threads:
            while thread.is_alive():
                self._check_servers()
                scene.background.pause(0.2)
        scene.workload.finish()
        for connector in scene.connectors:
            self._await_finish_line(connector)
            connector.stop()
        self._check_servers()

    def read(self, connector: Connector, table: str) -> Iterator[Event]:
        return connector.output.read(f"{connector.name}.{self.scene.workload.schema}.{table}")

    def judge(self) -> dict[Output, Verdict]:
        workload = self.scene.workload
        verdicts = {connector.output: Verdict() for connector in self.scene.connectors}
        for table in workload.tables:
            rows = workload.select(table)
            for connector in self.scene.connectors:
                events = self.read(connector, table.name)
                verdict = check(table, rows, events, connector.output.promise)
                verdicts[connector.output].add(verdict)
                if verdict.example_keys:
                    self._keep_records(connector, table.name, verdict.example_keys)
        return verdicts

    def _keep_records(self, connector: Connector, table: str, keys: set[int]) -> None:
        with (self._logs / f"{connector.name}-{table}.records").open("w") as file:
            for event in self.read(connector, table):
                if event[0] in keys:
                    print(*event, file=file)

    def _harass(self, lane: _Lane, opening: Fault, count: int) -> None:
        [connector] = lane.targets
        random = Random(f"{self._seed} {connector.name}")
        background = self.scene.background
        # Far enough into the snapshot for some of it to be delivered.
        volume = random.uniform(5, 30) * self.scene.workload.tables[0].size
        background.wait_until(
            lambda: sum(one.proxy.bytes_from_server for one in connector.instances) > volume,
            f"the snapshot of {connector.name}",
        )
        count -= self._strike(opening, lane, random)
        while count > 0:
            count -= self._strike_under_load(lane, random)

    def _harass_servers(self, count: int, on_connectors: int) -> None:
        """Spreads its faults evenly among the connectors'."""
        random = Random(f"{self._seed} servers")
        done = 0
        while done < count:
            self._check_servers()
            if len(self._hits) - done < on_connectors * (done + 0.5) / (count + 1):
                self.scene.background.pause(0.2)
            else:
                done += self._strike_under_load(self._server_lane, random)

    def _strike_under_load(self, lane: _Lane, random: Random) -> bool:
        self._await_active(lane)
        self.scene.workload.allow(1 / self._planned)
        self.scene.background.pause(random.uniform(0, 0.2))
        return self._strike(next(lane.deck), lane, random)

    def _await_active(self, lane: _Lane) -> tuple[Connector, Instance]:
        return self.scene.background.wait_until(
            lambda: next(((c, active) for c in lane.targets if (active := c.active())), None),
            f"an active instance of {' or '.join(one.name for one in lane.targets)}",
        )

    def _strike(self, fault: Fault, lane: _Lane, random: Random) -> bool:
        connector, instance = self._await_active(lane)
        kind = fault.__name__.replace("_", " ")
        what = kind if lane is self._server_lane else f"{kind}: {instance.process.name}"
        self._record(what)
        hit = fault(Strike(self.scene, random, connector, instance))
        self._record(f"    {'over' if hit else 'missed'}: {what}")
        if hit:
            self._hits.append(kind)
        return hit

    def _record(self, line: str) -> None:
        with (self._logs / "faults.log").open("a") as journal:
            print(datetime.now(UTC).time().isoformat("milliseconds"), line, file=journal)

    def _await_finish_line(self, connector: Connector) -> None:
        """The instances that went through the faults must get there by themselves."""

        def has_arrived() -> bool:
            self.scene.background.pause(0.2)
            return bool(list(self.read(connector, FINISH_LINE)))

        self.scene.background.wait_until(has_arrived, f"{connector.name} to catch up")

    def _check_servers(self) -> None:
        for server in (self.scene.server, self.scene.kafka):
            if not server.process.running:
                raise ChildProcessError(server.process.report("ended by itself"))
        if isinstance(self.scene.server, Postgres):
            self.scene.server.assert_no_crash()


@contextlib.contextmanager
def _logged(server: AnyServer, logs: Path) -> Iterator[AnyServer]:
    with server:
        try:
            yield server
        finally:
            (logs / f"{server.name}.log").write_text(server.log)

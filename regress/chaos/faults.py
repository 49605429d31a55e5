"""The faults. Each returns once it is over, and says whether it hit anything."""

import contextlib
import signal
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from chaos.background import Background
from chaos.connectors import RECONNECTING, SILENCE_SECONDS, Connector, Instance
from chaos.disk import Disk
from chaos.outputs import Topics
from chaos.workload import OUTAGE, Workload
from harness.kafka import Kafka
from harness.mysql import BinlogServer
from harness.postgres import Postgres
from harness.postgres_database import PostgresDatabase
from harness.proxy import Proxy
from harness.registry import Registry
from harness.server import Server

# For a connector to run into an outage. One that is far behind may not.
_NOTICE_SECONDS = 8


@dataclass(frozen=True)
class Scene:
    """All that a fault can reach."""

    server: Postgres | BinlogServer
    kafka: Kafka
    kafka_proxy: Proxy
    registry: Registry
    disk: Disk
    workload: Workload
    connectors: list[Connector]
    background: Background


@dataclass(frozen=True)
class Strike:
    """One fault's chance, and the connector and its active instance that it aims at."""

    scene: Scene
    random: Random
    connector: Connector
    instance: Instance

    def hold(self) -> None:
        """Mostly for less than the timeouts, and sometimes for more."""
        is_long = self.random.random() < 0.3
        seconds = SILENCE_SECONDS + 1 if is_long else self.random.uniform(0.1, 1.5)
        self.scene.background.pause(seconds)

    def await_takeover(self) -> None:
        standby = self.connector.standby_of(self.instance)
        self.scene.background.wait_until(
            lambda: standby.is_active, f"the standby of {self.connector.name} to take over"
        )
        # The further it gets, the more there is for its predecessor to undo.
        self.scene.background.pause(self.random.uniform(0, 1))

    def watch_logs(self, connector: Connector, text: str) -> Callable[[], bool]:
        """Returns a function that waits for the text to be logged anew."""
        before = connector.count_in_logs(text)

        def is_logged() -> bool:
            with contextlib.suppress(TimeoutError):
                return self.scene.background.wait_until(
                    lambda: connector.count_in_logs(text) > before, text, _NOTICE_SECONDS
                )
            return False

        return is_logged


Fault = Callable[[Strike], bool]


def kill_rowcast(strike: Strike) -> bool:
    return _end(strike, signal.SIGKILL)


def stop_rowcast(strike: Strike) -> bool:
    return _end(strike, signal.SIGTERM)


def freeze_rowcast(strike: Strike) -> bool:
    with strike.instance.process.frozen() as is_frozen:
        strike.scene.background.pause(strike.random.uniform(0.1, 1.5))
    return is_frozen


def freeze_rowcast_until_timed_out(strike: Strike) -> bool:
    with strike.instance.process.frozen() as is_frozen:
        if is_frozen:
            strike.await_takeover()
    return is_frozen


def freeze_rowcast_and_end_its_session(strike: Strike) -> bool:
    with strike.instance.process.frozen() as is_frozen:
        if is_frozen:
            strike.instance.proxy.reset()
            strike.await_takeover()
    return is_frozen


def reset_database_connections(strike: Strike) -> bool:
    is_noticed = strike.watch_logs(strike.connector, RECONNECTING)
    return strike.instance.proxy.reset() and is_noticed()


def silence_database_connections(strike: Strike) -> bool:
    with strike.instance.proxy.silent():
        strike.hold()
    return True


def kill_database_session(strike: Strike) -> bool:
    database, name = strike.scene.server.database(), strike.connector.name
    is_noticed = strike.watch_logs(strike.connector, RECONNECTING)
    with contextlib.suppress(*OUTAGE):
        if isinstance(database, PostgresDatabase):
            end = "SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots"
            ended = database.query(f"{end} WHERE slot_name = %s", name)
            return ended == [(True,)] and is_noticed()
        sessions = database.query(
            "SELECT id FROM information_schema.processlist WHERE user = %s", name
        )
        # It may be the one that reads the log, the one that holds the lock, or the standby's.
        if sessions:
            database.query("KILL %s", *strike.random.choice(sessions))
            return is_noticed()
    return False


def fill_disk(strike: Strike) -> bool:
    disk = strike.scene.disk
    is_noticed = strike.watch_logs(strike.connector, disk.complaint)
    with disk.full(strike.instance.process.pid):
        if hit := is_noticed():
            strike.scene.background.pause(strike.random.uniform(0, 1.5))
    return hit


def kill_database(strike: Strike) -> bool:
    return _crash(strike.scene.server)


def restart_database(strike: Strike) -> bool:
    strike.scene.server.restart()
    return True


def freeze_database(strike: Strike) -> bool:
    return _freeze(strike, strike.scene.server)


def kill_broker(strike: Strike) -> bool:
    return _crash(strike.scene.kafka)


def restart_broker(strike: Strike) -> bool:
    strike.scene.kafka.restart()
    return True


def freeze_broker(strike: Strike) -> bool:
    return _freeze(strike, strike.scene.kafka)


def reset_broker_connections(strike: Strike) -> bool:
    return strike.scene.kafka_proxy.reset()


def silence_broker_connections(strike: Strike) -> bool:
    with strike.scene.kafka_proxy.silent():
        strike.hold()
    return True


def take_registry_away(strike: Strike) -> bool:
    scene = strike.scene
    [user] = (
        connector
        for connector in scene.connectors
        if isinstance(connector.output, Topics) and connector.output.format == "avro"
    )
    is_noticed = strike.watch_logs(user, "Trying again.")
    scene.registry.stop()
    try:
        scene.workload.ask_for_ddl()
        if hit := is_noticed():
            strike.hold()
    finally:
        scene.registry.start()
    return hit


def _end(strike: Strike, how: signal.Signals) -> bool:
    process = strike.instance.process
    hit = strike.instance.end(how)
    strike.scene.background.wait_until(lambda: not process.running, f"an exit after {how.name}")
    return hit


def _crash(server: Server) -> bool:
    server.process.kill_with_children()
    server.start()
    return True


def _freeze(strike: Strike, server: Server) -> bool:
    with server.process.frozen() as is_frozen:
        strike.hold()
    return is_frozen


# How often each comes, relative to the others of its table.
SNAPSHOT_FAULTS: dict[Fault, int] = {
    kill_rowcast: 2,
    stop_rowcast: 1,
    freeze_rowcast_and_end_its_session: 1,
    reset_database_connections: 1,
}
CONNECTOR_FAULTS: dict[Fault, int] = {
    kill_rowcast: 6,
    stop_rowcast: 2,
    freeze_rowcast: 1,
    freeze_rowcast_until_timed_out: 1,
    freeze_rowcast_and_end_its_session: 3,
    reset_database_connections: 2,
    silence_database_connections: 2,
    kill_database_session: 2,
}
FOLDER_FAULTS: dict[Fault, int] = {**CONNECTOR_FAULTS, fill_disk: 4}
SERVER_FAULTS: dict[Fault, int] = {
    kill_database: 3,
    restart_database: 2,
    freeze_database: 2,
    kill_broker: 2,
    restart_broker: 1,
    freeze_broker: 2,
    reset_broker_connections: 3,
    silence_broker_connections: 2,
    take_registry_away: 3,
}

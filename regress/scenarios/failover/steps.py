"""The table `steps`, and what a run makes of a gap in its history."""

from collections.abc import Callable

from harness.kafka import Kafka
from harness.mysql import BinlogServer
from harness.postgres import Postgres
from harness.process import Process
from harness.properties import Properties
from harness.relay import Relay
from scenarios.delivery.sessions import insert_ids
from scenarios.events import column, operations
from scenarios.load import Database
from scenarios.runs import NEEDS_A_PERSON, assert_run_stops, catch_up, wait_for_kafka

LARGE = 20_000
EXACTLY_ONCE: Properties = {"exactly.once.support": "required", "offset.flush.interval.ms": 200}
# No batch fills, so each 100 kB wait for 20 ms.
SLOWLY: Properties = {
    "offset.flush.interval.ms": 0,
    "producer.linger.ms": 20,
    "producer.buffer.memory": 1024,
    "producer.max.request.size": 50_000,
}
NEVER_STORING = ("--set", "offset.flush.interval.ms=3600000")
QUICK_RETRIES: Properties = {"retriable.restart.connector.wait.ms": 100}


def insert(server: Postgres | BinlogServer, *ids: int) -> None:
    """Each in a transaction of its own."""
    database = server.database() if isinstance(server, Postgres) else server.database("shop")
    database.execute("".join(f"INSERT INTO steps VALUES ({number});" for number in ids))


def assert_stops_and_heals(
    relay: Relay, server: Postgres | BinlogServer, table: list[int], *phrases: str
) -> None:
    """It stops each time, until when_needed sends the rows `table` and goes on with the changes."""
    for _ in range(2):
        assert assert_run_stops(relay, NEEDS_A_PERSON, "when_needed", *phrases).stdout == b""
    relay.config["snapshot.mode"] = "when_needed"
    records = catch_up(relay)
    assert (sorted(column(records)), set(operations(records))) == (table, {"r"})
    insert(server, 1000)
    records = catch_up(relay)
    assert (column(records), operations(records)) == ([1000], ["c"])


def begin_large_transaction(
    relay: Relay, database: Database, kafka: Kafka, replicate: Callable[[], None]
) -> Process:
    """Returns a run that has committed a part of it to Kafka, and takes long over the rest."""
    name = str(relay.config["name"])
    database.execute(insert_ids(database, "steps", LARGE))
    replicate()
    relay.config |= SLOWLY
    run = relay.start()
    wait_for_kafka(run, kafka, name, 1500)
    return run

"""Statements that each kind of database spells in its own way."""

import contextlib

import pymysql

from harness.postgres_database import PostgresDatabase
from harness.relay import Relay
from scenarios.load import Database
from scenarios.mysql.servers import numbers


def insert_ids(database: Database, table: str, count: int, after: int = 0) -> str:
    if isinstance(database, PostgresDatabase):
        return f"INSERT INTO {table} (id) SELECT {after} + generate_series(1, {count});"
    return f"INSERT INTO {table} (id) SELECT {after} + n FROM {numbers(count)} ORDER BY n;"


def end_sessions(database: Database, relay: Relay) -> None:
    """Has the server close the connections of the instance that holds the connector's lock."""
    if isinstance(database, PostgresDatabase):
        database.query(
            "SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots"
            " WHERE slot_name = %s",
            relay.config["slot.name"],
        )
        return
    lock = f"rowcast {relay.config['database.server.id']}"
    for thread in [
        database.value("SELECT IS_USED_LOCK(%s)", lock),
        *database.dump_threads(str(relay.config["database.user"])),
    ]:
        with contextlib.suppress(pymysql.OperationalError):  # it has ended by itself
            database.query("KILL %s", thread or 0)

"""One PostgreSQL database, as its clients and its change readers see it."""

import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg

from harness.connect import Offset
from harness.paths import ROOT
from harness.process import Command
from harness.properties import Properties, as_strings
from harness.source import widened

SETUP_SCRIPT = ROOT / "sql/setup-postgresql.sql"
# The role that it creates. All of a server's tests share it, so grant it things only in a database.
READER = "rowcast"

_MARKER_PATTERNS = {
    "schema.include.list": "harness",
    "table.include.list": "harness.marker",
    "column.include.list": "harness.marker.id",
}


@dataclass(frozen=True)
class PostgresDatabase:
    host: str
    port: int
    user: str
    password: str
    name: str
    bindir: Path
    program = "rowcast-pg"
    log_describes_tables = True

    @property
    def env(self) -> dict[str, str]:
        """The variables that point PostgreSQL's own programs here."""
        return {
            "PGHOST": self.host,
            "PGPORT": str(self.port),
            "PGUSER": self.user,
            "PGPASSWORD": self.password,
            "PGDATABASE": self.name,
            "PGCLIENTENCODING": "UTF8",
        }

    def connect(self) -> psycopg.Connection[tuple[Any, ...]]:
        return psycopg.connect(
            host=self.host,
            port=self.port,
            user=self.user,
            password=self.password,
            dbname=self.name,
            client_encoding="UTF8",
            autocommit=True,
        )

    def query(self, statement: str, *parameters: object) -> list[tuple[Any, ...]]:
        with self.connect() as connection:
            cursor = connection.execute(statement.encode(), parameters or None)
            return cursor.fetchall() if cursor.description else []

    def value(self, statement: str, *parameters: object) -> Any:
        [(only,)] = self.query(statement, *parameters)
        return only

    def execute(self, script: str, **variables: str) -> None:
        """Run a script through psql: each statement commits, unless it is inside BEGIN."""
        psql: Command = [self.bindir / "psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"]
        self.run_client([*psql, *(f"--set={k}={v}" for k, v in variables.items())], script.encode())

    def run_client(self, command: Command, stdin: bytes = b"") -> bytes:
        """Run a libpq program against this database, and return its output."""
        done = subprocess.run(
            command, input=stdin, capture_output=True, env=os.environ | self.env, check=False
        )
        if done.returncode:
            raise ChildProcessError(f"{command[0]}: {done.stderr.decode(errors='replace')}")
        return done.stdout

    def create_slot(self, slot: str, plugin: str = "rowcast") -> None:
        self.query("SELECT pg_create_logical_replication_slot(%s, %s)", slot, plugin)

    def recvlogical_command(
        self, slot: str, options: Properties | None = None, file: Path | str = "-"
    ) -> Command:
        """A pg_recvlogical that ends after all that is committed now. It needs self.env."""
        # It ends on reading a record past --endpos, so make sure that there is one.
        end = self.value("SELECT pg_current_wal_insert_lsn()::text")
        self.query("SELECT pg_current_xact_id()")
        return [
            self.bindir / "pg_recvlogical",
            f"--dbname={self.name}",
            f"--slot={slot}",
            f"--endpos={end}",
            f"--file={file}",
            "--start",
            "--no-loop",
            "--fsync-interval=0",
            *(f"--option={name}={value}" for name, value in as_strings(options or {}).items()),
        ]

    def recvlogical(self, slot: str, options: Properties | None = None) -> bytes:
        return self.run_client(self.recvlogical_command(slot, options))

    def connector_config(self, name: str) -> Properties:
        return {
            "name": name,
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "database.hostname": self.host,
            "database.port": self.port,
            "database.user": READER,
            "database.password": self.password,
            "database.dbname": self.name,
            "topic.prefix": name,
            "plugin.name": "pgoutput",
            "slot.name": name,
            "publication.name": name,
            "snapshot.mode": "no_data",
        }

    def debezium_config(self, name: str) -> Properties:
        """Debezium creates a publication for all tables, which takes a superuser."""
        return {**self.connector_config(name), "database.user": self.user}

    def is_streaming(self, name: str) -> bool:
        return bool(
            self.query(
                "SELECT 1 FROM pg_replication_slots JOIN pg_stat_replication ON pid = active_pid"
                " WHERE slot_name = %s AND state IN ('catchup', 'streaming')",
                name,
            )
        )

    def prepare_markers(self, config: Properties) -> Properties:
        self.execute("CREATE SCHEMA harness; CREATE TABLE harness.marker (id bigint PRIMARY KEY);")
        if publication := config.get("publication.name"):
            self.execute(f"ALTER PUBLICATION {publication} ADD TABLE harness.marker;")
        return widened(config, _MARKER_PATTERNS)

    def write_marker(self) -> Callable[[Offset], bool]:
        xid = self.value("INSERT INTO harness.marker VALUES (txid_current()) RETURNING id")
        return lambda offset: bool(offset.get("txId") == xid)

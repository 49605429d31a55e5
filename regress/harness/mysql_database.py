"""One MySQL or MariaDB database, as its clients and its change readers see it."""

import os
import subprocess
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pymysql
from pymysql.constants import CLIENT

from harness.connect import Offset
from harness.paths import ROOT
from harness.process import Command
from harness.properties import Properties
from harness.source import widened

_MARKER_PATTERNS = {
    "database.include.list": "harness",
    "table.include.list": "harness.marker",
    "column.include.list": "harness.marker.id",
}

SETUP_SCRIPT = ROOT / "sql/setup-mysql.sql"


@dataclass(frozen=True)
class Flavor:
    """What MySQL and MariaDB spell differently."""

    connector_class: str
    client: str
    binlog_reader: str
    show_log_end: str


MYSQL = Flavor(
    "io.debezium.connector.mysql.MySqlConnector", "mysql", "mysqlbinlog", "SHOW BINARY LOG STATUS"
)
MARIADB = Flavor(
    "io.debezium.connector.mariadb.MariaDbConnector",
    "mariadb",
    "mariadb-binlog",
    "SHOW BINLOG STATUS",
)


@dataclass(frozen=True)
class MySqlDatabase:
    host: str
    port: int
    user: str
    password: str
    name: str
    flavor: Flavor
    bindir: Path
    # Where Debezium keeps its schema histories.
    folder: Path
    program = "rowcast-mysql"
    log_describes_tables = False

    @property
    def is_mariadb(self) -> bool:
        return self.flavor is MARIADB

    @property
    def env(self) -> dict[str, str]:
        """The variables that point the server's own programs here."""
        return {
            "MYSQL_HOST": self.host,
            "MYSQL_TCP_PORT": str(self.port),
            "MYSQL_USER": self.user,
            "MYSQL_PWD": self.password,
        }

    def connect(self) -> "pymysql.Connection[pymysql.cursors.Cursor]":
        return pymysql.connect(
            host=self.host,
            port=self.port,
            user=self.user,
            password=self.password,
            database=self.name,
            charset="utf8mb4",
            autocommit=True,
            client_flag=CLIENT.MULTI_STATEMENTS,
            ssl_disabled=True,
        )

    def query(self, statements: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Run statements on one new connection, and return the rows of the last."""
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(statements, parameters or None)
            rows = cursor.fetchall()
            while cursor.nextset():
                rows = cursor.fetchall()
            return list(rows)

    def value(self, statements: str, *parameters: object) -> Any:
        [(only,)] = self.query(statements, *parameters)
        return only

    def execute(self, script: str) -> None:
        """Run a script through the client: each statement commits, unless it is inside BEGIN."""
        options = ["--default-character-set=utf8mb4", "--comments", "--binary-mode", self.name]
        done = subprocess.run(
            [*self.client_command(self.flavor.client), *options],
            input=script.encode(),
            capture_output=True,
            env=os.environ | self.env,
            check=False,
        )
        if done.returncode:
            raise ChildProcessError(f"{self.flavor.client}: {done.stderr.decode(errors='replace')}")

    def log_end(self) -> tuple[str, int]:
        """The current binlog file, and the offset of the next event."""
        [(file, offset, *_)] = self.query(self.flavor.show_log_end)
        return file, offset

    def mysqlbinlog_command(self, start: tuple[str, int]) -> Command:
        """A `mysqlbinlog -v` that reads from the server, up to the log's end. It needs self.env."""
        file, offset = start
        return [
            *self.client_command(self.flavor.binlog_reader),
            "--read-from-remote-server",
            "--to-last-log",
            "--verbose",
            f"--start-position={offset}",
            file,
        ]

    def connector_config(self, name: str) -> Properties:
        """Also creates a user of this name, which is how is_streaming tells readers apart."""
        self.query(
            f"SET sql_log_bin = 0;\n{SETUP_SCRIPT.read_text().replace('rowcast', f'`{name}`')}"
            f"ALTER USER `{name}` IDENTIFIED BY '{self.password}' ACCOUNT UNLOCK"
        )
        return {
            "name": name,
            "connector.class": self.flavor.connector_class,
            "database.hostname": self.host,
            "database.port": self.port,
            "database.user": name,
            "database.password": self.password,
            "database.server.id": 2 + zlib.crc32(name.encode()) // 2,
            "topic.prefix": name,
            "schema.history.internal": "io.debezium.storage.file.history.FileSchemaHistory",
            "schema.history.internal.file.filename": str(self.folder / f"{name}.history"),
            "snapshot.mode": "no_data",
        }

    def debezium_config(self, name: str) -> Properties:
        config = self.connector_config(name)
        self.query("SET sql_log_bin = 0; GRANT RELOAD, SHOW DATABASES ON *.* TO %s", name)
        return config

    def dump_threads(self, name: str) -> list[int]:
        """The ids of the connections on which the reader of this name follows the log."""
        rows = self.query(
            "SELECT id FROM information_schema.processlist"
            " WHERE user = %s AND command LIKE 'Binlog Dump%%'",
            name,
        )
        return [thread for (thread,) in rows]

    def is_streaming(self, name: str) -> bool:
        return bool(self.dump_threads(name))

    def prepare_markers(self, config: Properties) -> Properties:
        self.query(
            "CREATE DATABASE harness;"
            " CREATE TABLE harness.marker (id bigint AUTO_INCREMENT PRIMARY KEY)"
        )
        return widened(config, _MARKER_PATTERNS)

    def write_marker(self) -> Callable[[Offset], bool]:
        # An offset is the start of a transaction, and the number of rows that were read after it.
        before = (*self.log_end(), 0)
        self.query("INSERT INTO harness.marker VALUES ()")
        return lambda at: (at.get("file", ""), at.get("pos", 0), at.get("row", 0)) > before

    def client_command(self, program: str) -> Command:
        address = ["--protocol=tcp", f"--host={self.host}", f"--port={self.port}"]
        return [self.bindir / program, "--no-defaults", *address, f"--user={self.user}"]

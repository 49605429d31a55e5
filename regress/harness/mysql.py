"""Throwaway MySQL and MariaDB servers that write a binlog."""

import contextlib
import itertools
import os
import secrets
import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import ClassVar

import pymysql

from harness.mysql_database import MARIADB, MYSQL, Flavor, MySqlDatabase
from harness.paths import installed
from harness.process import Command
from harness.properties import Properties, as_strings
from harness.server import Server

_AS_ROOT = ["--user=root"] if os.geteuid() == 0 else []

_SETTINGS: Properties = {
    "server_id": 1,
    "log_bin": "binlog",
    "binlog_format": "ROW",
    "binlog_row_metadata": "FULL",
    "character_set_server": "utf8mb4",
    "default_time_zone": "+00:00",
    "skip_name_resolve": True,
    "sync_binlog": 0,
    # Survives the server's crash, though not the machine's.
    "innodb_flush_log_at_trx_commit": 2,
}


class BinlogServer(Server):
    """What MySQL and MariaDB share."""

    flavor: Flavor
    # Initializing takes seconds, so it is done once for each installation and then copied.
    _empty_data: ClassVar[dict[Path, tempfile.TemporaryDirectory[str]]] = {}

    def __init__(self, settings: Properties, home: Path) -> None:
        super().__init__()
        self.home = home
        self.user = "admin"
        self.password = secrets.token_hex(8)
        # Read at each start, so a test can change them and restart.
        self.settings = dict(settings)
        self._database_numbers = itertools.count(1)

    @abstractmethod
    def _initialize_command(self, data: Path) -> Command: ...

    @property
    @abstractmethod
    def _daemon(self) -> Path: ...

    @property
    def socket(self) -> Path:
        return self.folder / "socket"

    def database(self, name: str = "mysql") -> MySqlDatabase:
        account = (self.host, self.port, self.user, self.password)
        return MySqlDatabase(*account, name, self.flavor, self.home / "bin", self.folder)

    @contextlib.contextmanager
    def temporary_database(self, options: str = "") -> Iterator[MySqlDatabase]:
        """An empty database. options go to CREATE DATABASE.

        The log is the whole server's, so every database made in the meantime is dropped with it.
        """
        name = f"db{next(self._database_numbers)}"
        earlier = self._database_names()
        self.database().query(f"CREATE DATABASE {name} {options}")
        try:
            yield self.database(name)
        finally:
            for made in self._database_names() - earlier:
                self.database().query(
                    "SET foreign_key_checks = 0, lock_wait_timeout = 10;"
                    f" DROP DATABASE `{made.replace('`', '``')}`"
                )

    def _database_names(self) -> set[str]:
        return {name for (name,) in self.database().query("SHOW DATABASES")}

    def _prepare(self) -> None:
        if self.home not in self._empty_data:
            empty = tempfile.TemporaryDirectory(prefix=f"rowcast-{self.name}-empty-")
            self._spawn(self._initialize_command(Path(empty.name))).succeed()
            # Without this file, each copy makes up a server_uuid of its own.
            Path(empty.name, "auto.cnf").unlink(missing_ok=True)
            self._empty_data[self.home] = empty
        shutil.copytree(self._empty_data[self.home].name, self.folder / "data")
        (self.folder / "init.sql").write_text(
            "SET sql_log_bin = 0;\n"
            f"CREATE USER IF NOT EXISTS {self.user} IDENTIFIED BY '{self.password}';\n"
            f"GRANT ALL ON *.* TO {self.user} WITH GRANT OPTION;\n"
            "DROP USER IF EXISTS root@localhost, root@'127.0.0.1', root@'::1';\n"
        )

    def _command(self) -> Command:
        places: Properties = {
            "datadir": str(self.folder / "data"),
            "tmpdir": str(self.folder),
            "socket": str(self.socket),
            "init_file": str(self.folder / "init.sql"),
            "bind_address": self.host,
            "port": self.port,
        }
        settings = as_strings({**places, **_SETTINGS, **self.settings})
        return [*self._daemon_command(), *(f"--{k}={v}" for k, v in settings.items())]

    def _daemon_command(self) -> Command:
        return [self._daemon, "--no-defaults", f"--basedir={self.home}", *_AS_ROOT]

    def _is_ready(self) -> bool:
        try:
            return bool(self.database().value("SELECT true"))
        except pymysql.OperationalError:
            return False


class MySql(BinlogServer):
    name = "mysql"
    flavor = MYSQL

    def __init__(
        self, settings: Properties | None = None, home: Path | None = None, *, gtids: bool = True
    ) -> None:
        own: Properties = {
            "gtid_mode": "ON" if gtids else "OFF",
            "enforce_gtid_consistency": "ON" if gtids else "OFF",
            "mysqlx": "OFF",
            "innodb_redo_log_capacity": "16M",
            "innodb_doublewrite": "OFF",
        }
        super().__init__({**own, **(settings or {})}, home or installed("mysql84"))

    @property
    def _daemon(self) -> Path:
        return self.home / "bin/mysqld"

    def _initialize_command(self, data: Path) -> Command:
        quick = ["--innodb-redo-log-capacity=16M", "--innodb-doublewrite=OFF"]
        quick += ["--innodb-flush-method=nosync"]
        return [*self._daemon_command(), "--initialize-insecure", f"--datadir={data}", *quick]


class MariaDb(BinlogServer):
    """It always writes GTIDs."""

    name = "mariadb"
    flavor = MARIADB

    def __init__(self, settings: Properties | None = None, home: Path = Path("/usr")) -> None:
        super().__init__({"innodb_log_file_size": "16M", **(settings or {})}, home)

    @property
    def _daemon(self) -> Path:
        debian = self.home / "sbin/mariadbd"
        return debian if debian.exists() else self.home / "bin/mariadbd"

    def _initialize_command(self, data: Path) -> Command:
        return [
            self.home / "bin/mariadb-install-db",
            "--no-defaults",
            f"--basedir={self.home}",
            f"--datadir={data}",
            "--auth-root-authentication-method=normal",
            "--skip-name-resolve",
            "--skip-test-db",
            "--innodb-log-file-size=16M",
        ]


# By the name of each one's fixture.
BINLOG_SERVERS: dict[str, Callable[[], BinlogServer]] = {
    "mysql": MySql,
    "mysql_no_gtid": lambda: MySql(gtids=False),
    "mysql9": lambda: MySql(home=installed("mysql9")),
    "mariadb": MariaDb,
}

"""A throwaway PostgreSQL cluster that can load the plugin straight from the build."""

import contextlib
import itertools
import os
import re
import secrets
import shutil
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import psycopg

from harness.paths import ROOT, built
from harness.postgres_database import READER, SETUP_SCRIPT, PostgresDatabase
from harness.process import Command
from harness.properties import Properties, as_strings
from harness.server import Server
from harness.waiting import wait_until

_CRASH = re.compile(r"^.*(was terminated by signal|PANIC:|TRAP:|; reinitializing).*$", re.MULTILINE)


def default_bindir() -> Path:
    command = [os.environ.get("PG_CONFIG", "pg_config"), "--bindir"]
    return Path(subprocess.check_output(command, text=True).strip())


class Postgres(Server):
    name = "postgres"
    refuses_root = True
    stop_signal = signal.SIGINT
    abort_signal = signal.SIGQUIT

    def __init__(
        self, settings: Properties | None = None, bindir: Path | None = None, *, plugin: bool = True
    ) -> None:
        super().__init__()
        self.bindir = bindir or default_bindir()
        self.major = int(re.findall(r"\d+", self._ask_postgres("--version"))[0])
        self.user = "postgres"
        self.password = secrets.token_hex(8)
        # Read at each start, so a test can change them and restart.
        self.settings = dict(settings or {})
        self._plugin = built(f"pg{self.major}/rowcast.so") if plugin else None
        self._database_numbers = itertools.count(1)
        self._log_checked = 0

    def __enter__(self) -> Self:
        super().__enter__()
        try:
            # A copy of another server has it already.
            if not self.database().value("SELECT to_regrole(%s)", READER):
                self._admit_reader("postgres")
                self._admit_reader("template1")
        except BaseException:
            self.__exit__()
            raise
        return self

    def database(self, name: str = "postgres") -> PostgresDatabase:
        return PostgresDatabase(self.host, self.port, self.user, self.password, name, self.bindir)

    @contextlib.contextmanager
    def temporary_database(self, options: str = "") -> Iterator[PostgresDatabase]:
        """An empty database, dropped with its slots at the end. options go to CREATE DATABASE."""
        name = f"db{next(self._database_numbers)}"
        self.database().query(f"CREATE DATABASE {name} {options}")
        try:
            if "template0" in options:
                self._admit_reader(name)
            yield self.database(name)
        finally:
            wait_until(lambda: self._try_drop(name), f"the readers of {name} to leave")

    def assert_no_crash(self) -> None:
        """Fail if a backend has crashed since the last call."""
        log = self.log
        crash = _CRASH.search(log, self._log_checked)
        self._log_checked = len(log)
        if crash:
            context = log[max(0, crash.start() - 2000) : crash.end() + 1000]
            raise AssertionError(f"a PostgreSQL backend crashed:\n{context}")

    def _admit_reader(self, database: str) -> None:
        self.database(database).execute(
            f"{SETUP_SCRIPT.read_text()} ALTER ROLE {READER} PASSWORD '{self.password}';",
            reads="on" if self._plugin else "off",
        )

    def _try_drop(self, name: str) -> bool:
        try:
            # FORCE ends sessions, but refuses while a slot is in use.
            self.database().query(
                "SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots"
                " WHERE database = %s AND active",
                name,
            )
            self.database().query(f"DROP DATABASE {name} WITH (FORCE)")
        except psycopg.OperationalError:
            return False
        return True

    def _ask_postgres(self, option: str) -> str:
        return subprocess.check_output([self.bindir / "postgres", option], text=True)

    def _share_folder(self) -> Path:
        command: Command = [self.bindir / "pg_config", "--sharedir"]
        return self.folder / subprocess.check_output(command, text=True).strip().lstrip("/")

    def _prepare(self) -> None:
        if self._plugin:
            shutil.copyfile(self._plugin, self.folder / "rowcast.so")
            (self.folder / "rowcast.so").chmod(0o755)
            shutil.copytree(ROOT / "sql", self._share_folder() / "extension")
        self._create_data()

    def _create_data(self) -> None:
        (self.folder / "password").write_text(self.password)
        (self.folder / "password").chmod(0o644)
        options = ["--no-sync", "--encoding=UTF8", "--locale=C", "--auth=scram-sha-256"]
        account = [f"--username={self.user}", "--pwfile=password"]
        self._spawn([self.bindir / "initdb", "--pgdata=data", *options, *account]).succeed()

    def _command(self) -> Command:
        settings: dict[str, str | int | bool] = {
            "listen_addresses": self.host,
            "port": self.port,
            "unix_socket_directories": str(self.folder),
            "wal_level": "logical",
            "max_replication_slots": 40,
            "max_wal_senders": 40,
            "fsync": False,
            "timezone": "UTC",
            "dynamic_library_path": f"{self.folder}:$libdir",
        }
        # Older minor releases refuse to start with a setting that they do not know.
        if self._knows("output_plugin_libraries"):
            settings["output_plugin_libraries"] = "pgoutput,test_decoding,rowcast"
        # Before 18, only Debian's servers can find an extension outside their installation.
        if self._knows("extension_control_path"):
            settings["extension_control_path"] = f"{self._share_folder()}:$system"
        elif self._knows("extension_destdir"):
            settings["extension_destdir"] = str(self.folder)
        options = [f"--{k}={v}" for k, v in as_strings(settings | self.settings).items()]
        # `make test-sanitized` puts the sanitizers' library into the server.
        preload = f"LD_PRELOAD={os.environ.get('ROWCAST_POSTGRES_PRELOAD', '')}"
        return ["env", preload, self.bindir / "postgres", "-D", "data", *options]

    def _knows(self, setting: str) -> bool:
        return setting in (self.folder / "data/postgresql.conf").read_text()

    def _is_ready(self) -> bool:
        try:
            return bool(self.database().value("SELECT true"))
        except psycopg.OperationalError:
            return False

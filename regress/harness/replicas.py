"""Servers that follow another one, or that start from a copy of its data."""

import contextlib
import functools
from typing import Self

import pymysql

from harness.mysql import BinlogServer, MariaDb, MySql
from harness.postgres import Postgres
from harness.properties import Properties
from harness.waiting import wait_until


class _Descendant(Postgres):
    def __init__(self, origin: Postgres, settings: Properties | None = None) -> None:
        super().__init__({**origin.settings, **(settings or {})}, origin.bindir)
        self.origin = origin
        self.password = origin.password


class PostgresCopy(_Descendant):
    """Has the origin's files, slots and all, which are copied while the origin is stopped."""

    def restore_to(self, lsn: str) -> None:
        """Replay the origin's log up to there, and go on from it on a new timeline."""
        self.settings |= {
            "restore_command": f"cp {self.origin.folder}/data/pg_wal/%f %p",
            "recovery_target_lsn": lsn,
            "recovery_target_inclusive": False,
            "recovery_target_action": "promote",
        }
        (self.folder / "data/recovery.signal").touch()
        self.start()
        wait_until(lambda: not self.database().value("SELECT pg_is_in_recovery()"), "the restore")

    def __enter__(self) -> Self:
        """It is not started, since that would already write a log of its own."""
        self._make_folder()
        return self

    def _create_data(self) -> None:
        was_running = self.origin.process.running
        self.origin.stop()
        self._spawn(["cp", "-a", self.origin.folder / "data", "data"]).succeed()
        if was_running:
            self.origin.start()


class PostgresStandby(_Descendant):
    SLOT = "standby"

    def __init__(self, primary: Postgres, settings: Properties | None = None) -> None:
        super().__init__(primary, {"hot_standby_feedback": True, **(settings or {})})

    def await_replay(self) -> None:
        """Of all that the primary has logged so far."""
        end = self.origin.database().value("SELECT pg_current_wal_flush_lsn()::text")
        replayed = "SELECT pg_last_wal_replay_lsn() >= %s::pg_lsn"
        wait_until(lambda: self.database().value(replayed, end), f"the replay of {end}")

    def promote(self) -> None:
        assert self.database().value("SELECT pg_promote()")

    def _create_data(self) -> None:
        primary = self.origin
        source = f"host={primary.host} port={primary.port} dbname=postgres"
        account = f"user={primary.user} password={primary.password}"
        self._spawn(
            [
                self.bindir / "pg_basebackup",
                f"--dbname={source} {account}",
                *("--pgdata=data", "--checkpoint=fast", "--no-sync", "--no-manifest"),
                *("--write-recovery-conf", "--create-slot", f"--slot={self.SLOT}"),
            ]
        ).succeed()


class Replication:
    """Two servers, of which one follows the other by GTID. Neither is started."""

    def __init__(self, flavor: type[MySql] | type[MariaDb]) -> None:
        settings = {"log_slave_updates": True, "performance_schema": False}
        self.source: BinlogServer = flavor({**settings, "server_id": 1})
        self.replica: BinlogServer = flavor({**settings, "server_id": 2})
        self.replica.password = self.source.password
        self._is_mariadb = flavor is MariaDb

    def start_afresh(self, database: str) -> None:
        """With empty logs, and no tables in that database."""
        source = self.source
        if not source.process.running:
            source.start()
        self.detach()
        reset = (
            "RESET MASTER; SET GLOBAL gtid_slave_pos = ''"
            if self._is_mariadb
            else "RESET BINARY LOGS AND GTIDS"
        )
        for server in (source, self.replica):
            wait_until(functools.partial(_end_dumps, server), "the binlog's readers to leave")
            server.database().query(
                f"DROP DATABASE IF EXISTS {database}; CREATE DATABASE {database}; {reset}"
            )
        self.replica.database().query(
            "CHANGE MASTER TO MASTER_HOST = %s, MASTER_PORT = %s, MASTER_USER = %s,"
            " MASTER_PASSWORD = %s, MASTER_USE_GTID = slave_pos; START REPLICA"
            if self._is_mariadb
            else "CHANGE REPLICATION SOURCE TO SOURCE_HOST = %s, SOURCE_PORT = %s,"
            " SOURCE_USER = %s, SOURCE_PASSWORD = %s, SOURCE_AUTO_POSITION = 1,"
            " GET_SOURCE_PUBLIC_KEY = 1; START REPLICA",
            *(source.host, source.port, source.user, source.password),
        )

    def await_replica(self) -> None:
        """Until it has applied all that the source has logged so far."""
        logged, wait = (
            ("gtid_binlog_pos", "MASTER_GTID_WAIT")
            if self._is_mariadb
            else ("gtid_executed", "WAIT_FOR_EXECUTED_GTID_SET")
        )
        gtids = self.source.database().value(f"SELECT @@GLOBAL.{logged}")
        applied = f"SELECT {wait}(%s, 1) = 0"
        wait_until(lambda: self.replica.database().value(applied, gtids), f"{gtids} to be applied")

    def detach(self) -> None:
        self.replica.database().query("STOP REPLICA; RESET REPLICA ALL")


def _end_dumps(server: BinlogServer) -> bool:
    """Returns whether there was none."""
    dumps = "SELECT id FROM information_schema.processlist WHERE command LIKE 'Binlog%'"
    threads = server.database().query(dumps)
    for (thread,) in threads:
        with contextlib.suppress(pymysql.OperationalError):  # it has ended by itself
            server.database().query(f"KILL {thread}")
    return not threads

"""The server's own view of its log."""

import os
import subprocess

from harness.mysql_database import MySqlDatabase
from harness.waiting import wait_until


def shown_by_mysqlbinlog(database: MySqlDatabase, start: tuple[str, int]) -> str:
    command = database.mysqlbinlog_command(start)
    return subprocess.check_output(command, env=os.environ | database.env).decode(errors="replace")


def reset_log(database: MySqlDatabase) -> None:
    database.query("RESET MASTER" if database.is_mariadb else "RESET BINARY LOGS AND GTIDS")


def purge_log(database: MySqlDatabase) -> None:
    """Leaves only a new file."""
    database.query("FLUSH BINARY LOGS")
    newest, _ = database.log_end()

    # A server keeps a file while it has a reader, or while crash recovery needs it.
    def purged() -> bool:
        return len(database.query("PURGE BINARY LOGS TO %s; SHOW BINARY LOGS", newest)) == 1

    wait_until(purged, "the purge")

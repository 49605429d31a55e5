"""Writes the pages."""

import contextlib

from harness.mysql import BINLOG_SERVERS, BinlogServer
from harness.paths import installed
from harness.postgres import Postgres
from pages import column_types, differences


def main() -> None:
    differences.PAGE.write_text(differences.text())
    with contextlib.ExitStack() as running:

        def start(name: str) -> Postgres | BinlogServer:
            if name in BINLOG_SERVERS:
                return running.enter_context(BINLOG_SERVERS[name]())
            bindir = installed("pg18/bin") if name == "postgres18" else None
            return running.enter_context(Postgres(bindir=bindir))

        column_types.PAGE.write_text(column_types.text(start))


if __name__ == "__main__":
    main()

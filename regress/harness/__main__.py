"""Runs a command beside throwaway servers, with variables that point at them."""

import argparse
import contextlib
import os
import subprocess
import sys
from pathlib import Path

from harness.connect import jdbc_sink_worker
from harness.kafka import Kafka
from harness.mysql import BinlogServer, MariaDb, MySql
from harness.paths import MissingError
from harness.postgres import Postgres
from harness.registry import Registry


def binlog_server() -> BinlogServer:
    """In the time zone that TZ names."""
    settings = {"default_time_zone": "SYSTEM"}
    try:
        return MySql(settings)
    except MissingError:
        print("MySQL needs micromamba, so MariaDB stands in for it.", file=sys.stderr)
        return MariaDb(settings)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m harness", description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="sets PGHOST, PGPORT and the rest")
    parser.add_argument("--bindir", type=Path, help="PostgreSQL's; default: from pg_config")
    parser.add_argument(
        "--kafka", action="store_true", help="sets BOOTSTRAP_SERVERS and SCHEMA_REGISTRY_URL"
    )
    parser.add_argument("--mysql", action="store_true", help="sets MYSQL_HOST and the rest")
    parser.add_argument("--jdbc-sink", action="store_true", help="with --kafka: sets CONNECT_URL")
    parser.add_argument("command", nargs="+", help="put -- before it")
    arguments = parser.parse_args()

    env = dict(os.environ)
    with contextlib.ExitStack() as servers:
        if arguments.postgres:
            postgres = servers.enter_context(Postgres(bindir=arguments.bindir))
            servers.callback(postgres.assert_no_crash)
            env |= postgres.database().env
        if arguments.mysql:
            env |= servers.enter_context(binlog_server()).database().env
        if arguments.kafka:
            kafka = servers.enter_context(Kafka())
            env["BOOTSTRAP_SERVERS"] = kafka.bootstrap_servers
            env["SCHEMA_REGISTRY_URL"] = servers.enter_context(Registry()).url
            if arguments.jdbc_sink:
                env["CONNECT_URL"] = servers.enter_context(jdbc_sink_worker(kafka)).url
        return subprocess.call(arguments.command, env=env)


if __name__ == "__main__":
    sys.exit(main())

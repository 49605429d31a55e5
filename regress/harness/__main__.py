"""Runs a command beside throwaway servers, with variables that point at them."""

import argparse
import contextlib
import os
import subprocess
import sys
from pathlib import Path

from harness.kafka import Kafka
from harness.postgres import Postgres
from harness.registry import Registry


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m harness", description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="sets PGHOST, PGPORT and the rest")
    parser.add_argument("--bindir", type=Path, help="PostgreSQL's; default: from pg_config")
    parser.add_argument(
        "--kafka", action="store_true", help="sets BOOTSTRAP_SERVERS and SCHEMA_REGISTRY_URL"
    )
    parser.add_argument("command", nargs="+", help="put -- before it")
    arguments = parser.parse_args()

    env = dict(os.environ)
    with contextlib.ExitStack() as servers:
        if arguments.postgres:
            postgres = servers.enter_context(Postgres(bindir=arguments.bindir))
            servers.callback(postgres.assert_no_crash)
            env |= postgres.database().env
        if arguments.kafka:
            env["BOOTSTRAP_SERVERS"] = servers.enter_context(Kafka()).bootstrap_servers
            env["SCHEMA_REGISTRY_URL"] = servers.enter_context(Registry()).url
        return subprocess.call(arguments.command, env=env)


if __name__ == "__main__":
    sys.exit(main())

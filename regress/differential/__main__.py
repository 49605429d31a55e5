"""Writes down what Debezium emits for each case, for use while working on Rowcast's side."""

import argparse
import itertools
import json
import sys
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path

from differential import mysql, postgres
from differential.case import Case
from differential.experiment import Experiment, Format
from harness.connect import Connect, ConnectError
from harness.kafka import Kafka
from harness.mysql import BINLOG_SERVERS, BinlogServer
from harness.paths import installed
from harness.postgres import Postgres
from harness.source import Source
from harness.topics import Record

CASES = {"postgres": postgres.CASES, "postgres18": postgres.CASES_18, **mysql.CASES}
SERVERS: dict[str, Callable[[], Postgres | BinlogServer]] = {
    "postgres": lambda: Postgres(plugin=False),
    "postgres18": lambda: Postgres(bindir=installed("pg18/bin"), plugin=False),
    **BINLOG_SERVERS,
}


def as_line(record: Record) -> str:
    fields = {**vars(record), "headers": dict(record.headers)}
    return json.dumps(fields, default=bytes.decode, ensure_ascii=False) + "\n"


def record_case(case: Case, source: Source, kafka: Kafka, connect: Connect, file: Path) -> bool:
    try:
        with Experiment(case, source, kafka) as experiment:
            experiment.start_debezium(connect)
            experiment.make_changes()
            records = experiment.debezium_records(Format.JSON_WITH_SCHEMAS)
    except (ChildProcessError, ConnectError) as error:
        print(f"{file.stem}: {error}", file=sys.stderr)
        return False
    file.write_text("".join(map(as_line, records)))
    print(f"{file.stem}: {len(records)} records", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m differential", description=__doc__)
    parser.add_argument("folder", type=Path, help="receives SERVER-CASE.jsonl")
    parser.add_argument("patterns", nargs="*", metavar="SERVER-CASE", help="globs; default: all")
    arguments = parser.parse_args()
    chosen = [
        (server, case)
        for server, cases in CASES.items()
        for case in cases
        if any(fnmatch(f"{server}-{case.name}", glob) for glob in arguments.patterns or ["*"])
    ]
    if not chosen:
        parser.error("no case matches")
    arguments.folder.mkdir(parents=True, exist_ok=True)

    all_recorded = True
    with Kafka() as kafka, Connect(kafka) as connect:
        for name, pairs in itertools.groupby(chosen, key=lambda pair: pair[0]):
            server = SERVERS[name]()
            with server:
                for _, case in pairs:
                    file = arguments.folder / f"{name}-{case.name}.jsonl"
                    with server.temporary_database() as database:
                        all_recorded &= record_case(case, database, kafka, connect, file)
    return 0 if all_recorded else 1


if __name__ == "__main__":
    sys.exit(main())

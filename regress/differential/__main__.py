"""Writes down what Debezium emits for each case, for use while working on Rowcast's side."""

import argparse
import json
import sys
from pathlib import Path

from differential import postgres
from differential.experiment import Experiment, Format
from harness.connect import Connect, ConnectError
from harness.kafka import Kafka
from harness.postgres import Postgres
from harness.topics import Record


def as_line(record: Record) -> str:
    fields = {**vars(record), "headers": dict(record.headers)}
    return json.dumps(fields, default=bytes.decode, ensure_ascii=False) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m differential", description=__doc__)
    parser.add_argument("folder", type=Path, help="receives CASE.jsonl")
    parser.add_argument("cases", nargs="*", metavar="case", help="default: all")
    arguments = parser.parse_args()
    cases = {case.name: case for case in postgres.CASES}
    if unknown := set(arguments.cases) - set(cases):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    arguments.folder.mkdir(parents=True, exist_ok=True)

    status = 0
    with Postgres(plugin=False) as server, Kafka() as kafka, Connect(kafka) as connect:
        for name in arguments.cases or cases:
            try:
                with (
                    server.temporary_database() as database,
                    Experiment(cases[name], database, kafka) as experiment,
                ):
                    experiment.start_debezium(connect, Format.JSON_WITH_SCHEMAS)
                    experiment.make_changes()
                    records = experiment.debezium_records(Format.JSON_WITH_SCHEMAS)
            except (ChildProcessError, ConnectError) as error:
                print(f"{name}: {error}", file=sys.stderr)
                status = 1
                continue
            (arguments.folder / f"{name}.jsonl").write_text("".join(map(as_line, records)))
            print(f"{name}: {len(records)} records", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())

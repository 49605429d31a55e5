"""Times how long each reader takes to deliver the same rows."""

import argparse
import contextlib
import os
import sys
from dataclasses import replace

from bench import mysql, postgres, report
from bench.contender import Contender, Run
from bench.scene import Scene, Workload

SOURCES = {"postgres": postgres.set_scene, "mysql": mysql.set_scene}
WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("bulk", rows_per_transaction=1000),
        Workload("single", rows_per_transaction=1),
        Workload("snapshot", rows_per_transaction=1000, rows=5_000_000, is_snapshot=True),
        Workload("tables", rows_per_transaction=1000, rows=10_000, is_snapshot=True, tables=1000),
    )
}


def measure(
    scene: Scene, contenders: list[Contender], workload: Workload, rows: int, repeats: int
) -> dict[str, list[Run]]:
    # Contenders take turns, so that a slow minute of the machine does not fall on one of them.
    schedule = [(c, False) for c in contenders for _ in range(c.warm_up_runs)]
    schedule += [(c, True) for n in range(repeats) for c in contenders if not (n and c.runs_once)]
    drains = [c.start_capture(f"bench{number}") for number, (c, _) in enumerate(schedule)]
    scene.write_rows(workload, rows)

    runs: dict[str, list[Run]] = {contender.name: [] for contender in contenders}
    for (contender, counts), drain in zip(schedule, drains, strict=True):
        run = drain(rows)
        if run.records != rows:
            sys.exit(f"{contender.name} delivered {run.records:,} of {rows:,} rows")
        note = "" if counts else " (warm-up)"
        print(f"{contender.name}: {run.seconds:.2f} s{note}", file=sys.stderr)
        if counts:
            runs[contender.name].append(run)
    return runs


def measure_and_report(source: str, name: str, arguments: argparse.Namespace) -> bool:
    """False if --only leaves nothing to measure on this source."""
    workload = replace(WORKLOADS[name], threads=arguments.threads)
    rows = arguments.rows or workload.rows
    with contextlib.ExitStack() as cleanup:
        scene = SOURCES[source](cleanup, workload)
        chosen = [c for c in scene.contenders if any(part in c.name for part in arguments.only)]
        if not chosen:
            names = ", ".join(contender.name for contender in scene.contenders)
            print(f"{source}: --only matches none of {names}", file=sys.stderr)
            return False
        runs = measure(scene, chosen, workload, rows, arguments.repeats)

    print(
        f"\n{scene.server_version}, {os.cpu_count()} cores: {workload.name}, {rows:,} rows,"
        f" medians of {arguments.repeats}\n"
    )
    print(report.table(chosen, runs), flush=True)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--source", choices=SOURCES, help="default: each in turn")
    parser.add_argument(
        "--workload", nargs="+", choices=WORKLOADS, default=["bulk", "snapshot", "tables"]
    )
    parser.add_argument("--threads", type=int, default=1, help="of a snapshot, on both sides")
    parser.add_argument("--rows", type=int, help="default: the workload's")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", nargs="+", default=[""], metavar="PART", help="of a name")
    arguments = parser.parse_args()
    if min(1 if arguments.rows is None else arguments.rows, arguments.repeats) < 1:
        parser.error("--rows and --repeats must be at least 1")
    sources = [arguments.source] if arguments.source else list(SOURCES)
    measured = [measure_and_report(s, w, arguments) for w in arguments.workload for s in sources]
    if not any(measured):
        parser.error("--only matches no contender")


if __name__ == "__main__":
    main()

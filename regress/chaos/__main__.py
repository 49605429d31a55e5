"""`make chaos`. See docs/chaos.md."""

import argparse
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter, defaultdict
from pathlib import Path

from chaos.checker import PROBLEMS, Verdict
from chaos.outputs import Output
from chaos.rounds import SOURCES, Chaos

DEFAULT_ROUNDS = ["postgres", "mysql", "mariadb", "mysql", "postgres"]


class Summary:
    def __init__(self) -> None:
        self.faults: Counter[str] = Counter()
        self.changes: Counter[str] = Counter()
        self.verdicts: dict[str, Verdict] = defaultdict(Verdict)
        self.disk_method = "none"

    @property
    def is_clean(self) -> bool:
        return not any(verdict.problems for verdict in self.verdicts.values())

    def add_verdict(self, source: str, output: Output, verdict: Verdict) -> None:
        self.verdicts[output.mode].add(verdict)
        for example in verdict.examples:
            print(f"  {source}, {output.mode}, {output.format}: {example}")

    def show(self) -> None:
        print(f"\n{self.faults.total():,} faults (full disks by {self.disk_method})")
        for kind, count in sorted(self.faults.items()):
            print(f"{count:>12,}  {kind}")
        print(f"\n{self.changes.total():,} changes")
        for source, count in self.changes.items():
            print(f"{count:>12,}  {source}")
        print(f"\n{'':22}" + "".join(f"{name:>14}" for name in ("records", "replayed", *PROBLEMS)))
        for mode, verdict in self.verdicts.items():
            counts = (verdict.records, verdict.replayed, *(verdict.problems[p] for p in PROBLEMS))
            print(f"{mode:22}" + "".join(f"{count:>14,}" for count in counts))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(1_000_000))
    parser.add_argument("--faults", type=int, default=500, help="at least so many, in all")
    parser.add_argument("--changes", type=int, default=5_000_000, help="at least so many, in all")
    parser.add_argument(
        "--source", nargs="+", choices=SOURCES, default=DEFAULT_ROUNDS, help="a round for each"
    )
    arguments = parser.parse_args()
    if min(arguments.faults, arguments.changes) < 1:
        parser.error("--faults and --changes must be positive")
    return arguments


def play_rounds(arguments: argparse.Namespace, logs: Path, summary: Summary) -> None:
    sources = arguments.source
    faults, changes = (-(-total // len(sources)) for total in (arguments.faults, arguments.changes))
    with Chaos(arguments.seed, logs) as chaos:
        for number, source in enumerate(sources):
            print(f"round {number + 1} of {len(sources)}: {source}", flush=True)
            # Each round on a database swaps the formats of the one before.
            avro_first = (arguments.seed + sources[:number].count(source)) % 2 == 0
            began = time.monotonic()
            with chaos.round(source, changes, avro_first=avro_first) as current:
                current.play(faults)
                played = time.monotonic()
                summary.faults += current.hits
                summary.changes[source] += current.scene.workload.count_changes()
                summary.disk_method = current.scene.disk.method
                for output, verdict in current.judge().items():
                    summary.add_verdict(source, output, verdict)
            print(f"  ran for {played - began:.0f} s, checked in {time.monotonic() - played:.0f} s")


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logs = Path(tempfile.mkdtemp(prefix="rowcast-chaos-"))
    print(f"seed {arguments.seed}, logs in {logs}")
    summary = Summary()
    try:
        play_rounds(arguments, logs, summary)
        passed = summary.is_clean
    except (Exception, KeyboardInterrupt):
        traceback.print_exc()
        passed = False
    summary.show()
    if passed:
        shutil.rmtree(logs)
        print(f"\nPassed with seed {arguments.seed}.")
    else:
        print(f"\nFAILED with seed {arguments.seed}. The logs are kept in {logs}.")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())

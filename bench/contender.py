"""What is measured, and what the measurements are held against."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.process import Command, Process

# No drain of a sensible size comes near this; it only ends a hang.
TIMEOUT = 1800.0

# In memory: Rowcast syncs a file and its peers do not, so a disk would be what is timed.
OUTPUT_FOLDER = Path("/dev/shm")


@dataclass(frozen=True)
class Run:
    seconds: float
    records: int
    peak_resident_bytes: int | None = None


Drain = Callable[[int], Run]


@dataclass(frozen=True)
class Contender:
    name: str
    # Called before the rows are written, with a name for the reader: starts a capture. Its result
    # is called afterwards, with the number of rows, and drains the backlog against the clock.
    start_capture: Callable[[str], Drain]
    baselines: tuple[str, ...] = ()  # It is held against the quickest of them.
    target_ratio: float | None = None
    warm_up_runs: int = 0
    runs_once: bool = False


def time_process(launch: Callable[[], Process]) -> tuple[Process, float, int]:
    """The finished process, its seconds from launch to exit, and its peak resident bytes."""
    started = time.perf_counter()
    peak = 0
    with launch() as process:
        while process.running and time.perf_counter() - started < TIMEOUT:
            peak = max(peak, process.peak_resident_bytes())
            time.sleep(0.005)
        seconds = time.perf_counter() - started
        return process.succeed(timeout=0), seconds, peak


def time_command(command: Command, env: dict[str, str], count: Callable[[Path], int]) -> Run:
    """`count` is given the command's standard output."""
    with tempfile.TemporaryDirectory(prefix="rowcast-bench-", dir=OUTPUT_FOLDER) as folder:
        file, log = Path(folder, "output"), Path(folder, "log")
        _, seconds, _ = time_process(lambda: Process(command, log, output=file, env=env))
        return Run(seconds, count(file))

"""Watching the memory of a process."""

import re
import time
from collections.abc import Callable
from pathlib import Path

from harness.process import Process
from harness.relay import Relay

MEGABYTE = 1 << 20


def _counter(pid: int, file: str, name: str) -> int:
    return int(re.findall(rf"{name}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text())[0])


def memory(pid: int, kind: str) -> int:
    return _counter(pid, "status", kind) * 1024


def bytes_written(process: Process) -> int:
    return _counter(process.pid, "io", "wchar")


def start_discarding(relay: Relay) -> Process:
    """Starts a run whose frames go nowhere."""
    relay.config["offset.flush.interval.ms"] = 50
    running = relay.launch("--output", "-", output=Path("/dev/null"))
    running.wait_for_log("streaming from")
    return running


class Peaks:
    """The most private memory that each named process is seen to have."""

    def __init__(self, **pids: int) -> None:
        self._pids = pids

    def until(self, running: Process, is_done: Callable[[], bool]) -> dict[str, int]:
        peaks = dict.fromkeys(self._pids, 0)

        def look() -> bool:
            done = is_done()
            for _ in range(10):
                for name, pid in self._pids.items():
                    peaks[name] = max(peaks[name], memory(pid, "RssAnon"))
                time.sleep(0.02)
            return done

        running.wait_until(look, "the changes to be read", timeout=3000)
        return peaks


def assert_flat(early: list[dict[str, int]], late: list[dict[str, int]], slack: int) -> None:
    for name in early[0]:
        first, then = ([peaks[name] for peaks in rounds] for rounds in (early, late))
        print(name, "in kB:", *(size // 1024 for size in first + then))
        assert max(then) < max(first) + slack, name

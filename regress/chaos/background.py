"""Threads that repeat a step, and whose failure ends the run."""

import threading
from collections.abc import Callable
from typing import TypeVar

from harness.waiting import wait_until

T = TypeVar("T")

# A connector may have a whole round's changes to catch up with.
PATIENCE = 300.0


class Background:
    def __init__(self) -> None:
        self._failures: list[BaseException] = []
        self._is_over = threading.Event()
        self._threads: list[threading.Thread] = []

    def start(self, task: Callable[[], None]) -> threading.Thread:
        def run() -> None:
            try:
                task()
            except BaseException as failure:
                self._failures.append(failure)

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        self._threads.append(thread)
        return thread

    def pause(self, seconds: float) -> None:
        """Sleep, but raise if any thread has failed or the run is over."""
        if self._is_over.wait(seconds):
            raise InterruptedError("the run is over")
        if self._failures:
            raise self._failures[0]

    def wait_until(self, probe: Callable[[], T | None], what: str, timeout: float = PATIENCE) -> T:
        def probe_unless_failed() -> T | None:
            self.pause(0)
            return probe()

        return wait_until(probe_unless_failed, what, timeout)

    def stop(self) -> None:
        self._is_over.set()
        for thread in self._threads:
            thread.join(timeout=2)

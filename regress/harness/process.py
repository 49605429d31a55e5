"""A child process whose output goes to files."""

import contextlib
import os
import select
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self, TypeVar

from harness.waiting import PATIENCE, wait_until

T = TypeVar("T")
Command = Sequence[str | Path]


class Process:
    """Starts at once. As a context manager it kills what is still running at the end."""

    def __init__(
        self,
        command: Command,
        log: Path,
        *,
        output: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self._log = log
        self.output = output or log
        with log.open("ab") as stderr, self.output.open("ab") as stdout:
            self._log_start = stderr.tell()
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                cwd=log.parent,
                env={**os.environ, **(env or {})},
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def name(self) -> str:
        return self._log.stem

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    @property
    def status(self) -> int | None:
        return self._child.poll()

    @property
    def stdout(self) -> bytes:
        return self.output.read_bytes()

    @property
    def stderr(self) -> str:
        return self._log.read_bytes()[self._log_start :].decode(errors="replace")

    def peak_resident_bytes(self) -> int:
        """The high-water mark so far, or 0 once the process has gone."""
        try:
            status = Path(f"/proc/{self.pid}/status").read_text()
        except OSError:
            return 0
        _, found, rest = status.partition("VmHWM:")
        return int(rest.split()[0]) * 1024 if found else 0

    def wait(self, timeout: float = PATIENCE) -> int:
        try:
            return self._child.wait(timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            raise TimeoutError(self.report(f"still ran after {timeout:g} s")) from None

    def succeed(self, timeout: float = PATIENCE) -> Self:
        """Wait for the end, and raise with the log unless the status is 0."""
        if status := self.wait(timeout):
            raise ChildProcessError(self.report(f"exited with status {status}"))
        return self

    def wait_until(self, probe: Callable[[], T | None], what: str, timeout: float = PATIENCE) -> T:
        """Like waiting.wait_until, but give up as soon as the process ends."""

        def probe_while_running() -> T | None:
            was_running = self.running
            result = probe()
            if not result and not was_running:
                raise ChildProcessError(self.report(f"exited ({self.status}) before {what}"))
            return result

        try:
            return wait_until(probe_while_running, what, timeout)
        except TimeoutError as error:
            raise TimeoutError(self.report(str(error))) from None

    def wait_for_log(self, text: str) -> None:
        self.wait_until(lambda: text in self.stderr, f"the log line {text!r}")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self._child.send_signal(how)
        return self.wait()

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()

    def send(self, signal_number: signal.Signals) -> bool:
        """Returns whether it was still running."""
        was_running = self.running
        self._child.send_signal(signal_number)
        return was_running

    @contextlib.contextmanager
    def frozen(self) -> Iterator[bool]:
        """Stops it and its children meanwhile. Gives whether it was still running."""
        was_running = self.send(signal.SIGSTOP)
        with self._signalled_children(signal.SIGSTOP) as children:
            try:
                yield was_running
            finally:
                _signal_all(children, signal.SIGCONT)
                self.send(signal.SIGCONT)

    def kill_with_children(self) -> None:
        # Stopped first, or it would start more of them.
        self.send(signal.SIGSTOP)
        with self._signalled_children(signal.SIGKILL) as children:
            self.kill()
            for child in children:
                ending = select.poll()
                ending.register(child)
                ending.poll()

    @contextlib.contextmanager
    def _signalled_children(self, signal_number: signal.Signals) -> Iterator[list[int]]:
        """Gives a descriptor for each, which unlike an id cannot come to mean another process."""
        children = []
        for entry in Path("/proc").iterdir() if self.running else ():
            with contextlib.suppress(OSError, ValueError):
                pid = int(entry.name)
                if f"\nPPid:\t{self.pid}\n".encode() in (entry / "status").read_bytes():
                    children.append(os.pidfd_open(pid))
        try:
            _signal_all(children, signal_number)
            yield children
        finally:
            for child in children:
                os.close(child)

    def report(self, problem: str) -> str:
        return f"{self.name}: {problem}. Its log ends:\n{self.stderr[-4000:]}"


def _signal_all(descriptors: list[int], signal_number: signal.Signals) -> None:
    for descriptor in descriptors:
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(descriptor, signal_number)

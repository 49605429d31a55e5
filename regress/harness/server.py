"""What all throwaway servers share: a loopback port, a private folder and a bounded life."""

import os
import pwd
import shutil
import signal
import socket
import tempfile
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

from harness.process import Command, Process

HOST = "127.0.0.1"

_ports_given: set[int] = set()


def free_port() -> int:
    while True:
        with socket.socket() as probe:
            probe.bind((HOST, 0))
            port: int = probe.getsockname()[1]
        # A server that is stopped, or not started yet, still owns its port.
        if port not in _ports_given:
            _ports_given.add(port)
            return port


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Server(ABC):
    """Runs inside a `with` block, where stop and start keep its data and its port."""

    name: str
    folder: Path
    process: Process
    refuses_root = False
    stop_signal = signal.SIGTERM
    abort_signal = signal.SIGKILL

    def __init__(self) -> None:
        self.host = HOST
        self.port = free_port()

    @abstractmethod
    def _prepare(self) -> None:
        """Fill the empty folder."""

    @abstractmethod
    def _command(self) -> Command: ...

    @abstractmethod
    def _is_ready(self) -> bool: ...

    def __enter__(self) -> Self:
        self._make_folder()
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if hasattr(self, "process"):
            self.abort()
        shutil.rmtree(self.folder)

    @property
    def log(self) -> str:
        """All that the server has logged, across restarts."""
        return self._log_file.read_text(errors="replace")

    def start(self) -> None:
        self.process = self._spawn(self._command())
        self.process.wait_until(self._is_ready, f"{self.name} to answer")

    def stop(self) -> None:
        self.process.stop(self.stop_signal)

    def abort(self) -> None:
        """Stop as a crash would."""
        self.process.stop(self.abort_signal)

    def restart(self) -> None:
        self.stop()
        self.start()

    def _make_folder(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=f"rowcast-{self.name}-"))
        try:
            if account := self._account():
                os.chown(self.folder, account.pw_uid, account.pw_gid)
            self._prepare()
        except BaseException:
            shutil.rmtree(self.folder)
            raise

    @property
    def _log_file(self) -> Path:
        return self.folder / f"{self.name}.log"

    def _account(self) -> pwd.struct_passwd | None:
        return pwd.getpwnam("nobody") if self.refuses_root and os.geteuid() == 0 else None

    def _spawn(self, command: Command) -> Process:
        # The death signal keeps a server from outliving a test run that was killed.
        wrapper = ["setpriv", f"--pdeathsig={self.abort_signal.name}"]
        if account := self._account():
            wrapper += [f"--reuid={account.pw_uid}", f"--regid={account.pw_gid}", "--clear-groups"]
        return Process([*wrapper, *command], self._log_file)

"""A folder for output that can run out of room."""

import contextlib
import resource
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from harness.waiting import wait_until

_ROOMY = "50%"
_SLACK = 1 << 16


class Disk:
    """A tmpfs where one may be mounted. Otherwise a limit on the size of files stands in for it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __enter__(self) -> Self:
        self.folder.mkdir()
        self._is_mounted = self._mount(f"size={_ROOMY}")
        self.method = "tmpfs" if self._is_mounted else "RLIMIT_FSIZE"
        self.complaint = "No space left" if self._is_mounted else "File too large"
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_mounted:
            subprocess.run(["umount", "--lazy", self.folder], check=True)

    @contextlib.contextmanager
    def full(self, writer_pid: int) -> Iterator[None]:
        if self._is_mounted:
            # A tmpfs cannot shrink below its contents, which may just have grown.
            wait_until(
                lambda: self._resize(shutil.disk_usage(self.folder).used + _SLACK), "a full disk"
            )
        else:
            _limit_files(writer_pid, _SLACK)
        try:
            yield
        finally:
            if self._is_mounted:
                self._resize(_ROOMY)
            else:
                _limit_files(writer_pid, resource.RLIM_INFINITY)

    def _resize(self, size: int | str) -> bool:
        return self._mount(f"remount,size={size}")

    def _mount(self, options: str) -> bool:
        command = ["mount", "-t", "tmpfs", "-o", options, "tmpfs", str(self.folder)]
        return subprocess.run(command, capture_output=True, check=False).returncode == 0


def _limit_files(pid: int, size: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

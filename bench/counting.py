"""Counting the records in an output that may be larger than is polite to hold in memory."""

import functools
import subprocess
from pathlib import Path

from harness.paths import built


def count_lines(file: Path, opening: bytes) -> int:
    with file.open("rb") as lines:
        return sum(line.startswith(opening) for line in lines)


def count_json_records(file: Path) -> int:
    return count_lines(file, b"{")


def count_framed_records(program: str, file: Path) -> int:
    with subprocess.Popen([built(program), "cat", file], stdout=subprocess.PIPE) as cat:
        assert cat.stdout
        chunks = iter(functools.partial(cat.stdout.read, 1 << 20), b"")
        count = sum(chunk.count(b"\n") for chunk in chunks)
    if cat.returncode:
        raise ChildProcessError(f"{program} cat exited with status {cat.returncode}")
    return count

"""Where the tree, the build and the downloaded servers are."""

import functools
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ROWCAST_BUILD", ROOT / "build")).resolve()


class MissingError(Exception):
    """Something has to be built or installed first."""


@functools.cache
def cache() -> Path:
    command = [str(ROOT / "regress/install.sh"), "--print-cache"]
    return Path(subprocess.check_output(command, text=True).strip())


def built(name: str) -> Path:
    return _existing(BUILD / name, "make")


def installed(name: str, group: str = "test") -> Path:
    return _existing(cache() / name, f"regress/install.sh {group}")


def _existing(path: Path, remedy: str) -> Path:
    if not path.exists():
        raise MissingError(f"{path} is missing: run `{remedy}`")
    return path

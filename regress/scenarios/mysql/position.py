"""The position that a sidecar stores for standard output."""

import json
from pathlib import Path
from typing import Any

from harness.relay import Relay


def position_file(sidecar: Relay) -> Path:
    return sidecar.folder / "rowcast" / f"{sidecar.config['name']}.json"


def stored_position(sidecar: Relay) -> Any:
    return json.loads(position_file(sidecar).read_text())["source"]

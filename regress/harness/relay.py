"""Running a Rowcast program with one config."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

from harness.paths import built
from harness.process import Process
from harness.properties import Properties, as_strings
from harness.waiting import PATIENCE


class Relay:
    """Inside a `with` block, which kills whatever is left running and removes the files."""

    def __init__(self, program: str, config: Properties, files_in: Path | None = None) -> None:
        self._files_in = files_in
        self.program = built(program)
        # Written out at each launch, so a test can change it between runs.
        self.config = dict(config)
        self._launched: list[Process] = []

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(prefix="rowcast-relay-", dir=self._files_in)
        self.folder = Path(self._folder.name)
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._launched:
            process.kill()
        self._folder.cleanup()

    def launch(self, *arguments: str, command: str = "run", output: Path | None = None) -> Process:
        """Start `PROGRAM COMMAND CONFIG ARGUMENTS` and return at once."""
        stem = self.folder / f"{self.program.name}-{len(self._launched)}"
        config_file = stem.with_suffix(".json")
        config_file.write_text(json.dumps(as_strings(self.config)))
        process = Process(
            [self.program, command, config_file, *arguments],
            stem.with_suffix(".log"),
            output=output or stem.with_suffix(".out"),
            # Keeps the default position file out of the user's home.
            env={"XDG_STATE_HOME": str(self.folder)},
        )
        self._launched.append(process)
        return process

    def start(self, *arguments: str) -> Process:
        """Start `run`, and return once it is streaming."""
        process = self.launch(*arguments)
        process.wait_for_log("streaming from")
        return process

    def catch_up(self, *arguments: str, timeout: float = PATIENCE) -> Process:
        """Deliver all that is committed, or raise. The first call starts the capture."""
        return self.launch("--until-caught-up", *arguments).succeed(timeout)

    def catch_up_as_json(self, *arguments: str) -> list[Any]:
        """Catch up to standard output, and return the records."""
        return json_lines(self.catch_up("--output", "-", "--format", "json", *arguments).stdout)


def cat(program: str, frames: bytes, *arguments: str) -> bytes:
    done = subprocess.run(
        [built(program), "cat", *arguments, "-"], input=frames, capture_output=True, check=False
    )
    if done.returncode:
        raise ChildProcessError(f"cat exited with {done.returncode}: {done.stderr.decode()}")
    return done.stdout


def json_lines(output: bytes) -> list[Any]:
    return [json.loads(line) for line in output.splitlines() if line]

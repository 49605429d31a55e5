"""Reading an output folder as another program would."""

import json
from pathlib import Path
from typing import Any

import fastavro

from harness.relay import json_lines

BEADS = "CREATE TABLE beads (id int PRIMARY KEY, pad varchar(400));"


def read_file(path: Path) -> list[Any]:
    """Its values. It fails on a file that is not whole."""
    if path.suffix == ".jsonl":
        assert path.read_bytes().endswith(b"\n")
        return [line["value"] for line in json_lines(path.read_bytes())]
    with path.open("rb") as file:
        return list(fastavro.reader(file))


class Output:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.flags = ("--output", str(path))

    def files(self, topic_end: str = "beads") -> list[Path]:
        return sorted(self.path.glob(f"[!.]*{topic_end}/*"))

    def values(self, topic_end: str = "beads") -> list[Any]:
        return [value for path in self.files(topic_end) for value in read_file(path)]

    def ids(self) -> list[int]:
        return [value["after"]["id"] for value in self.values()]

    @property
    def work(self) -> Path:
        [work] = (self.path / ".rowcast/work").iterdir()
        return work

    def drafts(self) -> list[Path]:
        return sorted(self.work.glob("2*.part"))

    def state(self) -> Any:
        return json.loads((self.work / "state.json").read_text())

    def has_stored(self, topic_end: str = "beads") -> bool:
        """Whether the position covers a record that is not published yet."""
        try:
            return any(file["topic"].endswith(topic_end) for file in self.state()["files"])
        except FileNotFoundError:  # a claim has just renamed the working folder
            return False

    def contents(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}

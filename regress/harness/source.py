"""What the differential tests and the benchmarks need from a database of any kind."""

from collections.abc import Callable
from typing import Protocol

from harness.connect import Offset
from harness.properties import Properties


class Source(Protocol):
    @property
    def program(self) -> str:
        """The Rowcast program that reads this kind of database."""

    def execute(self, script: str) -> None:
        """Run the statements, each in its own transaction unless the script says otherwise."""

    def connector_config(self, name: str) -> Properties:
        """Debezium's properties for a reader, and a topic prefix, of this name."""

    def is_streaming(self, name: str) -> bool:
        """Whether the reader of this name is following the log."""

    def prepare_markers(self, config: Properties) -> Properties:
        """Create the marker table, and return config with its lists widened to capture it."""

    def write_marker(self) -> Callable[[Offset], bool]:
        """Commit a marker row, and return a test of whether a Debezium offset has reached it."""

"""What the differential tests and the benchmarks need from a database of any kind."""

from collections.abc import Callable, Mapping
from typing import Protocol

from harness.connect import Offset
from harness.properties import Properties


class Source(Protocol):
    @property
    def program(self) -> str:
        """The Rowcast program that reads this kind of database."""

    @property
    def log_describes_tables(self) -> bool:
        """Whether Rowcast knows all about a table as it was, however late it reads a change."""

    def execute(self, script: str) -> None:
        """Run the statements, each in its own transaction unless the script says otherwise."""

    def connector_config(self, name: str) -> Properties:
        """The properties for a reader of this name, whose user has only what sql/ grants."""

    def debezium_config(self, name: str) -> Properties:
        """The same, with a user who has the further rights that Debezium needs."""

    def is_streaming(self, name: str) -> bool:
        """Whether the reader of this name is following the log."""

    def prepare_markers(self, config: Properties) -> Properties:
        """Create the marker table, and return config with its lists widened to capture it."""

    def write_marker(self) -> Callable[[Offset], bool]:
        """Commit a marker row, and return a test of whether a Debezium offset has reached it."""


def widened(config: Properties, patterns: Mapping[str, str]) -> Properties:
    """config, with a pattern added to each of these lists that it has."""
    return {**config, **{k: f"{config[k]},{v}" for k, v in patterns.items() if k in config}}

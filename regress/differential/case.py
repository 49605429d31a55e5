"""The description of one differential case."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.properties import Properties

# In a config's values it stands for the topic prefix, which each reader has its own of.
PREFIX = "<prefix>"


@dataclass(frozen=True)
class Case:
    name: str
    # Runs before the capture starts.
    setup: str
    # Debezium describes a table from the catalog as it is when it reads the change, so it is
    # given time to catch up after each script of a sequence.
    changes: str | Sequence[str]
    config: Properties = field(default_factory=dict)
    # A record without a key goes to any partition, so a case that has one needs 1.
    partitions: int = 3
    # Leave Rowcast at its own defaults, and set Debezium's options to match.
    rowcast_defaults: bool = False
    # False where Avro, or Python's reader of it, cannot hold the names or the values.
    avro: bool = True

    @property
    def steps(self) -> Sequence[str]:
        return [self.changes] if isinstance(self.changes, str) else self.changes

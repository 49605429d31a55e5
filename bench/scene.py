"""What a database contributes to the benchmark."""

from collections.abc import Callable
from dataclasses import dataclass

from bench.contender import Contender


@dataclass(frozen=True)
class Workload:
    name: str
    rows_per_transaction: int
    rows: int = 1_000_000
    # The rows are read from the table, and not from the log.
    is_snapshot: bool = False
    tables: int = 1
    threads: int = 1  # of a snapshot, for Debezium and for Rowcast


@dataclass(frozen=True)
class Scene:
    server_version: str
    contenders: list[Contender]
    write_rows: Callable[[Workload, int], None]

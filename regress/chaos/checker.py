"""Judges what was delivered by what the database holds. It knows nothing else of Rowcast.

Each change raises its row's version by one, and the version decides the key. So the rows that a
SELECT returns at the end tell the whole history of every key, whatever the clients saw of their
commits. A history is a set of steps, kept as the bits of an integer: change N is step 2N, and the
tombstone after a delete is step 2N + 1.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

Row = dict[str, Any]
# The key's id, its partition, and Debezium's envelope or None for a tombstone.
Event = tuple[int, int, Row | None]

LOST = "lost"
OUT_OF_ORDER = "out of order"
DOUBLED = "doubled"
WRONG = "wrong"
PROBLEMS = (LOST, OUT_OF_ORDER, DOUBLED, WRONG)

EXAMPLES_OF_EACH = 5


@dataclass(frozen=True)
class Table:
    """Starts with the ids below `size`, at version 0."""

    name: str
    size: int
    # Each change whose number is a multiple of this moves a row between id and id + size.
    move_interval: int = 0

    def moves_at(self, version: int) -> bool:
        return self.move_interval > 0 and version % self.move_interval == 0

    def key_at(self, key: int, version: int) -> int:
        moves = version // self.move_interval if self.move_interval else 0
        return key % self.size + moves % 2 * self.size


@dataclass(frozen=True)
class Promise:
    exactly_once: bool
    tombstones: bool


@dataclass
class Verdict:
    records: int = 0
    # Repeats that at-least-once delivery allows.
    replayed: int = 0
    problems: Counter[str] = field(default_factory=Counter)
    examples: list[str] = field(default_factory=list)
    example_keys: set[int] = field(default_factory=set)

    def note(self, problem: str, key: int, example: str, count: int = 1) -> None:
        if self.problems[problem] < EXAMPLES_OF_EACH:
            self.examples.append(f"{problem}: {example}")
            self.example_keys.add(key)
        self.problems[problem] += count

    def add(self, other: "Verdict") -> None:
        self.records += other.records
        self.replayed += other.replayed
        self.problems += other.problems
        self.examples += other.examples


@dataclass(slots=True)
class _Delivered:
    """What has come for one key."""

    partition: int
    steps: int = 0
    last_step: int = -1
    last_row: Row | None = None
    first_change_ms: float = math.inf


def check(table: Table, rows: list[Row], events: Iterable[Event], promise: Promise) -> Verdict:
    """rows is the table at the end. events are in their order within each partition."""
    checker = _Checker(table, promise)
    for event in events:
        checker.take(*event)
    checker.compare_with(rows)
    return checker.verdict


class _Checker:
    def __init__(self, table: Table, promise: Promise) -> None:
        self.verdict = Verdict()
        self._table = table
        self._promise = promise
        self._keys: dict[int, _Delivered] = {}
        self._snapshot_end_ms = 0

    def take(self, key: int, partition: int, envelope: Row | None) -> None:
        self.verdict.records += 1
        delivered = self._keys.get(key) or self._keys.setdefault(key, _Delivered(partition))
        if partition != delivered.partition:
            self._note(OUT_OF_ORDER, key, "is in two partitions")
        if envelope is None:
            if delivered.last_row or delivered.last_step < 0:
                self._note(WRONG, key, "has a tombstone without its delete")
            else:
                self._take_step(key, delivered, delivered.last_step | 1)
            return
        operation = envelope["op"]
        row = envelope["before" if operation == "d" else "after"]
        version = row["version"] + (operation == "d")
        if not self._could_be(key, operation, version, row):
            self._note(WRONG, key, f"never had {operation!r} with {row!s:.200}")
        if operation == "r":
            self._snapshot_end_ms = max(self._snapshot_end_ms, envelope["ts_ms"])
        elif version == 1:
            delivered.first_change_ms = envelope["source"]["ts_ms"]
        self._take_step(key, delivered, 0 if operation == "r" else 2 * version)
        delivered.last_row = envelope["after"]

    def compare_with(self, rows: list[Row]) -> None:
        for row in rows:
            for key, steps in self._histories(row):
                self._compare_key(key, steps, row if key == row["id"] else None)
        for key in self._keys:
            self._note(WRONG, key, "never existed")

    def _could_be(self, key: int, operation: str, version: int, row: Row) -> bool:
        return (
            key == row["id"] == self._table.key_at(key, row["version"])
            and operation in ("rcd" if self._table.moves_at(version) else "ru")
            and not row.get("undone")
            and ("body" not in row or _digest(row["body"]) == row["digest"])
        )

    def _take_step(self, key: int, delivered: _Delivered, step: int) -> None:
        bit = 1 << step
        last_step = delivered.last_step
        if delivered.steps & bit:
            if self._promise.exactly_once:
                self._note(DOUBLED, key, f"got {_name(step)} again")
            else:
                self.verdict.replayed += 1
        elif delivered.steps > bit:
            self._note(OUT_OF_ORDER, key, f"first got {_name(step)} after a later change")
        # A replay goes back, and then through all that follows. A straggler from a replaced
        # instance does not, and so leaves its stale value until the row next changes.
        if (delivered.steps & (bit - 1)) >> (last_step + 1):
            self._note(OUT_OF_ORDER, key, f"stayed back at {_name(last_step)} until {_name(step)}")
        delivered.steps |= bit
        delivered.last_step = step

    def _histories(self, row: Row) -> Iterator[tuple[int, int]]:
        """The steps of each key that this row can have."""
        table = self._table
        key = row["id"] % table.size
        steps = dict.fromkeys([key, table.key_at(key, table.move_interval)], 0)
        for version in range(1, row["version"] + 1):
            if table.moves_at(version):
                steps[key] |= (0b11 if self._promise.tombstones else 0b01) << 2 * version
                key = table.key_at(key, version)
            steps[key] |= 1 << 2 * version
        # A snapshot that goes on after a crash may miss a row that has moved. The stream has it.
        if not table.move_interval or row["version"] < table.move_interval:
            steps[key] |= 1
        yield from steps.items()

    def _compare_key(self, key: int, steps: int, row: Row | None) -> None:
        delivered = self._keys.pop(key, None) or _Delivered(0)
        # On PostgreSQL any update may move a row. Only one before the snapshot's end counts.
        if delivered.first_change_ms <= self._snapshot_end_ms:
            steps &= ~1
        if missing := steps & ~delivered.steps:
            self._note(LOST, key, f"lacks {_name(missing.bit_length() - 1)}", missing.bit_count())
        elif invented := delivered.steps & ~steps & ~1:
            self._note(WRONG, key, f"never had {_name(invented.bit_length() - 1)}")
        elif delivered.steps >> (delivered.last_step + 1):
            self._note(OUT_OF_ORDER, key, f"ends with the stale {_name(delivered.last_step)}")
        elif _without_nulls(delivered.last_row) != _without_nulls(row):
            self._note(WRONG, key, f"ends as {delivered.last_row!s:.200}, not {row!s:.200}")

    def _note(self, problem: str, key: int, what: str, count: int = 1) -> None:
        self.verdict.note(problem, key, f"{self._table.name} {key} {what}", count)


def _name(step: int) -> str:
    if step == 0:
        return "its snapshot row"
    return f"{'the tombstone of ' if step % 2 else ''}change {step // 2}"


def _digest(body: str | None) -> str | None:
    return body and hashlib.md5(body.encode(), usedforsecurity=False).hexdigest()


def _without_nulls(row: Row | None) -> Row | None:
    """The columns that DDL adds and drops stay NULL."""
    return row and {name: value for name, value in row.items() if value is not None}

"""A table that takes random changes, and remembers what SELECT showed around each."""

from random import Random
from typing import Any

import psycopg
from psycopg import sql

from scenarios.postgres.column_kinds import Kind
from scenarios.postgres.slot import Slot


class RandomTable:
    def __init__(
        self, connection: psycopg.Connection, kinds: dict[str, Kind], name: str, chance: Random
    ) -> None:
        self.connection, self.kinds, self.name, self.chance = connection, kinds, name, chance
        # The type of each column but the key, and the columns that are NOT NULL.
        self.types: dict[str, str] = {}
        self.required: set[str] = set()
        self.logs_old_rows = False
        # For each change: the table, the types, and the rows before and after.
        self.history: list[tuple[str, dict[str, str], Any, Any]] = []
        self._names_used = 0
        self.run(f"CREATE TABLE {name} (id int PRIMARY KEY)")

    def run(self, statement: str) -> psycopg.Cursor:
        return self.connection.execute(statement.encode(), prepare=False)

    def alter(self, action: str) -> None:
        [(oid,)] = self.run(f"SELECT '{self.name}'::regclass::oid")
        [old_file] = self.run(f"SELECT pg_relation_filenode({oid})")
        self.run(f"ALTER TABLE {self.name} {action}")
        if self.run(f"SELECT pg_relation_filenode({oid})").fetchone() != old_file:
            for (key,) in self.run(f"SELECT id FROM {self.name} ORDER BY ctid").fetchall():
                self._remember(None, self._select(key))

    def new_name(self) -> str:
        self._names_used += 1
        return f"c{self._names_used}"

    def add_column(self, type_name: str, *, default: bool = False) -> str:
        column = self.new_name()
        self.types[column] = type_name
        self.alter(f"ADD {column} {type_name} {f'DEFAULT {self.literal(column)}' * default}")
        return column

    def literal(self, column: str) -> str:
        type_name = self.types[column]
        text = sql.quote(self.kinds[type_name].make(self.chance))
        # The server refuses a constant of this type in a default.
        return f"{text}::text::regrole" if type_name == "regrole" else text

    def write(self, key: int, nulls: float) -> None:
        """Inserts or updates the row. nulls is the share of NULLs."""
        before = self._select(key)
        values = {
            column: "NULL"
            if column not in self.required and self.chance.random() < nulls
            else self.literal(column)
            for column in self.types
            # The log repeats a large value that stays only along with the old row.
            if not (before and self.logs_old_rows and self.chance.random() < 0.5)
        }
        columns, row = ", ".join(["id", *values]), ", ".join([str(key), *values.values()])
        self.run(
            f"UPDATE {self.name} SET ({columns}) = ROW({row}) WHERE id = {key}"
            if before
            else f"INSERT INTO {self.name} ({columns}) VALUES ({row})"
        )
        self._remember(before, self._select(key))

    def delete(self, key: int) -> None:
        if before := self._select(key):
            self.run(f"DELETE FROM {self.name} WHERE id = {key}")
            self._remember(before, None)

    def _remember(self, before: Any, after: Any) -> None:
        old = before if self.logs_old_rows else None
        self.history.append((self.name, dict(self.types), old, after))

    def _select(self, key: int) -> dict[str, Any] | None:
        kinds = {column: self.kinds[type_name] for column, type_name in self.types.items()}
        shown = ", ".join(["id", *(kind.selection(column) for column, kind in kinds.items())])
        row = self.run(f"SELECT {shown} FROM {self.name} WHERE id = {key}").fetchone()
        if row is None:
            return None
        pairs = zip(kinds.items(), row[1:], strict=True)
        return {"id": key} | {column: kind.selected(value) for (column, kind), value in pairs}


def assert_avro_and_json_equal_select(slot: Slot, tables: list[RandomTable]) -> None:
    for records in slot.avro(), slot.json():
        events = [record.value for record in records if record.value]
        assert len(events) == sum(len(table.history) for table in tables)
        for table in tables:
            names = {name for name, *_ in table.history}
            own = [event for event in events if event["source"]["table"] in names]
            for event, (name, types, before, after) in zip(own, table.history, strict=True):
                assert event["source"]["table"] == name
                _assert_same_row(event["after"], after, types, table.kinds)
                if before:
                    _assert_same_row(event["before"], before, types, table.kinds)


def _assert_same_row(
    sent: Any, selected: Any, types: dict[str, str], kinds: dict[str, Kind]
) -> None:
    assert (sent and list(sent)) == (selected and list(selected))
    if selected:
        assert sent["id"] == selected["id"]
        for column, type_name in types.items():
            received = kinds[type_name].received(sent[column])
            assert received == selected[column], f"{type_name}: {received}, {selected[column]}"

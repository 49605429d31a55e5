"""A replication slot, read through the SQL functions."""

import itertools
from dataclasses import dataclass
from typing import Any

from harness.postgres_database import PostgresDatabase
from harness.process import Process
from harness.properties import Properties, as_strings
from harness.relay import json_lines
from harness.topics import Record
from scenarios.events import as_records
from scenarios.frames import decode_records


@dataclass(frozen=True)
class Slot:
    database: PostgresDatabase
    name: str

    def create(self) -> "Slot":
        self.database.create_slot(self.name)
        return self

    def messages(self, options: Properties | None = None, settings: str = "") -> list[bytes]:
        """All that waits in the slot, which stays there. settings is SQL to run first."""
        pairs = list(itertools.chain(*as_strings(options or {}).items()))
        with self.database.connect() as connection:
            connection.execute(settings.encode())
            found = connection.execute(
                "SELECT data FROM"
                " pg_logical_slot_peek_binary_changes(%s, NULL, NULL, VARIADIC %s::text[])",
                [self.name, pairs],
                binary=True,
            )
            return [data for (data,) in found]

    def frames(self, options: Properties | None = None) -> bytes:
        return b"".join(self.messages(options))

    def avro(self, options: Properties | None = None) -> list[Record]:
        return decode_records(self.frames(options))

    def json(self, options: Properties | None = None, settings: str = "") -> list[Record]:
        lines = self.messages({"format": "json", **(options or {})}, settings)
        return as_records(json_lines(b"\n".join(lines)))

    def exists(self) -> bool:
        return bool(self._select("1"))

    def state(self, expression: str, *parameters: object) -> Any:
        """An expression over the slot's row in pg_replication_slots."""
        [(value,)] = self._select(expression, *parameters)
        return value

    def has_confirmed(self, position: str) -> bool:
        return bool(self.state("confirmed_flush_lsn >= %s::pg_lsn", position))

    def has_sent(self, position: str) -> bool:
        sent = "(SELECT sent_lsn >= %s::pg_lsn FROM pg_stat_replication WHERE pid = active_pid)"
        return bool(self.state(sent, position))

    def wait_for_reader(self, reader: Process) -> None:
        """Until it has confirmed all that is committed now."""
        end = wal_end(self.database)
        reader.wait_until(lambda: self.has_confirmed(end), f"the slot to reach {end}")

    def _select(self, expression: str, *parameters: object) -> list[tuple[Any, ...]]:
        query = f"SELECT {expression} FROM pg_replication_slots WHERE slot_name = %s"
        return self.database.query(query, *parameters, self.name)


def wal_end(database: PostgresDatabase) -> str:
    return str(database.value("SELECT pg_current_wal_lsn()::text"))

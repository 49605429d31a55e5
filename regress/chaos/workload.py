"""Seeded writes, in SQL that PostgreSQL, MySQL and MariaDB all take.

One client commits small transfers all the time. Another makes the bulk of the changes, as fast as
it is allowed to, and the DDL. Neither needs to know whether a commit that was cut off happened.
"""

import contextlib
import itertools
import threading
from collections.abc import Callable
from random import Random

import psycopg
import pymysql

from chaos.background import Background
from chaos.checker import Row, Table
from chaos.deck import deal
from harness.mysql_database import MySqlDatabase
from harness.postgres_database import PostgresDatabase

Database = PostgresDatabase | MySqlDatabase
Transaction = list[str]

OUTAGE = (psycopg.OperationalError, pymysql.OperationalError, pymysql.InterfaceError)
# Its only row is the last change of all.
FINISH_LINE = "finish_line"

_BUSY_ACCOUNTS = 256
_ACCOUNTS_MAX = 1 << 17
_BATCH_MAX = 4000


class Workload:
    def __init__(self, database: Database, changes: int, seed: str, background: Background) -> None:
        self._database = database
        self._is_postgres = isinstance(database, PostgresDatabase)
        self._target = changes
        self._seed = seed
        self._background = background
        size = min(_ACCOUNTS_MAX, 1 << max(changes // 6, 4 * _BUSY_ACCOUNTS).bit_length())
        self._accounts = Table("accounts", size)
        self._tickets = Table("tickets", size // 8, move_interval=3)
        self._documents = Table("documents", 32)
        self.tables = (self._accounts, self._tickets, self._documents)
        self.schema = "public" if self._is_postgres else database.name
        self._allowances: list[float] = []
        self._bulk_changes = 0
        self._column_numbers = itertools.count()
        self._wants_ddl = threading.Event()
        self._is_finishing = threading.Event()
        weights = {
            self._transfer_many: 40,
            self._change_keys: 15,
            self._delete_and_insert: 8,
            self._write_documents: 12,
            self._roll_back: 5,
            self._roll_back_to_savepoint: 8,
            self._change_columns: 3,
            self._change_everything: 1,
        }
        self._bulk_kinds = deal(weights, Random(f"{seed} kinds"))

    def create_tables(self) -> None:
        text = "text" if self._is_postgres else "mediumtext"
        own_columns = {
            self._accounts: "balance bigint NOT NULL DEFAULT 1000, undone int",
            self._tickets: "holder varchar(20) DEFAULT 'nobody'",
            self._documents: f"body {text}, digest varchar(32)",
        }
        script = [f"CREATE TABLE {FINISH_LINE} (id int PRIMARY KEY)"]
        for table, columns in own_columns.items():
            script += [
                f"CREATE TABLE {table.name} (id int PRIMARY KEY, version int NOT NULL, {columns})",
                f"INSERT INTO {table.name} (id, version) VALUES (0, 0)",
            ]
            script += [
                f"INSERT INTO {table.name} (id, version) SELECT id + {1 << n}, 0 FROM {table.name}"
                for n in range(table.size.bit_length() - 1)
            ]
        if self._is_postgres:
            script += [
                "ALTER TABLE tickets REPLICA IDENTITY FULL",
                "ALTER TABLE documents REPLICA IDENTITY FULL, ALTER body SET STORAGE EXTERNAL",
            ]
        self._database.execute(";\n".join(script) + ";")

    def start(self) -> None:
        self._clients = [
            self._background.start(lambda: self._write(self._next_transfer, is_bulk=False)),
            self._background.start(lambda: self._write(self._next_bulk, is_bulk=True)),
        ]

    def allow(self, share: float) -> None:
        """Let this share of all changes be made, and return once some of them are committed."""
        self._allowances.append(share * self._target)
        before = self._bulk_changes
        self._background.wait_until(
            lambda: self._bulk_changes > before or not self._is_behind(), "the workload to commit"
        )

    def ask_for_ddl(self) -> None:
        self._wants_ddl.set()

    def finish(self) -> None:
        while (missing := self._target - self.count_changes()) > 0:
            self.allow(missing / self._target)
            self._background.wait_until(lambda: not self._is_behind(), "the last changes")
        self._is_finishing.set()
        self._background.wait_until(
            lambda: not any(client.is_alive() for client in self._clients), "the workload to end"
        )
        self._database.query(f"INSERT INTO {FINISH_LINE} VALUES (1)")

    def count_changes(self) -> int:
        sums = (f"SELECT sum(version) FROM {table.name}" for table in self.tables)
        return sum(int(self._database.value(query)) for query in sums)

    def select(self, table: Table) -> list[Row]:
        with self._database.connect() as connection, connection.cursor() as cursor:
            cursor.execute(f"SELECT * FROM {table.name}")
            names = [column[0] for column in cursor.description or ()]
            rows = [dict(zip(names, values, strict=True)) for values in cursor.fetchall()]
        if len(rows) != table.size:
            raise AssertionError(f"{table.name} has {len(rows)} rows, not {table.size}")
        return rows

    def _is_behind(self) -> bool:
        return self._bulk_changes < sum(self._allowances)

    def _write(self, next_transaction: Callable[[Random], Transaction], *, is_bulk: bool) -> None:
        random = Random(f"{self._seed} {is_bulk}")
        while not self._is_finishing.is_set():
            self._background.pause(0.1)
            with (
                contextlib.suppress(*OUTAGE),
                contextlib.closing(self._database.connect()) as connection,
            ):
                cursor = connection.cursor()
                while not self._is_finishing.is_set():
                    changes = 0
                    for statement in next_transaction(random):
                        cursor.execute(statement)
                        if statement.startswith(("UPDATE", "DELETE")) and "undone" not in statement:
                            changes += cursor.rowcount
                    if is_bulk:
                        self._bulk_changes += changes

    def _next_transfer(self, random: Random) -> Transaction:
        self._background.pause(0.01)
        payer, payee = random.sample(range(_BUSY_ACCOUNTS), 2)
        amount = random.randrange(100)
        return [
            "BEGIN",
            _change("accounts", f"balance = balance - {amount}", f"id = {payer}"),
            _change("accounts", f"balance = balance + {amount}", f"id = {payee}"),
            "COMMIT",
        ]

    def _next_bulk(self, random: Random) -> Transaction:
        if self._wants_ddl.is_set():
            self._wants_ddl.clear()
            return self._change_columns(random)
        if not self._is_behind():
            self._background.pause(0.01)
            return []
        return next(self._bulk_kinds)(random)

    def _transfer_many(self, random: Random) -> Transaction:
        return [_transfer(self._some_accounts(random), random)]

    def _change_keys(self, random: Random) -> Transaction:
        moves, other_key = self._ticket_rules()
        assignment = f"id = CASE WHEN {moves} THEN {other_key} ELSE id END"
        return [_change("tickets", assignment, self._some_tickets(random))]

    def _delete_and_insert(self, random: Random) -> Transaction:
        moves, other_key = self._ticket_rules()
        rows = f"FROM tickets WHERE ({self._some_tickets(random)}) AND {moves}"
        return [
            "BEGIN",
            f"INSERT INTO tickets (id, version) SELECT {other_key}, version + 1 {rows}",
            f"DELETE {rows}",
            "COMMIT",
        ]

    def _write_documents(self, random: Random) -> Transaction:
        body = f"REPEAT(MD5(CONCAT(id, '-', version)), {random.randrange(100, 8000)})"
        rows = _between(random.randrange(self._documents.size), 3)
        return [_change("documents", f"body = {body}, digest = MD5({body})", rows)]

    def _roll_back(self, random: Random) -> Transaction:
        return ["BEGIN", _change("accounts", "undone = 1", self._some_accounts(random)), "ROLLBACK"]

    def _roll_back_to_savepoint(self, random: Random) -> Transaction:
        rows = self._some_accounts(random)
        return [
            "BEGIN",
            _transfer(rows, random),
            "SAVEPOINT halfway",
            _change("accounts", "undone = 1", rows),
            "ROLLBACK TO SAVEPOINT halfway",
            _transfer(rows, random),
            "COMMIT",
        ]

    def _change_everything(self, random: Random) -> Transaction:
        """Long enough to span many checkpoints."""
        return [
            "BEGIN",
            *self._change_keys(random),
            _transfer(f"id >= {_BUSY_ACCOUNTS}", random),
            *self._write_documents(random),
            *self._transfer_many(random),
            "COMMIT",
        ]

    def _change_columns(self, _: Random) -> Transaction:
        spares = self._database.query(
            "SELECT column_name FROM information_schema.columns WHERE table_schema = %s"
            " AND table_name = 'accounts' AND column_name LIKE 'spare%%'",
            self.schema,
        )
        place = "" if self._is_postgres else " FIRST"
        return [
            f"ALTER TABLE accounts ADD spare{next(self._column_numbers)} int{place}",
            *(f"ALTER TABLE accounts DROP {name}" for (name,) in spares),
        ]

    def _some_accounts(self, random: Random) -> str:
        count = 2 * random.randrange(1, min(_BATCH_MAX, self._accounts.size // 4) // 2)
        return _between(random.randrange(_BUSY_ACCOUNTS, self._accounts.size - count), count)

    def _some_tickets(self, random: Random) -> str:
        size = self._tickets.size
        count = random.randrange(1, min(_BATCH_MAX, size // 2))
        first = random.randrange(size - count)
        return f"{_between(first, count)} OR {_between(first + size, count)}"

    def _ticket_rules(self) -> tuple[str, str]:
        """Whether a row's next change moves it, and where to."""
        size, interval = self._tickets.size, self._tickets.move_interval
        return f"MOD(version + 1, {interval}) = 0", f"MOD(id + {size}, {2 * size})"


def _change(table: str, assignments: str, rows: str) -> str:
    # The version comes last, since MySQL shows an assignment to those that follow it.
    return f"UPDATE {table} SET {assignments}, version = version + 1 WHERE {rows}"


def _transfer(rows: str, random: Random) -> str:
    """Each even account pays an odd one."""
    amount = random.randrange(100)
    return _change("accounts", f"balance = balance + {amount} * (2 * MOD(id, 2) - 1)", rows)


def _between(first: int, count: int) -> str:
    return f"id BETWEEN {first} AND {first + count - 1}"

"""A steady load whose right history can be told from the table's final state."""

import contextlib
import random
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from harness.mysql_database import MySqlDatabase
from harness.postgres_database import PostgresDatabase
from harness.topics import Record
from scenarios.events import first_arrivals, rows

COUNTERS = 40
Database = PostgresDatabase | MySqlDatabase


@contextlib.contextmanager
def writing(database: Database, pause: float, next_statement: Callable[[], str]) -> Iterator[None]:
    """Runs statements in another thread until the block ends."""
    done = threading.Event()

    def write() -> None:
        with database.connect() as connection, connection.cursor() as cursor:
            while not done.wait(pause):
                cursor.execute(next_statement())

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        try:
            yield
        finally:
            done.set()
        writer.result()


def counting_up(
    database: Database, pause: float = 0.002
) -> contextlib.AbstractContextManager[None]:
    """Raises random counters by one, in transactions of all sizes, until the block ends."""
    zeros = ", ".join(f"({key}, 0)" for key in range(COUNTERS))
    database.execute(f"""
        CREATE TABLE counters (id int PRIMARY KEY, n int);
        INSERT INTO counters VALUES {zeros};
    """)
    return counting_on(database, pause)


def counting_on(
    database: Database, pause: float = 0.002
) -> contextlib.AbstractContextManager[None]:
    chance = random.Random(2)

    def next_statement() -> str:
        keys = ", ".join(map(str, chance.sample(range(COUNTERS), chance.randint(1, COUNTERS))))
        return f"UPDATE counters SET n = n + 1 WHERE id IN ({keys})"

    return writing(database, pause, next_statement)


def assert_counted_in_order(database: Database, records: list[Record]) -> None:
    seen = defaultdict(list)
    for row in rows(records):
        seen[row["id"]].append(row["n"])
    totals = dict(database.query("SELECT id, n FROM counters"))
    assert {key: counts[-1] for key, counts in seen.items()} == totals
    for key, total in totals.items():
        assert first_arrivals(seen[key]) == list(range(total + 1)), f"counter {key}"

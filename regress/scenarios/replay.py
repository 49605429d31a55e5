"""Random writes to a table, and the copy that a consumer would build from the records."""

import contextlib
import random
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from harness.topics import Record
from scenarios.load import Database

# Each change gives its row a version that no row had, so that a change sent twice shows.
CREATE = "CREATE TABLE stock (id int PRIMARY KEY, version int NOT NULL, pad varchar(400));"


@contextlib.contextmanager
def churning(database: Database, row_count: int, seed: int) -> Iterator[None]:
    """Inserts, updates, deletes and changes keys in `stock`, which has the ids from 1."""
    done = threading.Event()

    def write() -> None:
        chance = random.Random(seed)
        version = 0
        with database.connect() as connection, connection.cursor() as cursor:
            while not done.wait(0.001):
                version += 1
                old, new = (
                    chance.randint(1, row_count),
                    chance.choice([-version, row_count + version]),
                )
                cursor.execute(
                    chance.choice(
                        [
                            f"INSERT INTO stock VALUES ({new}, {version}, NULL)",
                            f"UPDATE stock SET version = {version} WHERE id = {old}",
                            f"UPDATE stock SET version = {version}, id = {new} WHERE id = {old}",
                            f"DELETE FROM stock WHERE id = {old}",
                        ]
                    )
                )

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        try:
            yield
        finally:
            done.set()
        writing.result()


def assert_replay_equals_table(database: Database, records: Iterable[Record]) -> None:
    copy = {}
    for record in records:
        if record.value and record.value["after"]:
            copy[record.key["id"]] = record.value["after"]["version"]
        else:
            copy.pop(record.key["id"], None)
    table = dict(database.query("SELECT id, version FROM stock"))
    assert not copy.items() ^ table.items()


def assert_nothing_twice(records: Iterable[Record]) -> None:
    """Each change must find the copy as the change before it left the table."""
    versions: dict[int, int] = {}
    for record in records:
        if not record.value:
            continue
        key, operation = record.key["id"], record.value["op"]
        assert (key in versions) == (operation in "ud"), record
        if operation == "d":
            del versions[key]
        else:
            assert record.value["after"]["version"] > versions.get(key, -1), record
            versions[key] = record.value["after"]["version"]


def markers(records: Iterable[Record]) -> list[str]:
    return [r.value["source"]["snapshot"] for r in records if r.value and r.value["op"] == "r"]

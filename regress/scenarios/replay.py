"""Random writes to a table, and the copy that a consumer would build from the records."""

import itertools
import os
import random
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from harness.relay import Relay
from harness.topics import Record
from scenarios.events import operations
from scenarios.frames import decode_records, frames_of_kind
from scenarios.load import Database, writing
from scenarios.runs import JSON_OUTPUT, catch_up, printed

# Each change gives its row a version that no row had, so that a change sent twice shows.
CREATE = "CREATE TABLE stock (id int PRIMARY KEY, version int NOT NULL, pad varchar(400));"


def churning(database: Database, row_count: int, seed: int) -> AbstractContextManager[None]:
    """Inserts, updates, deletes and changes keys in `stock`, which has the ids from 1."""
    chance = random.Random(seed)
    versions = itertools.count(1)

    def next_statement() -> str:
        version = next(versions)
        old = chance.randint(1, row_count)
        new = chance.choice([-version, row_count + version])
        return chance.choice(
            [
                f"INSERT INTO stock VALUES ({new}, {version}, NULL)",
                f"UPDATE stock SET version = {version} WHERE id = {old}",
                f"UPDATE stock SET version = {version}, id = {new} WHERE id = {old}",
                f"DELETE FROM stock WHERE id = {old}",
            ]
        )

    return writing(database, 0.001, next_statement)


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


def assert_joins_exactly(database: Database, relay: Relay, row_count: int, threads: int) -> None:
    relay.config["snapshot.max.threads"] = threads
    with churning(database, row_count, threads):
        records = catch_up(relay)
    records += catch_up(relay)
    assert {"r", "c", "u", "d"} < set(operations(records))
    assert_nothing_twice(records)
    assert_replay_equals_table(database, records)
    first, *middle, last = markers(records)
    assert (first, set(middle), last) == ("first", {"true"}, "last")


def assert_outlives_kills(database: Database, relay: Relay, row_count: int, threads: int) -> None:
    relay.config |= {"snapshot.max.threads": threads, "offset.flush.interval.ms": 0}
    chance = random.Random(threads)
    records = []
    with churning(database, row_count, threads):
        for _ in range(6):
            run = relay.launch(*JSON_OUTPUT)
            size = chance.randint(1, 400 * row_count)
            while run.output.stat().st_size < size and "snapshot: read" not in run.stderr:
                assert run.running, run.stderr
                time.sleep(0.001)
            run.kill()
            records += printed(run)
            if "last" in markers(records):
                break
    records += catch_up(relay)
    assert_replay_equals_table(database, (r for r in records if r.topic.endswith("stock")))
    assert "last" in markers(records)


def kill_after(relay: Relay, record_count: int, folder: Path) -> None:
    """A pipe holds the relay back, so that it cannot run far ahead."""
    relay.config["offset.flush.interval.ms"] = 0
    pipe = folder / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDWR)
    run = relay.launch(*JSON_OUTPUT, output=pipe)
    while record_count > 0:
        record_count -= os.read(reader, 1 << 16).count(b"\n")
        time.sleep(0.0005)
    run.kill()
    os.close(reader)


def assert_snapshot_equals_stream(relay: Relay, streamed: bytes) -> None:
    """`streamed` are the frames of all changes to tables with a key."""

    def rows_and_schemas(frames: bytes) -> dict[str, tuple[str, str]]:
        schemas = {
            route["topic"]: route["value_schema"] for route in frames_of_kind(frames, "Route")
        }
        newest = {
            (r.topic, repr(r.key)): r.value and r.value["after"] for r in decode_records(frames)
        }
        return {
            f"{topic} {key}": (repr(row), schemas[topic])
            for (topic, key), row in newest.items()
            if row
        }

    snapshot = relay.catch_up("--output", "-", "--set", "snapshot.mode=always").stdout
    assert set(operations(decode_records(snapshot))) == {"r"}
    read, expected = rows_and_schemas(snapshot), rows_and_schemas(streamed)
    for key in read | expected:
        assert read.get(key) == expected.get(key), key

"""What must hold, on any database, of a snapshot that takes a while."""

import contextlib
import os
import random
import re
from collections.abc import Callable
from pathlib import Path

from harness.kafka import Kafka
from harness.properties import topic_creation
from harness.relay import Relay
from harness.topics import count_records, read_json
from scenarios import replay
from scenarios.load import Database
from scenarios.runs import JSON_OUTPUT, wait_for_kafka

MEGABYTE = 1 << 20

# No batch fills, so each 100 kB wait a tenth of a second.
_TRICKLE = (
    "producer.linger.ms=100",
    "producer.buffer.memory=1024",
    "producer.max.request.size=50000",
)


def assert_outlives_kills_into_kafka(
    database: Database, relay: Relay, kafka: Kafka, row_count: int
) -> None:
    relay.config |= {**topic_creation(partitions=3), "snapshot.max.threads": 2}
    prefix = f"{relay.config['topic.prefix']}."
    chance = random.Random(row_count)
    run = relay.launch(*(word for setting in _TRICKLE for word in ("--set", setting)))
    wait_for_kafka(run, kafka, prefix, 500)
    run.kill()
    sent = read_json(kafka, prefix)
    assert len(sent) < row_count
    database.execute(f"DELETE FROM stock WHERE id = {sent[0].key['id']}")
    with replay.churning(database, row_count, 0):
        for _ in range(3):
            goal = count_records(kafka, prefix) + chance.randint(1, row_count * 9 // 10)
            run = relay.launch("--until-caught-up")
            while run.running and count_records(kafka, prefix) < goal:
                pass
            assert not run.status, run.stderr
            run.kill()
    relay.catch_up()
    records = read_json(kafka, prefix)
    replay.assert_replay_equals_table(database, records)
    assert "last" in replay.markers(records)


def assert_memory_is_level(
    relay: Relay, add_rows: Callable[[int], None], readers: Callable[[], list[int]]
) -> None:
    """`readers` lists the server's processes that run Rowcast's code."""
    relay.config["snapshot.mode"] = "initial_only"
    add_rows(20_000)
    few = _peak_memory(relay, 20_000, readers)
    add_rows(180_000)
    many = _peak_memory(relay, 200_000, readers)
    assert 0 < many < few + 3 * MEGABYTE


def _peak_memory(relay: Relay, row_count: int, readers: Callable[[], list[int]]) -> int:
    """The pipe holds the run back, so each sample is taken with its queues full."""
    relay.config["name"] = f"of{row_count}"
    os.mkfifo(pipe := relay.folder / f"pipe{row_count}")
    opener = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    run = relay.launch(*JSON_OUTPUT, output=pipe)
    peak = lines = 0
    with pipe.open("rb") as output:
        os.close(opener)
        while chunk := output.read(4 * MEGABYTE):
            lines += chunk.count(b"\n")
            peak = max(peak, sum(map(_own_memory, [run.pid, *readers()])))
    run.succeed()
    assert lines == row_count
    return peak


def _own_memory(pid: int) -> int:
    with contextlib.suppress(OSError):
        if found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) * 1024
    return 0

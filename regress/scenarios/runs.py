"""Running the relay, and judging how it ended."""

import contextlib
import os
import signal
from collections.abc import Iterator

from confluent_kafka import KafkaError, KafkaException

from harness.kafka import Kafka
from harness.process import Process
from harness.relay import Relay, json_lines
from harness.topics import Record, count_records
from scenarios.events import as_records, column, first_arrivals

OTHER_FAILURE, BAD_CONFIG, NEEDS_A_PERSON = 1, 2, 3
JSON_OUTPUT = ("--output", "-", "--format", "json")


def catch_up(relay: Relay, *arguments: str) -> list[Record]:
    return as_records(relay.catch_up_as_json(*arguments))


def printed(process: Process) -> list[Record]:
    """The records in the whole lines so far."""
    return as_records(json_lines(process.stdout.rpartition(b"\n")[0]))


def wait_for_lines(process: Process, count: int) -> list[Record]:
    process.wait_until(lambda: process.stdout.count(b"\n") >= count, f"{count} records")
    return printed(process)


def wait_for_id(process: Process, last: int) -> list[int]:
    """The ids up to then, without the repeats that a lost connection may cause."""
    process.wait_until(lambda: last in column(printed(process)), f"row {last}")
    return first_arrivals(column(printed(process)))


def wait_for_kafka(process: Process, kafka: Kafka, prefix: str, count: int) -> None:
    def arrived() -> bool:
        try:
            return count_records(kafka, prefix) >= count
        except KafkaException as failure:
            # A new topic is listed a moment before its partitions have leaders.
            if failure.args[0].code() != KafkaError.NOT_LEADER_FOR_PARTITION:
                raise
            return False

    process.wait_until(arrived, f"{count} records in Kafka")


def assert_stops(process: Process, status: int, *phrases: str) -> Process:
    assert process.wait() == status, process.stderr
    for phrase in phrases:
        assert phrase in process.stderr, process.stderr
    return process


def assert_run_stops(relay: Relay, status: int, *phrases: str) -> Process:
    """Runs to Kafka if the config names it, and otherwise to standard output."""
    output = () if "bootstrap.servers" in relay.config else JSON_OUTPUT
    return assert_stops(relay.launch("--until-caught-up", *output), status, *phrases)


def complaints(process: Process) -> list[str]:
    """The log without the notes about properties that have no meaning."""
    return [line for line in process.stderr.splitlines() if "no meaning here" not in line]


def assert_never_reconnected(process: Process) -> None:
    assert process.stderr.count("streaming from") == 1, process.stderr
    assert "Reconnecting" not in process.stderr


@contextlib.contextmanager
def frozen(pid: int) -> Iterator[None]:
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)

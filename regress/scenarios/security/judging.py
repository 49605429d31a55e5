"""How a run with a secured peer should end. Every secret in these tests holds the word s3cret."""

from pathlib import Path

from harness.kafka import Kafka
from harness.process import Process
from harness.properties import Properties
from harness.relay import Relay
from harness.source import Source
from harness.topics import read_raw
from scenarios.events import column
from scenarios.runs import BAD_CONFIG, assert_run_stops, catch_up

STORE_PASSWORD = "store-s3cret"
KEY_PASSWORD = "key-s3cret"
PINGS = "CREATE TABLE pings (id int PRIMARY KEY); INSERT INTO pings VALUES (1);"


def assert_reaches_kafka(source: Source, relay: Relay, kafka: Kafka) -> Process:
    source.execute(PINGS)
    relay.config["snapshot.mode"] = "initial"
    run = relay.catch_up()
    assert len(read_raw(kafka, f"{relay.config['topic.prefix']}.")) == 1
    assert "s3cret" not in run.stderr
    return run


def assert_reads_rows_and_changes(source: Source, relay: Relay) -> None:
    source.execute(PINGS)
    relay.config |= {"snapshot.mode": "initial", "include.schema.changes": False}
    assert column(catch_up(relay)) == [1]
    source.execute("INSERT INTO pings VALUES (2)")
    assert column(catch_up(relay)) == [2]


def assert_refused(relay: Relay, *phrases: str) -> str:
    """A refusal that waited for the start's timeout would outlast the test's patience."""
    relay.config["kafka.start.timeout.ms"] = 3_600_000
    log = assert_run_stops(relay, BAD_CONFIG, *phrases).stderr
    assert "s3cret" not in log
    assert log.count(phrases[0]) == 1, log
    return log


def with_files(stores: Path, settings: Properties) -> Properties:
    """A value @NAME is the path of that file, and <NAME is its text."""

    def filled(value: str) -> str:
        if value.startswith("<"):
            return (stores / value[1:]).read_text()
        return str(stores / value[1:]) if value.startswith("@") else value

    return {name: filled(str(value)) for name, value in settings.items()}

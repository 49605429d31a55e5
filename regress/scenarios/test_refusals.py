"""A run that cannot work says why, once, with the status that fits."""

import pytest

from harness.properties import avro_converters
from harness.server import HOST, free_port
from scenarios.runs import (
    BAD_CONFIG,
    JSON_OUTPUT,
    OTHER_FAILURE,
    assert_run_stops,
    assert_stops,
    complaints,
)

SECRET = "swordfish-81"


@pytest.fixture
def closed_address():
    return f"{HOST}:{free_port()}"


def test_a_wrong_password_gives_one_message(relay):
    relay.config["database.password"] = SECRET
    process = assert_run_stops(relay, BAD_CONFIG)
    [message] = complaints(process)
    assert "database.password" in message
    assert SECRET not in process.stderr


def test_an_unreachable_database_gives_one_message(relay):
    relay.config["database.port"] = free_port()
    [message] = complaints(assert_run_stops(relay, OTHER_FAILURE))
    assert "database.port" in message


def test_an_unreachable_broker_gives_one_message(relay, closed_address):
    relay.config |= {
        "bootstrap.servers": closed_address,
        "format": "json",
        "kafka.start.timeout.ms": 1000,
    }
    [message] = complaints(assert_run_stops(relay, OTHER_FAILURE, "bootstrap.servers"))
    assert closed_address in message


def test_an_unreachable_registry_is_named_without_its_password(relay, closed_address):
    relay.config["bootstrap.servers"] = f"{HOST}:{free_port()}"
    relay.config |= avro_converters(f"http://user:{SECRET}@{closed_address}")
    process = assert_run_stops(relay, OTHER_FAILURE, "schema.registry.url", closed_address)
    assert SECRET not in process.stderr


def test_a_misspelt_property_gives_one_message_with_the_nearest_name(relay):
    relay.config["database.pasword"] = SECRET
    process = assert_run_stops(relay, BAD_CONFIG, '"database.pasword"', '"database.password"')
    assert len(complaints(process)) == 1
    assert SECRET not in process.stderr


def test_all_mistakes_come_in_one_report(relay):
    mistakes = {
        "tabel.include.list": "a",
        "decimal.handling.mode": "exact",
        "database.port": "many",
        "column.exclude.list": "(",
        "transforms": "unwrap",
        "snapshot.mode": "custom",
        "topic.creation.default.partitions": 0,
        "topic.prefix": "two words",
        "database.user": "",
    }
    relay.config |= mistakes
    assert_stops(relay.launch(), BAD_CONFIG, *mistakes, "no destination")


def test_there_must_be_exactly_one_destination(relay, closed_address):
    assert_stops(relay.launch(), BAD_CONFIG, "no destination")
    relay.config["bootstrap.servers"] = closed_address
    assert_stops(relay.launch(*JSON_OUTPUT), BAD_CONFIG, "two destinations")


def test_the_format_in_kafka_is_never_guessed(relay, closed_address):
    relay.config["bootstrap.servers"] = closed_address
    assert_run_stops(relay, BAD_CONFIG, "key.converter", "value.converter", "--format")
    relay.config["format"] = "avro"
    assert_run_stops(relay, BAD_CONFIG, "value.converter.schema.registry.url")


def test_a_guarantee_that_cannot_be_kept_is_refused_and_not_ignored(relay):
    relay.config["exactly.once.support"] = "required"
    assert_run_stops(relay, BAD_CONFIG, "exactly.once.support", "cannot be kept")


def test_a_property_without_meaning_is_noted_once(relay):
    relay.config["max.queue.size"] = 8192
    assert relay.catch_up(*JSON_OUTPUT).stderr.count("max.queue.size has no meaning") == 1


def test_a_position_file_of_another_program_is_left_alone(relay, tmp_path):
    offsets = tmp_path / "connect.offsets"
    content = b"\xac\xed\x00\x05 serialized by Java"
    offsets.write_bytes(content)
    relay.config["offset.storage.file.filename"] = str(offsets)
    assert_run_stops(relay, BAD_CONFIG, str(offsets))
    assert offsets.read_bytes() == content

"""load delivers what pg_recvlogical captured."""

import subprocess

import pytest

from harness.properties import avro_converters
from harness.topics import read_avro
from scenarios.commands.commands import command, insert
from scenarios.events import column
from scenarios.folder.output import Output
from scenarios.frames import message_offsets
from scenarios.runs import (
    BAD_CONFIG,
    NEEDS_A_PERSON,
    OTHER_FAILURE,
    assert_never_reconnected,
    assert_stops,
)


@pytest.fixture
def capture(relay, database, name):
    """capture(ids…) inserts them, and gives the frames of all that the slot has."""
    database.create_slot("captured")

    def take(*ids, options=None):
        insert(database, *ids)
        return database.recvlogical("captured", {"topic.prefix": name, **(options or {})})

    return take


@pytest.fixture
def out(relay):
    return Output(relay.folder / "out")


def load(relay, frames, *arguments):
    (relay.folder / "frames").write_bytes(frames)
    to_folder = () if "bootstrap.servers" in relay.config else ("--output", "out")
    return command(relay, "load", "frames", *to_folder, *arguments)


@pytest.mark.parametrize("support", [pytest.param("requested", marks=pytest.mark.long), "required"])
def test_to_kafka_once_and_beside_a_run(support, relay, capture, kafka, registry, name):
    frames = capture(1, 2)
    more = capture(3)
    relay.config |= {
        **avro_converters(registry.url),
        "bootstrap.servers": kafka.bootstrap_servers,
        "exactly.once.support": support,
    }
    run = relay.start()
    assert "delivered 2 records" in load(relay, frames).succeed().stderr
    assert "loaded before" in load(relay, frames).succeed().stderr
    load(relay, frames + more).succeed()
    capture(4)
    run.wait_until(lambda: 4 in column(read_avro(kafka, name, registry.url)), "the run's row")
    assert run.stop() == 0
    assert_never_reconnected(run)
    assert column(read_avro(kafka, name, registry.url)) == [1, 2, 3, 4]


def test_to_a_folder_whose_position_stays(relay, database, capture, out):
    first, second = capture(1, 2), capture(3)
    run = relay.start("--output", "out")
    assert_stops(load(relay, first), OTHER_FAILURE, "is writing to out")
    assert run.stop() == 0
    insert(database, 4)
    position = out.state()["position"]
    for frames in first, second, first:
        load(relay, frames).succeed()
    assert out.state()["position"] == position
    relay.catch_up("--output", "out")
    load(relay, second).succeed()
    assert out.ids() == [1, 2, 3, 4]


def test_from_standard_input(relay, capture, out):
    load(relay, b"").succeed()
    config = next(relay.folder.glob("*.json"))
    arguments = [relay.program, "load", config, "-", "--output", out.path]
    subprocess.run(arguments, input=capture(1), check=True)
    assert out.ids() == [1]


def test_torn_messages_and_repeats(relay, capture, out):
    frames = capture(1, 2)
    torn = frames[: message_offsets(frames)[1] + 30]
    assert_stops(load(relay, torn), OTHER_FAILURE, "ends inside the message")
    assert out.ids() == [1]
    assert "passed over a torn message" in load(relay, torn + frames).succeed().stderr
    assert out.ids() == [1, 1, 2], "the capture's own repeats stay"
    assert_stops(load(relay, frames + frames), NEEDS_A_PERSON, "goes on differently")
    assert_stops(load(relay, frames), NEEDS_A_PERSON, "ends sooner")
    assert out.ids() == [1, 1, 2]


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ({"column.exclude.list": ".*price"}, "column.exclude.list"),
        ({"column.mask.hash.SHA-256.with.salt.pepper": ".*note"}, "column.mask.hash"),
        ({"decimal.handling.mode": "string"}, "decimal.handling.mode"),
        ({"defaults": "debezium"}, "defaults"),
        (
            {"transforms": "t", "transforms.t.type": "HoistField$Key", "transforms.t.field": "all"},
            "transforms",
        ),
    ],
)
def test_frames_must_have_the_configs_options(setting, named, relay, capture, out):
    plain, shaped = capture(1), capture(2, options=setting)
    assert_stops(load(relay, shaped), BAD_CONFIG, named)
    relay.config |= setting
    refused = assert_stops(load(relay, plain), BAD_CONFIG, "other options", named)
    assert "pepper" not in refused.stderr
    assert out.files() == []
    assert_stops(load(relay, shaped + plain), BAD_CONFIG, named)
    assert len(out.values()) == 1


def test_other_spellings_of_the_same_options_pass(relay, capture, out):
    relay.config |= {"decimal.handling.mode": "PRECISE", "tombstones.on.delete": True}
    as_json = {"key.converter": "JsonConverter", "value.converter": "JsonConverter"}
    frames = capture(1, options={**as_json, "schemas.enable": False})
    assert_stops(load(relay, frames), BAD_CONFIG, "AvroConverter in the config")
    load(relay, frames, "--format", "json").succeed()
    assert len(out.files()) == 1


def test_a_publication_that_hides_rows_must_have_been_followed(relay, database, capture, out, name):
    database.execute(f"CREATE PUBLICATION {name} FOR TABLE beads WHERE (id > 1)")
    assert_stops(load(relay, capture(1)), BAD_CONFIG, "publication.name")
    load(relay, capture(0, 2, options={"publication.name": name})).succeed()
    assert out.ids() == [2]


def test_frames_are_refused_while_the_server_cannot_tell_of_a_publication(relay, capture, out):
    frames = capture(1)
    relay.config["database.password"] = "wrong"
    assert_stops(load(relay, frames), BAD_CONFIG, "publication.autocreate.mode=filtered")
    load(relay, frames, "--set", "publication.autocreate.mode=filtered").succeed()
    assert out.ids() == [1]

"""drop removes all of one connector, and nothing else."""

import os
import pty
import subprocess

import pytest

from harness.properties import avro_converters
from harness.topics import count_records
from scenarios.commands.commands import adopt, command, insert, live_keys, slots
from scenarios.events import operations
from scenarios.folder.output import Output
from scenarios.on_demand.asking import on_both
from scenarios.runs import BAD_CONFIG, JSON_OUTPUT, OTHER_FAILURE, assert_stops, catch_up


def drop(relay, *arguments):
    return command(relay, "drop", "--yes", *arguments).succeed()


@on_both
def test_standard_output_starts_anew(relay, source):
    position = relay.folder / "kept" / "at"
    position.parent.mkdir()
    relay.config |= {"offset.storage.file.filename": str(position), "snapshot.mode": "initial"}
    insert(source, 1)
    run = relay.start(*JSON_OUTPUT)
    assert_stops(command(relay, "drop", "--yes"), OTHER_FAILURE, "is running")
    assert run.stop() == 0
    command(relay, "snapshot", ".*beads").succeed()
    position.with_suffix(".1b").write_text('{"format":1,"connector":"other","source":{}}')
    position.with_suffix(".txt").write_text("notes")

    assert_stops(command(relay, "drop"), BAD_CONFIG, "add --yes")
    assert position.with_suffix(".signals").exists()
    drop(relay)
    assert sorted(path.name for path in position.parent.iterdir()) == ["at.1b", "at.txt"]
    assert "has no position" in drop(relay).stderr
    assert operations(catch_up(relay)) == ["r"]


@pytest.mark.parametrize(("answer", "status"), [(b"yes\n", 0), (b"no\n", OTHER_FAILURE)])
def test_it_asks_on_a_terminal(answer, status, relay, database, name):
    relay.catch_up(*JSON_OUTPUT)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    done = subprocess.run(
        [relay.program, "drop", next(relay.folder.glob("*.json")), *JSON_OUTPUT],
        stdin=terminal,
        capture_output=True,
        env={"XDG_STATE_HOME": str(relay.folder)},
        check=False,
    )
    os.close(keyboard)
    os.close(terminal)
    assert f'This removes the slot "{name}"' in done.stderr.decode()
    assert done.returncode == status
    assert (name in slots(database)) == bool(status)


def test_a_slot_without_a_record_stays(relay, database, name):
    database.create_slot(name)
    assert f'The slot "{name}" stays' in drop(relay).stderr
    assert list(slots(database)) == [name]


def test_after_an_adoption_only_the_copy_goes(relay, database, name):
    database.create_slot(name, "pgoutput")
    adopt(relay)
    drop(relay)
    assert list(slots(database)) == [name]
    adopt(relay)


@pytest.mark.parametrize("support", ["requested", pytest.param("required", marks=pytest.mark.long)])
def test_in_kafka_only_its_own_entries_go(
    support, relay, database, make_relay, kafka, registry, name
):
    topic = f"positions-{name}"
    relay.config |= {
        **avro_converters(registry.url),
        "bootstrap.servers": kafka.bootstrap_servers,
        "position.topic": topic,
        "exactly.once.support": support,
    }
    others = [
        make_relay(database, relay.config, {"name": name + ending, "slot.name": f"other{number}"})
        for number, ending in enumerate(["2", "/key-id"])
    ]

    def use(connector):
        connector.catch_up()
        insert(database, database.value("SELECT count(*) FROM beads"))
        connector.catch_up()
        command(connector, "snapshot", ".*beads").succeed()

    for other in others if support == "requested" else []:
        use(other)
    before = live_keys(kafka, topic)
    use(relay)
    assert {"key-id", "request", "agenda"} <= {
        word
        for word in ("key-id", "request", "agenda")
        for key in live_keys(kafka, topic) - before
        if key.startswith(f"{name}/{word}")
    }
    drop(relay)
    assert live_keys(kafka, topic) == before
    assert name not in slots(database)

    sent = count_records(kafka, name)
    relay.catch_up()
    assert count_records(kafka, name) == sent, "the request is not taken"


@on_both
def test_a_folder_keeps_its_files(relay, source):
    out = Output(relay.folder / "out")
    relay.config["snapshot.mode"] = "initial"
    insert(source, 1)
    relay.catch_up("--output", "out")
    drop(relay, "--output", "out")
    assert out.ids() == [1]
    assert [path.name for path in out.work.iterdir()] == ["state.json"]
    assert "position" not in out.state()
    relay.catch_up("--output", "out")
    assert out.ids() == [1, 1]
    assert_stops(command(relay, "drop", "--output", "typo"), BAD_CONFIG, "no folder")


def test_a_slot_that_another_reader_has_moved_stays(relay, database, name):
    relay.catch_up(*JSON_OUTPUT)
    insert(database, 1)
    database.recvlogical(name)
    assert "stays" in drop(relay).stderr
    assert name in slots(database)

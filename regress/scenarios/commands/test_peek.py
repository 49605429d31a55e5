"""peek shows what is coming, and changes nothing."""

from harness.relay import json_lines
from harness.topics import read_json
from scenarios.commands.commands import insert, slots
from scenarios.events import as_records, column, operations
from scenarios.on_demand.asking import on_both, on_each_flavor
from scenarios.runs import (
    BAD_CONFIG,
    assert_never_reconnected,
    assert_stops,
    catch_up,
    wait_for_kafka,
    wait_for_lines,
)


def peek(relay, *arguments):
    return as_records(json_lines(relay.launch(*arguments, command="peek").succeed().stdout))


@on_each_flavor
def test_the_coming_records_are_readable_and_still_come(relay, source):
    catch_up(relay)
    source.execute("INSERT INTO beads VALUES (1, 12.50), (2, 0.05), (3, NULL)")
    position = {path: path.read_bytes() for path in relay.folder.glob("rowcast/*")}
    relay.config["format"] = "json"
    assert column(peek(relay), "price") == [12.5, 0.05, None]
    assert column(peek(relay, "--limit", "2")) == [1, 2]
    assert {path: path.read_bytes() for path in relay.folder.glob("rowcast/*")} == position
    assert column(catch_up(relay)) == [1, 2, 3]
    assert peek(relay) == []


@on_both
def test_before_a_first_run_it_shows_the_snapshot(relay, source, kafka, to_kafka, name):
    insert(source, 1, 2, 3)
    relay.config |= {**to_kafka, "snapshot.mode": "initial", "position.topic": f"{name}-positions"}
    if source.program == "rowcast-pg":
        source.execute("DROP EXTENSION IF EXISTS rowcast")
        relay.config["database.user"] = source.user
    assert operations(peek(relay)) == ["r"] * 3
    assert column(peek(relay, "--limit=1")) == [1]
    assert kafka.partition_counts(name) == {}
    if source.program == "rowcast-pg":
        assert slots(source) == {}
        assert source.query("SELECT 1 FROM pg_extension WHERE extname = 'rowcast'") == []


@on_both
def test_it_follows_beside_a_run(relay, source, kafka, to_kafka, name):
    relay.config |= {**to_kafka, "exactly.once.support": "required"}
    run = relay.start()
    follower = relay.launch("--follow", "--limit=2", command="peek")
    follower.wait_for_log("following the log")
    insert(source, 1)
    assert column(wait_for_lines(follower, 1)) == [1]
    insert(source, 2, 3)
    assert column(as_records(json_lines(follower.succeed().stdout))) == [1, 2]
    wait_for_kafka(run, kafka, name, 3)
    assert run.stop() == 0
    assert_never_reconnected(run)
    relay.catch_up()
    assert column(read_json(kafka, name)) == [1, 2, 3]


def test_it_shows_what_waits_in_another_readers_slot(relay, database, name):
    database.create_slot(name, "pgoutput")
    insert(database, 1)
    before = slots(database)
    relay.config |= {"replica.identity.autoset.values": ".*:FULL", "column.exclude.list": ".*price"}
    assert [record.value["after"] for record in peek(relay)] == [{"id": 1}]
    assert slots(database) == before
    assert database.value("SELECT relreplident FROM pg_class WHERE relname = 'beads'") == "d"


def test_it_finds_the_position_of_a_folder(relay, database):
    assert peek(relay, "--output", "out") == []
    assert not (relay.folder / "out").exists()
    relay.catch_up("--output", "out")
    insert(database, 1)
    assert column(peek(relay, "--output", "out")) == [1]
    assert_stops(relay.launch("--limit", "0", command="peek"), BAD_CONFIG, "--limit takes")

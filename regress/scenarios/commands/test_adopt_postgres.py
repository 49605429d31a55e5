"""Taking over a slot. regress/differential has the tests with Debezium itself."""

import json

import pytest
from confluent_kafka import Producer

from harness.properties import avro_converters
from harness.topics import read_raw
from scenarios.commands.commands import adopt, command, insert, produce, slots
from scenarios.events import column, operations
from scenarios.postgres.slot import Slot, wal_end
from scenarios.runs import BAD_CONFIG, NEEDS_A_PERSON, assert_run_stops, assert_stops, catch_up


@pytest.fixture
def old_slot(relay, database, name):
    database.create_slot(name, "pgoutput")


def offset_at(database, name, index, **more):
    """What Debezium would have stored after that record of the slot."""
    database.query("SELECT pg_copy_logical_replication_slot(%s, 'probe', false, 'rowcast')", name)
    record = Slot(database, "probe").json({"tombstones.on.delete": False})[index].value
    database.query("SELECT pg_drop_replication_slot('probe')")
    source = record["source"]
    offset = {"lsn": source["lsn"], "lsn_proc": source["lsn"], "txId": source["txId"]}
    if last_commit := json.loads(source["sequence"])[0]:
        offset["lsn_commit"] = int(last_commit)
    return {**offset, "messageType": "DELETE" if record["op"] == "d" else "INSERT", **more}


def test_the_unchanged_config_reads_a_copy_and_takes_no_snapshot(relay, database, name):
    insert(database, 1)
    database.create_slot(name, "pgoutput")
    insert(database, 2)
    relay.config["snapshot.mode"] = "initial"
    before = slots(database)
    assert_run_stops(relay, NEEDS_A_PERSON, "Take it over with adopt")

    assert "nothing was changed" in adopt(relay, "--dry-run")
    assert slots(database) == before
    assert f"pg_drop_replication_slot('{name}')" in adopt(relay)
    assert column(catch_up(relay)) == [2]
    assert slots(database)[name] == before[name]
    assert_stops(command(relay, "adopt"), NEEDS_A_PERSON, "already has a position")

    database.query("SELECT pg_drop_replication_slot(%s)", name)
    insert(database, 3)
    assert column(catch_up(relay)) == [3]
    assert list(slots(database)) == [f"{name}_rowcast"]


@pytest.mark.usefixtures("old_slot")
def test_dropping_on_stop_spares_the_original(relay, database, name):
    relay.config["slot.drop.on.stop"] = True
    adopt(relay)
    catch_up(relay)
    assert list(slots(database)) == [name]


def test_a_slot_of_the_plugin_is_used_as_it_is(relay, database, name):
    database.create_slot(name)
    insert(database, 1)
    adopt(relay)
    assert column(catch_up(relay)) == [1]
    assert list(slots(database)) == [name]


def test_a_long_name_has_a_copy_too(relay, database):
    relay.config["slot.name"] = "s" * 63
    database.create_slot("s" * 63, "pgoutput")
    insert(database, 1)
    adopt(relay)
    assert column(catch_up(relay)) == [1]


def test_a_copy_keeps_the_failover_flag(database18, make_relay, name):
    database18.query(
        "SELECT pg_create_logical_replication_slot(%s, 'pgoutput', failover => true)", name
    )
    database18.execute("CREATE TABLE beads (id int PRIMARY KEY, n int DEFAULT 1)")
    assert "public.beads.n" in adopt(make_relay(database18))
    assert Slot(database18, f"{name}_rowcast").state("failover")


@pytest.mark.usefixtures("old_slot")
def test_a_given_position_and_those_that_are_refused(relay, database):
    insert(database, 1)
    position = wal_end(database)
    insert(database, 2)
    for typed, status, phrase in [
        ("0/1", NEEDS_A_PERSON, "cannot go back"),
        ("FFFF/0", NEEDS_A_PERSON, "past the end"),
        ("1/2/3", BAD_CONFIG, "is not a position"),
        ('{"file": "binlog.1", "pos": 4}', BAD_CONFIG, "not one of PostgreSQL"),
        ('{"lsn": 1, "snapshot": true}', NEEDS_A_PERSON, "snapshot is not finished"),
        ('{"lsn": 1, "snapshot": "INITIAL", "snapshot_completed": false}', 3, "not finished"),
        ('{"lsn": 1, "incremental_snapshot_collections": "[{}]"}', 3, "not finished"),
    ]:
        assert_stops(command(relay, "adopt", "--at", typed), status, phrase)
    assert_stops(command(relay, "adopt", "--set=slot.name=other"), BAD_CONFIG, "no logical slot")
    adopt(relay, "--at", position)
    assert column(catch_up(relay)) == [2]


@pytest.mark.usefixtures("old_slot")
def test_rows_that_share_a_position_are_counted(relay, database, name):
    insert(database, 1)
    with database.connect() as early:
        early.execute("BEGIN; INSERT INTO beads VALUES (9)")
        database.execute("COPY beads (id) FROM STDIN;\n2\n3\n4\n5\n\\.\n")
        early.execute("COMMIT")
    adopt(relay, "--at", json.dumps(offset_at(database, name, 2, lsn_events_processed=2)))
    assert column(catch_up(relay)) == [4, 5, 9]


@pytest.mark.usefixtures("old_slot")
def test_a_last_change_of_several_records_comes_again(relay, database, name):
    database.execute("BEGIN; INSERT INTO beads VALUES (1); UPDATE beads SET id = 2; COMMIT;")
    adopt(relay, "--at", json.dumps({"offsets": [{"offset": offset_at(database, name, 1)}]}))
    assert operations(catch_up(relay)) == ["d", "tombstone", "c"]


@pytest.mark.usefixtures("old_slot")
def test_what_would_stop_a_run_stops_the_adoption(relay, database, name):
    database.execute("ALTER TABLE beads REPLICA IDENTITY NOTHING")
    assert_stops(command(relay, "adopt"), NEEDS_A_PERSON, "REPLICA IDENTITY FULL")
    assert list(slots(database)) == [name]


@pytest.mark.usefixtures("old_slot")
@pytest.mark.parametrize("wrapped", [False, pytest.param(True, marks=pytest.mark.long)])
def test_the_offset_is_the_last_committed_one_of_this_connector(
    wrapped, relay, database, kafka, to_kafka, name
):
    def form(part):
        return {"schema": None, "payload": part} if wrapped else part

    insert(database, 1, 2, 3, 4)
    offsets = [offset_at(database, name, index) for index in range(4)]
    shared, own, key = f"shared-{name}", f"own-{name}", form([name, {"server": name}])
    kafka.create_topic(shared, 3)
    kafka.create_topic(own, 3)
    relay.config |= {**to_kafka, "offset.storage.topic": shared, "offsets.storage.topic": own}
    produce(kafka, shared, form([name + "2", {"server": name}]), form(offsets[3]))
    produce(kafka, shared, form([name, {"server": "other"}]), form(offsets[3]))
    assert_stops(command(relay, "adopt"), BAD_CONFIG, "has no offset")

    produce(kafka, shared, key, form(offsets[0]), partition=1)
    assert str(offsets[0]["lsn"]) in adopt(relay, "--dry-run")
    produce(kafka, own, key, form(offsets[0]), partition=2)
    produce(kafka, own, key, form(offsets[1]), partition=2)
    aborting = Producer({**kafka.client_config(), "transactional.id": name})
    aborting.init_transactions()
    aborting.begin_transaction()
    aborting.produce(own, json.dumps(form(offsets[2])), json.dumps(key), partition=2)
    aborting.flush()
    aborting.abort_transaction()
    adopt(relay)
    relay.catch_up()
    assert [json.loads(record.key)["id"] for record in read_raw(kafka, name)] == [3, 4]


@pytest.mark.usefixtures("old_slot")
def test_only_the_differences_that_would_show_are_listed(relay, database):
    database.execute("""
        CREATE TYPE pair AS (a int, b int);
        CREATE TABLE jars (id int PRIMARY KEY, lid int DEFAULT 1, firm int NOT NULL DEFAULT 1,
            hidden int DEFAULT 1, spot pair, "net kg" int);
        CREATE TABLE unseen (id int PRIMARY KEY, lid int DEFAULT 1);
    """)
    relay.config |= {"table.exclude.list": "public.unseen", "column.exclude.list": ".*hidden"}

    def listed(*arguments):
        report = adopt(relay, "--dry-run", "--output", "-", *arguments).splitlines()
        return [line.strip() for line in report if line.startswith(("    public", "  As in"))]

    assert listed() == [
        "public.jars.lid",
        "As in Debezium: value.converter.ignore.default.for.nullables=false",
        "public.jars.spot",
        "As in Debezium: include.unknown.datatypes=false",
        "public.beads.price",
        "As in Debezium: event.converting.failure.handling.mode=warn",
        "public.jars.net kg",
        "As in Debezium: field.name.adjustment.mode=none",
        "As in Debezium: skipped.operations=t",
        "As in Debezium: include.rewritten.rows=false",
        "As in Debezium: extended.headers.enabled=true",
    ]
    advice = [f"--set={line.split()[-1]}" for line in listed() if line.startswith("As in")]
    assert listed(*(each for each in advice if "field.name" not in each))[:1] == [
        "public.jars.net kg"
    ]
    assert listed("--set=defaults=debezium", "--format=json") == []


@pytest.mark.usefixtures("old_slot")
def test_keys_keep_the_schema_id_that_the_topic_has(relay, database, kafka, registry, name):
    def key_schema(table, kind, **more):
        fields = [{"name": "id", "type": kind, **more}]
        return {"type": "record", "name": "Key", "namespace": table, "fields": fields}

    def seed(table, kind, **settings):
        topic = f"{name}.public.{table}"
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} (id int PRIMARY KEY)")
        kafka.create_topic(topic, 2, settings)
        in_use = registry.register(f"{topic}-key", key_schema(topic, kind))
        registry.register(f"{topic}-key", key_schema(topic, kind, doc="later"))
        produce(kafka, topic, b"\0" + in_use.to_bytes(4) + b"\2", None, partition=1)
        return in_use

    in_use = seed("beads", "int", **{"cleanup.policy": "compact"})
    seed("jars", "string")
    database.execute("CREATE TABLE pots (id int PRIMARY KEY)")
    kafka.create_topic(f"{name}.public.pots")
    produce(kafka, f"{name}.public.pots", {"id": 1}, None)
    subjects = registry.subjects()
    relay.config |= {"bootstrap.servers": kafka.bootstrap_servers, **avro_converters(registry.url)}

    report = adopt(relay)
    assert "Topics whose keys keep their schema id: 1." in report
    assert f"The keys of {name}.public.jars cannot keep the schema id" in report
    assert f"The keys of {name}.public.pots are text without a schema" in report
    assert f"The topic {name}.public.beads is compacted" in report
    assert registry.subjects() == subjects
    insert(database, 1)
    relay.catch_up()
    keys = [record.key for record in read_raw(kafka, f"{name}.public.beads")]
    assert keys == [b"\0" + in_use.to_bytes(4) + b"\2"] * 2


def test_a_slot_of_ours_that_is_past_debeziums_offset_is_refused(relay, database, name):
    database.create_slot(name)
    stale = json.dumps({"lsn": 1000, "lsn_proc": 1000, "lsn_commit": 1000})
    assert_stops(command(relay, "adopt", "--at", stale), NEEDS_A_PERSON, "would be missing")

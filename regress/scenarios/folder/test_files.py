"""What the files hold, when they appear, and where."""

import base64
import datetime
import decimal
import io
import json
import resource
import subprocess

import fastavro
import pytest

from harness import java_avro
from harness.relay import cat, json_lines
from scenarios.delivery.sessions import insert_ids
from scenarios.folder.output import BEADS, read_file
from scenarios.on_demand.asking import on_both
from scenarios.runs import BAD_CONFIG, NEEDS_A_PERSON, assert_never_reconnected, assert_stops

UNWRAP = {"transforms": "t", "transforms.t.type": "io.debezium.transforms.ExtractNewRecordState"}
DELETES = "transforms.t.delete.tombstone.handling.mode"
EXTRACT = {
    "transforms": "t",
    "transforms.t.type": "org.apache.kafka.connect.transforms.ExtractField$Value",
}
OUTBOX = {"transforms": "t", "transforms.t.type": "io.debezium.transforms.outbox.EventRouter"}


@on_both
def test_the_files_replay_to_the_table(source, relay, out):
    source.execute("""
        CREATE TABLE beads (id int PRIMARY KEY, price decimal(8,2), day date, note text);
        INSERT INTO beads VALUES (1, 1.50, '2020-02-29', 'naïve 🙂'), (2, NULL, NULL, '');
    """)
    relay.config["snapshot.mode"] = "initial"
    relay.catch_up(*out.flags)
    source.execute(f"""
        {insert_ids(source, "beads", 3000, 2)}
        UPDATE beads SET price = -id WHERE id > 2000; DELETE FROM beads WHERE id = 3;
        UPDATE beads SET id = 0 WHERE id = 4;
        INSERT INTO beads VALUES (-1, 0, '1901-01-01', repeat('x', 60000));
    """)
    relay.catch_up(*out.flags)

    copy = {}
    for value in out.values():
        if value["after"]:
            copy[value["after"]["id"]] = value["after"]
        else:
            del copy[value["before"]["id"]]
    epoch = datetime.date(1970, 1, 1)
    assert [tuple(copy[key].values()) for key in sorted(copy)] == [
        (key, price, day and (day - epoch).days, note)
        for key, price, day, note in source.query("SELECT * FROM beads ORDER BY id")
    ]
    assert len(out.files()) == 2
    assert not out.drafts()

    def plain(values):
        return [(v["op"], v["after"] and (v["after"]["id"], v["after"]["note"])) for v in values]

    assert plain(java_avro.read_containers(out.files())) == plain(out.values())


def test_lines_and_cat_give_what_standard_output_does(source, relay, out, make_relay):
    def timeless(lines):
        for line in lines:
            for clock in ("ts_ms", "ts_us", "ts_ns"):
                (line["value"] or {}).pop(clock, None)
        return lines

    source.execute("CREATE TABLE beads (id int PRIMARY KEY, price decimal(8,2), day date)")
    as_lines = make_relay(source, {"slot.name": f"{relay.config['name']}_lines"})
    piped = make_relay(source, {"slot.name": f"{relay.config['name']}_piped"})
    lines_flags = ("--output", "lines/", "--format", "json")
    for script in ("", "INSERT INTO beads VALUES (1, 1.5, '2020-02-29'); DELETE FROM beads"):
        source.execute(script)
        relay.catch_up(*out.flags, "--set", "file.roll.bytes=1")
        as_lines.catch_up(*lines_flags)
        expected = timeless(piped.catch_up_as_json())
    [file] = as_lines.folder.glob("lines/*/*.jsonl")
    assert timeless(json_lines(file.read_bytes())) == expected

    named = subprocess.run([relay.program, "cat", *out.files()], capture_output=True, check=True)
    assert timeless(json_lines(named.stdout)) == [{**line, "key": None} for line in expected[:2]]
    joined = b"".join(path.read_bytes() for path in out.files())
    assert cat(source.program, joined) == named.stdout
    first, _ = json_lines(cat(source.program, joined, "--readable"))
    assert decimal.Decimal(str(first["value"]["after"]["price"])) == decimal.Decimal("1.5")
    assert first["value"]["after"]["day"] == "2020-02-29"

    whole = out.files()[0].read_bytes()
    foreign = io.BytesIO()
    fastavro.writer(foreign, "int", [1])
    for spoilt, phrase in [
        (whole[:-1], "cut short"),
        (whole[:100], "cut short"),
        (whole[:-16] + bytes(16), "damaged"),
        (whole + b"more", "damaged"),
        (whole.replace(b"rowcast.format\x021", b"rowcast.format\x022"), "later release"),
        (foreign.getvalue(), "Avro's own tools"),
    ]:
        with pytest.raises(ChildProcessError, match=phrase):
            cat(source.program, spoilt)


def test_files_roll_by_size_and_by_schema(source, relay, out):
    source.execute(BEADS)
    relay.catch_up(*out.flags)
    source.execute(f"""
        {insert_ids(source, "beads", 5000)}
        ALTER TABLE beads ADD COLUMN more int; INSERT INTO beads VALUES (5001, '', 1);
        ALTER TABLE beads DROP COLUMN more; INSERT INTO beads VALUES (5002);
    """)
    relay.catch_up(*out.flags, "--set", "file.roll.bytes=50000")
    assert out.ids() == list(range(1, 5003))
    *full, _, added, dropped = out.files()
    assert len(full) > 5
    assert all(50_000 <= path.stat().st_size < 50_500 for path in full)
    assert [value["after"] for value in read_file(added) + read_file(dropped)] == [
        {"id": 5001, "pad": "", "more": 1},
        {"id": 5002, "pad": None},
    ]


@on_both
@pytest.mark.parametrize("interval", [20, 3_600_000])
def test_a_file_rolls_by_age_while_nothing_happens(source, relay, out, interval):
    relay.config |= {"file.roll.ms": 300, "offset.flush.interval.ms": interval}
    source.execute(BEADS)
    run = relay.start(*out.flags)
    source.execute("INSERT INTO beads (id) VALUES (1)")
    run.wait_until(lambda: out.ids() == [1], "the file")
    assert_never_reconnected(run)


def test_a_young_file_waits_until_the_run_is_stopped(source, relay, out):
    source.execute(BEADS)
    run = relay.start(*out.flags)
    source.execute("INSERT INTO beads (id) VALUES (1)")
    run.wait_until(out.has_stored, "a checkpoint")
    assert not list(out.path.rglob("*.avro"))
    assert run.stop() == 0
    assert out.ids() == [1]


def test_names_go_on_in_order_when_the_clock_goes_back(source, relay, out):
    source.execute(BEADS)
    relay.catch_up(*out.flags)
    in_2100 = 4_102_444_800 * 10**6
    (out.work / "state.json").write_text(json.dumps({**out.state(), "last_number": in_2100}))
    for key in (1, 2):
        source.execute(f"INSERT INTO beads VALUES ({key})")
        relay.catch_up(*out.flags)
    assert [path.name for path in out.files()] == [f"21000101T000000-00000{n}.avro" for n in (1, 2)]


def test_topics_stay_inside_the_folder(source, relay, out, name):
    source.execute("""
        CREATE TABLE "../../up" (id int PRIMARY KEY); CREATE TABLE "/" (id int PRIMARY KEY);
        CREATE TABLE "." (id int PRIMARY KEY); CREATE TABLE ".." (id int PRIMARY KEY);
        CREATE TABLE ".rowcast" (id int PRIMARY KEY); CREATE TABLE long (id int PRIMARY KEY);
    """)
    relay.config |= {
        "topic.naming.strategy": "io.debezium.schema.SchemaRegexTopicNamingStrategy",
        "topic.regex": rf"{name}\.public\.(?:long()|(.*))",
        "topic.replacement": "$2",
        "topic.key.enforce.uniqueness": False,
    }
    relay.catch_up(*out.flags)
    for table in ("../../up", "/", ".", "..", ".rowcast"):
        source.execute(f'INSERT INTO "{table}" VALUES (1)')
    relay.catch_up(*out.flags)
    longest = "." * 249
    source.execute("INSERT INTO long VALUES (1)")
    relay.catch_up(*out.flags, "--set", f"topic.replacement={longest}")

    found = {}
    for path in relay.folder.rglob("*.avro"):
        assert path.parent.parent == out.path
        found[path.parent.name] = fastavro.reader(io.BytesIO(path.read_bytes())).metadata[
            "rowcast.topic"
        ]
    assert found == {
        "%2E._.._up": ".._.._up",
        "_": "_",
        "%2E": ".",
        "%2E.": "..",
        "%2Erowcast": ".rowcast",
        "%2E" + longest[1:]: longest,
    }


def test_a_link_in_a_topics_place_is_not_followed(source, relay, out, name, tmp_path):
    source.execute(BEADS)
    relay.catch_up(*out.flags)
    (link := out.path / f"{name}.public.beads").symlink_to(tmp_path)
    source.execute("INSERT INTO beads VALUES (1)")
    for _ in range(2):
        assert_stops(relay.launch("--until-caught-up", *out.flags), NEEDS_A_PERSON, "symbolic link")
    assert not list(tmp_path.iterdir())
    link.unlink()
    relay.catch_up(*out.flags)
    assert out.ids() == [1]


def test_a_folder_that_cannot_serve_is_refused(relay, out, tmp_path):
    (tmp_path / "file").touch()
    for path, phrase in [
        ("", "--output"),
        (tmp_path / "file", "Not a directory"),
        ("x/" * 3000, "--output"),
    ]:
        assert_stops(relay.launch("--output", str(path)), BAD_CONFIG, phrase)
    out.path.mkdir(parents=True)
    (out.path / ".rowcast").symlink_to(tmp_path)
    assert_stops(relay.launch(*out.flags), BAD_CONFIG, "symbolic link")
    assert list(tmp_path.iterdir()) == [tmp_path / "file"]


def test_another_connector_is_refused_and_disturbs_nothing(source, relay, out, name):
    source.execute(BEADS)
    run = relay.start(*out.flags)
    other = relay.launch(*out.flags, "--set", "name=other", "--set", f"slot.name={name}_other")
    assert_stops(other, BAD_CONFIG, f'belongs to the connector "{name}"')
    source.execute("INSERT INTO beads VALUES (1)")
    run.wait_until(out.has_stored, "a checkpoint")
    assert run.stop() == 0
    assert_never_reconnected(run)
    assert out.ids() == [1]


def test_a_state_that_is_not_understood_is_left_alone(relay, out):
    relay.catch_up(*out.flags)
    state = out.state()
    escaping = {"name": "../../x", "size": 1, "topic": "t"}
    for text, phrase in [
        (json.dumps({**state, "format": 2}), "later release"),
        (json.dumps({**state, "files": [escaping]}), "damaged"),
        (json.dumps(state)[:-9], "damaged"),
    ]:
        (out.work / "state.json").write_text(text)
        before = out.contents()
        assert_stops(relay.launch(*out.flags), NEEDS_A_PERSON, phrase)
        assert out.contents() == before


@pytest.mark.parametrize(
    "chain",
    [
        UNWRAP,
        {**UNWRAP, DELETES: "delete-to-tombstone"},
        {**UNWRAP, "transforms.t.drop.tombstones": False},
        {**EXTRACT, "transforms.t.field": "after"},
        {**OUTBOX, "transforms.t.route.tombstone.on.empty.payload": True},
    ],
)
def test_deletes_that_are_only_tombstones_need_lines(relay, out, chain):
    relay.config |= chain
    assert_stops(relay.launch(*out.flags), BAD_CONFIG, "transforms.t", "only as a tombstone")
    assert not out.path.exists()
    relay.catch_up(*out.flags, "--format", "json")


def test_rewritten_deletes_are_kept(source, relay, out):
    relay.config |= {**UNWRAP, DELETES: "rewrite-with-tombstone"}
    source.execute(BEADS)
    relay.catch_up(*out.flags)
    source.execute("INSERT INTO beads VALUES (1); DELETE FROM beads; INSERT INTO beads VALUES (2)")
    relay.catch_up(*out.flags)
    [file] = out.files()
    assert [(v["id"], v["__deleted"]) for v in read_file(file)] == [
        (1, "false"),
        (1, "true"),
        (2, "false"),
    ]


@pytest.mark.parametrize(
    ("column", "converter"),
    [
        ("bytea", ""),
        ("bytea NOT NULL", ""),
        ("bytea", "ByteArrayConverter"),
        ("text", "StringConverter"),
    ],
)
def test_values_that_are_no_records(source, relay, out, column, converter):
    relay.config |= {**OUTBOX, "value.converter": converter}
    source.execute(f"""
        CREATE TABLE outbox (id int PRIMARY KEY, aggregatetype text DEFAULT 'beads',
                             aggregateid text DEFAULT 'a', payload {column});
    """)
    relay.catch_up(*out.flags)
    payloads = ["one", "", *([] if "NOT NULL" in column else [None]), "x" * 300]
    for key, payload in enumerate(payloads):
        source.query(
            f"INSERT INTO outbox (id, payload) VALUES (%s, %s::{column.split()[0]})", key, payload
        )
    relay.catch_up(*out.flags)
    shown = [line["value"] for line in json_lines(cat(source.program, out.files()[0].read_bytes()))]
    if column != "text":
        payloads = [None if payload is None else payload.encode() for payload in payloads]
        shown = [None if text is None else base64.b64decode(text) for text in shown]
    assert out.values() == shown == payloads


def test_dead_letters_are_lines_beside_avro(source, relay, out):
    relay.config |= {"errors.tolerance": "all", "errors.deadletterqueue.topic.name": "dead"}
    source.execute("CREATE TABLE beads (id int PRIMARY KEY, price numeric(5,2))")
    relay.catch_up(*out.flags)
    source.execute("INSERT INTO beads VALUES (1, 'NaN'), (2, 2)")
    relay.catch_up(*out.flags)
    assert out.ids() == [2]
    [file] = out.path.glob("dead/*.jsonl")
    [letter] = json_lines(file.read_bytes())
    assert letter["key"] == {"id": 1}
    assert "price" in json.dumps(letter["headers"])


@on_both
def test_the_snapshot_command_reaches_the_run(source, relay, out):
    relay.config["file.roll.ms"] = 0
    source.execute(BEADS + insert_ids(source, "beads", 3))
    table = "public.beads" if source.program == "rowcast-pg" else f"{source.name}.beads"
    early = relay.launch(table, *out.flags, command="snapshot")
    assert_stops(early, BAD_CONFIG, "has no position in the folder")
    assert not out.path.parent.exists()
    run = relay.start(*out.flags)
    relay.launch(table, *out.flags, command="snapshot").succeed()
    run.wait_until(lambda: out.ids() == [1, 2, 3], "the rows")


@pytest.mark.parametrize("count", [100, pytest.param(2000, marks=pytest.mark.long)])
def test_many_topics_need_few_descriptors_and_little_memory(source, relay, out, count):
    relay.config["offset.flush.interval.ms"] = 1000
    tables = [f"t{number}_beads" for number in range(count)]
    source.execute("".join(BEADS.replace("beads", table) for table in tables))
    run = relay.start(*out.flags)
    resource.prlimit(run.pid, resource.RLIMIT_NOFILE, (32, 32))
    source.execute(
        "".join(
            f"INSERT INTO {table} SELECT {first} + generate_series(1, 40), repeat('x', 400);"
            for first in (0, 40, 80)
            for table in tables
        )
    )
    source.execute("CREATE TABLE last (id int PRIMARY KEY); INSERT INTO last VALUES (1)")
    run.wait_until(lambda: out.has_stored(".last"), "all")
    assert run.peak_resident_bytes() < 64 << 20
    assert_never_reconnected(run)
    run.kill()
    relay.catch_up(*out.flags)
    assert out.ids() == list(range(1, 121)) * count

"""The plugin without the relay: PostgreSQL's own clients read it."""

import json
import re
import zlib

import psycopg
import pytest

from harness.relay import json_lines
from scenarios.events import as_records, column, operations, rows, without_clocks
from scenarios.frames import decode_records, frames_of_kind, message_offsets, read_frames
from scenarios.postgres.slot import Slot, wal_end

CHANGES = """
    CREATE TABLE pets (id int PRIMARY KEY, name text);
    INSERT INTO pets VALUES (1, E'Mü\\nsli'); UPDATE pets SET name = 'Rex'; DELETE FROM pets;
"""


def assert_is_the_pets_story(records):
    assert operations(records) == ["c", "u", "d", "tombstone"]
    assert rows(records) == [{"id": 1, "name": "Mü\nsli"}, {"id": 1, "name": "Rex"}]
    assert [record.key for record in records] == [{"id": 1}] * 4
    assert all(record.topic.endswith(".public.pets") for record in records)


def test_a_slot_from_the_replication_protocol_streams_to_a_file(any_database, name, tmp_path):
    replication = f"dbname={any_database.name} replication=database"
    create = f"CREATE_REPLICATION_SLOT {name} LOGICAL rowcast"
    any_database.run_client([any_database.bindir / "psql", "-X", replication, "-c", create])
    any_database.execute(CHANGES)
    capture = tmp_path / "capture"
    any_database.run_client(any_database.recvlogical_command(name, file=capture))
    assert_is_the_pets_story(decode_records(capture.read_bytes()))


def test_pg_recvlogical_prints_json_lines_and_nothing_else(slot):
    slot.database.execute(CHANGES)
    output = slot.database.recvlogical(slot.name, {"format": "json"})
    assert_is_the_pets_story(as_records(map(json.loads, output.splitlines())))
    assert slot.json() == []


def test_the_sql_functions_read_both_formats(slot):
    slot.database.execute(CHANGES)
    assert_is_the_pets_story(slot.avro())
    lines = "SELECT data::json FROM pg_logical_slot_get_changes(%s, NULL, NULL, 'format', 'json')"
    assert_is_the_pets_story(as_records(line for (line,) in slot.database.query(lines, slot.name)))
    assert slot.avro() == []


def test_each_message_states_its_length_and_checksum(slot):
    slot.database.execute(CHANGES)
    messages = slot.messages({"topic.prefix": "zoo"})
    assert len(messages) == 3
    for message in messages:
        (_, _, header), (start, _, _), *_ = read_frames(message)
        assert header["marker"] == b"Rowcast"
        assert int.from_bytes(header["length"], "little") == len(message) - start
        assert int.from_bytes(header["checksum"], "little") == zlib.crc32(message[start:])
    greeting = {"version": 1, "options": {"topic.prefix": "zoo"}}
    assert frames_of_kind(b"".join(messages), "Greeting") == [greeting]


def test_rows_are_batched(slot):
    slot.database.execute("CREATE TABLE many AS SELECT generate_series(1, 5000) AS id")
    frames = slot.database.recvlogical(slot.name)
    assert column(decode_records(frames)) == list(range(1, 5001))
    assert 1 < len(message_offsets(frames)) < 50


def test_a_commit_frame_holds_the_position_to_resume_from(slot):
    slot.database.execute(CHANGES)
    first, *_, last = frames_of_kind(slot.frames(), "Commit")
    ended = slot.database.value(
        "SELECT %s::pg_lsn <= %s::pg_lsn", last["position"], wal_end(slot.database)
    )
    assert ended
    slot.database.query("SELECT pg_replication_slot_advance(%s, %s)", slot.name, first["position"])
    assert operations(slot.avro()) == ["u", "d", "tombstone"]


def test_an_option_name_that_the_server_may_cut_is_refused(slot):
    slot.database.execute(CHANGES)
    with pytest.raises(ChildProcessError, match="may have been cut short"):
        slot.database.recvlogical(slot.name, {"table.include.list" + "x" * 60: "a"})


def test_the_config_option_takes_properties(slot):
    slot.database.execute(CHANGES)
    config = "format=json\ntopic.prefix=zoo\ncolumn.exclude.list=public.pets.name"
    records = as_records(json_lines(slot.database.recvlogical(slot.name, {"config": config})))
    assert (records[0].topic, rows(records)[0]) == ("zoo.public.pets", {"id": 1})


REFUSED_OPTIONS = [
    ({"": ""}, "Unknown property"),
    ({"%s%n%s": "%n"}, "Unknown property"),
    ({"format": "%s%n%s%n"}, "%s%n%s%n"),
    ({"format": "x" * 100_000}, "format"),
    ({"topic.prefix": "x" * 10_000_000}, "config"),
    ({"topic.prefix": "${env:HOME}"}, "${env:HOME}"),
    ({"table.include.list": "("}, "table.include.list"),
    ({"table.include.list": "(" * 5000 + ")" * 5000}, "table.include.list"),
    ({"table.include.list": r"public\.(a|aa|a?)+(?1)*\d"}, "table.include.list"),
    ({"money.fraction.digits": "9" * 40}, "whole number"),
    ({"unavailable.value.placeholder": "hex:f"}, "pairs of hex digits"),
    ({"database.sslkey": "key.pem"}, "does not take it"),
    ({"config": "topic.prefix=\\u12"}, "config"),
    ({"config": "topic.prefix=a\\u0000b"}, "config"),
    ({"config": "format=json\n" * 50_000}, "at most"),
    ({"relay": "-1"}, "same release"),
]


def test_hostile_options_are_refused_and_the_slot_still_reads(slot):
    slot.database.execute(f"CREATE TABLE {'a' * 60} AS SELECT 1 AS id")
    for options, phrase in REFUSED_OPTIONS:
        with pytest.raises(psycopg.Error, match=re.escape(phrase)):
            slot.messages(options)
    assert column(slot.avro()) == [1]


def test_output_does_not_depend_on_session_settings(slot):
    slot.database.execute(r"""
        CREATE TYPE pair AS (d date, f float8);
        CREATE TABLE shown (id int PRIMARY KEY, due date DEFAULT '2031-02-03',
            note text DEFAULT 'a\b', span interval DEFAULT '-1 day +2 hours', at timestamptz[],
            spans interval[], f float8[], raw bytea[], p pair, r regclass, m money);
        INSERT INTO shown VALUES (1, DEFAULT, DEFAULT, DEFAULT, '{2031-02-03 04:05+06}',
            '{1 year -2 days}', '{0.1234567890123456}', ARRAY['\x00ff'::bytea],
            ('2031-02-03', 1e-7), 'shown', 12.34);
    """)
    unusual = """
        SET DateStyle = 'German, DMY'; SET TimeZone = 'Asia/Kathmandu';
        SET IntervalStyle = sql_standard; SET extra_float_digits = -5; SET bytea_output = escape;
        SET search_path = ''; SET quote_all_identifiers = on;
        SET standard_conforming_strings = off;
    """
    options = {"value.converter.schemas.enable": True}

    def read(settings):
        [record] = slot.json(options, settings)
        return record.value["schema"], record.value["payload"]["after"]

    assert read(unusual) == read("")


def test_reading_leaves_the_sessions_settings_alone(slot):
    slot.database.execute("CREATE TABLE shown AS SELECT ARRAY[now()] AS times")
    with slot.database.connect() as connection:
        connection.execute("BEGIN; SET TimeZone = 'Asia/Kathmandu'")
        peek = "SELECT count(*) FROM pg_logical_slot_peek_binary_changes(%s, NULL, NULL)"
        assert connection.execute(peek, [slot.name]).fetchone() == (1,)
        assert connection.execute("SHOW TimeZone").fetchone() == ("Asia/Kathmandu",)


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_output_is_utf8_whatever_the_databases_encoding(postgres, name, encoding):
    with postgres.temporary_database(f"ENCODING {encoding} TEMPLATE template0") as database:
        slot = Slot(database, name).create()
        database.execute("""
            CREATE TYPE sorte AS ENUM ('süß');
            CREATE TABLE käse (größe text PRIMARY KEY, s sorte, j jsonb, a text[]);
            INSERT INTO käse VALUES ('très', 'süß', '["é"]', '{ñ}');
        """)
        options = {"table.include.list": "public.käse"}
        records = slot.json(options)
        assert rows(records) == [{"größe": "très", "s": "süß", "j": '["é"]', "a": ["ñ"]}]
        assert list(rows(slot.avro(options))[0].values()) == list(rows(records)[0].values())
        streamed = database.recvlogical(name, {"format": "json", **options})
        assert without_clocks(as_records(json_lines(streamed))) == without_clocks(records)
    postgres.assert_no_crash()


def test_bytes_that_are_no_text_in_sql_ascii_are_a_conversion_failure(postgres, name):
    with postgres.temporary_database("ENCODING SQL_ASCII TEMPLATE template0") as database:
        slot = Slot(database, name).create()
        database.execute(r"CREATE TABLE raw AS SELECT E'caf\351'::text AS word")
        with pytest.raises(psycopg.Error, match='column "word"'):
            slot.json()


def test_a_name_that_is_no_text_does_not_hold_up_the_slot(postgres, name):
    with postgres.temporary_database("ENCODING SQL_ASCII TEMPLATE template0") as database:
        slot = Slot(database, name).create()
        database.execute(r"""
            DO $$ BEGIN EXECUTE format('CREATE TABLE %I AS SELECT 1 AS n', E'caf\351'); END $$
        """)
        [record] = slot.json()
        assert record.value["source"]["table"] == "caf\ufffd"
        assert slot.json({"table.include.list": "public.other"}) == []

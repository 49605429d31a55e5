"""Debezium's ReselectColumnsPostProcessor."""

import psycopg
import pytest

from scenarios.events import operations, rows, without_clocks
from scenarios.frames import decode_records
from scenarios.on_demand.asking import (
    begin,
    on_each_flavor,
    on_every_server,
    on_postgres,
    qualified,
)
from scenarios.runs import (
    BAD_CONFIG,
    JSON_OUTPUT,
    NEEDS_A_PERSON,
    assert_run_stops,
    catch_up,
    printed,
)

RESELECT = {
    "post.processors": "again",
    "post.processors.again.type": "io.debezium.processors.reselect.ReselectColumnsPostProcessor",
}
BODY = "ink" * 3000
PLACEHOLDER = "__debezium_unavailable_value"


def create_scrolls(source):
    """Returns what a script must start with for the log to leave an unchanged body out."""
    source.execute("CREATE TABLE scrolls (id int PRIMARY KEY, rev int, body text, note text)")
    is_mysql = source.program == "rowcast-mysql"
    if not is_mysql:
        source.execute("ALTER TABLE scrolls ALTER body SET STORAGE EXTERNAL")
    source.execute(f"INSERT INTO scrolls VALUES (1, 0, '{BODY}', 'a'), (2, 0, '{BODY}', 'b')")
    return "SET binlog_row_image = NOBLOB;" if is_mysql else ""


@on_every_server
def test_values_that_the_log_leaves_out_come_from_the_table(source, relay):
    sparing = create_scrolls(source)
    relay.config |= RESELECT
    begin(relay)
    source.execute(f"""
        {sparing} UPDATE scrolls SET rev = 1; UPDATE scrolls SET id = 3 WHERE id = 1;
        UPDATE scrolls SET rev = 2 WHERE id = 3; ALTER TABLE scrolls ADD colour int;
    """)
    run = relay.catch_up("--output", "-")
    records = decode_records(run.stdout)
    assert operations(records) == ["u", "u", "d", "tombstone", "c", "u"]
    assert [(row["id"], row["rev"], row["body"]) for row in rows(records)] == [
        (1, 1, PLACEHOLDER),
        (2, 1, BODY),
        (3, 1, BODY),
        (3, 2, BODY),
    ]
    assert not any("colour" in row for row in rows(records))
    assert run.stderr.count("the row is no longer there") == 1


@on_each_flavor
def test_the_lists_and_failures(source, relay):
    sparing = create_scrolls(source)
    relay.config |= {
        "post.processors": "again",
        "again.type": RESELECT["post.processors.again.type"],
        "again.reselect.columns.include.list": qualified(source, "scrolls:rev"),
        "again.reselect.error.handling.mode": "fail",
    }
    begin(relay)
    source.execute(
        f"{sparing} UPDATE scrolls SET rev = NULL WHERE id = 1; UPDATE scrolls SET rev = 7;"
    )
    assert [(row["rev"], row["body"]) for row in rows(catch_up(relay))] == [(7, PLACEHOLDER)] * 3

    source.execute("UPDATE scrolls SET rev = NULL WHERE id = 2; ALTER TABLE scrolls DROP rev;")
    assert_run_stops(relay, NEEDS_A_PERSON, "scrolls: cannot reselect", "handling.mode=warn")
    relay.config["again.reselect.error.handling.mode"] = "warn"
    assert [row["rev"] for row in rows(catch_up(relay))] == [None]


@pytest.mark.parametrize("source", ["mysql_database", "mariadb_database"], indirect=True)
def test_a_row_is_found_by_a_key_of_each_kind(source, relay):
    source.execute("""
        CREATE TABLE mixed (a varchar(9) CHARSET latin1, b bigint unsigned, c decimal(5, 2), d date,
            e datetime(6), f timestamp(1), g time(3), h binary(2), i enum('x', 'y'), j year,
            k float, n int, PRIMARY KEY (a, b, c, d, e, f, g, h, i, j, k));
    """)
    relay.config |= RESELECT | {"bigint.unsigned.handling.mode": "precise"}
    begin(relay)
    source.execute("""
        INSERT INTO mixed VALUES ('é''', 18446744073709551615, -1.5, '1901-02-03',
            '1899-01-01 01:02:03.000004', '2031-01-01 00:00:00.5', '-100:00:00.25', x'00',
            'y', 2031, 0.1, NULL);
        UPDATE mixed SET n = 7;
    """)
    assert [row["n"] for row in rows(catch_up(relay))] == [7, 7]


@on_postgres
def test_the_rest_of_the_record_stays_as_it_was(source, make_relay, name):
    source.execute(f"""
        CREATE DOMAIN code AS varchar(9) CHECK (VALUE <> '');
        CREATE TABLE wide (id code PRIMARY KEY, f float8, m money, t timestamptz, i interval,
            a numeric[], b bytea, j jsonb, pin text, gap int);
        ALTER TABLE wide REPLICA IDENTITY FULL;
        ALTER DATABASE {source.name} SET extra_float_digits = -3;
        ALTER DATABASE {source.name} SET DateStyle = 'German';
    """)
    settings = {
        "provide.transaction.metadata": True,
        "column.mask.hash.SHA-256.with.salt.x": ".*pin",
    }
    plain = make_relay(source, settings)
    again = make_relay(source, settings, RESELECT, {"slot.name": f"{name}again"})
    begin(plain)
    begin(again)
    source.execute(r"""
        BEGIN;
        INSERT INTO wide SELECT 'é' || n, 0.1::float8 + 0.2, 3.14,
            '0212-01-02 03:04:05.678901+02 BC', '1 mon -2 days 3.5 s', '{1.50,NULL}',
            '\x00ff', '{"a": 1.0}', 'secret', NULL FROM generate_series(1, 2) n;
        UPDATE wide SET f = '-0';
        COMMIT;
    """)
    run = again.catch_up(*JSON_OUTPUT)
    assert "cannot reselect" not in run.stderr

    def comparable(records):
        for record in records:
            record.value.get("source", {}).pop("sequence", None)
        return without_clocks(records)

    assert comparable(printed(run)) == comparable(catch_up(plain))
    assert len(printed(run)) == 6


@on_postgres
def test_the_function_refuses_what_the_plugin_did_not_make(source, relay, name):
    create_scrolls(source)
    relay.config |= RESELECT
    begin(relay)
    source.execute("UPDATE scrolls SET rev = 1 WHERE id = 1")
    config = "post.processors.NAME.type=ReselectColumnsPostProcessor"
    peek = "SELECT data FROM pg_logical_slot_peek_binary_changes(%s, NULL, NULL, VARIADIC %s)"
    with pytest.raises(psycopg.Error, match="reads no table"):
        source.query(peek, name, ["config", config])
    message = source.value(peek, name, ["config", config, "relay", "3"])
    request = message[message.rindex(b"\x0escrolls") + 8 : message.rindex(b"0/") - 2]
    call = "SELECT rowcast.reselect(%s, %s)"
    assert BODY.encode() in source.value(call, config, request)
    with source.connect() as connection:
        for end in range(len(request)):
            with pytest.raises(psycopg.Error):
                connection.execute(call, (config, request[:end]))


@on_postgres
def test_mistakes_in_its_properties(relay):
    relay.config |= {"post.processors": "a", "a.type": "com.example.MyPostProcessor"}
    relay.config["a.reselect.nul.values"] = True
    assert_run_stops(relay, BAD_CONFIG, "cannot run other Java classes", "reselect.null.values")

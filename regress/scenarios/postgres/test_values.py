"""Values and names that other tools crash on or falsify."""

import json
import math
from decimal import Decimal

import psycopg
import pytest

from scenarios.events import column, operations, rows, without_clocks
from scenarios.frames import decode_records, frames_of_kind
from scenarios.runs import NEEDS_A_PERSON, assert_run_stops, catch_up, printed

PLACEHOLDER = "__debezium_unavailable_value"

GAUGES = """
    CREATE TABLE gauges (id int PRIMARY KEY, f float8, n numeric NOT NULL, m numeric(8,2));
    INSERT INTO gauges VALUES (1, '-Infinity', 'NaN', 'NaN'), (2, 'NaN', 'Infinity', NULL);
"""
ERAS = """
    CREATE TABLE eras (id int PRIMARY KEY, d date, t timestamp);
    INSERT INTO eras VALUES (1, '0212-06-01 BC', 'infinity'), (2, '0212-06-01', '-infinity'),
                            (3, '1582-10-10', '294276-12-31 23:59:59');
"""


def test_timestamps_decode_alike_a_second_time(slot):
    slot.database.execute("""
        CREATE TABLE tides (id int PRIMARY KEY, hi timestamp NOT NULL, lo timestamp,
                            seen timestamptz);
        INSERT INTO tides VALUES (1, '2031-04-09 05:17:00.25', NULL, '2031-04-09 05:17+02');
    """)
    first = slot.avro()
    second = decode_records(slot.database.recvlogical(slot.name))
    hi = slot.database.value("SELECT (extract(epoch FROM hi) * 1000000)::int8 FROM tides")
    assert rows(first) == [{"id": 1, "hi": hi, "lo": None, "seen": "2031-04-09T03:17:00.000000Z"}]
    assert without_clocks(second) == without_clocks(first)


def test_names_that_avro_forbids_become_legal_and_distinct(slot):
    slot.database.execute("""
        CREATE TABLE "crate-log" (id int PRIMARY KEY, "net.kg" int, "net kg" int, net_kg int,
                                  "9größe" int);
        INSERT INTO "crate-log" VALUES (1, 11, 22, 33, 44);
    """)
    [row] = rows(slot.avro())
    assert list(row.values()) == [1, 11, 22, 33, 44]
    assert row["net_kg"] == 33
    assert all(name.isascii() and name.isidentifier() for name in row)
    assert rows(slot.json()) == [slot.database.value('SELECT to_json(c) FROM "crate-log" c')]


def test_a_table_without_columns_gives_an_empty_record(slot):
    slot.database.execute(
        "CREATE TABLE husk (x int); ALTER TABLE husk DROP COLUMN x; INSERT INTO husk DEFAULT VALUES"
    )
    assert rows(slot.avro()) == rows(slot.json()) == [{}]


@pytest.mark.parametrize("count", [20, pytest.param(300, marks=pytest.mark.long)])
def test_large_jsonb_reads_alike_through_sql_and_replication(slot, count):
    documents = "SELECT doc::text FROM atlases ORDER BY id"
    slot.database.execute(f"""
        CREATE TABLE atlases (id int PRIMARY KEY, doc jsonb);
        INSERT INTO atlases
        SELECT i, (SELECT jsonb_agg(md5((g*i)::text)) FROM generate_series(1,3000) g)
        FROM generate_series(1,{count}) i;
    """)
    inserted = slot.database.query(documents)
    slot.database.execute("""UPDATE atlases SET doc = doc || '["end"]'""")
    through_sql = slot.avro()
    streamed = decode_records(slot.database.recvlogical(slot.name))
    assert without_clocks(streamed) == without_clocks(through_sql)
    assert column(streamed, "doc") == [doc for (doc,) in inserted + slot.database.query(documents)]


def test_a_toast_value_that_was_vacuumed_away_is_not_read(database, relay):
    catch_up(relay)
    database.execute("""
        CREATE TABLE scrolls (id int PRIMARY KEY, rev int, body text);
        ALTER TABLE scrolls ALTER body SET STORAGE EXTERNAL;
        INSERT INTO scrolls VALUES (1, 1, repeat('ink', 9000)); UPDATE scrolls SET rev = 2;
        DELETE FROM scrolls;
        VACUUM scrolls;
    """)
    records = catch_up(relay)
    assert operations(records) == ["c", "u", "d", "tombstone"]
    assert column(records, "body") == ["ink" * 9000, PLACEHOLDER]


def test_an_unchanged_toasted_array_is_unavailable_only_without_full_identity(slot):
    slot.database.execute("""
        CREATE TABLE curves (id int PRIMARY KEY, rev int, pts numeric(9,2)[]);
        ALTER TABLE curves ALTER pts SET STORAGE EXTERNAL;
        INSERT INTO curves SELECT 1, 1, array_agg(g/4.0) FROM generate_series(1,4000) g;
        UPDATE curves SET rev = 2;
        ALTER TABLE curves REPLICA IDENTITY FULL; UPDATE curves SET rev = 3;
    """)
    points = slot.database.value("SELECT pts FROM curves")
    marks = [Decimal(byte) / 100 for byte in PLACEHOLDER.encode()]
    assert column(slot.avro(), "pts") == [points, marks, points]


def test_floats_keep_nan_and_infinity(slot):
    slot.database.execute(GAUGES)
    first, second = rows(slot.avro({"decimal.handling.mode": "double"}))
    assert (first["f"], second["n"], second["m"]) == (-math.inf, math.inf, None)
    assert all(map(math.isnan, [first["n"], first["m"], second["f"]]))


def test_a_nan_decimal_stops_the_run_until_the_mode_can_carry_it(database, relay):
    catch_up(relay)
    database.execute(GAUGES)
    phrases = ["public.gauges", '"n"', '"id":1', "position", "decimal.handling.mode"]
    for _ in range(2):
        assert printed(assert_run_stops(relay, NEEDS_A_PERSON, *phrases)) == []
    records = catch_up(relay, "--set", "decimal.handling.mode=string")
    assert column(records, "n") == ["NAN", "POSITIVE_INFINITY"]
    assert column(records, "m") == ["NAN", None]


def test_pg_recvlogical_cannot_confirm_past_a_conversion_failure(slot):
    slot.database.execute(GAUGES)
    with pytest.raises(ChildProcessError, match="cannot convert"):
        slot.database.recvlogical(slot.name)
    assert column(slot.avro({"decimal.handling.mode": "string"})) == [1, 2]


def test_a_required_decimal_never_becomes_zero_even_in_warn_mode(slot):
    slot.database.execute(GAUGES)
    with pytest.raises(psycopg.Error, match='column "n"'):
        slot.avro({"event.converting.failure.handling.mode": "warn"})


def test_ancient_dates_count_days_as_the_server_does(slot):
    slot.database.execute(ERAS)
    days = slot.database.query("SELECT d - DATE '1970-01-01' FROM eras ORDER BY id")
    records = slot.avro({"column.exclude.list": "public.eras.t"})
    assert column(records, "d") == [count for (count,) in days]


def test_infinities_get_markers_and_a_far_timestamp_does_not_wrap(slot):
    slot.database.execute(ERAS)
    with pytest.raises(psycopg.Error, match=r'column "t".*"id":3.*time\.precision\.mode'):
        slot.avro()
    lenient = slot.avro({"event.converting.failure.handling.mode": "skip"})
    assert column(lenient, "t") == [2**63 - 1, -(2**63), None]
    as_text = slot.avro({"time.precision.mode": "isostring"})
    assert column(as_text, "t")[2] == "+294276-12-31T23:59:59Z"


def test_an_enum_may_have_no_labels(slot):
    slot.database.execute("""
        CREATE TYPE nothing AS ENUM (); CREATE TABLE voids (id int PRIMARY KEY, v nothing);
        INSERT INTO voids VALUES (1, NULL);
    """)
    assert rows(slot.avro()) == rows(slot.json()) == [{"id": 1, "v": None}]


def test_an_explicit_null_is_not_replaced_by_the_default(slot):
    slot.database.execute("""
        CREATE TABLE lamps (id int PRIMARY KEY, watts int DEFAULT 60);
        INSERT INTO lamps VALUES (1, NULL), (2, DEFAULT);
    """)
    assert column(slot.avro(), "watts") == column(slot.json(), "watts") == [None, 60]


def test_a_decimal_default_gives_a_schema_that_fastavro_accepts(slot):
    slot.database.execute("""
        CREATE TABLE fees (id int PRIMARY KEY, fee numeric(8,2) NOT NULL DEFAULT -1.28);
        INSERT INTO fees VALUES (1);
    """)
    assert column(slot.avro(), "fee") == [Decimal("-1.28")]
    [route] = frames_of_kind(slot.frames(), "Route")
    fee = json.loads(route["value_schema"])["fields"][0]["type"][1]["fields"][1]
    assert int.from_bytes(fee["default"].encode("latin-1"), signed=True) == -128

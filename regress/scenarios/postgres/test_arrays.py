"""Arrays and other values that Debezium's schemas cannot carry, or that unpack to a great size."""

import psycopg
import pytest

from harness.relay import cat, json_lines
from scenarios.events import as_records, column, rows
from scenarios.postgres.slot import Slot

PLACEHOLDER = "__debezium_unavailable_value"
AS_TEXT = {"column.text.form.list": r"public\.grids\.cells"}


@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        ("int[]", "{{1,2},{3,4}}", "more than one dimension"),
        ("mood[]", "{calm,NULL}", "holds a NULL"),
        ("varbit(1)", "", "has no bit"),
    ],
)
def test_what_the_schema_cannot_carry_stops_until_it_is_sent_as_text(slot, kind, value, cause):
    slot.database.execute(f"""
        CREATE TYPE mood AS ENUM ('calm');
        CREATE TABLE grids (id int PRIMARY KEY, cells {kind});
        INSERT INTO grids VALUES (7, '{value}');
    """)
    with pytest.raises(psycopg.Error, match=f'"cells".*"id":7.*{cause}.*column.text.form.list'):
        slot.json()
    hidden = {**AS_TEXT, "include.unknown.datatypes": False}
    assert column(slot.avro(hidden), "cells") == [value.encode()]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("bool[]", "array_fill(true, ARRAY[30000000])"),
        ("int[]", "array_fill(NULL::int, ARRAY[30000000])"),
        ("numeric[]", "array_fill(1e131071, ARRAY[5000])"),
    ],
)
def test_a_small_stored_array_cannot_exhaust_the_server(database, name, kind, value):
    slot = Slot(database, name).create()
    database.execute(f"CREATE TABLE grids (cells {kind}); INSERT INTO grids VALUES ({value})")
    assert database.value("SELECT pg_column_size(cells) FROM grids") < 1_000_000
    with pytest.raises(psycopg.Error, match="limit of 512 MiB"):
        slot.frames()


def test_every_large_type_has_a_placeholder_that_is_not_null(database, name):
    long = {
        "bool[]": "true",
        "float8[]": "1.5",
        "numeric[]": "1.5",
        "timestamptz[]": "now()",
        "interval[]": "interval '1 day'",
        "inet[]": "inet '192.0.2.1'",
        "point[]": "point(1, 2)",
        "circle[]": "circle '<(1,2),3>'",
        "box[]": "box '(1,2),(3,4)'",
    }
    values = {kind: f"array_fill({item}, ARRAY[3000])" for kind, item in long.items()}
    values |= {"varbit": "repeat('10', 20000)::varbit", "polygon": "polygon(500, circle '(0,0),1')"}
    columns = ", ".join(f"c{n} {kind} NOT NULL" for n, kind in enumerate(values))
    storage = ", ".join(f"ALTER c{n} SET STORAGE EXTERNAL" for n in range(len(values)))
    database.execute(f"""
        CREATE TABLE large (id int PRIMARY KEY, {columns});
        ALTER TABLE large {storage};
        INSERT INTO large VALUES (1, {", ".join(values.values())});
    """)
    slot = Slot(database, name).create()
    database.execute("UPDATE large SET id = id")
    for mode in ("adaptive", "structured"):
        [row] = rows(slot.avro({"time.precision.mode": mode}))
        assert row["c1"] == list(PLACEHOLDER.encode())
        assert row["c5"] == [PLACEHOLDER]
        assert row["c9"] == row["c10"]["wkb"] == PLACEHOLDER.encode()
        assert {len(row[f"c{n}"]) for n in range(len(long))} == {1, len(PLACEHOLDER)}


def test_a_type_that_only_shares_an_extensions_name_is_unknown(slot):
    slot.database.execute("""
        CREATE TYPE vector AS (x int, y int);
        CREATE TYPE hstore AS RANGE (subtype = int);
        CREATE TABLE alike AS SELECT '(1,2)'::vector AS v, '[1,2)'::hstore AS h;
    """)
    assert rows(slot.avro()) == [{"v": b"(1,2)", "h": b"[1,2)"}]


def test_cat_prints_maps_as_the_json_format_does(database18, name):
    slot = Slot(database18, name).create()
    database18.execute("""
        CREATE EXTENSION vector; CREATE EXTENSION hstore;
        CREATE TABLE maps (a sparsevec, b sparsevec, c hstore);
        INSERT INTO maps VALUES ('{1:1.5,3:2}/5', '{}/2', 'k=>v, n=>NULL');
    """)
    options = {"hstore.handling.mode": "map"}
    printed = rows(as_records(json_lines(cat("rowcast-pg", slot.frames(options)))))
    assert printed == rows(slot.json(options))
    assert printed[0]["a"] == {"dimensions": 5, "vector": [[1, 1.5], [3, 2.0]]}

"""Each type in pg_type, and each array of one, arrives with the value that SELECT gives."""

import json
from random import Random

import psycopg

from harness import java_avro
from scenarios.frames import frames_of_kind
from scenarios.postgres.column_kinds import install_kinds
from scenarios.postgres.random_table import RandomTable, assert_avro_and_json_equal_select
from scenarios.postgres.slot import Slot
from scenarios.replay import assert_snapshot_equals_stream

# Without pseudo-types, the rows of tables and the domains of information_schema.
TYPES_WITHOUT_A_KIND = """
    SELECT element.oid::regtype::text
    FROM pg_type type
    JOIN pg_type element ON element.oid = coalesce(
        (SELECT oid FROM pg_type WHERE typarray = type.oid), type.oid)
    LEFT JOIN pg_class ON pg_class.oid = element.typrelid
    WHERE element.typtype <> 'p' AND coalesce(relkind, 'c') = 'c'
        AND element.typnamespace <> 'information_schema'::regnamespace
        AND type.oid <> ALL (%s::text[]::regtype[])
"""


def has_values(connection, type_name):
    """The server's internal types, and the keys of indexes, have no form of input."""
    try:
        connection.execute(f"SELECT ''::{type_name}")
    except psycopg.Error as refusal:
        return not isinstance(refusal, psycopg.NotSupportedError | psycopg.InternalError)
    return True


def test_every_type_equals_select(slot, make_relay):
    kinds = install_kinds(slot.database)
    names = list(kinds)
    relay = make_relay(slot.database, {"slot.name": f"{slot.name}_relay"})
    relay.catch_up_as_json()
    with slot.database.connect() as connection:
        gaps = {name for (name,) in connection.execute(TYPES_WITHOUT_A_KIND, [names])}
        assert "pg_node_tree" in gaps
        assert [name for name in gaps if has_values(connection, name)] == []

        tables = [RandomTable(connection, kinds, f"part{n}", Random(n)) for n in range(8)]
        for number, table in enumerate(tables):
            for type_name in names[number :: len(tables)]:
                table.add_column(type_name)
            for key in range(20):
                table.write(key, nulls=1 if key == 0 else 0)
    assert_avro_and_json_equal_select(slot, tables)
    assert_snapshot_equals_stream(relay, relay.catch_up("--output", "-").stdout)


def test_java_takes_defaults_that_are_not_finite_and_a_scale_above_the_precision(database, name):
    slot = Slot(database, name).create()
    database.execute("""
        CREATE TABLE odd (a real DEFAULT 'NaN', b float8 DEFAULT '-Infinity', c numeric(2,5),
                          d numeric DEFAULT 'NaN', e float8 NOT NULL DEFAULT 'Infinity');
        INSERT INTO odd (d) VALUES (1);
    """)
    schemas = [
        route["value_schema"]
        for mode in ("precise", "double")
        for route in frames_of_kind(slot.frames({"decimal.handling.mode": mode}), "Route")
    ]
    fields = json.loads(schemas[1])["fields"][0]["type"][1]["fields"]
    assert [field["default"] for field in fields] == [None, None, None, None, "Infinity"]
    assert java_avro.refusals(schemas) == []

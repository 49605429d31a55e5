"""What the plugin is given cannot take the server's memory, or keep it from being cancelled."""

import psycopg
import pytest

from scenarios.events import rows
from scenarios.memory import MEGABYTE, memory
from scenarios.postgres.slot import Slot

PEEK = "SELECT count(*) FROM pg_logical_slot_peek_binary_changes(%s, NULL, NULL, 'config', %s)"


@pytest.fixture
def slot(database, name):
    return Slot(database, name).create()


@pytest.mark.parametrize(
    ("config", "limit"),
    [
        pytest.param("a\n" * 3_000_000, "at most 2000 properties", id="properties"),
        pytest.param("table.include.list=" + "(?:ab){5000}," * 70_000, "64 MiB", id="patterns"),
        pytest.param("unavailable.value.placeholder=" + "u" * 10**6, "1024 bytes", id="text"),
        pytest.param("table.include.list=" + "(.|..)+[!?]," * 50_000, "10000000 steps", id="steps"),
    ],
)
def test_options_past_a_limit_are_refused_in_bounded_memory(database, slot, config, limit):
    database.execute(
        "CREATE TABLE sixteen_letters (n int[]); INSERT INTO sixteen_letters VALUES (NULL)"
    )
    with database.connect() as connection:
        with pytest.raises(psycopg.errors.InvalidParameterValue, match=limit):
            connection.execute(PEEK, [slot.name, config])
        assert memory(connection.info.backend_pid, "VmHWM") < 200 * MEGABYTE


def test_costly_options_can_be_cancelled(database, slot):
    """Each match is within the limits, and all of them would take hours."""
    columns = ", ".join(f"c{number:04} text" for number in range(1000))
    database.execute(f"CREATE TABLE wide ({columns}); INSERT INTO wide DEFAULT VALUES")
    masks = "".join(f"column.truncate.to.{n}.chars={'(.|..)+[!?],' * 50}\n" for n in range(1000))
    with database.connect() as connection:
        connection.execute("SET statement_timeout = '1s'")
        with pytest.raises(psycopg.errors.QueryCanceled):
            connection.execute(PEEK, [slot.name, masks])


def nest(database, document, levels):
    types = "".join(f"CREATE TYPE t{n + 1} AS (t t{n});" for n in range(40))
    database.execute(f"""
        CREATE TYPE t0 AS (n int); {types} CREATE TABLE nests (doc jsonb, boxes t40);
        INSERT INTO nests VALUES ('{document}', {"ROW(" * levels}NULL{")" * levels});
    """)


def test_values_nest_as_deep_as_the_server_allows(database, slot):
    deep = "[" * 5000 + "]" * 5000
    nest(database, deep, 12)
    [row] = rows(slot.avro())
    assert row == {"doc": deep, "boxes": database.value("SELECT boxes::text FROM nests").encode()}


@pytest.mark.long
def test_a_text_past_the_servers_limit_can_be_left_out(database, slot):
    """Each level of a composite doubles the quotes within it."""
    nest(database, "1", 32)
    with pytest.raises(psycopg.errors.ProgramLimitExceeded):
        slot.avro()
    assert rows(slot.avro({"column.exclude.list": "public.nests.boxes"})) == [{"doc": "1"}]

"""No key is invented where the log lacks one."""

import pytest

from scenarios.events import column, operations
from scenarios.runs import NEEDS_A_PERSON, assert_run_stops, catch_up, printed

BERTHS = "CREATE TABLE berths (no int PRIMARY KEY DEFERRABLE, ship text);"
OTHER_INDEX = """
    CREATE TABLE berths (no int PRIMARY KEY, ship text NOT NULL UNIQUE);
    ALTER TABLE berths REPLICA IDENTITY USING INDEX berths_ship_key;
"""
FULL_IDENTITY = "ALTER TABLE public.berths REPLICA IDENTITY FULL;"
ARRIVALS = "INSERT INTO berths VALUES (1, 'Tern'), (2, 'Auk');"
UPDATE = "UPDATE berths SET ship = 'Skua' WHERE no = 1;"
DELETE = "DELETE FROM berths WHERE no = 2;"


@pytest.mark.parametrize("table", [BERTHS, OTHER_INDEX], ids=["deferrable", "other index"])
def test_an_uncovered_key_is_refused_with_advice_that_works(database, relay, relay_slot, table):
    database.execute(table)
    assert_run_stops(relay, NEEDS_A_PERSON, FULL_IDENTITY)
    assert not relay_slot.exists()

    database.execute(FULL_IDENTITY)
    catch_up(relay)
    database.execute(ARRIVALS + UPDATE + DELETE)
    records = catch_up(relay)
    assert operations(records) == ["c", "c", "u", "d", "tombstone"]
    assert [record.key["no"] for record in records] == [1, 2, 1, 2, 2]


@pytest.mark.parametrize("change", [UPDATE, DELETE], ids=["update", "delete"])
def test_a_deferrable_key_created_later_stops_at_the_change(database, relay, change):
    running = relay.start("--output", "-", "--format", "json")
    database.execute(BERTHS + ARRIVALS + change)
    assert running.wait() == NEEDS_A_PERSON
    assert column(printed(running), "no") == [1, 2]
    assert len(printed(running)) == 2

    database.execute(FULL_IDENTITY)
    assert_run_stops(relay, NEEDS_A_PERSON, "public.berths", "position", "REPLICA IDENTITY FULL")
    database.execute("INSERT INTO berths VALUES (3, 'Gull')")
    passed = catch_up(relay, "--set", "event.processing.failure.handling.mode=warn")
    assert [record.key for record in passed] == [{"no": 3}]


def test_a_keyless_delete_without_identity_has_a_null_before(slot):
    slot.database.execute("CREATE TABLE log (n int); INSERT INTO log VALUES (1); DELETE FROM log")
    for records in slot.avro(), slot.json():
        assert operations(records) == ["c", "d"]
        assert (records[1].key, records[1].value["before"]) == (None, None)


def test_an_unchanged_toasted_key_is_whole(slot):
    slot.database.execute("""
        CREATE TABLE pages (url text PRIMARY KEY, hits int);
        ALTER TABLE pages ALTER url SET STORAGE EXTERNAL;
        INSERT INTO pages VALUES (repeat('u', 2500), 1);
        UPDATE pages SET hits = 2; DELETE FROM pages;
    """)
    records = slot.avro()
    assert operations(records) == ["c", "u", "d", "tombstone"]
    assert [record.key for record in records] == [{"url": "u" * 2500}] * 4
    assert column(records, "url") == ["u" * 2500] * 2

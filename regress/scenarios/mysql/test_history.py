"""A position holds only for the log that it was taken in."""

import json
import shutil

import pytest

from scenarios.events import column, rows
from scenarios.mysql.binlog import purge_log, reset_log
from scenarios.mysql.position import position_file, stored_position
from scenarios.mysql.servers import global_setting, only_on
from scenarios.runs import JSON_OUTPUT, NEEDS_A_PERSON, assert_run_stops, catch_up, printed

STEPS = "CREATE TABLE steps (id INT PRIMARY KEY);"


def insert_each(source, ids):
    source.execute("".join(f"INSERT INTO steps VALUES ({number});" for number in ids))


def assert_refuses_to_go_on(sidecar, *phrases):
    before = stored_position(sidecar)
    assert assert_run_stops(sidecar, NEEDS_A_PERSON, *phrases).stdout == b""
    assert stored_position(sidecar) == before


def test_the_stored_position_is_the_end_of_the_last_transaction(source, sidecar):
    source.execute(
        f"{STEPS} BEGIN; INSERT INTO steps VALUES (1), (2); INSERT INTO steps VALUES (3); COMMIT"
    )
    records = catch_up(sidecar)
    position = stored_position(sidecar)
    assert (position["file"], position["offset"]) == source.log_end()
    assert all(4 < record.value["source"]["pos"] < position["offset"] for record in records)
    insert_each(source, [4])
    assert column(records + catch_up(sidecar)) == [1, 2, 3, 4]


@pytest.mark.parametrize("later_rows", [0, 3, 9], ids=["less", "as_much", "more"])
def test_a_reset_log_is_refused(source, sidecar, later_rows):
    source.execute(STEPS)
    reset_log(source)
    position_file(sidecar).unlink()
    catch_up(sidecar)
    insert_each(source, range(3))
    assert column(catch_up(sidecar)) == [0, 1, 2]
    reset_log(source)
    insert_each(source, range(10, 10 + later_rows))
    assert_refuses_to_go_on(sidecar, "reset")


def test_a_purge_of_undelivered_changes_is_refused(source, sidecar):
    source.execute(STEPS)
    insert_each(source, [1])
    purge_log(source)
    insert_each(source, [2])
    assert_refuses_to_go_on(sidecar, "purged", "when_needed")


@only_on("mysql", "mariadb")
def test_with_gtids_a_purge_of_delivered_changes_does_no_harm(source, sidecar):
    source.execute(STEPS)
    catch_up(sidecar)
    purge_log(source)
    insert_each(source, [1])
    assert column(catch_up(sidecar)) == [1]


@only_on("mysql", "mariadb")
def test_a_position_from_another_server_is_refused(source, sidecar, make_relay, mysql_no_gtid):
    source.execute(STEPS)
    catch_up(sidecar)
    stranger = make_relay(mysql_no_gtid.database())
    shutil.copytree(position_file(sidecar).parent, position_file(stranger).parent)
    assert_refuses_to_go_on(stranger, "database.hostname")


def test_rotation_and_changes_of_the_checksum(source, sidecar):
    source.execute(STEPS)
    files = []

    def insert(number):
        insert_each(source, [number])
        files.append(source.log_end()[0])

    insert(1)
    with global_setting(source, "binlog_checksum", "NONE"):
        insert(2)
        records = catch_up(sidecar)
        insert(3)
        records += catch_up(sidecar)
        insert(4)
    source.execute("FLUSH BINARY LOGS; FLUSH BINARY LOGS")
    insert(5)
    source.execute("FLUSH BINARY LOGS")
    records += catch_up(sidecar)
    assert column(records) == [1, 2, 3, 4, 5]
    assert [record.value["source"]["file"] for record in records] == files


@only_on("mariadb")
def test_sequence_numbers_that_fall_are_no_reset(source, sidecar):
    source.execute(f"SET gtid_domain_id = 7, gtid_seq_no = 50; {STEPS}")
    catch_up(sidecar)
    source.execute("""
        SET gtid_domain_id = 7, server_id = 2, gtid_seq_no = 3; INSERT INTO steps VALUES (1);
    """)
    assert column(catch_up(sidecar)) == [1]
    assert catch_up(sidecar) == []


def test_snapshot_mode_never_starts_with_the_oldest_file(source, relay):
    source.execute(f"{STEPS} INSERT INTO steps VALUES (1)")
    purge_log(source)
    insert_each(source, [2])
    source.execute("FLUSH BINARY LOGS; ALTER TABLE steps ADD n INT DEFAULT 7")
    source.execute("INSERT INTO steps (id) VALUES (3)")
    relay.config["snapshot.mode"] = "never"
    assert rows(catch_up(relay)) == [{"id": 2}, {"id": 3, "n": 7}]
    assert catch_up(relay) == []


def edit_position(sidecar, **changes):
    stored = json.loads(position_file(sidecar).read_text())
    stored["source"] |= changes
    position_file(sidecar).write_text(json.dumps(stored))


@only_on("mysql")
@pytest.mark.parametrize(
    "way_on", [{"gtid.source.excludes": "2{8}-.*"}, {"gtid.ignore.on.recovery": True}]
)
def test_gtids_that_the_server_lacks_can_be_disregarded(source, sidecar, way_on):
    source.execute(STEPS)
    catch_up(sidecar)
    gtids = stored_position(sidecar)["gtids"]
    edit_position(sidecar, gtids=f"{gtids},22222222-2222-2222-2222-222222222222:1-5")
    insert_each(source, [1])
    assert_refuses_to_go_on(sidecar, "reset")
    sidecar.config |= way_on
    assert column(catch_up(sidecar)) == [1]
    assert stored_position(sidecar)["gtids"].count(source.value("SELECT @@server_uuid")) == 1


@only_on("mariadb")
@pytest.mark.parametrize(("filters", "expected"), [(True, [2]), (False, [1, 2, 3])])
def test_rows_of_other_origins(source, sidecar, filters, expected):
    sidecar.config |= {
        "gtid.source.includes": "8-41",
        "gtid.source.filter.dml.events": filters,
        "gtid.ignore.on.recovery": True,
    }
    source.execute(STEPS)
    catch_up(sidecar)
    source.execute("""
        INSERT INTO steps VALUES (1);
        SET gtid_domain_id = 8, server_id = 41; INSERT INTO steps VALUES (2);
        SET server_id = 42; INSERT INTO steps VALUES (3);
    """)
    assert column(catch_up(sidecar)) == expected
    assert catch_up(sidecar) == []


@only_on("mysql", "mariadb")
def test_damaged_rows_stop_the_run_unless_they_may_be_dropped(binlog_server, source, sidecar):
    source.execute("""
        CREATE TABLE words (id INT PRIMARY KEY, word TEXT);
        INSERT INTO words VALUES (1, REPEAT('qz', 4)); INSERT INTO words VALUES (2, 'whole');
    """)
    with (binlog_server.folder / "data" / source.log_end()[0]).open("r+b") as log:
        log.seek(log.read().rindex(b"qzqzqzqz"))
        log.write(b"Q")
    mode = "event.deserialization.failure.handling.mode"
    assert assert_run_stops(sidecar, NEEDS_A_PERSON, "fails its checksum", mode).stdout == b""
    run = sidecar.catch_up(*JSON_OUTPUT, "--set", f"{mode}=warn")
    purge_log(source)
    assert column(printed(run)) == [2]
    assert "Dropping changes" in run.stderr

"""Only committed changes arrive, whole and in commit order."""

import pytest

from harness.relay import json_lines
from scenarios.events import as_records, column, first_arrivals
from scenarios.frames import decode_records
from scenarios.postgres.slot import wal_end
from scenarios.runs import catch_up

BEADS = "CREATE TABLE beads (id int PRIMARY KEY, pad text);"


def stored_ids(database):
    return [number for (number,) in database.query("SELECT id FROM beads ORDER BY id")]


def test_rolled_back_savepoints_and_transactions_are_not_sent(slot):
    slot.database.execute(f"""{BEADS}
        BEGIN; INSERT INTO beads VALUES (1);
        SAVEPOINT a; ALTER TABLE beads ADD extra int; INSERT INTO beads VALUES (2); ROLLBACK TO a;
        SAVEPOINT b; INSERT INTO beads VALUES (3); RELEASE b; INSERT INTO beads VALUES (4); COMMIT;
        BEGIN; INSERT INTO beads VALUES (5); ROLLBACK;
    """)
    records = slot.avro()
    assert column(records) == stored_ids(slot.database) == [1, 3, 4]
    assert len({record.value["source"]["txId"] for record in records}) == 1


def test_a_transaction_that_spills_to_disk_arrives_whole(slot):
    slot.database.execute(f"""{BEADS}
        ALTER DATABASE {slot.database.name} SET logical_decoding_work_mem = '64kB';
        ALTER TABLE beads ALTER pad SET STORAGE EXTERNAL;
        BEGIN; INSERT INTO beads SELECT g, repeat(md5(g::text), g) FROM generate_series(1, 400) g;
        SAVEPOINT a; INSERT INTO beads SELECT generate_series(5001, 9000); ROLLBACK TO a;
        INSERT INTO beads SELECT generate_series(401, 3000); COMMIT;
    """)
    records = slot.avro()
    stored = slot.database.query("SELECT id, pad FROM beads ORDER BY id")
    assert list(zip(column(records), column(records, "pad"), strict=True)) == stored
    spills = "SELECT spill_count FROM pg_stat_replication_slots WHERE slot_name = %s"
    assert slot.database.value(spills, slot.name) > 0


def test_overlapping_transactions_arrive_in_commit_order_across_restarts(database, relay):
    database.execute(BEADS)
    catch_up(relay)
    with database.connect() as slow:
        slow.execute("BEGIN; INSERT INTO beads VALUES (1)")
        database.execute("INSERT INTO beads VALUES (2)")
        assert column(catch_up(relay)) == [2]
        slow.execute("COMMIT")
    assert column(catch_up(relay)) == [1]


def test_catching_up_includes_an_asynchronous_commit(database, relay):
    database.execute(BEADS)
    catch_up(relay)
    database.execute("SET synchronous_commit = off; INSERT INTO beads VALUES (1)")
    assert column(catch_up(relay)) == [1]


@pytest.mark.parametrize("encoding", ["avro", "json"])
def test_endpos_inside_a_large_transaction_loses_nothing(slot, encoding):
    database, options = slot.database, {"format": encoding}
    database.execute(f"{BEADS} INSERT INTO beads VALUES (0)")
    with database.connect() as writer:
        writer.execute("BEGIN; INSERT INTO beads SELECT generate_series(1, 3000)")
        database.query("SELECT pg_current_xact_id()")
        middle = wal_end(database)
        writer.execute("INSERT INTO beads SELECT generate_series(3001, 6000); COMMIT")

    # The later --endpos wins.
    command = [*database.recvlogical_command(slot.name, options), f"--endpos={middle}"]
    output = database.run_client(command) + database.recvlogical(slot.name, options)
    records = decode_records(output) if encoding == "avro" else as_records(json_lines(output))
    assert first_arrivals(column(records)) == stored_ids(database)

"""A transaction that is cut short, or holds what cannot be placed, is never passed in silence."""

import struct
import zlib

import pytest

from harness.proxy import Proxy
from harness.server import free_port
from scenarios.events import column
from scenarios.mysql.binlog import purge_log
from scenarios.mysql.servers import numbers, on_mysql
from scenarios.runs import JSON_OUTPUT, NEEDS_A_PERSON, assert_run_stops, printed, wait_for_id

BEADS = "CREATE TABLE beads (id INT PRIMARY KEY);"
TYPE_AT, BODY_AT, CHECKSUM_SIZE, INCIDENT = 4, 19, 4, 26


def last_event(source, kind):
    """Its file, start and end."""
    file, _ = source.log_end()
    *_, (_, start, _, _, end, _) = (
        event for event in source.query("SHOW BINLOG EVENTS IN %s", file) if kind in event[2]
    )
    return file, start, end


@on_mysql
@pytest.mark.parametrize(
    ("offset", "byte", "phrase"),
    [
        (BODY_AT + 5, 0x7F, "a table that it does not name"),
        (TYPE_AT, 113, "type 113, which Rowcast does not know"),
        (TYPE_AT, INCIDENT, "incident"),
    ],
    ids=["unknown_table", "unknown_event", "incident"],
)
def test_an_event_that_may_hide_rows_stops_the_run(
    binlog_server, source, sidecar, offset, byte, phrase
):
    source.execute(f"{BEADS} INSERT INTO beads VALUES (1); INSERT INTO beads VALUES (2)")
    file, start, end = last_event(source, "Write_rows")
    source.execute("INSERT INTO beads VALUES (3)")
    with (binlog_server.folder / "data" / file).open("r+b") as log:
        log.seek(start)
        event = bytearray(log.read(end - start - CHECKSUM_SIZE))
        event[offset] = byte
        log.seek(start)
        log.write(event + struct.pack("<I", zlib.crc32(event)))
    try:
        assert column(printed(assert_run_stops(sidecar, NEEDS_A_PERSON, phrase))) == [1]
    finally:
        purge_log(source)


def test_a_cut_just_after_a_table_map_loses_no_row(binlog_server, source, relay):
    source.execute(f"{BEADS} INSERT INTO beads VALUES (0)")
    file, start, end = last_event(source, "Table_map")
    table_map = (binlog_server.folder / "data" / file).read_bytes()[start : end - CHECKSUM_SIZE]
    with Proxy(free_port(), binlog_server.port) as address:
        relay.config |= {"database.port": address.port, "database.ssl.mode": "disabled"}
        run = relay.start(*JSON_OUTPUT)
        address.cut_after(table_map[table_map.index(b"beads") :], CHECKSUM_SIZE)
        source.execute(f"INSERT INTO beads SELECT n FROM {numbers(3000)} ORDER BY n")
        assert wait_for_id(run, 3000) == list(range(1, 3001))
        assert "Reconnecting" in run.stderr

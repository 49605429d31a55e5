"""Large inputs neither exhaust memory, nor break the connection, nor pin the log."""

import json

import pytest

from scenarios.events import rows
from scenarios.memory import MEGABYTE, Peaks, assert_flat, bytes_written, memory, start_discarding
from scenarios.postgres.slot import wal_end
from scenarios.runs import JSON_OUTPUT, assert_never_reconnected, wait_for_lines


def sizes(small, stated):
    return [small, pytest.param(stated, marks=pytest.mark.long)]


@pytest.fixture
def ledger_relay(database, relay):
    database.execute("CREATE TABLE ledger (id int PRIMARY KEY)")
    relay.config |= {"table.include.list": "public.ledger", "offset.flush.interval.ms": 50}
    return relay


@pytest.mark.parametrize("count", sizes(100_000, 500_000))
def test_filtered_changes_do_not_leak_the_walsenders_memory(
    database, ledger_relay, relay_slot, count
):
    running = ledger_relay.start(*JSON_OUTPUT)
    walsender = relay_slot.state("active_pid")
    samples = []
    for _ in range(10):
        database.execute(f"""
            CREATE TABLE IF NOT EXISTS chatter (n int);
            INSERT INTO chatter SELECT generate_series(1, {count});
        """)
        relay_slot.wait_for_reader(running)
        samples.append(memory(walsender, "RssAnon"))
    # Less than eight bytes for each later change.
    assert samples[-1] - max(samples[:2]) < 8 * 8 * count, samples
    assert running.stdout == b""


@pytest.mark.parametrize("count", sizes(2000, 13_000))
def test_a_huge_transaction_takes_bounded_memory(database, relay, relay_slot, count):
    running = relay.start(*JSON_OUTPUT)
    walsender = relay_slot.state("active_pid")
    database.execute(f"""
        CREATE TABLE bales (id int PRIMARY KEY, straw text);
        INSERT INTO bales SELECT g, repeat('w', 100000) FROM generate_series(1, {count}) g;
    """)
    relay_slot.wait_for_reader(running)
    assert running.peak_resident_bytes() < 64 * MEGABYTE
    assert memory(walsender, "VmHWM") < 100 * MEGABYTE
    with running.output.open() as lines:
        for number, line in zip(range(1, count + 1), lines, strict=True):
            assert json.loads(line)["value"]["after"] == {"id": number, "straw": "w" * 100_000}


@pytest.mark.usefixtures("impatient_server")
@pytest.mark.parametrize("count", sizes(2_000_000, 20_000_000))
def test_a_long_filtered_transaction_keeps_the_connection(database, ledger_relay, count):
    running = ledger_relay.start(*JSON_OUTPUT, "--set", "source.silence.timeout.ms=5000")
    database.execute(f"""
        CREATE TABLE churn (n int);
        INSERT INTO churn SELECT generate_series(1, {count}); INSERT INTO ledger VALUES (1);
    """)
    running.wait_until(lambda: running.stdout, "the filtered rows to be read", timeout=400)
    assert rows(wait_for_lines(running, 1)) == [{"id": 1}]
    assert_never_reconnected(running)


@pytest.mark.parametrize("megabytes", sizes(20, 200))
def test_quiet_tables_do_not_pin_the_log(postgres, database, ledger_relay, relay_slot, megabytes):
    running = ledger_relay.start(*JSON_OUTPUT)
    noise = (
        f"CREATE TABLE noise AS SELECT repeat('n', 1000) FROM generate_series(1, {megabytes}000)"
    )
    database.execute(noise)
    with postgres.temporary_database() as other:
        other.execute(noise)
    end = wal_end(database)

    def released():
        database.execute("SELECT pg_current_xact_id(); CHECKPOINT")
        return relay_slot.state("restart_lsn >= %s::pg_lsn", end)

    running.wait_until(released, "restart_lsn to pass the noise")
    assert relay_slot.has_confirmed(end)
    assert running.stdout == b""


@pytest.mark.parametrize("count", sizes(2500, 25_000))
def test_repeated_bulk_inserts_all_arrive_on_one_connection(database, relay, relay_slot, count):
    running = relay.start(*JSON_OUTPUT)
    for _ in range(20):
        database.execute(f"""
            CREATE TABLE IF NOT EXISTS pings (id bigserial PRIMARY KEY, tag text, ms int);
            INSERT INTO pings (tag, ms) SELECT 'p' || g, g FROM generate_series(1, {count}) g;
            ANALYZE pings;
        """)
    relay_slot.wait_for_reader(running)
    with running.output.open() as lines:
        delivered = [tuple(json.loads(line)["value"]["after"].values()) for line in lines]
    assert delivered == database.query("SELECT * FROM pings ORDER BY id")
    assert_never_reconnected(running)


@pytest.mark.parametrize("count", sizes(300_000, 10_000_000))
def test_a_rewrite_that_is_not_sent_keeps_the_connection(database, ledger_relay, count):
    database.execute(f"INSERT INTO ledger SELECT generate_series(1, {count})")
    ledger_relay.config["include.rewritten.rows"] = False
    running = ledger_relay.start(*JSON_OUTPUT, "--set", "source.silence.timeout.ms=3000")
    database.execute("""
        ALTER TABLE ledger ADD t text; ALTER TABLE ledger ALTER id TYPE bigint;
        INSERT INTO ledger VALUES (0);
    """)
    running.wait_until(lambda: running.stdout, "the rewrite to be read", timeout=400)
    assert rows(wait_for_lines(running, 1)) == [{"id": 0, "t": None}]
    assert_never_reconnected(running)


@pytest.mark.parametrize("bulk", ["repeat(chr(1), 90000000)", "repeat('b', 540000000)"])
def test_a_row_past_the_limit_is_refused_before_it_takes_the_memory(
    database, ledger_relay, relay_slot, bulk
):
    running = ledger_relay.start(
        *JSON_OUTPUT, "--set", "event.converting.failure.handling.mode=warn"
    )
    walsender = relay_slot.state("active_pid")
    database.execute(f"""
        ALTER TABLE ledger ADD bulk text COMPRESSION lz4, ADD note text;
        INSERT INTO ledger VALUES (1, {bulk}, 'kept');
    """)
    assert rows(wait_for_lines(running, 1)) == [{"id": 1, "bulk": None, "note": "kept"}]
    assert '"bulk" of the row with key {"id":1}' in running.stderr
    assert "the limit of 512 MiB" in running.stderr
    # The server itself sets aside the unpacked size, once.
    assert memory(walsender, "VmHWM") < 700 * MEGABYTE


def peaks_while_reading(running, slot):
    peaks = Peaks(relay=running.pid, walsender=slot.state("active_pid"))
    end = wal_end(slot.database)
    return peaks.until(running, lambda: slot.has_confirmed(end))


@pytest.mark.long
@pytest.mark.timeout(3600)
def test_memory_is_flat_over_ten_million_changes_with_ddl(database, relay, relay_slot):
    database.execute("CREATE TYPE tide AS ENUM ('low'); CREATE TABLE ticks (n int, a tide)")
    running = start_discarding(relay)
    hundred_thousand = (
        """
        ALTER TABLE ticks RENAME a TO b; ALTER TYPE tide RENAME VALUE 'low' TO 'high';
        CREATE TABLE brief (id int PRIMARY KEY); INSERT INTO brief VALUES (1);
        UPDATE brief SET id = 2; DROP TABLE brief;
        INSERT INTO ticks SELECT generate_series(1, 2000), 'high';
        ALTER TABLE ticks RENAME b TO a; ALTER TYPE tide RENAME VALUE 'high' TO 'low';
    """
        * 50
    )
    rounds = []
    for _ in range(20):
        database.execute(hundred_thousand * 5 + "TRUNCATE ticks")
        rounds.append(peaks_while_reading(running, relay_slot))
    assert_flat(rounds[:4], rounds[4:], MEGABYTE)
    assert bytes_written(running) > 10_000_000 * 100
    assert_never_reconnected(running)


@pytest.mark.long
@pytest.mark.timeout(3600)
def test_memory_is_flat_through_a_transaction_of_five_gigabytes(database, relay, relay_slot):
    database.execute(
        "CREATE TABLE bales (straw text); ALTER TABLE bales ALTER straw SET STORAGE EXTERNAL"
    )
    running = start_discarding(relay)
    rounds = []
    for megabytes in (256, 5120):
        database.execute(
            f"INSERT INTO bales SELECT repeat('w', {MEGABYTE}) FROM generate_series(1, {megabytes})"
        )
        rounds.append(peaks_while_reading(running, relay_slot))
    assert_flat(rounds[:1], rounds[1:], 16 * MEGABYTE)
    assert bytes_written(running) > (256 + 5120) * MEGABYTE
    assert running.peak_resident_bytes() < 64 * MEGABYTE
    assert_never_reconnected(running)

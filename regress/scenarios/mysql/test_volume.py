"""Large inputs neither exhaust memory nor confuse the position."""

import pytest

from scenarios.events import column, rows
from scenarios.memory import MEGABYTE, Peaks, assert_flat, bytes_written, start_discarding
from scenarios.mysql.binlog import purge_log
from scenarios.mysql.position import stored_position
from scenarios.mysql.servers import global_setting, numbers, on_both_flavors, on_mysql
from scenarios.runs import JSON_OUTPUT, assert_never_reconnected, catch_up, wait_for_lines


@on_both_flavors
@pytest.mark.parametrize("count", [1000, pytest.param(3000, marks=pytest.mark.long)])
def test_a_huge_transaction_takes_bounded_memory(source, relay, count):
    running = relay.start(*JSON_OUTPUT)
    source.execute(f"""
        CREATE TABLE bales (id INT PRIMARY KEY, straw MEDIUMTEXT) ENGINE = InnoDB;
        INSERT INTO bales SELECT n, REPEAT('w', 100000) FROM {numbers(count)} ORDER BY n;
    """)
    running.wait_until(lambda: running.output.stat().st_size > count * 100_000, "most rows")
    assert 0 < running.peak_resident_bytes() < 64 * MEGABYTE
    whole = {"straw": "w" * 100_000}
    for number, row in zip(range(1, count + 1), rows(wait_for_lines(running, count)), strict=True):
        assert row == {"id": number, **whole}


@on_both_flavors
@pytest.mark.usefixtures("either_library")
def test_an_event_larger_than_one_packet(source, sidecar):
    source.execute("""
        CREATE TABLE scans (id INT PRIMARY KEY, t LONGTEXT);
        INSERT INTO scans VALUES (1, REPEAT('a', 9000000)); UPDATE scans SET t = UPPER(t);
    """)
    assert column(catch_up(sidecar), "t") == ["a" * 9_000_000, "A" * 9_000_000]


@pytest.mark.parametrize("megabytes", [8, pytest.param(4200, marks=pytest.mark.long)])
def test_a_restart_after_a_transaction_that_overfills_its_file(source, sidecar, megabytes):
    """At full size the events' 32-bit positions wrap."""
    sidecar.config["table.include.list"] = f"{source.name}.marks"
    source.execute("""
        CREATE TABLE marks (id INT PRIMARY KEY); CREATE TABLE ballast (n INT, b MEDIUMBLOB);
        INSERT INTO ballast VALUES (0, REPEAT('b', 524288));
    """)
    # Each update logs the large value twice, and does not rewrite it in the table.
    filling = "UPDATE ballast SET n = n + 1;" * megabytes
    with global_setting(source, "max_binlog_size", 4 * MEGABYTE):
        source.execute(
            f"BEGIN; INSERT INTO marks VALUES (1); {filling} INSERT INTO marks VALUES (2); COMMIT"
        )
    records = catch_up(sidecar)
    source.execute("INSERT INTO marks VALUES (3)")
    records += catch_up(sidecar)
    purge_log(source)
    assert column(records) == [1, 2, 3]
    assert records[1].value["source"]["pos"] > megabytes * MEGABYTE


def peaks_while_reading(running, relay, source):
    end = source.log_end()

    def has_stored_the_end():
        stored = stored_position(relay)
        return (stored["file"], stored["offset"]) >= end

    return Peaks(sidecar=running.pid).until(running, has_stored_the_end)


@on_mysql
@pytest.mark.long
@pytest.mark.timeout(3600)
def test_memory_is_flat_over_ten_million_changes_with_ddl(source, relay):
    relay.config["include.schema.changes"] = True
    source.execute(f"""
        CREATE TABLE seed SELECT n FROM {numbers(5000)};
        CREATE TABLE ticks (n INT, a INT) ENGINE = BLACKHOLE;
    """)
    running = start_discarding(relay)
    rounds = []
    for number in range(20):
        source.execute(
            "".join(
                f"""
                ALTER TABLE ticks RENAME COLUMN a TO b; INSERT INTO ticks SELECT n, n FROM seed;
                CREATE TABLE {brief} (id INT) ENGINE = BLACKHOLE; INSERT INTO {brief} VALUES (1);
                ALTER TABLE ticks RENAME COLUMN b TO a; INSERT INTO ticks SELECT n, n FROM seed;
                DROP TABLE {brief};
                """
                for brief in (f"brief_{number}_{each}" for each in range(50))
            )
        )
        rounds.append(peaks_while_reading(running, relay, source))
    # The queue of packets may fill in any round.
    assert_flat(rounds[:4], rounds[4:], 2 * MEGABYTE)
    assert bytes_written(running) > 10_000_000 * 100
    assert_never_reconnected(running)


@on_mysql
@pytest.mark.long
@pytest.mark.timeout(3600)
def test_memory_is_flat_through_a_transaction_of_five_gigabytes(source, relay):
    source.execute("CREATE TABLE bales (straw MEDIUMBLOB) ENGINE = BLACKHOLE")
    running = start_discarding(relay)
    bale = f"INSERT INTO bales VALUES (REPEAT('w', {MEGABYTE}));"
    rounds = []
    for megabytes in (256, 5120):
        source.execute(f"BEGIN; {bale * megabytes} COMMIT")
        rounds.append(peaks_while_reading(running, relay, source))
    assert_flat(rounds[:1], rounds[1:], 16 * MEGABYTE)
    assert bytes_written(running) > (256 + 5120) * MEGABYTE
    assert running.peak_resident_bytes() < 64 * MEGABYTE
    assert_never_reconnected(running)
    running.stop()
    purge_log(source)

"""Large inputs neither exhaust memory nor confuse the position."""

import pytest

from scenarios.events import column, rows
from scenarios.mysql.binlog import purge_log
from scenarios.mysql.servers import global_setting, numbers, on_both_flavors
from scenarios.runs import JSON_OUTPUT, catch_up, wait_for_lines

MEGABYTE = 1 << 20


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

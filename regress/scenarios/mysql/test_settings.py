"""Settings are checked at the start, and again in each event."""

import pytest

from scenarios.events import column, rows
from scenarios.mysql.servers import global_setting, on_both_flavors
from scenarios.runs import NEEDS_A_PERSON, assert_run_stops, catch_up, printed

pytestmark = on_both_flavors

ESSAYS = """
    CREATE TABLE essays (id INT PRIMARY KEY, mark INT, body TEXT);
    INSERT INTO essays VALUES (1, 3, 'kept');
"""
WARN = ("--set", "event.processing.failure.handling.mode=warn")


def test_every_wrong_setting_is_named_at_the_start(source, relay):
    with (
        global_setting(source, "binlog_format", "MIXED"),
        global_setting(source, "binlog_row_image", "MINIMAL"),
        global_setting(source, "binlog_row_metadata", "MINIMAL"),
    ):
        fixes = "binlog_format = 'ROW'", "binlog_row_image = 'FULL'", "binlog_row_metadata = 'FULL'"
        assert_run_stops(relay, NEEDS_A_PERSON, *fixes)


def test_noblob_gives_the_placeholder_and_missing_names_stop_the_run(source, sidecar):
    source.execute(f"{ESSAYS} SET SESSION binlog_row_image = 'NOBLOB'; UPDATE essays SET mark = 4")
    with global_setting(source, "binlog_row_metadata", "MINIMAL"):
        source.execute("UPDATE essays SET mark = 5")
    source.execute("UPDATE essays SET mark = 6")
    stopped = assert_run_stops(sidecar, NEEDS_A_PERSON, "essays", "binlog_row_metadata")
    assert column(printed(stopped), "body") == ["kept", "__debezium_unavailable_value"]
    assert column(catch_up(sidecar, *WARN), "mark") == [6]


def test_noblob_shows_no_large_value_as_null(source, sidecar):
    source.execute("""
        CREATE TABLE files (id INT PRIMARY KEY, n INT, b BLOB, j JSON, g GEOMETRY, t TINYTEXT);
        INSERT INTO files VALUES (1, 1, 'b', '[]', POINT(1, 2), 't');
        SET SESSION binlog_row_image = 'NOBLOB'; UPDATE files SET n = 2;
    """)
    _, updated = rows(catch_up(sidecar))
    assert [name for name, value in updated.items() if value is None] == []


@pytest.mark.parametrize("change", ["UPDATE essays SET mark = 4", "DELETE FROM essays"])
def test_a_minimal_image_stops_the_run(source, sidecar, change):
    source.execute(f"{ESSAYS} SET SESSION binlog_row_image = 'MINIMAL'; {change}")
    source.execute("INSERT INTO essays VALUES (2, 9, '')")
    stopped = assert_run_stops(sidecar, NEEDS_A_PERSON, "essays", "binlog_row_image")
    assert column(printed(stopped), "mark") == [3]
    assert [record.key for record in catch_up(sidecar, *WARN)] == [{"id": 2}]


def test_the_settings_do_not_matter_for_other_tables(source, sidecar):
    sidecar.config["table.exclude.list"] = f"{source.name}.essays"
    with global_setting(source, "binlog_row_metadata", "MINIMAL"):
        source.execute(f"{ESSAYS} SET binlog_row_image = 'MINIMAL'; UPDATE essays SET mark = 4")
    source.execute("CREATE TABLE keep (id INT PRIMARY KEY); INSERT INTO keep VALUES (1)")
    assert rows(catch_up(sidecar)) == [{"id": 1}]


def test_the_start_names_captured_tables_with_cascades(source, relay):
    child = "CREATE TABLE {} (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES trees (id) {});"
    source.execute(
        "CREATE TABLE trees (id INT PRIMARY KEY);"
        + child.format("leaves", "ON DELETE CASCADE")
        + child.format("roots", "ON DELETE RESTRICT")
        + child.format("nests", "ON UPDATE CASCADE")
    )
    relay.config["table.exclude.list"] = f"{source.name}.nests"
    log = relay.catch_up("--output", "-").stderr
    assert [t for t in ("trees", "leaves", "roots", "nests") if f".{t} " in log] == ["leaves"]


def test_a_config_from_debezium_1_with_jdbc_properties(source, relay):
    idle = {
        "database.history.kafka.topic": "history",
        "database.server.id.offset": 10000,
        "database.serverTimezone": "Asia/Kolkata",
        "database.zeroDateTimeBehavior": "convertToNull",
        "gtid.new.channel.position": "earliest",
        "snapshot.new.tables": "off",
    }
    relay.config |= idle | {
        "snapshot.mode": "schema_only_recovery",
        "event.deserialization.failure.handling.mode": "ignore",
        "database.useSSL": False,
        "driver.allowPublicKeyRetrieval": True,
    }
    log = relay.catch_up("--output", "-").stderr
    assert [name for name in idle if name not in log] == []
    source.execute(ESSAYS)
    assert column(catch_up(relay)) == [1]

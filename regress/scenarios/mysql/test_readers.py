"""Readers with their own server ids share a log, and two with one id do not."""

import pytest

from harness.process import Process
from scenarios.events import column
from scenarios.mysql.servers import on_both_flavors, on_mysql
from scenarios.runs import (
    BAD_CONFIG,
    JSON_OUTPUT,
    OTHER_FAILURE,
    assert_never_reconnected,
    assert_run_stops,
    assert_stops,
    wait_for_lines,
)

BELLS = "CREATE TABLE bells (id INT PRIMARY KEY); INSERT INTO bells VALUES (1), (2);"


@on_both_flavors
@pytest.mark.parametrize("ids", [(101, 102), (None, None)], ids=["given", "derived"])
def test_two_sidecars_both_get_every_change(source, make_relay, name, ids):
    running = []
    for number, server_id in enumerate(ids):
        relay = make_relay(source, {"name": f"{name}{number}", "include.schema.changes": False})
        del relay.config["database.server.id"]
        relay.config |= {"database.server.id": server_id} if server_id else {}
        running.append(relay.start(*JSON_OUTPUT))
    source.execute(BELLS)
    for process in running:
        assert column(wait_for_lines(process, 2)) == [1, 2]
        assert_never_reconnected(process)


@on_mysql
def test_another_connector_with_our_id_is_turned_away(source, relay, make_relay):
    second = make_relay(source, {"name": "another"})
    first = relay.start(*JSON_OUTPUT)
    assert_run_stops(second, OTHER_FAILURE, "another connector", "database.server.id")
    source.execute(BELLS)
    assert column(wait_for_lines(first, 2)) == [1, 2]
    assert_never_reconnected(first)


@on_both_flavors
def test_a_foreign_reader_with_our_id_stops_the_run(source, relay, name, tmp_path):
    running = relay.start(*JSON_OUTPUT)
    running.wait_until(lambda: source.is_streaming(name), "the dump")
    option = "stop-never-slave-server-id" if source.is_mariadb else "connection-server-id"
    command = source.mysqlbinlog_command(source.log_end())
    command = [*command, "--stop-never", f"--{option}={relay.config['database.server.id']}"]
    with Process(command, tmp_path / "mysqlbinlog.log", env=source.env):
        assert running.wait() != 0
    assert "database.server.id" in running.stderr
    assert_never_reconnected(running)


@on_both_flavors
def test_the_servers_own_id_is_refused(source, relay):
    relay.config["database.server.id"] = source.value("SELECT @@server_id")
    assert_stops(relay.launch(*JSON_OUTPUT), BAD_CONFIG, "database.server.id")

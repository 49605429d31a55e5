"""A server that keeps captured changes out of its binlog is refused."""

import pytest

from harness.mysql import MariaDb
from scenarios.runs import NEEDS_A_PERSON, assert_run_stops, catch_up


@pytest.mark.parametrize("setting", [{"binlog_ignore_db": "db1"}, {"binlog_do_db": "db10"}])
def test_a_filtered_database(make_relay, setting):
    with MariaDb(setting) as server, server.temporary_database() as database:
        database.execute("CREATE TABLE hidden (id INT PRIMARY KEY)")
        relay = make_relay(database, {"include.schema.changes": False})
        assert_run_stops(relay, NEEDS_A_PERSON, *setting, "database db1 ")
        assert catch_up(relay, "--set", "table.exclude.list=db1.hidden") == []


def test_a_replica_that_does_not_log_what_it_receives(mariadb, make_relay):
    with MariaDb({"server_id": 2}) as replica:
        database = replica.database()
        database.query(
            "CHANGE MASTER TO MASTER_HOST = %s, MASTER_PORT = %s, MASTER_USER = %s,"
            " MASTER_PASSWORD = %s, MASTER_LOG_FILE = %s, MASTER_LOG_POS = %s; START SLAVE",
            *(mariadb.host, mariadb.port, mariadb.user, mariadb.password),
            *mariadb.database().log_end(),
        )
        assert_run_stops(make_relay(database), NEEDS_A_PERSON, "log_slave_updates")

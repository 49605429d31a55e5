"""An instance that freezes in a snapshot keeps its tables locked only until it is replaced."""

import os

from harness.postgres_database import PostgresDatabase
from scenarios.delivery.sessions import end_sessions, insert_ids
from scenarios.on_demand.asking import on_each_flavor
from scenarios.runs import JSON_OUTPUT, frozen


@on_each_flavor
def test_a_successor_ends_the_sessions_that_hold_up_ddl(source, make_relay):
    source.execute("CREATE TABLE boats (id int PRIMARY KEY);" + insert_ids(source, "boats", 10_000))
    relay = make_relay(source, {"snapshot.mode": "initial"})
    # A pipe that nobody reads keeps the snapshot from ending.
    os.mkfifo(pipe := relay.folder / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)):
        old = relay.launch(*JSON_OUTPUT, output=pipe)
        old.wait_for_log("streaming from")
        with frozen(old.pid):
            end_sessions(source, relay)
            relay.catch_up(*JSON_OUTPUT)
            is_postgres = isinstance(source, PostgresDatabase)
            limit = "lock_timeout = '20s'" if is_postgres else "lock_wait_timeout = 20"
            source.execute(f"SET {limit}; ALTER TABLE boats ADD name text;")
            assert source.value("SELECT count(*) FROM boats WHERE name IS NULL") == 10_000

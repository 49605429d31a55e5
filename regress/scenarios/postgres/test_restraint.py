"""What the plugin and the relay leave alone on a server that is not theirs."""

import os
import re
import subprocess

import psycopg
import pytest

from harness.paths import built
from harness.postgres import Postgres
from scenarios.events import column, rows, tables
from scenarios.postgres.slot import Slot
from scenarios.runs import (
    BAD_CONFIG,
    JSON_OUTPUT,
    NEEDS_A_PERSON,
    assert_run_stops,
    catch_up,
)

INITIAL = {"snapshot.mode": "initial"}
TWO_TABLES = "CREATE TABLE shown (id int PRIMARY KEY); CREATE TABLE other (id int PRIMARY KEY);"


def libraries(binary):
    listing = subprocess.check_output(["readelf", "--dynamic", binary], text=True)
    return set(re.findall(r"Shared library: \[(\w+)", listing))


def test_the_plugin_brings_no_library_into_the_server_but_pcre2(postgres):
    own = libraries(built(f"pg{postgres.major}/rowcast.so"))
    sanitizers = {"libasan", "libubsan"}
    assert own - libraries(postgres.bindir / "postgres") - sanitizers == {"libpcre2"}


def test_no_default_expression_is_run(database, relay):
    database.execute("""
        CREATE FUNCTION trap() RETURNS int IMMUTABLE LANGUAGE plpgsql
            AS $$ BEGIN RAISE 'a default was run'; END $$;
        CREATE TABLE nets (id serial PRIMARY KEY, a int DEFAULT trap(), b int DEFAULT 1 / 0);
        INSERT INTO nets VALUES (7, 1, 2);
    """)
    relay.config |= INITIAL
    records = catch_up(relay)
    database.execute("INSERT INTO nets VALUES (8, NULL, NULL)")
    assert rows(records + catch_up(relay)) == [
        {"id": 7, "a": 1, "b": 2},
        {"id": 8, "a": None, "b": None},
    ]
    assert database.value("SELECT nextval('nets_id_seq')") == 1


def test_a_plugin_that_the_server_does_not_list_is_refused_with_the_fix(postgres, make_relay, name):
    if not postgres.database().value("SELECT current_setting('output_plugin_libraries', true)"):
        pytest.skip("this minor release loads any plugin")
    with Postgres({"output_plugin_libraries": "pgoutput"}) as server:
        relay = make_relay(server.database())
        assert_run_stops(relay, NEEDS_A_PERSON, 'add it to "output_plugin_libraries"')
        assert not Slot(server.database(), name).exists()


def test_a_snapshot_leaves_out_virtual_columns_and_materialized_views(database18, make_relay):
    database18.execute("""
        CREATE TABLE boxes (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) VIRTUAL);
        INSERT INTO boxes VALUES (1); CREATE MATERIALIZED VIEW kept AS TABLE boxes;
    """)
    records = catch_up(make_relay(database18, INITIAL))
    assert (tables(records), rows(records)) == (["boxes"], [{"id": 1}])


def test_no_publication_is_made_and_the_plugins_name_has_no_meaning(database, relay, relay_slot):
    run = relay.catch_up(*JSON_OUTPUT, "--set", "plugin.name=decoderbufs")
    assert re.search(r"plugin\.name.* no meaning", run.stderr)
    assert (relay_slot.state("plugin"), database.query("TABLE pg_publication")) == ("rowcast", [])


def test_disabled_needs_the_publication_and_filtered_disregards_it(database, relay, name):
    database.execute(TWO_TABLES)
    relay.config["publication.autocreate.mode"] = "disabled"
    assert_run_stops(relay, BAD_CONFIG, f'"{name}" does not exist')
    database.execute(f"CREATE PUBLICATION {name} FOR TABLE shown")
    relay.config["publication.autocreate.mode"] = "filtered"
    catch_up(relay)
    database.execute("INSERT INTO shown VALUES (1); INSERT INTO other VALUES (2)")
    assert column(catch_up(relay)) == [1, 2]


def test_the_snapshots_function_itself_heeds_grants_and_row_security(database, name):
    database.execute(f"""
        CREATE EXTENSION IF NOT EXISTS rowcast; CREATE ROLE {name} REPLICATION; {TWO_TABLES}
        INSERT INTO shown VALUES (1), (2); GRANT SELECT ON shown TO {name};
        ALTER TABLE shown ENABLE ROW LEVEL SECURITY; CREATE POLICY one ON shown USING (id = 1);
    """)
    read = "SELECT rowcast.rows('', %s::regclass, '0/1', NULL, NULL, NULL)"
    with database.connect() as session:
        session.execute(f"SET ROLE {name}; SET row_security = off")
        for table, phrase in ("shown", "row-level security"), ("other", "permission denied"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege, match=phrase):
                session.execute(read, [table])


def test_a_table_that_is_not_read_yet_cannot_be_rewritten_under_the_snapshot(database, relay):
    database.execute(f"""{TWO_TABLES}
        INSERT INTO other SELECT generate_series(1, 100000); INSERT INTO shown VALUES (0);
    """)
    relay.config |= INITIAL
    pipe = relay.folder / "pipe"
    os.mkfifo(pipe)
    unread = os.open(pipe, os.O_RDWR)
    with relay.launch(*JSON_OUTPUT, output=pipe) as blocked:
        blocked.wait_for_log("streaming from")
        with pytest.raises(ChildProcessError, match="lock timeout"):
            database.execute("SET lock_timeout = 200; ALTER TABLE shown ALTER id TYPE bigint")
    os.close(unread)

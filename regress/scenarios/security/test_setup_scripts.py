"""The scripts in sql/ grant nothing that Rowcast can do without. All other tests run under them."""

import re

import psycopg
import pytest

from harness import mysql_database, postgres_database
from scenarios.events import column
from scenarios.runs import BAD_CONFIG, JSON_OUTPUT, NEEDS_A_PERSON, catch_up
from scenarios.security.judging import PINGS, assert_reads_rows_and_changes

POSTGRESQL = postgres_database.SETUP_SCRIPT.read_text()
MYSQL = mysql_database.SETUP_SCRIPT.read_text()
TABLES = "CREATE SCHEMA shop; CREATE TABLE shop.early AS SELECT 1 id;"


def grants(script):
    return re.findall(r"^(?!--).*(?:GRANT|ALTER ROLE|CREATE EXTENSION).*$", script, re.MULTILINE)


@pytest.fixture
def own_role(database, relay, name):
    """Returns what runs a script for a new role, in a database that gives nothing to all."""
    database.execute(f"""
        {TABLES} DROP SCHEMA rowcast CASCADE; REVOKE ALL ON DATABASE {database.name} FROM PUBLIC;
    """)
    relay.config |= {"database.user": name, "snapshot.mode": "initial"}

    def set_up(script, **variables):
        password = f"ALTER ROLE {name} PASSWORD '{database.password}'"
        database.execute(script + password, role=name, **variables)

    return set_up


def assert_is_denied(relay):
    run = relay.launch("--until-caught-up", *JSON_OUTPUT)
    assert run.wait() in (BAD_CONFIG, NEEDS_A_PERSON), run.stderr
    assert re.search("denied|not permitted|GRANT|Grant|REPLICATION", run.stderr), run.stderr


@pytest.mark.parametrize("left_out", [None, *grants(POSTGRESQL)], ids=lambda line: str(line)[:80])
def test_each_grant_for_postgresql_is_needed(database, relay, own_role, left_out):
    is_narrowed = "<> ''" in (left_out or "")
    script = POSTGRESQL.replace(left_out, "") if left_out else POSTGRESQL
    own_role(script, schemas="shop" if is_narrowed else "")
    database.execute("CREATE TABLE shop.late AS SELECT 2 id")
    if not is_narrowed:
        database.execute("CREATE SCHEMA yard; CREATE TABLE yard.later AS SELECT 3 id")
    if left_out:
        assert_is_denied(relay)
    else:
        assert column(catch_up(relay)) == [1, 2, 3]


def test_the_script_for_postgresql_keeps_to_the_schemas_that_it_is_given(
    database, relay, own_role, name
):
    database.execute(f"""
        {PINGS} CREATE ROLE "{name} owner"; ALTER SCHEMA shop OWNER TO "{name} owner";
        ALTER TABLE shop.early OWNER TO "{name} owner";
    """)
    for _ in range(2):
        own_role(POSTGRESQL, schemas="shop|yard")
    database.execute(f'SET ROLE "{name} owner"; CREATE TABLE shop.late AS SELECT 2 id')
    assert_is_denied(relay)
    relay.config["schema.include.list"] = "shop"
    assert column(catch_up(relay)) == [1, 2]


def test_changes_alone_need_no_right_to_read(database, relay, own_role, name):
    own_role(POSTGRESQL, reads="off")
    relay.config["snapshot.mode"] = "no_data"
    catch_up(relay)
    database.execute("INSERT INTO shop.early VALUES (2)")
    assert column(catch_up(relay)) == [2]
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        database.query(f"SET ROLE {name}; TABLE shop.early")


@pytest.mark.parametrize("grant", grants(MYSQL))
def test_each_grant_for_mysql_is_needed(mysql_database, make_relay, name, grant):
    mysql_database.execute(PINGS)
    relay = make_relay(
        mysql_database, {"snapshot.mode": "initial", "include.schema.changes": False}
    )
    mysql_database.query(grant.replace("GRANT", "REVOKE").replace("TO rowcast", f"FROM {name}"))
    if "SELECT" in grant:
        # The server hides the table altogether.
        assert column(catch_up(relay)) == []
    else:
        assert_is_denied(relay)


@pytest.mark.parametrize("server", ["mysql_database", "mariadb_database"])
@pytest.mark.long
def test_grants_on_the_captured_database_are_enough(request, make_relay, name, server):
    source = request.getfixturevalue(server)
    relay = make_relay(source, {"database.include.list": source.name})
    source.query(f"""
        REVOKE SELECT, LOCK TABLES ON *.* FROM {name};
        GRANT SELECT, LOCK TABLES ON {source.name}.* TO {name}
    """)
    assert_reads_rows_and_changes(source, relay)

"""Asking a connector for tables, and judging what it weaves into its stream."""

import json
from collections.abc import Iterable

import pytest

from harness.mysql_database import MySqlDatabase
from harness.process import Process
from harness.relay import Relay
from harness.topics import Record
from scenarios import replay
from scenarios.load import Database
from scenarios.mysql.servers import numbers
from scenarios.runs import catch_up

SIGNAL_TABLE = (
    "CREATE TABLE signals (id varchar(42) PRIMARY KEY, type varchar(32), data varchar(2048));"
)


def _on(*fixtures: str) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("source", fixtures, indirect=True)


on_postgres = _on("database")
on_both = _on("database", "mysql_database")
on_each_flavor = _on("database", "mysql_database", "mariadb_database")
on_every_server = _on(
    "database", "database18", "mysql_database", "mysql_no_gtid_database", "mariadb_database"
)


def begin(relay: Relay, **settings: object) -> None:
    """Starts the capture. An underscore in a setting's name is a dot."""
    relay.config |= {name.replace("_", "."): value for name, value in settings.items()}
    assert catch_up(relay) == []


def qualified(database: Database, table: str) -> str:
    return f"{database.name if isinstance(database, MySqlDatabase) else 'public'}.{table}"


def series(database: Database, count: int) -> str:
    """A table whose column n runs from 1 to count."""
    is_mysql = isinstance(database, MySqlDatabase)
    return numbers(count) if is_mysql else f"generate_series(1, {count}) n"


def create_stock(database: Database, count: int) -> None:
    database.execute(
        f"{replay.CREATE} INSERT INTO stock SELECT n, 0, NULL FROM {series(database, count)};"
    )


def ask(relay: Relay, *arguments: str) -> Process:
    return relay.launch(*arguments, command="snapshot").succeed()


def execute_snapshot(database: Database, *tables: str, **more: object) -> dict[str, object]:
    names = [qualified(database, table) for table in tables]
    extras = {name.replace("_", "-"): value for name, value in more.items()}
    return {"type": "execute-snapshot", "data": {"data-collections": names, **extras}}


def insert_signal(database: Database, signal: dict[str, object]) -> None:
    count = database.value("SELECT count(*) FROM signals")
    data = signal.get("data")
    text = data if data is None or isinstance(data, str) else json.dumps(data)
    database.query("INSERT INTO signals VALUES (%s, %s, %s)", f"s{count}", signal["type"], text)


def read_rows(records: Iterable[Record]) -> list[dict[str, object]]:
    return [r.value["after"] for r in records if r.value and r.value["op"] == "r"]


def assert_never_goes_back(records: Iterable[Record]) -> None:
    """A row that is read may repeat the last change. No change may repeat or precede it."""
    versions: dict[int, float] = {}
    for record in records:
        if not record.value:
            continue
        key, after = record.key["id"], record.value["after"]
        version = after["version"] if after else float("inf")
        earlier = versions.get(key, -1)
        is_read = record.value["op"] == "r"
        assert earlier in (version, -1) if is_read else earlier < version, record
        versions[key] = version

"""What each schema change does to a copy that Debezium's JDBC sink keeps in PostgreSQL."""

import json

import pytest

from harness.connect import ConnectError, jdbc_sink_worker
from harness.paths import ROOT
from harness.properties import json_converters
from scenarios.schema_changes import SCHEMA_CHANGES

pytestmark = pytest.mark.long

SINK = json.loads((ROOT / "examples/jdbc-sink/sink.json").read_text())
TERN, AUK = (1, "Tern", 4), (2, "Auk", 5)

# The rows of each table of the copy, or a phrase of the sink's failure.
COPIES = {
    "add_nullable": [[(*TERN, None), (*AUK, "Oban")]],
    "add_with_default": [[(*TERN, 2), (*AUK, 3)]],
    "add_without_default": "'masts' is not optional but has no default",
    "drop_nullable": [[TERN, (2, None, 5)]],
    "drop_required": "violates not-null constraint",
    "rename_nullable": [[(*TERN, None), (2, None, 5, "Auk")]],
    "rename_required": "'hands' is not optional but has no default",
    "widen": "integer out of range",
    "retype": "is of type integer but expression is of type character varying",
    "key_default": [[TERN, AUK]],
    "key_widen": "integer out of range",
    "key_columns": "no unique or exclusion constraint",
    "rename_table": [[TERN], [AUK]],
    "drop_table": [[(*TERN, None), (2, None, 5, 9)]],
}


@pytest.fixture(scope="module")
def sink_worker(kafka):
    with jdbc_sink_worker(kafka) as worker:
        yield worker


@pytest.fixture(params=["database", "mysql_database"])
def source(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def target(postgres):
    with postgres.temporary_database() as database:
        yield database


def copies(target):
    listed = target.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")
    return [target.query(f'TABLE "{table}" ORDER BY id') for (table,) in listed]


@pytest.mark.parametrize("change", SCHEMA_CHANGES, ids=lambda change: change.name)
def test_the_copy_after(change, source, target, make_relay, kafka, sink_worker, name):
    on_postgres = source.program == "rowcast-pg"
    source.execute(change.create())
    relay = make_relay(source, json_converters(schemas=True))
    relay.config["bootstrap.servers"] = kafka.bootstrap_servers
    relay.catch_up()
    source.execute(change.insert_first())
    relay.catch_up()
    config = {
        **SINK,
        "name": name,
        "topics.regex": rf"{name}\..*",
        "connection.url": f"jdbc:postgresql://{target.host}:{target.port}/{target.name}",
        "connection.username": target.user,
        "connection.password": target.password,
        "flush.max.retries": 0,
    }
    with sink_worker.connector(config) as sink:
        sink.wait_until(lambda: copies(target) == [[TERN]], "to copy the first row")
        source.execute(change.alter_and_insert(on_postgres=on_postgres))
        relay.catch_up()
        expected = COPIES[change.name]
        if isinstance(expected, str):
            with pytest.raises(ConnectError, match=expected):
                sink.wait_until(lambda: False, "to fail")
        else:
            sink.wait_until(lambda: sum(map(len, copies(target))) == 2, "to copy the second row")
            assert copies(target) == expected

"""Rows that a signal asks for, and columns that are selected again."""

import json
import re
from dataclasses import replace

import pytest

from differential.case import Case
from differential.comparison import json_differences
from differential.experiment import Experiment, Format
from differential.snapshots import SNAPSHOT
from differential.test_differential import assert_equals_debezium
from harness.properties import json_converters, topic_creation
from harness.topics import read_raw
from harness.waiting import wait_until
from scenarios.on_demand.asking import SIGNAL_TABLE, execute_snapshot, insert_signal

RESELECT = Case(
    "reselect",
    """
    CREATE TABLE scrolls (id int PRIMARY KEY, rev int, body text, scan bytea, doc jsonb, rest text);
    ALTER TABLE scrolls ALTER body SET STORAGE EXTERNAL, ALTER scan SET STORAGE EXTERNAL,
        ALTER doc SET STORAGE EXTERNAL, ALTER rest SET STORAGE EXTERNAL;
    INSERT INTO scrolls SELECT n, 0, long, long::bytea, to_jsonb(long), long
        FROM generate_series(1, 3) n, repeat('ink', 1000) long;
    """,
    """
    UPDATE scrolls SET rev = 1 WHERE id = 1;
    BEGIN; UPDATE scrolls SET rev = NULL WHERE id = 2;
    UPDATE scrolls SET rev = 5 WHERE id = 2; COMMIT;
    BEGIN; UPDATE scrolls SET rev = 1 WHERE id = 3; UPDATE scrolls SET id = 4 WHERE id = 3; COMMIT;
    """,
    {
        "post.processors": "again",
        "again.type": "io.debezium.processors.reselect.ReselectColumnsPostProcessor",
        "again.reselect.columns.exclude.list": "public.scrolls:rest",
    },
)


def test_reselected_columns_equal_debeziums(database, kafka, connect, registry):
    assert_equals_debezium(RESELECT, database, kafka, connect, registry)


def without_place(record):
    """Each reader's chunks have a place of their own in the log, Debezium's that of a watermark."""
    members = rb'"(ts_ms|ts_us|ts_ns|pos|sequence|gtid|thread)":(\d+|null|"(\\.|[^"])*")'
    return replace(record, value=re.sub(members, rb'"\1":null', record.value))


@pytest.mark.parametrize("fixture", ["database", "mysql_database", "mariadb_database"])
def test_incremental_rows_equal_debeziums(fixture, request, kafka, connect, registry):
    source = request.getfixturevalue(fixture)
    schema = "public" if fixture == "database" else source.name
    data = {
        "data-collections": [f"{schema}.boats", f"{schema}.cr.*"],
        "additional-conditions": [{"data-collection": f"{schema}.boats", "filter": "id <> 2"}],
    }
    case = Case(
        "incremental",
        SNAPSHOT.setup + SIGNAL_TABLE,
        f"INSERT INTO signals VALUES ('one', 'execute-snapshot', '{json.dumps(data)}')",
        {"signal.data.collection": f"{schema}.signals", "snapshot.mode": "no_data"},
    )
    form = Format.JSON_WITH_SCHEMAS

    def compared(records):
        """Debezium's watermarks pass through the signal table."""
        wanted = (r for r in records if re.search("boats|crews", r.topic) or b'"one"' in r.key)
        return list(map(without_place, wanted))

    with Experiment(case, source, kafka) as experiment:
        experiment.start_debezium(connect)
        experiment.start_rowcast([form], registry.url)
        experiment.change("")
        if fixture != "database":
            user = f"debezium_{experiment.prefix(form)}"
            source.query(f"SET sql_log_bin = 0; GRANT INSERT ON {schema}.signals TO {user}")
        source.execute(case.changes)
        crews = f"debezium.{experiment.prefix(form)}.{schema}.crews"
        wait_until(lambda: read_raw(kafka, crews), "Debezium's last chunk", 30)
        experiment.deliver_rowcast()
        theirs = compared(experiment.debezium_records(form))
        assert len(theirs) == 4
        report = json_differences(theirs, compared(read_raw(kafka, experiment.prefix(form))))
    assert not report, report


def test_notifications_equal_debeziums(database, kafka, connect, make_relay, name):
    database.execute(f"""
        CREATE TABLE boats (id int PRIMARY KEY); INSERT INTO boats VALUES (1), (2), (3);
        CREATE TABLE docks (id int PRIMARY KEY); {SIGNAL_TABLE} ANALYZE;
    """)

    def config(reader):
        base = database.debezium_config if reader == "theirs" else database.connector_config
        return {
            **base(name + reader),
            **json_converters(schemas=True),
            **topic_creation(partitions=1),
            "snapshot.mode": "initial",
            "snapshot.include.collection.list": "public.boats,public.docks",
            "signal.data.collection": "public.signals",
            "incremental.snapshot.chunk.size": 2,
            "notification.enabled.channels": "sink",
            "notification.sink.topic.name": f"notes-{name}{reader}",
        }

    def notes(reader):
        """Without the time, the random ids, and the name that tells the readers apart."""
        varying = rb'(?<="timestamp":)\d+|(?<=")[-0-9a-f]{36}|' + (name + reader).encode()
        return [
            [json.loads(re.sub(varying, b"0", part)) for part in (record.key, record.value)]
            for record in read_raw(kafka, f"notes-{name}{reader}")
        ]

    def ends(reader):
        return sum(value["payload"]["type"] == "COMPLETED" for _, value in notes(reader))

    relay = make_relay(database, config("ours"), {"bootstrap.servers": kafka.bootstrap_servers})
    relay.catch_up()
    with connect.connector(config("theirs")) as debezium:
        debezium.wait_until(lambda: database.is_streaming(debezium.name), "to stream")
        insert_signal(database, execute_snapshot(database, "boats", "docks"))
        debezium.wait_until(lambda: ends("theirs") == 2, "to end both snapshots")
    relay.catch_up()
    ours = notes("ours")
    skipped = ours.pop(7)
    assert skipped[1]["payload"]["type"] == "SKIPPED"
    assert ours == notes("theirs")

"""Each schema change on each database, through Avro and a registry into Kafka."""

import re
from dataclasses import dataclass

import pytest

from harness.properties import avro_converters
from harness.registry import Registry
from harness.relay import Relay
from harness.topics import Record, read_avro, read_raw
from harness.waiting import wait_until
from scenarios.events import first_arrivals
from scenarios.runs import NEEDS_A_PERSON
from scenarios.schema_changes import FIRST_ROW, NEW_KEY_ID, SCHEMA_CHANGES

each_change = pytest.mark.parametrize("change", SCHEMA_CHANGES, ids=lambda change: change.name)


class Operator:
    """Runs a relay, and answers each stop with the first way on that it names."""

    def __init__(self, relay, registry):
        self.relay, self.registry = relay, registry
        self.stops = []

    def answer(self, stopped):
        assert stopped.wait() == NEEDS_A_PERSON, stopped.stderr
        self.stops.append(stopped.stderr)
        assert len(self.stops) < len(SCHEMA_CHANGES), stopped.stderr
        if topic := re.search(rf"add (\S+) to {NEW_KEY_ID}", stopped.stderr):
            self.relay.config[NEW_KEY_ID] = f"{self.relay.config.get(NEW_KEY_ID, '')},{topic[1]}"
        else:
            self.registry.set_compatibility(
                re.search(r"/config/(\S+)\.", stopped.stderr)[1], "NONE"
            )

    def catch_up(self):
        while (run := self.relay.launch("--until-caught-up")).wait():
            self.answer(run)

    def follow(self, run, has_arrived):
        """Returns the run that is going on by then."""
        while wait_until(lambda r=run: has_arrived() or not r.running, "the next schema"):
            if run.running:
                break
            self.answer(run)
            run = self.relay.launch()
        return run


def while_stopped(source, operator, on_postgres):
    source.execute("".join(change.insert_first() for change in SCHEMA_CHANGES))
    source.execute("".join(c.alter_and_insert(on_postgres=on_postgres) for c in SCHEMA_CHANGES))


def in_mid_stream(source, operator, on_postgres):
    """The relay registers a schema when it meets its first row, which shows how far it is."""

    def version_count():
        registry = operator.registry
        return sum(len(registry.versions(s)) for s in registry.subjects() if s.endswith("-value"))

    run = operator.relay.start()
    source.execute("".join(change.insert_first() for change in SCHEMA_CHANGES))
    count = len(SCHEMA_CHANGES)
    run.wait_until(lambda: version_count() == count, "the first rows")
    for change in SCHEMA_CHANGES:
        source.execute(change.alter_and_insert(on_postgres=on_postgres))
        # Other key columns leave the value's schema as it is.
        if change.name == "key_columns":
            run = operator.follow(run, lambda: key_has_changed(operator.registry))
        else:
            count += 1
            run = operator.follow(run, lambda wanted=count: version_count() == wanted)
    assert run.stop() == 0


def key_has_changed(registry):
    [subject] = [s for s in registry.subjects() if s.endswith("key_columns-key")]
    return len(registry.versions(subject)) == 2


@dataclass(frozen=True)
class Outcome:
    on_postgres: bool
    raw: list[Record]
    records: list[Record]
    stops: list[str]


@pytest.fixture(
    scope="module",
    params=[
        pytest.param((server, moment), marks=[pytest.mark.long] if server == "mariadb" else [])
        for server in ("postgres", "mysql", "mariadb")
        for moment in (in_mid_stream, while_stopped)
    ],
    ids=lambda param: f"{param[0]}-{param[1].__name__}",
)
def outcome(request, kafka):
    server, make_changes = request.param
    name = f"{server}_{make_changes.__name__}"
    on_postgres = server == "postgres"
    with request.getfixturevalue(server).temporary_database() as source, Registry() as registry:
        source.execute("".join(change.create() for change in SCHEMA_CHANGES))
        config = {
            **source.connector_config(name),
            **avro_converters(registry.url),
            "bootstrap.servers": kafka.bootstrap_servers,
            **({} if on_postgres else {"include.schema.changes": False}),
        }
        with Relay(source.program, config) as relay:
            operator = Operator(relay, registry)
            operator.catch_up()
            make_changes(source, operator, on_postgres)
            operator.catch_up()
        records = read_avro(kafka, name, registry.url)
    return Outcome(on_postgres, read_raw(kafka, name), records, operator.stops)


def of_table(records, table):
    return [record for record in records if record.topic.endswith(f".{table}")]


@each_change
def test_each_row_has_the_schema_of_its_moment_and_none_is_missing(outcome, change):
    old, new = change.tables
    expected = [(old, "c", FIRST_ROW, ("id",)), (new, "c", change.second_row, change.key)]
    if outcome.on_postgres and change.rewritten:
        expected.insert(1, (old, "r", change.rewritten, change.key))
    seen = [
        repr((table, record.value["op"], record.value["after"], tuple(record.key)))
        for table in first_arrivals(change.tables)
        for record in of_table(outcome.records, table)
    ]
    assert first_arrivals(seen) == list(map(repr, expected))


@each_change
def test_the_run_stops_only_where_it_must(outcome, change):
    stops = [stop for stop in outcome.stops if re.search(rf"\.{change.name}-(key|value)", stop)]
    assert len(stops) == len(change.stops), stops
    for stop, phrase in zip(stops, change.stops, strict=True):
        assert phrase in stop
    key_ids = {record.key[1:5] for record in of_table(outcome.raw, change.name)}
    assert len(key_ids) == 1 + (NEW_KEY_ID in change.stops)

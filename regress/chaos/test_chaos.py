"""A short run, and proof that its checker sees what goes wrong."""

import copy
from dataclasses import dataclass

import pytest

from chaos.checker import DOUBLED, LOST, OUT_OF_ORDER, WRONG, Event, Promise, Row, Table, check
from chaos.rounds import Chaos

SEED = 1
FAULTS = 10
CHANGES = 12_000


@dataclass(frozen=True)
class Sample:
    """What one connector delivered of the table whose keys change."""

    table: Table
    rows: list[Row]
    events: list[Event]
    promise: Promise

    def problems(self, events):
        return check(self.table, self.rows, events, self.promise).problems

    def two_updates(self):
        """Where a key's two updates are that came in a row, only once, and not last."""
        by_key = {}
        for place, (key, _, value) in enumerate(self.events):
            if value and value["op"] != "r":
                version = (value["after"] or {}).get("version")
                by_key.setdefault(key, []).append((place, value["op"], version))
        for history in by_key.values():
            versions = [version for _, _, version in history if version]
            if [op for _, op, _ in history[:3]] == list("uud") and versions == sorted({*versions}):
                return history[0][0], history[1][0]
        raise AssertionError("no key has such a history")


@pytest.fixture(scope="module")
def chaos(tmp_path_factory):
    with Chaos(SEED, tmp_path_factory.mktemp("chaos")) as shared:
        print(f"seed {SEED}, logs in {shared.logs}")
        yield shared


@pytest.fixture(scope="module", params=["postgres", "mysql"])
def played(request, chaos):
    with chaos.round(request.param, CHANGES, avro_first=request.param == "postgres") as current:
        current.play(FAULTS)
        yield current


@pytest.fixture(scope="module")
def samples(played):
    workload = played.scene.workload
    [table] = (table for table in workload.tables if table.move_interval)
    rows = workload.select(table)
    return [
        Sample(table, rows, list(played.read(connector, table.name)), connector.output.promise)
        for connector in played.scene.connectors
    ]


def test_every_mode_keeps_its_promise(played):
    assert played.hits.total() >= FAULTS
    assert played.scene.workload.count_changes() >= CHANGES
    for output, verdict in played.judge().items():
        assert verdict.records > CHANGES
        assert not verdict.problems, (output.mode, verdict.examples)


def test_a_planted_loss_is_caught(samples):
    for sample in samples:
        first, _ = sample.two_updates()
        assert sample.problems(sample.events[:first] + sample.events[first + 1 :]) == {LOST: 1}


def test_a_lost_key_is_caught(samples):
    for sample in samples:
        key, _, _ = sample.events[sample.two_updates()[0]]
        assert set(sample.problems([event for event in sample.events if event[0] != key])) == {LOST}


def test_a_planted_duplicate_is_caught_where_none_is_allowed(samples):
    for sample in samples:
        first, _ = sample.two_updates()
        problems = sample.problems(sample.events[: first + 1] + sample.events[first:])
        assert problems == ({DOUBLED: 1} if sample.promise.exactly_once else {})


def test_a_planted_swap_is_caught(samples):
    for sample in samples:
        first, second = sample.two_updates()
        events = list(sample.events)
        events[first], events[second] = events[second], events[first]
        assert set(sample.problems(events)) == {OUT_OF_ORDER}


@pytest.mark.parametrize("is_last", [False, True])
def test_a_planted_straggler_is_caught(samples, is_last):
    for sample in samples:
        first, second = sample.two_updates()
        events = list(sample.events)
        events.insert(len(events) if is_last else second + 1, events[first])
        assert sample.problems(events)[OUT_OF_ORDER] == 1


def test_a_planted_value_is_caught(samples):
    for sample in samples:
        events = copy.deepcopy(sample.events)
        for key, _, value in events:
            if key == sample.rows[0]["id"] and value and value["after"]:
                value["after"]["holder"] = "somebody"
        assert sample.problems(events) == {WRONG: 1}

"""Both Rowcast and the running Debezium do what the list of differences says."""

import contextlib
import re
from dataclasses import dataclass

import pytest

from differential.case import Case
from differential.experiment import Experiment, Format
from differential.known import DIFFERENCES
from differential.known.difference import Difference, Example, Stops
from harness.connect import ConnectError
from harness.paths import ROOT
from harness.relay import Relay, json_lines
from harness.topics import decode_json
from scenarios.events import as_records
from scenarios.runs import JSON_OUTPUT

EVIDENCE = [(d, e) for group in DIFFERENCES.values() for d in group for e in d.evidence]
EXTENSIONS = {"postgres": "CREATE EXTENSION citext;", "postgres18": "CREATE EXTENSION vector;"}


@dataclass(frozen=True)
class Trial:
    difference: Difference
    example: Example
    table: str

    def fill(self, text):
        return text.replace("$t", self.table)

    def judge(self, who, expected, outcome):
        """outcome is a reader's records, or the message with which it stopped."""
        if isinstance(outcome, str):
            if isinstance(expected, Stops) and expected.phrase in outcome:
                return []
            seen = outcome
        elif (seen := self.example.look(list(filter(self._is_own, outcome)))) == expected:
            return []
        return [f"{self.difference.case}: {who} gave {seen!r}, not {expected!r}"]

    def _is_own(self, record):
        ddl = record.value and record.value["payload"].get("ddl")
        is_about_another = ddl and self.table not in ddl
        return re.fullmatch(self.fill(self.example.topic), record.topic) and not is_about_another


def runs():
    """The trials that can share a connector."""
    groups = {}
    for number, (difference, example) in enumerate(EVIDENCE):
        if isinstance(example, Example):
            trial = Trial(difference, example, f"example{number}x")
            groups.setdefault((example.server, *example.config.items()), []).append(trial)
    return list(groups.values())


def script(trials, part):
    return "".join(t.fill(f"{sql};\n") for t in trials if (sql := getattr(t.example, part)))


def rowcast_readers(trials):
    """Who reads, with which settings, and what each of its trials expects. Most share a reader."""
    stopping = [t for t in trials if isinstance(t.example.rowcast, Stops)]
    for batch in [[t for t in trials if t not in stopping], *([t] for t in stopping)]:
        yield "Rowcast", {}, [(t, t.example.rowcast) for t in batch]
    restored = [(t, t.example.debezium) for t in trials if t.difference.is_a_default]
    yield "defaults=debezium", {"defaults": "debezium"}, restored


def read(relay):
    process = relay.launch("--until-caught-up", *JSON_OUTPUT, "--set", "schemas.enable=true")
    return process.stderr if process.wait() else as_records(json_lines(process.stdout))


def run_debezium(experiment, trials):
    """The trial that stops it comes last."""
    stopping = [t for t in trials if isinstance(t.example.debezium, Stops)]
    experiment.make_changes()
    records = list(map(decode_json, experiment.debezium_records(Format.JSON_WITH_SCHEMAS)))
    for trial in trials:
        if trial not in stopping:
            yield from trial.judge("Debezium", trial.example.debezium, records)
    if stopping:
        [trial] = stopping
        with pytest.raises(ConnectError, match=trial.example.debezium.phrase):
            experiment.change(script([trial], "changes"))


@pytest.mark.parametrize("trials", runs(), ids=lambda ts: f"{ts[0].example.server}-{ts[0].table}")
def test_the_examples(trials, request, kafka, connect, name):
    server, config = trials[0].example.server, trials[0].example.config
    fixture = {"postgres": "database", "postgres18": "database18"}.get(server, f"{server}_database")
    source = request.getfixturevalue(fixture)
    case = Case(
        "differences",
        EXTENSIONS.get(server, "") + script(trials, "setup"),
        script([t for t in trials if not isinstance(t.example.debezium, Stops)], "changes"),
        config,
        partitions=1,
    )
    with Experiment(case, source, kafka) as experiment, contextlib.ExitStack() as relays:
        experiment.start_debezium(connect)
        readers = []
        for number, (who, settings, expectations) in enumerate(rowcast_readers(trials)):
            if expectations:
                tables = ",".join(rf".*\.{trial.table}.*" for trial, _ in expectations)
                own = {**source.connector_config(f"{name}{number}"), "table.include.list": tables}
                relay = relays.enter_context(Relay(source.program, {**own, **config, **settings}))
                read(relay)
                readers.append((who, relay, expectations))
        wrong = list(run_debezium(experiment, trials))
        for who, relay, expectations in readers:
            outcome = read(relay)
            for trial, expected in expectations:
                wrong += trial.judge(who, expected, outcome)
    assert not wrong, "\n".join(wrong)


def test_each_difference_has_evidence_that_exists():
    assert all(difference.evidence for group in DIFFERENCES.values() for difference in group)
    for difference, evidence in EVIDENCE:
        if isinstance(evidence, Example):
            assert evidence.debezium != evidence.rowcast, difference.case
        else:
            file, _, test = evidence.partition("::")
            assert f"\ndef {test}(" in (ROOT / "regress/scenarios" / file).read_text()

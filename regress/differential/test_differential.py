"""Each case runs once, and is then compared in each format."""

import pytest

from differential import avro_comparison
from differential import mysql as mysql_cases
from differential import postgres as postgres_cases
from differential.comparison import by_key, json_differences
from differential.experiment import Experiment, Format
from harness.topics import decode_json, read_avro, read_raw


@pytest.mark.parametrize("case", postgres_cases.CASES, ids=lambda case: case.name)
def test_postgres(case, database, kafka, connect, registry):
    assert_equals_debezium(case, database, kafka, connect, registry)


@pytest.mark.parametrize("case", postgres_cases.CASES_18, ids=lambda case: case.name)
def test_postgres18(case, database18, kafka, connect, registry):
    assert_equals_debezium(case, database18, kafka, connect, registry)


@pytest.mark.parametrize(
    ("server", "case"),
    [
        pytest.param(server, case, id=f"{server}-{case.name}")
        for server, cases in mysql_cases.CASES.items()
        for case in cases
    ],
)
def test_binlog(server, case, request, kafka, connect, registry):
    database = request.getfixturevalue(f"{server}_database")
    assert_equals_debezium(case, database, kafka, connect, registry)


def assert_equals_debezium(case, source, kafka, connect, registry):
    forms = [form for form in Format if case.avro or form is not Format.AVRO]
    with Experiment(case, source, kafka) as experiment:
        experiment.start_debezium(connect)
        experiment.start_rowcast(forms, registry.url)
        experiment.make_changes()
        experiment.deliver_rowcast()
        reports = {form: differences(experiment, form, kafka, registry) for form in forms}
    if failures := [f"== {form.name}\n{report}" for form, report in reports.items() if report]:
        pytest.fail("\n".join(failures), pytrace=False)


def differences(experiment, form, kafka, registry):
    expected = experiment.debezium_records(form)
    assert any("marker" not in record.topic for record in expected), "the case captures nothing"
    if form is Format.JSON_WITH_SCHEMAS:
        return json_differences(expected, read_raw(kafka, experiment.prefix(form)))
    if form is Format.JSON:
        return json_differences(expected, read_raw(kafka, experiment.prefix(form)), by_key)

    expected = [decode_json(record) for record in expected]
    actual = read_avro(kafka, experiment.prefix(form), registry.url)
    if report := avro_comparison.value_differences(expected, actual):
        return report
    subjects = avro_comparison.schemas_by_subject(expected)
    registered = {subject: registry.versions(subject) for subject in subjects}
    return avro_comparison.schema_differences(subjects, registered)

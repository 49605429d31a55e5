"""The examples, each read by its real consumer."""

import json
import os
import re
import subprocess
from collections import Counter

import pytest

from harness.paths import BUILD, ROOT

EXAMPLES = ROOT / "examples"


def output_of(command, env):
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def sections(output):
    """The lines under each heading."""
    parts = re.findall(r"^== (.*)\n((?:(?!== ).*\n)*)", output, re.MULTILINE)
    return [(heading, text.strip().splitlines()) for heading, text in parts]


def make(example):
    [command] = re.findall(r"^make .*", (EXAMPLES / example / "README.md").read_text(), re.M)
    return sections(output_of([*command.split(), f"BUILD={os.path.relpath(BUILD, ROOT)}"], {}))


@pytest.fixture(params=["script", pytest.param("make", marks=pytest.mark.long)])
def run(request):
    """By the example's own command, or sooner by its script beside the servers of this session."""

    def run_script(example, database=None):
        env = {}
        if database:
            env = request.getfixturevalue(database).env
            env["BOOTSTRAP_SERVERS"] = request.getfixturevalue("kafka").bootstrap_servers
        return sections(output_of([EXAMPLES / example / "run.sh"], env))

    return run_script if request.param == "script" else lambda example, _=None: make(example)


def test_recvlogical_into_jq(run):
    *_, (_, lines) = run("recvlogical-jq")
    assert list(map(json.loads, lines)) == [
        {"op": "c", "was": None, "is": "19.99"},
        {"op": "u", "was": "19.99", "is": "24.50"},
        {"op": "d", "was": "24.50", "is": None},
    ]


def test_instead_of_polling(run):
    (_, refusal), *_, (_, lines) = run("instead-of-polling", "mysql_database")
    assert (EXAMPLES / "instead-of-polling/rowcast.json").read_text() in "\n".join(refusal)
    assert lines == [
        '1 {"id":1,"owner":"Ada","points":10}',
        '2 {"id":2,"owner":"Bo","points":20}',
        '3 {"id":3,"owner":"Cy","points":30}',
        '1 {"id":1,"owner":"Ada","points":11}',
        "2 NULL",
        "3 NULL",
        '4 {"id":4,"owner":"Cy","points":30}',
    ]


def test_outbox(run):
    *_, (_, orders), (_, customers) = run("outbox", "database")
    assert orders == [
        '7 id=1,type=OrderPlaced {"total": 19.99}',
        '7 id=4,type=OrderShipped {"by": "sea"}',
    ]
    assert customers == ['ada id=2,type=PointsEarned {"points": 20}']


def cells(line):
    return tuple(cell.strip() for cell in line.strip("|").split("|"))


@pytest.mark.long
def test_flink_sql():
    *_, (_, flink), (_, postgres) = make("flink-sql")
    expected = Counter(map(cells, postgres[2:-1]))
    assert set(expected) == {("north", "-7.499", "0.05"), ("south", "999999999.999", "0.05")}
    results = []
    for operation, *row in (cells(line) for line in flink if line.startswith("|")):
        if operation == "op":
            results.append(Counter())
        else:
            results[-1][tuple(row)] += 1 if operation.startswith("+") else -1
    assert results == [expected, expected]


@pytest.mark.long
def test_jdbc_sink():
    (start, _), _, source, *copies, _, emptied, mysql, postgres = make("jdbc-sink")
    assert start.endswith("KST")
    assert [line.split("\t")[0] for line in source[1]] == ["1", "2", "5", "6"]
    assert "1988-07-01 08:00:00\t1988-07-01 08:00:00\t1" in source[1][1]
    assert [rows for _, rows in copies] == [source[1]] * 4
    assert mysql[1] == postgres[1] == emptied[1] == ["7\tnew\t7.00\tNULL\tNULL\tNULL\tNULL\t1"]

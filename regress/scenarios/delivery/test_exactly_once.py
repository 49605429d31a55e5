"""With exactly.once.support=required, a consumer of committed records sees each change once."""

import json
import signal
import time

import pytest
from confluent_kafka import Producer

from harness.topics import count_records, read_json, read_raw
from scenarios.delivery.sessions import end_sessions, insert_ids
from scenarios.events import column, tables
from scenarios.on_demand.asking import (
    SIGNAL_TABLE,
    ask,
    execute_snapshot,
    insert_signal,
    on_both,
    on_postgres,
    read_rows,
)
from scenarios.runs import (
    BAD_CONFIG,
    JSON_OUTPUT,
    NEEDS_A_PERSON,
    assert_run_stops,
    assert_stops,
    frozen,
    wait_for_kafka,
)

BEADS = "CREATE TABLE beads (id int PRIMARY KEY, pad text);"
COUNT = 30_000
# No batch fills, so each 100 kB wait for 20 ms.
SLOWLY = {
    "producer.linger.ms": 20,
    "producer.buffer.memory": 1024,
    "producer.max.request.size": 50_000,
}


def assert_counts_to(last, values):
    """Comparing such long lists would take pytest minutes to explain."""
    strays = [(place, value) for place, value in enumerate(values, 1) if place != value]
    assert (len(values), strays[:5]) == (last, [])


def stored_position(kafka, name):
    mine = [r for r in read_raw(kafka, "rowcast-offsets") if r.key == name.encode()]
    return json.loads(mine[-1].value)["source"]


def is_inside_transaction(kafka, name):
    return any(member.startswith("unfinished") for member in stored_position(kafka, name))


@pytest.mark.parametrize(
    "source",
    [
        "database",
        "mysql_database",
        *(
            pytest.param(other, marks=pytest.mark.long)
            for other in ("database18", "mysql_no_gtid_database", "mariadb_database")
        ),
    ],
    indirect=True,
)
def test_a_large_transaction_arrives_once_through_kills_and_cuts(source, exact_relay, kafka, name):
    exact_relay.config["provide.transaction.metadata"] = True
    source.execute(BEADS)
    exact_relay.catch_up()
    source.execute(insert_ids(source, "beads", COUNT))
    slowly = [word for item in SLOWLY.items() for word in ("--set", "{}={}".format(*item))]
    ends_inside = []
    for end in (signal.SIGKILL, None, signal.SIGTERM):
        goal = count_records(kafka, name) + 500
        run = exact_relay.start(*slowly)
        wait_for_kafka(run, kafka, name, min(goal, COUNT))
        if not end:
            end_sessions(source, exact_relay)
            run.wait_until(lambda run=run: run.stderr.count("streaming from") == 2, "a reconnect")
        run.stop(end or signal.SIGKILL)
        ends_inside.append(is_inside_transaction(kafka, name))
    assert any(ends_inside)
    exact_relay.catch_up()

    assert not is_inside_transaction(kafka, name)
    records = read_json(kafka, name)
    beads = [record for record in records if record.topic.endswith(".beads")]
    assert_counts_to(COUNT, column(beads))
    assert_counts_to(COUNT, [r.value["transaction"]["total_order"] for r in beads])
    bounds = [r.value for r in records if r.topic.endswith(".transaction")]
    assert [(b["status"], b["event_count"]) for b in bounds] == [("BEGIN", None), ("END", COUNT)]


@on_both
def test_a_change_of_config_inside_a_transaction_loses_and_doubles_nothing(
    source, exact_relay, kafka, name
):
    source.execute(BEADS + "CREATE TABLE noise (id int PRIMARY KEY);")
    exact_relay.config |= SLOWLY
    exact_relay.catch_up()
    source.execute(f"""
        BEGIN;
        {insert_ids(source, "noise", 2000)} {insert_ids(source, "beads", 2000)}
        INSERT INTO beads VALUES (2001, repeat('x', 60000));
        {insert_ids(source, "noise", 10, 2000)} {insert_ids(source, "beads", 9, 2001)}
        COMMIT;
    """)
    assert_run_stops(exact_relay, NEEDS_A_PERSON, "producer.max.request.size")
    assert 0 < tables(read_json(kafka, name)).count("beads") <= 2000

    exact_relay.config |= {"producer.max.request.size": 100_000, "table.exclude.list": ".*noise"}
    exact_relay.catch_up()
    beads = [record for record in read_json(kafka, name) if record.topic.endswith(".beads")]
    assert_counts_to(2010, column(beads))


@pytest.mark.long
@on_both
@pytest.mark.parametrize("threads", [1, 3])
def test_a_killed_snapshot_sends_no_row_twice(source, exact_relay, kafka, name, threads):
    # Either way the table has three parts.
    is_mysql = source.program == "rowcast-mysql"
    count, sparse = (120_000, "") if is_mysql else (110_000, "WITH (fillfactor = 10)")
    source.execute(f"""
        CREATE TABLE beads (id int PRIMARY KEY) {sparse}; {insert_ids(source, "beads", count)}
        ANALYZE {"TABLE" if is_mysql else ""} beads;
    """)
    exact_relay.config |= {"snapshot.mode": "initial", "snapshot.max.threads": threads}
    for share in (0.3, 0.7):
        run = exact_relay.launch("--until-caught-up")
        goal = count_records(kafka, name) + count * share
        wait_for_kafka(run, kafka, name, min(goal, count))
        run.kill()
    exact_relay.catch_up()
    assert_counts_to(count, sorted(column(read_json(kafka, name))))


@pytest.mark.long
@on_postgres
def test_a_signal_inside_a_blocking_snapshot_doubles_no_row(source, exact_relay, kafka, name):
    source.execute(f"""
        {BEADS} {insert_ids(source, "beads", 12_000)}
        CREATE TABLE later AS SELECT -1 id; {SIGNAL_TABLE}
    """)
    exact_relay.config |= {**SLOWLY, "signal.data.collection": "public.signals"}
    exact_relay.config |= {"producer.linger.ms": 50, "table.exclude.list": "public.signals"}
    run = exact_relay.start()
    insert_signal(source, execute_snapshot(source, "beads", "later", type="blocking"))
    wait_for_kafka(run, kafka, f"{name}.public.beads", 500)
    ask(exact_relay, "--stop", "public.later")
    source.execute("INSERT INTO beads VALUES (12001)")
    run.wait_until(lambda: 12_001 in column(read_json(kafka, name)), "the stream to go on")
    records = read_json(kafka, f"{name}.public.beads")
    assert_counts_to(12_000, [row["id"] for row in read_rows(records) if row["id"] <= 12_000])


@on_postgres
def test_a_quiet_run_commits_at_once_whatever_the_interval(source, exact_relay, kafka, name):
    run = exact_relay.start("--set", "offset.flush.interval.ms=3600000")
    source.execute(BEADS + "INSERT INTO beads VALUES (1)")
    run.wait_until(lambda: column(read_json(kafka, name)) == [1], "the row to be committed")


@on_postgres
def test_a_topic_with_a_low_limit_gets_each_record_once(source, exact_relay, kafka, name):
    kafka.create_topic(f"{name}.public.small", settings={"max.message.bytes": 5000})
    exact_relay.config |= {"offset.flush.interval.ms": 1000, "errors.max.retries": 0}
    source.execute(BEADS + "CREATE TABLE small (id int PRIMARY KEY);")
    exact_relay.catch_up()
    source.execute(f"INSERT INTO beads VALUES (1); {insert_ids(source, 'small', 500, 1)}")
    exact_relay.catch_up()
    assert_counts_to(501, column(read_json(kafka, name)))


@on_postgres
def test_a_broker_that_hangs_past_the_timeout_doubles_nothing(source, exact_relay, kafka, name):
    source.execute(BEADS)
    run = exact_relay.start("--set", "producer.transaction.timeout.ms=2000")
    with frozen(kafka.process.pid):
        source.execute("INSERT INTO beads VALUES (1)")
        time.sleep(3)
    source.execute("INSERT INTO beads VALUES (2)")
    run.wait_until(lambda: 2 in column(read_json(kafka, name)), "the second row")
    assert column(read_json(kafka, name)) == [1, 2]


@on_postgres
def test_anothers_open_transaction_does_not_hide_the_position(source, relay, kafka, name):
    relay.config["position.topic"] = f"positions-{name}"
    source.execute(BEADS)
    running = relay.start()
    other = Producer({**kafka.client_config(), "transactional.id": f"other-{name}"})
    other.init_transactions()
    other.begin_transaction()
    other.produce(f"positions-{name}", key="other", value="{}")
    other.flush()
    source.execute("INSERT INTO beads VALUES (1)")
    wait_for_kafka(running, kafka, name, 1)
    assert running.stop() == 0

    waiting = relay.launch("--until-caught-up")
    waiting.wait_for_log("open transaction")
    other.abort_transaction()
    waiting.succeed()
    assert column(read_json(kafka, name)) == [1]


@on_postgres
def test_what_cannot_be_exact_is_refused(exact_relay):
    too_long = exact_relay.launch("--set", "producer.transaction.timeout.ms=100000000")
    assert_stops(too_long, BAD_CONFIG, "transaction.max.timeout.ms")
    to_pipe = exact_relay.launch(*JSON_OUTPUT, "--set", "bootstrap.servers=")
    assert_stops(to_pipe, BAD_CONFIG, "exactly.once.support", "standard output")

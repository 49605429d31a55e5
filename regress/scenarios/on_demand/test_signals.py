"""Debezium's signals, by each channel."""

import json

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from scenarios import replay
from scenarios.events import operations
from scenarios.frames import decode_records
from scenarios.on_demand.asking import (
    SIGNAL_TABLE,
    ask,
    begin,
    create_stock,
    execute_snapshot,
    insert_signal,
    on_both,
    on_each_flavor,
    on_postgres,
    qualified,
    read_rows,
)
from scenarios.runs import BAD_CONFIG, JSON_OUTPUT, assert_run_stops, catch_up, printed


def begin_with_table(source, relay, row_count, **settings):
    create_stock(source, row_count)
    source.execute(SIGNAL_TABLE)
    begin(
        relay,
        signal_data_collection=qualified(source, "signals"),
        table_include_list=qualified(source, "stock"),
        **settings,
    )


def ids(records):
    return [row["id"] for row in read_rows(records)]


def condition(source, text):
    return [{"data-collection": qualified(source, "STOCK"), "filter": text}]


@on_each_flavor
def test_a_row_of_the_signal_table_asks_for_rows(source, relay):
    only_stock = qualified(source, r"stock\..*")
    begin_with_table(source, relay, 9, column_include_list=only_stock, read_only=True)
    chosen = condition(source, "id < 3 OR id = 8 -- a comment")
    insert_signal(source, execute_snapshot(source, "sto.*", additional_conditions=chosen))
    insert_signal(source, execute_snapshot(source, '"stock"', additional_condition="id = 5"))
    insert_signal(source, execute_snapshot(source, "stock", surrogate_key="version"))
    records = decode_records(relay.catch_up("--output", "-").stdout)
    assert operations(records)[:3] == ["c"] * 3
    assert ids(records) == [1, 2, 8, 5, *range(1, 10)]
    source.execute("UPDATE signals SET id = concat('x', id); DELETE FROM signals;")
    assert source.value("SELECT count(*) FROM signals") == 0


@on_both
def test_pause_resume_and_stop(source, relay):
    begin_with_table(source, relay, 5000, incremental_snapshot_chunk_size=5)
    run = relay.start(*JSON_OUTPUT)
    insert_signal(source, execute_snapshot(source, "stock"))
    run.wait_until(lambda: ids(printed(run)), "the first chunk")
    insert_signal(source, {"type": "pause-snapshot"})
    run.wait_for_log("snapshot: paused")
    run.stop()
    source.execute("UPDATE stock SET version = 1 WHERE id = 5000")
    assert operations(catch_up(relay)) == ["u"]

    before = ids(printed(run))
    run = relay.start(*JSON_OUTPUT)
    insert_signal(source, {"type": "resume-snapshot", "data": {"type": "incremental"}})
    run.wait_until(lambda: ids(printed(run)), "the next chunk")
    insert_signal(source, execute_snapshot(source, "stock") | {"type": "stop-snapshot"})
    run.wait_for_log("stock is stopped")
    run.stop()
    read = before + ids(printed(run)) + ids(catch_up(relay))
    assert read == list(range(1, len(read) + 1))
    assert len(read) < 5000


@on_postgres
def test_notifications_follow_the_signals(source, relay):
    begin_with_table(source, relay, 1)
    relay.config |= {"notification.enabled.channels": "sink,log", "column.exclude.list": ".*pad"}
    assert_run_stops(relay, BAD_CONFIG, "notification.sink.topic.name is required")
    relay.config["notification.sink.topic.name"] = "notes"
    start = execute_snapshot(source, "stock")
    pause, resume, stop = ({"type": f"{verb}-snapshot"} for verb in ("pause", "resume", "stop"))
    for signal in start, pause, resume, stop, start:
        insert_signal(source, signal)
    records = decode_records(relay.catch_up("--output", "-").stdout)
    _, *notes = (record.value for record in records if record.topic == "notes")
    notes = [note for note in notes if note["type"] != "DATA_COLLECTIONS_RESOLVED"]
    assert [(note["id"], note["type"]) for note in notes] == [
        *(("s0", kind) for kind in ("STARTED", "PAUSED", "RESUMED", "ABORTED")),
        *(("s4", kind) for kind in ("STARTED", "IN_PROGRESS", "TABLE_SCAN_COMPLETED", "COMPLETED")),
    ]
    assert notes[5]["additional_data"]["maximum_key"] == "<null>"


@on_both
def test_a_blocking_snapshot_takes_a_whole_select(source, relay):
    begin_with_table(source, relay, 9)
    chosen = condition(source, f"SELECT * FROM {qualified(source, 'stock')} WHERE id > 6")
    signal = execute_snapshot(source, "stock", type="BLOCKING", additional_conditions=chosen)
    insert_signal(source, signal)
    records = catch_up(relay)
    assert ids(records) == [7, 8, 9]
    assert replay.markers(records) == ["first", "true", "last"]
    assert catch_up(relay) == []


@on_both
def test_a_blocking_snapshot_waits_for_the_end_of_its_transaction(source, relay):
    begin_with_table(source, relay, 5000)
    data = json.dumps(execute_snapshot(source, "stock", type="blocking")["data"])
    source.execute(f"""
        BEGIN; INSERT INTO signals VALUES ('a', 'execute-snapshot', '{data}');
        UPDATE stock SET version = 1; COMMIT;
    """)
    assert operations(catch_up(relay)) == ["c", *"u" * 5000, *"r" * 5000]


@on_postgres
def test_a_blocking_snapshot_that_cannot_end_lets_the_changes_go_on(source, relay):
    begin_with_table(source, relay, 1)
    source.execute("""
        CREATE FUNCTION full_disk() RETURNS bool LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'
    """)

    def ask_where(text):
        chosen = condition(source, f"SELECT * FROM stock WHERE {text}")
        insert_signal(
            source, execute_snapshot(source, "stock", type="blocking", additional_conditions=chosen)
        )

    ask_where("full_disk()")
    assert "it is given up" in relay.catch_up(*JSON_OUTPUT).stderr
    ask_where("pg_sleep(600) IS NULL")
    run = relay.launch("--until-caught-up", *JSON_OUTPUT)
    run.wait_for_log("to read")
    ask(relay, "--stop", "public.stock")
    assert "public.stock is stopped" in run.succeed().stderr


@pytest.mark.long
@on_both
def test_a_slow_filter_does_not_hold_up_the_changes(source, relay):
    begin_with_table(source, relay, 500)
    nap = "pg_sleep(0.01) IS NOT NULL" if source.program == "rowcast-pg" else "NOT SLEEP(0.01)"
    chosen = condition(source, f"CASE WHEN {nap} THEN id = 250 END")
    insert_signal(source, execute_snapshot(source, "stock", additional_conditions=chosen))
    run = relay.start(*JSON_OUTPUT)
    run.wait_for_log("beside the stream")
    source.execute("UPDATE stock SET version = 1 WHERE id = 1")
    run.wait_for_log("snapshot: read ")
    assert operations(printed(run)) == ["c", "u", "r"]


@on_postgres
def test_hidden_values_reach_neither_the_log_nor_the_position(source, relay):
    begin_with_table(source, relay, 3000, incremental_snapshot_chunk_size=1)
    source.execute(
        "UPDATE stock SET pad = 'secret' || id; ALTER TABLE stock ALTER pad SET NOT NULL"
    )
    relay.config["column.mask.with.1.chars"] = ".*pad"
    chosen = condition(source, "pad::int > 0")
    insert_signal(source, execute_snapshot(source, "stock", additional_conditions=chosen))
    insert_signal(source, execute_snapshot(source, "stock", surrogate_key="pad"))
    run = relay.start(*JSON_OUTPUT)
    run.wait_until(lambda: b'"op":"r"' in run.stdout, "a chunk")
    run.stop()
    stored = "".join(part.read_text() for part in (relay.folder / "rowcast").iterdir())
    assert "22P02" in run.stderr
    assert '"key":"pad"' in stored
    assert "secret" not in run.stderr + stored


@on_postgres
def test_more_than_a_position_holds_is_refused(source, relay, tmp_path):
    source.execute("".join(f"CREATE TABLE t{n} (id int PRIMARY KEY);" for n in range(6)))
    file = tmp_path / "signals"
    begin(relay, signal_enabled_channels="file", signal_file=file)
    signal = execute_snapshot(source, "t.", additional_condition="id > 0" + " " * 100_000)
    file.write_text(json.dumps(signal))
    log = relay.catch_up(*JSON_OUTPUT).stderr
    assert "Ask for fewer at a time" in log
    assert "beside the stream" not in log


@on_both
def test_a_faulty_signal_is_explained_and_the_changes_go_on(source, relay):
    begin_with_table(source, relay, 3)

    def stock_where(text, **more):
        return execute_snapshot(
            source, "stock", additional_conditions=condition(source, text), **more
        )

    answers = {
        "must be a JSON object": {"type": "execute-snapshot", "data": "{'a"},
        'needs a list of "data-collections"': {"type": "execute-snapshot"},
        "names no captured table. Give": execute_snapshot(source, "(boats"),
        '"exec" is not one of': {"type": "exec"},
        '"ahoy"': {"type": "log", "data": {"message": "ahoy"}},
        "Conditions go in": execute_snapshot(
            source, "stock", additional_conditions={"filter": "0"}
        ),
        "colour": stock_where("colour = 1"),
        "given up": stock_where("true); DELETE FROM stock; SELECT (1"),
        "nowhere": stock_where(f"SELECT * FROM {qualified(source, 'nowhere')}", type="blocking"),
        '"pad" must be a column that is NOT NULL': stock_where("", surrogate_key="pad"),
        'condition for "stok" names no': execute_snapshot(
            source, "stock", additional_conditions=[{"data-collection": "stok", "filter": "id = 1"}]
        ),
    }
    for signal in answers.values():
        insert_signal(source, signal)
    run = relay.catch_up(*JSON_OUTPUT)
    assert [answer for answer in answers if answer not in run.stderr] == []
    assert run.stderr.count("given up") == 4
    assert ids(printed(run)) == []
    source.execute("UPDATE stock SET version = 1")
    assert operations(catch_up(relay)) == ["u"] * 3


@on_postgres
def test_the_signal_topic_goes_on_where_debezium_was(source, relay, kafka, name):
    create_stock(source, 9)
    topic = f"signals-{name}"
    kafka.create_topic(topic)
    producer = Producer(kafka.client_config())

    def send(key, wanted):
        signal = execute_snapshot(source, "stock", additional_condition=f"id = {wanted}")
        producer.produce(topic, json.dumps(signal), key, partition=0)
        producer.flush()

    send(name, 1)
    debezium = Consumer(kafka.client_config() | {"group.id": name})
    debezium.commit(offsets=[TopicPartition(topic, 0, 1)], asynchronous=False)
    relay.config |= {"signal.enabled.channels": "source, kafka", "signal.kafka.topic": topic}
    assert_run_stops(relay, BAD_CONFIG, "signal.kafka.bootstrap.servers is required")
    begin(relay, signal_kafka_bootstrap_servers=kafka.bootstrap_servers, signal_kafka_groupId=name)
    send(name, 2)
    send("another connector", 3)
    assert ids(catch_up(relay)) == [2]
    run = relay.start(*JSON_OUTPUT)
    send(name, 4)
    run.wait_for_log("snapshot: read ")
    assert ids(printed(run)) == [4]
    assert debezium.committed([TopicPartition(topic, 0)])[0].offset == 1
    debezium.close()


@on_postgres
def test_a_signal_topic_that_is_missing_is_waited_for(source, relay, kafka, name):
    create_stock(source, 1)
    relay.config["signal.kafka.bootstrap.servers"] = kafka.bootstrap_servers
    begin(relay, signal_enabled_channels="kafka")
    run = relay.start(*JSON_OUTPUT)
    kafka.create_topic(f"{name}-signal")
    producer = Producer(kafka.client_config())
    producer.produce(
        f"{name}-signal", json.dumps(execute_snapshot(source, "stock")), name, partition=0
    )
    producer.flush()
    run.wait_for_log("snapshot: read 1 row")


@on_both
def test_a_misspelt_signal_table_is_reported(source, relay):
    source.execute(SIGNAL_TABLE)
    for table, is_reported in ("signal", True), ("Signals", False):
        relay.config["signal.data.collection"] = qualified(source, table)
        assert ("names no table" in relay.catch_up(*JSON_OUTPUT).stderr) == is_reported


@on_postgres
def test_the_signal_file_is_emptied(source, relay, tmp_path):
    create_stock(source, 2)
    file = tmp_path / "signals.txt"
    begin(relay, signal_enabled_channels="file", signal_file=file)
    line = json.dumps({"id": "1", **execute_snapshot(source, "stock")})
    file.write_text(f"\ufeff{line}\r\n\r\nnonsense", encoding="utf-8")
    run = relay.catch_up(*JSON_OUTPUT)
    assert ids(printed(run)) == [1, 2]
    assert run.stderr.count("is passed over") == 1
    assert file.read_text() == ""

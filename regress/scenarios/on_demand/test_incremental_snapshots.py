"""Tables that are read beside the stream."""

import contextlib
import functools
import itertools
import random
import re
import time

import pytest

from harness.properties import avro_converters
from harness.topics import read_avro, read_json
from scenarios import replay
from scenarios.events import operations
from scenarios.frames import decode_records
from scenarios.load import writing
from scenarios.on_demand.asking import (
    ask,
    assert_never_goes_back,
    begin,
    create_stock,
    on_both,
    on_each_flavor,
    on_every_server,
    on_postgres,
    qualified,
    read_rows,
    series,
)
from scenarios.runs import BAD_CONFIG, JSON_OUTPUT, assert_stops, catch_up, printed, wait_for_kafka


def send_again(source, relay, *tables):
    ask(relay, *(qualified(source, table) for table in tables))
    return relay.catch_up(*JSON_OUTPUT)


@on_every_server
def test_rows_join_the_stream_exactly(source, relay):
    create_stock(source, 2000)
    begin(relay, incremental_snapshot_chunk_size=100)
    run = relay.start(*JSON_OUTPUT)
    with replay.churning(source, 2000, 1):
        ask(relay, qualified(source, "stock"))
        run.wait_for_log("snapshot: read ")
    assert run.stop() == 0
    records = printed(run) + catch_up(relay)
    assert {"r", "c", "u", "d"} < set(operations(records))
    assert set(replay.markers(records)) == {"incremental"}
    assert_never_goes_back(records)
    replay.assert_replay_equals_table(source, records)


@contextlib.contextmanager
def hammering(source, row_count):
    """Several writers, so that commits overlap and each window holds changes to the chunk."""
    with contextlib.ExitStack() as writers:
        for seed in range(3):
            ids = iter(functools.partial(random.Random(seed).randint, 1, row_count), None)
            statements = (f"UPDATE stock SET version = version + 1 WHERE id = {i}" for i in ids)
            writers.enter_context(writing(source, 0, statements.__next__))
        yield


@on_every_server
@pytest.mark.parametrize("has_own_key", [True, False])
def test_a_chunk_never_overwrites_a_newer_change(source, relay, has_own_key):
    create_stock(source, 12)
    if not has_own_key:
        relay.config["message.key.columns"] = qualified(source, "stock:id")
    begin(relay, incremental_snapshot_chunk_size=6)
    with hammering(source, 12):
        runs = [send_again(source, relay, "stock") for _ in range(3)]
    records = [*itertools.chain.from_iterable(map(printed, runs)), *catch_up(relay)]
    replay.assert_replay_equals_table(source, records)
    newest = {}
    for record in records:
        key, version = record.key["id"], record.value["after"]["version"]
        assert version >= newest.get(key, 0) or record.value["op"] == "u", record
        newest[key] = max(version, newest.get(key, 0))
    if has_own_key:
        assert_never_goes_back(records)
    else:
        assert len(read_rows(records)) == 3 * 12


@on_each_flavor
def test_it_goes_on_after_kills(source, relay):
    create_stock(source, 6000)
    begin(relay, incremental_snapshot_chunk_size=100, offset_flush_interval_ms=0)
    ask(relay, qualified(source, "stock"))
    chance = random.Random(3)
    records = []
    with replay.churning(source, 6000, 2):
        for _ in range(5):
            run = relay.launch(*JSON_OUTPUT)
            count = chance.randint(1, 900)
            while run.stdout.count(b'"op":"r"') < count and "snapshot: read " not in run.stderr:
                assert run.running, run.stderr
                time.sleep(0.002)
            run.kill()
            records += printed(run)
            if "snapshot: read " in run.stderr:
                break
    records += catch_up(relay)
    replay.assert_replay_equals_table(source, records)
    assert [row["id"] for row in read_rows(records)].count(5990) <= 2
    assert len(read_rows(records)) < 9000


@on_both
def test_it_goes_on_after_kills_into_kafka(source, relay, kafka, to_kafka, name):
    create_stock(source, 3000)
    relay.config |= to_kafka | {"incremental.snapshot.chunk.size": 20}
    relay.catch_up()
    ask(relay, qualified(source, "stock"))
    with replay.churning(source, 3000, 4):
        for count in 500, 1500:
            run = relay.launch()
            wait_for_kafka(run, kafka, name, count)
            run.kill()
    relay.catch_up()
    replay.assert_replay_equals_table(source, read_json(kafka, name))


@on_both
def test_a_large_transaction_of_the_backlog_stands_in_for_no_row(source, relay):
    create_stock(source, 3000)
    begin(relay)
    source.execute("UPDATE stock SET version = 1; ALTER TABLE stock ADD colour int DEFAULT 7")
    records = printed(send_again(source, relay, "stock"))
    assert operations(records) == [*"u" * 3000, *"r" * 3000]


@on_both
def test_a_table_starts_again_if_its_key_is_sorted_anew(source, relay):
    is_mysql = source.program == "rowcast-mysql"
    source.execute(f"""
        CREATE TABLE words (k varchar(9) {"" if is_mysql else 'COLLATE "und-x-icu"'} PRIMARY KEY);
        INSERT INTO words SELECT concat(substr('aB', n % 2 + 1, 1), n) FROM {series(source, 2000)};
    """)
    begin(relay, incremental_snapshot_chunk_size=1)
    ask(relay, qualified(source, "words"))
    run = relay.start(*JSON_OUTPUT)
    run.wait_until(lambda: run.stdout, "the first chunk")
    run.stop()
    source.execute(
        "ALTER TABLE words MODIFY k varchar(9) COLLATE utf8mb4_bin"
        if is_mysql
        else 'ALTER TABLE words ALTER k TYPE varchar(9) COLLATE "C"'
    )
    relay.config["incremental.snapshot.chunk.size"] = 500
    assert len(read_rows(catch_up(relay))) == 2000


POSTGRES_KEYS = {
    "varchar(9), int": "'k''\\' || n % 5, n",
    "citext, int, ltree": "chr(65 + n % 3 + n % 2 * 32), n % 4, ('a' || n)::ltree",
    "timestamptz, float8": "'2031-01-01'::timestamptz + n % 3 * interval '1 us', n / 7.0",
    "uuid": "md5(n::text)::uuid",
    "bytea, numeric": "decode(repeat('00', n % 3), 'hex'), n / 3.0",
    "mood, int[]": "(enum_range(NULL::mood))[n % 2 + 1], ARRAY[n]",
}
MYSQL_KEYS = {
    "varchar(9) CHARSET latin1, int": "CONCAT(IF(n % 2, 'é', 'E'), '''\\\\', n % 5), n",
    "enum('z', 'a'), bigint unsigned": "n % 2 + 1, 18446744073709551615 - n",
    "datetime(6), decimal(9, 3)": "'2031-01-01' + INTERVAL n % 3 MICROSECOND, n / 7 - 2",
    "varbinary(4), timestamp(2), bit(9)": "REPEAT(x'00', n % 3), FROM_UNIXTIME(n % 2 + 9.5), n",
    "time(1), year, date": "SEC_TO_TIME(n % 3 - 1.5), 2000 + n % 2, '2031-01-01' + INTERVAL n DAY",
}


@on_each_flavor
def test_keys_of_each_kind_give_each_row_once(source, relay):
    is_mysql = source.program == "rowcast-mysql"
    keys = MYSQL_KEYS if is_mysql else POSTGRES_KEYS
    if not is_mysql:
        source.execute(f"""
            CREATE SCHEMA extras; CREATE TYPE mood AS ENUM ('z', 'a');
            CREATE EXTENSION citext SCHEMA extras; CREATE EXTENSION ltree SCHEMA extras;
            ALTER DATABASE {source.name} SET search_path = public, extras;
        """)
    for number, (types, values) in enumerate(keys.items()):
        parts = re.split(r", (?![^(]*\))", types)
        names = [f"k{i}" for i in range(len(parts))]
        columns = ", ".join(f"{name} {part}" for name, part in zip(names, parts, strict=True))
        source.execute(f"""
            CREATE TABLE t{number} ({columns}, n int, PRIMARY KEY ({", ".join(names)}));
            INSERT INTO t{number} SELECT {values}, n FROM {series(source, 40)};
        """)
    relay.config |= {"bigint.unsigned.handling.mode": "precise"} if is_mysql else {}
    begin(relay, incremental_snapshot_chunk_size=7)
    records = printed(send_again(source, relay, r"t\d"))
    assert set(replay.markers(records)) == {"incremental"}
    for number in range(len(keys)):
        rows = read_rows(r for r in records if r.topic.endswith(f"t{number}"))
        assert sorted(row["n"] for row in rows) == list(range(1, 41)), number


@on_both
def test_a_table_without_a_key_is_read_while_the_stream_waits(source, relay):
    source.execute("CREATE TABLE heap (n int); INSERT INTO heap VALUES (1), (1), (2);")
    create_stock(source, 1)
    begin(relay)
    run = relay.start(*JSON_OUTPUT)
    source.execute("UPDATE stock SET version = 1")
    ask(relay, qualified(source, "heap"))
    run.wait_for_log("snapshot: read 3 rows")
    source.execute("UPDATE stock SET version = 2")
    run.wait_until(lambda: len(printed(run)) == 5, "the stream to go on")
    assert operations(printed(run)) == ["u", "r", "r", "r", "u"]
    assert "heap has no key" in run.stderr


@on_both
def test_wide_rows_come_in_smaller_chunks(source, relay):
    kind = "longtext" if source.program == "rowcast-mysql" else "text"
    source.execute(f"""
        CREATE TABLE scrolls (id int PRIMARY KEY, body {kind});
        INSERT INTO scrolls SELECT n, repeat('ink', 100000) FROM {series(source, 300)};
    """)
    begin(relay)
    ask(relay, qualified(source, "scrolls"))
    run = relay.start("--output", "-")
    run.wait_for_log("snapshot: read 300 rows")
    assert run.peak_resident_bytes() < 64 << 20
    run.stop()
    assert [row["id"] for row in read_rows(decode_records(run.stdout))] == list(range(1, 301))


@on_both
def test_chunks_leave_the_schemas_of_the_stream_alone(source, relay, kafka, registry, name):
    create_stock(source, 50)
    source.execute("CREATE TABLE boats (name varchar(9) PRIMARY KEY)")
    relay.config |= {"bootstrap.servers": kafka.bootstrap_servers, **avro_converters(registry.url)}
    relay.config |= {"incremental.snapshot.chunk.size": 20, "heartbeat.interval.ms": 1}
    run = relay.start()
    source.execute("INSERT INTO boats VALUES ('Tern')")
    ask(relay, qualified(source, "stock"))
    run.wait_for_log("snapshot: read 50 rows")
    source.execute("INSERT INTO boats VALUES ('Auk')")
    assert run.stop() == 0
    # A request is taken once, and one that comes while the connector is down waits for it.
    relay.catch_up()
    ask(relay, qualified(source, "boats"))
    relay.catch_up()
    by_table = {
        table: [
            r.value["after"]
            for r in read_avro(kafka, f"{name}.{qualified(source, table)}", registry.url)
        ]
        for table in ("stock", "boats")
    }
    assert sorted(row["id"] for row in by_table["stock"]) == list(range(1, 51))
    assert sorted(row["name"] for row in by_table["boats"]) == ["Auk", "Auk", "Tern", "Tern"]


@on_both
def test_a_table_that_joins_the_list_is_named_once(source, relay):
    source.execute("CREATE TABLE boats (id int PRIMARY KEY); INSERT INTO boats VALUES (1);")
    create_stock(source, 1)
    begin(relay, table_include_list=qualified(source, "stock"))
    boats = qualified(source, "boats")
    relay.config["table.include.list"] += f",{boats}"
    log = relay.catch_up(*JSON_OUTPUT).stderr
    assert f"run: {source.program} snapshot CONFIG {boats}\n" in log
    assert log.count("has joined") == 1
    run = send_again(source, relay, "boats")
    assert read_rows(printed(run)) == [{"id": 1}]
    assert "has joined" not in run.stderr


@on_both
def test_the_command_refuses_what_the_connector_would_not_do(source, relay):
    create_stock(source, 1)
    stock = qualified(source, "stock")
    assert_stops(relay.launch(stock, command="snapshot"), BAD_CONFIG, "has no position")
    begin(relay)
    assert_stops(relay.launch(stock, "stok", command="snapshot"), BAD_CONFIG, '"stok" names no')
    assert_stops(relay.launch(command="snapshot"), BAD_CONFIG, "and then tables")
    ask(relay, stock)
    ask(relay, "--stop")
    run = relay.catch_up(*JSON_OUTPUT)
    assert f"{stock} is stopped" in run.stderr
    assert printed(run) == []


@on_both
def test_ddl_between_chunks_gives_each_the_schema_of_its_moment(source, relay):
    create_stock(source, 3000)
    begin(relay, incremental_snapshot_chunk_size=10)
    ask(relay, qualified(source, "stock"))
    run = relay.start(*JSON_OUTPUT)
    run.wait_until(lambda: run.stdout, "the first chunk")
    source.execute("ALTER TABLE stock ADD colour int")
    run.wait_until(lambda: b"colour" in run.stdout, "a later chunk")
    source.execute("DROP TABLE stock; CREATE TABLE boats (id int); INSERT INTO boats VALUES (1);")
    run.wait_for_log("stock is given up")
    run.wait_until(lambda: "c" in operations(printed(run)), "the stream to go on")
    rows = read_rows(printed(run))
    assert [row["id"] for row in rows] == list(range(1, len(rows) + 1))
    assert [has for has, _ in itertools.groupby("colour" in row for row in rows)] == [False, True]


@on_postgres
def test_partitions_masks_and_publications_apply(source, relay, name):
    source.execute(f"""
        CREATE TABLE people (id int PRIMARY KEY, pin text, hidden int) PARTITION BY HASH (id);
        CREATE TABLE evens PARTITION OF people FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE odds PARTITION OF people FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO people SELECT n, 'secret', 1 FROM generate_series(1, 9) n;
        CREATE PUBLICATION {name} FOR TABLE people (id, pin) WHERE (id < 7)
            WITH (publish_via_partition_root);
    """)
    begin(relay, **{"column.mask.with.1.chars": "public.people.pin"})
    records = printed(send_again(source, relay, "people"))
    assert {record.topic for record in records} == {f"{name}.public.people"}
    rows = sorted(read_rows(records), key=lambda row: row["id"])
    assert rows == [{"id": n, "pin": "*"} for n in range(1, 7)]


@on_postgres
def test_an_update_without_its_large_value_does_not_stand_in_for_the_row(source, relay):
    create_stock(source, 6)
    source.execute("""
        ALTER TABLE stock ADD body text, ALTER body SET STORAGE EXTERNAL;
        UPDATE stock SET body = repeat('b', 9000);
    """)
    begin(relay)
    with hammering(source, 6):
        records = printed(send_again(source, relay, "stock"))
    assert [row["body"] for row in read_rows(records)] == ["b" * 9000] * 6


@on_postgres
def test_the_extension_of_an_earlier_release_is_updated(source, relay):
    source.execute(f"""
        DROP SCHEMA rowcast CASCADE; GRANT CREATE ON DATABASE {source.name} TO rowcast;
        SET ROLE rowcast; CREATE EXTENSION rowcast VERSION '1';
    """)
    create_stock(source, 2)
    relay.config["snapshot.mode"] = "initial"
    assert len(catch_up(relay)) == 2
    assert len(printed(send_again(source, relay, "stock"))) == 2

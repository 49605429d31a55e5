"""Each converter for keys, values and headers, with the running Debezium as the judge."""

import contextlib
import re
import subprocess
from dataclasses import replace
from fnmatch import fnmatch

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer

from differential.comparison import json_differences, mask_headers
from harness.paths import built
from harness.properties import topic_creation
from harness.relay import Relay, cat, json_lines
from harness.topics import decode_json, read_raw
from scenarios.frames import frames_of_kind
from scenarios.postgres.slot import Slot
from scenarios.runs import BAD_CONFIG, assert_run_stops

AVRO = "io.confluent.connect.avro.AvroConverter"
JSON = "org.apache.kafka.connect.json.JsonConverter"
STRING = "org.apache.kafka.connect.storage.StringConverter"

TABLES = """
    CREATE EXTENSION hstore;
    CREATE TABLE kinds (
        note text, id numeric(12,8), code text DEFAULT 'x', PRIMARY KEY (id, code),
        ok bool, small int2, single float4, wide float8, day date, clock time, moment timestamp,
        zoned timestamptz, words text[], prices numeric(5,2)[], tags hstore, place point,
        raw bytea, free numeric, filled int DEFAULT 7
    );
    CREATE TABLE loose (a text, b int);
    ALTER TABLE kinds REPLICA IDENTITY FULL;
    ALTER TABLE loose REPLICA IDENTITY FULL;
"""
CHANGES = r"""
    INSERT INTO kinds VALUES (
        'Struct{', 0.00000001, E'a,b="é"\n😀}', true, -3, 0.1, 1e21, '2020-01-06', '06:18:21.5',
        '1969-12-31 23:59:59.5', '2020-01-06 06:18:21+02', '{a,NULL,"b, c"}', '{1.5}',
        'b=>1,a=>NULL', '(1.5,-2)', '\x00ff10', 1.5, NULL
    );
    INSERT INTO kinds (note, id, single, wide, day, moment, words, tags) VALUES
        (NULL, 2, 'NaN', '-Infinity', '1582-10-14', '1582-10-15', '{}', ''),
        ('', 3, 1e-5, 0, '1500-03-10', '0044-03-15 12:00 BC', NULL, NULL),
        (',', 4, 0, 0, '0001-01-01', '12345-06-07 08:09', NULL, NULL);
    UPDATE kinds SET id = 1000 WHERE id = 2;
    UPDATE kinds SET note = NULL WHERE id = 3;
    DELETE FROM kinds WHERE id = 4;
    INSERT INTO loose VALUES (NULL, NULL), (NULL, 1), ('{', NULL), ('{', 2);
"""
MODES = {"time.precision.mode": "connect", "hstore.handling.mode": "map"}

_ASIDE = {
    "transforms": "aside",
    "transforms.aside.type": "org.apache.kafka.connect.transforms.RegexRouter",
    "transforms.aside.regex": "(.*)",
    "transforms.aside.replacement": "debezium.$1",
}
_READER = re.compile(rb"(?<=source=Struct{version=)[^,]+|(?<=,op=.,)ts_ms=\d+,ts_us=\d+,ts_ns=\d+")
_JAVA_BYTES = re.compile(rb"\[B@\w+|java\.nio\.HeapByteBuffer\[[^]]*\]")
_OUR_BYTES = re.compile(rb"(?<=raw=)AP8Q|(?<=value=)Dw==|(?<=wkb=)AQEAAAAAAAAAAAD4PwAAAAAAAADA")


@pytest.fixture
def from_both(source, kafka, connect, name):
    """Gives what Debezium and Rowcast send. `debezium` overrides the config for Debezium."""

    def run(config, debezium=None):
        source.execute(TABLES)
        config = source.prepare_markers({**topic_creation(1), **MODES, **config})
        theirs = {**source.debezium_config(f"debezium_{name}"), "topic.prefix": name}
        ours = {**source.connector_config(name), "bootstrap.servers": kafka.bootstrap_servers}
        with contextlib.ExitStack() as stack:
            connector = stack.enter_context(
                connect.connector({**theirs, **config, **_ASIDE, **(debezium or {})})
            )
            relay = Relay(source.program, {**ours, "defaults": "debezium", **config})
            stack.enter_context(relay).catch_up()
            connector.wait_until(lambda: source.is_streaming(connector.name), "to stream")
            source.execute(CHANGES)
            connector.wait_for_offset(source.write_marker())
            relay.catch_up()
        expected = read_raw(kafka, f"debezium.{name}.public")
        assert len(expected) == 14
        expected = [replace(r, topic=r.topic.removeprefix("debezium.")) for r in expected]
        return expected, read_raw(kafka, f"{name}.public")

    return run


def test_string_converter_equals_debeziums_but_keeps_bytes(from_both):
    def masked(record, bytes_pattern):
        value = record.value and bytes_pattern.sub(b"bytes", _READER.sub(b"", record.value))
        return replace(mask_headers(record), value=value and value.split(b","))

    expected, actual = from_both(
        {f"{part}.converter": STRING for part in ("key", "value", "header")}
    )
    for theirs, ours in zip(expected, actual, strict=True):
        assert masked(ours, _OUR_BYTES) == masked(theirs, _JAVA_BYTES)


@pytest.mark.parametrize("wraps_headers", [True, False])
def test_json_converters_have_their_own_options(from_both, wraps_headers):
    expected, actual = from_both(
        {
            **{f"{part}.converter": JSON for part in ("key", "value", "header")},
            "key.converter.schemas.enable": not wraps_headers,
            "value.converter.schemas.enable": wraps_headers,
            "value.converter.decimal.format": "NUMERIC",
            "key.converter.decimal.format": "BASE64" if wraps_headers else "NUMERIC",
            "header.converter.decimal.format": "NUMERIC" if wraps_headers else "BASE64",
            **({} if wraps_headers else {"header.converter.schemas.enable": False}),
        }
    )

    def without_run(records):
        return [
            replace(r, headers=tuple(h for h in r.headers if "runId" not in h[0])) for r in records
        ]

    assert not json_differences(without_run(expected), without_run(actual))


def test_a_string_key_goes_with_an_avro_value(from_both, registry, name):
    """Confluent's converter cannot be had, so Debezium writes its values as JSON."""
    expected, actual = from_both(
        {
            "key.converter": STRING,
            "value.converter": AVRO,
            "value.converter.schema.registry.url": registry.url,
            "column.include.list": r".*\.(note|code|small|words|tags|filled|a|b|id)",
            "decimal.handling.mode": "string",
            **topic_creation(3),
        },
        {"value.converter": JSON, "value.converter.schemas.enable": False},
    )

    def comparable(records, decode):
        return [
            (r.partition, r.key, r.headers, r.value and [decode(r)[k] for k in ("before", "after")])
            for r in map(mask_headers, records)
            if r.key
        ]

    with SchemaRegistryClient({"url": registry.url}) as client:
        deserialize = AvroDeserializer(client)
        assert comparable(actual, lambda r: deserialize(r.value, None)) == comparable(
            expected, lambda r: decode_json(replace(r, key=None)).value
        )
    assert not [s for s in registry.subjects() if s.startswith(name) and s.endswith("-key")]


def test_cat_prints_string_keys_as_json_strings(source, name):
    source.execute("CREATE TABLE notes (id text PRIMARY KEY, day date)")
    slot = Slot(source, name).create()
    source.execute("""INSERT INTO notes VALUES (E'"a"\\n', '2020-01-06'); TRUNCATE notes""")
    frames = slot.frames({"key.converter": STRING})

    route = frames_of_kind(frames, "Route")[0]
    assert (route["key_encoding"], route["key_schema"]) == ("STRING", None)
    for flags, day in [((), 18267), (("--readable",), "2020-01-06")]:
        insert, truncate = json_lines(cat(source.program, frames, *flags))
        assert (insert["key"], truncate["key"]) == ('Struct{id="a"\n}', None)
        assert insert["value"]["after"]["day"] == day


def test_other_converters_are_refused_with_what_to_use(relay):
    relay.config |= {
        "key.converter": "io.apicurio.registry.utils.converter.AvroConverter",
        "value.converter": "org.apache.kafka.connect.converters.ByteArrayConverter",
        "header.converter": "com.example.MyConverter",
        "value.converter.converter.encoding": "UTF-16",
        "value.converter.rule.executors": "encrypt",
        "value.converter.basic.auth.user.info": "user:hunter2",
    }
    advice = ("ccompat", "need a transform", "SimpleHeaderConverter", "character set", "contracts")
    assert "hunter2" not in assert_run_stops(relay, BAD_CONFIG, *advice).stderr


@pytest.mark.parametrize("converter", [JSON, STRING])
def test_every_property_of_kafkas_converters_is_known(connect, converter):
    declared = [
        key["name"] for key in connect.request("GET", f"/connector-plugins/{converter}/config")
    ]
    assert declared
    page = subprocess.check_output([built("rowcast-pg"), "help", "converter."], text=True)
    known = [line.split()[0] for line in page.splitlines() if not line.startswith(" ")]
    for part in ("key", "value", "header"):
        for name in declared:
            assert any(fnmatch(f"{part}.converter.{name}", pattern) for pattern in known), name

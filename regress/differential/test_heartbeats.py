"""Heartbeats come by the clock, so only their distinct forms can be compared."""

import re
from dataclasses import replace

import pytest

from differential import avro_comparison
from differential.chains import chain, step, unwrap
from differential.comparison import mask_headers
from harness.properties import avro_converters, json_converters, topic_creation
from harness.topics import decode_json, read_raw

TRANSFORMS = chain(
    unwrap("rewrite", {"add.fields": "op", "add.headers": "op"}),
    step("outbox.EventRouter"),
    step("TimezoneConverter", {"converted.timezone": "+09:00"}),
    step("ByLogicalTableRouter", {"topic.regex": ".*", "topic.replacement": "$0.all"}),
    step("RegexRouter", regex="(.*)all", replacement="$1beats"),
    step("InsertField$Value", {"topic.field": "topic", "partition.field": "part!"}),
    step("HeaderFrom$Value", fields="part", headers="p", operation="copy"),
    step("InsertHeader", {"header": "a", "value.literal": "1"}),
    step("DropHeaders", headers="a"),
    step("Cast$Value", spec="part:string,absent:int8"),
    step("MaskField$Value", fields="topic"),
    step("TimestampConverter$Value", {"field": "ts_ms", "target.type": "Timestamp"}),
    step("ValueToKey", fields="part,topic"),
    step("ExtractField$Key", field="part"),
    step("HoistField$Key", field="inner"),
    step("HoistField$Key", field="outer"),
    step("Flatten$Key", delimiter="_"),
    step("ReplaceField$Value", renames="part:partition"),
    step("SetSchemaMetadata$Value", {"schema.version": 2}),
)


def forms(records, name):
    """Without the time, and the name that tells the readers apart."""

    def masked(data):
        return re.sub(rb'"ts_ms":\d{13}', b'"ts_ms":0', data.replace(name.encode(), b"name"))

    return {
        mask_headers(
            replace(
                r, topic=r.topic.replace(name, "name"), key=masked(r.key), value=masked(r.value)
            )
        )
        for r in records
    }


@pytest.mark.parametrize("transforms", [{}, TRANSFORMS], ids=["plain", "transformed"])
def test_heartbeats_equal_debeziums(
    transforms, database, kafka, connect, registry, make_relay, name
):
    def config(reader, converters):
        base = database.debezium_config if reader == "theirs" else database.connector_config
        return {
            **base(name + reader),
            **converters,
            **transforms,
            **topic_creation(partitions=1),
            "heartbeat.interval.ms": 50,
        }

    def topic(reader):
        return f"__debezium-heartbeat.{name}{reader}" + (".beats" if transforms else "")

    def beats(reader):
        return read_raw(kafka, topic(reader))

    as_json = json_converters(schemas=True)
    with connect.connector(config("theirs", as_json)) as debezium:
        debezium.wait_until(lambda: beats("theirs"), "to send a heartbeat")
    for reader, converters in ("json", as_json), ("avro", avro_converters(registry.url)):
        ours = {"bootstrap.servers": kafka.bootstrap_servers, "defaults": "debezium"}
        process = make_relay(database, config(reader, converters), ours).start()
        process.wait_until(lambda reader=reader: beats(reader), "a heartbeat")

    assert forms(beats("json"), f"{name}json") == forms(beats("theirs"), f"{name}theirs")
    expected = [replace(decode_json(r), topic=topic("avro")) for r in beats("theirs")]
    subjects = avro_comparison.schemas_by_subject(expected)
    registered = {subject: registry.versions(subject) for subject in subjects}
    assert avro_comparison.schema_differences(subjects, registered) == ""

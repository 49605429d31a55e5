"""Subjects and ids. A registry that refuses a schema, or is away, costs no record."""

import json
import time
from http import HTTPStatus

import pytest

from harness.properties import avro_converters
from harness.registry import RefusalError, Registry
from harness.server import HOST, free_port
from harness.topics import count_records, read_avro, read_raw
from scenarios.events import column, first_arrivals, rows
from scenarios.runs import NEEDS_A_PERSON, OTHER_FAILURE, assert_run_stops, wait_for_kafka

STRATEGY = "io.confluent.kafka.serializers.subject.{}NameStrategy"


class TamperedRegistry(Registry):
    """`tamper` gets each reply to a schema that is posted, and returns the one to send."""

    def __init__(self):
        super().__init__()
        self.tamper = lambda reply: reply

    def answer(self, method, path, query, body):
        reply = super().answer(method, path, query, body)
        return self.tamper(reply) if method == "POST" else reply


def of_value(**settings):
    return {f"value.converter.{name.replace('_', '.')}": value for name, value in settings.items()}


def value_ids(kafka, name):
    return [int.from_bytes(record.value[1:5]) for record in read_raw(kafka, name)]


def key_ids(kafka, name):
    return [int.from_bytes(record.key[1:5]) for record in read_raw(kafka, name)]


def key_schema(namespace, **field):
    fields = [{"name": "id", "type": "int", **field}]
    return {"type": "record", "name": "Key", "namespace": namespace, "fields": fields}


def logged_schema(process):
    [line] = [line for line in process.stderr.splitlines() if line.startswith("{")]
    return json.loads(line)


def columns_of(envelope):
    return envelope["fields"][0]["type"][1]["fields"]


@pytest.fixture
def own_registry():
    with TamperedRegistry() as registry:
        yield registry


@pytest.fixture
def avro_relay(source, make_relay, kafka, own_registry):
    source.execute("CREATE TABLE parts (id int PRIMARY KEY)")
    destination = {"bootstrap.servers": kafka.bootstrap_servers}
    return make_relay(source, destination, avro_converters(own_registry.url))


def test_a_rejected_schema_stops_the_run_until_it_is_fixed(
    source, kafka, avro_relay, own_registry, name
):
    avro_relay.catch_up()
    source.execute("""
        INSERT INTO parts VALUES (1); DELETE FROM parts;
        ALTER TABLE parts ADD weight int NOT NULL; INSERT INTO parts VALUES (2, 20);
    """)
    assert_run_stops(avro_relay, NEEDS_A_PERSON, "parts-value", "weight", "column.exclude.list")
    assert column(read_avro(kafka, name, own_registry.url)) == [1]

    avro_relay.catch_up("--set", r"column.exclude.list=.*\.weight")
    assert first_arrivals(column(read_avro(kafka, name, own_registry.url))) == [1, 2]


@pytest.mark.parametrize(
    ("level", "faults"),
    [
        ("BACKWARD", ["size became NOT NULL", "tags changed from int to string"]),
        (
            "FORWARD",
            [
                "gone is gone and had no default",
                "n changed from int to long",
                "tags changed from int to string",
            ],
        ),
    ],
)
def test_a_rejection_names_only_the_columns_at_fault(
    source, avro_relay, own_registry, name, level, faults
):
    own_registry.set_compatibility(f"{name}.public.parts-value", level)
    source.execute("""ALTER TABLE parts
        ADD gone numeric NOT NULL, ADD n int, ADD size int, ADD tags int[], ADD cost numeric""")
    avro_relay.catch_up()
    source.execute("""
        INSERT INTO parts (id, gone, size) VALUES (1, 1, 1);
        ALTER TABLE parts DROP gone, ALTER n TYPE bigint, ALTER size SET NOT NULL,
            ALTER tags TYPE text[], ADD note text;
    """)
    named = "; ".join(f"the column {fault}" for fault in faults)
    assert_run_stops(avro_relay, NEEDS_A_PERSON, f"incompatible: {named}.")


def test_a_key_keeps_the_id_that_another_producer_left(
    source, kafka, avro_relay, own_registry, name
):
    topic = f"{name}.public.parts"
    own_registry.register(f"{topic}-key", key_schema(topic, doc="older"))
    theirs = own_registry.register(f"{topic}-key", key_schema(topic, default=0))
    own_registry.register(f"{topic}-key", key_schema("another.table"))
    avro_relay.catch_up()
    source.execute("INSERT INTO parts VALUES (1)")
    avro_relay.catch_up()

    own_registry.register(f"{topic}-key", key_schema(topic, doc="newer"))
    source.execute("INSERT INTO parts VALUES (2)")
    avro_relay.catch_up()
    assert key_ids(kafka, name) == [theirs, theirs]
    assert [r.key for r in read_avro(kafka, name, own_registry.url)] == [{"id": 1}, {"id": 2}]


def test_a_key_that_another_producer_wrote_otherwise_stops_the_run(
    source, kafka, avro_relay, own_registry, name
):
    topic = f"{name}.public.parts"
    theirs = own_registry.register(f"{topic}-key", key_schema(topic, type=["null", "int"]))
    avro_relay.catch_up()
    source.execute("INSERT INTO parts VALUES (1)")
    avro_relay.config["key.converter.allow.new.id.topics"] = "another"
    assert_run_stops(avro_relay, NEEDS_A_PERSON, f"schema {theirs}", "field id is int", "partition")
    assert (count_records(kafka, name), len(own_registry.versions(f"{topic}-key"))) == (0, 1)


def test_a_registry_that_has_lost_the_keys_schema_stops_the_run(source, kafka, avro_relay, name):
    avro_relay.catch_up()
    source.execute("INSERT INTO parts VALUES (1)")
    avro_relay.catch_up()
    source.execute("INSERT INTO parts VALUES (2)")
    with Registry() as empty:
        avro_relay.config |= avro_converters(empty.url)
        assert_run_stops(avro_relay, NEEDS_A_PERSON, "the registry does not have it")
        avro_relay.catch_up("--set", "defaults=debezium")
    assert count_records(kafka, name) == 2


def test_tables_that_share_a_topic_never_share_an_id(source, kafka, avro_relay, name):
    source.execute("CREATE TABLE spares (id int PRIMARY KEY)")
    avro_relay.config |= {
        "transforms": "merge",
        "transforms.merge.type": "org.apache.kafka.connect.transforms.RegexRouter",
        "transforms.merge.regex": ".*",
        "transforms.merge.replacement": name,
    }
    avro_relay.catch_up()
    source.execute("INSERT INTO parts VALUES (1); INSERT INTO spares VALUES (1)")
    for _ in range(2):
        assert_run_stops(avro_relay, NEEDS_A_PERSON, "Another table's keys", "allow.new.id.topics")
    avro_relay.catch_up("--set", f"key.converter.allow.new.id.topics={name}")
    assert len(set(key_ids(kafka, name))) == 2


def test_the_run_waits_for_a_registry_that_is_away(source, kafka, avro_relay, own_registry, name):
    running = avro_relay.start()
    own_registry.stop()
    source.execute("INSERT INTO parts VALUES (1), (2)")
    running.wait_for_log("Cannot reach the Schema Registry")
    assert count_records(kafka, name) == 0

    own_registry.start()
    wait_for_kafka(running, kafka, name, 2)
    assert rows(read_avro(kafka, name, own_registry.url)) == [{"id": 1}, {"id": 2}]
    assert running.stop() == 0


def test_subjects_follow_each_sides_own_strategy(source, kafka, avro_relay, own_registry, name):
    avro_relay.config |= {
        "key.converter.key.subject.name.strategy": STRATEGY.format("Record"),
        "key.converter.value.subject.name.strategy": STRATEGY.format("Topic"),
        "value.converter.value.subject.name.strategy": STRATEGY.format("TopicRecord"),
    }
    assert "key.converter.value.subject.name.strategy has no" in avro_relay.catch_up().stderr
    source.execute("INSERT INTO parts VALUES (1)")
    avro_relay.catch_up()
    topic = f"{name}.public.parts"
    assert own_registry.subjects() == [f"{topic}-{topic}.Envelope", f"{topic}.Key"]
    assert column(read_avro(kafka, name, own_registry.url)) == [1]


def test_associated_subjects_and_their_fallbacks(source, avro_relay, own_registry, name):
    topic, odd = f"{name}.public.parts", ":.shop:b/ü ?#%2F"
    avro_relay.config |= {
        "key.converter.key.subject.name.strategy": STRATEGY.format("Associated"),
        "value.converter.value.subject.name.strategy": STRATEGY.format("Associated"),
        "key.converter.subject.name.strategy.fallback.type": "RECORD",
        **of_value(subject_name_strategy_fallback_type="NONE"),
        **of_value(subject_name_strategy_kafka_cluster_id="lkc-1"),
    }
    avro_relay.catch_up()
    source.execute("INSERT INTO parts VALUES (1)")
    assert_run_stops(avro_relay, NEEDS_A_PERSON, "No subject is associated", topic)
    own_registry.associations[topic, "value"] = [odd, "another"]
    assert_run_stops(avro_relay, NEEDS_A_PERSON, "2 subjects", topic)

    own_registry.associations[topic, "value"] = [odd]
    avro_relay.catch_up()
    assert own_registry.subjects() == [odd, f"{topic}.Key"]
    asked = f"GET /associations/resources/lkc-1/{topic}?resourceType=topic&associationType=value"
    assert asked in own_registry.requests


def test_without_registering_the_schema_is_looked_up(source, kafka, avro_relay, own_registry, name):
    subject = f"{name}.public.parts-value"
    avro_relay.config |= of_value(auto_register_schemas=False)
    avro_relay.catch_up()
    source.execute("INSERT INTO parts VALUES (1)")
    stop = assert_run_stops(avro_relay, NEEDS_A_PERSON, subject, "auto.register.schemas=true")
    assert subject not in own_registry.subjects()

    reordered = json.loads(json.dumps(logged_schema(stop), sort_keys=True))
    wanted = own_registry.register(subject, reordered)
    own_registry.register(subject, {**reordered, "doc": "a later version"})
    assert_run_stops(avro_relay, NEEDS_A_PERSON, "Schema not found")
    avro_relay.config |= of_value(normalize_schemas=True)
    avro_relay.catch_up()
    assert value_ids(kafka, name) == [wanted]


def test_a_fetched_id_is_used_only_while_its_schema_reads_the_same(
    source, kafka, avro_relay, own_registry, name
):
    subject = f"{name}.public.parts-value"
    source.execute("ALTER TABLE parts ADD price numeric(8,2)")
    avro_relay.config |= of_value(auto_register_schemas=False, use_latest_version=True)
    avro_relay.catch_up()
    source.execute("INSERT INTO parts VALUES (1, 3.14)")
    ours = logged_schema(assert_run_stops(avro_relay, NEEDS_A_PERSON, subject, "not found"))

    first = own_registry.register(subject, ours)
    latest = own_registry.register(subject, {**ours, "doc": "Parts for sale."})
    avro_relay.catch_up()
    source.execute("INSERT INTO parts VALUES (2, 2.72)")
    noted = avro_relay.catch_up("--set", f"value.converter.use.schema.id={first}").stderr
    assert "use.latest.version has no meaning" in noted
    assert value_ids(kafka, name) == [latest, first]

    source.execute("ALTER TABLE parts ALTER price TYPE numeric(8,3)")
    source.execute("INSERT INTO parts VALUES (3, 1.414)")
    phrases = ("before.price", "scale 3", "scale 2", "auto.register.schemas=true")
    assert_run_stops(avro_relay, NEEDS_A_PERSON, f"Schema {latest}", *phrases)
    avro_relay.config |= of_value(use_schema_id=first)
    stop = assert_run_stops(avro_relay, NEEDS_A_PERSON, f"Schema {first}", *phrases)

    avro_relay.config |= of_value(use_schema_id=own_registry.register("x", logged_schema(stop)))
    avro_relay.catch_up()
    prices = column(read_avro(kafka, name, own_registry.url), "price")
    assert list(map(str, prices)) == ["3.14", "2.72", "3.140", "2.720", "1.414"]


def test_a_schema_in_the_reply_to_a_registration_is_checked(
    source, kafka, avro_relay, own_registry, name
):
    def answer_with(change, **more):
        def tamper(reply):
            schema = own_registry.schema(reply["id"])
            if schema["name"] == "Key":
                return reply
            change(columns_of(schema)[0])
            return {**reply, "schema": json.dumps(schema), **more}

        own_registry.tamper = tamper

    avro_relay.catch_up()
    source.execute("INSERT INTO parts VALUES (1)")
    answer_with(lambda field: field.update(type="long"))
    assert_run_stops(avro_relay, NEEDS_A_PERSON, "before.id is int", "long")
    answer_with(lambda _: None, ruleSet={"domainRules": [{"type": "ENCRYPT"}]})
    assert_run_stops(avro_relay, NEEDS_A_PERSON, "rules that a producer must run")
    assert count_records(kafka, name) == 0

    answer_with(lambda field: field.update(doc="The part's number."))
    avro_relay.catch_up()
    assert column(read_avro(kafka, name, own_registry.url)) == [1]


def test_retries_go_round_the_urls_and_end_where_the_config_says(
    source, kafka, avro_relay, own_registry, name
):
    def overloaded(_):
        raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, 503, "busy")

    closed = f"http://{HOST}:{free_port()}"
    avro_relay.config |= {
        "key.converter": "StringConverter",
        **of_value(schema_registry_url=f"{closed}, {own_registry.url}/"),
        **of_value(max_retries=2, retries_wait_ms=60_000, retries_max_wait_ms=200),
    }
    avro_relay.catch_up()
    source.execute("INSERT INTO parts VALUES (1)")
    own_registry.tamper = overloaded
    began = time.monotonic()
    stop = assert_run_stops(avro_relay, OTHER_FAILURE, "status 503", "value.converter.max.retries")
    assert 0.4 < time.monotonic() - began < 30
    assert sum(request.startswith("POST") for request in own_registry.requests) == 3
    assert stop.stderr.count(closed) == 3

    own_registry.tamper = lambda reply: time.sleep(2) or reply
    avro_relay.config |= of_value(max_retries=0, http_read_timeout_ms=1000)
    assert_run_stops(avro_relay, OTHER_FAILURE, "Timeout was reached")
    assert count_records(kafka, name) == 0

    own_registry.tamper = lambda reply: reply
    avro_relay.catch_up()
    assert [record.key for record in read_raw(kafka, name)] == [b"Struct{id=1}"]


def test_the_registry_is_reached_through_a_proxy(source, avro_relay, own_registry, name):
    """The stand-in answers a request for any host, as a proxy would."""
    closed = f"http://{HOST}:{free_port()}"
    port = own_registry.url.rpartition(":")[2]
    avro_relay.config |= of_value(schema_registry_url=closed, proxy_host=HOST, proxy_port=port)
    avro_relay.catch_up()
    source.execute("INSERT INTO parts VALUES (1)")
    avro_relay.catch_up()
    posted = f"POST {closed}/subjects/{name}.public.parts-value/versions?normalize=false"
    assert posted in own_registry.requests

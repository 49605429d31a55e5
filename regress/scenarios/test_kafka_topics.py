"""How topics are created, and what happens when one refuses a record."""

from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource, ResourceType

from harness.properties import topic_creation
from harness.topics import read_json
from harness.waiting import wait_until
from scenarios.events import column, first_arrivals, operations
from scenarios.runs import NEEDS_A_PERSON, assert_run_stops


def topic_setting(kafka, topic, setting):
    admin, resource = kafka.admin(), ConfigResource(ResourceType.TOPIC, topic)
    return admin.describe_configs([resource])[resource].result()[setting].value


def change_topic(kafka, topic, setting, value):
    entry = ConfigEntry(setting, value, incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource(ResourceType.TOPIC, topic, incremental_configs=[entry])
    admin = kafka.admin()
    admin.incremental_alter_configs([resource])[resource].result()
    wait_until(lambda: topic_setting(kafka, topic, setting) == value, f"{setting} to change")


def test_the_first_matching_group_shapes_a_new_topic(source, kafka, kafka_relay, name):
    kafka_relay.config |= {
        **topic_creation(2),
        "topic.creation.groups": "busy,lasting",
        "topic.creation.busy.include": r".*\.order.*",
        "topic.creation.busy.exclude": ".*_notes",
        "topic.creation.busy.partitions": 5,
        "topic.creation.lasting.include": r".*\.order.*",
        "topic.creation.lasting.cleanup.policy": "compact",
    }
    for table in "orders", "order_notes", "users":
        source.execute(f"CREATE TABLE {table} (id int PRIMARY KEY); INSERT INTO {table} VALUES (1)")
    kafka_relay.catch_up()
    shapes = {
        topic.rpartition(".")[2]: (partitions, topic_setting(kafka, topic, "cleanup.policy"))
        for topic, partitions in kafka.partition_counts(name).items()
    }
    assert shapes == {
        "orders": (5, "delete"),
        "order_notes": (2, "compact"),
        "users": (2, "delete"),
    }


def test_a_topic_with_a_small_size_limit_takes_a_bulk_load(source, kafka, kafka_relay, name):
    kafka_relay.config |= {**topic_creation(1), "topic.creation.default.max.message.bytes": 10_000}
    values = ",".join(f"({number})" for number in range(5000))
    source.execute(f"CREATE TABLE bulk (id int PRIMARY KEY); INSERT INTO bulk VALUES {values}")
    kafka_relay.catch_up()
    assert column(read_json(kafka, name)) == list(range(5000))


def test_a_row_above_the_topics_limit_stops_until_it_is_raised(source, kafka, kafka_relay, name):
    kafka_relay.config |= {**topic_creation(1), "topic.creation.default.max.message.bytes": 10_000}
    source.execute("""
        CREATE TABLE drops (id int PRIMARY KEY, pad text);
        INSERT INTO drops VALUES (1, ''); INSERT INTO drops VALUES (2, repeat('x', 50000));
        INSERT INTO drops VALUES (3, '');
    """)
    for _ in range(2):
        assert_run_stops(kafka_relay, NEEDS_A_PERSON, "drops", "max.message.bytes")
        assert set(column(read_json(kafka, name))) <= {1}

    [topic] = kafka.partition_counts(name)
    change_topic(kafka, topic, "max.message.bytes", "100000")
    kafka_relay.catch_up()
    assert first_arrivals(column(read_json(kafka, name))) == [1, 2, 3]


def test_a_truncate_on_a_compacted_topic_stops_and_names_the_way_on(
    source, kafka, kafka_relay, name
):
    kafka_relay.config |= {**topic_creation(1), "topic.creation.default.cleanup.policy": "compact"}
    source.execute("""
        CREATE TABLE stock (id int PRIMARY KEY);
        INSERT INTO stock VALUES (1); TRUNCATE TABLE stock; INSERT INTO stock VALUES (2);
    """)
    assert_run_stops(kafka_relay, NEEDS_A_PERSON, "stock", "skipped.operations=t")
    assert 2 not in column(read_json(kafka, name))

    kafka_relay.catch_up("--set", "skipped.operations=t")
    records = read_json(kafka, name)
    assert first_arrivals(column(records)) == [1, 2]
    assert set(operations(records)) == {"c"}

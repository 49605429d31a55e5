"""The text of Avro schemas. A registry gives a new id to any difference in it.

`orders`, `customers` and `tbl_test` restate tables whose schemas Debezium and Confluent's
AvroConverter were seen to write, in the GitHub repositories utkarsh199708/piperoom (Debezium 3),
risingwavelabs/risingwave (2.1, with the row of Debezium's tutorial as bytes) and
longredhao/kafka-to-iceberg-spark (1.8). The rest follows the rules of Confluent's AvroData.
"""

import json

from scenarios.frames import frames_of_kind
from scenarios.runs import BAD_CONFIG, assert_stops

FRAMES = ("--output", "-")


def text(schema):
    return json.dumps(schema, separators=(",", ":"), ensure_ascii=False)


def field(name, kind, **more):
    return {"name": name, "type": kind, **more}


def optional(name, kind):
    return field(name, ["null", kind], default=None)


def defaulted(name, kind, default, meaning=None):
    version, named = ({"connect.version": 1}, {"connect.name": meaning}) if meaning else ({}, {})
    kind = {"type": kind, **version, "connect.default": default, **named}
    return field(name, kind, default=default)


def record(full_name, fields, *, version=None, nested=False):
    space, _, name = full_name.rpartition(".")
    return {
        "type": "record",
        "name": name,
        **({} if nested else {"namespace": space}),
        "fields": fields,
        **({"connect.version": version} if version else {}),
        "connect.name": full_name,
    }


def decimal(precision, scale):
    return {
        "type": "bytes",
        "scale": scale,
        "precision": precision,
        "connect.version": 1,
        "connect.parameters": {"scale": str(scale), "connect.decimal.precision": str(precision)},
        "connect.name": "org.apache.kafka.connect.data.Decimal",
        "logicalType": "decimal",
    }


def images(topic, columns):
    value = record(f"{topic}.Value", columns, nested=True)
    return [optional("before", value), optional("after", "Value")]


def envelope_start(topic, columns):
    """Up to the source block, which has changed between Debezium's releases."""
    whole = text(record(f"{topic}.Envelope", [*images(topic, columns), field("source", None)]))
    return whole[: whole.index('null}],"connect.name":"' + topic + '.Envelope"')]


_MARKERS = "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental"
_SNAPSHOT = {
    "type": "string",
    "connect.version": 1,
    "connect.parameters": {"allowed": _MARKERS},
    "connect.default": "false",
    "connect.name": "io.debezium.data.Enum",
}
POSTGRES_SOURCE = [
    *[field(name, "string") for name in ("version", "connector", "name")],
    field("ts_ms", "long"),
    field("snapshot", [_SNAPSHOT, "null"], default="false"),
    field("db", "string"),
    optional("sequence", "string"),
    *[optional(name, "long") for name in ("ts_us", "ts_ns")],
    *[field(name, "string") for name in ("schema", "table")],
    *[optional(name, "long") for name in ("txId", "lsn", "xmin")],
]
ADDED_IN_3_5 = [optional("origin", "string"), optional("origin_lsn", "long")]
_PLACE = [
    field("id", "string"),
    field("total_order", "long"),
    field("data_collection_order", "long"),
]
TRANSACTION = optional("transaction", record("event.block", _PLACE, version=1))


def orders(amount, source_fields):
    columns = [
        defaulted("id", "long", 0),
        field("customer_id", "long"),
        field("amount", amount),
        defaulted("status", "string", "placed"),
        defaulted(
            "updated_at", "string", "1970-01-01T00:00:00.000000Z", "io.debezium.time.ZonedTimestamp"
        ),
    ]
    fields = [
        *images("pg.public.orders", columns),
        field(
            "source", record("io.debezium.connector.postgresql.Source", source_fields, version=1)
        ),
        TRANSACTION,
        field("op", "string"),
        *[optional(name, "long") for name in ("ts_ms", "ts_us", "ts_ns")],
    ]
    return text(record("pg.public.orders.Envelope", fields, version=2))


CUSTOMERS = envelope_start(
    "dbserver1.inventory.customers",
    [field("id", "int"), *[field(name, "string") for name in ("first_name", "last_name", "email")]],
)
# No `before`, an `after`, 1001 and three strings.
SALLY = b"\x00\x02\xd2\x0f\x0aSally\x0cThomas\x2asally.thomas@acme.com"
TBL_TEST = envelope_start(
    "test.db_gb18030_test.tbl_test",
    [
        field("ID", "int"),
        optional("C1", "string"),
        defaulted("C2", "string", "CV2"),
        optional("C3", "int"),
        optional("C4", "long"),
        optional("C5", "string"),
        defaulted("CREATE_TIME", "long", 0, "io.debezium.time.Timestamp"),
        defaulted("UPDATE_TIME", "long", 0, "io.debezium.time.Timestamp"),
    ],
)


def frames_after(relay, source, changes):
    relay.catch_up(*FRAMES)
    source.execute(changes)
    return relay.catch_up(*FRAMES).stdout


def test_postgres_orders(source, relay):
    source.execute("""
        CREATE TABLE orders (
            id bigserial PRIMARY KEY, customer_id bigint NOT NULL, amount int NOT NULL,
            status text NOT NULL DEFAULT 'placed', updated_at timestamptz NOT NULL DEFAULT now()
        )
    """)
    relay.config |= {"topic.prefix": "pg", "include.rewritten.rows": False}
    insert = "INSERT INTO orders (customer_id, amount) VALUES (1, 2);"
    changes = f"{insert} ALTER TABLE orders ALTER amount TYPE decimal(12,2); {insert}"
    routes = frames_of_kind(frames_after(relay, source, changes), "Route")
    assert [route["value_schema"] for route in routes] == [
        orders(amount, POSTGRES_SOURCE + ADDED_IN_3_5) for amount in ("int", decimal(12, 2))
    ]
    key = record("pg.public.orders.Key", [defaulted("id", "long", 0)])
    assert routes[0]["key_schema"] == text(key)


def test_mysql_customers_and_defaults(mysql_database, make_relay):
    mysql_database.execute("""
        CREATE DATABASE inventory;
        CREATE TABLE inventory.customers (
            id int AUTO_INCREMENT PRIMARY KEY, first_name varchar(255) NOT NULL,
            last_name varchar(255) NOT NULL, email varchar(255) NOT NULL UNIQUE
        );
        CREATE DATABASE db_gb18030_test CHARACTER SET gb18030;
        CREATE TABLE db_gb18030_test.tbl_test (
            ID int PRIMARY KEY, C1 varchar(9), C2 varchar(9) NOT NULL DEFAULT 'CV2', C3 int,
            C4 bigint, C5 text, CREATE_TIME datetime NOT NULL DEFAULT CURRENT_TIMESTAMP,
            UPDATE_TIME datetime NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP
        )
    """)
    relay = make_relay(mysql_database, {"topic.prefix": "dbserver1"})
    sally = (
        "INSERT INTO inventory.customers VALUES (1001, 'Sally', 'Thomas', 'sally.thomas@acme.com')"
    )
    frames = frames_after(relay, mysql_database, sally)
    [route], [row] = frames_of_kind(frames, "Route"), frames_of_kind(frames, "Record")
    assert route["value_schema"][: len(CUSTOMERS)] == CUSTOMERS
    assert text(TRANSACTION) in route["value_schema"]
    key = record("dbserver1.inventory.customers.Key", [field("id", "int")])
    assert route["key_schema"] == text(key)
    assert row["value"].startswith(SALLY)

    relay.config["topic.prefix"] = "test"
    insert = "INSERT INTO db_gb18030_test.tbl_test (ID) VALUES (1)"
    [route] = frames_of_kind(frames_after(relay, mysql_database, insert), "Route")
    assert route["value_schema"][: len(TBL_TEST)] == TBL_TEST


def test_a_map_with_number_keys_is_an_array_of_entries(database18, make_relay):
    database18.execute("CREATE EXTENSION vector; CREATE TABLE t (v sparsevec(3))")
    frames = frames_after(make_relay(database18), database18, "INSERT INTO t VALUES ('{2:0.5}/3')")
    entry = {
        "type": "record",
        "name": "MapEntry",
        "namespace": "io.confluent.connect.avro",
        "fields": [
            field("key", {"type": "int", "connect.type": "int16"}),
            field("value", "double"),
        ],
    }
    [route] = frames_of_kind(frames, "Route")
    assert text(field("vector", {"type": "array", "items": entry})) in route["value_schema"]


def test_options_that_change_the_text(source, relay):
    source.execute("""
        CREATE TABLE "1t" ("net kg" int2 PRIMARY KEY DEFAULT 1, "2é$.*" numeric(4,1), free numeric);
        CREATE TABLE clash ("a b" int, "a-b" int);
    """)
    relay.config |= {
        "topic.prefix": "my-shop",
        "value.converter.scrub.invalid.names": True,
        "value.converter.discard.type.doc.default": True,
        "key.converter.connect.meta.data": False,
    }
    frames = frames_after(relay, source, 'INSERT INTO "1t" DEFAULT VALUES')
    [route] = frames_of_kind(frames, "Route")
    assert route["key_schema"] == text(
        {
            "type": "record",
            "name": "Key",
            "namespace": "my_shop.public.x1t",
            "fields": [field("net_kg", "int", default=1)],
        }
    )
    envelope = json.loads(route["value_schema"])
    assert envelope["namespace"] == "my_shop.public.x1t"
    assert envelope["connect.name"] == "my-shop.public.1t.Envelope"
    _, scrubbed, free = envelope["fields"][0]["type"][1]["fields"]
    assert scrubbed == optional("x2_C3_A9_24__", decimal(4, 1))
    assert list(free.items())[2:] == [("doc", "Variable scaled decimal"), ("default", None)]

    source.execute("INSERT INTO clash VALUES (1, 2)")
    assert_stops(relay.launch("--until-caught-up", *FRAMES), BAD_CONFIG, '"a b" and "a-b"', "=auto")
    frames = relay.catch_up(*FRAMES, "--set", "field.name.adjustment.mode=auto").stdout
    assert '"a_u0020b"' in frames_of_kind(frames, "Route")[0]["value_schema"]

"""Names that Kafka or Avro forbids, and the strategies that name topics."""

from differential.case import Case
from harness.properties import Properties


def naming(strategy: str, mode: str, config: Properties | None = None) -> Case:
    return Case(
        f"names_{strategy}_{mode}",
        """
        CREATE SCHEMA "Sea side";
        CREATE TABLE "Sea side"."crate-log" ("the id" int PRIMARY KEY, "net.kg" int, gross_kg int,
                                             "9größe" int, "Ж" int, "a$b" int, "🚢" int);
        CREATE TABLE "Größe" (id int PRIMARY KEY, "MixedCase" int, "select" int);
        CREATE TABLE shard_1 (id int PRIMARY KEY);
        CREATE TABLE shard_2 (id int PRIMARY KEY);
        """,
        """
        INSERT INTO "Sea side"."crate-log" VALUES (1, 11, 22, 33, 44, 55, 66);
        UPDATE "Sea side"."crate-log" SET "the id" = 2;
        INSERT INTO "Größe" VALUES (1, 2, 3);
        INSERT INTO shard_1 VALUES (1); INSERT INTO shard_2 VALUES (1);
        UPDATE shard_2 SET id = 2; DELETE FROM shard_1;
        """,
        {
            "topic.naming.strategy": f"io.debezium.schema.{strategy}TopicNamingStrategy",
            "schema.name.adjustment.mode": mode,
            "field.name.adjustment.mode": mode,
            **(config or {}),
        },
        avro=mode != "none",
    )


_SHARDS: Properties = {"topic.regex": r"(.*)_\d", "topic.replacement": "$1_all"}

CASES = [
    naming("Schema", "none"),
    naming("Schema", "avro_unicode"),
    naming("SchemaUnicode", "avro"),
    naming("DefaultUnicode", "none"),
    naming(
        "Default",
        "avro",
        {"topic.delimiter": "-", "topic.transaction": "tx", "provide.transaction.metadata": True},
    ),
    naming("SchemaRegex", "avro", _SHARDS),
    naming(
        "DefaultRegex",
        "avro",
        {
            **_SHARDS,
            "topic.key.field.name": "shard",
            "topic.key.field.regex": r".*_(\d)",
            "topic.key.field.replacement": "number $1",
        },
    ),
]

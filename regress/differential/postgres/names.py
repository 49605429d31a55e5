"""Names that Kafka or Avro forbids."""

from differential.case import Case


def adjusting(mode: str) -> Case:
    return Case(
        f"names_{mode}",
        """
        CREATE SCHEMA "Sea side";
        CREATE TABLE "Sea side"."crate-log" ("the id" int PRIMARY KEY, "net.kg" int, gross_kg int,
                                             "9größe" int, "Ж" int, "a$b" int, "🚢" int);
        CREATE TABLE "Größe" (id int PRIMARY KEY, "MixedCase" int, "select" int);
        """,
        """
        INSERT INTO "Sea side"."crate-log" VALUES (1, 11, 22, 33, 44, 55, 66);
        UPDATE "Sea side"."crate-log" SET "the id" = 2;
        INSERT INTO "Größe" VALUES (1, 2, 3);
        """,
        {"schema.name.adjustment.mode": mode, "field.name.adjustment.mode": mode},
        avro=mode != "none",
    )


CASES = [adjusting("none"), adjusting("avro"), adjusting("avro_unicode")]

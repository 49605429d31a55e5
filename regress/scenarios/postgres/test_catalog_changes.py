"""Each row is read with the catalog of its own moment."""

from decimal import Decimal

from scenarios.events import column, operations, rows
from scenarios.postgres.slot import Slot

WITH_SCHEMAS = {"schemas.enable": True}


def field_schemas(slot, name):
    """For each record, the JSON schema of one column."""
    envelopes = [record.value["schema"]["fields"] for record in slot.json(WITH_SCHEMAS)]
    return [next(f for f in after["fields"] if f["field"] == name) for _, after, *_ in envelopes]


def test_a_new_enum_label_shows_from_its_moment_on(slot):
    slot.database.execute("""
        CREATE TYPE mood AS ENUM ('low', 'high'); CREATE TABLE days (id int PRIMARY KEY, m mood);
        INSERT INTO days VALUES (1, 'low');
        ALTER TYPE mood ADD VALUE 'level' BEFORE 'high'; INSERT INTO days VALUES (2, 'level');
        ALTER TYPE mood RENAME VALUE 'low' TO 'down'; INSERT INTO days VALUES (3, 'down');
    """)
    assert column(slot.avro(), "m") == ["low", "level", "down"]
    allowed = [schema["parameters"]["allowed"] for schema in field_schemas(slot, "m")]
    assert allowed == ["low,high", "low,level,high", "down,level,high"]


def test_a_renamed_schema_changes_the_topic_and_the_filter(slot):
    slot.database.execute("""
        CREATE SCHEMA draft; CREATE TABLE draft.notes (id int PRIMARY KEY);
        INSERT INTO draft.notes VALUES (1);
        ALTER SCHEMA draft RENAME TO final; INSERT INTO final.notes VALUES (2);
    """)
    topics = [record.topic for record in slot.avro({"topic.prefix": "p"})]
    assert topics == ["p.draft.notes", "p.final.notes"]
    assert column(slot.avro({"schema.include.list": "final"})) == [2]


def test_a_changed_domain_changes_the_schema(slot):
    slot.database.execute("""
        CREATE DOMAIN grams AS int NOT NULL; CREATE TABLE loads (id int PRIMARY KEY, w grams);
        INSERT INTO loads VALUES (1, 5);
        ALTER DOMAIN grams DROP NOT NULL; INSERT INTO loads VALUES (2, NULL);
    """)
    assert column(slot.avro(), "w") == [5, None]
    assert [schema["optional"] for schema in field_schemas(slot, "w")] == [False, True]


def test_columns_change_inside_one_transaction(slot):
    slot.database.execute("""
        BEGIN;
        CREATE TABLE kits (id int PRIMARY KEY, a text); INSERT INTO kits VALUES (1, 'x');
        ALTER TABLE kits ADD b numeric(4,1); INSERT INTO kits VALUES (2, 'y', 2.5);
        ALTER TABLE kits DROP a; ALTER TABLE kits RENAME b TO c; INSERT INTO kits VALUES (3, 1);
        DROP TABLE kits;
        COMMIT;
    """)
    assert rows(slot.avro()) == [
        {"id": 1, "a": "x"},
        {"id": 2, "a": "y", "b": Decimal("2.5")},
        {"id": 3, "c": Decimal(1)},
    ]


def test_an_old_row_has_the_default_of_a_column_added_later(slot):
    slot.database.execute("""
        CREATE TABLE bins (id int PRIMARY KEY); ALTER TABLE bins REPLICA IDENTITY FULL;
        INSERT INTO bins VALUES (1); ALTER TABLE bins ADD size int DEFAULT 7;
    """)
    stored = slot.database.value("DELETE FROM bins RETURNING to_json(bins)")
    assert slot.avro()[1].value["before"] == stored


def test_materialized_views_and_unlogged_tables_are_not_captured(slot):
    slot.database.execute("""
        CREATE TABLE base (id int PRIMARY KEY); INSERT INTO base VALUES (1);
        CREATE MATERIALIZED VIEW copy AS SELECT * FROM base; CREATE UNIQUE INDEX ON copy (id);
        INSERT INTO base VALUES (2);
        REFRESH MATERIALIZED VIEW CONCURRENTLY copy; REFRESH MATERIALIZED VIEW copy;
        CREATE UNLOGGED TABLE scratch AS SELECT 1 AS id;
    """)
    assert [record.value["source"]["table"] for record in slot.avro()] == ["base", "base"]


def test_the_table_filter_applies_to_truncate(slot):
    slot.database.execute("""
        CREATE TABLE shown (id int PRIMARY KEY); CREATE TABLE hidden (id int PRIMARY KEY);
        TRUNCATE hidden; TRUNCATE hidden, shown;
    """)
    records = slot.avro({"table.include.list": "public.shown"})
    assert operations(records) == ["t"]
    assert records[0].value["source"]["table"] == "shown"


def test_virtual_generated_columns_are_left_out(database18, name):
    slot = Slot(database18, name).create()
    database18.execute("""
        CREATE TABLE squares (id int PRIMARY KEY, shown int GENERATED ALWAYS AS (id * 2) VIRTUAL,
                              kept int GENERATED ALWAYS AS (id * id) STORED);
        INSERT INTO squares VALUES (3);
    """)
    assert rows(slot.avro()) == [{"id": 3, "kept": 9}]


def test_an_unvalidated_not_null_still_carries_old_nulls(database18, name):
    slot = Slot(database18, name).create()
    database18.execute("""
        CREATE TABLE tags (id int PRIMARY KEY, label text); ALTER TABLE tags REPLICA IDENTITY FULL;
        INSERT INTO tags VALUES (1, NULL);
        ALTER TABLE tags ADD CONSTRAINT has_label NOT NULL label NOT VALID;
        UPDATE tags SET label = 'set';
        ALTER TABLE tags VALIDATE CONSTRAINT has_label; INSERT INTO tags VALUES (2, 'new');
    """)
    assert slot.avro()[1].value["before"] == {"id": 1, "label": None}
    assert [schema["optional"] for schema in field_schemas(slot, "label")] == [True, True, False]

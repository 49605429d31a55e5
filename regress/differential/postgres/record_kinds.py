"""Transaction metadata, logical decoding messages, and publications."""

from dataclasses import replace

from differential.case import Case
from differential.postgres.selection import PARTITIONS

_TABLES = "".join(
    f"CREATE TABLE {table} (id int PRIMARY KEY, note text);"
    for table in ("boats", "docks", "ropes", "ignored")
)

TRANSACTIONS = Case(
    "transactions",
    _TABLES,
    """
    INSERT INTO boats VALUES (1, 'alone');
    BEGIN;
    INSERT INTO ropes VALUES (1, 'a'), (2, 'b');
    INSERT INTO ignored VALUES (1, 'c');
    INSERT INTO docks VALUES (1, 'd');
    UPDATE boats SET id = 2;
    UPDATE ropes SET note = 'e' WHERE id = 1;
    DELETE FROM ropes WHERE id = 2;
    COMMIT;
    INSERT INTO ignored VALUES (2, 'uncaptured');
    BEGIN; INSERT INTO boats VALUES (3, 'undone'); ROLLBACK;
    TRUNCATE docks;
    INSERT INTO docks VALUES (2, 'last');
    """,
    {
        "provide.transaction.metadata": True,
        "table.exclude.list": r".*\.ignored",
        "skipped.operations": "none",
    },
    partitions=1,
)

_MESSAGES = r"""
    INSERT INTO boats VALUES (10, 'before');
    SELECT pg_logical_emit_message(true, 'audit', 'alone');
    BEGIN;
    INSERT INTO boats VALUES (11, 'around');
    SELECT pg_logical_emit_message(true, 'audit.größe', '\x00fbff'::bytea);
    SELECT pg_logical_emit_message(true, 'noise', 'filtered');
    SELECT pg_logical_emit_message(true, 'AUDIT', '');
    INSERT INTO boats VALUES (12, 'around');
    COMMIT;
    SELECT pg_logical_emit_message(true, 'noise', 'filtered and alone');
    SELECT pg_logical_emit_message(true, '', 'no prefix');
    SELECT pg_logical_emit_message(false, 'audit', 'at once');
    BEGIN;
    SELECT pg_logical_emit_message(true, 'audit', 'undone');
    SELECT pg_logical_emit_message(false, 'audit', 'survives');
    ROLLBACK;
    INSERT INTO boats VALUES (13, 'after');
"""

PUBLICATION = Case(
    "existing_publication",
    f"""
    {_TABLES}
    ALTER TABLE docks ADD secret text NOT NULL DEFAULT 's', ADD berth int;
    CREATE PUBLICATION chosen FOR TABLE boats, docks (id, berth), ropes WHERE (id > 1)
        WITH (publish = 'insert, update');
    """,
    "".join(
        f"""
        INSERT INTO {table} VALUES (1, 'a'), (2, 'b');
        UPDATE {table} SET note = 'c';
        UPDATE {table} SET id = 3 WHERE id = 2;
        DELETE FROM {table} WHERE id = 1;
        TRUNCATE {table};
        """
        for table in ("boats", "docks", "ropes", "ignored")
    ),
    {
        "publication.name": "chosen",
        "publication.autocreate.mode": "disabled",
        "skipped.operations": "none",
    },
)

CASES = [
    TRANSACTIONS,
    Case("messages", _TABLES, _MESSAGES, {"message.prefix.exclude.list": "noi.e"}),
    # Transaction metadata is off, because it names each message by a Java object's address.
    Case(
        "messages_hex",
        _TABLES,
        _MESSAGES,
        {
            "message.prefix.include.list": "audit.*",
            "binary.handling.mode": "hex",
        },
    ),
    replace(PARTITIONS, name="partition_root", config={"publish.via.partition.root": True}),
    PUBLICATION,
]

"""Transaction metadata, and the statement behind each change."""

from dataclasses import replace

from differential.case import Case
from differential.postgres.record_kinds import TRANSACTIONS

_STATEMENTS = """
    /* größe */ INSERT INTO boats VALUES (7, '🚢'),
        (8, 'two lines');
    BEGIN; UPDATE boats SET id = 9 WHERE id = 8; DELETE FROM boats WHERE id = 7; COMMIT;
"""


def _with_queries(name: str, setting: str, *, metadata: bool) -> Case:
    """Statements are logged only while the setting is on."""
    changes = [*TRANSACTIONS.steps, f"SET {setting} = OFF; INSERT INTO boats VALUES (6, 'mute');"]
    return replace(
        TRANSACTIONS,
        name=name,
        changes="".join([f"SET {setting} = ON;", *changes, f"SET {setting} = ON;", _STATEMENTS]),
        config={
            **TRANSACTIONS.config,
            "provide.transaction.metadata": metadata,
            "include.query": True,
            "include.schema.changes": False,
        },
    )


ON_MYSQL = _with_queries("transactions_and_queries", "binlog_rows_query_log_events", metadata=True)
# Here Debezium dates each BEGIN by whatever event it read before.
ON_MARIADB = _with_queries("queries", "binlog_annotate_row_events", metadata=False)

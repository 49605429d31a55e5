"""Transaction metadata, and the statement behind each change."""

from dataclasses import replace

from differential.case import Case
from differential.postgres.record_kinds import TRANSACTIONS
from harness.properties import Properties

_STATEMENTS = """
    /* größe */ INSERT INTO boats VALUES (7, '🚢'),
        (8, 'two lines');
    BEGIN; UPDATE boats SET id = 9 WHERE id = 8; DELETE FROM boats WHERE id = 7; COMMIT;
"""


_ODD_TRANSACTIONS = """
    XA START 'a'; INSERT INTO boats VALUES (10, 'xa'); XA END 'a'; XA COMMIT 'a' ONE PHASE;
    CREATE TABLE plain (id int PRIMARY KEY) ENGINE MyISAM; INSERT INTO plain VALUES (1);
    CREATE TABLE copied AS SELECT 1 id;
"""

_STRANGER = "11111111-1111-1111-1111-111111111111"
_FROM_A_STRANGER = f"""
    SET gtid_next = '{_STRANGER}:1'; INSERT INTO boats VALUES (11, 'left out');
    SET gtid_next = '{_STRANGER}:2'; TRUNCATE ropes;
    SET gtid_next = AUTOMATIC;
"""


def _with_queries(name: str, setting: str, more: str, config: Properties) -> Case:
    """Statements are logged only while the setting is on."""
    changes = [*TRANSACTIONS.steps, f"SET {setting} = OFF; INSERT INTO boats VALUES (6, 'mute');"]
    return replace(
        TRANSACTIONS,
        name=name,
        changes="".join(
            [f"SET {setting} = ON;", *changes, f"SET {setting} = ON;", _STATEMENTS, more]
        ),
        config={
            **TRANSACTIONS.config,
            "include.query": True,
            "include.schema.changes": False,
            **config,
        },
    )


_MYSQL = "transactions_and_queries", "binlog_rows_query_log_events"
ON_MYSQL = _with_queries(
    *_MYSQL, _ODD_TRANSACTIONS + _FROM_A_STRANGER, {"gtid.source.excludes": _STRANGER}
)
WITHOUT_GTIDS = _with_queries(*_MYSQL, _ODD_TRANSACTIONS, {})
# Here Debezium dates each BEGIN by whatever event it read before.
ON_MARIADB = _with_queries(
    "queries", "binlog_annotate_row_events", "", {"provide.transaction.metadata": False}
)

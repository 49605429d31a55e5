"""Each kind of record, each kind of key, and the include and exclude lists."""

from dataclasses import replace

from differential.case import Case
from differential.mysql.types import ROWS_ONLY

_KEYED_TABLES = {
    "plain": "a int PRIMARY KEY, b int NOT NULL, note text",
    "composite": "a int, b int, note text, PRIMARY KEY (b, a)",
    "unique_key": "a int NOT NULL, b int NOT NULL, note text, UNIQUE KEY (a)",
    "text_key": "a varchar(9), b int, note text, PRIMARY KEY (a(3))",
    "invisible": "a int PRIMARY KEY, hidden int INVISIBLE DEFAULT 7, b int, note text",
    "computed": "a int PRIMARY KEY, b int, note text,"
    " kept int AS (b * 2) STORED, derived int AS (b + 1) VIRTUAL",
}
_KEYLESS_TABLES = {
    "keyless": "a int, b int, note text",
    "nullable_unique": "a int, b int, note text, UNIQUE KEY (a)",
}


def _changing(name: str, tables: dict[str, str], more: str = "", partitions: int = 3) -> Case:
    def create(age: str) -> str:
        return "".join(f"CREATE TABLE {age}_{t} ({columns});" for t, columns in tables.items())

    changes = "".join(
        f"""
        INSERT INTO {table} (a, b, note) VALUES (1, 10, 'x'), (2, 20, NULL), (3, 30, 'z');
        UPDATE {table} SET note = 'changed' WHERE b < 30;
        UPDATE {table} SET a = 4 WHERE b = 10;
        DELETE FROM {table} WHERE b > 10;
        """
        for table in (f"{age}_{table}" for age in ("old", "new") for table in tables)
    )
    return Case(name, create("old"), create("new") + changes + more, ROWS_ONLY, partitions)


KEYS = _changing(
    "keys",
    _KEYED_TABLES,
    """
    BEGIN;
    INSERT INTO old_plain VALUES (5, 1, 'first');
    SAVEPOINT half;
    INSERT INTO old_plain VALUES (6, 1, 'undone');
    ROLLBACK TO half;
    UPDATE old_plain, new_plain SET old_plain.b = 2, new_plain.b = 3;
    COMMIT;
    BEGIN; DELETE FROM old_plain; ROLLBACK;
    REPLACE INTO old_plain VALUES (5, 5, 'replaced');
    INSERT INTO old_plain VALUES (5, 0, '') ON DUPLICATE KEY UPDATE b = 6;
    INSERT INTO new_plain
        WITH RECURSIVE n (i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n WHERE i < 130)
        SELECT i, i, REPEAT('spans several events ', 30) FROM n;
    TRUNCATE old_composite;
    """,
)

KEYLESS_AND_TRUNCATE = replace(
    _changing(
        "keyless_and_truncate",
        {**_KEYLESS_TABLES, "plain": _KEYED_TABLES["plain"]},
        # Debezium gives a truncate the source.row of the row before it, which here is 0.
        """
        INSERT INTO old_plain VALUES (7, 1, 'before');
        TRUNCATE old_plain;
        TRUNCATE TABLE `new_keyless`;
        INSERT INTO old_plain VALUES (7, 1, 'after');
        """,
        partitions=1,
    ),
    rowcast_defaults=True,
)

# MariaDB logs them anyway, and skips this comment.
_LOG_QUERIES = "/*!80000 SET binlog_rows_query_log_events = ON */;"
_SELECTABLE = ("boats", "boats_old", "Docks", "stock.boats", "stock.ropes", "attic.boats")


def _selecting(name: str, config: dict[str, str | bool]) -> Case:
    columns = "(id int PRIMARY KEY, name text, secret text NOT NULL)"
    return Case(
        name,
        "CREATE DATABASE stock; CREATE DATABASE attic;"
        + "".join(f"CREATE TABLE {table} {columns};" for table in _SELECTABLE),
        _LOG_QUERIES
        + "".join(f"INSERT INTO {table} VALUES (1, 'a', 'b');" for table in _SELECTABLE)
        + "UPDATE boats SET secret = 'c'; DELETE FROM stock.boats;"
        + "".join(f"TRUNCATE {table};" for table in _SELECTABLE),
        {**ROWS_ONLY, "skipped.operations": "none", **config},
        partitions=1,
    )


INCLUDE_LISTS = _selecting(
    "include_lists",
    {
        "database.include.list": r"db\d+,STO.K",
        "table.include.list": r".*\.boats, db\d+.docks",
        "column.include.list": r".*\.name,stock\..*\.id",
        "tombstones.on.delete": False,
    },
)
EXCLUDE_LISTS = _selecting(
    "exclude_lists",
    {
        "database.exclude.list": "attic",
        "table.exclude.list": r".*_old,stock\.ropes",
        "column.exclude.list": r".*\.SECRET,stock.boats.id",
    },
)

"""The schema-change topic, and rows on both sides of DDL.

No step alters a table twice, because Rowcast reads the result from the catalog.
"""

from differential.case import Case
from differential.mysql import defaults, types

_ALTERATIONS = {
    "added": "ADD extra varchar(9) NOT NULL DEFAULT 'x' AFTER id",
    "dropped": "DROP COLUMN note",
    "renamed": "RENAME COLUMN note TO remark",
    "retyped": "MODIFY n bigint NOT NULL",
    "moved": "CHANGE n amount decimal(8,2) FIRST",
    "defaulted": "ALTER n SET DEFAULT 5",
    "rekeyed": "DROP PRIMARY KEY, ADD PRIMARY KEY (n, id), ALTER n SET DEFAULT 0",
    "indexed": "ADD INDEX by_n (n)",
    "rebuilt": "ENGINE InnoDB",
}
_COLUMNS = "(id int NOT NULL, n int NOT NULL, note varchar(20), PRIMARY KEY (id))"


def _insert(row: int, *tables: str) -> str:
    return "".join(f"INSERT INTO {table} (id, n) VALUES ({row}, {row});" for table in tables)


STATEMENTS = Case(
    "ddl_statements",
    # Debezium gives MariaDB's integers a width if it first sees their table in its snapshot.
    "",
    [
        "".join(f"CREATE TABLE {table} {_COLUMNS};" for table in (*_ALTERATIONS, *"abcd")),
        _insert(1, *_ALTERATIONS)
        + "".join(f"ALTER TABLE {table} {change};" for table, change in _ALTERATIONS.items())
        + "".join(f"UPDATE {table} SET id = 2;" for table in _ALTERATIONS),
        f"""
        CREATE TABLE fresh {_COLUMNS};
        /* a comment */ create table if not exists `odd name` {_COLUMNS};
        CREATE TABLE twin LIKE a;
        CREATE DATABASE stock CHARACTER SET latin1;
        CREATE TABLE stock.ropes {_COLUMNS};
        CREATE INDEX by_note ON b (note);
        CREATE VIEW few AS SELECT id FROM a;
        {_insert(1, "fresh", "twin", "stock.ropes", "b")}
        """,
        f"""
        RENAME TABLE a TO a2, c TO stock.c2;
        ALTER TABLE d RENAME TO d2;
        DROP INDEX by_note ON b;
        DROP VIEW few;
        TRUNCATE fresh;
        {_insert(2, "a2", "stock.c2", "d2")}
        """,
        """
        DROP TABLE fresh;
        DROP TABLE IF EXISTS twin;
        ALTER DATABASE stock CHARACTER SET utf8mb4;
        DROP DATABASE stock;
        """,
    ],
    partitions=1,
)

UNCAPTURED = Case(
    "ddl_uncaptured",
    f"CREATE DATABASE attic; CREATE TABLE kept {_COLUMNS}; CREATE TABLE other {_COLUMNS};",
    [
        f"""
        CREATE TABLE another {_COLUMNS};
        ALTER TABLE other ADD extra int;
        CREATE TABLE attic.kept {_COLUMNS};
        CREATE DATABASE cellar;
        ALTER TABLE kept ADD extra int;
        {_insert(1, "kept", "other", "another", "attic.kept")}
        """,
        f"""
        TRUNCATE other;
        TRUNCATE kept;
        RENAME TABLE another TO kept_too;
        DROP TABLE other;
        DROP DATABASE attic;
        {_insert(2, "kept_too")}
        """,
    ],
    {
        "database.include.list": r"db\d+",
        "table.include.list": r".*\.kept.*",
        "skipped.operations": "none",
    },
    partitions=1,
)


def _as_catalogued(samples: types.Samples) -> types.Samples:
    """Without the spellings that Debezium repeats and the catalog forgets."""
    forgotten = ("float(10)", "float(30)", "numeric(5)")
    return {name: values for name, values in samples.items() if name not in forgotten}


COLUMN_DESCRIPTIONS = Case(
    "ddl_column_descriptions",
    "",
    types.LENIENT
    + "".join(
        types.create_table(table, _as_catalogued(samples))
        for table, samples in types.COMMON.items()
    )
    + defaults.create_table("defaulted", [*defaults.LITERALS, *defaults.STAND_INS], "NOT NULL")
    + """
    CREATE TABLE attributes (
        id bigint AUTO_INCREMENT PRIMARY KEY, n int,
        doubled int AS (n * 2) STORED, hidden int INVISIBLE) CHARACTER SET latin1;
    """,
    partitions=1,
)

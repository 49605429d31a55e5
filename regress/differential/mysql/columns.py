"""Options that choose keys, rewrite values, or describe columns."""

from dataclasses import replace

from differential.case import Case
from differential.mysql import types
from differential.postgres.columns import masked_columns, masking

_MASKS = masking(masked_columns("varbinary(9)", {"mood enum('calm')": "'calm'"}))
_FIRST_SAMPLES = {
    group: {name: values[:1] for name, values in samples.items()}
    for group, samples in types.COMMON.items()
}
_TYPES = types.sampling("columns", _FIRST_SAMPLES, preexisting={**types.ALIASES, **types.TEXT_JSON})

COLUMNS = replace(
    _TYPES,
    setup=_TYPES.setup + _MASKS.setup,
    changes="".join([*_TYPES.steps, *_MASKS.steps]),
    config={
        **_TYPES.config,
        **_MASKS.config,
        # After streamed DDL Debezium has that statement's spelling of a type, not the catalog's.
        "column.propagate.source.type": r".*\.\w+(?<!_required)\.c\d+",
    },
)

_KEYS_SETUP = """
    CREATE TABLE reordered (id int PRIMARY KEY, a varchar(9), b int NOT NULL, note text);
"""
_KEY_CHANGES = """
    INSERT INTO reordered VALUES (1, 'x', 10, 'n'), (2, NULL, 20, NULL);
    UPDATE reordered SET note = 'hidden';
    UPDATE reordered SET b = 11 WHERE id = 1;
    UPDATE reordered SET id = 3 WHERE id = 2;
    DELETE FROM reordered;
"""

_COMMENTED = """
    (id int PRIMARY KEY COMMENT 'Schlüssel', note varchar(9) COMMENT 'a "b"', n int) COMMENT 'all'
"""
_ZONED = "(id int PRIMARY KEY, stamp timestamp NULL, wall datetime)"

# Apart from the masks, since Debezium drops a change of key that a mask makes look like none.
KEYS_AND_COMMENTS = Case(
    "keys_and_comments",
    f"CREATE TABLE old {_COMMENTED}; CREATE TABLE zoned {_ZONED}; {_KEYS_SETUP}",
    [
        f"""
        CREATE TABLE new {_COMMENTED};
        INSERT INTO old (id) VALUES (1); INSERT INTO new (id) VALUES (1);
        SET time_zone = '+05:30';
        INSERT INTO zoned VALUES (1, '2031-03-04 05:06:07', '2031-03-04 05:06:07');
        {_KEY_CHANGES}
        """,
        "ALTER TABLE old MODIFY n int COMMENT 'later'; INSERT INTO old (id) VALUES (2);",
    ],
    {
        "message.key.columns": r".*\.reordered:b,a",
        "skip.messages.without.change": True,
        "column.exclude.list": r".*\.reordered\.note",
        "datatype.propagate.source.type": r".*\.reordered\.varchar",
        "include.schema.comments": True,
        "column.propagate.source.type": r".*\.new\..*",
        "database.connectionTimeZone": "America/New_York",
    },
    partitions=1,
)

"""Options that choose keys, rewrite values, or describe columns, all in one run."""

from dataclasses import replace

from differential.mysql import types
from differential.postgres.columns import masked_columns, masking

_MASKS = masking(masked_columns("varbinary(9)", {"mood enum('calm')": "'calm'"}))
_FIRST_SAMPLES = {
    group: {name: values[:1] for name, values in samples.items()}
    for group, samples in {**types.COMMON, "json": types.TEXT_JSON}.items()
}
_TYPES = types.sampling("columns", _FIRST_SAMPLES)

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

COLUMNS = replace(
    _TYPES,
    setup=_TYPES.setup + _MASKS.setup + _KEYS_SETUP,
    changes="".join([*_TYPES.steps, *_MASKS.steps, _KEY_CHANGES]),
    config={
        **_TYPES.config,
        **_MASKS.config,
        "message.key.columns": r".*\.reordered:b,a",
        "skip.messages.without.change": True,
        "column.exclude.list": r".*\.reordered\.note",
        "column.propagate.source.type": r".*\.c\d+",
        "datatype.propagate.source.type": r".*\.reordered\.varchar",
    },
)

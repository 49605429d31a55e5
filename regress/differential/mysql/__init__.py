"""The cases for MySQL and MariaDB.

Each run costs seconds, so a case runs on a second server only where the servers differ.
"""

from differential import snapshots, transforms
from differential.mysql import changes, columns, converters, record_kinds, schema_changes, types
from differential.mysql.defaults import DEFAULTS, with_defaults

_IN_MODES = {mode: with_defaults(types.in_mode(mode)) for mode in types.MODES}

_ON_BOTH = [
    DEFAULTS,
    changes.KEYS,
    changes.KEYLESS_AND_TRUNCATE,
    changes.EXCLUDE_LISTS,
    schema_changes.STATEMENTS,
    schema_changes.COLUMN_DESCRIPTIONS,
]

# By the name of the server's fixture.
CASES = {
    "mysql": [
        types.MYSQL_TYPES,
        with_defaults(types.ROWCAST_DEFAULTS),
        *_IN_MODES.values(),
        types.STRUCTURED,
        *_ON_BOTH,
        changes.INCLUDE_LISTS,
        schema_changes.UNCAPTURED,
        columns.COLUMNS,
        columns.KEYS_AND_COMMENTS,
        converters.CONVERTERS,
        record_kinds.ON_MYSQL,
        snapshots.SNAPSHOT,
        snapshots.ONLY_CAPTURED_DDL,
        snapshots.NO_DATA,
        transforms.ON_MYSQL,
    ],
    "mysql_no_gtid": [
        changes.KEYS,
        changes.KEYLESS_AND_TRUNCATE,
        schema_changes.STATEMENTS,
        record_kinds.WITHOUT_GTIDS,
    ],
    "mariadb": [
        types.MARIADB_TYPES,
        _IN_MODES["connect"],
        *_ON_BOTH,
        columns.COLUMNS,
        record_kinds.ON_MARIADB,
        snapshots.ON_MARIADB,
    ],
    "mysql9": [types.VECTOR_TYPES],
}

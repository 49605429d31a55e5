"""The differences on MySQL and MariaDB."""

from collections.abc import Sequence
from functools import partial

from differential.known import difference
from differential.known.difference import Difference, Example, Stops, each, keys, last, schema_of
from harness.properties import Properties
from harness.topics import Record

_on_mysql = partial(Example, server="mysql")
_stored = partial(difference.stored, server="mysql")
_stored_in_mariadb = partial(difference.stored, server="mariadb")

_TABLE = "CREATE TABLE $t (id int PRIMARY KEY)"
_DDL_TOPIC = r"[^.]*"
_METADATA: Properties = {"provide.transaction.metadata": True}
_STRUCTURED: Properties = {"time.precision.mode": "structured"}
# Options that leave each other's examples alone.
_MANY: Properties = {
    "skipped.operations": "none",
    "time.precision.mode": "isostring",
    "column.propagate.source.type": r".*\.declared",
    "converters": "zero",
    "zero.type": "io.debezium.connector.binlog.converters.ZeroDateFallbackConverter",
    "zero.selector": r".*\.replaced",
    "zero.fallback.date": "1970-01-02",
}


def _created_later(column: str, debezium: str, rowcast: str, server: str = "mysql") -> Example:
    changes = f"CREATE TABLE $t (v {column}); INSERT INTO $t VALUES (1)"
    return Example("", changes, _type_of_v, debezium, rowcast, server=server)


def _type_of_v(records: Sequence[Record]) -> object:
    name = schema_of("v", "name")(records)
    return schema_of("v", "type")(records) if name == difference.ABSENT else name


def _second_begin(records: Sequence[Record]) -> object:
    marks = zip(each("status")(records), each("ts_ms")(records), strict=True)
    return [time for status, time in marks if status == "BEGIN"][1]


def _default(column: str, debezium: object, rowcast: object) -> Example:
    return _stored(f"v {column}", "DEFAULT", debezium, rowcast, look=schema_of("v", "default"))


ROWS = [
    Difference(
        "Rows of an XA transaction or savepoint that is rolled back",
        "sent",
        "not sent",
        [
            _on_mysql(
                _TABLE,
                """
                XA START 'x'; INSERT INTO $t VALUES (1); XA END 'x';
                XA PREPARE 'x'; XA ROLLBACK 'x'
                """,
                each("op"),
                ["c"],
                [],
            ),
            "mysql/test_rollbacks.py::test_undone_rows_beside_a_change_that_cannot_be_undone",
        ],
    ),
    Difference(
        "Partial JSON updates; MariaDB's compressed events",
        "lost",
        "sent",
        [
            "mysql/test_event_kinds.py::test_a_partial_json_update_gives_the_whole_document",
            "mysql/test_event_kinds.py::test_compressed_events",
        ],
    ),
    Difference(
        "A statement logged in place of its rows; partition DDL that drops rows",
        "passed over",
        "stops the run",
        [
            "mysql/test_statements.py::test_a_statement_in_place_of_rows_stops_the_run",
            "mysql/test_statements.py::test_partition_ddl_that_moves_rows_stops_the_run",
        ],
    ),
    Difference(
        "`BOOL`, `REAL`, MariaDB's `JSON`",
        "one type after a snapshot, another after streamed DDL",
        "always the snapshot's: int8, float64, string",
        [
            _created_later("BOOL", "boolean", "int8"),
            _created_later("REAL", "float", "double"),
            _created_later("JSON", "io.debezium.data.Json", "string", "mariadb"),
        ],
    ),
    Difference(
        "An inline `UNIQUE` on a nullable column",
        "the key, after streamed DDL only",
        "not a key",
        [
            _on_mysql(
                "",
                "CREATE TABLE $t (v int UNIQUE); INSERT INTO $t VALUES (1)",
                keys,
                [{"v": 1}],
                [None],
            )
        ],
    ),
    Difference(
        "`YEAR` 0000; a date in the year 0",
        "1900; null",
        "0; the date",
        [_stored("v year", "0", 1900, 0), _stored("v date", "'0000-03-01'", None, -719468)],
    ),
    Difference(
        "`TIME` 24:00 under `isostring`",
        "`00:00:00Z`",
        "kept",
        [_stored("v time", "'24:00'", "00:00:00Z", "24:00:00Z", config=_MANY)],
    ),
    Difference(
        "A date or time with a default, under `structured`",
        "the connector stops",
        "no default in the schema",
        [
            _on_mysql(
                "",
                "CREATE TABLE $t (v date DEFAULT '2031-03-04'); INSERT INTO $t VALUES ()",
                schema_of("v", "default"),
                Stops("Invalid default value"),
                difference.ABSENT,
                _STRUCTURED,
            )
        ],
    ),
    Difference(
        "`ZeroDateFallbackConverter` with a fallback, on a nullable column",
        "the first value and each NULL become the fallback",
        "only zero dates do",
        [
            _on_mysql(
                "CREATE TABLE $t (replaced date)",
                "INSERT INTO $t VALUES ('1970-01-09'), (NULL), ('1970-01-09')",
                each("after", "replaced"),
                [1, 1, 8],
                [8, None, 8],
                _MANY,
            )
        ],
    ),
    Difference(
        "A propagated source type after streamed DDL",
        "as the DDL spells it, such as `NUMERIC`",
        "as the catalog does: `DECIMAL`",
        [
            _on_mysql(
                "",
                "CREATE TABLE $t (declared NUMERIC(5)); INSERT INTO $t VALUES (1)",
                schema_of("declared", "parameters", "__debezium.source.column.type"),
                "NUMERIC",
                "DECIMAL",
                _MANY,
            )
        ],
    ),
    Difference(
        "In JSON: a double with an exponent",
        "all its binary digits, or an integer",
        "the shortest form, such as `1.0E7`",
        [_stored("v json", "'[1e7]'", "[10000000]", "[1.0E7]")],
    ),
    Difference(
        "In JSON: times; bytes",
        "fractions trimmed, and wrong outside 0 to 24 hours; bare base64",
        "as the server prints them",
        [
            _stored(
                "v json",
                "JSON_ARRAY(TIME '01:02:03.5', x'00ff')",
                '["01:02:03.5","AP8="]',
                '["01:02:03.500000","base64:type15:AP8="]',
            )
        ],
    ),
    Difference(
        "A default with escapes, in hex or above 2^53; a label with a backslash",
        "its SQL text, or rounded",
        "its value",
        [
            _default("varchar(9) DEFAULT 'it''s'", "it''s", "it's"),
            _default("bigint DEFAULT 9007199254740993", 9007199254740992, 9007199254740993),
            _stored(r"v enum('a\\b')", "1", r"a\\b", r"a\b"),
        ],
    ),
    Difference(
        "latin1's bytes 0x81 and 0x9D",
        "U+FFFD",
        "as the server converts them",
        [_stored("v char(2) CHARACTER SET latin1", "x'819D'", "\ufffd\ufffd", "\x81\x9d")],
    ),
    Difference(
        "MariaDB's `UUID` that ends in a zero byte; `INET4`, `INET6`",
        "shifted; the connector stops",
        "right",
        [
            _stored_in_mariadb(
                "v uuid",
                "'123e4567-e89b-12d3-a456-426614174000'",
                "00123e45-67e8-9b12-d3a4-564266141740",
                "123e4567-e89b-12d3-a456-426614174000",
            ),
            Example(
                "",
                "CREATE TABLE $t (v inet6); INSERT INTO $t VALUES ('2001:db8::1')",
                last("after", "v"),
                Stops("couldn't be parsed"),
                "2001:db8::1",
                server="mariadb",
            ),
        ],
    ),
    Difference(
        "`source.row` of a truncate or DDL",
        "left over from an earlier row",
        "0",
        [
            _on_mysql(
                _TABLE,
                "INSERT INTO $t VALUES (1), (2); TRUNCATE $t",
                last("source", "row"),
                1,
                0,
                _MANY,
            )
        ],
    ),
    Difference(
        "MariaDB: `ts_ms` of a transaction's BEGIN",
        "the time of the event before it",
        "the transaction's",
        [
            Example(
                _TABLE,
                """
                SET timestamp = 1000; INSERT INTO $t VALUES (1);
                SET timestamp = 2000; INSERT INTO $t VALUES (2); SET timestamp = DEFAULT
                """,
                _second_begin,
                1000_000,
                2000_000,
                _METADATA,
                server="mariadb",
                topic=r".*\.transaction",
            )
        ],
    ),
]


def _announced(
    ddl: str, path: Sequence[str | int], debezium: object, rowcast: object, server: str = "mysql"
) -> Example:
    look = last("tableChanges", 0, "table", *path)
    return Example("", ddl, look, debezium, rowcast, server=server, topic=_DDL_TOPIC)


SCHEMA_CHANGES = [
    Difference(
        "Statements other than the DDL of tables, indexes and databases",
        "some are sent, such as `FLUSH TABLES` and `CREATE EVENT`",
        "not sent",
        [
            _on_mysql(
                _TABLE,
                "FLUSH TABLES $t",
                len,
                1,
                0,
                topic=_DDL_TOPIC,
            )
        ],
    ),
    Difference(
        "Types in `tableChanges`",
        "as the DDL spells them",
        "as the catalog does: `INT` for `INTEGER`, `LONGTEXT` for MariaDB's `JSON`",
        [_announced("CREATE TABLE $t (v INTEGER)", ("columns", 0, "typeName"), "INTEGER", "INT")],
    ),
    Difference(
        "The display width that MariaDB implies for an integer",
        "there if the table was first seen in a snapshot",
        "never there",
        [
            Example(
                _TABLE,
                "ALTER TABLE $t ADD v text",
                last("tableChanges", 0, "table", "columns", 0, "length"),
                11,
                None,
                server="mariadb",
                topic=_DDL_TOPIC,
            )
        ],
    ),
    Difference(
        "`tableChanges` of DDL that is read after the table has changed again",
        "the table as that DDL left it",
        "[empty](mysql.md#tables)",
        [
            "mysql/test_descriptions.py"
            "::test_a_table_that_changed_four_times_while_the_sidecar_was_stopped"
        ],
    ),
]

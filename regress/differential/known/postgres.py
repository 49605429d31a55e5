"""The differences on PostgreSQL."""

import hashlib
import json
from collections.abc import Sequence

from differential.known.difference import (
    ABSENT,
    Difference,
    Example,
    Stops,
    each,
    keys,
    last,
    schema_of,
    stored,
)
from harness.properties import Properties
from harness.topics import Record

_PLACEHOLDER = "__debezium_unavailable_value"
_AS_TEXT = Stops("column.text.form.list")
_AS_TEXT_FORM = "a conversion failure, until the column is in `column.text.form.list`"

_ISOSTRING: Properties = {"time.precision.mode": "isostring", "include.unknown.datatypes": True}
_NANOSECONDS: Properties = {"time.precision.mode": "nanoseconds"}
# Options that leave each other's examples alone.
_MANY: Properties = {
    "time.precision.mode": "structured",
    "publish.via.partition.root": True,
    "skipped.operations": "none",
    "message.key.columns": ".*:chosen",
    "skip.messages.without.change": True,
    "column.truncate.to.1.chars": r".*\.(cut|both_rules)",
    "column.mask.with.3.chars": r".*\.(masked|both_rules)",
    "column.mask.hash.v2.MD5.with.salt.s": r".*\.hashed",
}
_REGEX: Properties = {
    "topic.naming.strategy": "io.debezium.schema.SchemaRegexTopicNamingStrategy",
    "topic.regex": "(.*)_old",
    "topic.replacement": "$1",
    "skipped.operations": "d",
}


def _unchanged(
    column: str, value: str, debezium: object, rowcast: object, config: Properties
) -> Example:
    """An update that leaves this large value out of the log."""
    name = column.split()[0]
    return Example(
        f"""
        CREATE TABLE $t (id int PRIMARY KEY, n int, {column});
        ALTER TABLE $t ALTER {name} SET STORAGE EXTERNAL;
        INSERT INTO $t VALUES (1, 1, {value})
        """,
        "UPDATE $t SET n = 2",
        last("after", name),
        debezium,
        rowcast,
        config,
    )


def _deleted(column: str, value: str) -> tuple[str, str]:
    return (
        f"CREATE TABLE $t (id int PRIMARY KEY, {column} NOT NULL);"
        f" INSERT INTO $t VALUES (1, {value})",
        "DELETE FROM $t",
    )


def _sequence_starts_after_noted_position(records: Sequence[Record]) -> bool:
    previous_commit, _ = json.loads(last("source", "sequence")(records))
    return bool(int(previous_commit) >= last("after", "position")(records))


VALUES = [
    Difference("A column of type `name`", "null", "its text", [stored("v name", "'a'", None, "a")]),
    Difference(
        "`numeric(3,-2)`",
        "scale 2046",
        "precision 5, scale 0",
        [stored("v numeric(3,-2)", "100", "2046", "0", look=schema_of("v", "parameters", "scale"))],
    ),
    Difference(
        "`numeric(2,5)`",
        "precision 2, which Avro forbids below the scale",
        "precision 5, unless `defaults=debezium`",
        [
            stored(
                "v numeric(2,5)",
                "0.00012",
                "2",
                "5",
                look=schema_of("v", "parameters", "connect.decimal.precision"),
            )
        ],
        is_a_default=True,
    ),
    Difference(
        "`timetz` with seconds in its offset",
        "null",
        "the time in UTC",
        [stored("v timetz", "'12:00+01:00:30'", None, "10:59:30Z")],
    ),
    Difference(
        "`time` 24:00 under `isostring`; under `structured`",
        "`00:00:00Z`; null",
        "kept",
        [
            stored("v time", "'24:00'", "00:00:00Z", "24:00:00Z", config=_ISOSTRING),
            stored(
                "v time",
                "'24:00'",
                None,
                {"hour": 24, "minute": 0, "second": 0, "nanos": 0, "precision": 6},
                config=_MANY,
            ),
        ],
    ),
    Difference(
        "A long `interval`",
        "computed in a double, so microseconds are off",
        "exact, or a conversion failure past 64 bits",
        [
            stored("v interval", "'1000 years 1 us'", 31557600000000000, 31557600000000001),
            stored("v interval", "'300000 years'", 2**63 - 1, Stops("interval.handling.mode")),
        ],
    ),
    Difference(
        "A `timestamp` past 64 bits of its unit",
        "null, or the marker of infinity",
        "a conversion failure",
        [
            stored(
                "v timestamp",
                "'2300-01-01'",
                None,
                Stops("time.precision.mode"),
                config=_NANOSECONDS,
            ),
            stored("v timestamp", "'294276-01-01'", 2**63 - 1, Stops("time.precision.mode")),
        ],
    ),
    Difference(
        "A float in JSON, on Java 17 or older",
        "sometimes a spare digit",
        "the shortest form, as from Java 19",
        ["postgres/test_every_type.py::test_every_type_equals_select"],
    ),
    Difference(
        "A nullable column whose default is NaN or an infinity, with Avro",
        "keeps the default, which Avro's parser refuses in a union",
        "no default",
        [
            "postgres/test_every_type.py"
            "::test_java_takes_defaults_that_are_not_finite_and_a_scale_above_the_precision"
        ],
    ),
    Difference(
        "An empty `varbit(1)`",
        "null",
        _AS_TEXT_FORM,
        [stored("v varbit(1)", "''", None, _AS_TEXT)],
    ),
    Difference(
        "An array of several dimensions",
        "nulls, or the names of Java objects",
        _AS_TEXT_FORM,
        [stored("v int[]", "'{{1,2},{3,4}}'", [None, None], _AS_TEXT)],
    ),
    Difference(
        "A NULL in an array of enums or of an unknown type",
        "the whole array is null",
        _AS_TEXT_FORM,
        [
            Example(
                "CREATE TYPE $t_mood AS ENUM ('a'); CREATE TABLE $t (v $t_mood[])",
                "INSERT INTO $t VALUES ('{a,NULL}')",
                last("after", "v"),
                None,
                _AS_TEXT,
            ),
            stored("v pg_lsn[]", "'{0/1,NULL}'", None, _AS_TEXT, config=_ISOSTRING),
        ],
    ),
    Difference(
        "A `sparsevec` of more than 32767 dimensions",
        "null",
        _AS_TEXT_FORM,
        [stored("v sparsevec", "'{1:1}/32768'", None, _AS_TEXT, server="postgres18")],
    ),
    Difference(
        "Arrays of `money`, `interval`, `xml`, `point`, `varbit` and `name`",
        "left out, even with `include.unknown.datatypes`",
        "arrays of those types, with that property",
        [
            stored(f"v {name}[]", f"""'{{"{text}"}}'""", ABSENT, [sent], config=_ISOSTRING)
            for name, text, sent in (
                ("money", "3.14", "ATo="),
                ("interval", "1 second", 1000000),
                ("xml", "<a/>", "<a/>"),
                ("point", "(0,0)", {"x": 0, "y": 0, "wkb": "AQEA" + "A" * 24, "srid": None}),
                ("varbit", "101", "BQ=="),
                ("name", "a", "a"),
            )
        ],
    ),
    Difference(
        "Arrays of `bit`, `box` and `circle`; `int2vector` and `oidvector`",
        "null; empty",
        "their values",
        [
            stored("v bit(2)[]", "'{10}'", None, ["Ag=="]),
            stored(
                "v box[]",
                "'{(0,0),(1,1)}'",
                False,
                True,
                look=lambda r: bool(last("after", "v")(r)),
            ),
            stored(
                "v circle[]",
                "ARRAY['<(0,0),2>'::circle]",
                ABSENT,
                2,
                look=last("after", "v", 0, "radius"),
            ),
            stored("v int2vector", "'1 2'", [], [1, 2]),
            stored("v oidvector", "'1 2'", [], [1, 2]),
        ],
    ),
    Difference(
        "An array of a domain over an enum",
        "enums without their labels",
        "an array of an unknown type",
        [
            Example(
                """
                CREATE TYPE $t_mood AS ENUM ('a'); CREATE DOMAIN $t_weather AS $t_mood;
                CREATE TABLE $t (v $t_weather[])
                """,
                "INSERT INTO $t VALUES ('{a}')",
                schema_of("v", "items", "parameters"),
                {"allowed": ""},
                ABSENT,
                _ISOSTRING,
            )
        ],
    ),
    Difference(
        "An unchanged large value, such as a `varbit`, a shape, a vector or most arrays",
        "null",
        "a placeholder, unless `defaults=debezium`",
        [_unchanged("v inet[]", "array_fill('::1'::inet, '{999}')", None, [_PLACEHOLDER], {})],
        is_a_default=True,
    ),
    Difference(
        "A delete with a required `timestamp` under `nanoseconds`, or a required `sparsevec`",
        "the connector stops",
        "filler",
        [
            Example(
                *_deleted("v timestamp", "now()"),
                last("before", "v"),
                Stops("null used for required field"),
                0,
                _NANOSECONDS,
            ),
            Example(
                *_deleted("v sparsevec", "'{1:1}/2'"),
                last("before", "v"),
                Stops("null used for required field"),
                {"dimensions": 0, "vector": []},
                server="postgres18",
            ),
        ],
    ),
]

RECORDS = [
    Difference(
        "A row read after its table has changed again",
        "today's nullability, defaults and key",
        "those of the row's moment",
        [
            Example(
                "CREATE TABLE $t (v int DEFAULT 1)",
                "BEGIN; INSERT INTO $t VALUES (0); ALTER TABLE $t ALTER v SET DEFAULT 2; COMMIT",
                schema_of("v", "default"),
                2,
                1,
            )
        ],
    ),
    Difference(
        "A stored generated column",
        "left out of the stream",
        "sent",
        [stored("v int GENERATED ALWAYS AS (id + 1) STORED", "DEFAULT", ABSENT, 2)],
    ),
    Difference(
        "A table without columns",
        "its rows are dropped",
        "an empty record",
        [Example("CREATE TABLE $t ()", "INSERT INTO $t DEFAULT VALUES", each("after"), [], [{}])],
    ),
    Difference(
        "A key from `message.key.columns` that the replica identity does not cover",
        "a delete's key is filler",
        "refused, with the fix",
        [
            Example(
                *_deleted("chosen int", "7"),
                keys,
                [{"chosen": 0}] * 2,
                Stops("REPLICA IDENTITY"),
                _MANY,
            )
        ],
    ),
    Difference(
        "A truncate of one partition under `publish.via.partition.root`",
        "lost",
        "stops the run",
        [
            Example(
                """
                CREATE TABLE $t (id int PRIMARY KEY) PARTITION BY LIST (id);
                CREATE TABLE $t_part PARTITION OF $t DEFAULT
                """,
                "TRUNCATE $t_part",
                each("op"),
                [],
                Stops("partition"),
                _MANY,
            )
        ],
    ),
    Difference(
        "A table without a key, under a `Regex` naming strategy",
        "all its rows get one key, so compaction keeps only the last",
        "its key stays null",
        [
            Example(
                "CREATE TABLE $t (v int)",
                "INSERT INTO $t VALUES (1)",
                lambda records: records[0].key is None,
                False,
                True,
                _REGEX,
            )
        ],
    ),
    Difference(
        "A transactional message in `data_collections`",
        "each is named by a Java object's address",
        "counted under its topic's name",
        [
            "postgres/test_heartbeats_and_messages.py::test_messages_count_as_events_of_their_transaction"
        ],
    ),
    Difference(
        "`source.sequence` after a transaction whose operations are all skipped",
        "starts with an earlier commit",
        "starts with that transaction's commit",
        [
            Example(
                "CREATE TABLE $t (position bigint PRIMARY KEY)",
                """
                INSERT INTO $t VALUES (0);
                DELETE FROM $t RETURNING pg_current_wal_insert_lsn() - '0/0' AS deleted \\gset
                INSERT INTO $t VALUES (:deleted)
                """,
                _sequence_starts_after_noted_position,
                False,
                True,
                _REGEX,
            )
        ],
    ),
]

MASKS = [
    Difference(
        "A mask on a column that is not text",
        "sent in the clear",
        "refused, unless `defaults=debezium`",
        [stored("masked int", "7", 7, Stops("only text can be masked"), config=_MANY)],
        is_a_default=True,
    ),
    Difference(
        "A mask and a cut on one column",
        "the cut wins, and shows the start",
        "the mask wins, unless `defaults=debezium`",
        [stored("both_rules text", "'secret'", "s", "***", config=_MANY)],
        is_a_default=True,
    ),
    Difference(
        "A mask on `citext`",
        "sent in the clear",
        "masked",
        [stored("masked citext", "'secret'", "secret", "***", config=_MANY)],
    ),
    Difference(
        "A cut or a hash of an unchanged large value",
        "applied to the placeholder, which then passes for a value",
        "the placeholder stays whole",
        [
            _unchanged("cut text", "repeat('a', 3000)", "_", _PLACEHOLDER, _MANY),
            _unchanged(
                "hashed text",
                "repeat('a', 3000)",
                hashlib.md5(f"s{_PLACEHOLDER}".encode()).hexdigest(),
                _PLACEHOLDER,
                _MANY,
            ),
        ],
    ),
    Difference(
        "A change of a masked or excluded key alone, under `skip.messages.without.change`",
        "lost",
        "sent",
        [
            Example(
                """
                CREATE TABLE $t (masked text PRIMARY KEY); ALTER TABLE $t REPLICA IDENTITY FULL;
                INSERT INTO $t VALUES ('a')
                """,
                "UPDATE $t SET masked = 'b'",
                each("op"),
                [],
                ["d", "c"],
                _MANY,
            )
        ],
    ),
    Difference(
        "A cut inside a surrogate pair",
        "leaves half of it",
        "drops the whole character",
        [stored("cut text", "'🚢'", "\ud83d", "", config=_MANY)],
    ),
]

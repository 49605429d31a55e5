"""Where Rowcast has another default for Debezium's own property."""

from differential.known.difference import ABSENT, Difference, Example, Stops, each, stored


def _default(properties: str, debezium: str, rowcast: str, *evidence: Example | str) -> Difference:
    return Difference(properties, debezium, rowcast, evidence, is_a_default=True)


OTHER_DEFAULTS = [
    _default(
        "`replace.null.with.default`, `ignore.default.for.nullables`",
        "a stored NULL arrives as the column's default",
        "NULL stays",
        stored("v int DEFAULT 60", "NULL", 60, None),
    ),
    _default(
        "`event.converting.failure.handling.mode`",
        "`warn`: a numeric NaN becomes null, and an unsigned BIGINT from 2^63 turns negative",
        "`fail`",
        stored("v numeric", "'NaN'", None, Stops("decimal.handling.mode")),
        stored("v bigint unsigned", str(2**63), -(2**63), Stops("unsigned"), server="mysql"),
    ),
    _default(
        "`include.unknown.datatypes`",
        "false: columns vanish",
        "true",
        stored("v pg_lsn", "'0/1'", ABSENT, "MC8x"),
    ),
    _default(
        "`skipped.operations`",
        "`t`: a TRUNCATE vanishes, and copies are wrong from then on",
        "`none`",
        Example("CREATE TABLE $t (id int PRIMARY KEY)", "TRUNCATE $t", each("op"), [], ["t"]),
    ),
    _default(
        "`enable.time.adjuster`",
        "true: the year 0001 becomes 2001",
        "false",
        stored("v date", "'0001-01-01'", 11323, -719162, server="mysql"),
    ),
    _default(
        "`schema.name.adjustment.mode`, `field.name.adjustment.mode`",
        '`none`: Avro stops on a column such as `"net kg"`',
        "`auto`",
        "postgres/test_values.py::test_names_that_avro_forbids_become_legal_and_distinct",
    ),
    _default(
        "`include.rewritten.rows`",
        "the values that DDL writes into a PostgreSQL table never arrive",
        "true",
        "postgres/test_rewrites.py::test_they_can_be_turned_off",
    ),
    _default(
        "`key.converter.allow.new.id.topics`",
        "a key's new schema id silently moves rows to other partitions",
        "none: the run stops",
        "test_schema_changes.py::test_the_run_stops_only_where_it_must",
    ),
    _default(
        "`extended.headers.enabled`",
        "true: four constant headers add to the cost of each record",
        "false",
        stored("v int", "1", 4, 0, look=lambda records: len(records[0].headers)),
    ),
]

"""The differences of the transforms."""

from collections.abc import Sequence
from typing import Any

from differential.chains import chain, on, step, unwrap
from differential.known.difference import Difference, Example, Look, Stops, each, keys
from harness.topics import Record

_SCENARIO = "postgres/test_transforms.py::test_"

# One connector serves all examples: the end of a table's name picks its chain.
_CHAINS = chain(
    *on("_hoisted", step("HoistField$Value", field="v")),
    *on("_cast", step("Cast$Key", spec="id:int8")),
    *on(
        "_timed",
        unwrap("drop"),
        step("TimestampConverter$Value", {"field": "v", "target.type": "Timestamp"}),
    ),
    *on("_filled", unwrap("rewrite")),
    *on("_filler", unwrap("rewrite"), step("ValueToKey", fields="v")),
    *on("_keyed", unwrap("delete-to-tombstone"), step("ValueToKey", fields="v")),
    *on("_literal", step("InsertHeader", {"header": "h", "value.literal": "12:30"})),
)


def _example(
    ending: str, column: str, value: str, look: Look, outcomes: tuple[Any, Any], then: str = ""
) -> Example:
    table = f"$t_{ending}"
    return Example(
        f"CREATE TABLE {table} (id int PRIMARY KEY, v {column})",
        f"INSERT INTO {table} VALUES (300, {value});" + then.replace("$t", table),
        look,
        *outcomes,
        _CHAINS,
        topic=rf".*\.{table}",
    )


def _nulls(records: Sequence[Record]) -> list[bool]:
    return [record.value is None for record in records]


def _header(records: Sequence[Record]) -> Any:
    value = dict(records[0].headers)["h"]
    return value.decode() if isinstance(value, bytes) else value


DEFAULTS = [
    Difference(
        "A transform's `replace.null.with.default`",
        "true; Flatten, EventRouter and TimezoneConverter always replace",
        "NULL stays",
        [_example("filled", "int DEFAULT 60", "NULL", each("v"), ([60], [None]))],
        is_a_default=True,
    ),
    Difference(
        "TimestampConverter's `unix.precision`, for one of Debezium's times",
        "milliseconds, even where the field has microseconds",
        "the field's own unit",
        [_example("timed", "timestamp", "'1970-01-01 00:00:01'", each("v"), ([10**6], [1000]))],
        is_a_default=True,
    ),
    Difference(
        "Cast of a number that is too large, by `event.converting.failure.handling.mode`",
        "it loses its high bits",
        "a conversion failure",
        [_example("cast", "int", "1", keys, ([{"id": 44}], Stops("too large")))],
        is_a_default=True,
    ),
]

OTHERS = [
    Difference(
        "`drop.tombstones`, `delete.handling.mode`",
        "ignored since 3.2",
        "they keep their old meaning",
        [_SCENARIO + "the_old_options_for_deletes_keep_their_meaning"],
    ),
    Difference(
        "ValueToKey on a null value",
        "the connector stops",
        "the key comes from the old row",
        [
            _example(
                "keyed",
                "int",
                "7",
                keys,
                (Stops("Only Map objects"), [{"v": 7}] * 2),
                "ALTER TABLE $t REPLICA IDENTITY FULL; DELETE FROM $t",
            ),
            _SCENARIO + "a_delete_gets_its_key_from_the_old_row",
        ],
    ),
    Difference(
        "A key or topic from a column that a delete does not log",
        "made of the filler, so the delete goes astray",
        "a conversion failure",
        [
            _example(
                "filler",
                "int NOT NULL",
                "7",
                keys,
                ([{"v": 7}, {"v": 0}], Stops("REPLICA IDENTITY FULL")),
                "DELETE FROM $t",
            )
        ],
    ),
    Difference(
        "A tombstone under `route.by.field`",
        "stays on the table's topic",
        "follows its row",
        [_SCENARIO + "a_tombstone_follows_its_row_to_the_topic_in_a_field"],
    ),
    Difference(
        "HoistField on a tombstone or a null key",
        "an object with a null in it, so it is no tombstone",
        "stays null",
        [
            _example(
                "hoisted", "int", "1", _nulls, ([False] * 3, [False, False, True]), "DELETE FROM $t"
            )
        ],
    ),
    Difference(
        "MaskField and HeaderFrom on a null",
        "the connector stops",
        "it passes",
        [_SCENARIO + "nulls_pass_where_kafka_fails_or_fills_them"],
    ),
    Difference(
        "MaskField of a column that is still inside the envelope",
        "nothing is masked",
        "refused",
        [_SCENARIO + "a_chain_that_cannot_apply_is_reported_at_the_start"],
    ),
    Difference(
        "A heartbeat or another record of no table that lacks a transform's field",
        "the connector stops",
        "it passes that transform by",
        [_SCENARIO + "records_of_no_table_pass_a_transform_that_lacks_its_field"],
    ),
    Difference(
        "InsertHeader with a date, an object, `007`, or text that only starts like a number",
        "parsed and printed again, so `12:30` becomes `12`",
        "as it is written",
        [_example("literal", "int", "1", _header, ("12", "12:30"))],
    ),
    Difference(
        "TimezoneConverter on `infinity`",
        "the connector stops",
        "it stays",
        [_SCENARIO + "values_are_not_falsified_by_default"],
    ),
    Difference(
        "An expanded payload with objects of unlike shape in an array, or with an adjusted name",
        "fields are lost or come in any order, or it stays text",
        "whole",
        [_SCENARIO + "payloads_that_debezium_cuts_or_fails_on_are_expanded_whole"],
    ),
    Difference(
        "The schema name of an outbox event with `envelope` fields",
        "has the routed value of the first such event since the start",
        "has the event's own",
        [_SCENARIO + "each_outbox_topic_has_a_schema_of_its_own_name"],
    ),
]

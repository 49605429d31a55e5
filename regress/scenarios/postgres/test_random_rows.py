"""Random rows, decoded by others' libraries, equal what SELECT returns."""

import datetime
import json
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scenarios.events import rows
from scenarios.values import binary, fixed_scale, float_bits, scaled, unchanged

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
).map(json.dumps)


def integers(bits):
    return st.integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def decimals(digits, exponents):
    unscaled = st.integers(1 - 10**digits, 10**digits - 1)
    return st.builds("{}e{}".format, unscaled, exponents)


def epoch(per_second):
    return f"(extract(epoch FROM {{}}) * {per_second})::int8"


@dataclass(frozen=True)
class Kind:
    values: st.SearchStrategy
    select: str = "{}"
    from_record: Callable[[Any], Any] = unchanged
    from_select: Callable[[Any], Any] = unchanged


MOMENTS = st.datetimes(datetime.datetime(2, 1, 1), datetime.datetime(9998, 1, 1))
KINDS = {
    "boolean": Kind(st.booleans()),
    "int2": Kind(integers(16)),
    "int4": Kind(integers(32)),
    "int8": Kind(integers(64)),
    "float4": Kind(st.floats(width=32), "{}", float_bits("f"), float_bits("f")),
    "float8": Kind(st.floats(), "{}", float_bits("d"), float_bits("d")),
    "numeric(50,7)": Kind(decimals(50, st.just(-7)), "{}", fixed_scale(7)),
    "numeric(18,0)": Kind(decimals(18, st.just(0)), "{}", fixed_scale(0)),
    "numeric": Kind(
        decimals(45, st.integers(-60, 60)), "{}", lambda v: scaled(v["value"], v["scale"])
    ),
    "money": Kind(
        integers(63).map(lambda cents: Decimal(cents).scaleb(-2)), "{}::numeric", fixed_scale(2)
    ),
    "text": Kind(TEXT),
    "varchar(9)": Kind(TEXT),
    "char(5)": Kind(TEXT),
    "bytea": Kind(st.binary().map(lambda data: rf"\x{data.hex()}"), "{}", binary),
    "uuid": Kind(st.uuids(), "{}::text"),
    "json": Kind(JSON, "{}::text"),
    "jsonb": Kind(JSON, "{}::text"),
    "date": Kind(st.dates(), "{} - DATE '1970-01-01'"),
    "time": Kind(st.times(), epoch(10**6)),
    "time(3)": Kind(st.times(), epoch(1000)),
    "timestamp": Kind(MOMENTS, epoch(10**6)),
    "timestamp(2)": Kind(MOMENTS, epoch(1000)),
    "timestamptz": Kind(MOMENTS, "{}", datetime.datetime.fromisoformat),
    "interval": Kind(
        st.builds("{} days {} microseconds".format, integers(20), integers(50)), epoch(10**6)
    ),
    "int4[]": Kind(
        st.lists(integers(32), max_size=3).map(lambda items: "{" + str(items)[1:-1] + "}"),
        "{}::text::bytea",
        binary,
    ),
}
COLUMNS = {f"c{number}": type_name for number, type_name in enumerate(KINDS)}
ROWS = st.lists(
    st.tuples(*(kind.values.map(str) for kind in KINDS.values())), min_size=1, max_size=4
)


def comparable(values, converter):
    return {
        type_name: None if value is None else getattr(kind, converter)(value)
        for (type_name, kind), value in zip(KINDS.items(), values, strict=True)
    }


def test_avro_and_json_equal_select(slot):
    definitions = ", ".join(f"{name} {type_name}" for name, type_name in COLUMNS.items())
    slot.database.execute(f"CREATE TABLE samples ({definitions})")
    casts = ", ".join(f"%s::text::{type_name}" for type_name in KINDS)
    shown = ", ".join(KINDS[type_name].select.format(name) for name, type_name in COLUMNS.items())

    @settings(
        max_examples=60,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(ROWS, st.sets(st.integers(0, len(KINDS) - 1), max_size=4))
    def check(samples, nulls):
        with slot.database.connect() as connection:
            connection.execute("DELETE FROM samples; SELECT pg_current_xact_id()")
            connection.execute(
                "SELECT pg_replication_slot_advance(%s, pg_current_wal_lsn())", [slot.name]
            )
            for sample in samples:
                values = [None if index in nulls else text for index, text in enumerate(sample)]
                connection.execute(f"INSERT INTO samples VALUES ({casts})", values)
            stored = connection.execute(f"SELECT {shown} FROM samples ORDER BY xmin::text::int8")
            expected = [comparable(row, "from_select") for row in stored]
        for records in slot.avro(), slot.json():
            assert [comparable(row.values(), "from_record") for row in rows(records)] == expected

    check()

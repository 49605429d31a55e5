"""For each type: how to make a value, and how to compare a record's with the one of SELECT."""

import datetime
import json
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from random import Random
from typing import Any

from harness.postgres_database import PostgresDatabase
from scenarios.postgres import random_literals as any_
from scenarios.postgres.random_literals import Maker, either, one_of, pattern, several
from scenarios.values import binary, fixed_scale, float_bits, scaled, unchanged


@dataclass(frozen=True)
class Kind:
    make: Maker
    # An SQL expression of the value `{0}`.
    select: str = "{0}"
    from_record: Callable[[Any], Any] = unchanged
    from_select: Callable[[Any], Any] = unchanged
    # Debezium's schemas of some arrays have no room for NULL.
    null_elements: bool = True
    delimiter: str = ","

    def selection(self, value: str) -> str:
        return f"CASE WHEN num_nulls({value}) = 0 THEN {self.select.format(value)} END"

    def received(self, value: Any) -> Any:
        return None if value is None else self.from_record(value)

    def selected(self, value: Any) -> Any:
        return None if value is None else self.from_select(value)


def array_of(element: Kind) -> Kind:
    def make(chance: Random) -> str:
        nulls = 0.2 if element.null_elements else 0
        count = range(chance.randint(0, 4))
        items = (None if chance.random() < nulls else element.make(chance) for _ in count)
        return any_.array_of(items, element.delimiter)

    each = element.selection("item")
    return Kind(
        make,
        f"(SELECT coalesce(json_agg({each}), '[]') FROM (SELECT unnest({{0}}) item) items)",
        lambda items: [element.received(item) for item in items],
        lambda items: [element.selected(item) for item in items],
    )


def printed(make: Maker, read: Callable[[Any], Any] = unchanged, **traits: Any) -> Kind:
    """A cast to text would drop a char's padding and add an address's mask."""
    return Kind(make, "format('%s', {0})", read, read, **traits)


def unknown(make: Maker, delimiter: str = ",") -> Kind:
    kind = printed(make, null_elements=False, delimiter=delimiter)
    return replace(kind, from_record=lambda value: binary(value).decode())


def _parsed(make: Maker, from_record: Callable, from_text: Callable, **traits: Any) -> Kind:
    return replace(printed(make, **traits), from_record=from_record, from_select=from_text)


def _decimal(precision: int, scale: int) -> Kind:
    return _parsed(any_.decimal(precision, scale, scale), fixed_scale(max(scale, 0)), Decimal)


def _counted(make: Maker, per_second: int) -> Kind:
    return Kind(make, f"(extract(epoch FROM {{0}}) * {per_second})::int8")


def _bits(least: int, most: int) -> Kind:
    return _parsed(
        any_.characters("01", least, most),
        lambda value: int.from_bytes(binary(value), "little"),
        lambda digits: int(f"0{digits}", 2),
    )


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"[-+.e\d]+", text)]


def _coordinates(shape: Any) -> list[float]:
    """Of a point, a line string, or a polygon with one ring, in well-known binary."""
    wkb = binary(shape["wkb"])
    order, kind = struct.unpack_from("<BI", wkb)
    assert order == 1
    return [number for (number,) in struct.iter_unpack("<d", wkb[1 + 4 * kind :])]


def _ring(numbers: list[float]) -> list[float]:
    return numbers if numbers[:2] == numbers[-2:] else numbers + numbers[:2]


def _corners(text: str) -> list[float]:
    x1, y1, x2, y2 = _numbers(text)
    return [x1, y1, x1, y2, x2, y2, x2, y1, x1, y1]


def _postgis(make: Maker) -> Kind:
    return Kind(
        make,
        "json_build_array(encode(ST_AsEWKB({0}::geometry), 'hex'), nullif(ST_SRID({0}), 0))",
        lambda shape: [binary(shape["wkb"]).hex(), shape["srid"]],
        delimiter=":",
    )


def _sparse_from_record(value: Any) -> tuple[int, dict[int, float]]:
    pairs = (pair.values() if isinstance(pair, dict) else pair for pair in value["vector"])
    return value["dimensions"], dict(map(tuple, pairs))


def _sparse_from_text(text: str) -> tuple[int, dict[int, float]]:
    *pairs, dimensions = _numbers(text)
    return int(dimensions), dict(zip(map(int, pairs[::2]), pairs[1::2], strict=True))


def _halves(numbers: list[float]) -> list[str | bytes]:
    return list(map(float_bits("f"), numbers))


_TEXT = any_.text()
_SMALL = any_.integer(16)
_BYTE = any_.between(0, 255)
_WORD = any_.characters("abcXYZ019_", 1, 8)
_ZONE = one_of("+00", "-11", "+05:45", "+15:59", "-03:30:15")
_MOMENT = pattern("{} {}", any_.day, any_.clock)
_UTC_MOMENT = pattern("{}+00", _MOMENT)
_DOUBLE = either(any_.finite("d"), any_.decimal(4, 0, 6))
_POINT = pattern("({},{})", _DOUBLE, _DOUBLE)
_POINTS = several(_POINT, 1, 5)
_DEGREES = pattern("{} {}", any_.decimal(5, 4, 4), any_.decimal(5, 4, 4))
_FIGURE = either(
    pattern("POINT({})", _DEGREES),
    pattern("SRID=4326;LINESTRING({})", several(_DEGREES, 2, 5)),
    one_of("POINT EMPTY", "SRID=4326;POINT ZM (1 2 3 4)", "POLYGON((0 0,1 1,2 0,0 0))"),
)
_ADDRESS = either(several(_BYTE, 4, 4, "."), several(any_.hex_digits(4), 8, 8, ":"))
_RANGES = {
    "int4": any_.range_of(_SMALL, int),
    "int8": any_.range_of(any_.integer(63), int),
    "num": any_.range_of(any_.decimal(20, 0, 9), Decimal),
    "date": any_.range_of(any_.day),
    "ts": any_.range_of(_MOMENT),
    "tstz": any_.range_of(_UTC_MOMENT),
}
_INTERVAL_MICROS = (
    "((extract(year FROM {0}) * 12 + extract(month FROM {0})) * 30.4375 * 86400e6"
    " + extract(epoch FROM {0} - date_trunc('month', {0})) * 1e6)::int8"
)
_ISBN = one_of("978-0-393-04002-9")
_ISMN = one_of("979-0-1234-5678-5")
_ISSN = one_of("977-1436-452-00-8")

# A domain is its base type, but an array of one is an array of an unknown type.
_DOMAINS = {
    "price": "numeric(50,7)",
    "sale_price": "numeric(50,7)",
    "weather": "mood",
    "numbers": "int4[]",
}

# The names are those of pg_type, with a modifier where one changes the schema or the storage.
_BASE_KINDS = {
    "bool": Kind(one_of("true", "false")),
    **{f"int{size}": Kind(any_.integer(8 * size)) for size in (2, 4, 8)},
    "oid": Kind(any_.between(0, 2**32 - 1), "{0}::int8"),
    "float4": printed(any_.real("f"), float_bits("f")),
    "float8": printed(any_.real("d"), float_bits("d")),
    **{f"numeric({p},{s})": _decimal(p, s) for p, s in ((50, 7), (18, 0), (2, 5), (3, -2))},
    "numeric": _parsed(
        any_.decimal(45, -60, 60), lambda value: scaled(value["value"], value["scale"]), Decimal
    ),
    "money": Kind(
        pattern("{}.{}", any_.integer(56), any_.between(10, 99)),
        "{0}::numeric::text",
        fixed_scale(2),
        Decimal,
    ),
    **dict.fromkeys(("text", "varchar", "bpchar", "name", "citext"), printed(_TEXT)),
    **dict.fromkeys(("varchar(9)", "bpchar(9)"), printed(any_.text(9))),
    '"char"': printed(any_.text(1)),
    "bytea": Kind(
        pattern(r"\x{}", several(any_.hex_digits(2), 0, 40, "")),
        "encode({0}, 'hex')",
        lambda value: binary(value).hex(),
    ),
    "uuid": printed(any_.hex_digits(32)),
    **dict.fromkeys(("json", "jsonb"), printed(any_.document)),
    "xml": printed(pattern('{}<a b="é">{}</a>', one_of("", '<?xml version="1.0"?>'), _WORD)),
    "mood": printed(one_of("calm", "a,b", "größe"), null_elements=False),
    "date": Kind(
        either(any_.day, one_of("4713-01-01 BC", "5874897-12-31")), "{0} - DATE '1970-01-01'"
    ),
    "time": _counted(either(any_.clock, any_.clock, one_of("24:00")), 10**6),
    "time(3)": _counted(any_.clock, 1000),
    "timestamp": _counted(_MOMENT, 10**6),
    "timestamp(2)": _counted(_MOMENT, 1000),
    **dict.fromkeys(
        ("timestamptz", "timestamptz(1)"),
        printed(pattern("{}{}", _MOMENT, _ZONE), datetime.datetime.fromisoformat),
    ),
    "timetz": replace(
        printed(pattern("{}{}", any_.clock, _ZONE), datetime.time.fromisoformat),
        select="({0} AT TIME ZONE 'UTC')::text",
    ),
    "interval": Kind(
        pattern("{} months {} days {} us", _SMALL, any_.integer(20), any_.integer(50)),
        _INTERVAL_MICROS,
    ),
    "bit": Kind(one_of("0", "1"), "{0} = B'1'"),
    "bit(17)": _bits(17, 17),
    "varbit": _bits(0, 70),
    "inet": printed(pattern("{}{}", _ADDRESS, one_of("", "/7", "/32"))),
    "cidr": printed(either(_ADDRESS, pattern("{}/8", _BYTE))),
    "macaddr": printed(any_.hex_digits(12)),
    "macaddr8": printed(any_.hex_digits(16)),
    **{f"{name}range": printed(make) for name, make in _RANGES.items()},
    "tsvector": printed(several(pattern("{}:1A", _WORD), 0, 5, " "), null_elements=False),
    "ltree": printed(several(_WORD, 0, 5, ".")),
    "isbn": printed(_ISBN, null_elements=False),
    "hstore": Kind(
        several(
            pattern("{}=>{}", any_.in_quotes(_TEXT), either(any_.in_quotes(_TEXT), one_of("NULL"))),
            *(0, 20),
        ),
        "hstore_to_json({0})",
        json.loads,
    ),
    "point": _parsed(
        _POINT, lambda p: [p["x"], p["y"], *_coordinates(p)], lambda text: _numbers(text) * 2
    ),
    "lseg": _parsed(several(_POINT, 2, 2), _coordinates, _numbers),
    "box": _parsed(several(_POINT, 2, 2), _coordinates, _corners, delimiter=";"),
    "polygon": _parsed(pattern("({})", _POINTS), _coordinates, lambda text: _ring(_numbers(text))),
    "path": _parsed(
        either(pattern("[{}]", _POINTS), pattern("({})", _POINTS)),
        lambda path: (path["extensions"]["closed"] == "true", _coordinates(path)),
        lambda text: (text[0] == "(", _numbers(text)),
    ),
    "circle": _parsed(
        pattern("<{},{}>", _POINT, _BYTE),
        lambda circle: [circle["center"]["x"], circle["center"]["y"], circle["radius"]],
        _numbers,
    ),
    "line": _parsed(
        pattern("{{{},1.5,{}}}", _DOUBLE, _DOUBLE), lambda v: [v["a"], v["b"], v["c"]], _numbers
    ),
    **dict.fromkeys(("geometry", "geography"), _postgis(_FIGURE)),
    "vector": _parsed(
        pattern("[{}]", several(any_.finite("f"), 1, 9)), unchanged, _numbers, null_elements=False
    ),
    "halfvec": _parsed(
        pattern("[{}]", several(any_.finite("e"), 1, 9)),
        _halves,
        lambda text: _halves(_numbers(text)),
        null_elements=False,
    ),
    "sparsevec": _parsed(
        either(
            one_of("{}/1"),
            pattern("{{1:{},{}:{}}}/32767", any_.finite("f"), any_.between(2, 32767), _SMALL),
        ),
        _sparse_from_record,
        _sparse_from_text,
        null_elements=False,
    ),
    **{
        name: _parsed(
            several(any_.between(0, 32767), 0, 5, " "), unchanged, _numbers, null_elements=False
        )
        for name in ("int2vector", "oidvector")
    },
}

_UNKNOWN = {
    **{f"{name}multirange": pattern("{{{}}}", several(r, 0, 3)) for name, r in _RANGES.items()},
    "span": _RANGES["int4"],
    "span_multirange": pattern("{{{}}}", _RANGES["int4"]),
    "pair": either(pattern("({},{})", _SMALL, any_.in_quotes(_TEXT)), one_of("(,)")),
    **dict.fromkeys(("xid", "xid8", "cid"), any_.between(0, 2**32 - 1)),
    "tid": pattern("({},{})", _BYTE, _BYTE),
    "pg_lsn": several(any_.hex_digits(8), 2, 2, "/"),
    **dict.fromkeys(("pg_snapshot", "txid_snapshot"), one_of("10:20:10,14,15")),
    "aclitem": one_of("postgres=r*w/postgres"),
    "refcursor": _TEXT,
    "jsonpath": one_of("$.a[*] ? (@ > 1.5)"),
    "tsquery": several(_WORD, 1, 3, " & "),
    "regclass": one_of("pg_class"),
    "regcollation": one_of('"C"'),
    "regconfig": one_of("english"),
    "regdictionary": one_of("simple"),
    "regnamespace": one_of("public"),
    "regoper": one_of("||/"),
    "regoperator": one_of("+(integer,integer)"),
    "regproc": one_of("now"),
    "regprocedure": one_of("abs(integer)"),
    "regrole": one_of("postgres"),
    "regtype": one_of("integer"),
    "lquery": one_of("a.*{1,2}.b|c"),
    "ltxtquery": one_of("a & !b*"),
    **dict.fromkeys(("ean13", "isbn13"), _ISBN),
    **dict.fromkeys(("ismn", "ismn13"), _ISMN),
    **dict.fromkeys(("issn", "issn13"), _ISSN),
    "upc": one_of("220356483481"),
    "box2d": pattern("BOX({},{})", _DEGREES, _DEGREES),
    "box3d": pattern("BOX3D({} 1,{} 2)", _DEGREES, _DEGREES),
    "spheroid": one_of('SPHEROID["WGS 84",6378137,298.257223563]'),
    "geometry_dump": one_of('("{1}","POINT(1 2)")'),
    "valid_detail": one_of('(f,crossed,"POINT(1 2)")'),
}

_USER_TYPES = """
    CREATE TYPE mood AS ENUM ('calm', 'a,b', 'größe');
    CREATE TYPE pair AS (n int, t text);
    CREATE TYPE span AS RANGE (subtype = float8);
    CREATE DOMAIN price AS numeric(50,7);
    CREATE DOMAIN sale_price AS price;
    CREATE DOMAIN weather AS mood;
    CREATE DOMAIN numbers AS int[];
"""
_EXTENSIONS = ["hstore", "ltree", "citext", "isn", "postgis", "vector"]


def _all_kinds() -> dict[str, Kind]:
    kinds = _BASE_KINDS | {name: unknown(make) for name, make in _UNKNOWN.items()}
    kinds |= {f"{name}[]": array_of(kind) for name, kind in kinds.items()}
    for name, base in _DOMAINS.items():
        kinds |= {name: kinds[base], f"{name}[]": array_of(unknown(kinds[base].make))}
    return kinds


def install_kinds(database: PostgresDatabase) -> dict[str, Kind]:
    """Creates the extensions that the server has, and returns the kinds that then exist."""
    available = "SELECT name FROM pg_available_extensions WHERE name = ANY(%s)"
    extensions = (f"CREATE EXTENSION {name};" for (name,) in database.query(available, _EXTENSIONS))
    database.execute("".join(extensions) + _USER_TYPES)
    kinds = _all_kinds()
    known = "SELECT name FROM unnest(%s::text[]) name WHERE to_regtype(name) IS NOT NULL"
    return {name: kinds[name] for (name,) in database.query(known, list(kinds))}

"""Every column type: how to make a value, and how to compare a record's with SELECT's."""

import datetime
import json
import struct
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

from scenarios.mysql.random_json import document
from scenarios.values import binary, fixed_scale, float_bits, unchanged

ALPHABETS = {
    "utf8mb4": "a Z'\\\"\0\né€語😀",
    "utf8mb3": "a é語",
    "latin1": "a é€ÿ",
    "utf16": "a é😀",
    "utf32": "a é😀",
    "cp1251": "a Жя",
    "sjis": "a 語ｱ",
}
SHAPES = {
    "POINT": "POINT(1.5 -2)",
    "LINESTRING": "LINESTRING(0 0, 1 1)",
    "POLYGON": "POLYGON((0 0, 1 0, 1 1, 0 0))",
    "MULTIPOINT": "MULTIPOINT(0 0, 1 2)",
    "MULTILINESTRING": "MULTILINESTRING((0 0, 1 1))",
    "MULTIPOLYGON": "MULTIPOLYGON(((0 0, 1 0, 1 1, 0 0)))",
    "GEOMETRYCOLLECTION": "GEOMETRYCOLLECTION(POINT(1 1))",
    "GEOMETRY": "POINT(3 4)",
}


@dataclass(frozen=True)
class Kind:
    declaration: str
    make_literal: Callable[[], object]
    select: str = "{}"
    from_record: Callable[[Any], Any] = unchanged
    from_select: Callable[[Any], Any] = unchanged


def between(chance: Random, low: int, high: int) -> int:
    small = max(low, min(high, chance.randint(-2, 2)))
    return chance.choice([low, high, small, chance.randint(low, high), chance.randint(low, high)])


def quoted(text: str) -> str:
    return f"CONVERT(x'{text.encode().hex()}' USING utf8mb4)"


def integer_kinds(chance: Random) -> list[Kind]:
    def kind(declaration, low, high, **comparison):
        return Kind(declaration, lambda: between(chance, low, high), **comparison)

    def bits(count):
        def from_record(value):
            return int(value) if count == 1 else int.from_bytes(binary(value), "little")

        return kind(f"BIT({count})", 0, 2**count - 1, select="{} + 0", from_record=from_record)

    sizes = {"TINYINT": 8, "SMALLINT": 16, "MEDIUMINT": 24, "INT": 32, "BIGINT": 64}
    return [
        *(kind(name, -(2 ** (n - 1)), 2 ** (n - 1) - 1) for name, n in sizes.items()),
        *(kind(f"{name} UNSIGNED", 0, 2**n - 1) for name, n in sizes.items() if n < 64),
        kind("BIGINT UNSIGNED", 0, 2**64 - 1, from_record=fixed_scale(0)),
        kind("BOOL", -128, 127),
        kind("YEAR", 1901, 2155),
        *map(bits, [1, 64, chance.randint(2, 63)]),
    ]


def fraction_kinds(chance: Random) -> list[Kind]:
    def decimal(precision, sign):
        scale = between(chance, 0, min(precision, 30))
        high = 10**precision - 1

        def literal():
            return f"'{between(chance, 0 if sign else -high, high)}e-{scale}'"

        return Kind(f"DECIMAL({precision},{scale}) {sign}", literal, "{}", fixed_scale(scale))

    def floating(declaration, layout, *extremes):
        def literal():
            return f"{chance.choice([*extremes, 0.0, chance.uniform(0, 1000)]):.17e}"

        return Kind(
            declaration, literal, "CAST({} AS DOUBLE)", float_bits(layout), float_bits(layout)
        )

    return [
        decimal(65, ""),
        *(decimal(chance.randint(1, 64), sign) for sign in ("", "", "UNSIGNED")),
        floating("FLOAT", "f", -3.4028234e38, 1.2e-38),
        floating("FLOAT UNSIGNED", "f", 3.4028234e38),
        floating("FLOAT(7,2)", "f", -99999.99),
        floating("DOUBLE", "d", -1.7976931348623157e308, 2.2250738585072014e-308),
    ]


def temporal_kinds(chance: Random) -> list[Kind]:
    epoch = datetime.datetime(1970, 1, 1)
    micro = datetime.timedelta(microseconds=1)
    first, last = ((edge - epoch) // micro for edge in (epoch.min, epoch.max))

    def moment(digits, low, high):
        micros = between(chance, low, high)
        return f"'{epoch + (micros - micros % 10 ** (6 - digits)) * micro}'"

    def duration(digits):
        micros = between(chance, -3020399 * 10**6, 3020399 * 10**6)
        seconds, part = divmod(abs(micros) - abs(micros) % 10 ** (6 - digits), 10**6)
        clock = f"{seconds // 3600}:{seconds // 60 % 60}:{seconds % 60}.{part:06}"
        return f"'{'-' if micros < 0 and (seconds or part) else ''}{clock}'"

    def with_digits(digits):
        unit = micro * (1000 if digits <= 3 else 1)
        return [
            Kind(f"TIME({digits})", lambda: duration(digits), from_select=lambda t: t // micro),
            Kind(
                f"DATETIME({digits})",
                lambda: moment(digits, first, last),
                from_select=lambda t: (t - epoch) // unit,
            ),
            Kind(
                f"TIMESTAMP({digits}) NULL",
                lambda: moment(digits, 10**6, 2**31 * 10**6 - 1),
                from_record=datetime.datetime.fromisoformat,
                from_select=lambda t: t.replace(tzinfo=datetime.UTC),
            ),
        ]

    days = Kind(
        "DATE",
        lambda: f"DATE({moment(0, first, last)})",
        "{}",
        unchanged,
        lambda day: (day - epoch.date()).days,
    )
    return [days, *(kind for digits in chance.sample(range(7), 4) for kind in with_digits(digits))]


def text_kind(chance: Random, declaration: str, longest: int) -> Kind:
    charset = chance.choice(list(ALPHABETS))

    def literal():
        return quoted("".join(chance.choices(ALPHABETS[charset], k=between(chance, 0, longest))))

    return Kind(f"{declaration} CHARACTER SET {charset}", literal)


def bytes_kind(chance: Random, declaration: str, longest: int) -> Kind:
    def literal():
        data = bytes(chance.choices(b"\0\0 a\xff", k=between(chance, 0, longest)))
        return f"x'{data.hex()}'"

    return Kind(declaration, literal, from_record=binary)


def string_kinds(chance: Random) -> list[Kind]:
    texts = {"CHAR(3)": 3, "CHAR(255)": 255, "VARCHAR(9)": 9, "VARCHAR(300)": 300}
    texts |= {"TINYTEXT": 60, "TEXT": 300, "MEDIUMTEXT": 300, "LONGTEXT": 300, "CHAR(0)": 0}
    blobs = {"BINARY(4)": 4, "BINARY(16)": 16, "VARBINARY(255)": 255, "VARBINARY(256)": 256}
    blobs |= {"TINYBLOB": 255, "BLOB": 300, "MEDIUMBLOB": 300, "LONGBLOB": 300}
    return [
        *(text_kind(chance, *text) for text in texts.items()),
        *(bytes_kind(chance, *blob) for blob in blobs.items()),
    ]


def label_kinds(chance: Random) -> list[Kind]:
    def kind(name, count, highest):
        charset = chance.choice(["utf8mb4", "latin1", "utf16"])
        labels = ", ".join(f"'é{number}'" for number in range(count))
        return Kind(f"{name}({labels}) CHARSET {charset}", lambda: between(chance, 1, highest))

    return [
        *(kind("ENUM", count, count) for count in (3, 300)),
        *(kind("SET", count, 2**count - 1) for count in (64, chance.randint(1, 63))),
    ]


def spatial_kinds(chance: Random) -> list[Kind]:
    def kind(name):
        return Kind(
            name,
            lambda: f"ST_GeomFromText('{SHAPES[name]}', {chance.choice([0, 3857])})",
            from_record=lambda shape: struct.pack("<I", shape["srid"] or 0) + binary(shape["wkb"]),
        )

    return [kind(name) for name in chance.sample(list(SHAPES), 3)]


def json_kind(chance: Random) -> Kind:
    return Kind("JSON", lambda: quoted(json.dumps(document(chance))), "{}", json.loads, json.loads)


def vector_kind(chance: Random) -> Kind:
    def literal():
        items = [chance.uniform(-9, 9) for _ in range(between(chance, 1, 5))]
        return f"STRING_TO_VECTOR('{items}')"

    return Kind(
        "VECTOR(5)",
        literal,
        "HEX({})",
        lambda items: struct.pack(f"<{len(items)}f", *items),
        bytes.fromhex,
    )


def mariadb_kinds(chance: Random) -> list[Kind]:
    def of_bytes(name, *starts):
        size = 4 if name == "INET4" else 16

        def literal():
            start = chance.choice(starts)
            groups = chance.choices([b"\0\0", b"\0\1", b"\x12\x34", b"\x4a\xff"], k=8)
            return f"x'{(start + b''.join(groups))[:size].hex()}'"

        return Kind(name, literal, "CAST({} AS CHAR)")

    return [
        of_bytes(
            "UUID", b"", bytes.fromhex("0123456789ab11ef80"), bytes.fromhex("ff" * 6 + "4000a0")
        ),
        of_bytes("INET4", b"", b"\xff"),
        of_bytes("INET6", b"", bytes(12), bytes(10) + b"\xff\xff"),
        text_kind(chance, "VARCHAR(400) COMPRESSED", 400),
        text_kind(chance, "TEXT COMPRESSED", 400),
        bytes_kind(chance, "VARBINARY(255) COMPRESSED", 255),
        bytes_kind(chance, "BLOB COMPRESSED", 400),
    ]


def common_kinds(chance: Random) -> list[Kind]:
    families = integer_kinds, fraction_kinds, temporal_kinds, string_kinds, label_kinds
    kinds = [kind for family in (*families, spatial_kinds) for kind in family(chance)]
    return [*kinds, json_kind(chance)]

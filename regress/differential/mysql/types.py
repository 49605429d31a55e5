"""Each type at its extremes, under each handling mode."""

from collections.abc import Mapping, Sequence

from differential.case import Case
from harness.properties import Properties

# Column types, and the SQL expressions to store in them.
Samples = Mapping[str, Sequence[str]]

LENIENT = "SET sql_mode = '';"
ROWS_ONLY: Properties = {"include.schema.changes": False}


def create_table(table: str, samples: Samples, attribute: str = "NULL") -> str:
    columns = (f"c{number} {type_name} {attribute}" for number, type_name in enumerate(samples))
    return f"CREATE TABLE {table} (id int PRIMARY KEY, {', '.join(columns)});"


def sampling(
    name: str,
    groups: Mapping[str, Samples],
    config: Properties | None = None,
    *,
    preexisting: Samples | None = None,
    rowcast_defaults: bool = False,
) -> Case:
    """For each group, a table with one column for each type, holding each sample and then NULL.

    Debezium learns of that table from the catalog, and of its NOT NULL twin from streamed DDL.
    preexisting has no twin: Debezium gives those types another schema when it sees their DDL.
    """
    nullable = {**groups, "preexisting": preexisting} if preexisting else groups
    changes = "".join(insert(table, samples, nulls=True) for table, samples in nullable.items())
    for table, samples in groups.items():
        twin = f"{table}_required"
        changes += create_table(twin, samples, "NOT NULL") + insert(twin, samples, nulls=False)
        changes += f"DELETE FROM {twin} WHERE id = 0;"
    return Case(
        name,
        "".join(create_table(table, samples) for table, samples in nullable.items()),
        LENIENT + changes,
        {**ROWS_ONLY, **(config or {})},
        partitions=1,
        rowcast_defaults=rowcast_defaults,
    )


def insert(table: str, samples: Samples, *, nulls: bool) -> str:
    """A column that has run out of samples gets NULL, or else its first sample again."""

    def sample(values: Sequence[str], row: int) -> str:
        if row < len(values):
            return values[row]
        return "NULL" if nulls else values[0]

    count = max(map(len, samples.values())) + (1 if nulls else 0)
    rows = (", ".join([str(n), *(sample(v, n) for v in samples.values())]) for n in range(count))
    return f"INSERT INTO {table} VALUES ({'), ('.join(rows)});"


def _quoted(*texts: str) -> list[str]:
    return ["'" + text.replace("\\", "\\\\").replace("'", "''") + "'" for text in texts]


def _labels(count: int) -> str:
    return ",".join(f"'v{number}'" for number in range(count))


_WIDTHS = {"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
INTEGERS: Samples = {
    **{t: ["-1", "0", str(-(2 ** (n - 1))), str(2 ** (n - 1) - 1)] for t, n in _WIDTHS.items()},
    **{f"{t} unsigned": ["1", "0", str(min(2**n, 2**63) - 1)] for t, n in _WIDTHS.items()},
    "tinyint(1)": ["1", "0", "-5"],
    "int(5) zerofill": ["42", "4294967295"],
}
HUGE_INTEGERS: Samples = {"bigint unsigned": [str(2**63), str(2**64 - 1), "0"]}

# Java before 19 prints some floats with more digits than they need. These are not among them.
_FLOATS = "1.5 0 0.1 100 0.001 0.0009 1e-5 9999999 1e7 -1.25e8 1e22"
FLOATS: Samples = {
    "float": f"{_FLOATS} 3.402823e38 1e-45 16777217".split(),
    "double": f"{_FLOATS} 1.7976931348623157e308 5e-324 0.30000000000000004".split(),
    "float(10)": ["0.1"],
    "float(30)": ["0.1"],
    "float(7,2)": ["0.1", "-99999.99"],
    "double(12,4)": ["0.1", "-99999999.9999"],
    "float unsigned": ["0.1"],
    "double unsigned": ["0.1"],
}

DECIMALS: Samples = {
    "decimal(8,2)": ["12.5", "0", "-0.01", "1.27", "1.28", "-1.28", "-1.29", "999999.99"],
    "decimal": ["1", "-9999999999", "1000000000"],
    "numeric(5)": ["1", "-99999"],
    "decimal(18,9)": ["0.000000001", "-999999999.999999999", "10000.0001"],
    "decimal(9,9)": ["0.5", "-0.999999999", "0"],
    "decimal(65,30)": ["1", "9" * 35 + "." + "9" * 30, "-9223372036854775809", "1e-30"],
    "decimal(65,0)": ["-" + "9" * 65, "0"],
    "decimal(6,1) unsigned": ["99999.9", "0"],
}

BITS: Samples = {
    "bit(1)": ["1", "0"],
    "bit(2)": ["2", "0", "3"],
    "bit(8)": ["128", "0", "255"],
    "bit(9)": ["256", "1", "511"],
    "bit(64)": ["0x0102030405060708", "0", "0xFFFFFFFFFFFFFFFF"],
}

_ANY_TEXT = _quoted("plain", "", "pad  ", 'q"\\/\t\n\x01\x7f', "é€語😀\u2028")
TEXT: Samples = {
    "char(10)": _ANY_TEXT,
    "char(255)": ["REPEAT('😀', 255)", "''"],
    "varchar(20)": [*_ANY_TEXT, r"'a\0b'"],
    "varchar(300)": ["REPEAT('語', 300)", "''"],
    "tinytext": _ANY_TEXT,
    "text": ["REPEAT('ab', 200)", "''"],
    "mediumtext": ["'m'", "REPEAT('m', 66000)"],
    "longtext": _ANY_TEXT,
    "varchar(9) COLLATE utf8mb4_bin": _quoted("é😀"),
    "char(9) CHARACTER SET latin1": _quoted("é€ÿ", ""),
    "text CHARACTER SET latin1": _quoted("Œuvre"),
    "varchar(9) CHARACTER SET ascii": _quoted("abc"),
    "varchar(9) CHARACTER SET utf8mb3": _quoted("é語"),
    "varchar(9) CHARACTER SET latin2": _quoted("Łódź"),
    "varchar(9) CHARACTER SET cp1251": _quoted("Привет"),
    "varchar(9) CHARACTER SET gbk": _quoted("汉字"),
    "varchar(9) CHARACTER SET sjis": _quoted("日本語ｶﾅ"),
    "varchar(9) CHARACTER SET euckr": _quoted("한글"),
    "varchar(9) CHARACTER SET ucs2": _quoted("é語"),
    "varchar(9) CHARACTER SET utf16": _quoted("é😀"),
    "varchar(9) CHARACTER SET utf32": _quoted("é😀"),
}

_ANY_BYTES = ["0x00FBFF", "''", "0x6100", "0xFFFEFDFC"]
BINARY: Samples = {
    "binary(4)": _ANY_BYTES,
    "varbinary(4)": _ANY_BYTES,
    "varbinary(300)": ["REPEAT(0xFE, 300)"],
    "tinyblob": _ANY_BYTES,
    "blob": _ANY_BYTES,
    "mediumblob": _ANY_BYTES,
    "longblob": _ANY_BYTES,
}

LABELS: Samples = {
    "enum('small','größer','x y')": _quoted("small", "größer", "x y", "not a label"),
    "enum('é','z') CHARACTER SET latin1": _quoted("é"),
    f"enum({_labels(300)})": _quoted("v299", "v0"),
    "set('a','b','ç')": _quoted("ç,a", "", "a,b,ç"),
    f"set({_labels(64)})": _quoted("v63,v0", "v31,v32"),
}

_MOMENTS = _quoted(
    "2031-03-04 05:06:07.120000",
    "1970-01-01 00:00:01",
    "2038-01-19 03:14:07.499999",
    "2000-02-29 23:59:58.000001",
)
_OLD_MOMENTS = _quoted("1969-12-31 23:59:58.999", "1700-01-01 00:00:00")
_CLOCKS = _quoted("03:04:05.120000", "00:00:00", "23:59:58.999999")
TIMES: Samples = {
    "year": ["2031", "1901", "2155"],
    "date": _quoted("2031-03-04", "1970-01-01", "1969-12-31", "2000-02-29"),
    **{f"time{p}": _CLOCKS for p in ("", "(1)", "(3)", "(4)", "(6)")},
    **{f"datetime{p}": _MOMENTS + _OLD_MOMENTS for p in ("", "(2)", "(3)", "(4)", "(6)")},
    **{f"timestamp{p}": _MOMENTS for p in ("", "(1)", "(3)", "(5)", "(6)")},
}

_SPANS = _quoted("838:59:59", "-838:59:59", "24:00:00", "-01:02:03")
FAR_TIMES: Samples = {
    "date": _quoted("9999-12-31", "1000-01-01", "1582-10-10"),
    "datetime": _quoted("9999-12-31 23:59:59", "1000-01-01 00:00:00", "1582-10-10 12:00:00"),
    "datetime(6)": _quoted("9999-12-31 23:59:59.999999", "1000-01-01 00:00:00.000001"),
    "time": _SPANS,
    "time(2)": [*_SPANS, *_quoted("-00:00:00.01", "-12:34:56.78")],
    "time(4)": [*_SPANS, *_quoted("-00:00:00.0001", "-12:34:56.7891")],
    "time(6)": [*_SPANS, *_quoted("-00:00:00.000001", "-12:34:56.789123")],
}

# enable.time.adjuster moves the years below 100.
_EARLY_DAYS = ("0001-01-01", "0069-12-31", "0070-01-01", "0099-12-31", "0100-01-01")
EARLY_YEARS: Samples = {t: _quoted(*_EARLY_DAYS) for t in ("date", "datetime", "datetime(6)")}

_ZERO_DAYS = _quoted("0000-00-00", "2032-00-14", "2032-05-00")
ZERO_DATES: Samples = {
    **dict.fromkeys(("date", "datetime", "datetime(6)"), _ZERO_DAYS),
    **dict.fromkeys(("timestamp", "timestamp(3)"), _ZERO_DAYS[:1]),
}

# Without what Debezium spells unlike the server: exponents, short fractions of seconds, bytes.
_DOCUMENTS = _quoted(
    '{"b": [1, -2.5, {"c": null}], "aa": true, "": false, "é": "😀"}',
    "{}",
    "[]",
    "null",
    '"q\\"\\\\/\\b\\f\\n\\r\\t\\u0001\\u001f\\u007f"',
    "[32767, -32768, 32768, 65536, 2147483648, -2147483649, 9223372036854775807]",
    "[18446744073709551615, -9223372036854775808]",
    "[1.0, 0.1, 0.001, 9999999.5, -0.0]",
    "[[[[[[[[[[1]]]]]]]]]]",
    "7",
)
TEXT_JSON: Samples = {"json": _DOCUMENTS}
BINARY_JSON: Samples = {
    "json": [
        *_DOCUMENTS,
        "JSON_OBJECT('large', REPEAT('x', 66000), 'n', 70000, 'list', JSON_ARRAY(1, true))",
        "JSON_ARRAY(CAST(0.50 AS DECIMAL(4,2)), CAST(-12345678901.5 AS DECIMAL(30,10)))",
        "JSON_ARRAY(DATE '2031-03-04', TIME '03:04:05.123456')",
        "JSON_ARRAY(TIMESTAMP '2031-03-04 05:06:07.000001')",
    ]
}


def _shapes(*texts: str) -> list[str]:
    return [f"ST_GeomFromText('{text}', {srid})" for text in texts for srid in (0, 3857)]


SPATIAL: Samples = {
    "point": _shapes("POINT(1.5 -2)"),
    "geometry": _shapes("POINT(1 2)", "LINESTRING(0 0,1 1)"),
    "linestring": _shapes("LINESTRING(0 0,1 1,2 0.5)"),
    "polygon": _shapes("POLYGON((0 0,4 0,4 4,0 0))"),
    "multipoint": _shapes("MULTIPOINT(0 0,1 1)"),
    "multilinestring": _shapes("MULTILINESTRING((0 0,1 1),(2 2,3 3))"),
    "multipolygon": _shapes("MULTIPOLYGON(((0 0,4 0,4 4,0 0)))"),
    "geometrycollection": _shapes("GEOMETRYCOLLECTION(POINT(1 2),LINESTRING(0 0,1 1))"),
}

# Debezium shifts the bytes of any other UUID that ends in a zero byte.
UUIDS: Samples = {
    "uuid": _quoted("123e4567-e89b-12d3-a456-426614174001", "00000000-0000-0000-0000-000000000000")
}

# The catalog knows these by other names.
ALIASES: Samples = {"bool": ["true", "false", "5"], "real": ["0.1"]}

VECTORS: Samples = {"vector(3)": ["0x0000C03F000000C0CDCCCC3D", "0x000000000000000000000000"]}

COMMON = {
    "integers": INTEGERS,
    "floats": FLOATS,
    "decimals": DECIMALS,
    "bits": BITS,
    "texts": TEXT,
    "binaries": BINARY,
    "labels": LABELS,
    "times": TIMES,
    "shapes": SPATIAL,
}
_ODD_TIMES = {"far_times": FAR_TIMES, "early_years": EARLY_YEARS, "zero_dates": ZERO_DATES}

MYSQL_TYPES = sampling(
    "types", {**COMMON, **_ODD_TIMES, "documents": BINARY_JSON}, preexisting=ALIASES
)
MARIADB_TYPES = sampling(
    "types", {**COMMON, **_ODD_TIMES, "ids": UUIDS}, preexisting={**ALIASES, **TEXT_JSON}
)
VECTOR_TYPES = sampling("vectors", {"vectors": VECTORS, "times": TIMES})

ROWCAST_DEFAULTS = sampling(
    "types_rowcast_defaults",
    {"huge": HUGE_INTEGERS, **_ODD_TIMES},
    {"bigint.unsigned.handling.mode": "precise"},
    rowcast_defaults=True,
)

# The options are independent, so each case tries one value of each.
MODES: Mapping[str, Properties] = {
    time: {
        "time.precision.mode": time,
        "decimal.handling.mode": decimal,
        "binary.handling.mode": binary,
        "bigint.unsigned.handling.mode": unsigned,
    }
    for time, decimal, binary, unsigned in (
        ("connect", "double", "base64", "precise"),
        ("isostring", "string", "hex", "precise"),
        ("microseconds", "precise", "base64-url-safe", "long"),
        ("nanoseconds", "string", "bytes", "long"),
    )
}
MODAL = {
    "huge": HUGE_INTEGERS,
    "decimals": DECIMALS,
    "binaries": BINARY,
    "times": TIMES,
    "zero_dates": ZERO_DATES,
}

_FAR_DATES: Samples = {t: FAR_TIMES[t] for t in FAR_TIMES if t.startswith("date")}
# Without 24:00, which Debezium's text turns into 00:00 and Python's Avro reader refuses.
_SPANS_OF_TIME: Samples = {
    t: [span for span in FAR_TIMES[t] if "24:" not in span]
    for t in FAR_TIMES
    if t.startswith("time")
}


def in_mode(mode: str) -> Case:
    """What a mode cannot carry is only in nullable columns, since it would stop the connector."""
    far = {"far_times": FAR_TIMES, "early_years": EARLY_YEARS}
    beyond: Samples = {}
    if mode in ("connect", "isostring"):
        far["far_times"], beyond = _FAR_DATES, _SPANS_OF_TIME
    if mode == "nanoseconds":
        far = {"spans": _SPANS_OF_TIME, "early_years": {"date": EARLY_YEARS["date"]}}
        beyond = {**_FAR_DATES, "datetime(3)": EARLY_YEARS["datetime"]}
    return sampling(f"modes_{mode}", {**MODAL, **far}, MODES[mode], preexisting=beyond)


# Debezium stops at a column's default in this mode.
STRUCTURED = sampling(
    "modes_structured", {"times": TIMES, **_ODD_TIMES}, {"time.precision.mode": "structured"}
)

"""The common types at their extremes."""

from collections.abc import Mapping, Sequence

from differential.case import Case

Samples = Mapping[str, Sequence[str]]


def sampling(name: str, samples: Samples, setup: str = "", *, filler: bool = True) -> Case:
    """One column for each type, holding each sample and then NULL.

    A second table has the columns NOT NULL, and its delete shows the filler of each type.
    """
    columns = [f"c{number} {type_name}" for number, type_name in enumerate(samples)]
    rows = [
        ", ".join(_literal(values, row) for values in samples.values())
        for row in range(max(map(len, samples.values())) + 1)
    ]
    return Case(
        name,
        f"""
        {setup};
        CREATE TABLE nullable (id int PRIMARY KEY, {", ".join(columns)});
        CREATE TABLE required (id int PRIMARY KEY, {" NOT NULL, ".join(columns)} NOT NULL);
        """,
        f"""
        INSERT INTO nullable VALUES {", ".join(f"({n}, {row})" for n, row in enumerate(rows))};
        INSERT INTO required VALUES (0, {rows[0]});
        DELETE FROM required WHERE {filler};
        """,
        partitions=1,
    )


def _literal(values: Sequence[str], row: int) -> str:
    return f"$sample${values[row]}$sample$" if row < len(values) else "NULL"


def joined(*groups: Samples) -> Samples:
    """A type that is in several groups has the samples of them all."""
    names = dict.fromkeys(name for group in groups for name in group)
    return {name: [value for group in groups for value in group.get(name, ())] for name in names}


INTEGERS: Samples = {
    "bool": ["true", "false"],
    "smallint": ["0", "-32768", "32767"],
    "int": ["-1", "-2147483648", "2147483647"],
    "bigint": ["64", "-9223372036854775808", "9223372036854775807"],
    "oid": ["1", "0", "4294967295"],
}

# Java before 19 prints some floats with more digits than they need. These are not among them.
_FLOATS = "1.5 0 -0 0.1 100 0.001 0.0009 1e-5 9999999 1e7 1.25e8 1e22 NaN Infinity -Infinity"
FLOATS: Samples = {
    "real": f"{_FLOATS} 3.4028235e38 1e-45 16777217".split(),
    "float8": f"{_FLOATS} 1.7976931348623157e308 5e-324 0.30000000000000004 1e-100".split(),
}

DECIMALS: Samples = {
    "numeric(8,2)": ["12.5", "0", "-0.01", "1.27", "1.28", "-1.28", "-1.29", "999999.99"],
    "numeric(5)": ["1", "-99999", "10000"],
    "numeric(18,9)": ["0.000000001", "-999999999.999999999", "10000.0001"],
    "numeric(60,20)": ["1", "9" * 40 + "." + "9" * 20, "-9223372036854775809", "1e-20"],
    "numeric": ["1.2500", "0", "0.000", "1000000", "-1e-30", "1e40", "123456789." + "7" * 70],
    "money": ["12.34", "0", "-0.01", "1234567.89", "92233720368547758.07", "-92233720368547758.08"],
}

NEGATIVE_SCALE: Samples = {"numeric(3,-2)": ["12345", "0", "-99900"]}
LARGE_SCALE: Samples = {"numeric(2,5)": ["0.00012", "0", "-0.00099"]}

SPECIAL_DECIMALS: Samples = {
    "numeric(8,2)": ["1", "NaN"],
    "numeric": ["1", "NaN", "Infinity", "-Infinity"],
}

_CONTROLS = "".join(map(chr, [*range(1, 32), 127]))
# The type `name` is left out, because Debezium loses its values.
TEXT: Samples = {
    "text": ["plain", "", _CONTROLS, '"quoted" \\ / \'', "größe Ж 船 🚢 \u0080\u2028\uffff"],
    "varchar(5)": ["abc", "", "🚢🚢🚢🚢🚢", " a "],
    "varchar": ["x" * 300],
    "char(4)": ["ab", "", "größ"],
    '"char"': ["a"],
    "uuid": ["7B1C0E52-3F0A-4D6B-9C11-5A2E8F40D9AA", "0" * 32, "f" * 32],
    "json": ['{"b": 1,  "a": [1.50, null], "b": 2}', "null", '"\\u00e9\\n"', " 1e3 "],
    "jsonb": ['{"bb": 1, "a": [1.50, null, {}], "c": true}', "null", '"\\u00e9\\n🚢"', "1e3", "[]"],
    "xml": ["<a b='1'>é</a>", "", "text <b/>", '<?xml version="1.0"?><a/>'],
}

BINARY: Samples = {
    "bytea": [r"\x00", r"\x", r"\xfbff", r"\xfbffbf", r"\x" + bytes(range(256)).hex()],
}

USER_TYPES = """
    CREATE TYPE mood AS ENUM ('calm', 'rough', 'a,b', 'größe');
    ALTER TYPE mood ADD VALUE 'choppy' BEFORE 'rough';
    CREATE DOMAIN price AS numeric(7,3);
    CREATE DOMAIN sale_price AS price CHECK (VALUE < 100);
    CREATE DOMAIN code AS varchar(4);
    CREATE DOMAIN short_code AS code;
    CREATE DOMAIN tally AS bigint;
    CREATE DOMAIN moment AS timestamp(3);
    CREATE DOMAIN document AS jsonb;
    CREATE DOMAIN weather AS mood;
    CREATE DOMAIN depth AS int DEFAULT 12;
    CREATE DOMAIN numbers AS int[];
    CREATE TYPE pair AS (n int, t text);
    CREATE TYPE span AS RANGE (subtype = float8)
"""
ENUMS_AND_DOMAINS: Samples = {
    "mood": ["calm", "choppy", "a,b", "größe"],
    "price": ["1.5", "-9999.999"],
    "sale_price": ["2.25"],
    "code": ["ab"],
    "short_code": ["c"],
    "tally": ["9223372036854775807"],
    "moment": ["2031-04-09 05:17:00.25"],
    "document": ['{"a":1}'],
    "weather": ["rough"],
}

_CLOCKS = ["05:17:00.25", "00:00", "23:59:59.999", "12:34:56.123456", "00:00:00.000001"]
_MOMENTS = [
    "2031-04-09 05:17:00.25",
    "1970-01-01",
    "1969-12-31 23:59:59.999",
    "1969-12-31 23:59:59.123456",
    "2000-02-29 12:34:56.123456",
    "1900-01-01 00:00:01",
]
TIMES: Samples = {
    "date": ["2031-04-09", "1970-01-01", "1969-12-31", "2000-02-29", "9999-12-31"],
    **{f"time{precision}": _CLOCKS for precision in ("", "(3)", "(4)")},
    "time(0)": ["05:17", "23:59:59"],
    **{f"timestamp{precision}": _MOMENTS for precision in ("", "(0)", "(3)", "(4)")},
    **{
        f"timestamptz{precision}": [*_MOMENTS, "2031-04-09 01:00+05:45"]
        for precision in ("", "(0)", "(2)")
    },
    # Debezium loses a value whose offset has seconds.
    "timetz": ["05:17:00.25+02", "00:00+00", "01:00+05:45", "23:00:00.000001-11"],
    "timetz(0)": ["05:17+00"],
}

_FAR_MOMENTS = [
    "0001-01-01",
    "0212-06-01 01:02:03.5 BC",
    "0001-12-31 BC",
    "1582-10-10 12:00",
    "10000-01-01",
    "infinity",
    "-infinity",
]
TIME_EXTREMES: Samples = {
    "date": [*_FAR_MOMENTS, "4713-01-01 BC", "5874897-12-31"],
    "time": ["23:59:59.999999", "24:00"],
    "time(3)": ["23:59:59.999", "24:00"],
    "timetz": ["00:00+15:59", "24:00+00", "23:59:59.999999-15:59"],
    "timestamp": [*_FAR_MOMENTS, "4713-01-01 BC", "294246-12-31 23:59:59.999999"],
    "timestamp(3)": _FAR_MOMENTS,
    "timestamptz": [*_FAR_MOMENTS, "4713-01-01 BC", "294276-12-31 23:59:59.999999"],
}

# Debezium computes in a double, which is exact for these.
INTERVALS: Samples = {
    "interval": [
        "1 year 2 months 3 days 04:05:06.78",
        "0",
        "-1 year -2 months +3 days -04:05:06.78",
        "0.000001 seconds",
        "-0.5 seconds",
        "1 month",
        "100 hours",
        "30 years 0.25 seconds",
    ],
    "interval(2)": ["1.239 seconds"],
    "interval year to month": ["14 months"],
}

UNKNOWN: Samples = {
    "pair": ['(1,"a b")', "(,)"],
    "span": ["[1.5,2.5)", "empty"],
    "tsquery": ["fat & (rat | cät)"],
    "pg_lsn": ["16/B374D848"],
    "int4multirange": ["{[1,3),[5,7)}"],
}

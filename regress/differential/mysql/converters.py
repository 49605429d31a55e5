"""The built-in converters, in one run."""

from differential.case import Case
from differential.mysql import types

_PACKAGE = "io.debezium.connector.binlog.converters."
_OLD_PACKAGE = "io.debezium.connector.mysql.converters."

_FLAGS = ["1", "0", "-128", "127"]
_BOOLEANS: types.Samples = {
    "tinyint(1)": _FLAGS,
    "tinyint(1) DEFAULT 2": _FLAGS,
    "tinyint DEFAULT 0": _FLAGS,
    "tinyint unsigned": ["255", "0"],
    "smallint": ["1"],
}
_REALS: types.Samples = {
    "double DEFAULT 1.5": ["0.1"],
    "float": ["0.1"],
    "decimal(5,2)": ["-1.25"],
    "int": ["3"],
}
_STRINGS: types.Samples = {
    "char(5) CHARACTER SET utf8mb3 DEFAULT 'a'": ["'é'"],
    "varchar(9)": ["'😀'", "''"],
    "text": ["'t'"],
}

_MOMENTS = ["'0000-00-00'", "'2031-03-04 05:06:07.120'", "'2031-03-04'"]
_DAYS = [*_MOMENTS, "'2032-00-14'", "'0001-01-01'"]
_DATES: types.Samples = {
    "date": _DAYS,
    "date DEFAULT '2020-01-02'": _DAYS,
    "date DEFAULT '0000-00-00'": _DAYS,
    "datetime(3)": _DAYS,
    "datetime(4) DEFAULT NOW(4)": _DAYS,
    "timestamp(3)": _MOMENTS,
    "timestamp DEFAULT '2020-01-02 03:04:05'": _MOMENTS,
}

_CONVERTED = types.sampling(
    "converters",
    {
        **dict.fromkeys(("checked", "unchecked", "sink_flags"), _BOOLEANS),
        **dict.fromkeys(("doubles", "floats"), _REALS),
        "strings": _STRINGS,
        **dict.fromkeys(("nulled", "only_dates"), _DATES),
    },
)

# No NULL is stored, since Debezium takes one for a zero date. And the first row is of zero dates,
# since in a nullable column Debezium loses the first value.
_REPLACED = "".join(
    types.create_table(table, _DATES, attribute) + types.insert(table, _DATES, nulls=False)
    for table, attribute in (("replaced", "NULL"), ("replaced_required", "NOT NULL"))
)

CONVERTERS = Case(
    "converters",
    types.LENIENT + _CONVERTED.setup,
    "".join([*_CONVERTED.steps, _REPLACED]),
    {
        **_CONVERTED.config,
        "time.precision.mode": "connect",
        "decimal.handling.mode": "string",
        "column.propagate.source.type": r".*\.(checked|strings|replaced)\..*",
        "converters": "one, any, sink, narrow, some, dates, zero",
        "one.type": f"{_OLD_PACKAGE}TinyIntOneToBooleanConverter",
        "one.selector": r".*\.checked.*",
        "any.type": f"{_PACKAGE}TinyIntOneToBooleanConverter",
        "any.selector": r".*\.unchecked.*",
        "any.length.checker": False,
        "sink.type": f"{_PACKAGE}JdbcSinkDataTypesConverter",
        "sink.selector.boolean": r".*\.sink_flags\w*\.c[0124]",
        "sink.selector.real": r".*\.doubles\w*\.c\d",
        "sink.selector.string": r".*\.strings\w*\.c\d",
        "narrow.type": f"{_OLD_PACKAGE}JdbcSinkDataTypesConverter",
        "narrow.selector.real": r".*\.floats\w*\.c\d",
        "narrow.treat.real.as.double": False,
        "some.type": f"{_PACKAGE}ZeroDateFallbackConverter",
        "some.selector": r".*\.replaced.*",
        "some.fallback.date": "1000-01-01",
        "some.fallback.datetime": "1999-01-01 01:02:03",
        "some.fallback.timestamp": "1971-01-01T00:00:00.5+02:00",
        "dates.type": f"{_PACKAGE}ZeroDateFallbackConverter",
        "dates.target.types": "date",
        "zero.type": f"{_PACKAGE}ZeroDateFallbackConverter",
        "zero.selector": r".*\.nulled.*",
    },
    partitions=1,
)

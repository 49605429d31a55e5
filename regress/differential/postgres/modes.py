"""Each type that a mode affects, under each mode: alone, in arrays, unchanged and as a default."""

from dataclasses import replace

from differential.case import Case
from differential.postgres import changes, defaults, more_types, types
from differential.postgres.combining import combined
from differential.postgres.more_types import arrays_of, long_arrays, only, with_toast
from differential.postgres.types import Samples, joined, sampling
from harness.properties import Properties

# The options are independent, so each case tries one value of each.
_OPTIONS = (
    "time.precision.mode",
    "decimal.handling.mode",
    "binary.handling.mode",
    "interval.handling.mode",
    "hstore.handling.mode",
    "include.unknown.datatypes",
)
_MODES = (
    ("adaptive", "precise", "bytes", "numeric", "json", "false"),
    ("adaptive_time_microseconds", "precise", "bytes", "string", "map", "true"),
    ("connect", "double", "base64", "string", "map", "true"),
    ("isostring", "string", "hex", "numeric", "json", "true"),
    ("microseconds", "precise", "base64-url-safe", "numeric", "map", "true"),
    ("nanoseconds", "string", "base64-url-safe", "string", "json", "false"),
    ("structured", "double", "base64", "numeric", "json", "false"),
)
_MONEY_DIGITS = {"adaptive_time_microseconds": 4, "microseconds": 1, "isostring": 3, "connect": 0}

_ELEMENTS: Samples = {
    **only(types.DECIMALS, "numeric(8,2)", "numeric(60,20)", "numeric"),
    **only(types.TIMES, "date", "time", "time(3)", "timestamp", "timestamp(3)"),
    **only(types.TIMES, "timestamptz", "timestamptz(2)", "timetz"),
    **types.BINARY,
    **more_types.HSTORE,
}
_LONG: Samples = {**long_arrays(_ELEMENTS), "hstore": [f"a=>{'x' * 3000}"]}


def _far_times(mode: str) -> Samples:
    """Without those that are in the list of differences."""
    far = dict(types.TIME_EXTREMES)
    if mode == "connect":  # Python's dates end at the years 1 and 9999: see _BEYOND_AVRO.
        return only(far, "timetz", "timestamptz")
    if mode in ("isostring", "structured"):
        far |= {"time": ["23:59:59.999999"], "time(3)": ["23:59:59.999"]}
    if mode == "nanoseconds":
        far |= {name: ["1677-09-22", "2262-04-11"] for name in ("timestamp", "timestamp(3)")}
    return far


def _in_modes(config: Properties) -> Case:
    time, decimal = str(config["time.precision.mode"]), config["decimal.handling.mode"]
    scalars = joined(
        *(types.DECIMALS, types.SPECIAL_DECIMALS, types.BINARY, more_types.HSTORE),
        *(types.TIMES, _far_times(time), types.INTERVALS),
        *(types.ENUMS_AND_DOMAINS, types.UNKNOWN),
        types.LARGE_SCALE if decimal != "precise" else {},
        # Debezium reads the scale -2 as 2046, which only a double hides.
        types.NEGATIVE_SCALE if decimal == "double" else {},
    )
    arrays = {**arrays_of(_ELEMENTS), **more_types.USER_ARRAYS}
    parts = [
        # Debezium stops on the filler of a required timestamp in nanoseconds.
        sampling("scalars", scalars, filler=time != "nanoseconds"),
        with_toast(sampling("arrays", arrays), _LONG),
        defaults.LITERALS,
        defaults.FUNCTIONS,
    ]
    money = {"money.fraction.digits": _MONEY_DIGITS[time]} if time in _MONEY_DIGITS else {}
    return combined(f"modes_{time}", parts, {**config, **money}, more_types.SETUP)


# Avro's decimal wants a scale from 0 to the precision, and its unions a finite default.
_BEYOND_AVRO = combined(
    "modes_beyond_avro",
    [
        replace(sampling("scalars", {**types.LARGE_SCALE, **types.TIME_EXTREMES}), avro=False),
        defaults.defaulting("not_finite", "real DEFAULT 'NaN'", "float8 DEFAULT '-Infinity'"),
    ],
    {"time.precision.mode": "connect"},
)

_ROWCAST_DEFAULTS = combined(
    "rowcast_defaults",
    [changes.ROWS, changes.TRUNCATES, defaults.LITERALS, sampling("unknown", types.UNKNOWN)],
    setup=types.USER_TYPES,
)

CASES = [
    *(_in_modes(dict(zip(_OPTIONS, modes, strict=True))) for modes in _MODES),
    _BEYOND_AVRO,
    replace(_ROWCAST_DEFAULTS, rowcast_defaults=True),
]

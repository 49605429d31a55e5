"""Makers of random values, as the text that PostgreSQL takes in."""

import datetime
import json
import math
import struct
from collections.abc import Callable, Iterable
from random import Random

Maker = Callable[[Random], str]

_ALPHABETS = ("abcXYZ019 _", "\"'\\,{}()[]:;=>%\t\n\x01\x7f ", "éßЖ語\u2028\uffff🚢\U0010ffff")


def one_of(*texts: str) -> Maker:
    return lambda chance: chance.choice(texts)


def either(*makers: Maker) -> Maker:
    return lambda chance: chance.choice(makers)(chance)


def pattern(template: str, *makers: Maker) -> Maker:
    return lambda chance: template.format(*(make(chance) for make in makers))


def several(make: Maker, least: int, most: int, separator: str = ",") -> Maker:
    return lambda chance: separator.join(make(chance) for _ in range(chance.randint(least, most)))


def between(low: int, high: int) -> Maker:
    """Favours the ends, and numbers of every length."""

    def make(chance: Random) -> str:
        anywhere = chance.randint(low, high)
        shortened = anywhere >> chance.randint(0, anywhere.bit_length())
        return str(chance.choice([low, high, anywhere, anywhere, max(low, min(high, shortened))]))

    return make


def integer(bits: int) -> Maker:
    return between(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def decimal(digits: int, least_scale: int, most_scale: int) -> Maker:
    return pattern(
        "{}e{}", between(1 - 10**digits, 10**digits - 1), between(-most_scale, -least_scale)
    )


def finite(layout: str) -> Maker:
    """Any bits that are a number in this layout of the struct module."""

    def make(chance: Random) -> str:
        [number] = struct.unpack(layout, chance.randbytes(struct.calcsize(layout)))
        return repr(number if math.isfinite(number) else -0.0)

    return make


def real(layout: str) -> Maker:
    return either(finite(layout), decimal(4, 0, 6), one_of("NaN", "Infinity", "-Infinity", "-0"))


def characters(alphabet: str, least: int, most: int) -> Maker:
    return several(one_of(*alphabet), least, most, "")


def hex_digits(count: int) -> Maker:
    return characters("0123456789abcdef", count, count)


def text(most: int = 20) -> Maker:
    alphabets = (*_ALPHABETS, "".join(_ALPHABETS))
    return either(*(characters(letters, 0, most) for letters in alphabets), one_of("NULL"[:most]))


def quoted(element: str) -> str:
    """As a part of an array, a row or an hstore."""
    return '"' + element.replace("\\", "\\\\").replace('"', '\\"') + '"'


def in_quotes(make: Maker) -> Maker:
    return lambda chance: quoted(make(chance))


def array_of(elements: Iterable[str | None], delimiter: str) -> str:
    return "{" + delimiter.join("NULL" if e is None else quoted(e) for e in elements) + "}"


def document(chance: Random) -> str:
    def value(depth: int) -> object:
        count = range(chance.randint(0, 3))
        match chance.randrange(5 if depth else 3):
            case 0:
                return chance.choice([None, True, False, 1.5, -(10**30)])
            case 1 | 2:
                return text()(chance)
            case 3:
                return [value(depth - 1) for _ in count]
        return {text()(chance): value(depth - 1) for _ in count}

    return json.dumps(value(3), ensure_ascii=chance.random() < 0.5)


def day(chance: Random) -> str:
    """Within Python's years, whatever the time zone."""
    return str(datetime.date.fromordinal(int(between(400, 3_651_000)(chance))))


def clock(chance: Random) -> str:
    """Short of what would round up to 24:00."""
    micros = int(between(0, 86_399_499_999)(chance))
    return str((datetime.datetime.min + datetime.timedelta(microseconds=micros)).time())


def range_of(make: Maker, order: Callable[[str], object] = str) -> Maker:
    def bounded(chance: Random) -> str:
        low, high = sorted((make(chance), make(chance)), key=order)
        return f"{chance.choice('[(')}{chance.choice([low, low, ''])},{high}{chance.choice(')]')}"

    return either(bounded, bounded, one_of("empty", "(,)"))

"""Bringing a value from JSON and from Avro to one form that can be compared."""

import base64
import math
import struct
from collections.abc import Callable
from decimal import Decimal
from typing import Any


def unchanged(value: Any) -> Any:
    return value


def binary(value: str | bytes) -> bytes:
    return base64.b64decode(value) if isinstance(value, str) else value


def scaled(unscaled: str | bytes, scale: int) -> Decimal:
    return Decimal(f"{int.from_bytes(binary(unscaled), signed=True)}e{-scale}")


def fixed_scale(scale: int) -> Callable[[Any], Decimal]:
    return lambda value: value if isinstance(value, Decimal) else scaled(value, scale)


def float_bits(layout: str) -> Callable[[Any], str | bytes]:
    return lambda value: "NaN" if math.isnan(float(value)) else struct.pack(layout, float(value))

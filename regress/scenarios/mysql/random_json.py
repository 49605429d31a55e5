"""Random JSON documents, and the paths into them."""

import json
from collections.abc import Iterator
from random import Random
from typing import Any

KEYS = ["a", "b", "aa", "", "a b", "a.b", '"', "\\", "é", "😀", "$", "*", "[0]", "7", "\n", "last"]
SCALARS = [None, True, False, 0, -1, 0.1, -1e300, 5e-324, "", 'q"\\\n\0\x1f', "é😀", "p" * 300]
SCALARS += [sign * 2**bits + step for bits in (15, 31, 62) for sign in (1, -1) for step in (-1, 0)]
SCALARS += [-(2**63), 2**64 - 1]


def document(chance: Random, depth: int = 3) -> Any:
    shape = chance.randrange(3) if depth else 0
    size = chance.randrange(5)
    if shape == 1:
        return [document(chance, depth - 1) for _ in range(size)]
    if shape == 2:
        return {key: document(chance, depth - 1) for key in chance.sample(KEYS, size)}
    # Past 64 kB a document has wider offsets.
    return "L" * 70_000 if chance.random() < 0.01 else chance.choice(SCALARS)


def paths(value: Any, path: str = "$") -> Iterator[str]:
    """To each member, and to some that are missing."""
    if isinstance(value, dict):
        steps = {f".{json.dumps(k, ensure_ascii=False)}": v for k, v in {"b": 0, **value}.items()}
    elif isinstance(value, list):
        steps = {f"[{i}]": item for i, item in enumerate(value)} | {"[last]": 0, "[9]": 0}
    else:
        return
    for step, member in steps.items():
        yield path + step
        yield from paths(member, path + step)

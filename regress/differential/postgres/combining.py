"""Running several cases as one, since starting the readers takes most of a run's time."""

from collections.abc import Sequence
from itertools import zip_longest

from differential.case import Case
from harness.properties import Properties


def combined(
    name: str, parts: Sequence[Case], config: Properties | None = None, setup: str = ""
) -> Case:
    """Each part has a schema of its own. setup makes the types that they share."""

    def inside(part: Case, script: str) -> str:
        return f"SET search_path = {part.name}, public; {script};"

    steps = zip_longest(*([inside(p, step) for step in p.steps] for p in parts), fillvalue="")
    return Case(
        name,
        f"{setup};" + "".join(f"CREATE SCHEMA {p.name}; {inside(p, p.setup)}" for p in parts),
        ["".join(step) for step in steps],
        config or {},
        partitions=min(part.partitions for part in parts),
        avro=all(part.avro for part in parts),
    )

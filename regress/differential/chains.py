"""Writes chains of transforms as properties."""

from dataclasses import dataclass, field

from harness.properties import Properties

Value = str | int | bool

_KAFKA = "org.apache.kafka.connect.transforms."
_OF_DEBEZIUM = ("ExtractNewRecordState", "ByLogical", "ToLogical", "outbox.", "TimezoneConverter")


@dataclass(frozen=True)
class Step:
    kind: str
    options: Properties = field(default_factory=dict)
    # A predicate's class, and its one option if it has one.
    predicate: tuple[str, ...] = ()
    negate: bool = False


def step(kind: str, options: Properties | None = None, **simple: Value) -> Step:
    return Step(kind, {**(options or {}), **simple})


def on(table: str, *steps: Step) -> list[Step]:
    """Only for the topics that end in this pattern, so that one connector tries several chains."""
    return [Step(s.kind, s.options, ("TopicNameMatches", "pattern", f".*{table}")) for s in steps]


def when(predicate: tuple[str, ...], only: Step, *, negate: bool = False) -> Step:
    return Step(only.kind, only.options, predicate, negate)


def chain(*steps: Step) -> Properties:
    predicates = list(dict.fromkeys(s.predicate for s in steps if s.predicate))
    config: dict[str, Value] = {"transforms": ",".join(f"t{n}" for n in range(len(steps)))}
    for number, each in enumerate(steps):
        package = "io.debezium.transforms." if each.kind.startswith(_OF_DEBEZIUM) else _KAFKA
        options = {"type": package + each.kind, **each.options}
        if each.predicate:
            options |= {"predicate": f"p{predicates.index(each.predicate)}", "negate": each.negate}
        config |= {f"transforms.t{number}.{name}": value for name, value in options.items()}
    if predicates:
        config["predicates"] = ",".join(f"p{n}" for n in range(len(predicates)))
    for number, (kind, *option) in enumerate(predicates):
        config[f"predicates.p{number}.type"] = f"{_KAFKA}predicates.{kind}"
        if option:
            config[f"predicates.p{number}.{option[0]}"] = option[1]
    return config


def unwrap(mode: str, options: Properties | None = None) -> Step:
    return step(
        "ExtractNewRecordState", {"delete.tombstone.handling.mode": mode, **(options or {})}
    )


TOMBSTONE = ("RecordIsTombstone",)

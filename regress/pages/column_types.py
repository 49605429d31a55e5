"""docs/types.md, from what the programs send for a row of every type, under each mode."""

import contextlib
import itertools
import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from harness.mysql import BinlogServer
from harness.paths import ROOT, built
from harness.postgres import Postgres
from harness.relay import Relay
from harness.source import Source
from pages import type_examples
from pages.markdown import filled, table
from pages.type_examples import Examples

PAGE = ROOT / "docs/types.md"

_MODE = re.compile(
    r"^((?:decimal|binary|interval|hstore|bigint\.unsigned)\.handling\.mode|time\.precision\.mode)"
    r"  `(\w+)`\n.* Values: (.*)$",
    re.MULTILINE,
)
# MySQL's TIME does not fit it.
_REFUSED = {("rowcast-mysql", "time.precision.mode=adaptive")}
_DEFAULT = "schemas.enable=true"

# The cells of a row: the SQL value, the schema, and the value in JSON.
Shown = tuple[str, str, str]


def text(server_named: Callable[[str], Postgres | BinlogServer]) -> str:
    databases = {"postgresql": type_examples.POSTGRESQL, "mysql": type_examples.MYSQL}
    return filled(PAGE, {name: _tables(by, server_named) for name, by in databases.items()})


def _tables(
    by_server: Mapping[str, Examples], server_named: Callable[[str], Postgres | BinlogServer]
) -> str:
    by_setting: dict[str, dict[str, Shown]] = defaultdict(dict)
    for number, (server, examples) in enumerate(by_server.items()):
        with server_named(server).temporary_database() as source:
            source.execute(type_examples.SETUP.get(server, ""))
            # No mode affects the types that only the other servers have.
            settings = [_DEFAULT, *(_other_modes(source.program) if number == 0 else ())]
            for setting, shown in zip(settings, _run(source, examples, settings), strict=True):
                by_setting[setting] |= shown

    usual = by_setting.pop(_DEFAULT)
    parts = [table(("Type", "Example", "Schema", "Value"), _rows(usual))]
    for option, group in itertools.groupby(by_setting, lambda setting: setting.partition("=")[0]):
        rows = [
            (f"`{setting.partition('=')[2]}`", types, schema, value)
            for setting in group
            for types, _, schema, value in _rows(
                {name: cells for name, cells in by_setting[setting].items() if cells != usual[name]}
            )
        ]
        parts += [f"### `{option}`\n", table(("Mode", "Type", "Schema", "Value"), rows)]
    return "\n".join(parts)


def _other_modes(program: str) -> list[str]:
    described = subprocess.check_output([built(program), "help", ".mode"], text=True)
    return [
        f"{option}={mode}"
        for option, default, modes in _MODE.findall(described)
        for mode in re.findall(r"`(.*?)`", modes)
        if mode != default and (program, f"{option}={mode}") not in _REFUSED
    ]


def _run(source: Source, examples: Examples, settings: list[str]) -> Iterator[dict[str, Shown]]:
    columns = ", ".join(f"c{number} {name}" for number, name in enumerate(examples))
    source.execute(f"CREATE TABLE examples ({columns});")
    with contextlib.ExitStack() as stack:
        relays = [
            stack.enter_context(Relay(source.program, source.connector_config(f"types{number}")))
            for number in range(len(settings))
        ]
        for relay in relays:
            relay.catch_up_as_json()
        source.execute(f"INSERT INTO examples VALUES ({', '.join(examples.values())});")
        for relay, setting in zip(relays, settings, strict=True):
            [record] = relay.catch_up_as_json("--set", _DEFAULT, "--set", setting)
            fields = record["value"]["schema"]["fields"][0]["fields"]
            values = record["value"]["payload"]["after"].values()
            yield {
                name: (f"`{example}`", _schema(field), f"`{_value(value)}`")
                for (name, example), field, value in zip(
                    examples.items(), fields, values, strict=True
                )
            }


def _rows(shown: Mapping[str, Shown]) -> list[tuple[str, str, str, str]]:
    """Types that come out alike share a row."""
    names: dict[Shown, list[str]] = defaultdict(list)
    for name, cells in shown.items():
        names[cells].append(f"`{name}`")
    return [(", ".join(alike), *cells) for cells, alike in names.items()]


def _schema(schema: Any) -> str:
    inner = schema.get("items") or schema.get("values")
    kind = f"{schema['type']} of {_schema(inner)}" if inner else schema["type"]
    name = schema.get("name", "").removeprefix("io.debezium.").removeprefix("org.apache.kafka.")
    return f"{kind} `{name}`" if name else str(kind)


def _value(value: Any) -> str:
    return re.sub(r'("wkb":"[^"]{4})[^"]*', r"\1…", json.dumps(value, separators=(",", ":")))

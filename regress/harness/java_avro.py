"""Avro's Java library, which most consumers use, as the judge of every schema that tests meet."""

import contextlib
import itertools
import json
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.java import java
from harness.registry import RefusalError, Registry

# Judged together at the end of the session, since a JVM takes seconds to start.
noted: set[str] = set()


def note(schema: Any) -> None:
    noted.add(json.dumps(schema))


def note_registered(registry: Registry) -> None:
    with contextlib.suppress(RefusalError):
        for schema_id in itertools.count(1):
            note(registry.schema(schema_id))


def refusals(schemas: Iterable[str]) -> list[str]:
    return _run("ParseSchemas.java", [], "\n".join(schemas))


def read_containers(files: Iterable[Path]) -> list[Any]:
    """Their datums. Bytes come as text in Latin-1."""
    return [json.loads(line) for line in _run("ReadContainers.java", map(str, files), "")]


def _run(program: str, arguments: Iterable[str], stdin: str) -> list[str]:
    # org.apache.avro:avro comes with Apicurio's converter.
    command = java(str(Path(__file__).with_name(program)), jars="plugins/apicurio")
    done = subprocess.run(
        [*command, *arguments], input=stdin, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise ChildProcessError(f"{program}: {done.stderr}")
    return done.stdout.splitlines()

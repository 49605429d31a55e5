"""The cases for PostgreSQL."""

from differential import snapshots, transforms
from differential.postgres import (
    changes,
    columns,
    defaults,
    modes,
    more_types,
    names,
    record_kinds,
    schema_changes,
    selection,
)

CASES = [
    *changes.CASES,
    *selection.CASES,
    *schema_changes.CASES,
    *names.CASES,
    *defaults.CASES,
    *modes.CASES,
    *more_types.CASES,
    *columns.CASES,
    *record_kinds.CASES,
    snapshots.SNAPSHOT,
    *transforms.ON_POSTGRES,
]

CASES_18 = [*more_types.CASES_18]

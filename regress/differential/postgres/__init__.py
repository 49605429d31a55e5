"""The cases for PostgreSQL."""

from differential.postgres import changes, defaults, names, schema_changes, selection, types

CASES = [
    *changes.CASES,
    *selection.CASES,
    *schema_changes.CASES,
    *names.CASES,
    *defaults.CASES,
    *types.CASES,
]

"""docs/differences.md, from the list that the differential tests run."""

from differential.known import DIFFERENCES
from harness.paths import ROOT
from pages.markdown import filled, table

PAGE = ROOT / "docs/differences.md"


def text() -> str:
    tables = {
        name: table(
            ("Property" if name == "defaults" else "Case", "Debezium", "Rowcast"),
            ((entry.case, entry.debezium, entry.rowcast) for entry in entries),
        )
        for name, entries in DIFFERENCES.items()
    }
    return filled(PAGE, tables)

"""Filling a page's generated tables, and leaving its prose alone."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"

    return line(heading) + "|---" * len(heading) + "|\n" + "".join(map(line, rows))


def filled(page: Path, parts: Mapping[str, str]) -> str:
    """The page, with each part between `<!-- make docs: NAME -->` and `<!-- end -->`."""
    text = page.read_text()
    for name, part in parts.items():
        place = re.search(rf"<!-- make docs: {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)
        if not place:
            raise LookupError(f"{page} has no place for {name}")
        text = f"{text[: place.start(1)]}\n{part}\n{text[place.end(1) :]}"
    return text

"""The reference page is the program's own."""

import subprocess

from harness.paths import ROOT, built


def test_the_properties_page_is_current():
    printed = subprocess.check_output([built("rowcast-pg"), "help", "properties"], text=True)
    assert (ROOT / "docs/properties.md").read_text() == printed, "run `make docs`"

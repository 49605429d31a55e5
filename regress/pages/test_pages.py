"""The generated pages are current."""

from pages import column_types, differences


def test_the_page_of_differences_is_current():
    assert differences.PAGE.read_text() == differences.text(), "run `make docs`"


def test_the_page_of_types_is_current(request):
    written = column_types.text(request.getfixturevalue)
    assert column_types.PAGE.read_text() == written, "run `make docs`"

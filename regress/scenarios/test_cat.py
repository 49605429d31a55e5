"""`cat` turns frames into lines, and tells a torn message from damage."""

import random

import pytest

from harness.paths import built
from harness.process import Process
from harness.relay import cat, json_lines
from scenarios.events import as_records, column, rows, without_clocks
from scenarios.frames import message_offsets
from scenarios.runs import (
    BAD_CONFIG,
    NEEDS_A_PERSON,
    OTHER_FAILURE,
    assert_stops,
    catch_up,
    printed,
)

SALES = """
    CREATE TABLE sales (id int PRIMARY KEY, price decimal(6,2), day date, hour time(6), note text);
    INSERT INTO sales VALUES (1, -12.50, '2031-04-09', '05:17:00.25', 'Rowcast "ü"');
    INSERT INTO sales (id) VALUES (2);
    UPDATE sales SET id = 3 WHERE id = 2;
    TRUNCATE TABLE sales;
"""


@pytest.fixture
def frames(source, relay):
    catch_up(relay)
    source.execute(SALES)
    return relay.catch_up("--output", "-").stdout


@pytest.fixture
def cat_files(source, tmp_path):
    def run(*contents):
        paths = [tmp_path / f"part{number}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        output = tmp_path / "lines"
        output.write_bytes(b"")
        return Process([built(source.program), "cat", *paths], tmp_path / "log", output=output)

    return run


def test_cat_prints_the_lines_of_the_json_format(source, make_relay, name, request):
    direct = make_relay(source, {"slot.name": f"{name}_json"})
    catch_up(direct)
    lines = json_lines(cat(source.program, request.getfixturevalue("frames")))
    assert column(as_records(lines)) == [1, 2, 3]
    assert without_clocks(as_records(lines)) == without_clocks(catch_up(direct))


def test_readable_shows_values_as_people_write_them(source, frames):
    lines = cat(source.program, frames, "--readable")
    assert rows(as_records(json_lines(lines)))[0] == {
        "id": 1,
        "price": -12.5,
        "day": "2031-04-09",
        "hour": "05:17:00.25",
        "note": 'Rowcast "ü"',
    }
    assert b"-12.50" in lines


def test_well_known_values_are_debeziums_and_read_as_they_were_typed(database, make_relay, name):
    direct, framed = make_relay(database), make_relay(database, {"slot.name": f"{name}_frames"})
    for relay in direct, framed:
        catch_up(relay)
    database.execute("""
        CREATE TABLE known (m money, n numeric, d date, t time);
        INSERT INTO known VALUES (3.14, 1.23456789, '2020-01-06', '06:18:21');
    """)
    sent = {"m": "ATo=", "n": {"scale": 8, "value": "B1vNFQ=="}, "d": 18267, "t": 22701000000}
    frames = framed.catch_up("--output", "-").stdout
    assert rows(catch_up(direct)) == [sent]
    assert rows(as_records(json_lines(cat(database.program, frames)))) == [sent]
    readable = cat(database.program, frames, "--readable")
    assert b'{"m":3.14,"n":1.23456789,"d":"2020-01-06","t":"06:18:21"}' in readable


def test_a_capture_may_be_split_over_files(frames, cat_files):
    split = message_offsets(frames)[1]
    whole = cat_files(frames).succeed().stdout
    assert whole
    assert cat_files(frames[:split], frames[split:]).succeed().stdout == whole


def test_a_torn_message_is_passed_over_when_a_new_capture_follows(source, frames):
    starts = message_offsets(frames)
    in_headers = [start + step for start in starts[:2] for step in range(1, 20)]
    before_ends = [start - step for start in starts[1:] for step in (2, 3, 8)]
    anywhere = random.Random(1).sample(range(1, len(frames) - 1), 40)
    whole = cat(source.program, frames)
    for cut in in_headers + before_ends + anywhere:
        intact = frames[: max(start for start in starts if start <= cut)]
        expected = cat(source.program, intact) + whole
        assert cat(source.program, frames[:cut] + frames) == expected, f"cut at {cut}"


def test_a_capture_that_ends_inside_a_message_fails_after_the_whole_ones(frames, cat_files):
    second = message_offsets(frames)[1]
    process = assert_stops(cat_files(frames[: second + 30]), OTHER_FAILURE, f"byte {second}")
    assert column(printed(process)) == [1]


def test_a_flipped_bit_is_damage_wherever_it_is(frames, cat_files):
    _, second, third, *_ = message_offsets(frames)
    for offset in [*range(second, second + 16), *range(second + 16, third - 1, 9)]:
        damaged = bytearray(frames)
        damaged[offset] ^= 0x10
        process = assert_stops(cat_files(damaged), NEEDS_A_PERSON, f"damaged at byte {second}")
        assert column(printed(process)) == [1]


@pytest.mark.parametrize(
    ("content", "phrase"), [(b'{"topic": "a"}\n', "JSON lines"), (b"BEGIN 731\n", "does not hold")]
)
def test_other_input_is_named(cat_files, content, phrase):
    assert_stops(cat_files(content), BAD_CONFIG, phrase)

"""What a person sees while a snapshot runs."""

import contextlib
import json
import os
import pty
import re
import subprocess
import time

import pytest

from harness.properties import as_strings
from scenarios.runs import JSON_OUTPUT

ROWS = 50_000
PACE = r"(\d+)%, (\d+) rows/s, (\d+):(\d\d):(\d\d) left"
CLEAR, WRAP_OFF, WRAP_ON, ONE_UP = "\033[J", "\033[?7l", "\033[?7h", "\033[1A"


@pytest.fixture
def watch(source, relay, tmp_path):
    """Takes records slowly until the log shows the pace `count` times, and returns the log."""
    source.execute(f"CREATE TABLE bales AS SELECT generate_series(1, {ROWS}) n; ANALYZE bales")
    config = tmp_path / "config.json"
    config.write_text(json.dumps(as_strings({**relay.config, "snapshot.mode": "initial_only"})))

    def run(open_log, count):
        screen, stderr = open_log()
        os.set_blocking(screen, False)
        env = {**os.environ, "TERM": "xterm", "XDG_STATE_HOME": str(tmp_path)}
        command = [relay.program, "run", config, *JSON_OUTPUT]
        log = ""
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, env=env) as process:
            while True:
                is_over = not process.stdout.read(1 << 16) and process.poll() is not None
                with contextlib.suppress(BlockingIOError):
                    while True:
                        log += os.read(screen, 1 << 16).decode()
                if is_over:
                    break
                if len(re.findall(PACE, log)) < count:
                    time.sleep(0.05)
        os.close(screen)
        os.close(stderr)
        assert process.returncode == 0, log
        return log

    return run


def assert_pace_adds_up(percent, rate, hours, minutes, seconds):
    left = (hours * 60 + minutes) * 60 + seconds
    assert (99 - percent) * ROWS // 100 // rate <= left <= (101 - percent) * ROWS / 100 / rate


def test_a_terminal_shows_a_bar_that_is_drawn_over(watch):
    *_, log = watch(pty.openpty, 3).split("streaming from")
    _, *bars, end = log.split(CLEAR)
    assert re.fullmatch(rf".*: snapshot: read {ROWS} rows of 1 table in \S+ s\r\n", end)
    assert all(bar.startswith(WRAP_OFF) and bar.endswith(f"\r\n{WRAP_ON}{ONE_UP}") for bar in bars)
    shown = [re.search(rf"bales +\[([# ]{{20}})\] {PACE}", bar).groups() for bar in bars[:3]]
    assert int(shown[0][1]) < int(shown[2][1])
    for marks, *pace in shown:
        assert abs(marks.count("#") * 5 - int(pace[0])) <= 5
        assert_pace_adds_up(*map(int, pace))


@pytest.mark.long
def test_a_log_gets_a_line_now_and_then(watch):
    log = watch(os.pipe, 1)
    line = rf"snapshot: 0 of 1 tables done, (\d+) rows; public.bales {PACE}\n"
    rows, *pace = map(int, re.search(line, log).groups())
    assert abs(rows * 100 / ROWS - pace[0]) <= 0.5
    assert_pace_adds_up(*pace)
    assert "\033" not in log

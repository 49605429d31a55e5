"""The position moves only past what standard output took."""

import json
import os
import subprocess

from harness.properties import as_strings
from scenarios.events import column
from scenarios.runs import JSON_OUTPUT, OTHER_FAILURE, catch_up


def test_rows_that_a_closed_pipe_refused_come_again(source, relay, tmp_path):
    relay.config["offset.storage.file.filename"] = str(tmp_path / "position.json")
    catch_up(relay)
    source.execute("CREATE TABLE notes (id int PRIMARY KEY); INSERT INTO notes VALUES (1)")
    config = tmp_path / "config.json"
    config.write_text(json.dumps(as_strings(relay.config)))
    command = [relay.program, "run", config, "--until-caught-up", *JSON_OUTPUT]
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    with os.fdopen(writing_end) as pipe:
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, check=False)
    assert done.returncode == OTHER_FAILURE, done.stderr
    assert column(catch_up(relay)) == [1]

"""Runs sql/*.sql under pg_regress, which compares the output with expected/*.out."""

import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SETUP = "setup"
SCRIPTS = sorted(path.stem for path in (HERE / "sql").glob("*.sql") if path.stem != SETUP)


@pytest.mark.parametrize("script", SCRIPTS)
def test_pg_regress(any_database, tmp_path, script):
    pgxs = subprocess.check_output([any_database.bindir / "pg_config", "--pgxs"], text=True)
    command = [
        Path(pgxs.strip()).parents[1] / "test/regress/pg_regress",
        "--use-existing",
        "--encoding=UTF8",
        f"--bindir={any_database.bindir}",
        f"--dbname={any_database.name}",
        f"--inputdir={HERE}",
        f"--outputdir={tmp_path}",
        SETUP,
        script,
    ]
    done = subprocess.run(
        command,
        env=os.environ | any_database.env,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    differences = tmp_path / "regression.diffs"
    assert done.returncode == 0, differences.read_text() if differences.exists() else done.stdout

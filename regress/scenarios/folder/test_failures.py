"""Whatever fails, each change is in the files once."""

import contextlib
import random
import resource
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.topics import Record
from scenarios.delivery.sessions import end_sessions, insert_ids
from scenarios.folder.output import BEADS, Output, read_file
from scenarios.load import assert_counted_in_order, counting_up
from scenarios.on_demand.asking import on_both
from scenarios.runs import NEEDS_A_PERSON, assert_stops, frozen

EAGERLY = {"offset.flush.interval.ms": 0, "file.roll.bytes": 100_000}


@contextlib.contextmanager
def watched(out, topic_end):
    """Each file must be final when it is first seen, and come after all that were seen before."""
    seen = {}
    done = threading.Event()

    def watch():
        while not done.wait(0.002):
            # A listing may miss a file that appears during it, but not one older than its last.
            newest = out.files(topic_end)[-1:]
            for path in out.files(topic_end):
                if path not in seen and [path] <= newest:
                    assert not seen or path > max(seen)
                    seen[path] = path.read_bytes()

    with ThreadPoolExecutor() as pool:
        watcher = pool.submit(watch)
        try:
            yield
        finally:
            done.set()
        watcher.result()
    assert seen
    assert all(path.read_bytes() == content for path, content in seen.items())


def kill_after_files(run, out, count, chance, topic_end="beads"):
    goal = len(out.files(topic_end)) + count
    while run.running and len(out.files(topic_end)) < goal:
        time.sleep(0.001)
    assert not run.status, run.stderr
    time.sleep(chance.random() / 100)
    run.kill()


def assert_counted_once(source, out):
    values = out.values("counters")
    assert_counted_in_order(source, [Record("", 0, None, value, ()) for value in values])
    assert len(values) == source.value("SELECT sum(n + 1) FROM counters")


@on_both
@pytest.mark.parametrize("kills", [6, pytest.param(60, marks=pytest.mark.long)])
def test_kills_under_load(source, relay, out, kills):
    relay.config |= {**EAGERLY, "file.roll.bytes": 20_000, "file.roll.ms": 30}
    relay.catch_up(*out.flags)
    chance = random.Random(kills)
    with watched(out, "counters"), counting_up(source):
        for _ in range(kills):
            run = relay.launch(*out.flags, "--format", chance.choice(["avro", "json"]))
            kill_after_files(run, out, chance.randint(0, 4), chance, "counters")
    relay.catch_up(*out.flags)
    assert_counted_once(source, out)


@on_both
def test_kills_inside_one_transaction(source, relay, out):
    relay.config |= EAGERLY
    source.execute(BEADS)
    relay.catch_up(*out.flags)
    source.execute(insert_ids(source, "beads", 40_000))
    chance = random.Random(1)
    with watched(out, "beads"):
        kill_after_files(relay.launch("--until-caught-up", *out.flags), out, 1, chance)
        for _ in range(3):
            kill_after_files(relay.launch("--until-caught-up", *out.flags), out, 3, chance)
        relay.catch_up(*out.flags)
    assert out.ids() == list(range(1, 40_001))


@on_both
@pytest.mark.parametrize("threads", [pytest.param(1, marks=pytest.mark.long), 4])
def test_kills_during_a_snapshot(source, relay, out, threads):
    # Either way the table has three parts.
    is_mysql = source.program == "rowcast-mysql"
    count, sparse = (120_000, "") if is_mysql else (110_000, "WITH (fillfactor = 10)")
    source.execute(f"""
        CREATE TABLE beads (id int PRIMARY KEY) {sparse}; {insert_ids(source, "beads", count)}
        ANALYZE {"TABLE" if is_mysql else ""} beads;
    """)
    relay.config |= {**EAGERLY, "snapshot.mode": "initial", "snapshot.max.threads": threads}
    chance = random.Random(threads)
    for files in (0, 1, 1):
        run = relay.launch("--until-caught-up", *out.flags)
        run.wait_until(lambda r=run: "to read" in r.stderr or not r.running, "the snapshot")
        kill_after_files(run, out, files, chance)
    relay.catch_up(*out.flags)
    assert sorted(out.ids()) == list(range(1, count + 1))


@on_both
def test_a_frozen_instance_cannot_touch_its_successors_files(source, relay, out):
    source.execute(BEADS)
    old = relay.start(*out.flags)
    source.execute("INSERT INTO beads (id) VALUES (1)")
    old.wait_until(out.has_stored, "row 1")
    # It may be frozen with any of its files open.
    with frozen(old.pid), contextlib.ExitStack() as held:
        descriptors = [held.enter_context(path.open("ab", 0)) for path in out.drafts()]
        source.execute("INSERT INTO beads (id) VALUES (2)")
        end_sessions(source, relay)
        for descriptor in descriptors:
            descriptor.write(b"before the takeover")
        new = relay.start(*out.flags)
        for descriptor in descriptors:
            descriptor.write(b"after it")
    old.wait_for_log("standing by")
    source.execute("INSERT INTO beads (id) VALUES (3)")
    assert old.stop() == 0
    assert new.stop() == 0
    assert new.stderr.count("streaming from") == 1
    relay.catch_up(*out.flags)
    assert out.ids() == [1, 2, 3]


@on_both
@pytest.mark.parametrize("rounds", [2, pytest.param(15, marks=pytest.mark.long)])
def test_two_instances_are_frozen_in_turn_under_load(source, relay, out, rounds):
    relay.config |= {**EAGERLY, "file.roll.bytes": 20_000, "file.roll.ms": 30}
    active = relay.start(*out.flags)
    standby = relay.launch(*out.flags)
    with watched(out, "counters"), counting_up(source):
        for _ in range(rounds):
            goal = len(out.files("counters")) + 2
            active.wait_until(lambda g=goal: len(out.files("counters")) > g, "files")
            starts = standby.stderr.count("streaming from")
            with frozen(active.pid):
                end_sessions(source, relay)
                standby.wait_until(
                    lambda s=standby, n=starts: s.stderr.count("streaming from") > n, "a takeover"
                )
            active, standby = standby, active
    standby.stop()
    active.stop()
    relay.catch_up(*out.flags)
    assert_counted_once(source, out)


@on_both
def test_a_write_that_fails_half_way_is_done_again(source, relay, out):
    relay.config["offset.flush.interval.ms"] = 0
    source.execute(BEADS)
    run = relay.start(*out.flags)
    source.execute("INSERT INTO beads (id) VALUES (1)")
    run.wait_until(out.has_stored, "row 1")
    resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))
    source.execute(insert_ids(source, "beads", 2000, 1))
    run.wait_until(lambda: run.stderr.count("File too large") > 1, "two failures")
    assert out.ids()[0] == 1
    resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert run.stop() == 0
    relay.catch_up(*out.flags)
    assert out.ids() == list(range(1, 2002))


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", tmp_path], check=False
    ).returncode:
        pytest.skip("mounting a small disk takes root")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@on_both
def test_a_full_disk_holds_the_run_until_a_reader_makes_room(source, relay, small_disk):
    """No file is old or large enough to end, so all that fills the disk is still unpublished."""
    relay.config["offset.flush.interval.ms"] = 0
    out = Output(small_disk)
    source.execute(BEADS)
    run = relay.start(*out.flags)
    count = 50_000
    source.execute("".join(insert_ids(source, "beads", 2500, at) for at in range(0, count, 2500)))
    run.wait_for_log("No space left on device")
    taken = []

    def take_files():
        for path in out.files():
            taken.extend(value["after"]["id"] for value in read_file(path))
            path.unlink()
        return taken[-1:] == [count]

    # A new table's file shows in the state once all that came before is stored.
    source.execute("CREATE TABLE last (id int PRIMARY KEY); INSERT INTO last VALUES (1)")
    run.wait_until(lambda: take_files() or out.has_stored("last"), "the rest")
    assert run.stop() == 0
    take_files()
    assert taken == list(range(1, count + 1))


def test_a_killed_runs_files_need_room_for_only_one_copy(source, relay, small_disk):
    out = Output(small_disk)
    tables = [f"t{number}_beads" for number in range(6)]
    source.execute("".join(BEADS.replace("beads", table) for table in [*tables, "last"]))
    run = relay.start(*out.flags)
    source.execute("".join(insert_ids(source, table, 1500) for table in [*tables, "last"]))
    run.wait_until(lambda: out.has_stored("last"), "a checkpoint")
    run.kill()
    assert shutil.disk_usage(small_disk).free < sum(path.stat().st_size for path in out.drafts())
    relay.catch_up(*out.flags)
    assert out.ids() == list(range(1, 1501)) * len(tables)


def test_a_folder_that_vanishes_stops_the_run(source, relay, out):
    source.execute(BEADS)
    run = relay.start(*out.flags)
    away = out.path.rename(relay.folder / "away")
    source.execute("INSERT INTO beads VALUES (1)")
    assert_stops(run, NEEDS_A_PERSON, "is gone")
    assert not out.path.exists()
    away.rename(out.path)
    relay.catch_up(*out.flags)
    assert out.ids() == [1]


def test_a_stored_file_that_was_shortened_is_not_published(source, relay, out):
    source.execute(BEADS)
    run = relay.start(*out.flags)
    source.execute("INSERT INTO beads VALUES (1)")
    run.wait_until(out.has_stored, "a checkpoint")
    run.kill()
    [draft] = out.drafts()
    draft.write_bytes(draft.read_bytes()[:-1])
    assert_stops(relay.launch(*out.flags), NEEDS_A_PERSON, "lacks some of")
    assert not out.files()

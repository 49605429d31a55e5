"""strace interrupts a run at each of its calls to the file system, and shows their order."""

import itertools
import os
import re
import signal
from pathlib import Path

import pytest

from harness.waiting import wait_until
from scenarios.delivery.sessions import insert_ids
from scenarios.folder.output import BEADS

CALLS = ["mkdir", "write", "fsync", "rename", "renameat", "unlink", "truncate", "copy_file_range"]
ROWS = 30


def launch_traced(relay, out, *options):
    """The run keeps its process id. Also returns the file of its calls."""
    program, trace = relay.program, relay.folder / "trace"
    trace.write_text("")
    relay.program = relay.folder / "traced"
    relay.program.write_text(
        f'#!/bin/sh\nexec strace -D -y -o {trace} {" ".join(options)} {program} "$@"'
    )
    relay.program.chmod(0o700)
    run = relay.launch("--until-caught-up", "--set", "file.roll.bytes=6000", *out.flags)
    relay.program = program
    return run, trace


def leave_work(source, relay, out):
    """Leaves a stored file with a torn end, a file that is not stored, and changes to read."""
    known = source.value("SELECT count(*) FROM beads")
    run = relay.start(*out.flags)
    source.execute(insert_ids(source, "beads", 1, known))
    run.wait_until(lambda: out.drafts() and out.has_stored(), "a checkpoint")
    run.kill()
    for draft in [*out.drafts(), out.work / "29990101T000000-000000.avro.part"]:
        with draft.open("ab") as file:
            file.write(b"torn")
    source.execute(insert_ids(source, "beads", ROWS, known + 1))


@pytest.mark.long
@pytest.mark.parametrize("fault", ["signal=KILL", "signal=STOP", "error=EIO"])
@pytest.mark.parametrize("call", CALLS)
def test_a_fault_at_each_call(source, relay, out, call, fault):
    source.execute(BEADS)
    for step in itertools.count(1):
        leave_work(source, relay, out)
        # A call may have only its newer form on this processor.
        names = f"?{call}" + {"mkdir": ",mkdirat", "unlink": ",unlinkat"}.get(call, "")
        run, trace = launch_traced(
            relay, out, f"--trace={names}", f"--inject={names}:{fault}:when={step}"
        )
        wait_until(lambda t=trace: re.search(r"\+\+\+|stopped by", t.read_text()), "the end")
        if "stopped by" in trace.read_text():
            source.query(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
            relay.catch_up(*out.flags)
            os.kill(run.pid, signal.SIGCONT)
        assert run.wait() in (0, 1, -signal.SIGKILL), run.stderr
        relay.catch_up(*out.flags)
        assert out.ids() == list(range(1, step * (ROWS + 1) + 1)), trace.read_text()
        assert not list(out.work.glob("*.part"))
        if not re.search("INJECTED|SIGKILL|SIGSTOP", trace.read_text()):
            break
    assert step > 1


def test_nothing_is_relied_on_before_it_is_synced(source, relay, out):
    """What a loss of power could undo: a file's bytes, and a folder's new names."""
    source.execute(BEADS)
    leave_work(source, relay, out)
    run, trace = launch_traced(relay, out, "--successful-only", "--trace=%file,%desc")
    run.succeed()
    wait_until(lambda: "+++" in trace.read_text(), "the end of the trace")
    unsynced: set[Path] = set()
    state_is_durable, published = False, 0
    for line in trace.read_text().splitlines():
        call = line.partition("(")[0]
        paths = [Path(p) for p in re.findall(rf'[<"]({re.escape(str(out.path))}[^>"]*)', line)]
        if not paths:
            continue
        if call in ("write", "truncate", "copy_file_range"):
            unsynced.add(paths[-1])
        elif call.startswith("mkdir") or ("O_CREAT" in line and ".avro.part" in line):
            unsynced.add(paths[0].parent)
        elif call == "fsync":
            unsynced.discard(paths[0])
            state_is_durable |= paths[0].parent.name == "work"
        elif call.startswith("rename") and paths[1].name == "state.json":
            assert not unsynced, line
            state_is_durable = False
        elif call.startswith("rename"):
            assert paths[0] not in unsynced, line
            if paths[1].parent == out.path:
                assert state_is_durable, line
                unsynced.add(paths[1])
                published += 1
    assert published == len(out.files()) > 2
    assert not unsynced

import enum
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from tests.recorder.queries import ENDLESS, SLOW_CALLS, busy_child_of, wait_for_end
from tests.runs import debug_of, run_program
from vmt_recorder import DebugRecorder, RecordingError, SimulationRecording
from vmt_recorder.formats.vmtrec import database

LAST_STEP = "SELECT max(step) FROM steps"
posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps an open file in place.")
linux = pytest.mark.skipif(sys.platform != "linux", reason="It looks into /proc.")


@pytest.fixture
def path(recorded_pair, tmp_path):
    return Path(shutil.copyfile(debug_of(recorded_pair), tmp_path / "run #1.vmtrec"))


@pytest.fixture
def recording(path):
    with SimulationRecording(path) as opened:
        yield opened


def leave_mid_commit(path):
    """Put another file at `path`: one that ends at step 9, and crashed in a later change."""
    draft = shutil.copyfile(path, path.with_name("draft"))
    with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
        connection.executescript("""DELETE FROM steps WHERE step > 9; PRAGMA cache_size = 1;
            BEGIN; DELETE FROM steps; UPDATE decision_rows SET x = -1""")
        path.unlink()
        for suffix in ("", "-journal"):
            shutil.copyfile(f"{draft}{suffix}", f"{path}{suffix}")


@pytest.mark.parametrize("mode", ["create", "overwrite", "append"])
def test_the_journal_of_a_deleted_run_never_enters_a_new_one(path, mode):
    leave_mid_commit(path)
    path.unlink()
    with DebugRecorder(path, mode=mode) as recorder:
        recorder.record_summary_stats(70, 3, 0, None)
    assert list(path.parent.glob("*-journal")) == []
    with SimulationRecording(path) as opened:
        assert opened.query("SELECT step, agent_count FROM steps").rows == [(70, 3)]


def test_slow_calls_in_one_row_are_stopped_and_the_next_query_works(recording):
    with pytest.raises(RecordingError, match=r"stopped after 0\.1 seconds"):
        recording.query(SLOW_CALLS, seconds=0.1)
    assert recording.query(LAST_STEP, seconds=float("inf")).rows == [(200,)]


@pytest.mark.parametrize(
    "sql",
    [
        ENDLESS.format("randomblob(100000)") + " ORDER BY 1",
        ENDLESS.format("count(DISTINCT randomblob(100000))"),
        f"SELECT {', '.join(['randomblob(250000)'] * 250)}",
    ],
    ids=["sort", "temporary table", "wide row"],
)
def test_a_query_that_needs_too_much_memory_is_refused(recording, monkeypatch, sql):
    monkeypatch.setattr(database, "MAX_QUERY_MEMORY_BYTES", 2**25)
    with pytest.raises(RecordingError, match="more than 32 MiB of memory"):
        recording.query(sql)
    assert recording.query(LAST_STEP).rows == [(200,)]


def test_an_answer_of_many_batches_arrives_whole_and_in_order(recording):
    result = recording.query(ENDLESS.format("i"), max_rows=100_000)
    assert (result.columns, result.truncated) == (("i",), True)
    assert result.rows == [(i,) for i in range(1, 100_001)]


def test_parameters_of_the_callers_own_types_are_bound(recording, monkeypatch):
    monkeypatch.setitem(sqlite3.adapters, (Fraction, sqlite3.PrepareProtocol), str)
    given = enum.IntEnum("Local", "A B").B, Fraction(1, 3), np.int64(7), memoryview(b"x"), None
    assert recording.query("SELECT ?, ?, ?, ?, ?", given).rows == [(2, "1/3", 7, b"x", None)]
    named = {"é": 1, "b": "two", "unused": threading.Lock()}
    assert recording.query("SELECT :é, @b, ':c'", named).rows == [(1, "two", ":c")]
    for bad, words in [([object()], "binding"), ([2**70], "too large"), ([], "number of bindings")]:
        with pytest.raises(RecordingError, match=words):
            recording.query("SELECT ?", bad)


def test_our_own_queries_start_no_process_and_a_users_share_one(path, monkeypatch, tmp_path):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1]
    )
    monkeypatch.chdir(tmp_path)
    with SimulationRecording(path.name) as recording:
        assert recording.decisions_at_step(5)
        assert started == []
        monkeypatch.chdir(tmp_path.parent)
        assert [recording.query("SELECT ?", [n]).rows[0][0] for n in range(5)] == [0, 1, 2, 3, 4]
    assert [process.returncode is not None for process in started] == [True]
    with pytest.raises(RecordingError, match="has been closed"):
        recording.query(LAST_STEP)


def test_a_query_reads_the_rolled_back_copy_of_a_crashed_run(path):
    leave_mid_commit(path)
    with SimulationRecording(path) as recording:
        assert recording.query(LAST_STEP).rows == [(9,)]
        assert recording.last_step == 9


@posix
@pytest.mark.parametrize("queried_before", [True, False])
def test_the_journal_of_a_later_run_never_leads_to_that_run(recording, path, queried_before):
    if queried_before:
        recording.query(LAST_STEP)
    leave_mid_commit(path)
    for read in (lambda: recording.last_step, lambda: recording.query(LAST_STEP)):
        with pytest.raises(RecordingError, match="has been replaced"):
            read()
    threading.Timer(0.05, os.remove, [f"{path}-journal"]).start()
    assert recording.last_step == 200
    if queried_before:
        assert recording.query(LAST_STEP).rows == [(200,)]


def test_a_crash_after_opening_is_rolled_back_without_opening_the_file_here(
    recording, path, monkeypatch
):
    """Closing it in this process would drop every SQLite lock that the process has on it."""
    recording.query(LAST_STEP)
    crashed = Path(shutil.copyfile(path, path.with_name("crashed")))
    leave_mid_commit(crashed)
    for suffix in ("", "-journal"):
        shutil.copyfile(f"{crashed}{suffix}", f"{path}{suffix}")
    with monkeypatch.context() as patch:
        patch.delattr("builtins.open")
        assert recording.query(LAST_STEP).rows == [(9,)]
    assert recording.last_step == 9


def test_a_damaged_file_is_sent_to_repair(path):
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(RecordingError, match=r"is damaged: .*Run `vmt repair .*-repaired"):
        SimulationRecording(path)


@linux
@pytest.mark.system
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_a_query_ends_with_the_program_that_asked(path, ending):
    script = """import sys, vmt_recorder
vmt_recorder.SimulationRecording(sys.argv[1]).query(sys.argv[2], seconds=3600)"""
    with subprocess.Popen([sys.executable, "-c", script, path, SLOW_CALLS]) as program:
        try:
            child = busy_child_of(program.pid)
            program.send_signal(signal.Signals[ending])
            program.wait(20)
            wait_for_end(child)
        finally:
            program.kill()


@linux
@pytest.mark.system
def test_a_fork_leaves_its_parents_query_process_alone(path):
    script = """import os, sys, vmt_recorder
recording = vmt_recorder.SimulationRecording(sys.argv[1])
recording.query("SELECT 1")
own = os.fork()
assert all(recording.query("SELECT ?", [own]).rows == [(own,)] for _ in range(300))
if own:
    assert os.waitpid(own, 0)[1] == 0
    os.remove(sys.argv[1])
    print(recording.query("SELECT max(step) FROM steps").rows)"""
    assert run_program("python", "-c", script, path).stdout == "[(200,)]\n"

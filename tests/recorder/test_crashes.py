import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.runs import copy_pair, debug_of, run_program
from vmt_recorder.integrity.repairing import repair
from vmt_recorder.integrity.verifying import verify
from vmt_recorder.run.reader import open_reader

pytestmark = pytest.mark.system
POSIX_ONLY = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals, forks or limits")
PROGRAM = Path(__file__).with_name("doomed_run.py")


def last_steps(stem):
    with open_reader(stem) as run:
        return len(run.playback) - 1, run.debug.last_step


def contradictions(stem):
    return [
        line
        for line in verify(stem).problems
        if "not closed" not in line and "-journal" not in line
    ]


def stop(stem, fate, how, *, once_recorded):
    command = [sys.executable, PROGRAM, stem, fate]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            process.stdout.readline()
            for _ in range(600):
                if min(last_steps(stem)) >= once_recorded:
                    break
                time.sleep(0.05)
        finally:
            process.kill() if how == "SIGKILL" else process.send_signal(signal.Signals[how])


@pytest.mark.parametrize("how", ["SIGKILL", "SIGTERM", pytest.param("SIGINT", marks=POSIX_ONLY)])
def test_a_run_stopped_by_a_signal_opens_and_its_files_agree(tmp_path, how):
    stop(tmp_path / "run", "run", how, once_recorded=50)
    assert min(last_steps(tmp_path / "run")) >= 50
    assert contradictions(tmp_path / "run") == []
    assert (verify(tmp_path / "run").problems == []) == (how == "SIGINT")


def test_a_simulation_that_hangs_and_is_killed_has_lost_no_step(tmp_path):
    stop(tmp_path / "run", "hang", "SIGKILL", once_recorded=50)
    assert last_steps(tmp_path / "run") == (50, 50)


@pytest.mark.parametrize(
    ("fate", "steps", "status"), [("raise", 50, 1), pytest.param("fork", 51, 0, marks=POSIX_ONLY)]
)
def test_an_exception_or_a_fork_leaves_a_finished_pair(tmp_path, fate, steps, status):
    assert run_program("python", PROGRAM, tmp_path / "run", fate).returncode == status
    assert last_steps(tmp_path / "run") == (steps, steps)
    assert verify(tmp_path / "run").problems == []


@POSIX_ONLY
def test_a_full_disk_is_reported_once_a_file_and_the_simulation_runs_on(tmp_path):
    result = run_program("python", PROGRAM, tmp_path / "run", "full disk")
    assert (result.returncode, result.stdout.strip()) == (0, "1550")
    assert [line.count("Cannot write") for line in result.stderr.splitlines()] == [1, 1]
    assert 0 < last_steps(tmp_path / "run")[0] < 1550
    assert contradictions(tmp_path / "run") == []


def test_a_database_left_in_the_middle_of_a_commit_opens_and_is_not_touched(
    tmp_path, recorded_pair
):
    stem = copy_pair(recorded_pair, tmp_path / "run")
    script = """
import os, sqlite3, sys
connection = sqlite3.connect(sys.argv[1])
connection.execute("PRAGMA cache_size = 1")
connection.execute("UPDATE decision_rows SET x = -1")
os._exit(0)
"""
    run_program("python", "-c", script, debug_of(stem))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert before[debug_of(stem)] != debug_of(recorded_pair).read_bytes()
    with open_reader(stem) as run, open_reader(recorded_pair) as true:
        assert run.debug.agent_history(0) == true.debug.agent_history(0)
    assert "-journal" in verify(stem).problems[0]
    repair(stem, tmp_path / "out" / "mended")
    assert {path: path.read_bytes() for path in before} == before
    assert last_steps(tmp_path / "out" / "mended") == (200, 200)

import os
import signal
import subprocess
import sys
import time

import pytest

from tests.recorder.writer_process import wait_until
from tests.runs import ROOT, copy_pair, debug_of, run_program
from vmt_recorder.formats import is_being_recorded
from vmt_recorder.integrity.repairing import repair
from vmt_recorder.integrity.verifying import verify
from vmt_recorder.run.reader import open_reader

pytestmark = pytest.mark.system
PROGRAM = ["-m", "tests.recorder.doomed_run"]
POSIX_ONLY = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals, forks and limits")
LINUX_ONLY = pytest.mark.skipif(sys.platform != "linux", reason="limits another process")
EITHER_WRITER = pytest.mark.parametrize("writer", ["here", "process"])


def last_steps(stem):
    with open_reader(stem) as run:
        return len(run.playback) - 1, run.debug.last_step


def contradictions(stem):
    return [
        line
        for line in verify(stem).problems
        if "not closed" not in line and "-journal" not in line
    ]


def wait_for_writer(stem):
    wait_until(lambda: not is_being_recorded(debug_of(stem)))


def stop(stem, fate, writer, how, *, once_recorded):
    command, pipe = [sys.executable, *PROGRAM, stem, fate, writer], subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdout=pipe, stderr=subprocess.DEVNULL) as process:
        try:
            process.stdout.readline()
            for _ in range(600):
                if min(last_steps(stem)) >= once_recorded:
                    break
                time.sleep(0.05)
        finally:
            process.kill() if how == "SIGKILL" else process.send_signal(signal.Signals[how])
    wait_for_writer(stem)


@EITHER_WRITER
@pytest.mark.parametrize("how", ["SIGKILL", "SIGTERM", pytest.param("SIGINT", marks=POSIX_ONLY)])
def test_a_run_stopped_by_a_signal_opens_and_its_files_agree(tmp_path, writer, how):
    stop(tmp_path / "run", "run", writer, how, once_recorded=50)
    assert min(last_steps(tmp_path / "run")) >= 50
    assert contradictions(tmp_path / "run") == []
    assert (verify(tmp_path / "run").problems == []) == (how == "SIGINT")


@EITHER_WRITER
def test_a_simulation_that_hangs_and_is_killed_has_lost_no_step(tmp_path, writer):
    stop(tmp_path / "run", "hang", writer, "SIGKILL", once_recorded=50)
    assert last_steps(tmp_path / "run") == (50, 50)


@POSIX_ONLY
def test_a_writer_process_stores_the_last_steps_of_a_simulation_that_dies(tmp_path):
    command = [sys.executable, *PROGRAM, tmp_path / "run", "killed", "process"]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE) as process:
        assert process.wait() == 9
        wait_for_writer(tmp_path / "run")
    assert last_steps(tmp_path / "run") == (50, 50)
    assert verify(tmp_path / "run").problems != []
    assert contradictions(tmp_path / "run") == []


@EITHER_WRITER
@pytest.mark.parametrize(
    ("fate", "steps", "status"), [("raise", 50, 1), pytest.param("fork", 51, 0, marks=POSIX_ONLY)]
)
def test_an_exception_or_a_fork_leaves_a_finished_pair(tmp_path, writer, fate, steps, status):
    result = run_program("python", *PROGRAM, tmp_path / "run", fate, writer, cwd=ROOT)
    assert result.returncode == status
    assert last_steps(tmp_path / "run") == (steps, steps)
    assert verify(tmp_path / "run").problems == []


@POSIX_ONLY
@pytest.mark.parametrize("writer", ["here", pytest.param("process", marks=LINUX_ONLY)])
def test_a_full_disk_is_reported_once_a_file_and_the_simulation_runs_on(tmp_path, writer):
    result = run_program("python", *PROGRAM, tmp_path / "run", "full disk", writer, cwd=ROOT)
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

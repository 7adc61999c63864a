"""A run has one writer, and a reader holds on to the run that it opened."""

import os
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from tests.hosts.walkers import Walker, WalkerAdapter, places
from tests.runs import ROOT, advance, copy_pair, debug_of, run_program
from vmt_recorder import RecordingError, SimulationRecording, record
from vmt_recorder.run.reader import open_reader

SWITCHES = ["ECONSIM_DEBUG_RECORDING", "ECONSIM_PLAYBACK_RECORDING"]
WRITER = """
import sys
from tests.hosts.walkers import Walker, WalkerAdapter
from vmt_recorder import RecordingError, record
print("ready", flush=True)
input()
try:
    with record(Walker(), sys.argv[1], adapter=WalkerAdapter, mode="overwrite") as walker:
        walker.step()
        print("recording", flush=True)
        input()
except RecordingError as error:
    print(error, flush=True)
"""


def recording(stem, mode="create"):
    return record(Walker(), stem, adapter=WalkerAdapter, mode=mode)


def start_writer(stem):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    return subprocess.Popen([sys.executable, "-c", WRITER, stem], cwd=ROOT, **pipes)


@pytest.mark.parametrize("mode", ["create", "overwrite", "append"])
@pytest.mark.parametrize("second_off", SWITCHES)
@pytest.mark.parametrize("first_off", SWITCHES)
def test_a_second_writer_is_refused_whichever_files_are_on(
    tmp_path, monkeypatch, first_off, second_off, mode
):
    monkeypatch.setenv(first_off, "0")
    with recording(tmp_path / "run") as walker:
        monkeypatch.delenv(first_off)
        monkeypatch.setenv(second_off, "0")
        with pytest.raises(RecordingError, match="still being"), recording(tmp_path / "run", mode):
            pass
        walker.step()
    assert len(list(tmp_path.iterdir())) == 1


def test_of_threads_that_start_together_one_wins(tmp_path):
    together = threading.Barrier(4, timeout=30)

    def race(_):
        together.wait()
        with ExitStack() as stack:
            try:
                advance(stack.enter_context(recording(tmp_path / "run", "overwrite")), 2)
            except RecordingError as error:
                return "still being recorded" in str(error)
            finally:
                together.wait()
        return "won"

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(race, range(4)), key=str) == [True, True, True, "won"]
    assert places(tmp_path / "run") == {0: 0, 1: 1, 2: 2}


@pytest.mark.system
def test_of_processes_that_start_together_one_wins_and_a_killed_one_holds_nothing(tmp_path):
    with ExitStack() as stack:
        writers = [stack.enter_context(start_writer(tmp_path / "run")) for _ in range(3)]
        for writer in writers:
            stack.callback(writer.kill)
            writer.stdout.readline()
        for writer in writers:
            writer.stdin.write("\n")
        said = sorted(writer.stdout.readline().split()[-1] for writer in writers)
    assert said == ["name.", "name.", "recording"]
    with recording(tmp_path / "run", "overwrite") as walker:
        walker.step()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run.vmtplay", "run.vmtrec"]


@pytest.mark.system
def test_opening_a_database_again_keeps_the_locks_that_the_process_has_on_it(
    tmp_path, recorded_pair
):
    path = debug_of(copy_pair(recorded_pair, tmp_path / "run"))
    intrude = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('BEGIN IMMEDIATE')"
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        SimulationRecording.load(path).close()
        open_reader(path).close()
        assert "database is locked" in run_program("python", "-c", intrude, path).stderr


def test_an_open_run_is_never_mixed_with_one_that_is_recorded_over_it(tmp_path):
    with recording(tmp_path / "run") as walker:
        advance(walker, 5)
    with open_reader(tmp_path / "run") as run:
        assert not run.files.replaced
        if os.name == "nt":
            refusal = pytest.raises(RecordingError, match="another program has it open")
            with refusal, recording(tmp_path / "run", "overwrite"):
                pass
            assert places(tmp_path / "run")[5] == 5
        else:
            with recording(tmp_path / "run", "overwrite") as walker:
                advance(walker, 2)
            assert run.files.replaced
        run.refresh()
        assert (run.playback.last_step, run.debug.last_step, run.omissions) == (5, 5, ())


@pytest.mark.skipif(os.name == "nt", reason="Windows refuses to copy over an open file")
def test_an_open_run_is_never_mixed_with_one_that_is_copied_over_it(tmp_path):
    for stem, coins in (("run", 10), ("other", 20)):
        with recording(tmp_path / stem) as walker:
            walker.coins = coins
            advance(walker, 5)
    copy_pair(tmp_path / "run", tmp_path / "same")
    with open_reader(tmp_path / "run") as run:
        assert run.debug.decision(5, 1).current_utility == 15
        copy_pair(tmp_path / "same", tmp_path / "run")
        assert (run.files.replaced, run.debug.decision(5, 1).current_utility) == (False, 15)
        copy_pair(tmp_path / "other", tmp_path / "run")
        assert run.files.replaced
        for read in (
            lambda: run.playback.get_frame(5),
            lambda: run.debug.decision(5, 1),
            lambda: run.debug.query("SELECT * FROM decisions"),
        ):
            with pytest.raises(RecordingError, match="has been replaced"):
                read()

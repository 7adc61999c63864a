"""Overwriting or appending never costs the run that was there, and "saved" is said only if true."""

import errno
import os
import shutil
import signal
import subprocess
import sys

import pytest

from tests.hosts.walkers import CountingAdapter, Walker, omissions, places
from tests.runs import ROOT, advance, debug_of, playback_of, run_program
from tests.windows import contents
from vmt_recorder import (
    DebugRecorder,
    PlaybackRecorder,
    RecordingError,
    auto_enable_recording,
    finalize_recording,
    record,
)
from vmt_recorder.formats.vmtrec.store import WriteConnection

POSIX_ONLY = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals or limits")
EITHER_FILE = pytest.mark.parametrize("suffix", [".vmtplay", ".vmtrec"])

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.fixture
def old_run(tmp_path):
    """The bytes of the two files of `run`, which has steps 0 to 5."""
    with recording(Walker()) as walker:
        advance(walker, 5)
    return contents(tmp_path)


def recording(walker, mode="create", **options):
    return record(walker, "run", adapter=CountingAdapter, mode=mode, **options)


def folders(parent):
    return [path for path in parent.iterdir() if path.is_dir()]


def fill_the_disk(monkeypatch, suffix):
    """From now on, every write to that kind of file fails. A `.vmtplay` takes half of it first."""
    put = PlaybackRecorder._write_at

    def put_half(self, offset, data):
        put(self, offset, data[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    def refuse(self, batch):
        raise OSError(errno.ENOSPC, "No space left on device")

    if suffix == ".vmtplay":
        monkeypatch.setattr(PlaybackRecorder, "_write_at", put_half)
    else:
        monkeypatch.setattr(WriteConnection, "try_commit", refuse)


class Broken(Walker):
    def step(self):
        raise ZeroDivisionError


def test_an_append_that_takes_no_step_changes_no_byte(tmp_path, old_run):
    for walker in (Walker(5), Walker(9)):
        with recording(walker, "append"):
            assert omissions("run") == ()
    assert contents(tmp_path) == old_run


@pytest.mark.parametrize("mode", ["append", "overwrite"])
def test_an_error_before_the_first_new_step_changes_no_byte(tmp_path, old_run, mode):
    with pytest.raises(ZeroDivisionError), recording(Broken(5), mode) as walker:
        walker.step()
    with pytest.raises(KeyboardInterrupt), recording(Walker(5), mode):
        raise KeyboardInterrupt
    assert (contents(tmp_path), folders(tmp_path)) == (old_run, [])


@EITHER_FILE
@pytest.mark.parametrize("steps_with_room", [0, 300])
def test_an_append_that_fills_the_disk_is_rolled_back_and_kept_apart(
    tmp_path, old_run, monkeypatch, capsys, suffix, steps_with_room
):
    with recording(Walker(5), "append") as walker:
        advance(walker, steps_with_room)
        fill_the_disk(monkeypatch, suffix)
        advance(walker, 40)
    (kept,) = folders(tmp_path)
    assert (contents(tmp_path), walker.steps) == (old_run, 45 + steps_with_room)
    assert max(places(kept / "run")) >= (32 if steps_with_room else 5)
    assert capsys.readouterr().err.count("The earlier recording run is kept as it was") == 1


def test_an_append_with_no_room_for_a_backup_changes_no_byte(
    tmp_path, old_run, monkeypatch, capsys
):
    def refuse(source, folder):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copy2", refuse)
    with recording(Walker(5), "append") as walker:
        advance(walker, 3)
    assert (contents(tmp_path), folders(tmp_path)) == (old_run, [])
    assert "Cannot make a backup" in capsys.readouterr().err


@pytest.mark.parametrize("path_of", [playback_of, debug_of])
def test_an_append_goes_on_in_just_the_files_that_the_run_has(tmp_path, old_run, vmt, path_of):
    path_of("run").unlink()
    with recording(Walker(5), "append") as walker:
        advance(walker, 2)
    assert (len(contents(tmp_path)), omissions("run"), vmt("verify", "run")[0]) == (1, (), 0)


def test_an_append_keeps_up_a_file_that_is_switched_off(old_run, monkeypatch):
    monkeypatch.setenv("ECONSIM_PLAYBACK_RECORDING", "0")
    with recording(Walker(5), "append") as walker:
        advance(walker, 2)
    assert (max(places("run")), omissions("run")) == (7, ())


def test_an_append_that_would_drop_steps_is_refused_at_once(tmp_path, old_run):
    with pytest.raises(RecordingError, match="gap"), recording(Walker(5), "append", keep_last=2):
        pass
    assert contents(tmp_path) == old_run


def killed(mode, steps=0):
    script = f"""
import os, signal
from tests.hosts.walkers import CountingAdapter, Walker
from vmt_recorder import record
with record(Walker(5), "run", adapter=CountingAdapter, mode="{mode}") as walker:
    for _ in range({steps}):
        walker.step()
    os.kill(os.getpid(), signal.SIGKILL)
"""
    ended = subprocess.run([sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": ROOT})
    assert ended.returncode == -signal.SIGKILL


@POSIX_ONLY
@pytest.mark.system
def test_an_append_that_is_killed_before_a_step_leaves_the_run_whole(tmp_path, old_run, vmt):
    killed("append")
    assert old_run.items() <= contents(tmp_path).items()
    assert vmt("verify", "run")[0] == 0


@POSIX_ONLY
@pytest.mark.system
@pytest.mark.parametrize("mode", ["overwrite", "append"])
def test_a_kill_leaves_the_old_run_in_sight_until_a_recording_succeeds(tmp_path, old_run, mode):
    killed(mode, steps=2)
    (backup,) = folders(tmp_path)
    assert (backup.name.startswith("run.replaced-"), contents(backup)) == (True, old_run)
    with recording(Walker(), "overwrite") as walker:
        walker.step()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run.vmtplay", "run.vmtrec"]


@EITHER_FILE
def test_an_overwrite_that_cannot_begin_keeps_the_old_run(tmp_path, old_run, monkeypatch, suffix):
    fill_the_disk(monkeypatch, suffix)
    with pytest.raises(RecordingError, match="No space"), recording(Walker(), "overwrite"):
        pass
    assert (contents(tmp_path), folders(tmp_path)) == (old_run, [])


@EITHER_FILE
def test_an_overwrite_that_fails_midway_keeps_both_runs(
    tmp_path, old_run, monkeypatch, capsys, suffix
):
    with recording(Walker(), "overwrite") as walker:
        advance(walker, 300)
        fill_the_disk(monkeypatch, suffix)
        advance(walker, 40)
    (kept,) = folders(tmp_path)
    assert contents(tmp_path) == old_run
    assert max(places(kept / "run")) >= 32
    assert f"the new one is in {kept}" in capsys.readouterr().err


def test_an_overwrite_whose_simulation_fails_later_is_the_new_run(tmp_path, old_run):
    def fail_after_two_steps():
        with recording(Walker(), "overwrite") as walker:
            advance(walker, 2)
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        fail_after_two_steps()
    assert (list(places("run")), folders(tmp_path)) == ([0, 1, 2], [])


def test_an_old_file_that_is_switched_off_does_not_pass_for_the_new_run(
    tmp_path, old_run, monkeypatch
):
    monkeypatch.setenv("ECONSIM_PLAYBACK_RECORDING", "0")
    with recording(Walker(), "overwrite") as walker:
        walker.step()
    assert list(contents(tmp_path)) == ["run.vmtrec"]


@pytest.mark.parametrize(
    ("writer", "suffix"), [(PlaybackRecorder, ".vmtplay"), (DebugRecorder, ".vmtrec")]
)
def test_a_writer_used_by_hand_keeps_the_old_file_if_it_cannot_write(
    tmp_path, old_run, monkeypatch, writer, suffix
):
    fill_the_disk(monkeypatch, suffix)
    with pytest.raises(RecordingError, match="No space"):
        writer(f"run{suffix}", mode="overwrite")
    assert (contents(tmp_path), folders(tmp_path)) == (old_run, [])


@EITHER_FILE
def test_finalizing_calls_only_the_file_that_was_written_saved(monkeypatch, capsys, suffix):
    walker = advance(auto_enable_recording(Walker(), adapter=CountingAdapter), 3)
    fill_the_disk(monkeypatch, suffix)
    finalize_recording(walker)
    (saved,) = [line for line in capsys.readouterr().err.splitlines() if "saved" in line]
    assert suffix not in saved


@POSIX_ONLY
@pytest.mark.system
@pytest.mark.parametrize("options", [(), ("-o", "new"), ("-o", "run", "--force")])
def test_a_command_with_no_room_says_no_saved_and_leaves_no_file(tmp_path, old_run, options):
    import resource

    def leave_no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    ended = run_program("vmt", "run", "edgeworth", *options, preexec_fn=leave_no_room)
    assert (ended.returncode, ended.stdout, "Traceback" in ended.stderr) == (2, "", False)
    assert {p.name: p.read_bytes() for p in tmp_path.rglob("*") if p.is_file()} == old_run

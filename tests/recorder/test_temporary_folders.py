"""The working folders of a killed command are deleted by the next, and no others are."""

import os
import stat
import subprocess
import sys
import tempfile
import time

import pytest

from vmt_recorder.temporary_folders import draft_folder, scratch_folder

WORKER = """
import pathlib, sys
from vmt_recorder.temporary_folders import draft_folder, scratch_folder
with draft_folder(pathlib.Path(sys.argv[1]), "fork") as a, scratch_folder("lesson") as b:
    for folder in (a, b):
        (folder / "work").write_text("half done")
    print(flush=True)
    input()
"""


def use_a_folder(parent):
    with draft_folder(parent, "video"):
        pass
    return sorted(path.name for path in parent.iterdir())


@pytest.mark.system
def test_folders_stay_while_their_process_lives_and_go_once_it_is_killed(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WORKER, tmp_path], env=environment, **pipes) as it:
        it.stdout.readline()
        use_a_folder(tmp_path)
        assert len(list(tmp_path.glob(".vmt-*/work"))) == 2
        it.kill()
    assert use_a_folder(tmp_path) == []


def test_a_folder_that_this_process_is_using_stays(tmp_path):
    with draft_folder(tmp_path, "fork") as folder:
        use_a_folder(tmp_path)
        assert folder.is_dir()


def test_a_folder_of_unknown_origin_goes_after_a_week_and_users_folders_never(tmp_path):
    days_old = {
        ".vmt-fork-0123abcd": 8,
        ".vmt-fork-4567abcd": 6,
        ".vmt-notes": 99,
        "vmt-kept-1": 99,
    }
    for name, days in days_old.items():
        (tmp_path / name).mkdir()
        os.utime(tmp_path / name, (time.time() - days * 24 * 3600,) * 2)
    assert use_a_folder(tmp_path) == [".vmt-fork-4567abcd", ".vmt-notes", "vmt-kept-1"]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_a_scratch_folder_is_private(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with scratch_folder("lesson") as folder:
        assert (folder.parent, stat.S_IMODE(folder.stat().st_mode)) == (tmp_path, 0o700)

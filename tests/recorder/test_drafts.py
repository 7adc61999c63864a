import os
import stat
from pathlib import Path

import pytest

from tests.runs import copy_pair, debug_of, playback_of, record_scenario, simulation
from tests.windows import contents, held_open
from vmt_recorder import RecordingError, record
from vmt_recorder.integrity.repairing import repair
from vmt_recorder.replacing import move_into_place
from vmt_recorder.run.reader import open_reader
from vmt_recorder.temporary_folders import draft_folder

OLD = {"a": b"old a", "b": b"old b", "stale": b"old", "unrelated": b"mine"}
NEW = {"a": b"new a", "b": b"new b", "c": b"new c"}


@pytest.fixture
def folder(tmp_path):
    for name, data in OLD.items():
        (tmp_path / name).write_bytes(data)
    return tmp_path


def renew(folder):
    with draft_folder(folder, "test") as drafts:
        for name, data in NEW.items():
            (drafts / f"{name}.draft").write_bytes(data)
        moves = {folder / name: drafts / f"{name}.draft" for name in NEW}
        move_into_place(moves, obsolete=[folder / "stale", folder / "absent"])


def folders_in(folder):
    return [path for path in folder.iterdir() if path.is_dir()]


def test_drafts_take_their_places_and_leave_nothing_else(folder):
    renew(folder)
    assert (contents(folder), folders_in(folder)) == (NEW | {"unrelated": b"mine"}, [])


@pytest.mark.parametrize("name", ["a", "b", "stale"])
def test_one_open_file_keeps_every_old_file_and_the_finished_work(folder, name):
    with held_open(folder / name), pytest.raises(RecordingError, match="Close any") as refusal:
        renew(folder)
    (kept,) = folders_in(folder)
    assert (contents(folder), contents(kept)) == (OLD, NEW)
    assert str(refusal.value).startswith(f"Cannot replace {folder / name},")
    assert str(refusal.value).endswith(str(kept))


def test_a_folder_in_the_way_is_never_deleted(folder):
    (folder / "c").mkdir()
    (folder / "c" / "notes").write_bytes(b"mine")
    with pytest.raises(RecordingError, match="nothing was changed"):
        renew(folder)
    assert (contents(folder), contents(folder / "c")) == (OLD, {"notes": b"mine"})


@pytest.mark.parametrize("moves", range(1, 7))
def test_an_interruption_after_any_move_brings_the_old_files_back(folder, monkeypatch, moves):
    done = []

    def replace(source, target):
        os.replace(source, target)  # noqa: PTH105
        done.append(source)
        if len(done) == moves:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(KeyboardInterrupt):
        renew(folder)
    assert (contents(folder), folders_in(folder)) == (OLD, [])


def test_old_files_that_cannot_be_brought_back_are_kept_and_named(folder, monkeypatch):
    def replace(source, target):
        if target.parent == folder:
            raise PermissionError(13, "Access denied")
        os.replace(source, target)  # noqa: PTH105

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(RecordingError) as refusal:
        renew(folder)
    kept, aside = sorted(folders_in(folder))
    assert (contents(folder) | contents(aside), contents(kept)) == (OLD, NEW)
    assert f"The earlier ones are in {aside}" in str(refusal.value)


def test_the_folder_for_drafts_is_no_more_private_than_any_other(tmp_path):
    (tmp_path / "ordinary").mkdir()
    with draft_folder(tmp_path, "test") as drafts:
        modes = {stat.S_IMODE(path.stat().st_mode) for path in (drafts, tmp_path / "ordinary")}
    assert len(modes) == 1


def test_a_repair_over_a_run_that_is_open_changes_neither_file(tmp_path, recorded_pair):
    record_scenario("sparse", tmp_path / "short", steps=2)
    target = copy_pair(recorded_pair, tmp_path / "mended")
    before = contents(tmp_path)
    with held_open(debug_of(target)), pytest.raises(RecordingError, match="is kept in"):
        repair(tmp_path / "short", target, force=True)
    assert contents(tmp_path) == before
    with open_reader(folders_in(tmp_path)[0] / "mended") as run:
        assert run.playback.last_step == run.debug.last_step == 2


def test_a_repair_never_replaces_a_run_that_is_being_recorded(tmp_path, recorded_pair):
    with (
        record(simulation("sparse"), tmp_path / "live"),
        pytest.raises(RecordingError, match="still being recorded"),
    ):
        repair(recorded_pair, tmp_path / "live", force=True)


def test_a_repair_takes_away_the_journal_of_the_file_that_it_replaces(tmp_path):
    record_scenario("sparse", tmp_path / "short", steps=2)
    target = tmp_path / "out" / "mended"
    target.parent.mkdir()
    Path(f"{debug_of(target)}-journal").write_bytes(b"of a run that crashed")
    repair(tmp_path / "short", target, force=True)
    assert set(target.parent.iterdir()) == {playback_of(target), debug_of(target)}

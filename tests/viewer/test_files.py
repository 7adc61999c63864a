import sqlite3
from contextlib import closing
from pathlib import Path

import pygame
import pytest

from tests.runs import debug_of, playback_of, record_scenario
from tests.viewer.windows import walker
from vmt_cli.live import BundledScenarios, RecordingProcess
from vmt_recorder import PlaybackFrame, PlaybackReader, PlaybackRecorder, RecordingError
from vmt_recorder.run.bookmarks import Bookmarks
from vmt_sim import load_scenario
from vmt_viewer import PlaybackViewer


def test_a_live_run_can_be_followed_or_left_to_grow(open_window, tmp_path):
    with PlaybackRecorder(tmp_path / "live.vmtplay") as recorder:

        def grow(steps):
            for step in steps:
                recorder.record_frame(step, PlaybackFrame(step, walker(step), []))
            recorder.flush()
            window.wait(0.3)

        window = open_window(tmp_path / "live.vmtplay")
        assert "waiting for the first step" in window.text
        grow(range(5))
        grow(range(5, 9))
        assert window.step == 8
        window.press("←")
        grow(range(9, 20))
        assert (window.step, "/ 19" in window.text) == (7, True)
        window.press("End")
        grow(range(20, 30))
        assert window.step == 29


def test_playback_that_catches_up_with_a_live_run_keeps_its_speed(open_window, tmp_path):
    with PlaybackRecorder(tmp_path / "live.vmtplay") as recorder:

        def grow(steps):
            for step in steps:
                recorder.record_frame(step, PlaybackFrame(step, walker(step), []))
            recorder.flush()

        grow(range(2))
        window = open_window(tmp_path / "live.vmtplay")
        window.press("Home")
        window.press("Space")
        window.wait(2)
        assert window.step == 1
        grow(range(2, 400))
        window.wait(1)
        assert window.step == 5
    window.wait(1)
    assert window.step == 9


def test_a_damaged_block_is_a_notice(open_window, demo):
    with PlaybackReader(playback_of(demo)) as reader:
        offset, step = reader.blocks.index.offsets[1], reader.blocks.index.first_steps[1]
    with playback_of(demo).open("r+b") as file:
        file.seek(offset + 200)
        file.write(bytes(64))
    window = open_window(demo)
    window.press("Tab", "G", *str(step + 1), "Enter")
    assert "is damaged" in window.text
    window.press("End")
    assert "is damaged" not in window.text


def test_a_locked_debug_file_is_a_notice_until_it_is_free(window, demo):
    with closing(sqlite3.connect(debug_of(demo))) as other:
        other.execute("BEGIN EXCLUSIVE")
        window.press("→", "Tab")
        # A long path may be broken anywhere.
        window.until(lambda: "demo.vmtrecislocked" in window.text.replace(" ", ""))
    window.until(
        lambda: "Chosen" in window.text and "demo.vmtrec" not in window.text.replace(" ", "")
    )


def test_what_a_run_lacks_is_named(open_window, tmp_path):
    record_scenario("baseline", tmp_path / "plain", steps=3)
    window = open_window(tmp_path / "plain")
    window.press("→", "Tab")
    window.until(lambda: "does not hold the options" in window.text)
    window.press("Ctrl+O")
    debug_of(tmp_path / "plain").unlink()
    window.post(pygame.DROPFILE, file=str(playback_of(tmp_path / "plain")))
    assert "There is no plain.vmtrec" in window.text


def test_dropping_a_foreign_file_leaves_the_run_open(window):
    Path("notes.txt").write_text("not a recording")
    window.post(pygame.DROPFILE, file="notes.txt")
    assert "notes.txt" in window.text
    assert "Gains from trade" in window.text


@pytest.mark.system
def test_the_start_screen_records_a_scenario_and_then_lists_it(open_window):
    window = open_window(scenarios=BundledScenarios())
    window.press("Tab", "↓", "Enter", "7", "Enter")
    window.until(lambda: "Recording saved" in window.text and "seed 7" in window.text)
    assert window.app.screen.run.debug.level.name == "FULL_DEBUG"
    window.press("Ctrl+O")
    window.click(window.find("-EDG-7"))
    assert "2 agents" in window.text


@pytest.mark.system
def test_stopping_a_recording_closes_its_files(tmp_path):
    endless = load_scenario("baseline", {"steps": 10**8})
    recording = RecordingProcess(endless, tmp_path / "run", level=None)
    assert recording.wait_until_begun()
    recording.stop()
    with PlaybackReader(recording.path) as reader:
        assert (reader.complete, reader.last_step) == (True, recording.stopped_at)


@pytest.mark.parametrize(
    ("options", "name", "message"),
    [
        ({"step": 201}, "a.png", "Choose one from 0 to 200"),
        ({"agent": 99}, "a.png", "no agent 99"),
        ({"size": (5, 5)}, "a.png", "out of range"),
        ({}, "demo.vmtplay", "End the name"),
        ({}, "demo.vmtplay/a.png", "Cannot write"),
    ],
)
def test_bad_input_is_named(demo, options, name, message):
    with pytest.raises(RecordingError, match=message):
        PlaybackViewer(demo, **options).screenshot(demo.parent / name)


def test_with_no_display_the_viewer_says_so(demo, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with pytest.raises(RecordingError, match="no display"):
        PlaybackViewer(demo).run()


def test_bookmarks_are_read_as_people_type_them_and_odd_lines_are_kept(tmp_path):
    typed = "\ufeff# mine\r\n\r\n 1,200:  Crash \r\n7\tCafé\r\nsoon\r\n"
    (tmp_path / "r.bookmarks.txt").write_bytes(typed.encode())
    bookmarks = Bookmarks(tmp_path / "r.vmtplay")
    assert [(m.step, m.name) for m in bookmarks.markers] == [(7, "Café"), (1200, "Crash")]
    assert "Line 5" in bookmarks.problem
    bookmarks.set_name(3, "new")
    assert bookmarks.path.read_text(encoding="utf-8").splitlines()[-2:] == ["soon", "3 new"]

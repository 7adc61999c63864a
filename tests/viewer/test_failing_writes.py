"""A disk that fills up: the window says so, goes on, and leaves no part of a file."""

import errno
import os
from pathlib import Path

import pytest

from vmt_recorder import RecordingError
from vmt_viewer import PlaybackViewer

FULL = os.strerror(errno.ENOSPC)


@pytest.fixture
def fill_the_disk(monkeypatch):
    def write_a_part(path, content):
        with path.open("wb") as file:
            file.write(content[:3])
        raise OSError(errno.ENOSPC, FULL)

    return lambda: monkeypatch.setattr(Path, "write_bytes", write_a_part)


def files():
    return {path.name: path.stat().st_size for path in Path().iterdir()}


@pytest.mark.parametrize("keys", [["S"], ["→", "B", "X", "Enter"], ["Shift+B"]])
def test_the_window_says_that_the_disk_is_full_and_goes_on(window, fill_the_disk, keys):
    window.press("B", "A", "Enter")
    before = files()
    fill_the_disk()
    window.press(*keys)
    assert FULL in window.app.message
    assert files() == before
    window.press("End")
    assert window.step == 200
    assert [marker.name for marker in window.app.screen.run.bookmarks.markers] == ["a"]


def test_the_save_form_stays_open_and_says_that_the_disk_is_full(window, fill_the_disk):
    before = files()
    fill_the_disk()
    window.press("V", "Enter")
    assert (FULL in window.text, "Save PNG" in window.text) == (True, True)
    assert files() == before


def test_a_screenshot_that_fails_leaves_the_earlier_one(demo, fill_the_disk):
    picture = demo.with_suffix(".png")
    picture.write_bytes(b"the earlier picture")
    fill_the_disk()
    with pytest.raises(RecordingError, match=f"Cannot write .*demo.png: {FULL}"):
        PlaybackViewer(demo).screenshot(picture)
    assert picture.read_bytes() == b"the earlier picture"

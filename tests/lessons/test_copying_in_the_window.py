"""`Shift+S` in a shipped lesson. A small lesson and scenario stand in for the shipped ones."""

import tomllib
from pathlib import Path

import pytest

from tests.video.films import write_lesson
from tests.viewer.windows import Window
from vmt_cli.playback import _new_viewer_app
from vmt_sim.scenario.loading import find_shipped_file

pytestmark = pytest.mark.system


@pytest.fixture
def talk(tmp_path, monkeypatch):
    """The second scene of a short lesson that is shipped as `tax`, in an empty working folder."""
    top = 'scenario = "tax"\nset = { steps = 20, changes = [] }'
    shipped = write_lesson("at = 5", "at = 10", top=top, name=tmp_path / "shipped/tax.toml")
    for module in ("vmt_lessons.copying", "vmt_viewer.window.adding_scenes"):
        monkeypatch.setattr(f"{module}.shipped_lessons", lambda: {"tax": shipped})
    monkeypatch.setattr("tests.viewer.windows.App", lambda *_: _new_viewer_app())
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    window = Window(shipped)
    window.until(lambda: window.app.lesson)
    window.press("Space")
    yield window
    window.app.close()


def add_scene(window, caption):
    window.press("Shift+S")
    window.type(caption)
    window.press("Enter")


def test_the_scene_goes_into_a_new_copy_which_is_then_the_open_lesson(talk):
    Path("tax.toml").write_text("mine")
    add_scene(talk, "First")
    talk.until(lambda: talk.app.lesson.lesson.path == Path("tax-2-lesson.toml"))
    assert f"which is now open: {Path.cwd() / 'tax-2-lesson.toml'}" in talk.app.message
    assert "2 / 3" in talk.text
    add_scene(talk, "Second")
    lesson = tomllib.loads(Path("tax-2-lesson.toml").read_text("utf-8"))
    assert [scene.get("caption") for scene in lesson["scenes"]] == [None, None, "First", "Second"]
    assert (lesson["scenario"], "runs" in lesson) == ("tax-2.toml", False)
    assert Path("tax-2.toml").read_text("utf-8") == find_shipped_file("tax").read_text("utf-8")
    assert Path("tax.toml").read_text() == "mine"


def test_a_refused_caption_leaves_no_copy_and_an_explored_view_stays_on_show(talk):
    talk.press("Esc", "→", "→")
    add_scene(talk, r"\(\bta\)")
    assert ("is unknown" in talk.text, list(Path().iterdir())) == (True, [])
    talk.press("Ctrl+Backspace", "Enter")
    talk.until(lambda: "3 / 3" in talk.text)
    assert talk.step == 12

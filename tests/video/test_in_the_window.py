import subprocess
import sys
from pathlib import Path

import pytest

from tests.runs import record_scenario
from tests.video.films import decoded, opened, painted, write_lesson
from tests.viewer.windows import Window
from vmt_recorder.run.files import RunFiles
from vmt_viewer.state.view import ViewState
from vmt_viewer.video.film import RunStill


@pytest.fixture
def window(demo, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    window = Window(demo, size=(480, 320))
    yield window
    window.app.close()


@pytest.fixture
def talk(window):
    path = write_lesson(
        'title = "Week one"',
        'caption = "Alone"\nto = 8\nseconds = 2',
        'caption = "Together"\nat = 156\npanel = "price"',
    )
    with opened(path) as lesson:
        window.app.teach(lesson)
        window.press("F1", "Esc")
        yield window


def test_a_key_press_plays_a_scene_which_then_waits(talk):
    talk.wait(60)
    assert "Week one" in talk.text
    talk.press("Space")
    talk.wait(1)
    assert talk.step == 4
    talk.wait(60)
    assert (talk.step, "Alone" in talk.text, talk.app.turn(1)) == (8, True, False)
    talk.press("PgDn", "→")
    assert (talk.step, talk.app.message) == (156, "This is the last scene.")
    talk.press("←")
    assert talk.step == 0


def test_the_lecturer_can_stop_explore_and_go_on_from_the_same_place(talk):
    talk.press("Space")
    talk.wait(1)
    talk.press("Esc", "→", "→", "Tab", "T")
    talk.wait(5)
    assert (talk.step, talk.view.selection, talk.view.controls) == (6, (0,), True)
    assert "Alone" not in talk.text
    talk.press("Enter")
    assert (talk.step, talk.view.selection, talk.view.controls) == (4, (), False)
    assert (talk.view.theme.name, "Alone" in talk.text) == ("light", True)


def test_clicking_an_agent_in_a_lesson_opens_its_inspector(talk):
    talk.press("End")
    talk.wait(1)
    talk.click(talk.place_of(2))
    assert (talk.view.selection, talk.view.panel) == ((2,), "inspector")


@pytest.mark.system
def test_v_exports_the_loop_as_it_looks_while_the_window_goes_on(window):
    window.app.open(RunFiles.open("demo"), lambda _: ViewState(), RunFiles.open("demo"))
    window.press("→", "L", "→", "L", "T", "V", "←")
    assert (window.step, "Exporting video" in window.text) == (1, True)
    window.until(lambda: "Saved" in window.text)
    frames = decoded("demo-steps-1-2.mp4", (480, 320))
    view = ViewState(theme=window.view.theme, controls=False).at(2)
    wanted = painted(RunStill(window.app.screen.run, view), (480, 320))[0]
    assert len(frames) == 8
    assert abs(frames[-1] - wanted.astype(int)).mean() < 3


@pytest.mark.system
def test_v_again_cancels_the_export_and_leaves_nothing(window):
    window.press("V")
    window.until(lambda: list(Path().glob(".vmt-video-*")))
    window.press("V")
    window.until(lambda: "cancelled" in window.text)
    assert sorted(path.name for path in Path().iterdir()) == ["demo.vmtplay", "demo.vmtrec"]


@pytest.mark.system
@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps an open file in its place")
def test_a_run_that_is_replaced_just_after_v_is_not_filmed(window, monkeypatch):
    record_scenario("baseline", "other", steps=3)
    start = subprocess.Popen

    def replace_and_start(*arguments, **options):
        for path in list(Path().glob("other.*")):
            path.replace(path.with_stem("demo"))
        return start(*arguments, **options)

    monkeypatch.setattr(subprocess, "Popen", replace_and_start)
    window.press("V")
    window.until(lambda: "there is no video" in window.text)
    assert not list(Path().glob("*.mp4"))

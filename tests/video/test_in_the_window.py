import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from tests.runs import record_scenario
from tests.video.films import decoded, opened, painted, write_lesson
from tests.viewer.windows import Window
from vmt_recorder.run.files import RunFiles
from vmt_view.state.view import ViewState
from vmt_viewer.video.film import RunStill


@pytest.fixture
def window(demo, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    window = Window(demo, size=(480, 320))
    yield window
    window.app.close()


@pytest.mark.system
def test_v_exports_the_loop_as_it_looks_while_the_window_goes_on(window):
    window.app.open(RunFiles.open("demo"), lambda _: ViewState(), RunFiles.open("demo"))
    window.press("→", "L", "→", "L", "T", "V")
    window.click(window.find("Window, 480"))
    window.press("Enter", "←")
    assert (window.step, "Exporting video" in window.text) == (1, True)
    window.until(lambda: "Saved" in window.text)
    frames = decoded("demo-steps-1-2.mp4", (480, 320))
    view = ViewState(theme=window.view.theme, controls=False).at(2)
    wanted = painted(RunStill(window.app.screen.runs, view), (480, 320))[0]
    assert len(frames) == 8
    assert abs(frames[-1] - wanted.astype(int)).mean() < 3


@pytest.mark.system
@pytest.mark.parametrize("by_key", [True, False])
def test_v_or_the_badge_cancels_the_export_and_leaves_nothing(window, by_key):
    window.press("V", "→", "→", "Enter")
    window.until(lambda: list(Path().glob(".vmt-video-*")))
    if by_key:
        window.press("V")
    else:
        window.click(window.find("Exporting video"))
    window.until(lambda: "cancelled" in window.text)
    assert sorted(path.name for path in Path().iterdir()) == ["demo.vmtplay", "demo.vmtrec"]


@pytest.mark.system
@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps an open file in its place")
def test_a_run_that_is_replaced_just_after_saving_is_not_filmed(window, monkeypatch):
    record_scenario("baseline", "other", steps=3)
    start = subprocess.Popen

    def replace_and_start(*arguments, **options):
        for path in list(Path().glob("other.*")):
            path.replace(path.with_stem("demo"))
        return start(*arguments, **options)

    monkeypatch.setattr(subprocess, "Popen", replace_and_start)
    window.press("V", "→", "→", "Enter")
    window.until(lambda: "there is no video" in window.text)
    assert not list(Path().glob("*.mp4"))


@pytest.mark.system
def test_a_lessons_clip_keeps_its_layout_layers_and_names_under_the_typed_caption(window):
    top = 'recording = "demo"\n[runs.main]\ntitle = "A long name for the only run"'
    scene = 'panel = "price"\nlayout = "diagram"\nshow = ["trades"]\nfrom = 190\nto = 200'
    with opened(write_lesson(f'{scene}\ncaption = "Old"\nseconds = 0.2', top=top)) as lesson:
        window.app.present_lesson(lesson)
        window.press("V", "→", "→", "↓", "↓", "↓", "↓")
        window.type("It costs $5, or $6")
        window.press("↓", "→", "Enter")
        window.until(lambda: "Saved" in window.text)
        view = replace(lesson.scenes[0].final_view, caption="It costs $5, or $6")
        wanted = painted(RunStill(lesson.runs, view), (480, 320))[0].astype(int)
    frames = decoded("demo-steps-190-200.mp4", (480, 320))
    assert len(frames) == 6
    brightness_errors = abs(frames[-1] - wanted).mean(axis=2)
    assert brightness_errors.max() < 80

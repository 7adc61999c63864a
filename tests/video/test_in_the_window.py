import subprocess
import sys
from pathlib import Path

import pytest

from tests.runs import record_scenario
from tests.video.films import decoded, painted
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
    window.press("→", "L", "→", "L", "T", "V", "←")
    assert (window.step, "Exporting video" in window.text) == (1, True)
    window.until(lambda: "Saved" in window.text)
    frames = decoded("demo-steps-1-2.mp4", (480, 320))
    view = ViewState(theme=window.view.theme, controls=False).at(2)
    wanted = painted(RunStill(window.app.screen.runs, view), (480, 320))[0]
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

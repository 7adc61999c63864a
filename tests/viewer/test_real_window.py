"""The installed program on a display of its own, under real key presses and clicks."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import replace

import pygame
import pytest

from tests.runs import installed
from tests.scripts.models import TOWN
from vmt_recorder import PlaybackReader, RecordingError
from vmt_sim import scenario_names
from vmt_view.playback.run_set import RunSet
from vmt_view.state.clock import Clock
from vmt_view.state.view import ViewState
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.picture import draw

SIZE = (1000, 640)

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(
        not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
    ),
]


@contextmanager
def started(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def environment():
    screen = ("-screen", "0", "{}x{}x24".format(*SIZE))
    with started(
        "Xvfb", "-displayfd", "1", "-noreset", *screen, stdout=subprocess.PIPE, text=True
    ) as server:
        display = f":{server.stdout.readline().strip()}"
        yield {**os.environ, "DISPLAY": display, "SDL_VIDEODRIVER": "x11"}


@pytest.fixture
def send(environment):
    def send(*words):
        subprocess.run(["xdotool", *map(str, words)], env=environment, check=True, timeout=30)

    return send


@pytest.fixture
def screenshot_until(send, tmp_path):
    def screenshot_until(wanted, *, key="s"):
        """The program's own screenshots say which step it is at, and what it shows."""
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            send("key", key)
            time.sleep(0.2)
            for path in tmp_path.glob("*.png"):
                step, image = (
                    int(path.stem.split("-step-")[1].split("-")[0]),
                    pygame.image.load(path),
                )
                path.unlink()
                if wanted(step, pygame.image.tobytes(image, "RGB")):
                    return step
        pytest.fail("The window never showed what was wanted.")

    return screenshot_until


@pytest.fixture
def launch(environment, send, tmp_path):
    def launch(program, *arguments):
        send("mousemove", 500, 20)
        return started(installed(program), *arguments, env=environment, cwd=tmp_path)

    return launch


def test_real_keys_and_clicks_play_step_scrub_and_inspect(launch, send, screenshot_until, demo):
    view = ViewState(Clock(100, speed=2))
    with RunSet.open(demo) as runs:
        world = draw(new_surface(SIZE), runs, view).world
        inspecting = replace(view, selection=(3,), panel="inspector")
        expected = draw(new_surface(SIZE), runs, inspecting).canvas.surface
    with launch("vmt-playback", demo, "--size", "1000x640") as viewer:
        screenshot_until(lambda step, _: step == 0)
        send("key", "Up", "Up", "Down", "space")
        screenshot_until(lambda step, _: step > 2)
        send("key", "space", "End", "Left", "Left", "Right")
        screenshot_until(lambda step, _: step == 199)
        send("mousemove", 200, 586, "mousedown", 1, "mousemove", 500, 586, "mouseup", 1)
        screenshot_until(lambda step, _: step == 100)
        send("mousemove", *map(round, world.position(world.row_of(3))), "click", 1)
        screenshot_until(lambda _, image: image == pygame.image.tobytes(expected, "RGB"))
        send("key", "ctrl+q")
        assert viewer.wait(20) == 0


def test_a_watched_script_plays_and_keeps_its_status(launch, send, screenshot_until, tmp_path):
    (tmp_path / "model.py").write_text(f"{TOWN}town = Town()\ntown.step(), town.step(), exit(3)")
    with launch("vmt", "record", "model.py", "--watch") as command:
        screenshot_until(lambda step, _: step == 2)
        send("key", "ctrl+q")
        assert command.wait(20) == 3


def recorded_to_the_end(folder):
    for path in folder.rglob("*.vmtplay"):
        with suppress(RecordingError), PlaybackReader(path) as reader:
            return reader.complete
    return False


def test_a_scenario_from_the_start_screen_plays_from_its_start(
    launch, send, screenshot_until, tmp_path
):
    with launch("vmt-playback", "--size", "1000x640"):
        send("search", "--sync", "--onlyvisible", "--class", ".")
        began = time.monotonic()
        down = ["Down"] * list(scenario_names()).index("gains-from-trade")
        send("sleep", 0.5, "key", "Tab", *down, "Return", "Return")
        screenshot_until(lambda *_: recorded_to_the_end(tmp_path))
        time.sleep(0.6)
        step = screenshot_until(lambda step, _: step > 2)
        assert step <= 4 * (time.monotonic() - began)
        send("key", "End")
        screenshot_until(lambda step, _: step == 400)


@pytest.mark.skipif(not shutil.which("setxkbmap"), reason="needs setxkbmap")
@pytest.mark.parametrize(
    ("layout", "s", "b", "full_stop", "q", "typed"),
    [
        ("ru", 39, 56, 60, 24, "ыи"),
        ("gr", 39, 56, 60, 24, "σβ"),
        ("fr", 39, 56, "50+59", 38, "sb"),
        ("us -variant dvorak", 47, 57, 26, 53, "sb"),
    ],
)
def test_keys_work_on_other_layouts_and_names_are_typed_in_them(
    environment, launch, send, screenshot_until, demo, layout, s, b, full_stop, q, typed
):
    """Keys are given by their X codes, which stand for places: 36 is Enter, and 37 Ctrl."""
    subprocess.run(["setxkbmap", *layout.split()], env=environment, check=True, timeout=30)
    with launch("vmt-playback", demo, "--size", "1000x640") as viewer:
        screenshot_until(lambda step, _: step == 0, key=s)
        send("key", full_stop, full_stop, b, s, b, 36, f"37+{q}")
        assert viewer.wait(20) == 0
    assert demo.with_suffix(".bookmarks.txt").read_text(encoding="utf-8") == f"2 {typed}\n"

"""The installed program on a display of its own, under real key presses and clicks."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pygame
import pytest

from vmt_viewer.data.viewed_run import ViewedRun
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.picture import draw
from vmt_viewer.state.clock import Clock
from vmt_viewer.state.view import ViewState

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


def test_real_keys_and_clicks_play_step_scrub_and_inspect(environment, demo, tmp_path):
    def send(*words):
        subprocess.run(["xdotool", *map(str, words)], env=environment, check=True)

    def screenshot_until(wanted):
        """The program's own screenshots say which step it is at, and what it shows."""
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            send("key", "s")
            time.sleep(0.2)
            for path in tmp_path.glob("*.png"):
                data, step = path.read_bytes(), int(path.stem.split("-")[2])
                if data.endswith(b"IEND\xaeB`\x82"):
                    image = pygame.image.load(path)
                    path.unlink()
                    if wanted(step, pygame.image.tobytes(image, "RGB")):
                        return
        pytest.fail("The window never showed what was wanted.")

    view = ViewState(Clock(100, speed=2))
    with ViewedRun.open(demo) as run:
        scene = draw(new_surface(SIZE), run, view).scene
        inspecting = replace(view, selection=(3,), panel="inspector")
        expected = draw(new_surface(SIZE), run, inspecting).canvas.surface
    program = Path(sys.executable).with_name("vmt-playback")
    with started(program, demo, "--size", "1000x640", env=environment, cwd=tmp_path) as viewer:
        send("mousemove", 500, 20)
        screenshot_until(lambda step, _: step == 0)
        send("key", "Up", "Up", "Down", "space")
        screenshot_until(lambda step, _: step > 2)
        send("key", "space", "End", "Left", "Left", "Right")
        screenshot_until(lambda step, _: step == 199)
        send("mousemove", 200, 586, "mousedown", 1, "mousemove", 500, 586, "mouseup", 1)
        screenshot_until(lambda step, _: step == 100)
        send("mousemove", *map(round, scene.place(scene.row_of(3))), "click", 1)
        screenshot_until(lambda _, image: image == pygame.image.tobytes(expected, "RGB"))
        send("key", "ctrl+q")
        assert viewer.wait(20) == 0

"""A laptop and a projector, on an X server with two outputs and a window manager."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from tests.runs import installed
from tests.viewer.test_real_window import started

CONFIGURATION = """
Section "ServerFlags"
    Option "AutoAddDevices" "false"
EndSection
Section "Device"
    Identifier "dummy"
    Driver "dummy"
    VideoRam 64000
EndSection
Section "Screen"
    Identifier "both"
    Device "dummy"
    DefaultDepth 24
    SubSection "Display"
        Virtual 3840 1600
    EndSubSection
EndSection
"""

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(
        not all(map(shutil.which, ("Xorg", "xrandr", "openbox", "xdotool")))
        or not Path("/usr/lib/xorg/modules/drivers/dummy_drv.so").exists(),
        reason="needs Xorg with its dummy driver, xrandr, openbox and xdotool",
    ),
]


def run(command):
    return subprocess.run(command.split(), capture_output=True, text=True, timeout=30).stdout


@pytest.fixture
def two_screens(tmp_path, monkeypatch):
    (tmp_path / "xorg.conf").write_text(CONFIGURATION)
    command = "Xorg -config xorg.conf -logfile xorg.log -displayfd 1 -noreset"
    with started(*command.split(), stdout=subprocess.PIPE, text=True, cwd=tmp_path) as server:
        if not (number := server.stdout.readline().strip()):
            pytest.skip("this user may not start Xorg")
        monkeypatch.setenv("DISPLAY", f":{number}")
        monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
        for n, (w, h, x) in enumerate(((2560, 1600, 0), (1280, 800, 2560))):
            timings = f"{w} {w + 8} {w + 16} {w + 24} {h} {h + 1} {h + 2} {h + 3}"
            run(f"xrandr --newmode m{n} 100 {timings}")
            run(f"xrandr --addmode DUMMY{n} m{n}")
            run(f"xrandr --output DUMMY{n} --mode m{n} --pos {x}x0")
        # The second output counts as connected only once it has been probed.
        run("xrandr --query")
        with started("openbox", env={**os.environ, "HOME": str(tmp_path)}):
            yield


def becomes(size):
    for _ in range(150):
        if size in (geometry := run("xdotool getactivewindow getwindowgeometry")):
            time.sleep(0.3)
            return
        time.sleep(0.1)
    pytest.fail(f"The window never became {size}: {geometry}")


def test_the_window_and_full_screen_fit_the_screen_that_they_are_on(two_screens, demo):
    run("xdotool mousemove 3000 300")
    with started(installed("vmt-playback"), demo):
        becomes("1137x640")
        run("xdotool key f")
        becomes("1280x800")
        run("xdotool key f")
        becomes("1137x640")
        run("xdotool getactivewindow windowmove --sync 100 100 sleep 0.3")
        run("xdotool key f")
        becomes("2560x1600")

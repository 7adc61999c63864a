"""Making videos and lessons as a user does, and reading them back with ffmpeg."""

import subprocess
import wave
from pathlib import Path
from types import SimpleNamespace

import imageio_ffmpeg
import numpy as np
import pygame
from typer.testing import CliRunner

from vmt_cli.live import BundledScenarios
from vmt_cli.main import subcommands
from vmt_lessons.lesson import open_lesson
from vmt_viewer.lessons.segments import SceneFilm
from vmt_viewer.paint.canvas import new_surface

SMALL = ("--size", "320x180")


def video(*arguments):
    """Run `vmt video` in this process. Bad input raises."""
    result = CliRunner().invoke(
        subcommands(), ["video", *map(str, arguments)], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result.output


def ffmpeg(*arguments):
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-hide_banner", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=60)


def facts(path):
    return ffmpeg("-i", Path(path).absolute()).stderr.decode()


def decoded(path, size=(320, 180)):
    """Every frame, by row and column, in the colours that the file's own tags give."""
    options = "-fps_mode passthrough -sws_flags accurate_rnd+full_chroma_int -pix_fmt rgb24"
    raw = ffmpeg("-i", Path(path).absolute(), *options.split(), "-f", "rawvideo", "-").stdout
    return np.frombuffer(raw, np.uint8).reshape(-1, size[1], size[0], 3)


def pixels(surface):
    return pygame.surfarray.array3d(surface).swapaxes(0, 1)


def painted(still, size=(640, 360)):
    """A still's pixels, and whatever its painting returns."""
    surface = new_surface(size)
    result = still.paint(surface)
    return pixels(surface), result


def shot_at(lesson, seconds):
    *earlier, scene = (each for each in lesson.scenes if each.start <= seconds)
    return SceneFilm(scene, *earlier[-1:]).still(seconds - scene.start)


def pictured(shot, size=(1280, 720)):
    """What a lesson's shot put where. Of a card or an image, that is only its canvas."""
    canvas, picture = shot.draw(new_surface(size))
    return picture or SimpleNamespace(canvas=canvas)


def write_tone(name, seconds):
    with wave.open(name, "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(
            (np.sin(np.arange(round(seconds * 8000)) * 0.3) * 9000).astype("<i2").tobytes()
        )


def write_lesson(*scenes, top='recording = "demo"', name="lesson.toml"):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n[[scenes]]\n".join([top, *scenes]), encoding="utf-8")
    return path


def opened(path):
    return open_lesson(path, BundledScenarios())

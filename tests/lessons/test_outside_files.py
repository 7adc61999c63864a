"""A lesson may come from a stranger, so it reads no file outside its folder without permission."""

import builtins
import io
import json
import os
import shutil
from pathlib import Path

import pygame
import pytest
from PIL import Image

from tests.runs import copy_pair
from tests.video.films import opened, video, write_lesson, write_tone
from tests.viewer.windows import Window
from vmt_cli.commands.share import share
from vmt_cli.live import BundledScenarios
from vmt_cli.playback import playback
from vmt_explorer.front_end import FONTS
from vmt_lessons.capturing import add_scene
from vmt_lessons.folder import is_network_or_device
from vmt_lessons.lesson import open_lesson
from vmt_recorder import RecordingError
from vmt_view.playback.run_set import RunSet
from vmt_view.state.view import ViewState
from vmt_viewer.window.app import App

MEDIA = {
    "image": "a.png",
    "audio": "a.wav",
    "narration": "a.wav",
    "font": "a.ttf",
    "voice": "a.onnx",
}
SMALL = "--size", "320x240"
OUTSIDE = "outside the lesson’s folder.*--allow-outside-files"
NETWORK = "network share or a device.*--allow-outside-files"


@pytest.fixture(autouse=True)
def files(demo):
    """The folder `course` for lessons, and a file of each kind in `private` beside it."""
    Path("course").mkdir()
    Path("private").mkdir()
    Image.new("RGB", (8, 8), "red").save("private/a.png")
    write_tone("private/a.wav", 0.1)
    shutil.copy(FONTS["400"], "private/a.ttf")
    Path("private/a.onnx").touch()


@pytest.fixture
def no_network(monkeypatch):
    """Fail the test, and leave the path untouched, if it is about to be looked at or opened."""

    def guarded(function):
        def call(path, *others, **options):
            if "far.invalid" in str(path):
                pytest.fail(f"{function.__name__} was called on {path}")
            return function(path, *others, **options)

        return call

    for name in ("stat", "lstat", "open", "readlink", "scandir"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    for module in (io, builtins):
        monkeypatch.setattr(module, "open", guarded(module.open))


def lesson_with(key, name):
    line, run = f"{key} = {json.dumps(str(name))}", 'recording = "../demo"'
    if key in ("image", "audio"):
        return write_lesson(line, top=run, name="course/lesson.toml")
    top = line if key in ("recording", "scenario") else f"{run}\n{line}"
    return write_lesson("", top=top, name="course/lesson.toml")


def link(name, target):
    try:
        Path(name).symlink_to(target)
    except OSError:
        pytest.skip("This user cannot make symbolic links.")


def refusal_of(lesson):
    with pytest.raises(RecordingError) as refusal, opened(lesson):
        pass
    return refusal


@pytest.mark.parametrize("key", MEDIA)
def test_a_file_outside_the_folder_is_read_only_with_permission(key):
    name = MEDIA[key]
    ways = "../private", "..\\private", Path("private").absolute(), "~", "C:/Users", "x/../.."
    for way in ways:
        refusal_of(lesson_with(key, f"{way}/{name}")).match(f"{key}: .*{OUTSIDE}")
    allowed = lesson_with(key, f"../private/{name}")
    with open_lesson(allowed, BundledScenarios(), allow_outside_files=True) as lesson:
        assert len(lesson.scenes) == 1


def test_a_link_is_followed_only_within_the_folder():
    link("course/out.png", "../private/a.png")
    link("course/out", Path("private").absolute())
    link("course/v.onnx.json", "../private/a.png")
    for key, name in (("image", "out.png"), ("image", "out/a.png"), ("voice", "v.onnx")):
        refusal_of(lesson_with(key, name)).match(OUTSIDE)
    shutil.copytree("private", "course/pictures")
    link("course/in.png", "pictures/a.png")
    link("alias", "course")
    for name in ("in.png", "../course/pictures/a.png", Path("course/pictures/a.png").absolute()):
        lesson_with("image", name)
        with opened(Path("alias/lesson.toml")) as lesson:
            assert lesson.scenes[0].image.path.samefile("course/pictures/a.png")


def test_network_and_device_paths_are_told_from_local_ones_by_their_text():
    network = r"\\h\s", "//h/s", r"/\h\s", r"\\?\UNC\h\s", r"\\.\pipe\p", r"\??\UNC\h", r"\\h@SSL\s"
    assert all(map(is_network_or_device, network))
    assert not any(map(is_network_or_device, ("/a//b", r"C:\a", r"\a", "a??/b", "../a")))


@pytest.mark.parametrize("key", [*MEDIA, "recording", "scenario"])
def test_a_network_path_is_refused_in_every_key_before_it_is_touched(no_network, key):
    for name in (r"\\far.invalid\share\a.onnx", "//far.invalid/share/a.toml"):
        refusal = refusal_of(lesson_with(key, name))
        if key != "voice" or name.endswith(".onnx"):
            refusal.match(NETWORK)


def test_a_link_to_a_network_path_is_not_followed(no_network):
    link("course/far", "//far.invalid/share")
    link("course/run.vmtplay", "far/run.vmtplay")
    refusal_of(lesson_with("recording", "run")).match(NETWORK)


def test_adding_a_scene_touches_no_network_path_in_the_lesson(no_network):
    lesson = lesson_with("recording", "//far.invalid/share/run")
    with RunSet.open("demo") as runs:
        assert add_scene(lesson, runs, ViewState(), "", {}) == 2
    assert '[runs.demo]\nrecording = "../demo.vmtplay"' in lesson.read_text(encoding="utf-8")


def test_a_lesson_cannot_give_itself_permission():
    top = 'recording = "../demo"\nallow_outside_files = true'
    lesson = write_lesson('image = "../private/a.png"', top=top, name="course/lesson.toml")
    refusal_of(lesson).match(OUTSIDE)


def test_each_command_refuses_without_the_flag(monkeypatch):
    monkeypatch.setattr("vmt_explorer.sharing.prerendering.MAX_AGENT_DRAWINGS", 4)
    monkeypatch.setattr("vmt_viewer.window.display.require_display", lambda: None)
    monkeypatch.setattr(App, "run", lambda app, size: None)
    lesson = lesson_with("image", "../private/a.png")
    commands = (
        lambda allow: share(lesson, Path("a.html"), allow_outside_files=allow),
        lambda allow: playback(lesson, allow_outside_files=allow),
        lambda allow: video(lesson, "-o", "a.png", "--storyboard", *SMALL, *flags[:allow]),
        lambda allow: video(lesson, "-o", "a.gif", "--fps", 1, *SMALL, *flags[:allow]),
    )
    flags = ["--allow-outside-files"]
    for command in commands:
        with pytest.raises(RecordingError, match=OUTSIDE):
            command(False)
        command(True)


def test_a_run_in_another_folder_is_used_and_pointed_out():
    outside = video(lesson_with("recording", "../demo"), "-o", "a.png", "--storyboard", *SMALL)
    assert f"{Path('demo.vmtplay').resolve()}, which is outside its folder" in outside
    copy_pair(Path("demo"), Path("course/own"))
    inside = video(lesson_with("recording", "own"), "-o", "b.png", "--storyboard", *SMALL)
    assert "outside" not in inside


def test_a_dropped_lesson_and_a_reloaded_one_are_held_to_their_folder():
    window = Window(scenarios=BundledScenarios())
    try:
        window.post(pygame.DROPFILE, file=str(lesson_with("image", "../private/a.png")))
        window.until(lambda: "--allow-outside-files" in (window.app.message or ""))
        shutil.copy("private/a.png", "course")
        window.post(pygame.DROPFILE, file=str(lesson_with("image", "a.png")))
        window.until(lambda: window.app.lesson)
        lesson_with("image", "../private/a.png")
        window.until(lambda: "--allow-outside-files" in (window.app.lesson.problem or ""))
    finally:
        window.app.close()


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile real.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n../private/a.wav\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["a.wav", "a.m3u8"])
def test_a_playlist_is_not_taken_for_a_sound(playlist, name):
    write_tone("course/real.wav", 0.1)
    Path("course", name).write_text(playlist)
    refusal_of(lesson_with("audio", name)).match("holds no sound")

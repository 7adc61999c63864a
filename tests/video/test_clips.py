import os
import signal
import subprocess
import sys
import time
import tracemalloc
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pygame
import pytest

from tests.runs import installed, record_scenario
from tests.video.films import SMALL, decoded, facts, painted, pixels, video
from tests.viewer.windows import walker, write_run
from vmt_assets.themes import LIGHT
from vmt_cli.terminal import BadInputError
from vmt_lessons.sound import start_ffmpeg
from vmt_recorder import PlaybackFrame, RecordingError
from vmt_view.playback.run_set import RunSet
from vmt_view.state.view import Camera, ViewState
from vmt_viewer.video.export import export
from vmt_viewer.video.film import Clip, RunStill, Segment
from vmt_viewer.video.output import VideoFiles

pytestmark = pytest.mark.system

SHORT = ("--duration", 0.2, *SMALL)


def screenshot(demo, step, size=(320, 180), **view):
    with RunSet.open(demo) as runs:
        return painted(RunStill(runs, ViewState(controls=False, **view).at(step)), size)[0]


def others_than_the_run():
    return sorted(path.name for path in Path().iterdir() if ".vmt" not in path.suffix)


def test_what_the_recording_lacks_is_said(demo):
    frames = [PlaybackFrame(step, walker(step), []) for step in (0, 1, 5)]
    said = video(write_run(Path("gappy.vmtplay"), frames, host="Walk"), "-o", "a.mp4", *SHORT)
    assert "The recording lacks steps 2 to 4." in said


def test_a_minute_is_1800_frames_of_yuv420p_with_its_index_first(demo):
    output = video(demo, "-o", "a.mp4", "--duration", 60, "--end", 0, "--size", "160x120")
    assert output.startswith("Video saved: a.mp4 (60 s, 160x120, ")
    assert len(decoded("a.mp4", (160, 120))) == 1800
    assert all(word in facts("a.mp4") for word in ("h264", "yuv420p", "bt709", "00:01:00.00"))
    data = Path("a.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")


@pytest.mark.parametrize(
    ("name", "size", "count"),
    [("a.mp4", (322, 182), 6), ("a.WEBM", (322, 182), 6), ("a.gif", (321, 181), 4)],
)
def test_each_format_takes_an_odd_size_and_keeps_the_colours(demo, name, size, count):
    video(demo, "-o", name, "--end", 2, "--duration", 0.2, "--size", "321x181", "--theme", "Light")
    frames = decoded(name, size)
    assert len(frames) == count
    assert np.median(abs(frames[-1] - screenshot(demo, 2, size, theme=LIGHT).astype(int))) <= 2


def test_vivid_colours_decode_to_within_three_levels_of_the_screenshot(demo):
    size, close = (1280, 720), ViewState(camera=Camera(zoom=6, follow=True), selection=(2, 15))
    with RunSet.open(demo) as runs:
        clip = Clip.from_range(runs, close, (155, 155), seconds=0.1)
        export(clip.segments(30), VideoFiles.for_path(Path("a.mp4"), size=size))
        wanted = painted(clip.still(0), size)[0]
    got = decoded("a.mp4", size)[0]
    # Video keeps colour at half the resolution, so edges are left out.
    around = [np.roll(wanted, shift, axis) for shift in (-3, 3) for axis in (0, 1)]
    flat = (wanted == around).all(axis=(0, 3))
    wanted, got = wanted[flat], got[flat]
    vivid = np.ptp(wanted, axis=1) > 150
    assert len(np.unique(wanted[vivid], axis=0)) >= 3
    for part in (vivid, ~vivid):
        assert abs(got[part] - wanted[part].astype(int)).mean(axis=0).max() <= 3


def test_numbered_pictures_are_the_viewers_own_from_the_first_step_to_the_last(demo):
    options = "--start 154 --end 158 --speed 0.8 --fps 4 --follow 2 --overlay trails"
    video(demo, "-o", "shots/a.png", *options.split(), *SMALL)
    files = sorted(Path("shots").iterdir())
    assert [file.name for file in files] == [f"a-00000{n}.png" for n in range(1, 6)]
    look = {"panel": "inspector", "camera": Camera(zoom=2, follow=True), "overlays": {"trails"}}
    for step, file in enumerate(files, 154):
        wanted = screenshot(demo, step, selection=(2,), **look)
        assert np.array_equal(pixels(pygame.image.load(file)), wanted)


def test_a_second_run_is_shown_beside_the_first(demo):
    record_scenario("gains-from-trade", "other", steps=2, seed=2)
    video(demo, "--compare", "other", "-o", "a.png", "--end", 2, "--fps", 4, *SMALL)
    frame = pixels(pygame.image.load("a-000002.png"))
    view = ViewState(controls=False, panel=None)
    with RunSet.open(demo, compare="other") as both:
        wanted, picture = painted(RunStill(both, view.at(2)), (320, 180))
    assert len(picture.worlds) == 2
    assert np.array_equal(frame, wanted)


def test_a_shorter_series_of_pictures_leaves_none_of_the_longer_one(demo):
    Path("a-notes.png").write_text("mine")
    video(demo, "-o", "a.png", *SHORT)
    video(demo, "-o", "a.png", *SHORT, "--fps", 10, "--force")
    assert others_than_the_run() == ["a-000001.png", "a-000002.png", "a-notes.png"]


@pytest.mark.parametrize(("last", "seconds"), [(40, 10), (100_000, 60)])
def test_a_clip_plays_four_steps_a_second_but_ends_within_a_minute(last, seconds):
    assert Clip.from_range(None, ViewState(), (0, last)).seconds == seconds


def test_rendering_twice_gives_the_same_file(demo):
    for name in ("a.mp4", "b.mp4"):
        video(demo, "-o", name, "--start", 150, "--duration", 0.5, *SMALL)
    assert Path("a.mp4").read_bytes() == Path("b.mp4").read_bytes()


def test_a_longer_clip_takes_no_more_memory(demo):
    def peak(seconds):
        with RunSet.open(demo) as runs:
            clip = Clip.from_range(runs, ViewState(panel=None), (0, 1), seconds=seconds)
            tracemalloc.start()
            export(
                clip.segments(30), VideoFiles.for_path(Path("a.mp4"), size=(160, 120), force=True)
            )
            return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    assert peak(0.2)[0] + 2 * 160 * 120 * 4 > peak(3)[0]


@pytest.mark.parametrize("name", ["-y %d 'é' $x;[1].mp4", "-y %d 'é' $x;[1].gif"])
def test_a_file_name_is_only_a_name(demo, name):
    video(demo, f"--output={name}", *SHORT)
    assert others_than_the_run() == [name]


def test_nothing_is_replaced_without_force(demo):
    Path("a.mp4").write_text("mine")
    with pytest.raises(RecordingError, match=r"a\.mp4 exists already.*--force"):
        video(demo, "-o", "a.mp4", *SHORT)
    assert Path("a.mp4").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o a.avi", "End it in one of .mp4"),
        ("--size 8000x4000", "out of range"),
        ("--size 0x0", "out of range"),
        ("--fps 0", "Choose 1 to 120"),
        ("--duration nan", "out of range"),
        ("--duration 1e9", "at most 7,200"),
        ("--speed 0", "above 0"),
        ("--speed 2 --duration 3", "Give one of them"),
        ("--end 900", "no step 900"),
        ("--start 9 --end 3", "Swap them"),
        ("--follow 99", "no agent 99"),
        ("--overlay trials", "did you mean 'trails'"),
        ("--theme pink", "choose from dark, light"),
    ],
)
def test_bad_options_are_explained_and_write_nothing(demo, options, message):
    with pytest.raises((RecordingError, BadInputError), match=message):
        video(demo, "-o", "a.mp4", *options.split())
    assert others_than_the_run() == []


def test_when_ffmpeg_dies_the_old_video_is_kept(demo, monkeypatch):
    started = []
    monkeypatch.setattr(
        "vmt_viewer.video.ffmpeg.start_ffmpeg",
        lambda *a, **k: started.append(start_ffmpeg(*a, **k)) or started[-1],
    )
    Path("a.mp4").write_text("old")
    with RunSet.open(demo) as runs, pytest.raises(RecordingError, match="could not write a"):
        export(
            Clip.from_range(runs, ViewState(), (0, 200)).segments(30),
            VideoFiles.for_path(Path("a.mp4"), size=(320, 180), force=True),
            progress=lambda done, total: started[0].kill(),
        )
    assert others_than_the_run() == ["a.mp4"]
    assert Path("a.mp4").read_text() == "old"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_export_leaves_no_file_and_no_ffmpeg(demo, stop):
    command = [installed("vmt"), "video", demo, "-o", "a.mp4", *SMALL]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(Path().glob(".vmt-video-*/*")):
            time.sleep(0.02)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 128 + stop
    assert others_than_the_run() == []
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
@pytest.mark.parametrize("lengths", [[9, 1, 1, 4, 1, 7], [30], [1, 2, 3] * 50])
def test_a_picture_that_stays_lasts_for_its_own_frames(tmp_path, suffix, lengths):
    @dataclass(frozen=True)
    class Grey:
        level: int

        def paint(self, surface):
            surface.fill((self.level,) * 3)

    levels = [40 + 50 * (n % 4) for n, length in enumerate(lengths) for _ in range(length)]
    whole = Segment(
        SimpleNamespace(still=lambda at: Grey(levels[at])), range(len(levels)), len(levels)
    )
    export([whole], VideoFiles.for_path(path := tmp_path / f"held{suffix}", size=(320, 180)))
    assert decoded(path).mean(axis=(1, 2, 3)).tolist() == pytest.approx(levels, abs=8)

"""A video that is joined from segments plays as one, with the right picture at every frame."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pygame
import pytest

from tests.video.films import SMALL, decoded, facts, ffmpeg, opened, pixels, video, write_lesson
from tests.video.films import shot_at as lesson_shot_at
from vmt_viewer.lessons.segments import lesson_segments
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.video.yuv import YuvFrame

# At 25 frames a second, none of these lasts a whole number of frames.
SCENES = (
    'title = "One"\nseconds = 0.23',
    'caption = "Two"\nfrom = 150\nto = 153\nseconds = 0.71',
    'caption = "Three"\nat = 20\nzoom = 3\nlook_at = [5, 5]\nseconds = 1.63',
    'caption = "Four"\nto = 24\nseconds = 0.31',
)


@pytest.mark.system
@pytest.mark.parametrize("name", ["a.mp4", "a.webm"])
def test_joined_scenes_have_evenly_spaced_frames_that_match_the_numbered_pictures(demo, name):
    for output in (name, "b.png"):
        video(write_lesson(*SCENES), "-o", output, "--fps", 25, *SMALL)
    wanted = np.array([pixels(pygame.image.load(file)) for file in sorted(Path().glob("b-*.png"))])
    got = decoded(name)
    assert len(got) == len(wanted) == 72
    greens = wanted[..., 1].astype(np.int16)
    errors = np.array([abs(frame[..., 1] - greens).mean(axis=(1, 2)) for frame in got])
    # No picture matches a frame clearly better than its own, though the next one can be worse.
    assert errors.diagonal() == pytest.approx(errors.min(axis=1), abs=0.5)
    assert errors.diagonal(1) != pytest.approx(errors.min(axis=1)[:-1], abs=0.5)
    played = ffmpeg("-xerror", "-i", name, "-vf", "showinfo", "-f", "null", "-")
    times = [float(time) for time in re.findall(rb"pts_time:(\S+)", played.stderr)]
    assert played.returncode == 0
    assert times == pytest.approx(np.arange(72) / 25)
    assert all(fact in facts(name) for fact in ("00:00:02.88", " 25 fps", "bt709"))


@pytest.mark.parametrize("fps", [1, 7, 25, 30])
def test_each_frame_is_within_half_a_frame_of_its_time_and_the_last_is_the_end(demo, fps):
    with opened(write_lesson(*SCENES)) as lesson:
        frames = [(g, time) for g in lesson_segments(lesson, fps) for time in g.times[: g.shown]]
        starts = {scene.words: scene.start for scene in lesson.scenes}
        assert len(frames) == round(2.88 * fps)
        for number, (segment, time) in enumerate(frames[:-2]):
            start = starts[segment.film.scene.words]
            assert abs(start + time - number / fps) <= 0.5 / fps + 1e-9
            shown, whole = segment.film.still(time), lesson_shot_at(lesson, start + time)
            assert shown.view.camera.zoom == pytest.approx(whole.view.camera.zoom)
            assert shown.previous_opacity == pytest.approx(whole.previous_opacity)
        segment, time = frames[-1]
        assert fps == 1 or segment.film.still(time).view.clock.position == 24


@pytest.mark.parametrize("fps", [24, 30])
def test_a_scene_has_the_same_frames_wherever_it_starts(demo, fps):
    with opened(
        write_lesson("seconds = 1", "seconds = 0.5", *SCENES[1:], "seconds = 0.1")
    ) as lesson:
        first, *later = lesson.scenes
        seen = set()
        for milliseconds in range(1000, 1100):
            moved = lesson.excerpt([replace(first, end=milliseconds / 1000), *later])
            segments = lesson_segments(moved, fps)[1:]
            assert all(each.shown <= len(each.times) for each in segments)
            seen.add(tuple((each.film.scene, *each.times) for each in segments))
    assert len(seen) == 1


def test_changed_pixels_are_converted_as_ffmpeg_converts_a_whole_picture(tmp_path):
    random, surface = np.random.default_rng(1), new_surface((130, 150))
    frame, picture = YuvFrame(surface), random.integers(0, 256, (130, 150, 3))
    for share in (1, 0.3, 0.001):
        changed = random.random((130, 150)) < share
        picture[changed] = random.integers(0, 256, (changed.sum(), 3))
        pygame.surfarray.blit_array(surface, picture)
        assert (frame.update(), frame.update()) == (True, False)
    pygame.image.save(surface, tmp_path / "a.png")
    options = "-vf scale=out_color_matrix=bt709:flags=accurate_rnd+full_chroma_inp -pix_fmt yuv444p"
    raw = ffmpeg("-i", tmp_path / "a.png", *options.split(), "-f", "rawvideo", "-").stdout
    y, *chroma = np.frombuffer(raw, np.uint8).reshape(3, 150, 130)
    halved = np.reshape(chroma, (2, 75, 2, 65, 2)).mean(axis=(2, 4))
    assert abs(frame.data - np.r_[y.ravel(), halved.ravel()]).max() <= 1

"""Cutting a lesson into the segments of a video, so that an edit changes as few as it can."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace

from vmt_lessons.lesson import Lesson
from vmt_lessons.scenes import Scene
from vmt_viewer.lessons.shots import Shot, shot_at, transition_seconds
from vmt_viewer.video.film import Motion, Segment, count_frames, nearest_frame


@dataclass(frozen=True, slots=True)
class SceneFilm:
    """A scene as a film, with its transition from the `previous` scene if one is given."""

    scene: Scene
    previous: Scene | None = None

    def still(self, seconds: float) -> Shot:
        previous = None if self.previous is None else Shot.last_frame(self.previous)
        return shot_at(self.scene, seconds, previous)


def lesson_segments(lesson: Lesson, fps: int) -> list[Segment]:
    """Return a lesson's segments. If a narration outlasts the scenes, the last picture stays.

    Each scene starts at the frame nearest to its time, so that pictures never drift from the sound.
    """
    scenes, segments, previous = lesson.scenes, list[Segment](), None
    starts = [nearest_frame(scene.start, fps) for scene in scenes]
    starts.append(count_frames(lesson.seconds, fps))
    for index, placed in enumerate(scenes):
        scene, shown = _without_place(placed), starts[index + 1] - starts[index]
        is_last = placed is scenes[-1]
        frames = round(((lesson.seconds if is_last else placed.end) - placed.start) * fps, 6)
        # Where the scene starts decides whether its length is rounded up or down to whole frames.
        # The frames are the same either way, and the last of them may go unused.
        times = [number / fps for number in range(math.ceil(frames))]
        if is_last:
            final = max(math.floor(frames) - 1, 0)
            times[final:] = [scene.seconds] * len(times[final:])
        segments += _split_at_transition(scene, previous, times, shown)
        previous = scene
    return [segment for segment in segments if segment.shown > 0]


def _split_at_transition(
    scene: Scene, previous: Scene | None, times: list[float], shown: int
) -> Iterator[Segment]:
    """Yield a scene's dissolve, its camera move, and the rest, which needs no `previous` scene."""
    ends = transition_seconds(Shot.last_frame(previous), scene) if previous else (0, 0)
    dissolved, moved = (bisect_left(times, seconds) for seconds in ends)
    parts: list[tuple[int, int, Scene | None, Motion]] = [
        (0, dissolved, previous, "dissolve"),
        (dissolved, moved, previous, "constant"),
        (moved, len(times), None, "occasional" if scene.first == scene.last else "constant"),
    ]
    for start, end, before, motion in parts:
        yield Segment(SceneFilm(scene, before), times[start:end], min(end, shown) - start, motion)


def _without_place(scene: Scene) -> Scene:
    """Return a scene without its number, start and sound, none of which is in its pictures."""
    return replace(scene, number=0, speech="", sounds=(), start=0, end=round(scene.seconds, 3))

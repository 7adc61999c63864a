"""A lesson, opened together with its run."""

import tempfile
import time
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from vmt_assets.themes import THEMES, Theme
from vmt_recorder.errors import RecordingError, file_errors
from vmt_viewer.data.viewed_run import ViewedRun
from vmt_viewer.lessons.scenes import Scene, resolve_scenes
from vmt_viewer.lessons.script import LessonScript, at_fault
from vmt_viewer.lessons.shots import Shot, shot_of
from vmt_viewer.paint.fonts import check_font
from vmt_viewer.scenarios import ScenarioSource
from vmt_viewer.state.view import ViewState
from vmt_viewer.video.ffmpeg import sound_seconds
from vmt_viewer.video.film import LONGEST_SECONDS


@dataclass(frozen=True, slots=True)
class Lesson:
    """A film of scenes. If its narration outlasts them, their last picture stays to its end."""

    path: Path
    run: ViewedRun
    scenes: list[Scene]
    narration: Path | None
    seconds: float
    is_temporary: bool = False
    """Whether its run was recorded for the occasion."""

    def still(self, seconds: float) -> Shot:
        rank = bisect_right(self.scenes, seconds, key=lambda scene: scene.start) - 1
        scene = self.scenes[rank]
        earlier = self.ending(rank - 1) if rank else None
        return shot_of(self.run, scene, seconds - scene.start, earlier)

    def ending(self, rank: int) -> Shot:
        """The picture on which a scene comes to rest."""
        scene = self.scenes[rank]
        return Shot(self.run, scene.view.at(scene.last), scene.card)


@contextmanager
def open_lesson(
    path: Path, scenarios: ScenarioSource, *, theme: Theme | None = None
) -> Iterator[Lesson]:
    """Check a lesson whole. Its scenario, if it has one, is recorded to a temporary folder."""
    script = LessonScript.read(path)
    with ExitStack() as stack:
        with at_fault(str(path)):
            font = _font(path, script.font)
            narration, spoken = _narration(path, script.narration)
            run = _run(path, script, scenarios, stack)
            scenes = resolve_scenes(
                script.scenes, run, ViewState(theme=theme or THEMES[script.theme], font=font)
            )
            seconds = max(scenes[-1].end, spoken)
            if seconds > LONGEST_SECONDS:
                raise ValueError(f"it lasts over {LONGEST_SECONDS:,} seconds; split it in two.")
        yield Lesson(path, run, scenes, narration, seconds, script.scenario is not None)


def _beside(lesson: Path, name: str) -> Path:
    # A lesson written on Windows should work elsewhere too.
    return lesson.parent / name.replace("\\", "/")


def _file_beside(lesson: Path, name: str) -> Path:
    path = _beside(lesson, name)
    with file_errors(path, "read"):
        if not path.is_file():
            raise ValueError(f"there is no file {path}; paths start from the lesson’s folder.")
    return path


def _font(lesson: Path, name: str | None) -> str | None:
    if name is None:
        return None
    with at_fault("font"):
        font = str(_file_beside(lesson, name))
        check_font(font)
    return font


def _narration(lesson: Path, name: str | None) -> tuple[Path | None, float]:
    if name is None:
        return None, 0
    with at_fault("narration"):
        path = _file_beside(lesson, name)
        seconds = sound_seconds(path)
        if seconds is None:
            raise ValueError(f"{path} holds no sound that can be read; use WAV, MP3, M4A or Ogg.")
    return path, seconds


def _run(
    lesson: Path, script: LessonScript, scenarios: ScenarioSource, stack: ExitStack
) -> ViewedRun:
    if script.scenario is None:
        with at_fault("recording"):
            return stack.enter_context(ViewedRun.open(_beside(lesson, script.recording or "")))
    with at_fault("scenario"):
        name = script.scenario
        if name.lower().endswith(".toml"):
            name = str(_file_beside(lesson, name).absolute())
        stem = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="vmt-lesson-")))
        stem /= lesson.stem
        recording = scenarios.record(name, script.seed, stem)
        try:
            while not recording.finished:
                time.sleep(0.02)
        finally:
            recording.stop()
        if recording.error or recording.path is None:
            raise RecordingError(recording.error)
        return stack.enter_context(ViewedRun.open(recording.path))

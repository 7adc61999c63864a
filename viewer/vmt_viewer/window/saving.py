"""Saving what the window shows to the working folder: a screenshot, a video or a scene."""

import itertools
from pathlib import Path

from vmt_lessons import capturing
from vmt_lessons.course import shipped_lessons
from vmt_lessons.lesson import LessonFile
from vmt_recorder.errors import RecordingError
from vmt_view.box import Box
from vmt_view.playback.run_set import RunSet
from vmt_view.state.commands import Press
from vmt_view.state.view import ViewState
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.widgets import draw_task_badge
from vmt_viewer.picture import save_png
from vmt_viewer.video.background import BackgroundExport
from vmt_viewer.video.film import Clip, Still
from vmt_viewer.video.output import VideoFiles
from vmt_viewer.window.popups import Prompt
from vmt_viewer.window.screen import Shell

_MAX_VIDEO_SIZE = (3840, 2160)


class Saver:
    """Saves screenshots, videos and scenes, one export at a time. It never replaces a file."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._export: BackgroundExport | None = None
        self._percent = 0

    def save_screenshot(self, still: Still, stem: str, size: tuple[int, int]) -> None:
        """Save the picture `still` as a PNG in the working folder, named after `stem`."""
        surface = new_surface(size)
        still.paint(surface)
        try:
            save_png(surface, path := _unused_path(stem, ".png"))
            self._shell.say(f"Saved {path}")
        except (RecordingError, OSError) as error:
            self._shell.say(str(error))

    def save_video(self, runs: RunSet, view: ViewState, size: tuple[int, int]) -> None:
        """Export the loop, or else the whole run. If an export is under way, cancel it instead."""
        if self._export is not None:
            self._export.cancel()
            return
        run, loop, speed = runs.main, view.clock.loop, view.clock.speed
        ends = (loop.first, loop.last) if loop and loop.last is not None else (0, run.last_position)
        stem = f"{run.path.stem}-steps-{run.step_at(ends[0])}-{run.step_at(ends[1])}"
        shrink = min(_MAX_VIDEO_SIZE[0] / size[0], _MAX_VIDEO_SIZE[1] / size[1], 1)
        size = round(size[0] * shrink), round(size[1] * shrink)
        try:
            clip = Clip.from_range(runs, view, ends, speed=None if speed == 1 else speed)
            files = VideoFiles.for_path(_unused_path(stem, ".mp4"), size=size)
            self._export = BackgroundExport(clip, files)
        except (RecordingError, OSError) as error:
            self._shell.say(str(error))
        self._percent = 0

    def save_scene(self, runs: RunSet, view: ViewState, lesson: LessonFile | None) -> None:
        """Ask for a caption, and add the view to the open lesson or else to one for this run."""
        path = lesson.path if lesson else capturing.default_lesson_path(runs)
        known = lesson.recordings.paths if lesson else {}

        def accept(caption: str) -> str | None:
            try:
                number = capturing.add_scene(path, runs, view, caption, known)
            except (RecordingError, ValueError) as error:
                return str(error)
            self._shell.say(f"Added scene {number} to {path}")
            return None

        if path in shipped_lessons().values():
            self._shell.say(f"This lesson is built in. `vmt copy {path.stem}` gives you your own.")
        else:
            question = f"Caption of a new scene in {path.name}"
            self._shell.ask(Prompt(question, accept, max_length=200))

    def poll(self) -> bool:
        """Check the export's progress. Return True if the window should redraw."""
        export, before = self._export, self._percent
        if export is None:
            return False
        if export.finished:
            self._shell.say(export.error or f"Saved {export.path}")
            self._export = None
        self._percent = int(export.fraction_done * 100)
        return self._export is None or self._percent != before

    def paint(self, canvas: Canvas, area: Box) -> None:
        """Draw the progress of the video export, if one is under way."""
        if self._export is not None:
            text = f"Exporting video: {self._percent}%  ·  V cancels"
            draw_task_badge(canvas, text, (canvas.px(26), area.top + canvas.px(26)), Press("video"))

    def close(self) -> None:
        if self._export is not None:
            self._export.stop()


def _unused_path(stem: str, suffix: str) -> Path:
    """Return a path in the working folder that does not exist, numbering `stem` if needed."""
    names = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
    return next(path for name in names if not (path := Path.cwd() / f"{name}{suffix}").exists())

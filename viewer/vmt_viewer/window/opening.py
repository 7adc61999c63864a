"""Opening things that are not ready yet: a run without a first step, or a loading lesson."""

from contextlib import suppress
from pathlib import Path
from typing import Protocol

from vmt_assets.checked_toml import read_toml
from vmt_assets.themes import DARK
from vmt_lessons.lesson import Lesson, LessonFile, LessonLoader
from vmt_lessons.parsing import is_scenario
from vmt_lessons.scenarios import LiveRecording, ScenarioSource
from vmt_recorder.errors import RecordingError
from vmt_recorder.run import RunFiles
from vmt_viewer.window.screen import FirstView, Shell

_NO_SOURCE = "Lessons and scenarios open in the program vmt-playback."


class OpeningWindow(Shell, Protocol):
    """The part of the window that `PendingOpens` uses to show what has become ready."""

    def present_lesson(self, lesson: Lesson, scene: int) -> None: ...


class PendingOpens:
    """Polls the recording, run or lesson that the window waits for, and opens it when ready."""

    def __init__(
        self, window: OpeningWindow, scenarios: ScenarioSource | None, *, allow_outside_files: bool
    ) -> None:
        self._window, self._scenarios = window, scenarios
        self._allow_outside_files = allow_outside_files
        self._recording: LiveRecording | None = None
        self._recording_opened = False
        self._awaited: tuple[RunFiles, FirstView] | None = None
        self._loading: LessonLoader | None = None
        self._first_scene, self._greeting = 1, ""

    @property
    def waiting_for(self) -> str | None:
        """A message on what the window is waiting for, or None."""
        if self._loading is not None:
            return "Getting the lesson ready…"
        if self._awaited is not None or (self._recording and not self._recording_opened):
            return "Recording: waiting for the first step…"
        return None

    def await_first_step(self, run: RunFiles, first_view: FirstView) -> None:
        """Keep a run that is still empty, to open it once its first step has been recorded."""
        self._awaited = run, first_view

    def open_toml(self, path: Path) -> None:
        """Record a scenario file or load a lesson file, and show any error as a message."""
        with suppress(ValueError):
            if is_scenario(read_toml(path, "lesson")):
                self.record(str(path.absolute()), None)
                return
        self.open_lesson(path)

    def open_lesson(self, path: Path, scene: int = 1, greeting: str = "") -> None:
        """Load a lesson, then present it at this scene and show any `greeting` as a message."""
        self.stop_waiting()
        self._first_scene, self._greeting = scene, greeting
        if self._scenarios is None:
            self._window.say(_NO_SOURCE)
        else:
            # Only a user who has chosen the light theme has chosen one at all.
            theme = None if self._window.theme is DARK else self._window.theme
            allowed = self._allow_outside_files
            file = LessonFile(path, self._scenarios, theme, allow_outside_files=allowed)
            self._loading = LessonLoader(file)

    def record(self, name: str, seed: int | None) -> None:
        """Start recording the named scenario, and show any error as a message."""
        try:
            if self._scenarios is None:
                raise ValueError(_NO_SOURCE)
            self.watch(self._scenarios.record(name, {} if seed is None else {"seed": seed}))
        except ValueError as error:
            self._window.say(str(error))

    def watch(self, recording: LiveRecording) -> None:
        """Wait for this recording, in place of anything else, and open it once it has a file."""
        self.close()
        self._recording, self._recording_opened = recording, False

    def poll(self) -> bool:
        """Open whatever has become ready. Return True if the window should redraw."""
        return self._poll_recording() | self._poll_awaited_run() | self._poll_lesson()

    def stop_waiting(self) -> None:
        if self._awaited is not None:
            self._awaited[0].close()
        if self._loading is not None:
            self._loading.cancel()
            self._loading.file.close()
        self._awaited = self._loading = None

    def close(self) -> None:
        self.stop_waiting()
        if self._recording is not None:
            self._recording.stop()

    def _poll_recording(self) -> bool:
        """Open the recording once it has a file, and report its end. Return True on either."""
        if (recording := self._recording) is None:
            return False
        finished, changed = recording.finished, False
        if recording.path is not None and not self._recording_opened:
            self._recording_opened = changed = True
            self._window.say(f"Recording to {recording.path}")
            self._window.open_file(recording.path, playing=True)
        if finished:
            self._window.say(recording.error or f"Recording saved: {recording.path}")
            self._recording = None
        return changed or finished

    def _poll_awaited_run(self) -> bool:
        """Try again to open the run that had no step yet. Return True if the wait is over."""
        if self._awaited is None:
            return False
        (run, first_view), self._awaited = self._awaited, None
        try:
            run.refresh()
            self._window.open(run, first_view)
        except RecordingError as error:
            self._window.say(str(error))
        return self._awaited is None

    def _poll_lesson(self) -> bool:
        """Go on loading the lesson, and present it when ready. Return True if loading ended."""
        if self._loading is None or not self._loading.advance():
            return False
        loaded, self._loading = self._loading, None
        if loaded.lesson is None:
            loaded.file.close()
            self._window.say(loaded.problem or "")
            return True
        # The file may have lost scenes while it was loading.
        scene = min(self._first_scene, loaded.lesson.scenes[-1].number)
        self._window.present_lesson(loaded.lesson, scene)
        if self._greeting:
            self._window.say(self._greeting)
        return True

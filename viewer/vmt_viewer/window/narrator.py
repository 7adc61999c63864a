"""Playing each scene's sound while a lesson is presented."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import pygame

from vmt_lessons.cache import open_cache
from vmt_lessons.lesson import Lesson
from vmt_lessons.scene_tracks import SceneScript, has_own_sound, scene_scripts, write_scene_tracks
from vmt_recorder.errors import RecordingError
from vmt_recorder.temporary_folders import scratch_folder
from vmt_view.box import Box
from vmt_view.state.commands import Press
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.widgets import draw_task_badge
from vmt_viewer.window.presenter import Presenter
from vmt_viewer.window.screen import Shell

_NO_DEVICE = "No audio device can be opened, so the lesson goes on without sound."
_CLOSING_SECONDS = 2
"""How long closing waits for a thread. One that is downloading a voice cannot be stopped."""


class _CancelledError(Exception):
    """Ends a `_TrackWriter` early."""


class _TrackWriter(threading.Thread):
    """A thread that writes the scripts' sound files in order, and adds each to `tracks`."""

    def __init__(
        self,
        scripts: Sequence[SceneScript],
        tracks: dict[SceneScript, Path],
        folder: Path,
        previous: threading.Thread | None,
    ) -> None:
        super().__init__(name="vmt-narration", daemon=True)
        self._scripts, self._tracks, self._folder = scripts, tracks, folder
        self._previous = previous
        self.is_cancelled = False
        self.problem: str | None = None

    def run(self) -> None:
        if self._previous is not None:
            self._previous.join()
        with suppress(_CancelledError), open_cache() as cache:
            # The voice takes seconds to start, so batches grow. The first scene is ready soonest.
            start = 0
            while batch := self._scripts[start : 2 * start + 1]:
                missing = [script for script in batch if script not in self._tracks]
                try:
                    self._check_cancelled()
                    written = write_scene_tracks(
                        missing, self._folder, cache, self._check_cancelled
                    )
                    for script, track in written:
                        self._tracks[script] = track
                        self._check_cancelled()
                except (RecordingError, OSError) as error:
                    self.problem = self.problem or str(error)
                start += len(batch)

    def _check_cancelled(self, *_: int) -> None:
        if self.is_cancelled:
            raise _CancelledError


class Narrator:
    """Starts a scene's sound with the scene, and stops it when the scene is left or interrupted.

    With `voice`, sound starts on, and a synthetic voice speaks each scene that has no sound file.
    Otherwise sound starts off, and the voice is only for a lesson that has no sound files at all.
    """

    def __init__(self, shell: Shell, *, voice: bool) -> None:
        self._shell, self._always_speaks, self._is_on = shell, voice, voice
        self._lesson: Lesson | None = None
        self._scripts: list[SceneScript | None] = []
        self._tracks: dict[SceneScript, Path] = {}
        self._writer: _TrackWriter | None = None
        self._folder: Path | None = None
        self._cleanup = ExitStack()
        self._scene: object = None
        self._due: SceneScript | None = None
        """The current scene's script, until it has started or been interrupted."""
        self._problem_said: str | None = None
        self._has_mixer = self._is_waiting = False

    def toggle(self, presenter: Presenter | None) -> None:
        """Turn sound off, or turn it on and play the current scene's from its start."""
        if presenter is None:
            self._shell.say("Only a lesson has sound. Ctrl+O opens one.")
            return
        self._is_on, self._problem_said = not self._is_on, None
        self._shell.say(f"Sound is {'on' if self._is_on else 'off'}.")

    def follow(self, presenter: Presenter | None, *, is_covered: bool) -> bool:
        """Start or stop sound to suit the open lesson. Return True if the window should redraw.

        The lesson `is_covered` while another screen or a box is in front of it.
        """
        was = self._is_waiting, self._is_on, self._problem_said
        if presenter is not None and self._is_on and not self._open_device():
            self._is_on = False
            self._shell.say(_NO_DEVICE)
        presenter = presenter if self._is_on else None
        self._prepare(presenter)
        script = self._scripts[presenter.index] if presenter else None
        if (scene := (presenter, presenter and presenter.index, script)) != self._scene:
            self._stop()
            self._scene, self._due = scene, script
        if presenter and (is_covered or presenter.blank or presenter.exploring):
            self._stop()
        is_writing = self._writer is not None and self._writer.is_alive()
        if self._due in self._tracks and not (presenter and presenter.awaits_words):
            self._play(self._tracks[self._due])
        self._is_waiting = self._due is not None and is_writing
        if presenter and self._writer and self._writer.problem:
            self._say_once(self._writer.problem)
        return (self._is_waiting, self._is_on, self._problem_said) != was

    def paint(self, canvas: Canvas, area: Box) -> None:
        """Draw a badge while the current scene's sound is not ready."""
        if self._is_waiting:
            at = canvas.px(26), area.top + canvas.px(58)
            draw_task_badge(canvas, "Preparing the sound…  ·  U cancels", at, Press("sound"))

    def close(self) -> None:
        if self._has_mixer:
            pygame.mixer.quit()
            self._has_mixer = False
        if self._writer is not None:
            self._writer.is_cancelled = True
            self._writer.join(_CLOSING_SECONDS)
        self._cleanup.close()

    def _open_device(self) -> bool:
        """Open the audio device, unless it is open. Return False if there is none."""
        if not self._has_mixer:
            # A pygame that was built without sound raises the second of these.
            with suppress(pygame.error, NotImplementedError):
                pygame.mixer.init()
                self._has_mixer = True
        return self._has_mixer

    def _prepare(self, presenter: Presenter | None) -> None:
        """If the lesson is new or reloaded, start writing its sounds from the current scene on."""
        if (lesson := presenter.lesson if presenter else None) is self._lesson:
            return
        self._lesson = lesson
        if self._writer is not None:
            self._writer.is_cancelled = True
        if presenter is None or lesson is None:
            return
        voice = self._always_speaks or not has_own_sound(lesson)
        self._scripts = scripts = scene_scripts(lesson, voice=voice)
        in_order = filter(None, scripts[presenter.index :] + scripts[: presenter.index])
        try:
            self._folder = self._folder or self._cleanup.enter_context(scratch_folder("sound"))
        except OSError as error:
            self._say_once(f"The sound cannot be prepared: {error}")
            return
        missing = [script for script in in_order if script not in self._tracks]
        self._writer = _TrackWriter(missing, self._tracks, self._folder, self._writer)
        self._writer.start()

    def _play(self, track: Path) -> None:
        self._due = None
        try:
            pygame.mixer.music.load(track)
            pygame.mixer.music.play()
        except pygame.error as error:
            self._say_once(f"The sound cannot be played: {error}")

    def _stop(self) -> None:
        self._due = None
        if self._has_mixer:
            pygame.mixer.music.stop()

    def _say_once(self, problem: str) -> None:
        if problem != self._problem_said:
            self._problem_said = problem
            self._shell.say(problem)

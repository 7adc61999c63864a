"""Saving what the window shows to the working folder: a picture, a diagram or a clip."""

import os
from pathlib import Path

import pygame
from pygame import Rect

from vmt_recorder.errors import RecordingError
from vmt_recorder.replacing import write_atomically
from vmt_recorder.wording import numbered_names
from vmt_view.box import Box
from vmt_view.state.commands import Press
from vmt_view.state.save_form import CLIP, DIAGRAM, KIND, SaveForm
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.widgets import draw_task_badge
from vmt_viewer.picture import save_png
from vmt_viewer.video.background import BackgroundExport
from vmt_viewer.video.output import VideoFiles
from vmt_viewer.window.player import Player
from vmt_viewer.window.save_dialog import draw_save_form
from vmt_viewer.window.screen import Shell
from vmt_viewer.window.snapshot import Snapshot

_PREVIEW_SOURCE = Rect(0, 0, 1280, 720)
"""A preview is drawn within this and then reduced, so that its layout is that of the file."""
_DIAGRAM_PREVIEW_SIZE = 640, 440


class Saver:
    """Holds the "save" form, and saves files, one clip at a time. It never replaces a file."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._open: tuple[SaveForm, Snapshot] | None = None
        self._choices: dict[str, str] = {}
        self._preview: tuple[object, pygame.Surface] | None = None
        self._export: BackgroundExport | None = None
        self._percent = 0
        self._is_loading = False

    @property
    def form(self) -> SaveForm | None:
        """The form, while it is open."""
        return self._open[0] if self._open else None

    def save_screenshot(self, player: Player, size: tuple[int, int]) -> None:
        """Save the player's picture as a PNG, just as the window shows it."""
        run, surface = player.run, new_surface(size)
        player.still.paint(surface)
        stem = f"{run.path.stem}-step-{run.step_at(player.view.clock.frame)}"
        try:
            save_png(surface, path := _unused_path(stem, "png"))
            self._shell.say(f"Saved {path}")
        except (RecordingError, OSError) as error:
            self._shell.say(str(error))

    def cancel_export(self) -> bool:
        """Cancel the export of a clip. Return True if one was under way."""
        if self._export is not None:
            self._export.cancel()
        return self._export is not None

    def open_form(self, player: Player, size: tuple[int, int]) -> None:
        """Open the form on what the player shows, in a window of this size."""
        snapshot, loop = Snapshot.from_player(player), player.view.clock.loop
        try:
            for run in player.runs:
                run.require_in_place("Only S can save the run that is shown.")
            offer = snapshot.offer(size)
        except RecordingError as error:
            self._shell.say(str(error))
            return
        has_loop = loop is not None and loop.last is not None
        self._open = SaveForm(offer, self._choices | ({KIND: CLIP} if has_loop else {})), snapshot

    def close_form(self) -> None:
        self._open = self._preview = None

    def submit_form(self) -> None:
        """Save what the form describes and close it, or else leave its problem in it."""
        if self._open is None or not self._open[0].check():
            return
        form, snapshot = self._open
        try:
            path = _unused_path(snapshot.file_stem(form), form.file_format)
            if form.kind == CLIP:
                files = VideoFiles.for_path(path, size=form.size)
                self._export, self._percent = BackgroundExport(snapshot.clip(form), files), 0
            else:
                write_atomically(path, snapshot.encode(form))
        except (RecordingError, OSError) as error:
            form.problem = str(error)
            return
        self._shell.say("" if form.kind == CLIP else f"Saved {path}")
        self._choices = form.choices
        self.close_form()

    def poll(self) -> bool:
        """Follow the reading of the run and the export. Return True if the window should redraw."""
        return self._poll_loading() | self._poll_export()

    def paint_progress(self, canvas: Canvas, area: Box) -> None:
        """Draw the progress of the video export, if one is under way."""
        if self._export is not None:
            text = f"Exporting video: {self._percent}%  ·  V cancels"
            draw_task_badge(canvas, text, (canvas.px(26), area.top + canvas.px(26)), Press("video"))

    def paint_form(self, canvas: Canvas) -> None:
        if self.form is not None:
            draw_save_form(canvas, self.form, self._fitted_preview)

    def close(self) -> None:
        if self._export is not None:
            self._export.stop()

    def _poll_loading(self) -> bool:
        """Update the open form once its run has been read. Return True if so."""
        was_loading = self._is_loading
        self._is_loading = self._open is not None and self._open[1].is_loading
        if self._open is None or self._is_loading or not was_loading:
            return False
        form, snapshot = self._open
        form.update_layers(snapshot.offer(form.offer.window_size))
        self._preview = None
        return True

    def _poll_export(self) -> bool:
        export, before = self._export, self._percent
        if export is None:
            return False
        if export.finished:
            self._shell.say(export.error or f"Saved {export.path}")
            self._export = None
        self._percent = int(export.fraction_done * 100)
        return self._export is None or self._percent != before

    def _fitted_preview(self, room: tuple[int, int]) -> pygame.Surface:
        """Return the open form's preview, which is drawn again only when the form has changed."""
        assert self._open is not None
        form, snapshot = self._open
        if self._preview is None or self._preview[0] != (form.rows, room):
            size = Rect((0, 0), form.size).fit(_PREVIEW_SOURCE).size
            whole = snapshot.preview(form, _DIAGRAM_PREVIEW_SIZE if form.kind == DIAGRAM else size)
            fitted = whole.get_rect().fit(Rect((0, 0), room)).size
            self._preview = (form.rows, room), pygame.transform.smoothscale(whole, fitted)
        return self._preview[1]


def _unused_path(stem: str, file_format: str) -> Path:
    """Return a path in the working folder that does not exist, numbering `stem` if needed."""
    paths = (Path.cwd() / f"{name}.{file_format}" for name in numbered_names(stem))
    return next(path for path in paths if not os.path.lexists(path))

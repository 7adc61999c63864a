"""A screen as the "save" form found it, and the picture, diagram or clip that it gives."""

import io
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import pygame

from vmt_lessons.scenes import MAX_VIDEO_SECONDS, Scene
from vmt_recorder.errors import RecordingError
from vmt_recorder.run import read_forks
from vmt_view.box import Box
from vmt_view.catalogue import DIAGRAMS
from vmt_view.figures.layers import layer_choices, layers_to_draw, panel_charts, with_layers
from vmt_view.playback.run_set import RunSet
from vmt_view.side_panel import panel_drawings, resolve_view
from vmt_view.state.clip_range import ClipRange, ClipSpan, FieldError
from vmt_view.state.save_form import CLIP, DIAGRAM, PICTURE, SaveForm, SaveOffer
from vmt_view.state.view import NOTICES, ViewState
from vmt_viewer.lessons.shots import Shot
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.widgets import Column
from vmt_viewer.panels.drawings import draw_drawing, draw_for_each_run
from vmt_viewer.picture import Picture, draw
from vmt_viewer.video.film import Clip, RunStill, Still, playing_seconds
from vmt_viewer.window.player import Player
from vmt_viewer.window.presenter import Presenter

_MAX_SIZE = 3840, 2160
_MAX_SUGGESTED_SCENE_SECONDS = 20
_NO_DIAGRAM = "No diagram is on the screen. Close this box, show one, and press V again."
_ONLY_PICTURE = "This scene shows no run, so it can be saved only as a picture."
_ONE_STEP = "This run has only one step, so there is nothing to play."


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A player's runs, its view, and its whole picture, which in a lesson has notes too."""

    runs: RunSet
    view: ViewState
    still: Still
    scene: Scene | None
    """The scene that is being presented, unless the lesson is interrupted."""

    @classmethod
    def from_player(cls, player: Player) -> Self:
        if not isinstance(player, Presenter) or player.exploring:
            return cls(player.runs, player.view, player.still, None)
        # A slide must not catch a dissolve, a layer or a note as it comes in.
        scene, frame = player.still.scene, player.view.clock.frame
        view = replace(
            scene.view, staging=replace(scene.staging, reveal=scene.view.reveal.completed())
        )
        shot = Shot.last_frame(scene) if frame == scene.last else Shot(scene, view.at(frame))
        return cls(player.runs, view.at(frame), shot, scene)

    @property
    def is_loading(self) -> bool:
        """Whether a run is still being read, so that its charts may lack some of their data."""
        return any(run.loader.busy for run in self.runs)

    def offer(self, window_size: tuple[int, int]) -> SaveOffer:
        """Return what the form can save of this screen."""
        runs, view, obstacles = self.runs, self.view, {}
        if not panel_charts(runs, view):
            obstacles[DIAGRAM] = _NO_DIAGRAM
        if runs.main.last_position == 0:
            obstacles[CLIP] = _ONE_STEP
        if self.scene and self.scene.is_slide:
            obstacles = dict.fromkeys((DIAGRAM, CLIP), _ONLY_PICTURE)
        clip = ClipRange(runs.main, self._suggested_span(), MAX_VIDEO_SECONDS)
        layers = [] if DIAGRAM in obstacles else layer_choices(runs, view)
        # An answer, or the caption of a scene that stands still, would give away the clip's end.
        scene = self.scene
        caption = scene.question or scene.words if scene and scene.first != scene.last else ""
        return SaveOffer(_scaled(window_size, 1), view.theme, clip, caption, layers, obstacles)

    def file_stem(self, form: SaveForm) -> str:
        """Return the name, without a suffix, of the file that a valid form saves."""
        run = self.runs.main
        if form.kind == CLIP:
            return "{}-steps-{}-{}".format(run.path.stem, *form.offer.clip.steps())
        diagram = f"-{resolve_view(self.runs, self.view).panel}" if form.kind == DIAGRAM else ""
        return f"{run.path.stem}{diagram}-step-{run.step_at(self.view.clock.frame)}"

    def clip(self, form: SaveForm) -> Clip:
        """Return the clip that a valid form describes."""
        span, run = form.offer.clip.span(), self.runs.main
        ends = run.index_of(span.first_step), run.index_of(span.last_step)
        view = self._clip_view(form, form.checked_caption())
        return Clip.from_range(self.runs, view, ends, seconds=span.seconds)

    def encode(self, form: SaveForm) -> bytes:
        """Return the file of a valid form's picture or diagram. Raises `RecordingError`."""
        if form.kind == DIAGRAM and self.is_loading:
            raise RecordingError("The run is still being read. Save again in a moment.")
        if form.kind == PICTURE and form.file_format == "png":
            self._picture(form).paint(surface := new_surface(form.size))
            pygame.image.save(surface, file := io.BytesIO(), "png")
            return file.getvalue()
        # Loading matplotlib would slow the opening of every window.
        from vmt_view.figures.build import encode_figure
        from vmt_view.figures.slides import panel_figure, slide_figure

        if form.kind == DIAGRAM:
            figure = panel_figure(self.runs, self._diagram_view(form))
        else:
            # A page is enlarged more often than a PNG is.
            drawn = self._picture(form).paint(surface := new_surface(_scaled(form.size, 2)))
            canvas = drawn.canvas if isinstance(drawn, Picture) else drawn
            labels = canvas.labels if isinstance(canvas, Canvas) else []
            pixels = pygame.surfarray.array3d(surface).swapaxes(0, 1)
            figure = slide_figure(pixels, [(text, Box(*rect)) for text, rect in labels])
        return encode_figure(figure, form.file_format)

    def preview(self, form: SaveForm, size: tuple[int, int]) -> pygame.Surface:
        """Return a picture of what the form would save. That of a clip is its last."""
        surface = new_surface(size)
        if form.kind == DIAGRAM:
            self._draw_charts(Canvas(surface, form.theme), form)
        elif form.kind == CLIP:
            caption, step = None, self._suggested_span().last_step
            with suppress(FieldError):
                caption = form.checked_caption()
            with suppress(FieldError):
                step = form.offer.clip.steps()[1]
            draw(
                surface, self.runs, self._clip_view(form, caption).at(self.runs.main.index_of(step))
            )
        else:
            self._picture(form).paint(surface)
        return surface

    def _draw_charts(self, canvas: Canvas, form: SaveForm) -> None:
        """Draw the diagram's charts as the window does, which is far quicker than a figure."""
        canvas.fill(canvas.rect, form.theme.panel)
        column = Column(canvas, canvas.rect.inflate(-3 * canvas.unit, -canvas.unit))
        drawings = [
            each if isinstance(each, str) else replace(each, texts=())
            for each in panel_drawings(self.runs, self._diagram_view(form))
        ]
        if drawings[1:] and self.runs.comparison:
            draw_for_each_run(column, self.runs.comparison, drawings, 0)
        elif drawings and not isinstance(drawings[0], str):
            draw_drawing(column, drawings[0], controls=False)

    def _suggested_span(self) -> ClipSpan:
        """Return the loop, or what the scene plays, or what follows a fork, or the run so far."""
        run, clock, scene = self.runs.main, self.view.clock, self.scene
        first, last, fork_step = 0, run.last_position, self._fork_step()
        if clock.loop and clock.loop.last is not None:
            first, last = clock.loop.first, clock.loop.last
        elif scene and scene.first != scene.last:
            return ClipSpan(min(scene.step_range), max(scene.step_range), scene.seconds)
        elif fork_step is not None and fork_step < run.last_step:
            first = run.index_of(fork_step)
        elif scene and scene.last:
            last = scene.last
        seconds = playing_seconds(last - first, None if clock.speed == 1 else clock.speed)
        seconds = min(seconds, _MAX_SUGGESTED_SCENE_SECONDS) if scene else seconds
        return ClipSpan(run.step_at(first), run.step_at(last), seconds)

    def _fork_step(self) -> int | None:
        if comparison := self.runs.fork_comparison:
            return comparison.fork_step
        forks = read_forks(self.runs.main.metadata)
        return forks[-1].step if forks else None

    def _for_audience(self, view: ViewState, form: SaveForm) -> ViewState:
        """Return a view without controls, and without a side panel that only addresses the user."""
        view = resolve_view(self.runs, view)
        diagram = DIAGRAMS.get(view.panel or "")
        if view.panel == NOTICES or (diagram and len(view.selection) < (diagram.agents or 0)):
            view = replace(view, panel=None)
        view = replace(view, theme=form.theme, caption=view.caption or None)
        return replace(view, controls=False, pointer=None, scroll=0)

    def _picture(self, form: SaveForm) -> Still:
        still = self.still
        if isinstance(still, Shot):
            return replace(still, view=self._for_audience(still.view, form))
        return RunStill(self.runs, self._for_audience(self.view, form))

    def _clip_view(self, form: SaveForm, caption: str | None) -> ViewState:
        view = replace(self._for_audience(self.view, form), caption=caption)
        # Each frame finds its own partner for a single selected agent.
        view = replace(view, selection=self.view.selection)
        return replace(view, staging=view.staging and replace(view.staging, asks=False))

    def _diagram_view(self, form: SaveForm) -> ViewState:
        layers = layers_to_draw(self.view, form.offer.layers, form.layers)
        return with_layers(replace(self.view, theme=form.theme), layers)


def _scaled(size: tuple[int, int], factor: float) -> tuple[int, int]:
    """Return a size multiplied by `factor`, or by less if it would be larger than 4K."""
    factor = min(factor, _MAX_SIZE[0] / size[0], _MAX_SIZE[1] / size[1])
    return round(size[0] * factor), round(size[1] * factor)

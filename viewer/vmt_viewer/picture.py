"""The whole picture of a run: one call for the window, a screenshot and a frame of video."""

import io
from dataclasses import dataclass
from pathlib import Path

import pygame
from pygame import Rect

from vmt_recorder.errors import RecordingError
from vmt_recorder.replacing import write_whole
from vmt_recorder.run.run_folders import without_run_folders
from vmt_view.state.view import NOTICES, ViewState
from vmt_viewer.data.viewed_run import ViewedRun
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.widgets import note
from vmt_viewer.panels import notices, outcome, side, timeline
from vmt_viewer.panels.caption import caption_height, draw_caption
from vmt_viewer.panels.header import draw_header
from vmt_viewer.panels.tabs import settled
from vmt_viewer.world.comparison import Side, draw_worlds, frames_of, sides_of
from vmt_viewer.world.legend import draw_legend
from vmt_viewer.world.pointing import draw_arrivals, light_pointed
from vmt_viewer.world.world_view import WorldView

_HEADER_HEIGHT = 46
_WITH_CONTROLS = 880, 500
"""The least room that the buttons and tabs need, which bounds the size of text."""


@dataclass(frozen=True, slots=True)
class Layout:
    """The parts of a picture. One that is not shown has no width or no height."""

    header: Rect
    band: Rect
    outcome: Rect
    stage: Rect
    panel: Rect
    caption: Rect
    timeline: Rect

    @classmethod
    def of(
        cls, canvas: Canvas, view: ViewState, band_height: int, *, has_outcome: bool
    ) -> "Layout":
        width, height = canvas.rect.size
        header = Rect(0, 0, width, canvas.px(_HEADER_HEIGHT))
        foot = canvas.px(timeline.HEIGHT if view.controls else 4)
        band = Rect(0, header.bottom, width, band_height)
        over = Rect(0, band.bottom, width, canvas.px(outcome.HEIGHT) * has_outcome)
        caption = caption_height(canvas, view)
        middle = height - over.bottom - caption - foot
        beside = side.panel_width(canvas, view)
        return cls(
            header,
            band,
            over,
            stage=Rect(0, over.bottom, width - beside, middle),
            panel=Rect(width - beside, over.bottom, beside, middle),
            caption=Rect(0, over.bottom + middle, width, caption),
            timeline=Rect(0, height - foot, width, foot),
        )


@dataclass(frozen=True, slots=True)
class Picture:
    """What `draw` put where. `scenes` has one for each run, or None where no world is drawn."""

    canvas: Canvas
    layout: Layout
    scenes: list[WorldView | None]
    panel: side.SidePanel | None

    @property
    def scene(self) -> WorldView | None:
        return self.scenes[0]

    def side_at(self, pixel: tuple[int, int]) -> int:
        """Which of the runs the pixel lies over."""
        second = self.scenes[-1]
        return len(self.scenes) - 1 if second and second.viewport.rect.collidepoint(pixel) else 0

    def scene_at(self, pixel: tuple[int, int]) -> WorldView | None:
        return self.scenes[self.side_at(pixel)]


def draw(surface: pygame.Surface, run: ViewedRun, view: ViewState) -> Picture:
    """Cover a 32-bit surface, such as one from `new_surface`, with a view of a run."""
    canvas = canvas_for(surface, view)
    view = settled(run, view)
    banded = (
        run.notices(view.font, caveats=False) if view.controls and view.panel != NOTICES else []
    )
    # In a lesson, the outcome is for the captions to tell.
    futures = None if view.staging else run.futures
    layout = Layout.of(canvas, view, notices.band_height(canvas, banded), has_outcome=bool(futures))
    moment, sides = run.moment(view.clock.position), sides_of(run, view)
    panel = side.draw_side_panel(canvas, layout.panel, sides) if view.panel else None
    scenes: list[WorldView | None] = [None] * len(sides)
    if layout.stage.width:
        scenes = _draw_stage(canvas, layout, sides, panel)
    draw_header(canvas, layout.header, run, view, moment)
    notices.draw_band(canvas, layout.band, banded)
    if futures:
        outcome.draw_outcome(canvas, layout.outcome, run, futures, controls=view.controls)
    draw_caption(canvas, layout.caption, view)
    if view.controls:
        timeline.draw_timeline(canvas, layout.timeline, run, view)
    else:
        timeline.draw_progress(canvas, layout.timeline, run, view.clock)
    if problem := run.damage if moment is None else view.controls and run.problem:
        # A picture without controls is a frame of video, or is on a projector.
        problem = problem if view.controls else without_run_folders(problem, *run.both)
        note(canvas, problem, layout.stage or layout.panel, view.theme.warning)
    return Picture(canvas, layout, scenes, panel)


def canvas_for(surface: pygame.Surface, view: ViewState) -> Canvas:
    canvas = Canvas(
        surface, view.theme, font=view.font, pointer=view.pointer, text_size=view.text_size
    )
    return canvas.holding(*_WITH_CONTROLS) if view.controls and view.text_size > 1 else canvas


def save_png(surface: pygame.Surface, path: Path) -> None:
    if path.suffix.lower() != ".png":
        raise RecordingError(f"A screenshot is a PNG file. End the name {path.name} in .png.")
    encoded = io.BytesIO()
    pygame.image.save(surface, encoded, "png")
    write_whole(path, encoded.getvalue())


def _draw_stage(
    canvas: Canvas, layout: Layout, sides: list[Side], panel: side.SidePanel | None
) -> list[WorldView | None]:
    run, view = sides[0].run, sides[0].view
    canvas.fill(layout.stage, view.theme.background)
    world = layout.stage.inflate(-3 * canvas.unit, -2 * canvas.unit).move(0, canvas.px(4))
    world.height -= draw_legend(canvas, world, run.looks_in(view), view.overlays, frames_of(sides))
    world.height -= canvas.unit
    world.height -= notices.draw_jumps(canvas, world, sides)
    scenes = draw_worlds(canvas, world, sides, panel.pointed if panel else None)
    if panel and (scene := scenes[min(view.side, len(scenes) - 1)]):
        light_pointed(canvas, layout.stage, layout.panel, scene)
        draw_arrivals(canvas, scene)
    return scenes

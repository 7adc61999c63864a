"""The whole picture of a run: one call for the window, a screenshot and a frame of video."""

import io
from dataclasses import dataclass
from pathlib import Path

import pygame
from pygame import Rect

from vmt_recorder.errors import RecordingError
from vmt_recorder.replacing import write_atomically
from vmt_recorder.run import without_run_folders
from vmt_view.picture_layout import PictureLayout, has_notice_band, lay_out_picture
from vmt_view.playback.run_set import RunSet
from vmt_view.side_panel import resolve_view
from vmt_view.state.view import ViewState
from vmt_view.world.agent_layout import AgentLayout
from vmt_view.world.pane import lay_out_pane, lay_out_worlds
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.widgets import message_box
from vmt_viewer.panels import notices, timeline
from vmt_viewer.panels.caption import draw_caption, equation_height
from vmt_viewer.panels.header import draw_header
from vmt_viewer.panels.outcome import draw_fork_outcome
from vmt_viewer.panels.outcome_table import draw_outcome_table
from vmt_viewer.panels.search_bar import draw_search_bar
from vmt_viewer.panels.side import SidePanel, draw_side_panel
from vmt_viewer.world.painter import paint_shapes
from vmt_viewer.world.pointing import draw_arrivals, ring_hovered_agent


@dataclass(frozen=True, slots=True)
class Picture:
    """A drawn picture's layout, for finding what is at a pixel.

    `worlds` has the positions of each run's agents, or None if none are drawn.
    """

    canvas: Canvas
    layout: PictureLayout
    worlds: list[AgentLayout | None]
    panel: SidePanel | None

    @property
    def world(self) -> AgentLayout | None:
        """Where the main run's agents were drawn, or None if they were not."""
        return self.worlds[0]

    def side_at(self, pixel: tuple[int, int]) -> int:
        """Return the index of the run whose world is at `pixel`, or else 0."""
        last = self.worlds[-1]
        return len(self.worlds) - 1 if last and last.viewport.box.contains_point(pixel) else 0

    def world_at(self, pixel: tuple[int, int]) -> AgentLayout | None:
        """Return the layout of the agents of the run that is drawn at `pixel`."""
        return self.worlds[self.side_at(pixel)]


def draw(surface: pygame.Surface, runs: RunSet, view: ViewState) -> Picture:
    """Cover a 32-bit surface, such as one from `new_surface`, with a view of the runs."""
    canvas, view, run = Canvas.for_view(surface, view), resolve_view(runs, view), runs.main
    band_notices = []
    if has_notice_band(view):
        band_notices = notices.all_notices(runs, view, include_model_limits=False)
    equation = equation_height(canvas, view)
    layout = lay_out_picture(runs, view, canvas.metrics, band_notices, equation)
    moment = run.moment(view.clock.position)
    panel = draw_side_panel(canvas, Rect(layout.panel), runs, view) if view.panel else None
    worlds: list[AgentLayout | None] = [None for _ in runs]
    if layout.world.width:
        worlds = _draw_worlds(canvas, layout, runs, view, panel)
    draw_header(canvas, Rect(layout.header), runs, view, moment)
    notices.draw_notice_band(canvas, Rect(layout.notice_band), band_notices)
    if layout.outcome:
        draw_fork_outcome(canvas, Rect(layout.outcome), runs, view)
    if layout.table and view.staging and view.staging.table:
        draw_outcome_table(canvas, Rect(layout.table), view.staging.table)
    if view.where:
        draw_search_bar(canvas, Rect(layout.search_bar), runs, view)
    draw_caption(canvas, Rect(layout.caption), view)
    if view.controls:
        timeline.draw_timeline(canvas, Rect(layout.timeline), runs, view)
    else:
        timeline.draw_progress(canvas, Rect(layout.timeline), run, view.clock)
    if problem := run.damage if moment is None else view.controls and run.problem:
        # A picture without controls is public: it is a frame of video, or is on a projector.
        problem = problem if view.controls else without_run_folders(problem, *runs)
        message_box(canvas, problem, Rect(layout.world or layout.panel), view.theme.warning)
    return Picture(canvas, layout, worlds, panel)


def save_png(surface: pygame.Surface, path: Path) -> None:
    if path.suffix.lower() != ".png":
        raise RecordingError(f"A screenshot is a PNG file. End the name {path.name} in .png.")
    encoded = io.BytesIO()
    pygame.image.save(surface, encoded, "png")
    write_atomically(path, encoded.getvalue())


def _draw_worlds(
    canvas: Canvas, layout: PictureLayout, runs: RunSet, view: ViewState, panel: SidePanel | None
) -> list[AgentLayout | None]:
    """Draw each run's map and the legend, and return where each run's agents were drawn."""
    canvas.fill(layout.world, view.theme.background)
    pane = lay_out_pane(runs, view, layout.world, canvas.metrics)
    paint_shapes(canvas, pane.legend)
    notices.draw_gap_notice(canvas, Rect(pane.above_legend), pane.gap_notice)
    option = panel.hovered_option if panel else None
    worlds = lay_out_worlds(runs, view, pane.world_boxes, canvas.metrics, option)
    for world in worlds:
        paint_shapes(canvas, world.shapes)
    if panel and (agents := worlds[runs.focused_side(view)].agents):
        ring_hovered_agent(canvas, layout.world, layout.panel, agents)
        draw_arrivals(canvas, agents)
    return [world.agents for world in worlds]

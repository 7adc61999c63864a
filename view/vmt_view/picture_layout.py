"""How a picture is divided into its header, worlds, side panel, caption and timeline."""

from collections.abc import Sequence
from dataclasses import dataclass

from vmt_view.box import Box, Point
from vmt_view.playback.run_set import RunSet
from vmt_view.screen import SMALL, ScreenMetrics
from vmt_view.side_panel import panel_width, resolve_view
from vmt_view.state.view import NOTICES, ViewState
from vmt_view.world.layout import locate_agents
from vmt_view.world.pane import lay_out_pane, world_views

MAX_BAND_LINES = 3
BAND_BUTTON_WIDTH = 92
EQUATION_MARGIN = 14
_HEADER_HEIGHT, _OUTCOME_HEIGHT, _CAPTION_HEIGHT, _TIMELINE_HEIGHT = 46, 80, 86, 96
_SEARCH_BAR_HEIGHT, _TYPICAL_EQUATION_HEIGHT = 32, 36
_TABLE_PERCENT = 44


@dataclass(frozen=True, slots=True)
class PictureLayout:
    """The box of each part of a picture. A part that is not shown has no width or no height."""

    header: Box
    notice_band: Box
    outcome: Box
    search_bar: Box
    world: Box
    panel: Box
    table: Box
    caption: Box
    timeline: Box


def lay_out_picture(
    runs: RunSet,
    view: ViewState,
    metrics: ScreenMetrics,
    notices: Sequence[str],
    equation_height: int,
) -> PictureLayout:
    """Return the boxes of a picture's header, world, panel and so on, for a resolved view.

    `notices` are the warnings under the header. `equation_height` is 0 if there is no equation.
    """
    width, height = metrics.size
    header = Box(0, 0, width, metrics.px(_HEADER_HEIGHT))
    line_count = min(len(notice_band_lines(notices, metrics)), MAX_BAND_LINES)
    band_height = line_count * metrics.line_height(SMALL) + metrics.px(14) if line_count else 0
    band = Box(0, header.bottom, width, band_height)
    # In a lesson, the captions tell the outcome.
    has_outcome = runs.fork_comparison and not view.staging
    outcome = Box(0, band.bottom, width, metrics.px(_OUTCOME_HEIGHT) if has_outcome else 0)
    timeline_height = metrics.px(_TIMELINE_HEIGHT if view.controls else 4)
    timeline = Box(0, height - timeline_height, width, timeline_height)
    caption = caption_box(view, metrics, equation_height).move(0, -timeline_height)
    search_bar = Box(0, outcome.bottom, width, metrics.px(_SEARCH_BAR_HEIGHT) if view.where else 0)
    top = search_bar.bottom
    table_width = width * _TABLE_PERCENT // 100 if _shows_table(runs, view) else 0
    table = Box(width - table_width, top, table_width, caption.top - top)
    world = Box(0, top, max(table.left - panel_width(runs, view, metrics), 0), table.height)
    panel = Box(world.right, top, table.left - world.width, world.height)
    return PictureLayout(header, band, outcome, search_bar, world, panel, table, caption, timeline)


def _shows_table(runs: RunSet, view: ViewState) -> bool:
    """Return True if the view has a table of a fork's outcome, and has reached its step."""
    table = view.staging.table if view.staging else None
    return table is not None and runs.main.step_at(view.clock.frame) >= table.step


def caption_box(view: ViewState, metrics: ScreenMetrics, equation_height: int) -> Box:
    """Return the box, at the bottom of a picture, that holds a view's equation and caption."""
    height = 0 if view.caption is None else metrics.px(_CAPTION_HEIGHT)
    if equation_height:
        height += equation_height + metrics.px(EQUATION_MARGIN)
    return Box(0, metrics.size[1] - height, metrics.size[0], height)


def has_notice_band(view: ViewState) -> bool:
    """Return True if the view shows warnings about the run in a strip under the header."""
    return view.controls and view.panel != NOTICES


def notice_band_lines(notices: Sequence[str], metrics: ScreenMetrics) -> list[str]:
    """Wrap warnings into lines for the strip under the header, stopping once it overflows."""
    width = metrics.size[0] - metrics.px(BAND_BUTTON_WIDTH) - 6 * metrics.unit
    limit = MAX_BAND_LINES + 1
    return [line for text in notices[:limit] for line in metrics.wrap(text, width, SMALL, limit)]


def world_boxes(runs: RunSet, view: ViewState, size: tuple[int, int]) -> list[Box]:
    """Return the box that each run's world would get in a picture, or [] if no world is shown.

    Nothing is painted or typeset, so an equation is taken to be one line high.
    """
    view, metrics = resolve_view(runs, view), ScreenMetrics.for_view(size, view)
    notices = runs.notices(include_model_limits=False) if has_notice_band(view) else []
    has_equation = view.staging and view.staging.equation
    equation_height = metrics.px(_TYPICAL_EQUATION_HEIGHT) if has_equation else 0
    box = lay_out_picture(runs, view, metrics, notices, equation_height).world
    return lay_out_pane(runs, view, box, metrics).world_boxes if box.width else []


def is_in_view(
    runs: RunSet, view: ViewState, size: tuple[int, int], target: int | Point, side: int = 0
) -> bool:
    """Return True if a picture's world shows `target`: an agent's id, or a place in the world.

    `side` is the index of the run whose world is meant.
    """
    if not (boxes := world_boxes(runs, view, size)):
        return False
    metrics = ScreenMetrics.for_view(size, view)
    run_view = world_views(runs, resolve_view(runs, view), metrics)[side]
    agents = locate_agents(run_view, boxes[side], metrics.scale)
    if agents is None:
        return False
    if not isinstance(target, int):
        return boxes[side].contains_point(agents.viewport.pixel(*target))
    row = agents.row_of(target)
    return row is not None and boxes[side].contains_point(agents.position(row))

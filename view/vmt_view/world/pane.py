"""The part of a picture with one or two worlds, their legend, and any note of unrecorded steps.

Two worlds also get headings, and rings on the agents that differ. After a fork nearly all agents
differ, so there the rings are an overlay that is off by default.
"""

from dataclasses import dataclass

import numpy as np

from vmt_recorder.analysis import differing_agents
from vmt_recorder.model import Ints, OptionRecord, World
from vmt_recorder.wording import describe_differing_agents
from vmt_view.arrangement.arranger import AxisNames
from vmt_view.box import Box
from vmt_view.playback.run_set import RunSet, RunView
from vmt_view.screen import BODY, SMALL, ScreenMetrics
from vmt_view.side_panel import panel_width
from vmt_view.state.view import ViewState
from vmt_view.world.agent_layout import AgentLayout
from vmt_view.world.connections import describe_limits
from vmt_view.world.ground import ground_frame
from vmt_view.world.layout import WorldLayout, lay_out_world
from vmt_view.world.legend import lay_out_legend, usual_legend_height
from vmt_view.world.shapes import Clipped, Disc, Dots, Shape, TextLine
from vmt_view.world_rules import RULES

_HEADING_HEIGHT = 26
_GAP_NOTICE_HEIGHT, _NOTE_HEIGHT = 24, 16
_PANE_MARGIN, _BARS_HEIGHT, _BARS_HEIGHT_WITHOUT_CONTROLS = 24, 192, 100
"""About how many design pixels the margins and the bars take from a world."""
_SIZE_STEP = 20


@dataclass(frozen=True, slots=True)
class WorldPane:
    """The layout of the area that shows the worlds: the legend's shapes, and a box for each run.

    `gap_notice` names any unrecorded steps next to the frame, and belongs at the bottom of
    `above_legend`.
    """

    legend: list[Shape]
    above_legend: Box
    gap_notice: str
    world_boxes: list[Box]


def lay_out_pane(runs: RunSet, view: ViewState, box: Box, metrics: ScreenMetrics) -> WorldPane:
    """Divide `box` among the legend, any notice of unrecorded steps, and each run's world."""
    run_views = world_views(runs, view, metrics)
    looks, arrangement, frames = run_views[0].looks, run_views[0].arrangement, []
    for moment in filter(None, (each.arranged_moment() for each in run_views)):
        frames += [moment.frame, ground_frame(looks, moment)]
    box = box.inflate(-3 * metrics.unit, -2 * metrics.unit).move(0, metrics.px(4))
    legend, legend_height = lay_out_legend(looks, arrangement, view, frames, box, metrics)
    box = box.trim_bottom(legend_height + metrics.unit)
    notes = [_note(each) for each in run_views]
    if len(set(notes)) > 1:
        notes = [runs.prefix_for(run) + note for run, note in zip(runs, notes, strict=True) if note]
    if note := "   ".join(dict.fromkeys(notes)):
        at = box.center[0], box.bottom - metrics.px(_NOTE_HEIGHT) // 2 + metrics.px(4)
        legend = [*legend, TextLine(note, at, SMALL, view.theme.muted, False, "center", box.width)]
    if any(each.arrangement.has_notes or each.arrangement.draws_payments for each in run_views):
        box = box.trim_bottom(metrics.px(_NOTE_HEIGHT))
    above_legend = box
    notices = []
    # The room is kept at every step, so that the world does not change size near a gap.
    if any(run.coverage.gaps or run.coverage.skipped for run in runs):
        box = box.trim_bottom(metrics.px(_GAP_NOTICE_HEIGHT))
        notices = [runs.prefix_for(v.run) + text for v in run_views if (text := _gap_notice(v))]
    world_boxes = _split_box(runs, arrangement.world, box, metrics) if runs.compared else [box]
    return WorldPane(legend, above_legend, "   ".join(notices), world_boxes)


def lay_out_worlds(
    runs: RunSet,
    view: ViewState,
    boxes: list[Box],
    metrics: ScreenMetrics,
    option: OptionRecord | None = None,
) -> list[WorldLayout]:
    """Return the shapes of each run's world, one in each of `boxes`.

    `option`, a choice that an agent considered, is pointed out in the side panel's run.
    """
    worlds = []
    for side, run_view in enumerate(world_views(runs, view, metrics)):
        own_option = option if side == runs.focused_side(view) else None
        worlds.append(lay_out_world(run_view, boxes[side], metrics, own_option))
    if runs.compared:
        _add_comparison(runs, view, worlds, metrics)
    return worlds


def world_views(runs: RunSet, view: ViewState, metrics: ScreenMetrics) -> list[RunView]:
    """Return each run's view, with about the room that its world has in a picture of this size.

    The room ignores the chosen colours and overlays, so that groups stay put when those change.
    """
    if not (view.x or view.y) and all(run.has_space for run in runs):
        return runs.views(view)
    width, height = (length / metrics.scale for length in metrics.size)
    width -= _PANE_MARGIN + panel_width(runs, view, metrics) / metrics.scale
    height -= _BARS_HEIGHT if view.controls else _BARS_HEIGHT_WITHOUT_CONTROLS
    looks = runs.arranger.looks(AxisNames(view.x, view.y))
    height -= usual_legend_height(looks, round(width * metrics.scale), metrics) / metrics.scale
    if runs.compared:
        width, height = width / 2, height - _HEADING_HEIGHT - 60 * bool(runs.fork_comparison)
    across, down = (max(round(length / _SIZE_STEP), 10) * _SIZE_STEP for length in (width, height))
    return runs.views(view, (across, down))


def _note(run_view: RunView) -> str:
    """Return sentences on the agents, links and payments of this step that are not drawn."""
    arrangement, overlays = run_view.arrangement, run_view.view.overlays
    if (frame := run_view.frame) is None:
        return ""
    if run_view.view.clock.is_fast or run_view.view.selection:
        overlays -= {"payments"}
    limits = describe_limits(arrangement, arrangement.place(frame), overlays)
    return " ".join(filter(None, (arrangement.describe_left_out(frame), *limits.values())))


def _gap_notice(run_view: RunView) -> str | None:
    """Return a message if steps just before or after the current frame were not recorded."""
    index = run_view.view.clock.frame
    if gap := run_view.run.gap_before(index):
        return f"Not recorded just before this: {gap}"
    gap = run_view.run.gap_before(index + 1)
    return f"Not recorded just after this: {gap}" if gap else None


def _split_box(runs: RunSet, world: World, box: Box, metrics: ScreenMetrics) -> list[Box]:
    """Return boxes for two worlds under headings: side by side, unless stacked is much larger."""
    gap, heading = 2 * metrics.unit, metrics.px(_HEADING_HEIGHT)
    left = Box(box.left, box.top + heading, (box.width - gap) // 2, box.height - heading)
    upper = Box(box.left, left.top, box.width, (box.height - gap // 2) // 2 - heading)

    def cell_size(half: Box) -> float:
        return min(half.width / world.width, half.height / world.height)

    if cell_size(upper) > (1.1 if runs.fork_comparison else 1.25) * cell_size(left):
        return [upper, upper.move(0, box.bottom - upper.bottom)]
    return [left, left.move(box.width - left.width, 0)]


def _add_comparison(
    runs: RunSet, view: ViewState, worlds: list[WorldLayout], metrics: ScreenMetrics
) -> None:
    """Add a heading to each of two compared worlds, and rings on the agents that differ."""
    run_views, theme, fork = runs.views(view), view.theme, runs.fork_comparison
    has_rings = "differences" in view.overlays or not (fork or view.staging)
    ids, verdict = _compare_frames(run_views, has_rings=has_rings)
    for side, (run, world) in enumerate(zip(runs, worlds, strict=True)):
        name = runs.titles[run] or f"{'AB'[side]}  {run.path.stem}"
        name_color = theme.text if side == view.side or not view.panel else theme.muted
        if fork is not None:
            name, name_color = fork.name_of(run), fork.run_color(run, theme)
        status = verdict if side else ""
        color = theme.warning if status and len(ids) else theme.muted
        if not status and fork and not view.staging:
            frame = run_views[side].frame
            status = frame.phase.name if frame and frame.phase else ""

        ground = world.agents.viewport.ground if world.agents else world.box
        if run_views[side].arrangement.rulers:
            ground = ground.move(0, -metrics.px(RULES.groups.axis_title_height))
        height = metrics.px(_HEADING_HEIGHT)
        y, room = ground.top - height + height // 2, ground.width - metrics.unit
        max_width = max(room - metrics.text_width(name, bold=True), ground.width // 2)
        room -= metrics.text_width(status or " ", max_width=max_width)
        if world.agents:
            rings = _difference_rings(world.agents, ids, theme.warning, metrics)
            world.shapes.append(Clipped(world.box, rings))
        right, left = (ground.right, y), (ground.left, y)
        world.shapes.append(TextLine(status, right, BODY, color, False, "midright", max_width))
        world.shapes.append(TextLine(name, left, BODY, name_color, True, max_width=room))


def _difference_rings(
    layout: AgentLayout, ids: Ints, color: str, metrics: ScreenMetrics
) -> list[Shape]:
    """Return a ring or dot on each agent in `ids`, to show that it differs between two runs."""
    rows, px = np.concatenate((layout.rows, layout.tile_rows)), metrics.px
    differs = np.isin(layout.agents.id[rows], ids)
    if differs.all() and layout.arrangement.is_invented:
        # Rings on all would only hide the colours, which are most of what such a picture says.
        return []
    rows = rows[differs]
    if layout.as_dots or len(rows) > RULES.max_tokens:
        codes, diameter = np.zeros(len(rows), np.int64), min(layout.token_size, RULES.max_dot)
        return [Dots(layout.x[rows], layout.y[rows], codes, [color], diameter)]
    return [
        Disc(layout.position(row), int(layout.size[row]) // 2 * 2 + 2 * px(4), color, px(2))
        for row in rows.tolist()
    ]


def _compare_frames(run_views: list[RunView], *, has_rings: bool) -> tuple[Ints, str]:
    """Return the ids of the agents to ring, and a few words on how the two frames compare."""
    ours, theirs = (each.frame for each in run_views)
    nobody = np.zeros(0, np.int64)
    if ours is None or theirs is None:
        return nobody, "damaged at this step"
    if ours.step != theirs.step:
        return nobody, f"held at step {theirs.step:,}"
    if not has_rings:
        return nobody, ""
    ids = differing_agents(ours, theirs, [each.run for each in run_views])
    return ids, describe_differing_agents(len(ids))

"""The part of a picture that holds one or two worlds, their legend, and any notice of a gap."""

from dataclasses import dataclass

from vmt_recorder.model import OptionRecord
from vmt_view.box import Box
from vmt_view.playback.run_set import RunSet, RunView
from vmt_view.screen import ScreenMetrics
from vmt_view.state.view import ViewState
from vmt_view.world.comparison import comparison_shapes, split_box
from vmt_view.world.ground import ground_frame
from vmt_view.world.layout import WorldLayout, lay_out_world
from vmt_view.world.legend import lay_out_legend
from vmt_view.world.shapes import Shape

_GAP_NOTICE_HEIGHT = 24


@dataclass(frozen=True, slots=True)
class WorldPane:
    """The legend's shapes, and a box for each run's world.

    `gap_notice` names any gap next to the frame, and belongs at the bottom of `above_legend`.
    """

    legend: list[Shape]
    above_legend: Box
    gap_notice: str
    world_boxes: list[Box]


def lay_out_pane(runs: RunSet, view: ViewState, box: Box, metrics: ScreenMetrics) -> WorldPane:
    """Divide `box` among the legend, the notice of a gap, and the worlds."""
    run_views = runs.views(view)
    looks, frames = run_views[0].looks, []
    for moment in filter(None, (each.moment for each in run_views)):
        frames += [moment.frame, ground_frame(looks, moment)]
    box = box.inflate(-3 * metrics.unit, -2 * metrics.unit).move(0, metrics.px(4))
    legend, legend_height = lay_out_legend(looks, view, frames, box, metrics)
    box = above_legend = box.trim_bottom(legend_height + metrics.unit)
    notices = []
    # The room is kept at every step, so that the world does not change size near a gap.
    if any(run.coverage.gaps or run.coverage.skipped for run in runs):
        box = box.trim_bottom(metrics.px(_GAP_NOTICE_HEIGHT))
        notices = [runs.prefix_for(v.run) + text for v in run_views if (text := _gap_notice(v))]
    world_boxes = split_box(runs, box, metrics) if runs.compared else [box]
    return WorldPane(legend, above_legend, "   ".join(notices), world_boxes)


def lay_out_worlds(
    runs: RunSet,
    view: ViewState,
    pane: WorldPane,
    metrics: ScreenMetrics,
    option: OptionRecord | None,
) -> list[WorldLayout]:
    """Lay out each run's world. `option` is pointed out in the run that the side panel is about."""
    focused = runs.focused_side(view)
    worlds = [
        lay_out_world(
            run_view, pane.world_boxes[side], metrics, option if side == focused else None
        )
        for side, run_view in enumerate(runs.views(view))
    ]
    if runs.compared:
        for world, shapes in zip(
            worlds, comparison_shapes(runs, view, worlds, metrics), strict=True
        ):
            world.shapes.extend(shapes)
    return worlds


def _gap_notice(run_view: RunView) -> str | None:
    index = run_view.view.clock.frame
    if gap := run_view.run.gap_before(index):
        return f"Not recorded just before this: {gap}"
    gap = run_view.run.gap_before(index + 1)
    return f"Not recorded just after this: {gap}" if gap else None

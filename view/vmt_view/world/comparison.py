"""What two compared worlds get beyond their own layouts: headings, and rings on differences.

After a fork nearly all agents differ, so there the rings are an overlay that is off by default.
"""

from collections.abc import Iterator

import numpy as np

from vmt_recorder.analysis import differing_agents
from vmt_recorder.model import Ints
from vmt_recorder.wording import describe_differing_agents
from vmt_view.box import Box
from vmt_view.playback.run_set import RunSet, RunView
from vmt_view.screen import BODY, ScreenMetrics
from vmt_view.state.view import ViewState
from vmt_view.world.agent_layout import AgentLayout
from vmt_view.world.shapes import Clipped, Disc, Dots, Shape, TextLine
from vmt_view.world_rules import RULES

_HEADING_HEIGHT = 26


def split_box(runs: RunSet, box: Box, metrics: ScreenMetrics) -> list[Box]:
    """Return boxes for two worlds under headings: side by side, unless stacked is much larger."""
    gap, world, heading = 2 * metrics.unit, runs.main.world, metrics.px(_HEADING_HEIGHT)
    left = Box(box.left, box.top + heading, (box.width - gap) // 2, box.height - heading)
    upper = Box(box.left, left.top, box.width, (box.height - gap // 2) // 2 - heading)

    def cell_size(half: Box) -> float:
        return min(half.width / world.width, half.height / world.height)

    if cell_size(upper) > (1.1 if runs.fork_comparison else 1.25) * cell_size(left):
        return [upper, upper.move(0, box.bottom - upper.bottom)]
    return [left, left.move(box.width - left.width, 0)]


class WorldComparison:
    """The differences between two runs at a view's step, and the shapes that show them."""

    def __init__(self, runs: RunSet, view: ViewState, metrics: ScreenMetrics) -> None:
        self._runs, self._view, self._metrics = runs, view, metrics
        self._run_views = runs.views(view)
        has_rings = "differences" in view.overlays or not (runs.fork_comparison or view.staging)
        self._differing_ids, self._verdict = _compare(self._run_views, has_rings=has_rings)

    def shapes(self, side: int, box: Box, agents: AgentLayout | None) -> Iterator[Shape]:
        """Yield the rings and the heading for the world in `box`, that of run number `side`."""
        if agents is not None:
            yield Clipped(box, list(self._difference_rings(agents)))
        yield from self._heading(side, agents.viewport.ground if agents else box)

    def _difference_rings(self, agents: AgentLayout) -> Iterator[Shape]:
        color, px = self._view.theme.warning, self._metrics.px
        rows = np.concatenate((agents.rows, agents.tile_rows))
        rows = rows[np.isin(agents.agents.id[rows], self._differing_ids)]
        if agents.as_dots or len(rows) > RULES.max_tokens:
            codes, diameter = np.zeros(len(rows), np.int64), min(agents.token_size, RULES.max_dot)
            yield Dots(agents.x[rows], agents.y[rows], codes, [color], diameter)
            return
        for row in rows.tolist():
            diameter = int(agents.size[row]) // 2 * 2 + 2 * px(4)
            yield Disc(agents.position(row), diameter, color, px(2))

    def _heading(self, side: int, ground: Box) -> Iterator[TextLine]:
        """Yield the run's name above its ground, and on the right the verdict or the phase."""
        view, metrics, theme = self._view, self._metrics, self._view.theme
        run, fork = self._runs[side], self._runs.fork_comparison
        name = self._runs.titles[run] or f"{'AB'[side]}  {run.path.stem}"
        name_color = theme.text if side == view.side or not view.panel else theme.muted
        if fork is not None:
            name, name_color = fork.name_of(run), fork.run_color(run, theme)
        status = self._verdict if side else ""
        color = theme.warning if status and len(self._differing_ids) else theme.muted
        if not status and fork and not view.staging:
            frame = self._run_views[side].frame
            status = frame.phase.name if frame and frame.phase else ""
        height = metrics.px(_HEADING_HEIGHT)
        y, room = ground.top - height + height // 2, ground.width - metrics.unit
        max_width = max(room - metrics.text_width(name, bold=True), ground.width // 2)
        yield TextLine(status, (ground.right, y), BODY, color, False, "midright", max_width)
        room -= metrics.text_width(status or " ", max_width=max_width)
        yield TextLine(name, (ground.left, y), BODY, name_color, True, max_width=room)


def _compare(run_views: list[RunView], *, has_rings: bool) -> tuple[Ints, str]:
    """Return the ids of the agents to ring, and a few words on how the two frames compare."""
    ours, theirs = (each.frame for each in run_views)
    nobody = np.zeros(0, np.int64)
    if ours is None or theirs is None:
        return nobody, "damaged at this step"
    if ours.step != theirs.step:
        return nobody, f"held at step {theirs.step:,}"
    if not has_rings:
        return nobody, ""
    ids = differing_agents(ours, theirs)
    return ids, describe_differing_agents(len(ids))

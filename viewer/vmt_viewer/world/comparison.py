"""Two runs side by side on one clock, camera and selection.

The agents that differ are ringed. After a fork nearly all do, so there the rings are an overlay.
"""

from dataclasses import dataclass

import numpy as np
from pygame import Rect

from vmt_recorder.analysis.comparison import differing_agents
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.records import OptionRecord
from vmt_recorder.model.values import Ints
from vmt_recorder.wording import agents_differ
from vmt_view.state.view import ViewState
from vmt_view.world_rules import RULES
from vmt_viewer.data.viewed_run import ViewedRun
from vmt_viewer.paint.canvas import BODY, Canvas
from vmt_viewer.paint.dots import scatter
from vmt_viewer.paint.sprites import disc
from vmt_viewer.world.stage import draw_world, ground_frame
from vmt_viewer.world.world_view import WorldView

_LABEL_HEIGHT = 26


@dataclass(frozen=True, slots=True)
class Side:
    """One of the runs on show, with the view as it applies to that run."""

    run: ViewedRun
    view: ViewState


def sides_of(run: ViewedRun, view: ViewState) -> list[Side]:
    """The run and its rival, if any. A rival that lacks the step shows its nearest one."""
    if run.rival is None:
        return [Side(run, view)]
    clock, step = view.clock, run.step_at(view.clock.frame)
    index = run.rival.index_of(step)
    gliding = clock.frame - clock.position if run.rival.step_at(index) == step else 0
    return [Side(run, view), Side(run.rival, view.at(max(index - gliding, 0)))]


def frames_of(sides: list[Side]) -> list[FrameColumns]:
    """The frames that are on show, for their agents or for their ground."""
    moments = [(side.run.looks, side.run.moment(side.view.clock.position)) for side in sides]
    return [each for looks, m in moments if m for each in (m.frame, ground_frame(looks, m))]


def draw_worlds(
    canvas: Canvas, rect: Rect, sides: list[Side], mark: OptionRecord | None
) -> list[WorldView | None]:
    """Draw each side's world. `mark` is pointed out in the one that the side panel is about."""
    if len(sides) == 1:
        return [draw_world(canvas, rect, sides[0].run, sides[0].view, mark)]
    pair, world_views = sides[0].run.futures, []
    is_staged = sides[0].view.staging is not None
    ringed = not (pair or is_staged) or "differences" in sides[0].view.overlays
    differing, verdict = _differences(sides, ringed=ringed)
    for number, (side, half) in enumerate(zip(sides, _halves(canvas, rect, sides[0]), strict=True)):
        focused, label = number == side.view.side, canvas.px(_LABEL_HEIGHT)
        world = Rect(half.left, half.top + label, half.width, half.height - label)
        world_views.append(
            world_view := draw_world(canvas, world, side.run, side.view, mark if focused else None)
        )
        ground = world_view.viewport.ground if world_view else world
        if world_view is not None:
            with canvas.clipped(world):
                _ring(canvas, world_view, differing)
        above = Rect(ground.left, ground.top - label, ground.width, label)
        lit, said = focused or not side.view.panel, verdict if number else ""
        name = side.run.own_name or f"{'AB'[number]}  {side.run.path.stem}"
        colour = None if lit else canvas.theme.muted
        if pair is not None:
            name, colour = pair.name_of(side.run), pair.colour_of(side.run, canvas.theme)
        alarm = bool(said) and len(differing) > 0
        said = said or _phase(side) * bool(pair and not is_staged)
        _label(canvas, above, name, colour, said, alarm=alarm)
    return world_views


def _halves(canvas: Canvas, rect: Rect, side: Side) -> tuple[Rect, Rect]:
    """Left and right or, where that would show the worlds much smaller, top and bottom."""
    gap, world = 2 * canvas.unit, side.run.world
    beside = Rect(rect.topleft, ((rect.width - gap) // 2, rect.height))
    above = Rect(rect.topleft, (rect.width, (rect.height - gap // 2) // 2))

    def scale(half: Rect) -> float:
        return min(
            half.width / world.width, (half.height - canvas.px(_LABEL_HEIGHT)) / world.height
        )

    if scale(above) > (1.1 if side.run.futures else 1.25) * scale(beside):
        return above, above.move(0, rect.height - above.height)
    return beside, beside.move(rect.width - beside.width, 0)


def _phase(side: Side) -> str:
    frame = side.run.frame_at(side.view.clock.frame)
    return frame.phase.name if frame and frame.phase else ""


def _differences(sides: list[Side], *, ringed: bool) -> tuple[Ints, str]:
    ours, theirs = (side.run.frame_at(side.view.clock.frame) for side in sides)
    nobody = np.zeros(0, np.int64)
    if ours is None or theirs is None:
        return nobody, "damaged at this step"
    if ours.step != theirs.step:
        return nobody, f"held at step {theirs.step:,}"
    if not ringed:
        return nobody, ""
    ids = differing_agents(ours, theirs)
    return ids, agents_differ(len(ids))


def _ring(canvas: Canvas, world_view: WorldView, ids: Ints) -> None:
    rows, colour = np.concatenate((world_view.rows, world_view.tiles)), canvas.theme.warning
    rows = rows[np.isin(world_view.agents.id[rows], ids)]
    if world_view.far or len(rows) > RULES.most_tokens:
        places = world_view.x[rows], world_view.y[rows]
        scatter(
            canvas.surface,
            places,
            np.zeros(len(rows), np.int64),
            [colour],
            min(world_view.token, RULES.most_dot),
        )
        return
    for row in rows.tolist():
        size = int(world_view.size[row]) // 2 * 2 + 2 * canvas.px(4)
        canvas.stamp(disc(size, colour, canvas.px(2)), world_view.place(row))


def _label(
    canvas: Canvas, rect: Rect, name: str, colour: str | None, verdict: str, *, alarm: bool
) -> None:
    ink = canvas.theme.warning if alarm else canvas.theme.muted
    most = max(rect.width - canvas.width_of(name, bold=True) - canvas.unit, rect.width // 2)
    left = canvas.text(verdict, rect.midright, BODY, ink, anchor="midright", width=most).left
    canvas.text(name, rect.midleft, BODY, colour, bold=True, width=left - rect.left - canvas.unit)

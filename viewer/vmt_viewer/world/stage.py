"""One world in one rectangle, with its overlays. Two calls put two worlds side by side."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pygame import Rect

from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.records import OptionRecord
from vmt_recorder.model.world import World
from vmt_recorder.run.histories import Network, Traffic
from vmt_recorder.run.names import Names
from vmt_view.looks import Looks
from vmt_view.state.view import Camera, ViewState
from vmt_view.world_rules import RULES
from vmt_viewer.data.viewed_run import Moment, ViewedRun
from vmt_viewer.paint.canvas import UNIT, Canvas
from vmt_viewer.world import agents, focus, ground, links, trades
from vmt_viewer.world.labels import Lettering, StepLabels, draw_labels
from vmt_viewer.world.viewport import Viewport
from vmt_viewer.world.world_view import WorldView, eased


class _Framing(NamedTuple):
    """All that decides where agents are drawn, apart from the moment."""

    area: tuple[int, int, int, int]
    world: World
    camera: Camera
    selection: tuple[int, ...]

    def viewport(self, moment: Moment | None) -> Viewport:
        return Viewport.of(Rect(self.area), self.world, _camera(self, moment))


class _Labelling(NamedTuple):
    """All that decides the labels of a step, apart from its frames and its framing."""

    looks: Looks
    names: Names
    racing: bool
    with_names: bool
    with_badges: bool
    scale: float
    lettering: Lettering


def draw_world(
    canvas: Canvas, rect: Rect, run: ViewedRun, view: ViewState, mark: OptionRecord | None = None
) -> WorldView | None:
    """Draw the world at the view's clock, with `mark` pointed out. None if the frame is damaged."""
    moment = run.moment(view.clock.position)
    framing = _Framing((*rect.topleft, *rect.size), run.world, view.camera, view.selection)
    viewport, looks = framing.viewport(moment), run.looks_in(view)
    if not (looks.laid_out or viewport.plane.is_hexagonal):
        canvas.fill(viewport.ground.inflate(2 * canvas.px(1), 2 * canvas.px(1)), canvas.theme.line)
    if moment is None:
        ground.draw_ground(canvas, viewport, looks, None)
        return None
    world_view = WorldView.of(viewport, moment, canvas.scale, looks)
    row = None if view.agent is None else world_view.row_of(view.agent)
    with canvas.clipped(viewport.ground):
        _draw_beneath(canvas, world_view, run, view, moment)
        trades.draw_glows(canvas, world_view, trades.deals_in(world_view, moment, view.selection))
    # Labels grow with the agents, in tenths so that a zoom needs few sizes of text.
    close = canvas.magnified(round(min(max(world_view.token / canvas.px(56), 1), 1.6), 1))
    panel = rect.inflate(canvas.unit, canvas.unit)
    labelled = _has_labels(world_view, view, moment, canvas.scale) or _has_calls(world_view, looks)
    labels = _labels(run, view, moment, framing, canvas.scale, close) if labelled else None
    lit, deals = focus.lit_rows(world_view, looks, view.staging), labels.deals if labels else []
    with canvas.clipped(panel):
        if lit is not None:
            focus.dim_all_but(canvas, world_view, looks, lit)
            deals = [deal for deal in deals if lit[deal[1]] or lit[deal[2]]]
        trades.draw_exchanges(close, world_view, looks, deals, moment.progress)
        agents.draw_agents(canvas, world_view, looks, lit)
        if row is not None and "sight" in view.overlays:
            focus.draw_sight(canvas, world_view, row)
    with canvas.clipped(panel.inflate(canvas.unit, canvas.unit)):
        agents.draw_selection(close, world_view, looks, view.selection, lit)
    with canvas.clipped(panel):
        if labels:
            shown = [each for each in labels.labels if lit is None or lit[each.row]]
            draw_labels(close, world_view, shown)
        if row is not None and mark is not None:
            focus.draw_option(canvas, world_view, row, mark)
    return world_view


def ground_frame(looks: Looks, moment: Moment) -> FrameColumns:
    """The ground changes when those who walk on it have nearly arrived."""
    waits = looks.groups and not looks.has_edges and moment.progress <= RULES.collected_at
    return moment.before if waits else moment.frame


def aimed_camera(run: ViewedRun, view: ViewState) -> Camera:
    """The fixed camera that sees what the view's does, which may be following the selection."""
    framing = _Framing((0, 0, 4096, 4096), run.world, view.camera, view.selection)
    return _camera(framing, run.moment(view.clock.position))


def _has_labels(world_view: WorldView, view: ViewState, moment: Moment, scale: float) -> bool:
    trading = moment.frame.trades and not view.clock.racing and not world_view.far
    naming = "ids" in view.overlays and len(world_view.nameable) <= RULES.labels.most_names
    return bool(view.selection or trading or naming or world_view.heaps(scale))


def _has_calls(world_view: WorldView, looks: Looks) -> bool:
    has_room = not world_view.far and len(world_view.rows) <= RULES.labels.most_names
    return has_room and bool(looks.calls)


def _labels(
    run: ViewedRun, view: ViewState, moment: Moment, framing: _Framing, scale: float, close: Canvas
) -> StepLabels:
    # Also when paused, so that labels stay where they were while the agents glided in.
    before = (run.moment(moment.index - 0.5) or moment).before
    # A highlight shows who is meant, and an id beside it would be read as an amount.
    is_lit = bool(view.staging and view.staging.reveal.agents)
    wanted = view.clock.racing, "ids" in view.overlays, "ids" in view.overlays or not is_lit
    labelling = _Labelling(run.looks_in(view), run.names, *wanted, scale, Lettering.of(close))
    return _step_labels(before, moment.frame, framing, labelling)


@lru_cache(maxsize=2)
def _step_labels(
    before: FrameColumns, frame: FrameColumns, framing: _Framing, labelling: _Labelling
) -> StepLabels:
    looks, names, racing, with_names, with_badges, scale, lettering = labelling
    last, selection = Moment(0, frame, before, 1.0), framing.selection
    start, end = (
        WorldView.of(framing.viewport(moment), moment, scale, looks)
        for moment in (replace(last, progress=0.0), last)
    )
    # Traders cross a market place in one step, so there only their ends are kept clear.
    start = end if looks.calls else start
    margin = round(UNIT * scale)
    labels = StepLabels(
        (start, end), Rect(framing.area).inflate(margin, margin), lettering, selection
    )
    deals = trades.deals_in(end, last, selection) if not racing else []
    own = [deal for deal in deals if {deal[0].agent1_id, deal[0].agent2_id} & set(selection)]
    labels.add_trades(own, looks)
    if with_badges:
        labels.add_badges(names)
    labels.add_heap_counts(scale)
    labels.add_trades(deals[len(own) :], looks)
    if _has_calls(end, looks) and not racing:
        labels.add_calls(looks.calls)
    if with_names and len(end.nameable) <= RULES.labels.most_names:
        labels.add_names(names, racing=racing)
    return labels


def _draw_beneath(
    canvas: Canvas, world_view: WorldView, run: ViewedRun, view: ViewState, moment: Moment
) -> None:
    overlays, step, looks = view.overlays, moment.frame.step, run.looks_in(view)
    if overlays & {"visits", "trade-map"}:
        log = Traffic.of(run).visits if "visits" in overlays else Traffic.of(run).trades
        ground.draw_heat(canvas, world_view.viewport, log.until(step)[1])
    else:
        ground.draw_ground(canvas, world_view.viewport, looks, ground_frame(looks, moment))
    if "homes" in overlays and not world_view.far:
        ground.draw_homes(canvas, world_view.viewport, world_view.agents, world_view.token)
    if "network" in overlays:
        links.draw_network(canvas, world_view, Network.of(run).pairs.until(step)[1], view.selection)
    if "trails" in overlays:
        links.draw_trails(canvas, world_view, run, moment, view)
    if "targets" in overlays:
        links.draw_targets(canvas, world_view, view.selection)
    if "partners" in overlays:
        links.draw_partners(canvas, world_view, view.selection)


def _camera(framing: _Framing, moment: Moment | None) -> Camera:
    area, world, camera, selection = framing
    if not camera.follow or moment is None:
        return camera
    viewport, left = Viewport.of(Rect(area), world, camera), 1 - eased(moment.progress)
    places = []
    for agent_id in selection:
        if now := moment.frame.agents.state_of(agent_id):
            then = moment.before.agents.state_of(agent_id) or now
            x, y = viewport.pixels(
                np.array([now.x, then.x], float), np.array([now.y, then.y], float)
            )
            dx, dy = viewport.shortest(x[1:] - x[0], y[1:] - y[0])
            places.append(np.concatenate(viewport.wrapped(x[0] + dx * left, y[0] + dy * left)))
    if not places or not np.isfinite(places).all():
        return camera
    x, y = np.mean(places, axis=0)
    return viewport.looking_at((float(x), float(y)))

"""One world in one rectangle, with its overlays. Two calls put two worlds side by side."""

import numpy as np
from pygame import Rect

from vmt_recorder.model.records import OptionRecord
from vmt_recorder.run.histories import Network, Traffic
from vmt_viewer.data.viewed_run import Moment, ViewedRun
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.state.view import Camera, ViewState
from vmt_viewer.world import agents, focus, ground, links, trades
from vmt_viewer.world.viewport import Viewport
from vmt_viewer.world.world_view import WorldView, eased


def draw_world(
    canvas: Canvas, rect: Rect, run: ViewedRun, view: ViewState, mark: OptionRecord | None = None
) -> WorldView | None:
    """Draw the world at the view's clock, with `mark` pointed out. None if the frame is damaged."""
    moment = run.moment(view.clock.position)
    viewport = Viewport.of(rect, run.world, _camera(rect, run, view, moment))
    canvas.fill(viewport.ground.inflate(2 * canvas.px(1), 2 * canvas.px(1)), canvas.theme.line)
    if moment is None:
        ground.draw_ground(canvas, viewport, run.looks, None)
        return None
    scene = WorldView.of(viewport, moment, canvas.scale, run.looks.population)
    deals = trades.deals_in(scene, moment, view.selection)
    row = None if view.agent is None else scene.row_of(view.agent)
    with canvas.clipped(viewport.ground):
        _draw_beneath(canvas, scene, run, view, moment)
        trades.draw_glows(canvas, scene, deals)
    with canvas.clipped(rect.inflate(canvas.unit, canvas.unit)):
        agents.draw_agents(canvas, scene, run.looks)
        if row is not None and "sight" in view.overlays:
            focus.draw_sight(canvas, scene, row)
        # Labels grow with the agents, in tenths so that a zoom needs few sizes of text.
        close = canvas.magnified(round(min(max(scene.token / canvas.px(56), 1), 1.6), 1))
        taken = agents.draw_selection(close, scene, run.looks, view.selection)
        agents.draw_heap_counts(canvas, scene)
        if not view.clock.racing:
            trades.draw_exchanges(close, scene, run.looks, deals, moment.progress, taken)
        if "ids" in view.overlays:
            agents.draw_ids(canvas, scene, taken)
        if row is not None and mark is not None:
            focus.draw_option(canvas, scene, row, mark)
    return scene


def aimed_camera(run: ViewedRun, view: ViewState) -> Camera:
    """The fixed camera that sees what the view's does, which may be following the selection."""
    return _camera(Rect(0, 0, 4096, 4096), run, view, run.moment(view.clock.position))


def _draw_beneath(
    canvas: Canvas, scene: WorldView, run: ViewedRun, view: ViewState, moment: Moment
) -> None:
    overlays, step = view.overlays, moment.frame.step
    if overlays & {"visits", "trade-map"}:
        log = Traffic.of(run).visits if "visits" in overlays else Traffic.of(run).trades
        ground.draw_heat(canvas, scene.viewport, log.until(step)[1])
    else:
        # A resource stays until whoever takes it has nearly arrived.
        frame = moment.frame if moment.progress > 0.8 else moment.before
        ground.draw_ground(canvas, scene.viewport, run.looks, frame.resources)
    if "homes" in overlays and not scene.far:
        ground.draw_homes(canvas, scene.viewport, scene.agents, scene.token)
    if "network" in overlays:
        links.draw_network(canvas, scene, Network.of(run).pairs.until(step)[1], view.selection)
    if "trails" in overlays:
        links.draw_trails(canvas, scene, run, moment, view.selection)
    if "targets" in overlays:
        links.draw_targets(canvas, scene, view.selection)
    if "partners" in overlays:
        links.draw_partners(canvas, scene, view.selection)


def _camera(rect: Rect, run: ViewedRun, view: ViewState, moment: Moment | None) -> Camera:
    if not view.camera.follow or moment is None:
        return view.camera
    viewport, left = Viewport.of(rect, run.world, view.camera), 1 - eased(moment.progress)
    places = []
    for agent_id in view.selection:
        if now := moment.frame.agents.state_of(agent_id):
            then = moment.before.agents.state_of(agent_id) or now
            x, y = viewport.pixels(
                np.array([now.x, then.x], float), np.array([now.y, then.y], float)
            )
            dx, dy = viewport.shortest(x[1:] - x[0], y[1:] - y[0])
            places.append(np.concatenate(viewport.wrapped(x[0] + dx * left, y[0] + dy * left)))
    if not places or not np.isfinite(places).all():
        return view.camera
    x, y = np.mean(places, axis=0)
    return viewport.looking_at((float(x), float(y)))

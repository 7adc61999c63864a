"""The layout of one run's world in one box: its ground, overlays, agents and labels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vmt_recorder.model import OptionRecord
from vmt_recorder.run import VisitedPlaces
from vmt_view.arrangement.base import ArrangedFrame, Arrangement
from vmt_view.box import Box
from vmt_view.looks import Looks
from vmt_view.playback.caches import Moment
from vmt_view.playback.run_set import RunView
from vmt_view.screen import ScreenMetrics
from vmt_view.state.view import HEAT_MAPS, Camera, ViewState
from vmt_view.world import connections, guides, link_sets, overlays, trades
from vmt_view.world.agent_layout import AgentLayout
from vmt_view.world.agents import agent_shapes, selection_shapes
from vmt_view.world.ground import ground_backdrop, ground_frame, heat_map
from vmt_view.world.labels import LabelOptions, StepLabels, label_shapes, needs_labels
from vmt_view.world.placement import PlacedLabel
from vmt_view.world.shapes import Clipped, Fill, Shape
from vmt_view.world.viewport import Viewport, follow_selection
from vmt_view.world_rules import RULES


@dataclass(frozen=True, slots=True)
class WorldLayout:
    """A world's shapes from the bottom up. `agents` is None if the frame is unreadable."""

    box: Box
    agents: AgentLayout | None
    shapes: list[Shape]


class _Framing(NamedTuple):
    """Everything apart from the moment that decides which part of a world is in view."""

    box: Box
    arrangement: Arrangement
    camera: Camera
    selection: tuple[int, ...]
    fills_box: bool

    def viewport(self, moment: Moment | None) -> Viewport:
        """Return the part of the world in view at `moment`, as the camera follows any selection."""
        box, world = self.box, self.arrangement.world
        camera = follow_selection(box, world, self.camera, self.selection, moment)
        return Viewport.fit(box, world, camera, fills_box=self.fills_box)

    def agents(self, moment: Moment, scale: float, looks: Looks) -> AgentLayout:
        return AgentLayout(self.viewport(moment), moment, scale, looks, self.arrangement)


def lay_out_world(
    run_view: RunView, box: Box, metrics: ScreenMetrics, option: OptionRecord | None = None
) -> WorldLayout:
    """Return the shapes that draw a run's world in `box`.

    `option` is a choice that the selected agent considered, to be pointed out with an arrow.
    """
    looks, theme, arrangement = run_view.looks, run_view.view.theme, run_view.arrangement
    agents = locate_agents(run_view, box, metrics.scale)
    viewport = agents.viewport if agents else _framing(run_view, box).viewport(None)
    shapes: list[Shape] = []
    if arrangement.rulers:
        shapes += guides.ruler_shapes(viewport, arrangement.rulers, theme, metrics)
    is_grouped = arrangement.is_invented and not arrangement.rulers
    if not (looks.laid_out or viewport.plane.is_hexagonal or is_grouped):
        border = 2 * metrics.px(1)
        shapes.append(Fill(viewport.ground.inflate(border, border), theme.line))
    if agents is None:
        return WorldLayout(box, None, [*shapes, ground_backdrop(viewport, theme, looks, None)])
    shapes.append(Clipped(viewport.ground, [*_shapes_under_agents(run_view, agents)]))
    shapes += _agent_and_label_shapes(run_view, agents, metrics, option)
    return WorldLayout(box, agents, shapes)


def locate_agents(run_view: RunView, box: Box, scale: float) -> AgentLayout | None:
    """Return only the agents' positions in `box`, or None if the frame is unreadable."""
    if (moment := run_view.arranged_moment()) is None:
        return None
    framing = _framing(run_view, guides.inside_rulers(box, run_view.arrangement, scale))
    return framing.agents(moment, scale, run_view.looks)


def fixed_camera(run_view: RunView) -> Camera:
    """Return a fixed camera that sees what the view's camera does, even if that is following."""
    view, arrangement = run_view.view, run_view.arrangement
    box, moment = Box(0, 0, 4096, 4096), run_view.arranged_moment()
    return follow_selection(box, arrangement.world, view.camera, view.selection, moment)


def _framing(run_view: RunView, box: Box) -> _Framing:
    """Gather the box, world, camera and selection that decide which part of a world is in view."""
    view, arrangement = run_view.view, run_view.arrangement
    fills_box = view.staging is not None and _can_stretch(run_view.looks, arrangement)
    return _Framing(box, arrangement, view.camera, view.selection, fills_box)


def _can_stretch(looks: Looks, arrangement: Arrangement) -> bool:
    """Return whether a world is only a stage for traders, so that its cells need not be square."""
    world = arrangement.world
    has_shapes = looks.layers or looks.ground_kinds or looks.has_edges or looks.has_headings
    is_square_grid = not (arrangement.is_invented or world.continuous or world.hexagons)
    return looks.is_economy and is_square_grid and not has_shapes


def _shapes_under_agents(run_view: RunView, agents: AgentLayout) -> Iterator[Shape]:
    """Yield the ground or a heat map, then the overlays, and then the traders' halos."""
    view, looks, viewport, moment = run_view.view, run_view.looks, agents.viewport, agents.moment
    if isinstance(frame := moment.frame, ArrangedFrame):
        yield from guides.guide_shapes(viewport, agents.arrangement, frame, view.theme)
    elif view.overlays & HEAT_MAPS:
        traffic = VisitedPlaces.for_run(run_view.run)
        log = traffic.visits if "visits" in view.overlays else traffic.trades
        yield heat_map(viewport, view.theme, agents.scale, log.until(moment.frame.step)[1])
    else:
        yield ground_backdrop(viewport, view.theme, looks, ground_frame(looks, moment))
    for name, overlay_shapes in overlays.OVERLAY_SHAPES.items():
        if name in view.overlays:
            yield from overlay_shapes(run_view, agents)
    yield from trades.trade_halos(agents, view.theme, trades.visible_trades(agents, view.selection))


def _focused_rows(view: ViewState, agents: AgentLayout) -> list[int]:
    """Return the rows of the agents whose links and payments stand out: selected or hovered."""
    if not (agents.agents.links or agents.arrangement.draws_payments):
        return []
    pointer, box = view.pointer, agents.viewport.box
    hovered = agents.ids_at(pointer)[:1] if pointer and box.contains_point(pointer) else []
    rows = map(agents.row_of, dict.fromkeys((*view.selection, *hovered)))
    return [row for row in rows if row is not None]


def _connection_shapes(
    view: ViewState,
    agents: AgentLayout,
    own_links: dict[int, list[link_sets.LinkSet]],
    labelled: list[trades.VisibleTrade],
) -> Iterator[Shape]:
    """Yield the links in the background, the step's payments, and the focused agents' links.

    A trade that is `labelled` has arrows of its own.
    """
    arrangement, theme, shows_all = agents.arrangement, view.theme, "links" in view.overlays
    if shows_all:
        background = link_sets.link_overview(arrangement, agents.moment.frame).sets
    else:
        background = link_sets.default_links(arrangement, agents.agents)
    dim = RULES.links.dimmed_opacity if own_links and shows_all else 1
    yield from connections.link_shapes(agents, theme, background, is_own=False, dim=dim)
    if "payments" in view.overlays and not view.clock.is_fast:
        pairs = [set(trade.rows) for trade in labelled]
        payments = connections.shown_payments(arrangement, agents.moment.frame, own_links)
        payments = [each for each in payments if not (each.is_trade and {*each[:2]} in pairs)]
        yield from connections.payment_shapes(agents, theme, payments) if payments else ()
    for links in own_links.values():
        yield from connections.link_shapes(agents, theme, links, is_own=True)


def _agent_and_label_shapes(
    run_view: RunView, agents: AgentLayout, metrics: ScreenMetrics, option: OptionRecord | None
) -> Iterator[Shape]:
    """Yield the trades' arrows and the agents, then the selection, and then the labels."""
    view, theme, unit = run_view.view, run_view.view.theme, metrics.unit
    # Labels grow with the agents, in tenths so that a zoom needs few sizes of text.
    zoomed = metrics.magnified(round(min(max(agents.token_size / metrics.px(56), 1), 1.6), 1))
    padded = agents.viewport.box.inflate(unit, unit)
    bounds = padded.intersection(metrics.bounds)
    has_ids = "ids" in view.overlays
    # A highlight shows who is meant, and an id beside it would be read as an amount.
    flags = view.clock.is_fast, has_ids, has_ids or not view.reveal.agents, bool(view.staging)
    focused = _focused_rows(view, agents)
    own = {row: link_sets.own_links(agents.arrangement, agents.agents, row) for row in focused}
    names = tuple(label for row in own for label in link_sets.link_labels(own[row], row))
    options = LabelOptions(run_view.run.names, theme, zoomed, padded, view.selection, *flags, names)
    labels, visible = _labels_for(run_view, agents, options)
    row = None if view.agent is None else agents.row_of(view.agent)

    shapes = list(_connection_shapes(view, agents, own, visible))
    if isinstance(frame := agents.moment.frame, ArrangedFrame):
        shapes += guides.group_captions(agents.viewport, frame, theme, metrics)
    yield Clipped(agents.viewport.ground, shapes)

    shapes = []
    if (highlighted := overlays.highlighted_agents(run_view, agents)) is not None:
        shapes += agent_shapes(agents, theme, ~highlighted)
        shapes.append(overlays.highlight_shade(agents, theme, bounds, highlighted))
        visible = [trade for trade in visible if highlighted[trade.rows].any()]
        named = highlighted | np.isin(agents.agents.id, view.selection if view.where else ())
        labels = [label for label in labels if named[label.request.row]]
    shapes += trades.trade_arrows(agents, zoomed, visible)
    shapes += agent_shapes(agents, theme, highlighted)
    if row is not None and "sight" in view.overlays:
        shapes += overlays.sight_shapes(agents, theme, row)
    yield Clipped(bounds, shapes)

    rings = selection_shapes(agents, view, zoomed, None if view.where else highlighted)
    yield Clipped(padded.inflate(unit, unit), list(rings))

    shapes = label_shapes(agents, labels, bounds, options)
    if row is not None and option is not None:
        shapes += overlays.option_shapes(agents, theme, row, option)
    yield Clipped(bounds, shapes)


def _labels_for(
    run_view: RunView, agents: AgentLayout, options: LabelOptions
) -> tuple[list[PlacedLabel], list[trades.VisibleTrade]]:
    """Return the labels of the step that is under way, and the trades that got some."""
    if not needs_labels(agents, options):
        return [], []
    # The earlier frame is used when paused too, so that labels stay where they were placed.
    before = (run_view.arranged_moment(agents.moment.index - 0.5) or agents.moment).before
    arrival = Moment(0, agents.moment.frame, before, 1)
    framing = _framing(run_view, agents.viewport.box)
    placed = _place_labels(arrival, framing, agents.looks, agents.scale, options)
    return placed.labels, placed.trades


@lru_cache(maxsize=2)
def _place_labels(
    arrival: Moment, framing: _Framing, looks: Looks, scale: float, options: LabelOptions
) -> StepLabels:
    """Position a step's labels clear of the moving agents. `arrival` is the end of that step."""
    start = end = framing.agents(arrival, scale, looks)
    # Agents cross a market place or a scatter in one step, so only destinations are kept clear.
    if not (looks.quote_names or framing.arrangement.is_invented):
        departure = replace(arrival, progress=0.0)
        start = framing.agents(departure, scale, looks)
    return StepLabels(start, end, options)

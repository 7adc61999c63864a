"""The world as a vector map, for printed figures. Agents stand where the viewer puts them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from vmt_assets.palette import hex_to_rgb, mix_colors
from vmt_recorder.conditions import Matches
from vmt_recorder.model import Floats, Mask, World
from vmt_view import key
from vmt_view.arrangement.arranger import Arranger, AxisNames
from vmt_view.arrangement.base import Arrangement
from vmt_view.arrangement.scatter import Scatter
from vmt_view.axes import Axis
from vmt_view.box import Box
from vmt_view.cell_layers import cell_layers
from vmt_view.diagram import NEEDS_AGENTS, Diagram, Subject
from vmt_view.encoding import Style
from vmt_view.features import distinct_texts
from vmt_view.marks import (
    NO_POINTS,
    Area,
    Chart,
    Drawing,
    Footnote,
    Line,
    Mark,
    Points,
    Text,
    box_outlines,
    join_pieces,
)
from vmt_view.plane import plane_of
from vmt_view.playback.caches import Moment
from vmt_view.state.view import Camera
from vmt_view.world import connections, link_sets
from vmt_view.world.agent_layout import AgentLayout, size_factors
from vmt_view.world.agents import heading_outlines
from vmt_view.world.group_marks import group_marks
from vmt_view.world.viewport import Viewport
from vmt_view.world_rules import edge_opacity

WORLD = "world"
MAP_SIZE = 720, 480
"""The most pixels that a map takes in a figure of natural size, across and down."""
_SCALE = 0.5
"""Print allows smaller agents than a projector does."""
_MARKER_FILL = 0.8
"""A plain marker fills more of its square than a sprite does, so it is drawn smaller."""
_SCATTER_MARKER_FILL = 0.5
_MIN_MARKER_SIZE = 2
_DART_SCALE = 1.4
_FAINT_OPACITY = 0.18
_COUNT_SCALE = 2
"""A stack's count is written on top of it, so it needs a wider cell than in the window."""


def world_diagram(arranger: Arranger, axes: AxisNames, where: str | None = None) -> Diagram:
    """Return the diagram of the worlds that `arranger` lays out, as a scatter if given `axes`.

    Agents that do not match the condition `where` are faint.
    """
    return Diagram(
        name=WORLD,
        title="World",
        about="Where the agents and the resources are",
        layers=("ground", "resources", "edges", "homes", "agents", "names", "partners", "links"),
        draw=lambda each: _draw_world_map(
            each, arranger.arrangement(each.run, axes, MAP_SIZE), where
        ),
        needs=NEEDS_AGENTS,
        agents=None,
    )


def _draw_world_map(subject: Subject, arrangement: Arrangement, where: str | None) -> Drawing:
    left_out = arrangement.describe_left_out(subject.frame)
    subject = replace(subject, frame=arrangement.place(subject.frame))
    world, looks, frame, theme = arrangement.world, subject.looks, subject.frame, subject.theme
    viewport = Viewport.fit(Box(0, 0, *MAP_SIZE), world, Camera())
    layout = AgentLayout(viewport, Moment(0, frame, frame, 1), _SCALE, looks, arrangement)
    size = max(layout.token_size * _MARKER_FILL, _MIN_MARKER_SIZE)
    groups, matches = (
        group_marks(frame, world, theme),
        where and Matches.for_run(subject.run, where),
    )
    ids = matches.agents_at(frame.step) if matches else None
    is_faint = ~np.isin(frame.agents.id, frame.agents.id if ids is None else ids)
    marks = [
        *(groups if arrangement.is_invented else _space_marks(subject, size)),
        *_connection_marks(subject, layout),
        Line("partners", _partner_lines(layout), theme.second, label="partners"),
        *_agent_marks(subject, layout, is_faint),
        *_label_marks(subject, layout, size),
    ]
    title = subject.run.title
    if "resources" not in subject.run.exact_fields(frame.step) and not arrangement.is_invented:
        title += " (with the nearest snapshot’s resources)"
    if isinstance(arrangement, Scatter):
        chart = Chart(arrangement.x.axis, arrangement.y.axis, marks)
    else:
        without_ticks = looks.laid_out or arrangement.is_invented
        chart = Chart(*_map_axes(world, without_ticks=without_ticks), marks, shape="map")
    notes = left_out, *connections.describe_limits(arrangement, frame, {"payments"}).values()
    texts = [Footnote(text, is_omission=True) for text in notes if text]
    legend = [*key.run_entries(looks), *key.frame_entries(looks, frame)]
    return Drawing(title, [chart], texts, legend)


def _space_marks(subject: Subject, size: float) -> Iterator[Mark]:
    """Yield what lies in a model's own space, under agents whose markers have this `size`."""
    world, theme = subject.run.world, subject.theme
    agents, edges = subject.frame.agents, subject.frame.edges
    yield from _zone_marks(subject)
    yield from _ground_marks(subject)
    yield from _resource_marks(subject, size * 0.55)
    ends = np.stack((_project(world, edges.x, edges.y), _project(world, edges.to_x, edges.to_y)), 1)
    edge_color = mix_colors(theme.ground, theme.muted, edge_opacity(len(edges)))
    yield Line("edges", join_pieces(list(ends)), edge_color, 1)
    homes = _project(world, agents.home_x, agents.home_y)
    yield Points("homes", homes, theme.muted, size, opacity=0.25, sprite="home", label="homes")


def _connection_marks(subject: Subject, layout: AgentLayout) -> Iterator[Mark]:
    """Yield the default link, the step's payments, and all links of the agents that are named."""
    arrangement, agents, theme = layout.arrangement, layout.agents, subject.theme
    rows = [row for row in map(layout.row_of, subject.agents) if row is not None]
    own = [each for row in rows for each in link_sets.own_links(arrangement, agents, row)]
    sets = link_sets.default_links(arrangement, agents) + own
    listed = link_sets.link_legend(arrangement, shows_all=False)
    for name, sources, targets, color, bend, opacity, _ in sets:
        curves = _from_pixels(layout, connections.curves_between(layout, sources, targets, bend))
        label = name if color != "muted" or name in listed else ""
        color = mix_colors(theme.ground, getattr(theme, color), opacity)
        yield Line("links", join_pieces(list(curves)), color, 0.6 + opacity, label=label)
    payments = connections.shown_payments(arrangement, subject.frame, rows)
    arrows = _with_arrowheads(connections.payment_curves(layout, payments))
    for good in dict.fromkeys(each.good for each in payments):
        curves = _from_pixels(layout, arrows[[each.good == good for each in payments]])
        color = subject.looks.good_look(good).color
        yield Line("links", join_pieces(list(curves)), color, 0.9, label=f"{good} paid")


def _with_arrowheads(curves: Floats) -> Floats:
    """Extend curves, given in pixels, with the strokes of an arrowhead at the end of each."""
    before, tips = (curves[:, -2:] @ (1, 1j)).T
    back = 6 * np.exp(1j * np.angle(before - tips))[:, None]
    heads = tips[:, None] + back * np.array([1 + 0.45j, 0, 1 - 0.45j])
    return np.concatenate((curves, np.stack((heads.real, heads.imag), axis=2)), axis=1)


def _label_marks(subject: Subject, layout: AgentLayout, size: float) -> Iterator[Mark]:
    """Yield the count of each stack of agents, and the names of the agents that were asked for."""
    theme, agents = subject.theme, layout.agents
    for position, row in layout.counted_stacks(_COUNT_SCALE).items():
        count = f"×{layout.stack_count[row]:,}"
        yield Text("agents", _from_pixels(layout, np.array(position)), theme.text, count, 0)
    for agent in map(subject.agent_state, subject.agents):
        pixels = np.column_stack((layout.x, layout.y))[agents.id == agent.id]
        name, pixels = subject.run.names.title(agent.id), pixels[np.isfinite(pixels).all(axis=1)]
        yield Text("names", _from_pixels(layout, pixels), theme.text, name, size / 2 + 22)


def _map_axes(world: World, *, without_ticks: bool) -> tuple[Axis, Axis]:
    """Return a map's x and y axes. Hexagons get no ticks, since their rows are not straight."""
    plane = plane_of(world)
    (left, top), (width, height) = np.negative(plane.start).tolist(), plane.size
    ends = (top, top + height) if world.y_up else (top + height, top)
    if without_ticks or plane.is_hexagonal:
        return Axis(left, left + width, names=()), Axis(*ends, names=())
    unit, whole = ("", False) if world.continuous else (", in cells", True)
    return Axis(left, left + width, f"x{unit}", whole=whole), Axis(*ends, f"y{unit}", whole=whole)


def _project(world: World, x: Floats, y: Floats) -> Floats:
    """Convert places in the world to rows of x and y on the map's axes."""
    plane = plane_of(world)
    return np.asarray(np.column_stack(plane.project(x, y)) - plane.start)


def _from_pixels(layout: AgentLayout, pixels: Floats) -> Floats:
    """Convert pixels, with x and y along the last dimension, to points on the map's axes."""
    viewport, arrangement = layout.viewport, layout.arrangement
    x, y = viewport.to_plane(pixels[..., 0], pixels[..., 1])
    if isinstance(arrangement, Scatter):
        return np.stack((arrangement.values_at(0, x), arrangement.values_at(1, y)), axis=-1)
    on_plane = np.stack((x, y), axis=-1)
    # Rounding removes the error of the trip through pixels.
    return np.asarray(on_plane - viewport.plane.start).round(9)


def _agent_marks(subject: Subject, layout: AgentLayout, is_faint: Mask) -> Iterator[Mark]:
    """Yield the agents. Those that fill cells are part of the ground, unless they have sizes."""
    looks, agents, theme, viewport = subject.looks, layout.agents, subject.theme, layout.viewport
    styles, encoded = looks.styles(agents), looks.agent_sizes(agents)
    is_tile, factors = looks.tile_mask(agents), size_factors(looks, agents)
    sizes = np.maximum(layout.size, _MIN_MARKER_SIZE) * factors if layout.as_dots else layout.size
    fill = _SCATTER_MARKER_FILL if layout.arrangement.rulers else _MARKER_FILL
    marker_sizes = np.where(is_tile, viewport.cell_size * factors, sizes * fill)
    points = _from_pixels(layout, np.column_stack((layout.x, layout.y)))
    rows = np.flatnonzero(~is_tile | looks.sizes_tiles)
    kinds = np.column_stack((~is_tile, ~is_faint, styles.codes, encoded.codes, marker_sizes))[rows]
    if (faint_cells := is_tile & is_faint).any():
        cells = points[faint_cells, None] + plane_of(layout.arrangement.world).corners
        yield Area("ground", join_pieces(list(cells)), theme.ground, 1 - _FAINT_OPACITY)
    for kind in np.unique(kinds, axis=0):
        group = rows[(kinds == kind).all(axis=1)]
        style, hollow = styles[group[0]], encoded[group[0]].hollow
        has_heading = np.isfinite(agents.heading[group]) & looks.has_headings
        headed = group[has_heading]
        darts = heading_outlines(layout, headed, sizes[headed] * _DART_SCALE)
        outlines = join_pieces(list(_from_pixels(layout, darts)))
        opacity = 1 if kind[1] else _FAINT_OPACITY
        yield Area("agents", outlines, style.flat_color(theme), opacity)
        color = style.color if style.sprite else mix_colors(theme.line, style.color, style.opacity)
        markers = points[group[~has_heading] if looks.has_darts else group]
        rim = mix_colors(color, "#000000", 0.5)
        yield Points("agents", markers, color, kind[4], opacity, style.sprite, rim, hollow)


def _partner_lines(layout: AgentLayout) -> Floats:
    """Return the points of a line from each agent to its trading partner, split by NaN rows."""
    if layout.arrangement.rulers:
        return NO_POINTS
    partner_rows = enumerate(layout.agents.rows_of(layout.agents.partner).tolist())
    segments = [layout.segment(row, partner) for row, partner in partner_rows if partner >= 0]
    return join_pieces(list(_from_pixels(layout, np.array(segments).reshape(-1, 2, 2))))


def _resource_marks(subject: Subject, size: float) -> Iterator[Mark]:
    """Yield the map's markers for each kind of resource that is not drawn as cell colours."""
    looks, resources = subject.looks, subject.frame.resources
    for name in distinct_texts([resources.type]):
        if name not in looks.layers:
            rows = resources.type.equals(name) & (resources.quantity != 0)
            points = _project(subject.run.world, resources.x[rows], resources.y[rows])
            look = looks.good_look(name)
            yield Points("resources", points, look.color, size, 0.7, look.sprite)


def _zone_marks(subject: Subject) -> Iterator[Mark]:
    """Yield a coloured rectangle for each named region of the world."""
    for _, left, top, right, bottom, style, _ in subject.looks.zones:
        corners = _project(subject.run.world, np.array([left, right]), np.array([top, bottom]))
        outline = box_outlines(*(corners - 0.5).T.reshape(4, 1))
        yield Area("zones", outline, style.flat_color(subject.theme))


def _ground_marks(subject: Subject) -> Iterator[Mark]:
    """Yield the outline of each coloured cell, with its agent's and its layers' colours blended."""
    world, ground = subject.run.world, subject.theme.ground
    if not (layers := cell_layers(subject.looks, subject.frame)):
        return
    places = np.concatenate([np.column_stack((layer.x, layer.y)) for layer in layers])
    cells, rows = np.unique(np.nan_to_num(places, nan=-1e30), axis=0, return_inverse=True)
    starts = np.cumsum([0, *(len(layer.x) for layer in layers)])
    # The last row stands for all other cells.
    colors = np.tile(np.array(hex_to_rgb(ground), np.float64), (len(cells) + 1, 1))
    for layer, start in zip(layers, starts, strict=False):
        styles = *layer.styles, Style(ground, None, 0)
        table = np.array([(*hex_to_rgb(style.color), style.opacity) for style in styles])
        default = table[-1 if layer.default_level is None else layer.default_level]
        rgba = np.tile(default, (len(colors), 1))
        rgba[rows.ravel()[start : start + len(layer.x)]] = table[layer.levels]
        colors += (rgba[:, :3] - colors) * rgba[:, 3:]
    names = np.array(["#" + bytes(each).hex() for each in colors.round().astype(int).tolist()])
    outlines = _project(world, *cells.T)[:, None] + plane_of(world).corners
    x, y = _map_axes(world, without_ticks=True)
    whole_world = box_outlines(*np.array([[x.start], [x.end], [y.start], [y.end]]))
    yield Area("ground", whole_world, names[-1])
    for name in sorted(set(names.tolist()) - {names[-1]}):
        yield Area("ground", join_pieces(list(outlines[names[:-1] == name])), name)

"""The world as a vector map, for printed figures. Agents stand where the viewer puts them."""

from collections.abc import Iterator

import numpy as np

from vmt_assets.palette import hex_to_rgb, mix_colors
from vmt_recorder.model import Floats, World
from vmt_view import key
from vmt_view.axes import Axis
from vmt_view.box import Box
from vmt_view.cell_layers import cell_layers
from vmt_view.diagram import NEEDS_AGENTS, Diagram, Subject
from vmt_view.encoding import Style
from vmt_view.features import distinct_texts
from vmt_view.marks import Area, Chart, Drawing, Line, Mark, Points, Text, box_outlines, join_pieces
from vmt_view.plane import plane_of
from vmt_view.playback.caches import Moment
from vmt_view.state.view import Camera
from vmt_view.world.agent_layout import AgentLayout, size_factors
from vmt_view.world.agents import heading_outlines
from vmt_view.world.viewport import Viewport
from vmt_view.world_rules import edge_opacity

MAP_SIZE = 720, 480
"""The most pixels that a map takes in a figure of natural size, across and down."""
_SCALE = 0.5
"""Print allows smaller agents than a projector does."""
_MARKER_FILL = 0.8
"""A plain marker fills more of its square than a sprite does, so it is drawn smaller."""
_MIN_MARKER_SIZE = 2
_DART_SCALE = 1.4
_COUNT_SCALE = 2
"""A stack's count is written on top of it, so it needs a wider cell than in the window."""


def _draw_world_map(subject: Subject) -> Drawing:
    world, looks, frame, theme = subject.run.world, subject.looks, subject.frame, subject.theme
    agents, edges = frame.agents, frame.edges
    viewport = Viewport.fit(Box(0, 0, *MAP_SIZE), world, Camera())
    layout = AgentLayout(viewport, Moment(0, frame, frame, 1), _SCALE, looks)
    size = max(layout.token_size * _MARKER_FILL, _MIN_MARKER_SIZE)
    homes = _project(world, agents.home_x, agents.home_y)
    ends = np.stack((_project(world, edges.x, edges.y), _project(world, edges.to_x, edges.to_y)), 1)
    edge_color = mix_colors(theme.ground, theme.muted, edge_opacity(len(edges)))
    marks = [
        *_zone_marks(subject),
        *_ground_marks(subject),
        *_resource_marks(subject, size * 0.55),
        Line("edges", join_pieces(list(ends)), edge_color, 1),
        Points("homes", homes, theme.muted, size, opacity=0.25, sprite="home", label="homes"),
        Line("partners", _partner_lines(layout), theme.second, label="partners"),
        *_agent_marks(subject, layout),
    ]
    for position, row in layout.counted_stacks(_COUNT_SCALE).items():
        count = f"×{layout.stack_count[row]:,}"
        point = _from_pixels(viewport, np.array(position))
        marks.append(Text("agents", point, theme.text, count, 0))
    for agent in map(subject.agent_state, subject.agents):
        pixels = np.column_stack((layout.x, layout.y))[agents.id == agent.id]
        name = subject.run.names.title(agent.id)
        marks.append(Text("names", _from_pixels(viewport, pixels), theme.text, name, size / 2 + 22))
    title = subject.run.title
    if "resources" not in subject.run.exact_fields(frame.step):
        title += " (with the nearest snapshot’s resources)"
    chart = Chart(*_map_axes(world, without_ticks=looks.laid_out), marks, shape="map")
    return Drawing(title, [chart], key=[*key.run_entries(looks), *key.frame_entries(looks, frame)])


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


def _from_pixels(viewport: Viewport, pixels: Floats) -> Floats:
    """Convert pixels, with x and y along the last dimension, to points on the map's axes."""
    on_plane = np.stack(viewport.to_plane(pixels[..., 0], pixels[..., 1]), axis=-1)
    # Rounding removes the error of the trip through pixels.
    return np.asarray(on_plane - viewport.plane.start).round(9)


def _agent_marks(subject: Subject, layout: AgentLayout) -> Iterator[Mark]:
    """Yield the agents. Those that fill cells are part of the ground, unless they have sizes."""
    looks, agents, theme, viewport = subject.looks, layout.agents, subject.theme, layout.viewport
    styles, encoded = looks.styles(agents), looks.agent_sizes(agents)
    is_tile, factors = looks.tile_mask(agents), size_factors(looks, agents)
    sizes = max(layout.token_size, _MIN_MARKER_SIZE) * factors if layout.as_dots else layout.size
    marker_sizes = np.where(is_tile, viewport.cell_size * factors, sizes * _MARKER_FILL)
    points = _from_pixels(viewport, np.column_stack((layout.x, layout.y)))
    rows = np.flatnonzero(~is_tile | looks.sizes_tiles)
    kinds = np.column_stack((~is_tile, styles.codes, encoded.codes, marker_sizes))[rows]
    for kind in np.unique(kinds, axis=0):
        group = rows[(kinds == kind).all(axis=1)]
        style, hollow = styles[group[0]], encoded[group[0]].hollow
        has_heading = np.isfinite(agents.heading[group]) & looks.has_headings
        headed = group[has_heading]
        darts = heading_outlines(layout, headed, sizes[headed] * _DART_SCALE)
        outlines = join_pieces(list(_from_pixels(viewport, darts)))
        yield Area("agents", outlines, style.flat_color(theme))
        color = style.color if style.sprite else mix_colors(theme.line, style.color, style.opacity)
        markers = points[group[~has_heading] if looks.has_darts else group]
        rim = mix_colors(color, "#000000", 0.5)
        yield Points("agents", markers, color, kind[3], 1, style.sprite, rim, hollow)


def _partner_lines(layout: AgentLayout) -> Floats:
    """Return the points of a line from each agent to its trading partner, split by NaN rows."""
    partner_rows = enumerate(layout.agents.rows_of(layout.agents.partner).tolist())
    segments = [layout.segment(row, partner) for row, partner in partner_rows if partner >= 0]
    return join_pieces(list(_from_pixels(layout.viewport, np.array(segments).reshape(-1, 2, 2))))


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
    for _, left, top, right, bottom, style in subject.looks.zones:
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


WORLD = Diagram(
    name="world",
    title="World",
    about="Where the agents and the resources are",
    layers=("ground", "resources", "edges", "homes", "agents", "names", "partners"),
    draw=_draw_world_map,
    needs=NEEDS_AGENTS,
    agents=None,
)

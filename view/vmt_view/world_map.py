"""The world as a map, for figures. The window draws its own, in which things move."""

import math

import numpy as np

from vmt_assets.palette import mix, rgb
from vmt_recorder.model.values import Floats
from vmt_recorder.model.world import World
from vmt_view import key
from vmt_view.axes import Axis
from vmt_view.coats import coats_of
from vmt_view.diagram import AGENTS, Diagram, Subject
from vmt_view.encoding import Style
from vmt_view.features import names_in
from vmt_view.marks import Area, Chart, Drawing, Line, Mark, Points, Text, boxes, with_gaps
from vmt_view.plane import plane_of
from vmt_view.world_rules import RULES, edge_opacity

_ROOM = 720, 480
"""About how many pixels a map has, across and down."""


def _draw(subject: Subject) -> Drawing:
    world, looks, frame, theme = subject.run.world, subject.looks, subject.frame, subject.theme
    agents, edges, (width, height) = frame.agents, frame.edges, plane_of(world).size
    cell = min(_ROOM[0] / width, _ROOM[1] / height)
    elbow_room = cell * math.sqrt(width * height / max(looks.crowd, 1))
    size = min(max(0 if world.continuous else cell * 0.7, min(elbow_room * 0.3, 12), 2), 26)
    places, sharing = _places(world, agents.x, agents.y), np.ones(len(agents))
    walkers, homes = ~looks.on_ground(agents), _places(world, agents.home_x, agents.home_y)
    places[walkers], sharing[walkers] = _spread(places[walkers], size / cell)
    wires = np.stack((_places(world, edges.x, edges.y), _places(world, edges.to_x, edges.to_y)), 1)
    wire = mix(theme.ground, theme.muted, edge_opacity(len(edges)))
    marks = [
        *_zones(subject),
        *_ground(subject),
        *_resources(subject, size * 0.55),
        Line("edges", with_gaps(list(wires)), wire, 1),
        Points("homes", homes, theme.muted, size, opacity=0.25, sprite="home", label="homes"),
        Line("partners", _links(subject, places), theme.second, label="partners"),
        *_agents(subject, places, np.where(sharing > 1, size * 0.7, size), cell),
    ]
    for agent in map(subject.state_of, subject.agents):
        at, name = places[agents.id == agent.id], subject.run.names.title(agent.id)
        marks.append(Text("names", at, theme.text, name, size / 2 + 22))
    stale = "resources" not in subject.run.exact_fields(frame.step)
    return Drawing(
        subject.run.title + " (with the nearest snapshot’s resources)" * stale,
        [Chart(*_axes(world, bare=looks.laid_out), marks, shape="map")],
        key=[*key.usual_key(looks), *key.rare_key(looks, frame)],
    )


def _axes(world: World, *, bare: bool) -> tuple[Axis, Axis]:
    """The places of a layout mean nothing, and hexagons have no straight rows to number."""
    plane = plane_of(world)
    (left, top), (width, height) = np.negative(plane.start).tolist(), plane.size
    ends = (top, top + height) if world.y_up else (top + height, top)
    if bare or plane.is_hexagonal:
        return Axis(left, left + width, names=()), Axis(*ends, names=())
    unit, whole = ("", False) if world.continuous else (", in cells", True)
    return Axis(left, left + width, f"x{unit}", whole=whole), Axis(*ends, f"y{unit}", whole=whole)


def _places(world: World, x: Floats, y: Floats) -> Floats:
    plane = plane_of(world)
    return np.asarray(np.column_stack(plane.spots(x, y)) - plane.start)


def _spread(places: Floats, reach: float) -> tuple[Floats, Floats]:
    """Agents in one place stand in a ring around it. Also gives how many share each one's place."""
    _, group, counts = np.unique(places, axis=0, return_inverse=True, return_counts=True)
    group = group.ravel()
    rank = np.argsort(np.argsort(group, kind="stable")) - (np.cumsum(counts) - counts)[group]
    angle, sharing = 2 * np.pi * (rank / counts[group] + 0.125), counts[group].astype(np.float64)
    ring = np.column_stack((np.cos(angle), np.sin(angle))) * min(reach * 0.4, 0.3)
    return places + ring * (sharing > 1)[:, None], sharing


def _agents(subject: Subject, places: Floats, sizes: Floats, cell: float) -> list[Mark]:
    """Those that walk, and those that are ground but have sizes."""
    looks, agents, theme = subject.looks, subject.frame.agents, subject.theme
    styles, builds, tiles = looks.styles(agents), looks.builds(agents), looks.on_ground(agents)
    rows = np.flatnonzero(~tiles | looks.sizes_ground)
    sorts = np.column_stack((~tiles, styles.codes, builds.codes, np.where(tiles, cell, sizes)))
    marks: list[Mark] = []
    for sort in np.unique(sorts[rows], axis=0):
        some = rows[(sorts[rows] == sort).all(axis=1)]
        style, (share, hollow) = styles[some[0]], builds[some[0]]
        size, heading = sort[3] * share, np.isfinite(agents.heading[some]) & looks.has_headings
        outline = np.array(RULES.dart if looks.has_darts else RULES.beak) @ (1, 1j) * size / cell
        turns = np.exp(1j * np.radians(agents.heading[some[heading]]))[:, None] * outline * 1.4
        darts = places[some[heading], None] + np.stack((turns.real, turns.imag), axis=2)
        marks.append(Area("agents", with_gaps(list(darts)), style.flat(theme)))
        colour = style.colour if style.sprite else mix(theme.line, style.colour, style.opacity)
        faces = places[some[~heading] if looks.has_darts else some]
        rim = mix(colour, "#000000", 0.5)
        marks.append(Points("agents", faces, colour, size, 1, style.sprite, rim, hollow))
    return marks


def _links(subject: Subject, places: Floats) -> Floats:
    world, agents = subject.run.world, subject.frame.agents
    others = agents.rows_of(agents.partner)
    starts, ends = places[others >= 0], places[others[others >= 0]]
    if world.torus:
        period = np.array(plane_of(world).period)
        ends = ends - np.round((ends - starts) / period) * period
    return with_gaps(list(np.stack((starts, ends), axis=1)))


def _resources(subject: Subject, size: float) -> list[Mark]:
    looks, resources = subject.looks, subject.frame.resources
    marks: list[Mark] = []
    for name in (name for name in names_in([resources.type]) if name not in looks.layers):
        some = resources.take(resources.type.equals(name) & (resources.quantity != 0))
        look, places = looks.good(name), _places(subject.run.world, some.x, some.y)
        marks.append(Points("resources", places, look.colour, size, 0.7, look.sprite))
    return marks


def _zones(subject: Subject) -> list[Mark]:
    marks: list[Mark] = []
    for _, left, top, right, bottom, style in subject.looks.zones:
        corners = _places(subject.run.world, np.array([left, right]), np.array([top, bottom])) - 0.5
        marks.append(Area("zones", boxes(*corners.T.reshape(4, 1)), style.flat(subject.theme)))
    return marks


def _ground(subject: Subject) -> list[Mark]:
    """Each cell that is not bare, in the colour that its agent and its layers come to."""
    world, ground = subject.run.world, subject.theme.ground
    if not (coats := coats_of(subject.looks, subject.frame)):
        return []
    places = np.concatenate([np.column_stack((coat.x, coat.y)) for coat in coats])
    cells, rows = np.unique(np.nan_to_num(places, nan=-1e30), axis=0, return_inverse=True)
    starts = np.cumsum([0, *(len(coat.x) for coat in coats)])
    # The last row stands for all other cells.
    colours = np.tile(np.array(rgb(ground), np.float64), (len(cells) + 1, 1))
    for coat, start in zip(coats, starts, strict=False):
        table = np.array(
            [(*rgb(each.colour), each.opacity) for each in (*coat.drawn, Style(ground, None, 0))]
        )
        films = np.tile(table[-1 if coat.elsewhere is None else coat.elsewhere], (len(colours), 1))
        films[rows.ravel()[start : start + len(coat.x)]] = table[coat.levels]
        colours += (films[:, :3] - colours) * films[:, 3:]
    names = np.array(["#" + bytes(each).hex() for each in colours.round().astype(int).tolist()])
    outlines = _places(world, *cells.T)[:, None] + plane_of(world).corners
    x, y = _axes(world, bare=True)
    whole = boxes(*np.array([[x.start], [x.end], [y.start], [y.end]]))
    return [
        Area("ground", whole, names[-1]),
        *(
            Area("ground", with_gaps(list(outlines[names[:-1] == name])), name)
            for name in sorted(set(names.tolist()) - {names[-1]})
        ),
    ]


WORLD = Diagram(
    name="world",
    title="World",
    about="Where the agents and the resources are",
    layers=("ground", "resources", "edges", "homes", "agents", "names", "partners"),
    draw=_draw,
    needs=AGENTS,
    agents=None,
)

"""The world as a map, for figures. The window draws its own, in which things move."""

import math

import numpy as np

from vmt_assets.palette import mix
from vmt_diagrams.axes import Axis
from vmt_diagrams.diagram import AGENTS, Diagram, Subject
from vmt_diagrams.looks import names_in
from vmt_diagrams.marks import Area, Chart, Drawing, Line, Mark, Points, Text, boxes, with_gaps
from vmt_recorder.model.values import Floats
from vmt_recorder.model.world import World
from vmt_recorder.wording import number

_ROOM = 720, 480
"""About how many pixels a map has, across and down."""
_SHADES = 4


def _draw(subject: Subject) -> Drawing:
    world, agents, theme = subject.run.world, subject.frame.agents, subject.theme
    cell = min(_ROOM[0] / world.width, _ROOM[1] / world.height)
    elbow_room = cell * math.sqrt(world.width * world.height / max(len(agents), 1))
    size = min(max(0 if world.continuous else cell * 0.7, min(elbow_room * 0.3, 10), 2), 26)
    places, crowded = _spread(_places(world, agents.x, agents.y), size / cell)
    homes, edges = _places(world, agents.home_x, agents.home_y), subject.frame.edges
    wires = np.stack((_places(world, edges.x, edges.y), _places(world, edges.to_x, edges.to_y)), 1)
    marks = [
        *_resources(subject, size * 0.55),
        Line("edges", with_gaps(list(wires)), theme.line, 1, label="edges"),
        Points("homes", homes, theme.muted, size, opacity=0.25, sprite="home", label="homes"),
        Line("partners", _links(subject, places), theme.second, label="partners"),
        *_agents(subject, places, crowded, size),
    ]
    edge, unit = (0, "") if world.continuous else (0.5, ", in cells")
    left, top, whole = world.x_min - edge, world.y_min - edge, not world.continuous
    right = left + world.width + 0.5 * str(world.hexagons).endswith("rows")
    bottom = top + world.height + 0.5 * str(world.hexagons).endswith("columns")
    ends = (top, bottom) if world.y_up else (bottom, top)
    x = Axis(left, right, f"x{unit}", whole=whole)
    y = Axis(*ends, f"y{unit}", whole=whole)
    stale = "resources" not in subject.run.exact_fields(subject.frame.step)
    title = "The world" + " (with the nearest snapshot’s resources)" * stale
    return Drawing(title, [Chart(x, y, marks, shape="map")])


def _places(world: World, x: Floats, y: Floats) -> Floats:
    """On a hexagonal grid, every other row or column lies half a cell further along."""
    if world.hexagons:
        parity, rows = world.hexagons.startswith("odd"), world.hexagons.endswith("rows")
        x, y = (x + (y % 2 == parity) / 2, y) if rows else (x, y + (x % 2 == parity) / 2)
    return np.column_stack((x, y))


def _spread(places: Floats, reach: float) -> tuple[Floats, Floats]:
    """Agents in one place stand in a ring around it. Also gives how many share each one's place."""
    _, group, counts = np.unique(places, axis=0, return_inverse=True, return_counts=True)
    group = group.ravel()
    rank = np.argsort(np.argsort(group, kind="stable")) - (np.cumsum(counts) - counts)[group]
    angle, sharing = 2 * np.pi * (rank / counts[group] + 0.125), counts[group].astype(np.float64)
    ring = np.column_stack((np.cos(angle), np.sin(angle))) * min(reach * 0.4, 0.3)
    return places + ring * (sharing > 1)[:, None], sharing


def _agents(subject: Subject, places: Floats, sharing: Floats, size: float) -> list[Mark]:
    looks, agents, theme = subject.looks, subject.frame.agents, subject.theme
    groups = looks.groups_of(agents)
    marks: list[Mark] = []
    for group in names_in([groups]):
        look, rows, title = looks.look(group), groups.equals(group), looks.title(group)
        rim = mix(look.colour, "#000000", 0.5)
        for some, each in ((rows & (sharing > 1), size * 0.7), (rows & (sharing == 1), size)):
            marks.append(
                Points("agents", places[some], look.colour, each, 1, look.sprite, rim, label=title)
            )
    for agent in map(subject.state_of, subject.agents):
        at, name = places[agents.id == agent.id], subject.run.names.title(agent.id)
        marks.append(Text("names", at, theme.text, name, size / 2 + 22))
    return marks


def _links(subject: Subject, places: Floats) -> Floats:
    world, agents = subject.run.world, subject.frame.agents
    others = agents.rows_of(agents.partner)
    starts, ends = places[others >= 0], places[others[others >= 0]]
    if world.torus:
        size = np.array([world.width, world.height])
        ends = ends - np.round((ends - starts) / size) * size
    return with_gaps(list(np.stack((starts, ends), axis=1)))


def _resources(subject: Subject, size: float) -> list[Mark]:
    looks, resources = subject.looks, subject.frame.resources
    marks: list[Mark] = []
    for name in names_in([resources.type]):
        some = resources.take(resources.type.equals(name) & (resources.quantity != 0))
        look, places = looks.good(name), _places(subject.run.world, some.x, some.y)
        if name in looks.ground_cover:
            marks += _field(subject, str(name), places, some.quantity)
        else:
            label = name or "resources"
            marks.append(
                Points("resources", places, look.colour, size, 0.7, look.sprite, label=label)
            )
    return marks


def _field(subject: Subject, name: str, places: Floats, amounts: Floats) -> list[Mark]:
    """A resource that covers the ground shades its cells; several, a strip of each cell."""
    fields, colour = subject.looks.ground_cover, subject.looks.good(name).colour
    top = max(fields[name], float(amounts[np.isfinite(amounts)].max(initial=0)))
    left = places[:, 0] - 0.5 + list(fields).index(name) / len(fields)
    marks: list[Mark] = []
    for level in range(1, _SHADES + 1):
        rows = np.ceil(amounts / top * _SHADES) == level
        x, y = left[rows], places[rows, 1]
        shade = mix(subject.theme.ground, colour, 0.55 * level / _SHADES)
        label = f"{name}, up to {number(top * level / _SHADES)}"
        cells = boxes(x, x + 1 / len(fields), y - 0.5, y + 0.5)
        marks.append(Area("resources", cells, shade, label=label))
    return marks


WORLD = Diagram(
    name="world",
    title="World",
    about="Where the agents and the resources are",
    layers=("resources", "edges", "homes", "agents", "names", "partners"),
    draw=_draw,
    needs=AGENTS,
    agents=None,
)

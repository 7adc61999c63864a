"""Reading the size, agent positions, property layers and edges of each kind of Mesa space."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from vmt_recorder.hosts.objects.inspection import inherits_from, select_by_class
from vmt_recorder.hosts.objects.layout import Point
from vmt_recorder.hosts.objects.spaces import NetworkReader, PlaneReader, SpaceReader, as_point


class MesaPlaneReader(PlaneReader):
    """Reads a Mesa grid, continuous space or lone property layer."""

    def __init__(self, space: Any, model: Any) -> None:
        super().__init__(space)
        self.dimensions, self._model = len(getattr(space, "dimensions", "xy")), model
        self.is_one_of_several = False

    def metadata(self) -> dict[str, Any]:
        space, is_row, (width, height) = self.space, self.dimensions == 1, self._world_size()
        return super().metadata() | {
            "grid_width": width,
            "grid_height": height,
            "x_min": getattr(space, "x_min", 0),
            "y_min": 0 if is_row else getattr(space, "y_min", 0),
            "torus": getattr(space, "torus", False),
            "continuous": hasattr(space, "x_min"),
            "hexagons": _hex_offset_style(space),
            "loose_layers": sorted(self.layers().keys() - _own_layers(space).keys()) or None,
        }

    def positions(self, agents: Sequence[Any]) -> list[Any]:
        if self.is_one_of_several:
            return positions_in(self.space, agents)
        try:
            return [agent.cell.coordinate for agent in agents]
        except AttributeError:
            return list(map(stated_position, agents))

    def layers(self) -> dict[str, Any]:
        loose = loose_layers(self._model, self.space).items()
        fitting = {name: array for name, array in loose if array.shape == self._world_size()}
        return dict(sorted((fitting | _own_layers(self.space)).items(), key=itemgetter(0)))

    def _world_size(self) -> tuple[float, ...]:
        if is_property_layer(self.space):
            return tuple(self.space.data.shape)
        return self.space.width, 1 if self.dimensions == 1 else self.space.height


class MesaNetworkReader(NetworkReader):
    """Reads the nodes and edges of a network or Voronoi grid of cells, or of a `NetworkGrid`."""

    def __init__(self, space: Any) -> None:
        super().__init__(space, getattr(space, "G", None))
        cells = getattr(space, "_cells", {}).values()
        self._has_own_layout = not _is_spring_layout([_cell_position(cell) for cell in cells])

    def omissions(self) -> Iterable[str]:
        yield from super().omissions()
        if self.graph is None:
            yield (
                "The cells of this space are drawn as a network of their centres, without their "
                "borders."
            )

    def nodes_of(self, agents: Sequence[Any]) -> Sequence[Hashable]:
        return [a.pos if (cell := getattr(a, "cell", None)) is None else cell for a in agents]

    def topology(self) -> tuple[list[Hashable], list[tuple[Hashable, Hashable]]]:
        if (cells := getattr(self.space, "_cells", None)) is None:
            return super().topology()
        nodes = list(cells.values())
        return nodes, [(cell, other) for cell in nodes for other in cell.connections.values()]

    def own_name(self, node: Any) -> object:
        return getattr(node, "coordinate", node)

    def given_position(self, node: Any) -> Point | None:
        name = self.own_name(node)
        stated = as_point(name) if self.graph is None else super().given_position(name)
        return stated or (_cell_position(node) if self._has_own_layout else None)


def _cell_position(cell: Any) -> Point | None:
    """Return the position that a network's `layout` gave a cell, from Mesa 3.5."""
    return as_point(getattr(cell, "_position", None))


def _is_spring_layout(points: list[Point | None]) -> bool:
    """Return whether the points look like Mesa's default layout: centred, scaled and irregular.

    That layout is unseeded, so equal runs would look different, and ours is used in its place.
    """
    if not points or None in points:
        return False
    array = np.array(points)
    is_scaled = np.allclose(array.mean(axis=0), 0, atol=1e-5) and np.isclose(abs(array).max(), 1)
    return bool(is_scaled and 2 * len(np.unique(np.hypot(*array.T).round(5))) > len(points))


def create_space_reader(space: Any, model: Any) -> SpaceReader:
    return MesaPlaneReader(space, model) if is_plane(space) else MesaNetworkReader(space)


def find_spaces(model: Any) -> dict[str, Any]:
    """Return the model's Mesa spaces by name, the one to draw first: a plane, if it has one."""
    found = select_by_class(vars(model), is_space_class)
    if len(found) < 2:
        return found
    names = sorted(found, key=lambda n: (not is_plane(found[n]), n not in ("grid", "space")))
    first_names = {id(found[name]): name for name in reversed(names)}
    return {name: found[name] for name in names if name in first_names.values()}


def is_space_class(cls: type) -> bool:
    bases = ("DiscreteSpace", "_Grid", "ContinuousSpace", "NetworkGrid")
    return any(inherits_from(cls, base, "mesa.") for base in bases)


def is_plane(space: Any) -> bool:
    return hasattr(type(space), "width") or "width" in vars(space) or is_property_layer(space)


def is_property_layer(value: Any) -> bool:
    return inherits_from(value.__class__, "PropertyLayer")


def occupants(space: Any, node: Any) -> Sequence[Any]:
    """Return the agents on a node of a network, or in the cell with this coordinate."""
    cells = getattr(space, "_cells", None)
    found: Sequence[Any] = (
        space.G.nodes[node].get("agent", ()) if cells is None else cells[node].agents
    )
    return found


def positions_in(space: Any, agents: Sequence[Any]) -> list[Any]:
    """Ask a space where each agent is. An agent knows only the last space that it entered."""
    nodes = getattr(space, "_cells", None) or getattr(space, "G", None)
    if nodes is not None:
        found = {id(agent): node for node in nodes for agent in occupants(space, node)}
    elif hasattr(space, "coord_iter"):
        cells = ((held if type(held) is list else [held], at) for held, at in space.coord_iter())
        found = {id(agent): at for held, at in cells for agent in held}
    elif hasattr(space, "agent_positions"):
        found = {id(agent): tuple(agent.position) for agent in space.agents}
    else:
        found = {id(agent): agent.pos for agent in space.agents}
    return list(map(found.get, map(id, agents)))


def stated_position(agent: Any) -> Any:
    """Return an agent's coordinates in a Mesa space, wherever its version of Mesa keeps them."""
    if (cell := getattr(agent, "cell", None)) is not None:
        return cell.coordinate
    if hasattr(agent, "space") and (position := getattr(agent, "position", None)) is not None:
        return position
    pos = getattr(agent, "pos", None)
    return as_point(getattr(agent, "position", None)) if pos is None else pos


def loose_layers(model: Any, drawn_space: Any) -> dict[str, Any]:
    """Return the arrays of the property layers that are not the drawn space's own, by name."""
    layers = {}
    for name, part in select_by_class(vars(model), _may_hold_layers).items():
        if is_property_layer(part):
            layers[part.name] = part.data
        elif part is not drawn_space:
            layers |= {f"{name}.{key}": array for key, array in _own_layers(part).items()}
    return layers


def _may_hold_layers(cls: type) -> bool:
    return is_space_class(cls) or inherits_from(cls, "PropertyLayer")


def _own_layers(space: Any) -> dict[str, Any]:
    names = ("_mesa_property_layers", "property_layers", "properties")
    layers: Mapping[str, Any] = next(filter(None, (getattr(space, n, None) for n in names)), {})
    return {
        name: np.asarray(layer if isinstance(layer, np.ndarray) else layer.data)
        for name, layer in layers.items()
        if name != "empty"  # Mesa's own record of unoccupied cells.
    }


def _hex_offset_style(space: Any) -> str | None:
    """Return which rows or columns of a hexagonal grid are offset, or None for other spaces."""
    if inherits_from(type(space), "_HexGrid"):
        return "even_columns"
    if not inherits_from(type(space), "HexGrid"):
        return None
    # Versions differ, so the grid is asked: does the first cell touch the second of the next row?
    touches = (1, 1) in space._cells[0, 0].connections
    return "even_rows" if touches else "odd_rows"

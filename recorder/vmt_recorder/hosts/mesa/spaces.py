"""Reading the size, agent positions, property layers and edges of each kind of Mesa space."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from vmt_recorder.hosts.layout import MAX_FORCE_LAYOUT_NODES, AutoLayout, Link, Point
from vmt_recorder.hosts.reader import NO_RESOURCES
from vmt_recorder.hosts.value_columns import is_number_type
from vmt_recorder.model.columns import NO_EDGES, EdgeColumns
from vmt_recorder.model.copies import PackedTable, pack_points
from vmt_recorder.model.frames import Edge
from vmt_recorder.model.values import Categorical, pack_numbers
from vmt_recorder.wording import join_words


class SpaceReader:
    """The base class for reading a Mesa space, used directly for a model that has none.

    Without a space, agents are placed at their own coordinates, or else laid out in rows.
    """

    def __init__(self, space: Any, model: Any) -> None:
        self.space, self._model = space, model
        self.edges = NO_EDGES
        self._layout = AutoLayout()
        self._agents_have_positions: bool | None = None

    def metadata(self) -> dict[str, Any]:
        return {
            "y_up": True,
            "continuous": bool(self._agents_have_positions),
        }

    def omissions(self) -> Iterable[str]:
        """Yield sentences for the user on what the recording cannot show of this space."""
        return ()

    def copy_positions(self, agents: Sequence[Any]) -> PackedTable:
        """Return the agents' `x` and `y` columns and, on a network, their `node` attribute."""
        positions = list(map(_position_from_attributes, agents))
        if self._agents_have_positions is None and agents:
            self._agents_have_positions = any(position is not None for position in positions)
        return _position_columns(positions)

    def copy_resources(self) -> PackedTable:
        return NO_RESOURCES

    def layers(self) -> dict[str, Any]:
        """Return the array of each property layer that covers this space, by name."""
        return {}


class PlaneReader(SpaceReader):
    """Reads a Mesa grid, continuous space or lone property layer. A 1D space becomes one row."""

    def __init__(self, space: Any, model: Any) -> None:
        super().__init__(space, model)
        self._dimensions = len(getattr(space, "dimensions", "xy"))

    def metadata(self) -> dict[str, Any]:
        space, is_row, (width, height) = self.space, self._dimensions == 1, self._world_size()
        layers, attached = self.layers(), self._property_layers_owned_by_space()
        return {
            "grid_width": width,
            "grid_height": height,
            "x_min": getattr(space, "x_min", 0),
            "y_min": 0 if is_row else getattr(space, "y_min", 0),
            "y_up": True,
            "torus": getattr(space, "torus", False),
            "continuous": hasattr(space, "x_min"),
            "hexagons": _hex_offset_style(space),
            "layers": list(self._storable_layers()) or None,
            "loose_layers": [name for name in layers if name not in attached] or None,
        }

    def omissions(self) -> Iterable[str]:
        """Yield sentences for the user on the dimensions and layers that cannot be recorded."""
        if self._dimensions > 2:
            yield f"Only the first two of the space's {self._dimensions} dimensions are kept."
        if names := sorted(self.layers().keys() - self._storable_layers().keys()):
            yield f"Layers that are not numbers on a plane are left out: {join_words(names)}."

    def copy_positions(self, agents: Sequence[Any]) -> PackedTable:
        try:
            positions = [agent.cell.coordinate for agent in agents]
        except AttributeError:
            positions = list(map(_position_in_space, agents))
        if self._dimensions == 1:
            positions = [None if position is None else (position[0], 0) for position in positions]
        columns = _position_columns(positions)
        for axis in range(2, self._dimensions):
            values = [None if position is None else position[axis] for position in positions]
            columns[f"attributes.position[{axis}]"] = pack_numbers(values)
        return columns

    def copy_resources(self) -> PackedTable:
        """Return the non-zero cells of each property layer as resources."""
        grids = {name: g.reshape(len(g), -1).T for name, g in self._storable_layers().items()}
        if not grids:
            return NO_RESOURCES
        stacked = np.array(list(grids.values()), np.float64)
        layer, y, x = np.nonzero(stacked)
        numbers = {"x": x, "y": y, "quantity": stacked[layer, y, x]}
        copy = {name: column.astype(np.float64).tobytes() for name, column in numbers.items()}
        return copy | {"type": Categorical(layer, tuple(grids))}

    def layers(self) -> dict[str, Any]:
        """Return the array of each Mesa property layer that covers this space, by name."""
        loose = model_layers(self._model).items()
        fitting = {name: each for name, each in loose if each.data.shape == self._world_size()}
        return {
            name: np.asarray(layer if isinstance(layer, np.ndarray) else layer.data)
            for name, layer in sorted((fitting | self._property_layers_owned_by_space()).items())
            if name != "empty"  # Mesa's own record of unoccupied cells.
        }

    def _storable_layers(self) -> dict[str, Any]:
        """Return the property layers that hold numbers in one or two dimensions."""
        layers = self.layers().items()
        return {name: g for name, g in layers if g.ndim in (1, 2) and g.dtype.kind in "biuf"}

    def _property_layers_owned_by_space(self) -> dict[str, Any]:
        names = ("_mesa_property_layers", "property_layers", "properties")
        return next(filter(None, (getattr(self.space, name, None) for name in names)), {})

    def _world_size(self) -> tuple[float, ...]:
        if _is_property_layer(self.space):
            return tuple(self.space.data.shape)
        return self.space.width, 1 if self._dimensions == 1 else self.space.height


class NetworkReader(SpaceReader):
    """Reads the nodes and edges of a cell network, a `NetworkGrid` or a graph of the agents."""

    def __init__(self, space: Any, model: Any) -> None:
        super().__init__(space, model)
        self._graph: Any = space if _is_networkx_graph(space) else getattr(space, "G", None)
        self._topology: tuple[list[Hashable], list[Link]] | None = None
        self._positions: Mapping[Hashable, Point] = {}
        self._numbers: dict[Hashable, int] = {}

    def metadata(self) -> dict[str, Any]:
        return {"y_up": True, "continuous": True, "laid_out": True}

    def omissions(self) -> Iterable[str]:
        """Yield sentences for the user on how the drawn network differs from the model's space."""
        if self._layout.ignores_links:
            yield (
                f"A network of over {MAX_FORCE_LAYOUT_NODES:,} nodes is set out in rows, so "
                "linked nodes need not be near."
            )
        if self._graph is None:
            yield (
                "The cells of this space are drawn as a network of their centres, without their "
                "borders."
            )

    def copy_positions(self, agents: Sequence[Any]) -> PackedTable:
        if (topology := self._read_topology()) != self._topology:
            self._topology = topology
            self._update_layout_and_edges(*topology)
        if self.space is self._graph:
            nodes = [agent if agent in self._graph else agent.unique_id for agent in agents]
            return _position_columns(map(self._positions.get, nodes))
        nodes = list(map(_network_node_of_agent, agents))
        numbers = pack_numbers(list(map(self._numbers.get, nodes)))
        return _position_columns(map(self._positions.get, nodes)) | {"attributes.node": numbers}

    def _read_topology(self) -> tuple[list[Hashable], list[Link]]:
        if (cells := getattr(self.space, "_cells", None)) is None:
            return list(self._graph), list(self._graph.edges())
        nodes = list(cells.values())
        return nodes, [(cell, other) for cell in nodes for other in cell.connections.values()]

    def _update_layout_and_edges(self, nodes: list[Hashable], links: list[Link]) -> None:
        self._number_nodes(nodes)
        links = [link for link in links if link[0] in self._numbers and link[1] in self._numbers]
        given: dict[Hashable, Any] = {node: self._given_position(node) for node in nodes}
        if nodes and None not in given.values():
            self._positions = given
        else:
            self._layout.update(nodes, links, spaced=True)
            self._positions = self._layout.positions
        linked = {node for link in links for node in link}
        ends = [*links, *((node, node) for node in nodes if node not in linked)]
        if not getattr(self._graph, "is_directed", bool)():
            ends = [(a, b) if self._numbers[a] <= self._numbers[b] else (b, a) for a, b in ends]
        numbers, positions = self._numbers, self._positions
        rows = {Edge(numbers[a], numbers[b], *positions[a], *positions[b]) for a, b in ends}
        self.edges = EdgeColumns.from_edges(sorted(rows))

    def _number_nodes(self, nodes: list[Hashable]) -> None:
        """Give each new node an integer: its own if it has one, or else the next unused one."""
        numbers = {node: self._numbers[node] for node in nodes if node in self._numbers}
        used = set(self._numbers.values())
        for node in nodes:
            if node not in numbers:
                own = getattr(node, "coordinate", getattr(node, "unique_id", node))
                number = int(own) if isinstance(own, int | np.integer) else len(used)
                while number in used:
                    number += 1
                used.add(numbers.setdefault(node, number))
        self._numbers = numbers

    def _given_position(self, node: Any) -> Point | None:
        """Return the position that the model gives a node, or None if it gives none."""
        # Mesa's own layout of a network is ignored: it is unseeded, so equal runs would differ.
        name = getattr(node, "coordinate", node)
        if self._graph is None:
            return _as_point(name) or _as_point(getattr(node, "_position", None))
        return _as_point(self._graph.nodes[name].get("pos")) if name in self._graph else None


def find_space(model: Any) -> Any:
    """Return the model's Mesa space, or else a graph or property layer that holds its agents."""
    candidates: list[Any] = [getattr(model, name, None) for name in ("grid", "space")]
    candidates += vars(model).values()
    for each in candidates:
        modules = (base.__module__ for base in type(each).__mro__)
        in_mesa = any(module.startswith("mesa.") and "space" in module for module in modules)
        if in_mesa and any(hasattr(each, name) for name in ("torus", "all_cells", "G")):
            return each
    for graph in filter(_is_networkx_graph, candidates):
        if all(agent in graph or agent.unique_id in graph for agent in model.agents):
            return graph
    for layer in model_layers(model).values():
        if layer.data.ndim == 2 and all(_position_in_space(a) is not None for a in model.agents):
            return layer
    return None


def model_layers(model: Any) -> dict[str, Any]:
    """Return the property layers that are attributes of the model itself, by name."""
    return {each.name: each for each in attributes_of_class(model, "PropertyLayer")}


def attributes_of_class(model: Any, class_name: str) -> list[Any]:
    """Return the model's attribute values whose class, or a base of it, is named `class_name`."""
    parts = vars(model).values()
    classes = _classes_inheriting_from(tuple(map(type, parts)), class_name)
    return [part for part in parts if type(part) in classes] if classes else []


@lru_cache(maxsize=64)
def _classes_inheriting_from(classes: tuple[type, ...], name: str) -> set[type]:
    return {cls for cls in classes if any(base.__name__ == name for base in cls.__mro__)}


def _position_columns(positions: Iterable[Any]) -> PackedTable:
    x, y = pack_points(list(positions))
    return {"x": x, "y": y}


def create_space_reader(space: Any, model: Any) -> SpaceReader:
    if space is None:
        return SpaceReader(None, model)
    is_plane = hasattr(type(space), "width") or "width" in vars(space) or _is_property_layer(space)
    return PlaneReader(space, model) if is_plane else NetworkReader(space, model)


def _hex_offset_style(space: Any) -> str | None:
    """Return which rows or columns of a hexagonal grid are offset, or None for other spaces."""
    names = {base.__name__ for base in type(space).__mro__}
    if "_HexGrid" in names:
        return "even_columns"
    if "HexGrid" not in names:
        return None
    # Versions differ, so the grid is asked: does the first cell touch the second of the next row?
    touches = (1, 1) in space._cells[0, 0].connections
    return "even_rows" if touches else "odd_rows"


def _is_networkx_graph(value: Any) -> bool:
    return any(base.__module__ == "networkx.classes.graph" for base in type(value).__mro__)


def _is_property_layer(value: Any) -> bool:
    return bool(_classes_inheriting_from((value.__class__,), "PropertyLayer"))


def _network_node_of_agent(agent: Any) -> Any:
    return getattr(agent, "pos", None) if (cell := getattr(agent, "cell", None)) is None else cell


def _position_in_space(agent: Any) -> Any:
    """Return an agent's coordinates in a Mesa space, wherever its version of Mesa keeps them."""
    if (cell := getattr(agent, "cell", None)) is not None:
        return cell.coordinate
    if hasattr(agent, "space") and (position := getattr(agent, "position", None)) is not None:
        return position
    pos = getattr(agent, "pos", None)
    return _as_point(getattr(agent, "position", None)) if pos is None else pos


def _position_from_attributes(agent: Any) -> Point | None:
    own = getattr(agent, "__dict__", {})
    point = _as_point(own.get("pos")) or _as_point(own.get("position"))
    return point or _as_point((own.get("x"), own.get("y")))


def _as_point(value: Any) -> Point | None:
    with suppress(TypeError, ValueError):
        x, y = value
        if is_number_type(type(x)) and is_number_type(type(y)):
            return float(x), float(y)
    return None

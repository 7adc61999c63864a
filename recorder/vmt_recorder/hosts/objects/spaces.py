"""Reading where agents are: at their own positions, in a bounded plane, or on a network."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from vmt_recorder.hosts.extent import Extent
from vmt_recorder.hosts.objects.attributes import ValueTable
from vmt_recorder.hosts.objects.inspection import inherits_from
from vmt_recorder.hosts.objects.layout import MAX_FORCE_LAYOUT_NODES, AutoLayout, Point
from vmt_recorder.hosts.value_columns import is_number_type
from vmt_recorder.model.columns import NO_EDGES, EdgeColumns, copy_resources
from vmt_recorder.model.copies import PackedTable, pack_points, unpack_numbers
from vmt_recorder.model.frames import Edge
from vmt_recorder.model.values import ABSENT, Categorical, number_column, pack_numbers
from vmt_recorder.wording import join_words

NO_RESOURCES = copy_resources([])
_POINT_NAMES = ("pos", "position", "location", "loc", "coords", "geometry")
POSITION_NAMES = frozenset((*_POINT_NAMES, "x", "y"))
"""The attributes in which an agent may keep its own position."""


class SpaceReader:
    """The base class for reading a model's space. `space` is the model's own object for it."""

    def __init__(self, space: Any = None) -> None:
        self.space = space
        self.edges = NO_EDGES
        self.extent = Extent()
        """Where the agents have been, for a space that does not state its size."""

    def metadata(self) -> dict[str, Any]:
        return self.extent.metadata()

    def omissions(self) -> Iterable[str]:
        """Yield sentences for the user on what the recording cannot show of this space."""
        return ()

    def copy_positions(self, agents: Sequence[Any], values: ValueTable) -> PackedTable:
        """Return the agents' `x` and `y` columns. `values` has their `POSITION_NAMES`."""
        raise NotImplementedError

    def copy_resources(self) -> PackedTable:
        return NO_RESOURCES

    def layers(self) -> dict[str, Any]:
        """Return the array of each layer of values that covers this space, by name."""
        return {}


class OwnPositions(SpaceReader):
    """Reads a model with no space object. Its agents have positions of their own, or none."""

    _latest: PackedTable | None = None
    _has_shapes = False

    def omissions(self) -> Iterable[str]:
        if self._has_shapes:
            yield "Lines and polygons are drawn as points at their centres."

    def copy_positions(self, agents: Sequence[Any], values: ValueTable) -> PackedTable:
        if (points := own_points(values)) is None:
            missing = pack_numbers([ABSENT]) * len(agents)
            return {"x": missing, "y": missing}
        shapes = (getattr(each, "geom_type", "Point") for each in values.get("geometry", ()))
        self._has_shapes = self._has_shapes or any(shape != "Point" for shape in shapes)
        if (columns := position_columns(points)) != self._latest:
            self._latest = columns
            self.extent.add(unpack_numbers(columns["x"]), unpack_numbers(columns["y"]))
        return columns


def own_points(values: ValueTable) -> list[Point | None] | None:
    """Return each agent's own position, or None if no agent has one."""
    candidates: list[Iterable[Any]] = [values[name] for name in _POINT_NAMES if name in values]
    if "x" in values and "y" in values:
        candidates.append(zip(values["x"], values["y"], strict=True))
    points = None
    for candidate in candidates:
        found = [None if value is None else as_point(value) for value in candidate]
        if any(found):
            points = (
                found if points is None else [a or b for a, b in zip(points, found, strict=True)]
            )
    return points


def as_point(value: Any) -> Point | None:
    """Return a pair of numbers, or the centre of a geometry, as a point. Otherwise return None."""
    if isinstance(value, tuple | list | np.ndarray):
        with suppress(TypeError, ValueError):
            x, y = value
            if is_number_type(type(x)) and is_number_type(type(y)):
                return float(x), float(y)
    elif hasattr(type(value), "geom_type") and not value.is_empty:
        center = value if value.geom_type == "Point" else value.centroid
        return float(center.x), float(center.y)
    return None


def position_columns(positions: Iterable[Any]) -> PackedTable:
    x, y = pack_points(list(positions))
    return {"x": x, "y": y}


class PlaneReader(SpaceReader):
    """The base class for a grid or a continuous space. One dimension becomes a row."""

    dimensions = 2

    def positions(self, agents: Sequence[Any]) -> list[Any]:
        """Return each agent's coordinates, or None for one that is not in this space."""
        raise NotImplementedError

    def metadata(self) -> dict[str, Any]:
        return {"y_up": True, "layers": list(self._storable_layers()) or None}

    def omissions(self) -> Iterable[str]:
        if self.dimensions > 2:
            yield f"Only the first two of the space's {self.dimensions} dimensions are kept."
        if names := sorted(self.layers().keys() - self._storable_layers().keys()):
            yield f"Layers that are not numbers on a plane are left out: {join_words(names)}."

    def copy_positions(self, agents: Sequence[Any], values: ValueTable) -> PackedTable:
        positions = self.positions(agents)
        if self.dimensions == 1:
            positions = [None if position is None else (position[0], 0) for position in positions]
        columns = position_columns(positions)
        for axis in range(2, self.dimensions):
            depths = [None if position is None else position[axis] for position in positions]
            columns[f"attributes.position[{axis}]"] = pack_numbers(depths)
        return columns

    def copy_resources(self) -> PackedTable:
        """Return the non-zero cells of each layer as resources."""
        grids = {name: g.reshape(len(g), -1).T for name, g in self._storable_layers().items()}
        if not grids:
            return NO_RESOURCES
        stacked = np.array(list(grids.values()), np.float64)
        layer, y, x = np.nonzero(stacked)
        numbers = {"x": x, "y": y, "quantity": stacked[layer, y, x]}
        copy = {name: column.astype(np.float64).tobytes() for name, column in numbers.items()}
        return copy | {"type": Categorical(layer, tuple(grids))}

    def _storable_layers(self) -> dict[str, Any]:
        """Return the layers that hold numbers in one or two dimensions."""
        layers = self.layers().items()
        return {name: g for name, g in layers if g.ndim in (1, 2) and g.dtype.kind in "biuf"}


class NetworkReader(SpaceReader):
    """The base class for a network, on whose nodes the agents stand."""

    def __init__(self, space: Any, graph: Any) -> None:
        super().__init__(space)
        self.graph = graph
        self._layout = AutoLayout()
        self._topology: tuple[list[Hashable], list[tuple[Hashable, Hashable]]] | None = None
        self._positions: Mapping[Hashable, Point] = {}
        self._numbers: dict[Hashable, int] = {}

    def nodes_of(self, agents: Sequence[Any]) -> Sequence[Hashable]:
        """Return the node on which each agent stands."""
        raise NotImplementedError

    def topology(self) -> tuple[list[Hashable], list[tuple[Hashable, Hashable]]]:
        """Return the network's nodes, and the two nodes of each edge."""
        return list(self.graph), list(self.graph.edges())

    def own_name(self, node: Any) -> object:
        """Return what the model calls a node. If that is an integer, the recording uses it."""
        return node

    def given_position(self, node: Any) -> Point | None:
        """Return the position that the model gives a node, or None if it gives none."""
        return as_point(self.graph.nodes[node].get("pos")) if node in self.graph else None

    def metadata(self) -> dict[str, Any]:
        return self.extent.metadata() | {"y_up": True, "continuous": True, "laid_out": True}

    def omissions(self) -> Iterable[str]:
        if self._layout.ignores_links:
            yield (
                f"A network of over {MAX_FORCE_LAYOUT_NODES:,} nodes is set out in rows, so "
                "linked nodes need not be near."
            )

    def copy_positions(self, agents: Sequence[Any], values: ValueTable) -> PackedTable:
        if (topology := self.topology()) != self._topology:
            self._topology = topology
            self._update_layout_and_edges(*topology)
        nodes = self.nodes_of(agents)
        numbers = pack_numbers(list(map(self._numbers.get, nodes)))
        return position_columns(map(self._positions.get, nodes)) | {"attributes.node": numbers}

    def _update_layout_and_edges(
        self, nodes: list[Hashable], links: list[tuple[Hashable, Hashable]]
    ) -> None:
        self._number_nodes(nodes)
        links = [link for link in links if link[0] in self._numbers and link[1] in self._numbers]
        given: dict[Hashable, Any] = {node: self.given_position(node) for node in nodes}
        if nodes and None not in given.values():
            self._positions = given
            self.extent.add(*map(number_column, zip(*given.values(), strict=True)))
        else:
            self._layout.update(nodes, links)
            self._positions, self.extent = self._layout.positions, Extent()
        linked = {node for link in links for node in link}
        ends = [*links, *((node, node) for node in nodes if node not in linked)]
        if not getattr(self.graph, "is_directed", bool)():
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
                own = self.own_name(node)
                number = int(own) if isinstance(own, int | np.integer) else len(used)
                while number in used:
                    number += 1
                used.add(numbers.setdefault(node, number))
        self._numbers = numbers


class AgentGraphReader(NetworkReader):
    """Reads a networkx graph whose nodes are the agents, or their ids."""

    def __init__(self, graph: Any, find: Callable[[Any], Iterable[int]]) -> None:
        """`find` gives the id in the recording of the agent that a node is, if it is one."""
        super().__init__(graph, graph)
        self._find = find
        self._stated: dict[Hashable, Point | None] = {}

    def topology(self) -> tuple[list[Hashable], list[tuple[Hashable, Hashable]]]:
        # Ids stand in for the nodes, because the nodes would keep removed agents alive.
        ids = {node: self._node_id(node) for node in self.graph}
        self._stated = {ids[node]: as_point(pos) for node, pos in self.graph.nodes(data="pos")}
        return list(ids.values()), [(ids[a], ids[b]) for a, b in self.graph.edges()]

    def given_position(self, node: Any) -> Point | None:
        return self._stated[node]

    def nodes_of(self, agents: Sequence[Any]) -> Sequence[Hashable]:
        return list(map(self._node_id, agents))

    def copy_positions(self, agents: Sequence[Any], values: ValueTable) -> PackedTable:
        columns = super().copy_positions(agents, values)
        return {"x": columns["x"], "y": columns["y"]}

    def _node_id(self, node: Any) -> Hashable:
        return min(self._find(node), default=node if isinstance(node, int | str) else id(node))


def is_graph_class(cls: type) -> bool:
    return inherits_from(cls, "Graph", "networkx")

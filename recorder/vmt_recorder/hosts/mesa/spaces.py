"""Mesa's several kinds of space: their bounds, places, layers and edges."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from vmt_recorder.hosts.attribute_reader import is_number
from vmt_recorder.hosts.mesa.layout import MOST_ARRANGED, Layout, Link, Point
from vmt_recorder.model.columns import NO_EDGES, EdgeColumns, copy_resources
from vmt_recorder.model.copies import Copy, packed_points
from vmt_recorder.model.frames import Edge
from vmt_recorder.model.values import Coded, packed_numbers
from vmt_recorder.wording import listed

_BOOKKEEPING_LAYERS = {"empty"}
_NO_RESOURCES = copy_resources([])


class Space:
    """No space at all. Agents stand where their own coordinates say, or else in rows."""

    def __init__(self, space: Any = None) -> None:
        self.space = space
        self.edges = NO_EDGES
        self._layout = Layout()
        self._own_places: bool | None = None

    def metadata(self) -> dict[str, Any]:
        return {
            "y_up": True,
            "continuous": bool(self._own_places),
            "laid_out": not self._own_places,
        }

    def caveats(self) -> list[str]:
        rows = "The model has no space, so its agents are set out in rows: where one stands means"
        return [] if self._own_places else [f"{rows} nothing."]

    def locate(self, agents: Sequence[Any]) -> Copy:
        """The columns `x` and `y`, and on a network the attribute `node`."""
        places = list(map(_own_place, agents))
        if self._own_places is None and agents:
            self._own_places = any(place is not None for place in places)
        if not self._own_places:
            if list(self._layout.places) != agents:
                self._layout.update(agents, (), roomy=False)
            places = list(map(self._layout.places.get, agents))
        return _located(places)

    def resources(self) -> Copy:
        return _NO_RESOURCES

    def layers(self) -> dict[str, Any]:
        """The array of each property layer that covers this space."""
        return {}


class PlaneSpace(Space):
    """A grid, a continuous space or a lone property layer. One of a single dimension is a row."""

    def __init__(self, space: Any, model: Any) -> None:
        super().__init__(space)
        self._model, self._dimensions = model, len(getattr(space, "dimensions", "xy"))

    def metadata(self) -> dict[str, Any]:
        space, is_row, (width, height) = self.space, self._dimensions == 1, self._size()
        layers = self.layers()
        return {
            "grid_width": width,
            "grid_height": height,
            "x_min": getattr(space, "x_min", 0),
            "y_min": 0 if is_row else getattr(space, "y_min", 0),
            "y_up": True,
            "torus": getattr(space, "torus", False),
            "continuous": hasattr(space, "x_min"),
            "hexagons": _hexagons(space),
            "layers": [name for name, grid in layers.items() if _is_flat(grid)] or None,
            "loose_layers": [name for name in layers if name not in self._attached()] or None,
        }

    def caveats(self) -> list[str]:
        said = []
        if self._dimensions > 2:
            said.append(
                f"Only the first two of the space's {self._dimensions} dimensions are kept."
            )
        if odd := [name for name, grid in self.layers().items() if not _is_flat(grid)]:
            said.append(f"Layers that are not numbers on a plane are left out: {listed(odd)}.")
        return said

    def locate(self, agents: Sequence[Any]) -> Copy:
        try:
            places = [agent.cell.coordinate for agent in agents]
        except AttributeError:
            places = list(map(_place, agents))
        if self._dimensions == 1:
            places = [None if place is None else (place[0], 0) for place in places]
        further = {
            f"attributes.position[{n}]": packed_numbers(
                [None if p is None else p[n] for p in places]
            )
            for n in range(2, self._dimensions)
        }
        return _located(places) | further

    def resources(self) -> Copy:
        """The cells of each property layer that are not zero."""
        grids = {n: g.reshape(len(g), -1).T for n, g in self.layers().items() if _is_flat(g)}
        if not grids:
            return _NO_RESOURCES
        stacked = np.array(list(grids.values()), np.float64)
        kind, y, x = np.nonzero(stacked)
        numbers = {"x": x, "y": y, "quantity": stacked[kind, y, x]}
        copy: Copy = {name: column.astype(np.float64).tobytes() for name, column in numbers.items()}
        return copy | {"type": Coded(kind, tuple(grids))}

    def layers(self) -> dict[str, Any]:
        loose = loose_layers(self._model).items()
        fitting = {name: each for name, each in loose if each.data.shape == self._size()}
        return {
            name: np.asarray(layer if isinstance(layer, np.ndarray) else layer.data)
            for name, layer in sorted((fitting | self._attached()).items())
            if name not in _BOOKKEEPING_LAYERS
        }

    def _attached(self) -> dict[str, Any]:
        names = ("_mesa_property_layers", "property_layers", "properties")
        return next(filter(None, (getattr(self.space, name, None) for name in names)), {})

    def _size(self) -> tuple[float, float]:
        if _is_layer(self.space):
            width, height = self.space.data.shape
            return width, height
        return self.space.width, 1 if self._dimensions == 1 else self.space.height


class NetworkSpace(Space):
    """Nodes and edges: of cells, of a `NetworkGrid`, or of a bare graph of the agents."""

    def __init__(self, space: Any) -> None:
        super().__init__(space)
        self._graph: Any = space if _is_graph(space) else getattr(space, "G", None)
        self._shape: tuple[list[Hashable], list[Link]] | None = None
        self._places: Mapping[Hashable, Point] = {}
        self._numbers: dict[Hashable, int] = {}

    def metadata(self) -> dict[str, Any]:
        return {"y_up": True, "continuous": True, "laid_out": True}

    def caveats(self) -> list[str]:
        said = []
        if self._layout.is_arbitrary:
            said.append(
                f"A network of over {MOST_ARRANGED:,} nodes is set out in rows, so linked nodes "
                "need not be near."
            )
        if self._graph is None:
            said.append(
                "The cells of this space are drawn as a network of their centres, without their "
                "borders."
            )
        return said

    def locate(self, agents: Sequence[Any]) -> Copy:
        if (shape := self._read_shape()) != self._shape:
            self._shape = shape
            self._rebuild(*shape)
        if self.space is self._graph:
            nodes = [agent if agent in self._graph else agent.unique_id for agent in agents]
            return _located(map(self._places.get, nodes))
        nodes = [_node(agent) for agent in agents]
        numbers = packed_numbers(list(map(self._numbers.get, nodes)))
        return _located(map(self._places.get, nodes)) | {"attributes.node": numbers}

    def _read_shape(self) -> tuple[list[Hashable], list[Link]]:
        if (cells := getattr(self.space, "_cells", None)) is None:
            return list(self._graph), list(self._graph.edges())
        every = list(cells.values())
        return every, [(cell, other) for cell in every for other in cell.connections.values()]

    def _rebuild(self, nodes: list[Hashable], links: list[Link]) -> None:
        self._number(nodes)
        links = [link for link in links if link[0] in self._numbers and link[1] in self._numbers]
        stated = {node: self._stated_place(node) for node in nodes}
        if nodes and None not in stated.values():
            self._places = {node: place for node, place in stated.items() if place is not None}
        else:
            self._layout.update(nodes, links, roomy=True)
            self._places = self._layout.places
        linked = {node for link in links for node in link}
        ends = [*links, *((node, node) for node in nodes if node not in linked)]
        if not getattr(self._graph, "is_directed", bool)():
            ends = [(a, b) if self._numbers[a] <= self._numbers[b] else (b, a) for a, b in ends]
        numbers, places = self._numbers, self._places
        rows = {Edge(numbers[a], numbers[b], *places[a], *places[b]) for a, b in ends}
        self.edges = EdgeColumns.of(sorted(rows))

    def _number(self, nodes: list[Hashable]) -> None:
        """A node goes by its own number if it has one, and else by the order of its coming."""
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

    def _stated_place(self, node: Any) -> Point | None:
        """Mesa's own layout of a network is not seeded, so it would differ between equal runs."""
        name = getattr(node, "coordinate", node)
        if self._graph is None:
            return _pair(name) or _pair(getattr(node, "_position", None))
        return _pair(self._graph.nodes[name].get("pos")) if name in self._graph else None


def find_space(model: Any) -> Any:
    """The model's space under whatever name it keeps it; failing that, a graph of its agents,
    or a property layer on which they all have a place."""
    candidates = [
        *(getattr(model, name, None) for name in ("grid", "space")),
        *vars(model).values(),
    ]
    for each in candidates:
        modules = (base.__module__ for base in type(each).__mro__)
        in_mesa = any(module.startswith("mesa.") and "space" in module for module in modules)
        if in_mesa and any(hasattr(each, name) for name in ("torus", "all_cells", "G")):
            return each
    graphs: Iterable[Any] = filter(_is_graph, candidates)
    for graph in graphs:
        if all(agent in graph or agent.unique_id in graph for agent in model.agents):
            return graph
    for layer in loose_layers(model).values():
        if layer.data.ndim == 2 and all(_place(agent) is not None for agent in model.agents):
            return layer
    return None


def loose_layers(model: Any) -> dict[str, Any]:
    """The property layers that the model keeps itself, whether or not its grid knows of them."""
    return {each.name: each for each in parts_of_kind(model, "PropertyLayer")}


def parts_of_kind(model: Any, class_name: str) -> list[Any]:
    """The model's attributes that are of a class of this name, in whichever module."""
    parts = vars(model).values()
    kinds = _kinds_named(tuple(map(type, parts)), class_name)
    return [part for part in parts if type(part) in kinds] if kinds else []


@lru_cache(maxsize=64)
def _kinds_named(kinds: tuple[type, ...], name: str) -> set[type]:
    return {kind for kind in kinds if any(base.__name__ == name for base in kind.__mro__)}


def _located(places: Iterable[Any]) -> Copy:
    x, y = packed_points(list(places))
    return {"x": x, "y": y}


def reading_of(space: Any, model: Any) -> Space:
    if space is None:
        return Space()
    is_plane = hasattr(type(space), "width") or "width" in vars(space) or _is_layer(space)
    return PlaneSpace(space, model) if is_plane else NetworkSpace(space)


def _hexagons(space: Any) -> str | None:
    """Which rows or columns of a hexagonal grid lie half a cell further along than the others."""
    names = {base.__name__ for base in type(space).__mro__}
    if "_HexGrid" in names:
        return "even_columns"
    if "HexGrid" not in names:
        return None
    # Versions differ, so the grid is asked: does the first cell touch the second of the next row?
    touches = (1, 1) in space._cells[0, 0].connections
    return "even_rows" if touches else "odd_rows"


def _is_graph(thing: Any) -> bool:
    return any(base.__module__ == "networkx.classes.graph" for base in type(thing).__mro__)


def _is_layer(thing: Any) -> bool:
    kind: Any = type(thing)
    return bool(_kinds_named((kind,), "PropertyLayer"))


def _is_flat(grid: Any) -> bool:
    return grid.ndim in (1, 2) and grid.dtype.kind in "biuf"


def _node(agent: Any) -> Any:
    return getattr(agent, "pos", None) if (cell := getattr(agent, "cell", None)) is None else cell


def _place(agent: Any) -> Any:
    if (cell := getattr(agent, "cell", None)) is not None:
        return cell.coordinate
    if hasattr(agent, "space") and (position := getattr(agent, "position", None)) is not None:
        return position
    pos = getattr(agent, "pos", None)
    return _pair(getattr(agent, "position", None)) if pos is None else pos


def _own_place(agent: Any) -> Point | None:
    own = getattr(agent, "__dict__", {})
    return (
        _pair(own.get("pos")) or _pair(own.get("position")) or _pair((own.get("x"), own.get("y")))
    )


def _pair(value: Any) -> Point | None:
    with suppress(TypeError, ValueError):
        x, y = value
        if is_number(type(x)) and is_number(type(y)):
            return float(x), float(y)
    return None

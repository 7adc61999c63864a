"""Automatic layout for network nodes that have no position of their own."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from importlib import import_module
from itertools import count

import numpy as np

Point = tuple[float, float]
Link = tuple[Hashable, Hashable]

MAX_FORCE_LAYOUT_NODES = 2_000
"""The largest network that gets a force-directed layout, which takes quadratic time."""

_CELLS_PER_NODE = 4
_MAX_JITTER = 0.22


class AutoLayout:
    """Assigns each node its own grid cell, which it keeps for as long as it exists."""

    uses_forces = True
    """Whether new layouts put linked nodes together. That is slow, and a replay has no need."""

    def __init__(self) -> None:
        self._uses_forces = self.uses_forces
        self.positions: dict[Hashable, Point] = {}
        self.ignores_links = False
        """Whether the network was too large for linked nodes to be placed near each other."""
        self._cells: dict[Hashable, tuple[int, int]] = {}
        self._center: Point = 0, 0

    def update(self, nodes: Sequence[Hashable], links: Sequence[Link]) -> None:
        """Place new nodes near their neighbours."""
        present = set(nodes)
        self._cells = {node: cell for node, cell in self._cells.items() if node in present}
        preferred = {} if self._cells else self._initial_positions(nodes, links)
        neighbors = defaultdict(list)
        for first, second in links:
            neighbors[first].append(second)
            neighbors[second].append(first)
        taken = set(self._cells.values())
        searches: dict[tuple[int, int], Iterator[tuple[int, int]]] = {}
        for node in nodes:
            if node not in self._cells:
                near = [self._cells[other] for other in neighbors[node] if other in self._cells]
                x, y = preferred.get(node) or _centroid(near) or self._center
                start = round(x), round(y)
                # Nodes that prefer the same cell share one search, so no cell is tried twice.
                search = searches.setdefault(start, _cells_by_distance(start))
                self._cells[node] = next(cell for cell in search if cell not in taken)
                taken.add(self._cells[node])
        self.positions = {n: _jitter(*cell) for n, cell in self._cells.items()}

    def _initial_positions(
        self, nodes: Sequence[Hashable], links: Sequence[Link]
    ) -> dict[Hashable, Point]:
        height = math.ceil(math.sqrt(len(nodes) * _CELLS_PER_NODE / 1.4)) or 1
        width = math.ceil(1.4 * height)
        self._center = width / 2, height / 2
        self.ignores_links = bool(links) and len(nodes) > MAX_FORCE_LAYOUT_NODES
        if not (links and self._uses_forces) or self.ignores_links:
            gap = 2
            across = math.ceil(width / gap)
            return {node: (n % across * gap, n // across * gap) for n, node in enumerate(nodes)}
        return _force_directed_layout(nodes, links, width, height)


def _force_directed_layout(
    nodes: Sequence[Hashable], links: Sequence[Link], width: int, height: int
) -> dict[Hashable, Point]:
    networkx = import_module("networkx")
    graph = networkx.Graph()
    graph.add_nodes_from(range(len(nodes) + 1))
    number = {node: n for n, node in enumerate(nodes)}
    graph.add_edges_from((number[first], number[second]) for first, second in links)
    # An extra node pulls weakly on all others, or unconnected parts would drift to the corners.
    graph.add_edges_from(((len(nodes), n) for n in range(len(nodes))), weight=0.15)
    found = networkx.spring_layout(graph, seed=0, iterations=150 if len(nodes) < 500 else 40)
    points = np.array([found[n] for n in range(len(nodes))], np.float64)
    low, span = points.min(axis=0), np.ptp(points, axis=0)
    fractions = np.divide(points - low, span, out=np.full_like(points, 0.5), where=span > 0)
    return dict(zip(nodes, map(tuple, (fractions * (width - 1, height - 1)).tolist()), strict=True))


def _centroid(cells: list[tuple[int, int]]) -> Point | None:
    if not cells:
        return None
    return sum(x for x, _ in cells) / len(cells), sum(y for _, y in cells) / len(cells)


def _cells_by_distance(start: tuple[int, int]) -> Iterator[tuple[int, int]]:
    """Yield every cell with no negative coordinate, in square rings outward from `start`."""
    for radius in count():
        side = range(-radius, radius + 1)
        ring = {(n, end) for n in side for end in (-radius, radius)}
        ring |= {(dy, dx) for dx, dy in ring}
        for dx, dy in sorted(ring, key=lambda step: (math.hypot(*step), step)):
            if min(cell := (start[0] + dx, start[1] + dy)) >= 0:
                yield cell


def _jitter(x: int, y: int) -> Point:
    """Return a fixed point near the centre of a cell, so that edges rarely pass through nodes."""
    dx = _MAX_JITTER * (((x * 7 + y * 13) % 11 - 5) / 5)
    dy = _MAX_JITTER * (((x * 17 + y * 5) % 11 - 5) / 5)
    return round(x + 0.5 + dx, 3), round(y + 0.5 + dy, 3)

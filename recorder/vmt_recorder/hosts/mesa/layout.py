"""Places for things that have none of their own: the nodes of a network, or bare agents."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from importlib import import_module
from itertools import count

Point = tuple[float, float]
Link = tuple[Hashable, Hashable]

MOST_ARRANGED = 2_000
"""Arranging a network by forces takes time in proportion to the square of its nodes."""

_CELLS_A_NODE = 4
_MOST_JITTER = 0.22


class Layout:
    """Each thing gets a cell of its own, and keeps it for as long as it lasts."""

    def __init__(self) -> None:
        self.places: dict[Hashable, Point] = {}
        self.is_arbitrary = False
        """Whether there were links, but too many nodes to bring linked ones together."""
        self._cells: dict[Hashable, tuple[int, int]] = {}
        self._centre: Point = 0, 0

    def update(self, nodes: Sequence[Hashable], links: Sequence[Link], *, roomy: bool) -> None:
        """Place newcomers near those that they link to. `roomy` leaves space for edges between."""
        present = set(nodes)
        self._cells = {node: cell for node, cell in self._cells.items() if node in present}
        wishes = {} if self._cells else self._first_wishes(nodes, links, roomy=roomy)
        neighbours = defaultdict(list)
        for first, second in links:
            neighbours[first].append(second)
            neighbours[second].append(first)
        taken = set(self._cells.values())
        searches: dict[tuple[int, int], Iterator[tuple[int, int]]] = {}
        for node in nodes:
            if node not in self._cells:
                near = [self._cells[other] for other in neighbours[node] if other in self._cells]
                x, y = wishes.get(node) or _mean(near) or self._centre
                start = round(x), round(y)
                # Those who wish for the same cell go on with one search, however many they are.
                search = searches.setdefault(start, _outward(start))
                self._cells[node] = next(cell for cell in search if cell not in taken)
                taken.add(self._cells[node])
        self.places = {node: _point(cell, jitter=roomy) for node, cell in self._cells.items()}

    def _first_wishes(
        self, nodes: Sequence[Hashable], links: Sequence[Link], *, roomy: bool
    ) -> dict[Hashable, Point]:
        height = math.ceil(math.sqrt(len(nodes) * (_CELLS_A_NODE if roomy else 1) / 1.4)) or 1
        width = math.ceil(1.4 * height)
        self._centre = width / 2, height / 2
        self.is_arbitrary = bool(links) and len(nodes) > MOST_ARRANGED
        if not links or self.is_arbitrary:
            gap = 2 if roomy else 1
            across = math.ceil(width / gap)
            return {node: (n % across * gap, n // across * gap) for n, node in enumerate(nodes)}
        return _by_forces(nodes, links, width, height)


def _by_forces(
    nodes: Sequence[Hashable], links: Sequence[Link], width: int, height: int
) -> dict[Hashable, Point]:
    networkx = import_module("networkx")
    graph = networkx.Graph()
    graph.add_nodes_from(range(len(nodes) + 1))
    number = {node: n for n, node in enumerate(nodes)}
    graph.add_edges_from((number[first], number[second]) for first, second in links)
    # An unseen node pulls gently at all others, or separate parts would fly to the corners.
    graph.add_edges_from(((len(nodes), n) for n in range(len(nodes))), weight=0.15)
    found = networkx.spring_layout(graph, seed=0, iterations=150 if len(nodes) < 500 else 40)
    table = [found[n] for n in range(len(nodes))]
    xs, ys = (_stretched([float(row[axis]) for row in table]) for axis in (0, 1))
    return {n: (x * (width - 1), y * (height - 1)) for n, x, y in zip(nodes, xs, ys, strict=True)}


def _stretched(values: list[float]) -> list[float]:
    low, high = min(values), max(values)
    return [(value - low) / (high - low) if high > low else 0.5 for value in values]


def _mean(cells: list[tuple[int, int]]) -> Point | None:
    if not cells:
        return None
    return sum(x for x, _ in cells) / len(cells), sum(y for _, y in cells) / len(cells)


def _outward(start: tuple[int, int]) -> Iterator[tuple[int, int]]:
    """Every cell with no negative coordinate, nearest first."""
    for reach in count():
        side = range(-reach, reach + 1)
        ring = {*((n, end) for n in side for end in (-reach, reach))}
        ring |= {(dy, dx) for dx, dy in ring}
        for dx, dy in sorted(ring, key=lambda step: (math.hypot(*step), step)):
            if min(cell := (start[0] + dx, start[1] + dy)) >= 0:
                yield cell


def _point(cell: tuple[int, int], *, jitter: bool) -> Point:
    """Nodes stand a little off their cells' centres, so that an edge seldom runs through one."""
    x, y = cell
    if not jitter:
        return x, y
    shifts = (((x * 7 + y * 13) % 11 - 5) / 5, ((x * 17 + y * 5) % 11 - 5) / 5)
    dx, dy = (_MOST_JITTER * shift for shift in shifts)
    return round(x + 0.5 + dx, 3), round(y + 0.5 + dy, 3)

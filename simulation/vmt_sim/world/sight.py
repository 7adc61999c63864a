"""Spatial indexes that find the cells and the agents within a Manhattan radius, nearest first."""

from dataclasses import dataclass
from itertools import compress, islice

import numpy as np
from numpy.typing import NDArray

from vmt_sim.world.agent import Agent

# An agent notices only this many others, so a packed grid costs no more per agent.
MAX_NEIGHBORS = 64


@dataclass(frozen=True, slots=True)
class SightOffsets:
    """The offsets of the cells within a sight radius, sorted by distance, then y, then x."""

    cells: list[tuple[int, int, int]]
    """The (distance, dx, dy) of each cell."""
    index_offsets: list[int]
    """Each cell's array index, relative to the index of the centre cell."""
    corner_offsets: NDArray[np.intp]
    """Each cell's array index, relative to the top left corner of the largest sight square."""


class CellIndex:
    """A flat array with one byte for each grid cell, which is 0 for an empty cell.

    The array is padded by the largest sight radius, so lookups need no bounds check.
    """

    def __init__(self, width: int, height: int, *, max_sight: int) -> None:
        self._stride = width + 2 * max_sight
        self._margin = max_sight * self._stride + max_sight
        self._offsets_by_radius: dict[int, SightOffsets] = {}
        self.cells = np.zeros(self._stride * (height + 2 * max_sight), dtype=np.uint8)

    def index_of(self, x: int, y: int) -> int:
        """Return the position of the cell (x, y) in the flat array."""
        return self._margin + y * self._stride + x

    def cells_in_sight(self, x: int, y: int, radius: int) -> tuple[bytes, SightOffsets]:
        """Return the values of the cells within `radius`, nearest first, and their offsets."""
        offsets = self._offsets_by_radius.get(radius) or self._compute_offsets(radius)
        return self.cells[y * self._stride + x :][offsets.corner_offsets].tobytes(), offsets

    def _compute_offsets(self, radius: int) -> SightOffsets:
        """Compute and cache the offsets from a cell to all cells within `radius`, nearest first."""
        span = range(-radius, radius + 1)
        square = [(abs(dx) + abs(dy), dx, dy) for dy in span for dx in span]
        cells = sorted((p for p in square if p[0] <= radius), key=lambda cell: cell[0])
        index_offsets = [dy * self._stride + dx for _, dx, dy in cells]
        corner_offsets = np.array(index_offsets, dtype=np.intp) + self._margin
        offsets = SightOffsets(cells, index_offsets, corner_offsets)
        self._offsets_by_radius[radius] = offsets
        return offsets


class NeighborIndex:
    """A spatial index of the agents' positions, as of the latest call to `rebuild`."""

    def __init__(self, width: int, height: int, *, max_sight: int) -> None:
        self._cell_index = CellIndex(width, height, max_sight=max_sight)
        self._agents_by_cell: dict[int, list[Agent]] = {}

    def rebuild(self, agents: list[Agent]) -> None:
        """Rebuild the lookup of which agents stand in each cell. `agents` must be sorted by id."""
        index = self._cell_index
        index.cells[list(self._agents_by_cell)] = 0
        self._agents_by_cell = {}
        for agent in agents:
            self._agents_by_cell.setdefault(index.index_of(agent.x, agent.y), []).append(agent)
        index.cells[list(self._agents_by_cell)] = 1

    def visible_agents(self, agent: Agent) -> list[Agent]:
        """Return the other agents that `agent` can see, sorted by distance, y, x and id."""
        index, by_cell = self._cell_index, self._agents_by_cell
        seen, offsets = index.cells_in_sight(agent.x, agent.y, agent.sight)
        center = index.index_of(agent.x, agent.y)
        occupied = compress(offsets.index_offsets, seen)
        others = (a for shift in occupied for a in by_cell[center + shift] if a is not agent)
        return list(islice(others, MAX_NEIGHBORS))

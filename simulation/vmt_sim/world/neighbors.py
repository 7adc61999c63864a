"""A spatial index for finding the agents near an agent."""

from itertools import compress, islice

from vmt_sim.world.agent import Agent
from vmt_sim.world.sight import CellIndex

# An agent notices only this many others, so a packed grid costs no more per agent.
MAX_NEIGHBORS = 64


class NeighborIndex:
    """A spatial index of the agents' positions, as of the latest call to `rebuild`."""

    def __init__(self, width: int, height: int, *, max_sight: int) -> None:
        self._cell_index = CellIndex(width, height, max_sight=max_sight)
        self._agents_by_cell: dict[int, list[Agent]] = {}

    def rebuild(self, agents: list[Agent]) -> None:
        """Index the current positions of `agents`, which must be sorted by id."""
        cell_index = self._cell_index
        cell_index.cells[list(self._agents_by_cell)] = 0
        self._agents_by_cell = {}
        for agent in agents:
            self._agents_by_cell.setdefault(cell_index.index_of(agent.x, agent.y), []).append(agent)
        cell_index.cells[list(self._agents_by_cell)] = 1

    def visible_agents(self, agent: Agent) -> list[Agent]:
        """Return the other agents that `agent` can see, sorted by distance, y, x and id."""
        seen, offsets = self._cell_index.cells_in_sight(agent.x, agent.y, agent.sight)
        center = self._cell_index.index_of(agent.x, agent.y)
        by_cell = self._agents_by_cell
        occupied = compress(offsets.shifts, seen)
        others = (
            other for shift in occupied for other in by_cell[center + shift] if other is not agent
        )
        return list(islice(others, MAX_NEIGHBORS))

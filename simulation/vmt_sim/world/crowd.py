"""Where the agents stand, indexed for looking around."""

from itertools import compress, islice

from vmt_sim.world.agent import Agent
from vmt_sim.world.sight import Layer

# An agent notices only this many others, so a packed grid costs no more per agent.
MAX_NEIGHBOURS = 64


class Crowd:
    """The agents' positions as they were at the latest `survey`."""

    def __init__(self, width: int, height: int, *, max_sight: int) -> None:
        self._layer = Layer(width, height, max_sight=max_sight)
        self._standing: dict[int, list[Agent]] = {}

    def survey(self, agents: list[Agent]) -> None:
        """Note where everyone stands. `agents` is in id order."""
        layer = self._layer
        layer.cells[list(self._standing)] = 0
        self._standing = {}
        for agent in agents:
            self._standing.setdefault(layer.cell_number(agent.x, agent.y), []).append(agent)
        layer.cells[list(self._standing)] = 1

    def around(self, agent: Agent) -> list[Agent]:
        """List the others in an agent's sight by distance, then y, then x, then id."""
        seen, diamond = self._layer.look(agent.x, agent.y, agent.sight)
        centre = self._layer.cell_number(agent.x, agent.y)
        standing = self._standing
        occupied = compress(diamond.shifts, seen)
        others = (
            other for shift in occupied for other in standing[centre + shift] if other is not agent
        )
        return list(islice(others, MAX_NEIGHBOURS))

"""What a fisher keeps of a catch in a commons, after its effort and the tax."""

from typing import NamedTuple, Self

from vmt_sim.scenario.changes import EconomySettings
from vmt_sim.world.agent import Agent
from vmt_sim.world.grid import ResourceGrid
from vmt_sim.world.ledger import Ledger, Transfer


class CatchCosts(NamedTuple):
    """The shares of one unit of the first good that go in effort and in tax."""

    effort: float
    tax: float

    @classmethod
    def now(cls, settings: EconomySettings, grid: ResourceGrid) -> Self | None:
        """Return this step's costs, or None if a catch is free.

        As in Gordon's fishery (1954), a half-empty sea takes twice as many trips for each fish.
        """
        if not (settings.effort or settings.catch_tax):
            return None
        return cls((settings.effort or 0) / (grid.fullness(0) or 1), settings.catch_tax or 0)

    def gain_for(self, agent: Agent) -> float:
        """Return the utility that the rest of one unit would add, or 0 if nothing is left of it."""
        if (kept := 1 - self.effort - self.tax) <= 1e-9:
            return 0
        first, second = agent.appraisal.first, agent.appraisal.second
        return agent.utility_function.value(first + kept, second) - agent.utility

    def charge(self, agent: Agent, good: str, ledger: Ledger) -> None:
        """Take the costs out of the unit that an agent has just caught."""
        agent.carrying_inventory[good] -= self.effort + self.tax
        ledger.catch_tax_collected += self.tax
        if self.effort:
            ledger.transfers.append(Transfer(agent.id, None, good, self.effort, "effort"))
        if self.tax:
            ledger.transfers.append(Transfer(agent.id, None, good, self.tax, "catch tax"))

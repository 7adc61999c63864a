"""Sharing out a quota on the harvest."""

import math

from vmt_sim.world.agent import Agent
from vmt_sim.world.decision import Decision


class Quota:
    """Remembers who collected when, so that those who have waited longest go first."""

    def __init__(self) -> None:
        self.last_catch: dict[int, int] = {}

    def refused(
        self, quota: float, step: int, agents: list[Agent], plans: dict[int, Decision]
    ) -> set[int]:
        """Give the ids of those who reach a resource in this step, and may not take it.

        A quota of 2.5 allows two units and three in turn. What is not used is not saved.
        """
        allowance = math.floor(quota * step + 1e-9) - math.floor(quota * (step - 1) + 1e-9)
        granted: set[tuple[int, int]] = set()
        refused = set()
        for agent in sorted(agents, key=lambda agent: self.last_catch.get(agent.id, 0)):
            plan = plans[agent.id]
            if plan.intent != "forage" or (cell := plan.target_position) is None:
                continue
            if abs(cell[0] - agent.x) + abs(cell[1] - agent.y) > 1:
                continue
            if len(granted) < allowance and cell not in granted:
                granted.add(cell)
                self.last_catch[agent.id] = step
            else:
                refused.add(agent.id)
        return refused

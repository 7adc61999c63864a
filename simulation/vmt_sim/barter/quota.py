"""Allocation of a harvest quota among agents."""

import math
from collections.abc import Iterator

from vmt_sim.world.agent import Agent
from vmt_sim.world.decision import Decision, Reason
from vmt_sim.world.grid import Cell


class Quota:
    """A harvest quota that gives priority to the agents who have waited longest."""

    def __init__(self) -> None:
        self.last_harvest_step: dict[int, int] = {}

    def refusals(
        self, quota: float, step: int, agents: list[Agent], plans: dict[int, Decision]
    ) -> dict[int, Reason]:
        """Return the reason, by agent id, for each harvest that is refused in this step.

        A quota of 2.5 allows two and three units in alternate steps, and unused units do not carry
        over. If the quota does not bind, a contested cell goes to the first agent to act, as it
        does with no quota.
        """
        allowance = math.floor(quota * step + 1e-9) - math.floor(quota * (step - 1) + 1e-9)
        claims = list(_harvest_claims(agents, plans))
        if len({cell for _, cell in claims}) > allowance:
            claims.sort(key=lambda claim: self.last_harvest_step.get(claim[0], 0))
        granted: set[Cell] = set()
        refusals: dict[int, Reason] = {}
        for agent_id, cell in claims:
            if cell in granted:
                refusals[agent_id] = "lost_resource"
            elif len(granted) >= allowance:
                refusals[agent_id] = "quota_reached"
            else:
                granted.add(cell)
                self.last_harvest_step[agent_id] = step
        return refusals


def _harvest_claims(agents: list[Agent], plans: dict[int, Decision]) -> Iterator[tuple[int, Cell]]:
    """Yield (agent id, cell) for each agent that is about to collect a resource, in turn order."""
    # An agent that gets a proposal before its turn is paired, and drops its own plan.
    proposed_to: set[int] = set()
    for agent in agents:
        plan = plans[agent.id]
        if agent.id in proposed_to:
            continue
        if plan.partner_id is not None:
            proposed_to.add(plan.partner_id)
        cell = plan.target_position if plan.intent == "forage" else None
        if cell is not None and abs(cell[0] - agent.x) + abs(cell[1] - agent.y) <= 1:
            yield agent.id, cell

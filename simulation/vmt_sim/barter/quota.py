"""Sharing out a quota on the harvest."""

import math
from collections.abc import Iterator

from vmt_sim.world.agent import Agent
from vmt_sim.world.decision import Decision, Reason

Cell = tuple[int, int]


class Quota:
    """Remembers who collected when, so that those who have waited longest go first."""

    def __init__(self) -> None:
        self.last_catch: dict[int, int] = {}

    def refusals(
        self, quota: float, step: int, agents: list[Agent], plans: dict[int, Decision]
    ) -> dict[int, Reason]:
        """Return, by id, why each agent that reaches a resource in this step may not take it.

        A quota of 2.5 allows two units and three in turn. What is not used is not saved. In a step
        that has enough for every cell reached, a contested cell goes to the first agent to act, as
        it does with no quota.
        """
        allowance = math.floor(quota * step + 1e-9) - math.floor(quota * (step - 1) + 1e-9)
        claims = list(_claims(agents, plans))
        if len({cell for _, cell in claims}) > allowance:
            claims.sort(key=lambda claim: self.last_catch.get(claim[0], 0))
        granted: set[Cell] = set()
        refusals: dict[int, Reason] = {}
        for agent_id, cell in claims:
            if cell in granted:
                refusals[agent_id] = "lost_resource"
            elif len(granted) >= allowance:
                refusals[agent_id] = "quota_reached"
            else:
                granted.add(cell)
                self.last_catch[agent_id] = step
        return refusals


def _claims(agents: list[Agent], plans: dict[int, Decision]) -> Iterator[tuple[int, Cell]]:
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

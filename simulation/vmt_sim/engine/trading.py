"""The trade that two agents would make, and the record of one that they made."""

from dataclasses import dataclass

from vmt_sim.economics.barter import Bargain, nash_terms
from vmt_sim.world.agent import Agent


@dataclass(frozen=True, slots=True)
class Trade:
    """One swap between partners. Agent 1 has the lower id."""

    agent1_id: int
    agent2_id: int
    good_from_agent1: str
    good_from_agent2: str
    quantity_from_agent1: int
    quantity_from_agent2: int
    agent1_utility_before: float
    agent1_utility_after: float
    agent2_utility_before: float
    agent2_utility_after: float


def evaluate_trade(agent: Agent, partner: Agent) -> Bargain | None:
    """Find the trade that two agents would make now, or None if no trade helps both."""
    mine, theirs = agent.appraisal, partner.appraisal
    # Preferences are convex, so the two can gain in one direction at most.
    if mine.bid >= theirs.ask and (terms := nash_terms(mine, theirs)):
        return terms[0], -terms[1], mine.buys[terms], theirs.sells[terms]
    if theirs.bid >= mine.ask and (terms := nash_terms(theirs, mine)):
        return -terms[0], terms[1], mine.sells[terms], theirs.buys[terms]
    return None


def settle(agent: Agent, partner: Agent, bargain: Bargain) -> Trade:
    """Move the goods of `evaluate_trade(agent, partner)`."""
    changes = zip(bargain[:2], agent.carrying_inventory, strict=True)
    (loss, given), (units_got, got) = sorted(changes)
    agent_before, partner_before = agent.utility, partner.utility
    agent.swap(given, -loss, got, units_got)
    partner.swap(got, units_got, given, -loss)
    return Trade(
        agent1_id=agent.id,
        agent2_id=partner.id,
        good_from_agent1=given,
        good_from_agent2=got,
        quantity_from_agent1=-loss,
        quantity_from_agent2=units_got,
        agent1_utility_before=agent_before,
        agent1_utility_after=agent.utility,
        agent2_utility_before=partner_before,
        agent2_utility_after=partner.utility,
    )

"""Finding and executing the trade between two bartering agents."""

from vmt_sim.economics.barter import Bargain, nash_bargaining_terms
from vmt_sim.world.agent import Agent
from vmt_sim.world.ledger import Trade


def evaluate_trade(agent: Agent, partner: Agent) -> Bargain | None:
    """Find the trade that two agents would make now, or None if no trade helps both."""
    mine, theirs = agent.appraisal, partner.appraisal
    # Preferences are convex, so without a subsidy the two can gain in one direction at most.
    if mine.bid >= theirs.ask and (terms := nash_bargaining_terms(mine, theirs)):
        return terms[0], -terms[1], mine.buys[terms], theirs.sells[terms]
    if theirs.bid >= mine.ask and (terms := nash_bargaining_terms(theirs, mine)):
        return -terms[0], terms[1], mine.sells[terms], theirs.buys[terms]
    return None


def seller_and_tax(agent: Agent, partner: Agent, bargain: Bargain) -> tuple[Agent, float]:
    """Return the agent who sells the first good, and the tax that it owes in the second good."""
    return agent if bargain[0] < 0 else partner, abs(bargain[0]) * agent.swap_rules.tax


def settle(agent: Agent, partner: Agent, bargain: Bargain) -> Trade:
    """Execute the bargain from `evaluate_trade(agent, partner)`, and deduct any tax."""
    changes = zip(bargain[:2], agent.carrying_inventory, strict=True)
    (loss, given), (units_received, received) = sorted(changes)
    agent_before, partner_before = agent.utility, partner.utility
    agent.swap(given, -loss, received, units_received)
    partner.swap(received, units_received, given, -loss)
    seller, tax = seller_and_tax(agent, partner, bargain)
    if tax:
        seller.receive(list(seller.home_inventory)[1], -tax)
    return Trade(
        *(agent.id, given, -loss, agent_before, agent.utility),
        *(partner.id, received, units_received, partner_before, partner.utility),
    )

"""What an agent plans to do in a step."""

from vmt_sim.barter.options import DISCOUNTS, Situation, weigh_options
from vmt_sim.barter.trading import evaluate_trade
from vmt_sim.world.agent import Agent
from vmt_sim.world.chance import RandomSource, pick
from vmt_sim.world.decision import Decision, Option, Reason, Verdict
from vmt_sim.world.grid import Grid

TRADING_DISTANCE = 1


def make_agent_decision(agent: Agent, situation: Situation, rng: RandomSource) -> Decision:
    """Plan one agent's step. It changes nothing, but an explorer may draw from `rng`."""
    if agent.partner_id is not None:
        return _deal_with(agent, situation.agents_by_id[agent.partner_id], situation)
    if not (situation.forage or situation.trade):
        return Decision("rest", "all_closed", agent.utility)
    if agent.load_is_full:
        return Decision("go_home", "load_full", agent.utility, (agent.home_x, agent.home_y))
    options, seen = weigh_options(agent, situation)
    if not options or options[0].verdict != "chosen":
        reason: Reason = "nothing_worthwhile" if options else "nothing_in_sight"
        waypoint = _waypoint(agent, situation.grid, rng)
        return Decision("explore", reason, agent.utility, waypoint, None, None, seen, options)
    kind, x, y, good, partner_id, gain, _, _, _ = options[0]
    hope = agent.utility + gain
    if kind == "resource":
        return Decision("forage", "best_resource", hope, (x, y), good, None, seen, options)
    return Decision("seek_partner", "best_partner", hope, (x, y), None, partner_id, seen, options)


def _deal_with(agent: Agent, partner: Agent, situation: Situation) -> Decision:
    if not situation.trade:
        return Decision("rest", "trade_closed", agent.utility, partner_id=partner.id)
    bargain = evaluate_trade(agent, partner)
    gain = bargain[2] if bargain else 0.0
    distance = agent.distance_to(partner)
    verdict: Verdict = "chosen" if bargain else "no_gain"
    value = gain * DISCOUNTS[distance]
    option = Option("partner", *partner.position, None, partner.id, gain, distance, value, verdict)
    reason: Reason = "mutual_gain" if bargain else "no_gain_left"
    target = None
    if bargain and distance > TRADING_DISTANCE:
        reason, target = "meeting_partner", partner.position
    hope = agent.utility + gain
    return Decision("seek_partner", reason, hope, target, None, partner.id, 1, (option,))


def _waypoint(agent: Agent, grid: Grid, rng: RandomSource) -> tuple[int, int]:
    # Keeping one goal until it is reached covers ground; a random walk would dither.
    waypoint = agent.waypoint
    while waypoint is None or waypoint == agent.position:
        waypoint = pick(rng, range(grid.width)), pick(rng, range(grid.height))
    return waypoint

"""How a foraging agent chooses its plan for a step."""

from vmt_sim.barter.options import DISTANCE_DISCOUNTS, Situation, rank_options
from vmt_sim.barter.trading import evaluate_trade
from vmt_sim.world.agent import Agent
from vmt_sim.world.decision import Decision, Intent, Option, Reason, Verdict
from vmt_sim.world.grid import ResourceGrid
from vmt_sim.world.random_draws import RandomSource, random_choice

TRADING_DISTANCE = 1


def make_agent_decision(agent: Agent, situation: Situation, rng: RandomSource) -> Decision:
    """Return an agent's plan for this step. This changes no state, but may draw from `rng`."""
    if agent.partner_id is not None:
        return _plan_with_partner(agent, situation.agents_by_id[agent.partner_id], situation)
    if not (situation.forage or situation.trade):
        return Decision("rest", "all_closed", agent.utility)
    if agent.load_is_full:
        return Decision("go_home", "load_full", agent.utility, (agent.home_x, agent.home_y))
    options, count = rank_options(agent, situation)
    if not options or options[0].verdict != "chosen":
        reason: Reason = "nothing_worthwhile" if options else "nothing_in_sight"
        waypoint = _choose_waypoint(agent, situation.grid, rng)
        return Decision("explore", reason, agent.utility, waypoint, None, None, count, options)
    kind, x, y, good, partner_id, gain, _, _, _ = options[0]
    intent: Intent = "forage" if kind == "resource" else "seek_partner"
    reason = "best_resource" if kind == "resource" else "best_partner"
    return Decision(intent, reason, agent.utility + gain, (x, y), good, partner_id, count, options)


def _plan_with_partner(agent: Agent, partner: Agent, situation: Situation) -> Decision:
    """Return a paired agent's plan: to approach its partner, trade, part or wait."""
    if not situation.trade:
        return Decision("rest", "trade_closed", agent.utility, partner_id=partner.id)
    bargain = evaluate_trade(agent, partner)
    gain = bargain[2] if bargain else 0.0
    distance = agent.distance_to(partner)
    verdict: Verdict = "chosen" if bargain else "no_gain"
    value = gain * DISTANCE_DISCOUNTS[distance]
    option = Option("partner", *partner.position, None, partner.id, gain, distance, value, verdict)
    reason: Reason = "mutual_gain" if bargain else "no_gain_left"
    target = None
    if bargain and distance > TRADING_DISTANCE:
        reason, target = "meeting_partner", partner.position
    utility = agent.utility + gain
    return Decision("seek_partner", reason, utility, target, None, partner.id, 1, (option,))


def _choose_waypoint(agent: Agent, grid: ResourceGrid, rng: RandomSource) -> tuple[int, int]:
    """Return the cell to explore toward: the current one until reached, then a random one."""
    # Keeping one waypoint until it is reached explores more of the grid than a random walk.
    waypoint = agent.waypoint
    while waypoint is None or waypoint == agent.position:
        waypoint = random_choice(rng, range(grid.width)), random_choice(rng, range(grid.height))
    return waypoint

"""Ranking of the resources and partners that an agent can see."""

import math
from bisect import insort
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Final

from vmt_sim.barter.catch import CatchCosts
from vmt_sim.barter.trading import evaluate_trade
from vmt_sim.scenario.model import MAX_GRID_SIDE
from vmt_sim.world.agent import Agent
from vmt_sim.world.decision import Option, OptionKind, Verdict
from vmt_sim.world.grid import ResourceGrid
from vmt_sim.world.sight import NeighborIndex

DISTANCE_DISCOUNTS = tuple(math.exp(-0.15 * distance) for distance in range(2 * MAX_GRID_SIDE))
"""The discount factor for a utility gain, indexed by distance."""

Candidate = tuple[float, int, int, OptionKind, int, int, str | None, int | None, float, Verdict]
"""An option being ranked, as a plain tuple for speed.

The fields are negated value, distance and order (the sort key), then kind, x, y, good, partner id,
gain and verdict.
"""
_NEGATED_VALUE: Final = 0
_PARTNER_ID: Final = 7
# The NamedTuple's own constructor is a Python function, and costs three times as much.
_new_option = partial(tuple.__new__, Option)


@dataclass(frozen=True, slots=True)
class Situation:
    """The state of the world from which all agents plan one step."""

    step: int
    forage: bool
    trade: bool
    goods: tuple[str, str]
    grid: ResourceGrid
    neighbors: NeighborIndex
    agents_by_id: Mapping[int, Agent]
    catch_costs: CatchCosts | None = None


def rank_options(agent: Agent, situation: Situation) -> tuple[tuple[Option, ...], int]:
    """Return an agent's best options, best first, and the number of options that it can see.

    The options are the best resource of each good and the two best partners. Ties go to the nearer
    option, then to a resource, then to the first good.
    """
    candidates: list[Candidate] = []
    seen = _add_resources(agent, situation, candidates) if situation.forage else 0
    if situation.trade:
        seen += _add_partners(agent, situation, candidates)
    candidates.sort()
    options: list[Option] = []
    for cost, distance, _, kind, x, y, good, partner_id, gain, verdict in candidates:
        if cost < 0 and cost == candidates[0][_NEGATED_VALUE]:
            verdict = "tie" if options else "chosen"
        options.append(_new_option((kind, x, y, good, partner_id, gain, distance, -cost, verdict)))
    return tuple(options), seen


def _add_resources(agent: Agent, situation: Situation, candidates: list[Candidate]) -> int:
    """Append the nearest resource of each good to `candidates`; return the number in sight."""
    seen, offsets = situation.grid.cell_index.cells_in_sight(agent.x, agent.y, agent.sight)
    for index, good in enumerate(situation.goods):
        # All units of a good bring the same gain, so the nearest is the best.
        if (rank := seen.find(index + 1)) < 0:
            continue
        distance, dx, dy = offsets.cells[rank]
        gain = agent.appraisal.marginal_utilities[index]
        verdict: Verdict = "lower_value"
        if good not in agent.harvests:
            gain, verdict = 0.0, "cannot_harvest"
        elif gain <= 0:
            gain, verdict = 0.0, "no_gain"
        elif (
            situation.catch_costs
            and not index
            and not (gain := situation.catch_costs.gain_for(agent))
        ):
            verdict = "taxed_away" if situation.catch_costs.effort < 1 else "too_scarce"
        cost, x, y = -gain * DISTANCE_DISCOUNTS[distance], agent.x + dx, agent.y + dy
        candidates.append((cost, distance, index, "resource", x, y, good, None, gain, verdict))
    return len(seen) - seen.count(0)


def _add_partners(agent: Agent, situation: Situation, candidates: list[Candidate]) -> int:
    """Append up to two possible partners to `candidates`; return the number of agents in sight."""
    others = situation.neighbors.visible_agents(agent)
    best = _best_partners(agent, others, situation.step)
    candidates += best
    # Spare slots go to the nearest unsuitable agents, to show why they were rejected.
    free_slots = 2 - len(best)
    for order, other in enumerate(others[:2]):
        if free_slots and not (best and best[0][_PARTNER_ID] == other.id):
            free_slots -= 1
            verdict = _rejection_verdict(agent, other, situation.step)
            x, y, distance = other.x, other.y, agent.distance_to(other)
            candidates.append(
                (-0.0, distance, 2 + order, "partner", x, y, None, other.id, 0.0, verdict)
            )
    return len(others)


def _best_partners(agent: Agent, others: list[Agent], step: int) -> list[Candidate]:
    """Return the two free agents with whom trade gains the most, discounted for distance."""
    mine = agent.appraisal
    bid, ask = mine.bid, mine.ask
    best: list[Candidate] = []
    for order, other in enumerate(others):
        theirs = other.appraisal
        if bid < theirs.ask and theirs.bid < ask:
            continue
        if other.partner_id is not None or other.load_is_full:
            continue
        x, y = other.x, other.y
        distance = abs(x - agent.x) + abs(y - agent.y)
        discount = DISTANCE_DISCOUNTS[distance]
        # The remaining agents are no nearer, so even the best swap cannot rank them higher.
        if len(best) > 1 and mine.best_gain * discount <= -best[1][_NEGATED_VALUE]:
            break
        if agent.avoid_until.get(other.id, 0) < step and (bargain := evaluate_trade(agent, other)):
            gain = bargain[2]
            cost = -gain * discount
            insort(
                best,
                (cost, distance, 2 + order, "partner", x, y, None, other.id, gain, "lower_value"),
            )
    return best[:2]


def _rejection_verdict(agent: Agent, other: Agent, step: int) -> Verdict:
    """Return why `other` is no partner for `agent`: it is busy, just parted, or offers no gain."""
    if other.partner_id is not None or other.load_is_full:
        return "taken"
    return "just_parted" if agent.avoid_until.get(other.id, 0) >= step else "no_gain"

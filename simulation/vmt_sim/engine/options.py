"""Value the resources and partners that an agent can see."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from vmt_sim.engine.trading import evaluate_trade
from vmt_sim.world.agent import Agent
from vmt_sim.world.crowd import Crowd
from vmt_sim.world.decision import Kind, Option, Verdict
from vmt_sim.world.grid import Grid

DISCOUNT_PER_CELL = 0.15

Candidate = tuple[float, int, int, Kind, int, int, str | None, int | None, float, Verdict]
"""An option before its verdict, led by what ranks it: minus its value, distance, order."""

# The NamedTuple's own constructor is a Python function, and costs three times as much.
_new_option = partial(tuple.__new__, Option)


@dataclass(frozen=True, slots=True)
class Situation:
    """The frozen state on which all agents decide one step."""

    step: int
    forage: bool
    trade: bool
    goods: tuple[str, str]
    grid: Grid
    crowd: Crowd
    agents_by_id: Mapping[int, Agent]


def discounted(gain: float, distance: int) -> float:
    """Give what a gain is worth from so many cells away."""
    return gain * math.exp(-DISCOUNT_PER_CELL * distance)


def weigh_options(agent: Agent, situation: Situation) -> tuple[tuple[Option, ...], int]:
    """Give the best resource of each good and the two best partners, and the count of all seen.

    They come best first. Equal values go to the nearer, then to a resource, then to the first good.
    """
    candidates: list[Candidate] = []
    seen = _add_resources(agent, situation, candidates) if situation.forage else 0
    if situation.trade:
        seen += _add_partners(agent, situation, candidates)
    candidates.sort()
    options: list[Option] = []
    for cost, distance, _, kind, x, y, good, partner_id, gain, verdict in candidates:
        if cost < 0 and cost == candidates[0][0]:
            verdict = "tie" if options else "chosen"
        options.append(_new_option((kind, x, y, good, partner_id, gain, distance, -cost, verdict)))
    return tuple(options), seen


def _add_resources(agent: Agent, situation: Situation, candidates: list[Candidate]) -> int:
    seen, diamond = situation.grid.layer.look(agent.x, agent.y, agent.sight)
    for index, good in enumerate(situation.goods):
        # All units of a good bring the same gain, so the nearest is the best.
        if (rank := seen.find(index + 1)) < 0:
            continue
        distance, dx, dy = diamond.places[rank]
        gain = agent.appraisal.unit_gains[index]
        verdict: Verdict = "lower_value"
        if good not in agent.harvests:
            gain, verdict = 0.0, "cannot_harvest"
        elif gain <= 0:
            gain, verdict = 0.0, "no_gain"
        cost, x, y = -discounted(gain, distance), agent.x + dx, agent.y + dy
        candidates.append((cost, distance, index, "resource", x, y, good, None, gain, verdict))
    return len(seen) - seen.count(0)


def _add_partners(agent: Agent, situation: Situation, candidates: list[Candidate]) -> int:
    others = situation.crowd.around(agent)
    bid, ask = agent.appraisal.bid, agent.appraisal.ask
    step, avoids = situation.step, agent.avoids
    ranked: list[tuple[float, int, float]] = []
    for order, other in enumerate(others):
        theirs = other.appraisal
        if (
            (bid >= theirs.ask or theirs.bid >= ask)
            and other.partner_id is None
            and not other.load_is_full
            and avoids.get(other.id, 0) < step
            and (bargain := evaluate_trade(agent, other))
        ):
            ranked.append((-discounted(bargain[2], agent.distance_to(other)), order, bargain[2]))
    ranked.sort()
    if len(ranked) < 2:
        nearest = range(min(len(others), 2))
        ranked += [(-0.0, order, 0.0) for order in nearest if not ranked or order != ranked[0][1]]
    for cost, order, gain in ranked[:2]:
        other = others[order]
        verdict = "lower_value" if gain else _why_worthless(agent, other, step)
        distance = agent.distance_to(other)
        candidates.append(
            (cost, distance, 2 + order, "partner", other.x, other.y, None, other.id, gain, verdict)
        )
    return len(others)


def _why_worthless(agent: Agent, other: Agent, step: int) -> Verdict:
    if other.partner_id is not None or other.load_is_full:
        return "taken"
    return "just_parted" if agent.avoids.get(other.id, 0) >= step else "no_gain"

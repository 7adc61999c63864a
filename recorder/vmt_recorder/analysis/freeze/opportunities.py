"""What the agents of one frame could still do: collect something, or trade to mutual gain."""

from dataclasses import dataclass, replace

import numpy as np

from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.values import Floats, Mask
from vmt_recorder.run.policy import Policy, auction_day
from vmt_recorder.run.run import Run
from vmt_recorder.run.swaps import (
    LARGEST_LIMIT,
    Holder,
    smallest_swap,
    tries_every_swap,
    willingness,
)
from vmt_recorder.wording import amount, counted, number, place


@dataclass(frozen=True, slots=True)
class GainsLeft:
    """Whether any two agents could still gain from a trade.

    `remain` is None if their preferences are not known, or there is no pair of them. `in_sight`
    says that two who could gain see each other, and `too_large` that gains remain only in swaps
    above the limit. `held_back` says that the tax or a price limit stops trade, or might.
    """

    remain: bool | None
    in_sight: bool
    evidence: str
    too_large: bool = False
    held_back: bool = False


def gains_from_trade(run: Run, frame: FrameColumns) -> GainsLeft:
    """Look for trades under the policy in force. If there are none, see whether it is the cause."""
    policy = run.policy(frame.step)
    by_auctioneer = policy.trade_limit is None and not auction_day(run.metadata)
    if by_auctioneer and policy.tax:
        # An auctioneer's trades are not in whole units, so whole swaps cannot measure its wedge.
        return GainsLeft(None, False, f"Trade is under {policy.in_words}.", held_back=True)
    allowed = _gains_under(policy, run, frame)
    if not policy.in_words or (allowed.remain and not allowed.too_large):
        return allowed
    free = _gains_under(Policy(trade_limit=policy.trade_limit), run, frame)
    if free.remain is None:
        return replace(free, held_back=True)
    if free.remain and (by_auctioneer or not free.too_large):
        return GainsLeft(True, False, f"With no such policy: {free.evidence}", held_back=True)
    return free


def _gains_under(policy: Policy, run: Run, frame: FrameColumns) -> GainsLeft:
    """Try every swap of whole units on every agent: those within the run's limit first.

    Larger swaps are tried under no policy.
    """
    if auction_day(run.metadata):
        return _in_an_auction(frame.agents, policy)
    agents, limit = frame.agents, min(policy.trade_limit or 1, LARGEST_LIMIT)
    if len(agents) < 2:
        return GainsLeft(None, False, "There is nobody to trade with.")
    holders = list(filter(None, (Holder.of(agent, run.world.goods) for agent in agents.records())))
    if len(holders) < len(agents):
        unknown = "Whether gains from trade remain is not known: the preferences are not recorded."
        return GainsLeft(None, False, unknown)
    buys, sells = willingness(holders, limit, policy)
    example = None
    for buyer in np.flatnonzero((buys & sells.any(axis=0)).any(axis=1)).tolist():
        suits = (sells & buys[buyer]).any(axis=1)
        suits[buyer] = False
        seen = suits & _in_sight(agents, buyer, agents.x, agents.y)
        if seen.any():
            return GainsLeft(True, True, _both_gain(run, agents, buyer, seen, "within sight"))
        if example is None and suits.any():
            example = _both_gain(run, agents, buyer, suits, "out of sight")
    return GainsLeft(True, False, example) if example else _above(limit, run, agents, holders)


def _in_an_auction(agents: AgentColumns, policy: Policy) -> GainsLeft:
    values, costs = (agents.attributes.get(name, np.zeros(0)) for name in ("value", "cost"))
    if not (np.isfinite(values).any() and np.isfinite(costs).any()):
        return GainsLeft(None, False, "The values and costs are not recorded.")
    value, cost = float(np.nanmax(values)), float(np.nanmin(costs))
    evidence = f"The highest value is {number(value)}, and the lowest cost {number(cost)}."
    ask = cost + policy.tax
    lowest_price = max(ask, policy.floor or 0)
    remain = value > ask and value >= lowest_price and bool(policy.allows(1, lowest_price))
    return GainsLeft(remain, False, evidence)


def _above(limit: int, run: Run, agents: AgentColumns, holders: list[Holder]) -> GainsLeft:
    small = "one-for-one swap" if limit == 1 else f"swap of up to {counted(limit, 'unit')} a side"
    none = f"No {small} would help both of any two agents"
    if swap := smallest_swap(holders):
        seller, buyer = (run.names.of(int(agents.id[row])) for row in (swap.seller, swap.buyer))
        units, paid = map(amount, (swap.units, swap.paid), run.world.goods)
        larger = f"a larger one would: {units} from {seller} for {paid} from {buyer}"
        return GainsLeft(True, False, f"{none}, but {larger}.", too_large=True)
    if tries_every_swap(holders):
        return GainsLeft(False, False, "No swap of whole units would help both of any two agents.")
    return GainsLeft(None, False, f"{none}. They hold too much for every larger swap to be tried.")


def resource_in_sight(run: Run, frame: FrameColumns) -> str | None:
    """An example of an agent that can see something to collect."""
    agents, resources = frame.agents, frame.resources.take(frame.resources.quantity > 0)
    for row in range(len(agents) if len(resources) else 0):
        seen = resources.take(_in_sight(agents, row, resources.x, resources.y))
        if len(seen):
            at = int(np.argmin(abs(seen.x - agents.x[row]) + abs(seen.y - agents.y[row])))
            who = run.names.title(int(agents.id[row]))
            return (
                f"{who} at {place(agents.x[row], agents.y[row])} leaves "
                f"{seen.type[at]} at {place(seen.x[at], seen.y[at])} uncollected."
            )
    return None


def _in_sight(agents: AgentColumns, row: int, x: Floats, y: Floats) -> Mask:
    # An agent with no recorded sight sees everything.
    return np.asarray(~(abs(x - agents.x[row]) + abs(y - agents.y[row]) > agents.sight[row]))


def _both_gain(run: Run, agents: AgentColumns, buyer: int, sellers: Mask, where: str) -> str:
    pair = (
        f"{run.names.title(int(agents.id[buyer]))} and {run.names.of(int(agents.id[sellers][0]))}"
    )
    return f"{pair}, {where} of each other, could both gain from a trade."

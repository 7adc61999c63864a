"""Check whether the agents in a frame could still collect a resource or gain from a trade."""

from dataclasses import dataclass, replace

import numpy as np

from vmt_recorder.economics.market import Market, Policy
from vmt_recorder.economics.orders import SIDES
from vmt_recorder.economics.swaps import (
    MAX_TRADE_LIMIT,
    Consumer,
    acceptable_swaps,
    is_search_exhaustive,
    smallest_swap,
)
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.values import Floats, Mask
from vmt_recorder.run.reader import RunReader
from vmt_recorder.wording import format_number, format_position, format_quantity


@dataclass(frozen=True, slots=True)
class RemainingGains:
    """Whether any two agents could still gain from a trade, with a sentence of evidence.

    `remain` is None if that cannot be known. `in_sight` means that two such agents can see each
    other, `too_large` that only swaps above the trade limit would help, and `blocked` that a tax
    or price limit stops trade, or might.
    """

    remain: bool | None
    evidence: str
    in_sight: bool = False
    too_large: bool = False
    blocked: bool = False
    policy: Policy | None = None
    """The policy of the market that was searched."""


def gains_from_trade(run: RunReader, frame: FrameColumns) -> RemainingGains:
    """Look for gains from trade under the policy in force, and whether the policy prevents them."""
    markets = [market for market in run.markets if market.has_orders] or [run.market]
    found = [
        replace(_gains_in_market(market, run, frame), policy=market.policy_at(frame.step))
        for market in markets
    ]
    return max(found, key=lambda each: (bool(each.remain), not each.blocked, each.remain is None))


def _gains_in_market(market: Market, run: RunReader, frame: FrameColumns) -> RemainingGains:
    policy = market.policy_at(frame.step)
    is_divisible = policy.trade_limit is None and not market.has_orders
    if is_divisible and policy.tax:
        # Trades need not be in whole units, so swaps of whole units cannot measure the tax wedge.
        return RemainingGains(None, f"Trade is under {policy.description}.", blocked=True)
    if policy.monopoly:
        return RemainingGains(None, "A monopoly may choose to sell nothing.", blocked=True)
    if market.has_production:
        return RemainingGains(None, "What the agents hold depends on what they chose to make.")
    allowed = _gains_under_policy(policy, market, run, frame)
    if not policy.description or (allowed.remain and not allowed.too_large):
        return allowed
    free = _gains_under_policy(Policy(trade_limit=policy.trade_limit), market, run, frame)
    if free.remain is None:
        return replace(free, blocked=True)
    if free.remain and (is_divisible or not free.too_large):
        return RemainingGains(True, f"With no such policy: {free.evidence}", blocked=True)
    return free


def _gains_under_policy(
    policy: Policy, market: Market, run: RunReader, frame: FrameColumns
) -> RemainingGains:
    """Return whether any two agents could gain from a trade under a tax or price `policy`.

    If no swap within the policy's size limit helps, larger ones are tried with no policy.
    """
    if market.has_orders:
        values, costs = (market.orders(frame.agents, side).limits for side in SIDES)
        gains = _gains_from_reservation_prices(values, costs, policy)
        name = f"In the market for {market.good}: " if run.markets[1:] else ""
        # A limit that is a plain attribute may be that of an agent who has already traded.
        are_live = bool(gains.remain and market.demand_attribute)
        return replace(gains, evidence=name + gains.evidence, in_sight=are_live)
    agents, limit = frame.agents, min(policy.trade_limit or 1, MAX_TRADE_LIMIT)
    if len(agents) < 2:
        return RemainingGains(None, "There is nobody to trade with.")
    goods = run.world.goods
    consumers = [known for each in agents.records() if (known := Consumer.from_agent(each, goods))]
    if len(consumers) < len(agents):
        unknown = "Whether gains from trade remain is not known: the preferences are not recorded."
        return RemainingGains(None, unknown)
    buys, sells = acceptable_swaps(consumers, limit, policy)
    out_of_sight = None
    for buyer in np.flatnonzero((buys & sells.any(axis=0)).any(axis=1)).tolist():
        would_sell = (sells & buys[buyer]).any(axis=1)
        would_sell[buyer] = False
        if (seen := would_sell & _in_sight(agents, buyer, agents.x, agents.y)).any():
            return _gains_for_pair(run, agents, buyer, seen, in_sight=True)
        if out_of_sight is None and would_sell.any():
            out_of_sight = _gains_for_pair(run, agents, buyer, would_sell, in_sight=False)
    return out_of_sight or _gains_above_limit(limit, run, agents, consumers)


def _gains_from_reservation_prices(values: Floats, costs: Floats, policy: Policy) -> RemainingGains:
    """Report, with evidence, if the highest value can meet the lowest cost under `policy`."""
    if not (np.isfinite(values).any() and np.isfinite(costs).any()):
        return RemainingGains(None, "No limit is recorded for the buyers, or none for the sellers.")
    value, cost = float(np.nanmax(values)), float(np.nanmin(costs))
    highest, lowest = format_number(value), format_number(cost)
    evidence = f"The highest value is {highest}, and the lowest cost {lowest}."
    bid, ask = value - policy.buyers_tax, cost + policy.sellers_tax
    lowest_price = max(ask, policy.price_range[0])
    remain = bid > ask and bid >= lowest_price and bool(policy.allows(1, lowest_price))
    return RemainingGains(remain, evidence)


def _gains_above_limit(
    limit: int, run: RunReader, agents: AgentColumns, consumers: list[Consumer]
) -> RemainingGains:
    """Return whether a swap of more than `limit` units a side would help some two agents."""
    small = "one-for-one swap" if limit == 1 else f"swap of up to {limit:,} units a side"
    none = f"No {small} would help both of any two agents"
    if swap := smallest_swap(consumers):
        seller, buyer = map(run.names.mention, agents.id[[swap.seller, swap.buyer]].tolist())
        units, paid = map(format_quantity, (swap.units, swap.paid), run.world.goods)
        larger = f"a larger one would: {units} from {seller} for {paid} from {buyer}"
        return RemainingGains(True, f"{none}, but {larger}.", too_large=True)
    if is_search_exhaustive(consumers):
        return RemainingGains(False, "No swap of whole units would help both of any two agents.")
    return RemainingGains(None, f"{none}. They hold too much for every larger swap to be tried.")


def resource_in_sight(run: RunReader, frame: FrameColumns) -> str | None:
    """Describe one agent that can see a resource to collect, or return None if none can."""
    agents, resources = frame.agents, frame.resources.take(frame.resources.quantity > 0)
    for row in range(len(agents) if len(resources) else 0):
        seen = resources.take(_in_sight(agents, row, resources.x, resources.y))
        if len(seen):
            at = int(np.argmin(abs(seen.x - agents.x[row]) + abs(seen.y - agents.y[row])))
            agent = run.names.title(int(agents.id[row]))
            here = format_position(agents.x[row], agents.y[row])
            there = format_position(seen.x[at], seen.y[at])
            return f"{agent} at {here} leaves {seen.type[at]} at {there} uncollected."
    return None


def _in_sight(agents: AgentColumns, row: int, x: Floats, y: Floats) -> Mask:
    """Return a mask of the positions (`x`, `y`) that the agent in `row` can see."""
    # An agent with no recorded sight sees everything.
    return np.asarray(~(abs(x - agents.x[row]) + abs(y - agents.y[row]) > agents.sight[row]))


def _gains_for_pair(
    run: RunReader, agents: AgentColumns, buyer: int, sellers: Mask, *, in_sight: bool
) -> RemainingGains:
    """Return a result that says that `buyer` and the first of `sellers` could gain by trading."""
    buyer_id, seller_id = int(agents.id[buyer]), int(agents.id[sellers][0])
    pair = f"{run.names.title(buyer_id)} and {run.names.mention(seller_id)}"
    where = "within sight of each other" if in_sight else "out of sight of each other"
    return RemainingGains(True, f"{pair}, {where}, could both gain from a trade.", in_sight)

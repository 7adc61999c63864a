"""Remember the orders that trades filled, so that they stay on the supply and demand curves.

Many simulations drop an order once it is filled. The live orders alone are then mostly those that
could not trade, and their curves say nothing of the market's equilibrium.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from vmt_recorder.economics import SIDES, Market, Side
from vmt_recorder.model import AgentColumns, FrameColumns, TradeRecord
from vmt_recorder.run import RowLog

_TOLERANCE = 1e-9

_Limits = dict[tuple[Side, float], float]
"""The quantity of one agent's orders, by side and limit."""


class Sale(NamedTuple):
    """A trade in one market, by its buyer and its seller."""

    step: int
    buyer: int
    seller: int
    units: float
    price: float


class Fill(NamedTuple):
    """The filled part of an agent's orders at one limit, and the mean price that it traded at."""

    agent: int
    limit: float
    units: float
    price: float


class _FilledOrders(NamedTuple):
    """What had been filled of an agent's orders at a step, and what remained of them."""

    step: int
    filled: dict[tuple[Side, float], Fill]
    remaining: _Limits


def sales_in(market: Market, trades: Iterable[TradeRecord]) -> Iterator[Sale]:
    """Yield those of `trades` that are in a market and have a price."""
    for trade in trades:
        if (price := trade.price(market.goods)) is not None and abs(price) < np.inf:
            first_sells = trade.good_from_agent1 == market.good
            units = (trade.quantity_from_agent1 if first_sells else trade.quantity_from_agent2) or 0
            ids = trade.agent1_id, trade.agent2_id
            seller, buyer = ids if first_sells == (units > 0) else ids[::-1]
            yield Sale(trade.step, buyer, seller, abs(units), price)


def period_start(market: Market, step: int) -> int:
    """Return the first step of the trading period that holds `step`, or 1 without periods."""
    return step - (step - 1) % market.period if step and market.period else 1


class Fills:
    """A market's filled orders. Each counts until its agent has a new order, or its period ends."""

    def __init__(self, market: Market) -> None:
        self._market = market
        self._by_agent: dict[int, list[_FilledOrders]] = defaultdict(list)
        self.sales = RowLog(2)
        """The quantity and the price of every trade."""

    @property
    def has_any(self) -> bool:
        """Whether any order has been dropped on being filled."""
        return bool(self._by_agent)

    def add(self, before: FrameColumns | None, frame: FrameColumns) -> None:
        """Note what a frame's trades filled of the orders in the frame `before` it."""
        by_agent: dict[int, list[tuple[Side, Sale]]] = defaultdict(list)
        if not (sales := list(sales_in(self._market, frame.trades))):
            return
        self.sales.add(np.full(len(sales), frame.step), np.array([sale[3:] for sale in sales]))
        for sale in sales:
            by_agent[sale.buyer].append(("buy", sale))
            by_agent[sale.seller].append(("sell", sale))
        earlier = self._limits(before.agents, by_agent) if before else {}
        live = self._limits(frame.agents, by_agent)
        for agent, own in by_agent.items():
            remaining = earlier.get(agent, {})
            filled = dict(self._filled_at(agent, frame.step - 1, remaining, frame.step))
            for side, sale in own:
                _fill_orders(agent, side, sale, remaining, filled)
            # Orders that are still listed, or were replaced at once, need no remembering.
            if filled and _is_part_of(live.get(agent, {}), remaining):
                self._by_agent[agent].append(_FilledOrders(frame.step, filled, remaining))
            elif agent in self._by_agent and self._by_agent[agent][-1].filled:
                self._by_agent[agent].append(_FilledOrders(frame.step, {}, {}))

    def at(self, frame: FrameColumns) -> dict[Side, list[Fill]]:
        """Return, for each side, the filled orders that count at a frame."""
        live = self._limits(frame.agents, self._by_agent)
        found: dict[Side, list[Fill]] = {side: [] for side in SIDES}
        for agent in filter(self._by_agent.__contains__, frame.agents.id.tolist()):
            filled = self._filled_at(agent, frame.step, live.get(agent, {}), frame.step)
            for (side, _), fill in filled.items():
                found[side].append(fill)
        return found

    def _filled_at(
        self, agent: int, step: int, live: _Limits, step_in_period: int
    ) -> dict[tuple[Side, float], Fill]:
        """Return an agent's fills up to `step`, unless its `live` orders or the period are new."""
        history = self._by_agent.get(agent, [])
        if not (index := bisect_right(history, step, key=attrgetter("step"))):
            return {}
        latest = history[index - 1]
        is_current = latest.step >= period_start(self._market, step_in_period)
        return latest.filled if is_current and _is_part_of(live, latest.remaining) else {}

    def _limits(self, agents: AgentColumns, wanted: Iterable[int]) -> dict[int, _Limits]:
        """Return the live orders that have a limit, for those of the `wanted` agents with any."""
        found: dict[int, _Limits] = defaultdict(dict)
        ids = set(wanted)
        for side in SIDES:
            orders = self._market.orders(agents, side)
            columns = orders.ids, orders.limits, orders.quantities
            for agent, limit, units in zip(*(each.tolist() for each in columns), strict=True):
                if agent in ids and not math.isnan(limit):
                    found[agent][side, limit] = found[agent].get((side, limit), 0) + units
        return found


def _fill_orders(
    agent: int, side: Side, sale: Sale, remaining: _Limits, filled: dict[tuple[Side, float], Fill]
) -> None:
    """Move a sale's units from an agent's `remaining` orders to `filled`, the keenest first."""
    units = sale.units
    for key in sorted((key for key in remaining if key[0] == side), reverse=side == "buy"):
        if (taken := min(units, remaining[key])) > _TOLERANCE:
            _, _, earlier, price = filled.get(key, (agent, 0, 0, 0))
            mean = (earlier * price + taken * sale.price) / (earlier + taken)
            filled[key] = Fill(agent, key[1], earlier + taken, mean)
            remaining[key] -= taken
            units -= taken


def _is_part_of(live: _Limits, remaining: _Limits) -> bool:
    """Return whether `live` holds no order beyond those `remaining`."""
    return all(units <= remaining.get(key, 0) + _TOLERANCE for key, units in live.items())

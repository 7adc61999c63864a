"""Demand, supply and their equilibrium. A price is what the buyer pays for one of the first good.

A curve is an array of (quantity, price) rows that starts at the price axis.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np

from vmt_recorder.model.preferences import Preference
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.run.policy import Policy

_SEARCHED = (1e-5, 1e5)
_NARROWINGS = 7
_PRICES_AT_ONCE = 24
_CURVE_POINTS = 240
_DUST = 1e-9


class Equilibrium(NamedTuple):
    """Any price from `low` to `high` will do. `excess` is a shortage or, below zero, a glut."""

    quantity: float
    low: float
    high: float
    excess: float = 0

    @property
    def price(self) -> float:
        return (self.low + self.high) / 2


class Market(Protocol):
    def quantities(self, price: float, tax: float) -> tuple[float, float]:
        """What is demanded at a price, and what is supplied at that price less the tax."""
        ...

    def clearing(self, tax: float) -> Equilibrium | None:
        """None if no price clears the market."""
        ...


def equilibrium(market: Market, policy: Policy) -> Equilibrium | None:
    """Where a ceiling or a floor binds, the price stays there and the short side decides."""
    if (free := market.clearing(policy.tax)) is None:
        return None
    floor, ceiling = policy.floor or 0, math.inf if policy.ceiling is None else policy.ceiling
    if free.low <= ceiling and free.high >= floor:
        return free._replace(low=max(free.low, floor), high=min(free.high, ceiling))
    price = ceiling if free.low > ceiling else floor
    demand, supply = market.quantities(price, policy.tax)
    return Equilibrium(min(demand, supply), price, price, demand - supply)


@dataclass(frozen=True, slots=True, eq=False)
class Side:
    """The buyers or the sellers of an auction, the keenest first, each with its value or cost."""

    ids: Ints
    worths: Floats

    def curve(self, end: float) -> Floats:
        """A step for each trader, after which it runs to the price `end`."""
        quantities = np.arange(len(self.ids) + 1).repeat(2)[1:]
        return np.column_stack((quantities, np.r_[self.worths.repeat(2), end]))


@dataclass(frozen=True, slots=True, eq=False)
class AuctionMarket:
    """Each trader wants one unit. One that would just break even is counted as willing."""

    buyers: Side
    sellers: Side

    def quantities(self, price: float, tax: float) -> tuple[float, float]:
        buying, selling = self.buyers.worths >= price, self.sellers.worths + tax <= price + _DUST
        return float(buying.sum()), float(selling.sum())

    def clearing(self, tax: float) -> Equilibrium:
        values, costs = self.buyers.worths, self.sellers.worths + tax
        both = min(len(values), len(costs))
        units = int((values[:both] >= costs[:both] - _DUST).sum())
        last_in = slice(max(units - 1, 0), units)
        low = max([0, *costs[last_in], *values[units : units + 1]])
        high = min([*values[last_in], *costs[units : units + 1]])
        return Equilibrium(units, float(low), float(max(high, low)))


@dataclass(frozen=True, slots=True, eq=False)
class ExchangeMarket:
    """Agents who may buy or sell any amount. Each of `tastes` is one family, in arrays."""

    tastes: Sequence[tuple[Preference, Floats, Floats]]

    @classmethod
    def of(cls, *holders: tuple[Preference, tuple[float, float]]) -> Self:
        return cls([(taste, np.array(held[:1]), np.array(held[1:])) for taste, held in holders])

    def quantities(self, price: float, tax: float) -> tuple[float, float]:
        demand, supply = self._schedules(np.array([price]), tax)
        return float(demand[0]), float(supply[0])

    def clearing(self, tax: float) -> Equilibrium | None:
        slack = _DUST * sum(float(first.sum()) for _, first, _ in self.tastes)
        low, high = self._crossing(tax, slack, 1), self._crossing(tax, slack, -1)
        if low is None or high is None:
            return None
        low, high = sorted((low, high))
        # Where demand jumps past supply, the short side decides, just below or just above.
        return Equilibrium(max(min(self.quantities(p, tax)) for p in (low, high)), low, high)

    def curves(self, top: float, *through: float) -> tuple[Floats, Floats]:
        """Demand from the price `top` down, and supply up to it, both exact at `through`."""
        near = [price * (1 + side * 1e-6) for price in through for side in (-1, 0, 1)]
        prices = np.unique(
            np.r_[np.linspace(0, top, _CURVE_POINTS)[1:], near].clip(top * 1e-6, top)
        )
        demand, supply = (np.column_stack((each, prices)) for each in self._schedules(prices, 0))
        return demand[::-1], supply

    def _crossing(self, tax: float, slack: float, way: int) -> float | None:
        """Going up, the last price with a shortage; going down, the last with a glut."""
        start, end = _SEARCHED[::way]
        for _ in range(_NARROWINGS):
            prices = np.geomspace(start, end, _PRICES_AT_ONCE)
            demand, supply = self._schedules(prices, tax)
            if not (crossed := int(np.argmax(way * (demand - supply) <= slack))):
                return None
            start, end = prices[crossed - 1], prices[crossed]
        return float(start)

    def _schedules(self, prices: Floats, tax: float) -> tuple[Floats, Floats]:
        demand, supply = np.zeros((2, len(prices)))
        paid, kept = prices[:, None], np.maximum(prices - tax, _DUST)[:, None]
        for taste, first, second in self.tastes:
            bought = taste.demand(first, second, paid) - first
            sold = first - taste.demand(first, second, kept) if tax else -bought
            if tax < 0:
                # A subsidy can make both pay, and an agent does whichever pays more.
                buying = taste.utility(first + bought, (second - bought * paid).clip(0))
                buys = buying >= taste.utility(first - sold, second + sold * kept)
                both = (bought > 0) & (sold > 0)
                bought, sold = bought * ~(both & ~buys), sold * ~(both & buys)
            demand += np.maximum(bought, 0).sum(axis=1)
            supply += np.maximum(sold, 0).sum(axis=1) * (prices > tax)
        return demand, supply

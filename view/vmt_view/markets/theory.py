"""Demand, supply and their equilibrium. A price is what a buyer pays for a unit of the good.

A curve is an array of (quantity, price) rows that starts at the price axis.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vmt_recorder.economics import Policy, Preference
from vmt_recorder.model import Floats, Ints

_PRICE_SEARCH_RANGE = (1e-5, 1e5)
_SEARCH_ROUNDS = 7
_PRICES_PER_ROUND = 24
_CURVE_POINTS = 240
_TOLERANCE = 1e-9


class Equilibrium(NamedTuple):
    """The quantity traded and the range of equilibrium prices, from `low` to `high`.

    `excess` is excess demand: a shortage if positive, and a glut if negative.
    """

    quantity: float
    low: float
    high: float
    excess: float = 0

    @property
    def price(self) -> float:
        """The middle of the range of equilibrium prices."""
        return (self.low + self.high) / 2


@dataclass(frozen=True, slots=True, eq=False)
class Traders:
    """An auction's buyers or sellers with their reservation `prices`, keenest first."""

    ids: Ints
    prices: Floats

    def curve(self, end: float) -> Floats:
        """Return the step curve, with one step for each trader, ending at the price `end`."""
        quantities = np.arange(len(self.ids) + 1).repeat(2)[1:]
        return np.column_stack((quantities, np.r_[self.prices.repeat(2), end]))


@dataclass(frozen=True, slots=True, eq=False)
class AuctionBook:
    """Buyers and sellers of one unit each. A trader who would just break even counts as willing."""

    buyers: Traders
    sellers: Traders

    def quantities(self, price: float, tax: float) -> tuple[float, float]:
        """Return the quantity demanded at `price`, and that supplied at `price` less the tax."""
        selling = self.sellers.prices + tax <= price + _TOLERANCE
        return float((self.buyers.prices >= price).sum()), float(selling.sum())

    def clearing(self, tax: float) -> Equilibrium:
        """Return the quantity and the range of prices at which supply meets demand, under a tax."""
        values, costs = self.buyers.prices, self.sellers.prices + tax
        both = min(len(values), len(costs))
        units = int((values[:both] >= costs[:both] - _TOLERANCE).sum())
        last_in = slice(max(units - 1, 0), units)
        low = max([0, *costs[last_in], *values[units : units + 1]])
        high = min([*values[last_in], *costs[units : units + 1]])
        return Equilibrium(units, float(low), float(max(high, low)))


@dataclass(frozen=True, slots=True, eq=False)
class ExchangeEconomy:
    """Agents who may buy or sell any amount of a good at a price.

    Each of `families` is a vectorised preference, with arrays of the first and second holdings.
    """

    families: Sequence[tuple[Preference, Floats, Floats]]

    def quantities(self, price: float, tax: float) -> tuple[float, float]:
        """Return the quantity demanded at `price`, and that supplied at `price` less the tax."""
        demand, supply = self._schedules(np.array([price]), tax)
        return float(demand[0]), float(supply[0])

    def clearing(self, tax: float) -> Equilibrium | None:
        """Return the equilibrium under a tax, or None if no price clears the market."""
        slack = _TOLERANCE * sum(float(first.sum()) for _, first, _ in self.families)
        low, high = self._find_crossing(tax, slack, 1), self._find_crossing(tax, slack, -1)
        if low is None or high is None:
            return None
        low, high = sorted((low, high))
        # Where demand jumps past supply, take the larger quantity traded on either side.
        return Equilibrium(max(min(self.quantities(p, tax)) for p in (low, high)), low, high)

    def curves(self, top: float, *through: float) -> tuple[Floats, Floats]:
        """Return the demand and supply curves up to price `top`, exact at the prices `through`."""
        near = [price * (1 + side * 1e-6) for price in through for side in (-1, 0, 1)]
        spaced = np.linspace(0, top, _CURVE_POINTS)[1:]
        prices = np.unique(np.r_[spaced, near].clip(top * 1e-6, top))
        demand, supply = (np.column_stack((each, prices)) for each in self._schedules(prices, 0))
        return demand[::-1], supply

    def _find_crossing(self, tax: float, slack: float, direction: int) -> float | None:
        """Find the highest price with a shortage (`direction` 1) or lowest with a glut (−1)."""
        start, end = _PRICE_SEARCH_RANGE[::direction]
        for _ in range(_SEARCH_ROUNDS):
            prices = np.geomspace(start, end, _PRICES_PER_ROUND)
            demand, supply = self._schedules(prices, tax)
            if not (crossed := int(np.argmax(direction * (demand - supply) <= slack))):
                return None
            start, end = prices[crossed - 1], prices[crossed]
        return float(start)

    def _schedules(self, prices: Floats, tax: float) -> tuple[Floats, Floats]:
        """Return the total quantities demanded and supplied at each of `prices`, under a tax."""
        demand, supply = np.zeros((2, len(prices)))
        paid, kept = prices[:, None], np.maximum(prices - tax, _TOLERANCE)[:, None]
        for preference, first, second in self.families:
            bought = preference.demand(first, second, paid) - first
            sold = first - preference.demand(first, second, kept) if tax else -bought
            if tax < 0:
                # A subsidy can make both pay, and an agent does whichever pays more.
                buying = preference.utility(first + bought, (second - bought * paid).clip(0))
                buys = buying >= preference.utility(first - sold, second + sold * kept)
                both = (bought > 0) & (sold > 0)
                bought, sold = bought * ~(both & ~buys), sold * ~(both & buys)
            demand += np.maximum(bought, 0).sum(axis=1)
            supply += np.maximum(sold, 0).sum(axis=1) * (prices > tax)
        return demand, supply


@lru_cache(maxsize=8)
def equilibrium(market: AuctionBook | ExchangeEconomy, policy: Policy) -> Equilibrium | None:
    """Return the equilibrium under a policy. At a binding limit, the short side sets quantity."""
    if (free := market.clearing(policy.tax)) is None:
        return None
    floor, ceiling = policy.floor or 0, math.inf if policy.ceiling is None else policy.ceiling
    if free.low <= ceiling and free.high >= floor:
        return free._replace(low=max(free.low, floor), high=min(free.high, ceiling))
    price = ceiling if free.low > ceiling else floor
    demand, supply = market.quantities(price, policy.tax)
    return Equilibrium(min(demand, supply), price, price, demand - supply)

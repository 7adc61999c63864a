"""Demand, supply and their equilibrium. A price is what a buyer pays for a unit of the good.

A curve is an array of (quantity, price) rows that starts at the price axis.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from vmt_recorder.economics import Policy, Preference, Side
from vmt_recorder.model import Floats, Ints, Mask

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

    @property
    def is_one_price(self) -> bool:
        """Whether the range of prices is within 1%."""
        return self.high - self.low <= 0.01 * abs(self.low)


@dataclass(frozen=True, slots=True, eq=False)
class Traders:
    """The orders on one side of an auction, the keenest first: whose, at what price, how many."""

    ids: Ints
    prices: Floats
    units: Floats
    filled_at: Floats
    """The price at which each order traded, or NaN unless it is known to be filled."""

    @classmethod
    def keenest_first(cls, side: Side, ids: Ints, prices: Floats, *others: Floats) -> Self:
        """Sort the columns of some orders by price, leaving out those that have none."""
        rows = np.flatnonzero(~np.isnan(prices))
        rows = rows[np.lexsort((ids[rows], -prices[rows] if side == "buy" else prices[rows]))]
        return cls(ids[rows], prices[rows], *(column[rows] for column in others))

    @property
    def ends(self) -> Floats:
        """The quantity at the right-hand end of each order's step."""
        return self.units.cumsum()

    @property
    def total(self) -> float:
        return float(self.units.sum())

    @property
    def is_filled(self) -> Mask:
        return ~np.isnan(self.filled_at)

    def curve(self, end: float) -> Floats:
        """Return the step curve, with one step for each order, ending at the price `end`."""
        points = np.column_stack((np.r_[0, self.ends.repeat(2)], np.r_[self.prices.repeat(2), end]))
        return points if len(self.ids) else points[:0]

    def price_at(self, quantity: float) -> Floats:
        """Return the price of the step at `quantity`, as an array that is empty off the curve."""
        row = int(np.searchsorted(self.ends, quantity))
        return self.prices[row : row + 1] if quantity > 0 else self.prices[:0]

    def worth(self, quantity: float) -> float:
        """Return the area under the curve up to `quantity`."""
        return float(self.prices @ np.clip(quantity - (self.ends - self.units), 0, self.units))


@dataclass(frozen=True, slots=True, eq=False)
class AuctionBook:
    """Orders to buy and to sell. A trader who would just break even counts as willing."""

    buyers: Traders
    sellers: Traders

    def __bool__(self) -> bool:
        return bool(len(self.buyers.ids) or len(self.sellers.ids))

    @property
    def trader_count(self) -> int:
        return len(np.union1d(self.buyers.ids, self.sellers.ids))

    def curves(self, bottom: float, top: float) -> tuple[Floats, Floats]:
        """Return the demand curve, down to the price `bottom`, and the supply curve up to `top`."""
        return self.buyers.curve(bottom), self.sellers.curve(top)

    def corners(self) -> Floats:
        """Return points of quantity and price that span both curves."""
        sides = [side for side in (self.buyers, self.sellers) if len(side.ids)]
        return np.array([(s.total, s.prices[row]) for s in sides for row in (0, -1)]).reshape(-1, 2)

    def surplus(self, quantity: float) -> float:
        """Return the gains from trade if the keenest on each side trade `quantity`."""
        return self.buyers.worth(quantity) - self.sellers.worth(quantity)

    def quantities(self, price: float, tax: float) -> tuple[float, float]:
        """Return the quantity demanded at `price`, and that supplied at `price` less the tax."""
        buying = self.buyers.prices >= price
        selling = self.sellers.prices + tax <= price + _TOLERANCE
        return float(self.buyers.units[buying].sum()), float(self.sellers.units[selling].sum())

    def clearing(self, tax: float) -> Equilibrium | None:
        """Return the quantity and the range of prices at which supply meets demand, under a tax.

        Return None if one side has no orders.
        """
        buyers, sellers = self.buyers, self.sellers
        if not (len(buyers.ids) and len(sellers.ids)):
            return None
        willing = np.searchsorted(sellers.prices + tax, buyers.prices + _TOLERANCE, side="right")
        units = float(np.minimum(buyers.ends, np.r_[0, sellers.ends][willing]).max())
        slack = _TOLERANCE * max(buyers.total, sellers.total)
        last_in, first_out = units - slack, units + slack
        # A subsidy takes the price below zero only in a market that has such limits.
        lowest = 0 if min(buyers.prices[-1], sellers.prices[0]) >= 0 else -math.inf
        low = max([lowest, *sellers.price_at(last_in) + tax, *buyers.price_at(first_out)])
        high = min([*buyers.price_at(last_in), *sellers.price_at(first_out) + tax])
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
    floor, ceiling = policy.price_range
    if free.low <= ceiling and free.high >= floor:
        return free._replace(low=max(free.low, floor), high=min(free.high, ceiling))
    price = ceiling if free.low > ceiling else floor
    demand, supply = market.quantities(price, policy.tax)
    return Equilibrium(min(demand, supply), price, price, demand - supply)

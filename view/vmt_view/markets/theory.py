"""Demand, supply and their equilibrium. A price is what a buyer hands to a seller for a unit.

A curve is an array of (quantity, price) rows that starts at the price axis.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self, cast

import numpy as np

from vmt_recorder.economics import Policy, Preference, Side
from vmt_recorder.model import Floats, Ints, Mask

_LOWEST_PRICE, _HIGHEST_PRICE = 1e-5, 1e5
_SCANNED_PRICES = 24
_REFINED_BITS = 30
_FEW_AGENTS = 100
_CURVE_POINTS = 240
_TOLERANCE = 1e-9


class Equilibrium(NamedTuple):
    """The quantity traded and the range of equilibrium prices, from `low` to `high`.

    `excess` is excess demand: a shortage if positive, and a glut if negative. `quantity` is
    what buyers at home take, of which `imports` come from abroad. Negative imports are exports.
    """

    quantity: float
    low: float
    high: float
    excess: float = 0
    imports: float = 0

    @property
    def supplied(self) -> float:
        """The quantity that sellers at home sell."""
        return self.quantity - self.imports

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

    def surplus(self, outcome: Equilibrium, policy: Policy) -> float:
        """Return society's gains from an outcome, if those who trade are the keenest."""
        others = (
            policy.external_cost * outcome.quantity + (policy.world_price or 0) * outcome.imports
        )
        return self.buyers.worth(outcome.quantity) - self.sellers.worth(outcome.supplied) - others

    def shifted(self, values: float = 0, costs: float = 0) -> Self:
        """Return the book with these amounts added to every value and to every cost."""
        buyers = replace(self.buyers, prices=self.buyers.prices + values)
        return type(self)(buyers, replace(self.sellers, prices=self.sellers.prices + costs))

    def quantities(self, price: float, tax: float) -> tuple[float, float]:
        """Return the quantity demanded at `price`, and that supplied at `price` less the tax."""
        buying = self.buyers.prices >= price - _TOLERANCE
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


class Family(NamedTuple):
    """The agents that share a utility family. Each array has one row for each of them."""

    preference: Preference
    first: Floats
    second: Floats
    economy: Ints
    """The index of each agent's economy, in ascending order."""


class ExchangeEconomies:
    """A number of separate economies whose agents may buy or sell any amount of a good at a price.

    Solving many at once is much quicker than solving each in turn.
    """

    def __init__(self, families: Sequence[Family], count: int) -> None:
        self.families, self.count = [each for each in families if len(each.economy)], count
        self._groups = [np.unique(each.economy, return_index=True) for each in self.families]

    def only(self, index: int) -> "ExchangeEconomies":
        """Return one of the economies by itself."""
        families = []
        for preference, first, second, economy in self.families:
            rows = slice(*economy.searchsorted([index, index + 1]))
            values = preference.alpha, preference.beta, preference.rho, preference.epsilon
            own = Preference(preference.family, *(cast(Any, each)[rows] for each in values))
            families.append(Family(own, first[rows], second[rows], economy[rows] - index))
        return ExchangeEconomies(families, 1)

    @cached_property
    def free_clearings(self) -> Floats:
        """The result of `clearings` with no tax."""
        return self.clearings(0)

    def clearings(self, tax: float) -> Floats:
        """Return rows of the quantity, and the lowest and highest price that clear each market.

        A row is NaN if no price does.
        """
        prices = np.sort(self._find_crossings(tax), axis=1)
        # Where demand jumps past supply, take the larger quantity traded on either side.
        quantity = np.minimum(*self.schedules(prices, tax)).max(axis=1, keepdims=True)
        return np.where(np.isnan(prices[:, 1:]), np.nan, np.hstack((quantity, prices)))

    def schedules(self, prices: Floats, tax: float) -> tuple[Floats, Floats]:
        """Return the quantities demanded and supplied under a tax, given each economy's prices."""
        demand, supply = np.zeros((2, *prices.shape))
        for (preference, first, second, economy), (present, starts) in zip(
            self.families, self._groups, strict=True
        ):
            paid = prices if self.count == 1 else prices[economy]
            bought = preference.demand(first, second, paid) - first
            kept = np.maximum(paid - tax, _TOLERANCE)
            sold = first - preference.demand(first, second, kept) if tax else -bought
            if tax < 0:
                # A subsidy can make both pay, and an agent does whichever pays more.
                buying = preference.utility(first + bought, (second - bought * paid).clip(0))
                buys = buying >= preference.utility(first - sold, second + sold * kept)
                both = (bought > 0) & (sold > 0)
                bought, sold = bought * ~(both & ~buys), sold * ~(both & buys)
            demand[present] += np.add.reduceat(np.maximum(bought, 0), starts)
            supply[present] += np.add.reduceat(np.maximum(sold, 0), starts)
        return demand, supply * (prices > tax)

    def _find_crossings(self, tax: float) -> Floats:
        """Return each economy's highest price with a shortage, and its lowest with a glut."""
        held = (np.bincount(f.economy, f.first[:, 0], self.count) for f in self.families)
        slack = _TOLERANCE * sum(held, np.zeros(self.count))[:, None, None]
        # The first search goes up from the lowest price, and the second down from the highest.
        signs, origins = np.array([[1], [-1]]), np.array([[_LOWEST_PRICE], [_HIGHEST_PRICE]])
        log_gap = signs * math.log(_HIGHEST_PRICE / _LOWEST_PRICE) / (_SCANNED_PRICES - 1)

        def count_uncrossed(places: Floats) -> Ints:
            prices = origins * np.exp(log_gap * places)
            demand, supply = self.schedules(prices.reshape(self.count, -1), tax)
            is_short = signs * (demand - supply).reshape(prices.shape) > slack
            return np.asarray(np.logical_and.accumulate(is_short, axis=2).sum(2, keepdims=True))

        scanned = count_uncrossed(np.zeros((self.count, 2, 1)) + np.arange(_SCANNED_PRICES))
        places = np.where(scanned % _SCANNED_PRICES, scanned - 1, np.nan)
        # With few agents NumPy's calls cost more than its arithmetic, so each tries more prices.
        bits = 5 if sum(len(each.economy) for each in self.families) <= _FEW_AGENTS else 1
        for width in 0.5 ** np.arange(bits, _REFINED_BITS + 1, bits):
            places += width * count_uncrossed(places + width * np.arange(1, 2**bits))
        return np.asarray(origins * np.exp(log_gap * places))[:, :, 0]


@dataclass(frozen=True, eq=False)
class ExchangeEconomy:
    """The economy with this `index` among several that are solved together."""

    economies: ExchangeEconomies
    index: int

    def quantities(self, price: float, tax: float) -> tuple[float, float]:
        """Return the quantity demanded at `price`, and that supplied at `price` less the tax."""
        demand, supply = self._alone.schedules(np.array([[price]]), tax)
        return demand.item(), supply.item()

    def clearing(self, tax: float) -> Equilibrium | None:
        """Return the equilibrium under a tax, or None if no price clears the market."""
        row = self._alone.clearings(tax)[0] if tax else self.economies.free_clearings[self.index]
        return None if math.isnan(row[0]) else Equilibrium(*row.tolist())

    def curves(self, top: float, *through: float) -> tuple[Floats, Floats]:
        """Return the demand and supply curves up to price `top`, exact at the prices `through`."""
        near = [price * (1 + side * 1e-6) for price in through for side in (-1, 0, 1)]
        spaced = np.arange(1, _CURVE_POINTS) * (top / (_CURVE_POINTS - 1))
        prices = np.unique(np.concatenate((spaced, near)).clip(top * 1e-6, top))
        quantities = self._alone.schedules(prices[None], 0)
        demand, supply = (np.column_stack((each[0], prices)) for each in quantities)
        return demand[::-1], supply

    @cached_property
    def _alone(self) -> ExchangeEconomies:
        return self.economies.only(self.index)


@lru_cache(maxsize=16)
def equilibrium(market: AuctionBook | ExchangeEconomy, policy: Policy) -> Equilibrium | None:
    """Return the equilibrium under a policy. At a binding limit, the short side sets quantity."""
    if isinstance(market, AuctionBook):
        market = market.shifted(values=-policy.buyers_tax)
    elif policy.buyers_tax or policy.monopoly or policy.world_price is not None:
        return None
    if (free := market.clearing(policy.sellers_tax)) is None:
        return None
    if isinstance(market, AuctionBook) and policy.monopoly:
        return _monopoly_outcome(market, policy)
    floor, ceiling = policy.price_range
    for price, sign in ((ceiling, 1), (floor, -1)) if policy.world_price is not None else ():
        demand, supply = market.quantities(price, policy.sellers_tax)
        if sign * (demand - supply) > 0:
            return Equilibrium(demand, price, price, imports=demand - supply)
    if free.low <= ceiling and free.high >= floor:
        return free._replace(low=max(free.low, floor), high=min(free.high, ceiling))
    price = ceiling if free.low > ceiling else floor
    demand, supply = market.quantities(price, policy.sellers_tax)
    return Equilibrium(min(demand, supply), price, price, demand - supply)


def social_optimum(book: AuctionBook, policy: Policy) -> Equilibrium | None:
    """Return the best outcome for society: under free trade, with the external cost counted."""
    return equilibrium(
        book.shifted(costs=policy.external_cost), Policy(world_price=policy.world_price)
    )


def _monopoly_outcome(book: AuctionBook, policy: Policy) -> Equilibrium:
    """Return the price with the greatest profit, and of equally good ones that with most sales."""
    buyers, sellers, (floor, ceiling) = book.buyers, book.sellers, policy.price_range
    prices, costs = buyers.prices.clip(floor, ceiling), sellers.prices + policy.sellers_tax
    demand = np.r_[0, buyers.ends][np.searchsorted(-buyers.prices, _TOLERANCE - prices, "right")]
    supply = np.r_[0, sellers.ends][np.searchsorted(costs, prices + _TOLERANCE, "right")]
    units = np.minimum(demand, supply)
    spent = np.interp(units, np.r_[0, sellers.ends], np.r_[0, (costs * sellers.units).cumsum()])
    best = np.lexsort((units, (units * prices - spent).round(6)))[-1]
    price = float(prices[best])
    shortage = demand[best] - units[best] if price == ceiling else 0
    return Equilibrium(float(units[best]), price, price, float(shortage))

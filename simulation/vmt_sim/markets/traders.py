"""The buyers and sellers of a double auction, and their strategies for choosing a quote."""

import math
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

from vmt_sim.markets.marketplace import MARKET_X_RANGE, side_cells
from vmt_sim.scenario.changes import EconomySettings
from vmt_sim.scenario.model import Auction, Scenario
from vmt_sim.world.agent import BaseAgent
from vmt_sim.world.grid import Cell
from vmt_sim.world.random_draws import RandomSource

CONCESSION_RATE = 0.004
"""The fraction of the price that a learning trader concedes, times its quotes so far today."""
MAX_CONCESSION = 0.06
MARKUP_AFTER_TRADE = 0.02

_HOME_X_RANGE = (0.0, 0.125)
_STALL_X_RANGE = (MARKET_X_RANGE[0], 0.42)
_SERIALIZED_KEYS = {
    "base_reservation_price": "unshifted_worth",
    "reservation_price": "worth",
    "next_quote": "aim",
}


class DailyTrade(NamedTuple):
    """A trader's one trade of the day. `price` is the price that the buyer paid."""

    step: int
    price: float
    tax: float
    surplus: float
    at_own_quote: bool


@dataclass(slots=True, eq=False, kw_only=True)
class Trader(BaseAgent):
    """A buyer or seller in a double auction. `utility` is its total surplus over all days."""

    stall: Cell
    """The cell where the trader stands in the market place."""
    base_reservation_price: float
    reservation_price: float = 0
    """A buyer's value or a seller's cost: the base price, plus any shift in the settings."""
    next_quote: float | None = None
    """The price that a learning trader intends to quote next."""
    quote: float | None = None
    quotes_today: int = 0
    deal: DailyTrade | None = None

    @property
    def is_buyer(self) -> bool:
        return self.kind == "buyers"

    @property
    def opposite_side(self) -> str:
        """The group that this trader trades with: "sellers" for a buyer, and otherwise "buyers"."""
        return "sellers" if self.kind == "buyers" else "buyers"

    def serialize(self) -> dict[str, Any]:
        """Return all of the trader's state that can affect later steps, as plain data."""
        state = {_SERIALIZED_KEYS.get(name, name): value for name, value in asdict(self).items()}
        del state["last_decision"]
        return state | {"stall": list(self.stall), "deal": self.deal and list(self.deal)}


def round_money(amount: float) -> float:
    """Round an amount of money to nine decimals, to remove floating-point error."""
    return round(amount, 9)


def create_traders(scenario: Scenario, auction: Auction) -> list[Trader]:
    """Create the buyers, then the sellers. High values and low costs stand nearest the middle."""
    traders: list[Trader] = []
    size = scenario.width, scenario.height
    for kind, prices in (("buyers", auction.values), ("sellers", auction.costs)):
        is_buyer = kind == "buyers"
        homes = side_cells(len(prices), _HOME_X_RANGE, size, left=is_buyer)
        stalls = side_cells(len(prices), _STALL_X_RANGE, size, left=is_buyer)
        by_priority = sorted(range(len(prices)), key=prices.__getitem__, reverse=is_buyer)
        places = dict(zip(by_priority, zip(homes, stalls, strict=True), strict=True))
        for index, price in enumerate(prices):
            (x, y), stall = places[index]
            trader = Trader(
                id=len(traders),
                kind=kind,
                x=x,
                y=y,
                home_x=x,
                home_y=y,
                stall=stall,
                base_reservation_price=price,
                carrying_inventory=dict.fromkeys(scenario.goods, 0),
            )
            traders.append(trader)
    return traders


@dataclass(frozen=True, slots=True)
class QuotingRules:
    """The traders' strategy, the tax and price limits, and the range in which traders quote."""

    strategy: str
    tax: float
    floor: float
    ceiling: float
    low: float
    high: float

    @classmethod
    def from_settings(cls, strategy: str, settings: EconomySettings, traders: list[Trader]) -> Self:
        tax, ceiling = settings.tax or 0, settings.price_ceiling
        lowest_cost = min(each.reservation_price for each in traders if not each.is_buyer)
        highest_value = max(each.reservation_price for each in traders if each.is_buyer)
        low, high = sorted((max(lowest_cost + tax, 0), highest_value))
        margin = (high - low or high or 1) / 10
        limits = settings.price_floor or 0, math.inf if ceiling is None else ceiling
        return cls(strategy, tax, *limits, max(low - margin, 0), high + margin)

    def break_even_price(self, trader: Trader) -> float:
        """Return the price at which a trader's surplus is zero, allowing for the tax."""
        price = trader.reservation_price
        return price if trader.is_buyer else round_money(price + self.tax)

    def quote_range(self, trader: Trader) -> tuple[float, float]:
        """Return a trader's lowest and highest allowed quote; lowest > highest if priced out."""
        is_unconstrained = self.strategy == "unconstrained"
        if trader.is_buyer:
            max_bid = self.high if is_unconstrained else trader.reservation_price
            return self.floor, min(self.ceiling, max_bid)
        min_ask = self.tax if is_unconstrained else self.break_even_price(trader)
        return max(self.floor, min_ask), self.ceiling

    def quote(self, trader: Trader, rng: RandomSource) -> float | None:
        """Return a trader's next bid or ask, or None if the price limits exclude the trader."""
        lowest, highest = self.quote_range(trader)
        if lowest > highest:
            return None

        def clamp(price: float) -> float:
            return min(max(price, lowest), highest)

        if self.strategy != "learning" or trader.next_quote is None:
            low, high = clamp(self.low), clamp(self.high)
            price = low + rng.random() * (high - low)
        else:
            price = clamp(min(max(trader.next_quote, self.low), self.high))
        if self.strategy == "learning":
            trader.quotes_today += 1
            share = min(CONCESSION_RATE * trader.quotes_today, MAX_CONCESSION)
            trader.next_quote = self._concede(trader, price, share)
        return clamp(round(price, 2 - math.floor(math.log10(self.high - self.low))))

    def learn_from_trade(self, trader: Trader, price: float) -> None:
        """Make a learning trader aim for a slightly better price than the one it just got."""
        if self.strategy == "learning":
            trader.next_quote = self._concede(trader, price, -MARKUP_AFTER_TRADE)

    def _concede(self, trader: Trader, price: float, share: float) -> float:
        """Return `price` raised for a buyer, or lowered for a seller, by about `share` of it."""
        span = self.high - self.low
        return price + share * min(max(price, span / 10), span / 2) * (1 if trader.is_buyer else -1)

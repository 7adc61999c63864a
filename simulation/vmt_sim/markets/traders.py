"""The buyers and sellers of a double auction, and the three ways in which they choose a quote."""

import math
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

from vmt_sim.markets.marketplace import MARKET_X, Cell, side_places
from vmt_sim.scenario.changes import Settings
from vmt_sim.scenario.model import Auction, Scenario
from vmt_sim.world.chance import RandomSource
from vmt_sim.world.decision import Decision

CONCESSION = 0.004
"""A learning trader gives way by this share of the price, times its quotes so far today."""
LARGEST_CONCESSION = 0.06
MARK_UP = 0.02

_HOMES_X = (0.0, 0.125)
_STALLS_X = (MARKET_X[0], 0.42)


class Deal(NamedTuple):
    """A trader's one trade of the day. The `price` is what the buyer paid."""

    step: int
    price: float
    tax: float
    surplus: float
    at_own_quote: bool


@dataclass(slots=True, eq=False, kw_only=True)
class Trader:
    """`worth` is a buyer's value or a seller's cost. `utility` is its surplus over all days."""

    id: int
    kind: str
    x: int
    y: int
    home_x: int
    home_y: int
    stall: Cell
    unshifted_worth: float
    worth: float
    carrying_inventory: dict[str, float]
    home_inventory: dict[str, float]
    utility: float = 0.0
    aim: float | None = None
    """What a learning trader means to quote next."""
    quote: float | None = None
    quotes_today: int = 0
    deal: Deal | None = None
    partner_id: None = None
    last_decision: Decision | None = None

    @property
    def position(self) -> Cell:
        return self.x, self.y

    @property
    def buys(self) -> bool:
        return self.kind == "buyers"

    def reprice(self, settings: Settings) -> None:
        shift = settings.value_shift if self.buys else settings.cost_shift
        self.worth = max(rounded(self.unshifted_worth + (shift or 0)), 0)

    def serialize(self) -> dict[str, Any]:
        """Give, as plain data, all about the trader that can affect later steps."""
        state = asdict(self)
        del state["last_decision"]
        return state | {"stall": list(self.stall), "deal": self.deal and list(self.deal)}


def rounded(amount: float) -> float:
    """Drop the noise of adding decimals."""
    return round(amount, 9)


def recruit(scenario: Scenario, auction: Auction) -> list[Trader]:
    """Create the buyers and then the sellers, at home. The keenest get the innermost stalls."""
    traders: list[Trader] = []
    size = scenario.width, scenario.height
    for kind, worths, buys in (("buyers", auction.values, True), ("sellers", auction.costs, False)):
        homes = side_places(len(worths), _HOMES_X, size, left=buys)
        stalls = side_places(len(worths), _STALLS_X, size, left=buys)
        keenest = sorted(range(len(worths)), key=worths.__getitem__, reverse=buys)
        ranks = {index: rank for rank, index in enumerate(keenest)}
        for index, worth in enumerate(worths):
            x, y = homes[ranks[index]]
            trader = Trader(
                id=len(traders),
                kind=kind,
                x=x,
                y=y,
                home_x=x,
                home_y=y,
                stall=stalls[ranks[index]],
                unshifted_worth=worth,
                worth=worth,
                carrying_inventory=dict.fromkeys(scenario.goods, 0),
                home_inventory={},
            )
            trader.reprice(scenario)
            traders.append(trader)
    return traders


@dataclass(frozen=True, slots=True)
class Pricing:
    """The rules on prices, and the range from `low` to `high` in which traders look for one."""

    style: str
    tax: float
    floor: float
    ceiling: float
    low: float
    high: float

    @classmethod
    def of(cls, style: str, settings: Settings, traders: list[Trader]) -> Self:
        tax, ceiling = settings.tax or 0, settings.price_ceiling
        cheapest = max(min(each.worth for each in traders if not each.buys) + tax, 0)
        low, high = sorted((cheapest, max(each.worth for each in traders if each.buys)))
        margin = (high - low or high or 1) / 10
        limits = settings.price_floor or 0, math.inf if ceiling is None else ceiling
        return cls(style, tax, *limits, max(low - margin, 0), high + margin)

    def break_even(self, trader: Trader) -> float:
        """Give the price at which the trader neither gains nor loses."""
        return trader.worth if trader.buys else rounded(trader.worth + self.tax)

    def allowed(self, trader: Trader) -> tuple[float, float]:
        """Give the least and the most that it may quote. It is shut out if they are crossed."""
        free = self.style == "unconstrained"
        if trader.buys:
            return self.floor, min(self.ceiling, self.high if free else trader.worth)
        return max(self.floor, self.tax if free else self.break_even(trader)), self.ceiling

    def quote(self, trader: Trader, rng: RandomSource) -> float | None:
        """Choose a bid or an ask; None for a trader that is shut out."""
        least, most = self.allowed(trader)
        if least > most:
            return None

        def within(price: float) -> float:
            return min(max(price, least), most)

        if self.style != "learning" or trader.aim is None:
            low, high = within(self.low), within(self.high)
            price = low + rng.random() * (high - low)
        else:
            price = within(min(max(trader.aim, self.low), self.high))
        if self.style == "learning":
            trader.quotes_today += 1
            share = min(CONCESSION * trader.quotes_today, LARGEST_CONCESSION)
            trader.aim = self._moved(trader, price, share)
        return within(round(price, 2 - math.floor(math.log10(self.high - self.low))))

    def learn(self, trader: Trader, price: float) -> None:
        """After a deal, a learning trader will try for a little more."""
        if self.style == "learning":
            trader.aim = self._moved(trader, price, -MARK_UP)

    def _moved(self, trader: Trader, price: float, share: float) -> float:
        """Give way by a share of the price, though by neither too little nor much of the range."""
        span = self.high - self.low
        return price + share * min(max(price, span / 10), span / 2) * (1 if trader.buys else -1)

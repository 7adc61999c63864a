"""The buyers and sellers of a double auction, and what their units are worth to them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from vmt_sim.markets.marketplace import MARKET_X_RANGE, side_cells
from vmt_sim.scenario.auction import Auction
from vmt_sim.scenario.model import Scenario
from vmt_sim.world.agent import BaseAgent
from vmt_sim.world.grid import Cell

_HOME_X_RANGE = (0.0, 0.125)
_STALL_X_RANGE = (MARKET_X_RANGE[0], 0.42)


class Deal(NamedTuple):
    """A trader's side of one trade: the unit's value or cost, and the tax that this trader paid."""

    step: int
    limit: float
    price: float
    tax: float
    surplus: float
    at_own_quote: bool


@dataclass(slots=True, eq=False, kw_only=True)
class Trader(BaseAgent):
    """A buyer or seller in a double auction. `utility` is its total surplus over all days."""

    is_buyer: bool
    stall: Cell
    """The cell where the trader stands in the market place."""
    listed_limits: tuple[float, ...]
    """The scenario's value or cost of each unit, in the order in which they are traded."""
    limits: tuple[float, ...] = ()
    """Each unit's value or cost today: the scenario's, after the slope and shift settings."""
    quote: float | None = None
    deals: list[Deal] = field(default_factory=list)
    """Today's trades."""

    @property
    def sign(self) -> int:
        """1 for a buyer and −1 for a seller, so that a higher signed price is a keener one."""
        return 1 if self.is_buyer else -1

    @property
    def units_left(self) -> int:
        return len(self.limits) - len(self.deals)

    @property
    def limit(self) -> float:
        """The value or cost of the next unit that the trader would trade."""
        return self.limits[len(self.deals)]

    def serialize(self) -> dict[str, Any]:
        """Return all of the trader's state that can affect later steps, as plain data."""
        state = BaseAgent.serialize(self)
        lists = {name: list(state[name]) for name in ("stall", "listed_limits", "limits")}
        return state | lists | {"deals": [list(deal) for deal in self.deals]}


class Match(NamedTuple):
    """A trade that has been agreed, at the quote of `maker`. None is the rest of the world."""

    buyer: Trader | None
    seller: Trader | None
    price: float
    maker: Trader | None


class BestQuotes(dict[bool, float]):
    """Today's highest bid, under True, and lowest ask, under False."""

    def announce(self, trader: Trader, price: float) -> None:
        """Set a trader's bid or ask to `price`, and update the best quote on its side."""
        better = max if trader.is_buyer else min
        trader.quote, self[trader.is_buyer] = price, better(price, self.get(trader.is_buyer, price))


def round_quote(price: float) -> float:
    """Round a price to three significant digits."""
    return float(f"{price:.3g}")


def round_money(amount: float) -> float:
    """Round an amount of money to nine decimals, to remove floating-point error."""
    return round(amount, 9)


def free_price(values: Sequence[float], costs: Sequence[float]) -> float:
    """Return the middle of the range of prices at which as many units are wanted as offered."""
    # With n values, that range runs from the nth lowest of all the limits to the next one up.
    limits = sorted((*values, *costs))
    return (limits[len(values) - 1] + limits[len(values)]) / 2


def create_traders(scenario: Scenario, auction: Auction) -> list[Trader]:
    """Create the buyers, then the sellers. High values and low costs stand nearest the middle."""
    traders: list[Trader] = []
    size = scenario.width, scenario.height
    for is_buyer, listed in ((True, auction.buyers), (False, auction.sellers)):
        side = [tuple(sorted(limits, reverse=is_buyer)) for limits in listed]
        homes = side_cells(len(side), _HOME_X_RANGE, size, left=is_buyer)
        stalls = side_cells(len(side), _STALL_X_RANGE, size, left=is_buyer)
        by_priority = sorted(range(len(side)), key=side.__getitem__, reverse=is_buyer)
        places = dict(zip(by_priority, zip(homes, stalls, strict=True), strict=True))
        for index, limits in enumerate(side):
            (x, y), stall = places[index]
            trader = Trader(
                id=len(traders),
                kind=auction.kinds[not is_buyer],
                is_buyer=is_buyer,
                x=x,
                y=y,
                home_x=x,
                home_y=y,
                stall=stall,
                listed_limits=limits,
                carrying_inventory=dict.fromkeys(scenario.goods, 0),
            )
            traders.append(trader)
    return traders

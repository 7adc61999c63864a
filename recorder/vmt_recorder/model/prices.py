"""Which of two traded goods is the money, and the mean price of a number of trades."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from vmt_recorder.model.records import TradeRecord
from vmt_recorder.model.world import metadata_goods

MARKETS_KEY = "markets"
MONEY_KEY = "money"

GoodPair = tuple[str, str]
"""Two goods. As the name of a market, they are the good and then its money."""

_NAMES_OF_MONEY = {"money", "cash", "coin", "coins", "currency", "dollar", "dollars", "euros"}
_NO_PAIR = "", ""


@dataclass(slots=True)
class Sales:
    """The quantity of a good that was sold, and the total paid for it."""

    volume: float = 0
    paid: float = 0

    @property
    def price(self) -> float | None:
        """The mean price, weighted by volume, or None if nothing was sold."""
        return self.paid / self.volume if self.volume else None


def total_sales(
    trades: Iterable[TradeRecord], markets: Iterable[GoodPair]
) -> dict[GoodPair, Sales]:
    """Add up the trades of each market. Those of other goods, or with no price, are ignored."""
    totals = {pair: Sales() for pair in markets}
    for trade in trades:
        one, other = trade.good_from_agent1, trade.good_from_agent2
        if sales := totals.get((one, other)):
            units, paid = trade.quantity_from_agent1, trade.quantity_from_agent2
        elif sales := totals.get((other, one)):
            units, paid = trade.quantity_from_agent2, trade.quantity_from_agent1
        else:
            continue
        if units and paid is not None and math.isfinite(units + paid):
            # A negative quantity is a sale the other way, at the same price.
            sales.volume += abs(units)
            sales.paid += paid if units > 0 else -paid
    return totals


def mean_price(trades: Sequence[TradeRecord], goods: tuple[str, ...]) -> float | None:
    """Return the total of `goods[1]` paid for `goods[0]`, over the quantity sold, or None.

    Without two `goods`, there is a price only if all the trades are of one pair.
    """
    markets = {(goods[0], goods[1])} if goods[1:] else set(map(order_pair, traded_pairs(trades)))
    return total_sales(trades, markets)[markets.pop()].price if len(markets) == 1 else None


def traded_pairs(trades: Iterable[TradeRecord]) -> set[GoodPair]:
    """Return the pairs of different goods that were exchanged, each in alphabetical order."""
    return distinct_pairs({(trade.good_from_agent1, trade.good_from_agent2) for trade in trades})


def distinct_pairs(pairs: Iterable[GoodPair]) -> set[GoodPair]:
    """Put each pair in alphabetical order, leaving out any of a good with itself."""
    return {(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]}


def is_name_of_money(good: str) -> bool:
    """Return whether a good has one of the usual names of money, such as "cash"."""
    return good.lower() in _NAMES_OF_MONEY


def order_pair(pair: GoodPair, money: str | None = None, goods: Sequence[str] = ()) -> GoodPair:
    """Return two traded goods with the money second.

    If neither is `money`, a run's first two `goods` keep their order. Other pairs are ordered by a
    name such as "cash", then as in `goods`, and then alphabetically.
    """
    is_first_two = {*pair} == {*goods[:2]}

    def rank(good: str) -> tuple[bool, bool, int, str]:
        position = goods.index(good) if good in goods else len(goods)
        return good == money, is_name_of_money(good) and not is_first_two, position, good

    return (pair[0], pair[1]) if rank(pair[0]) <= rank(pair[1]) else (pair[1], pair[0])


def named_money(metadata: Mapping[str, Any]) -> str | None:
    """Return the good that `metadata` names as the money, or None."""
    money = metadata.get(MONEY_KEY)
    return money if isinstance(money, str) else None


def named_pair(metadata: Mapping[str, Any]) -> GoodPair | None:
    """Return the market that `metadata` puts first, by declaring it or listing its goods."""
    match metadata.get(MARKETS_KEY):
        case [{"good": str(good), "money": str(unit)}, *_]:
            return good, unit
    money, goods = named_money(metadata), metadata_goods(metadata)
    names = list(dict.fromkeys(good for good in goods if good != money))
    names = names if money is None else [*names[:1], money]
    return (names[0], names[1]) if names[1:] else None


class PricedGoods:
    """Chooses the market whose price a recording stores for each step.

    It is the one that the metadata puts first. If there is none, it is the only pair of goods that
    has been traded, and no price is stored once there is a second.
    """

    def __init__(self, metadata: Mapping[str, Any]) -> None:
        self._money, self._named = named_money(metadata), named_pair(metadata)
        self._traded: set[GoodPair] = set()
        self._goods: tuple[str, ...] = self._named or ()

    def after(self, trades: Iterable[TradeRecord] | None) -> tuple[str, ...]:
        """Return the good and the money for a step with these trades."""
        if trades and not self._named and len(self._traded) < 2:
            self._traded |= traded_pairs(trades)
            markets = [order_pair(pair, self._money) for pair in self._traded]
            self._goods = markets[0] if len(markets) == 1 else _NO_PAIR
        return self._goods

"""What really happened in a day of an auction, as bars on the traders' own steps."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.records import TradeRecord
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.run.run import Run
from vmt_view.diagram import NothingToDrawError
from vmt_view.markets.theory import AuctionMarket, Side

_NO_AUCTION = "This day’s trades are not those of an auction."


class _Sale(NamedTuple):
    buyer: int
    seller: int
    paid: float
    kept: float


class Bars(NamedTuple):
    """Each is one unit wide, from its rank on, and is worth `top` − `bottom`: perhaps a loss."""

    ranks: Ints
    bottom: Floats
    top: Floats

    @property
    def total(self) -> float:
        return round(float((self.top - self.bottom).sum()), 6) + 0.0


@dataclass(frozen=True, slots=True, eq=False)
class Day:
    """The day so far. The four kinds of bar add up to the greatest surplus that there could be."""

    number: int
    is_over: bool
    prices: Floats
    """Of the trades, in their order."""
    buyers: Bars
    sellers: Bars
    revenue: Bars
    lost: Bars


@lru_cache(maxsize=4)
def day_until(run: Run, frame: FrameColumns, market: AuctionMarket, length: int) -> Day:
    step = frame.step
    first = step - (step - 1) % length if step else 1
    held = run.steps_between(first, step)
    if len(held) <= step - first or run.unseen.within(first, step) or 0 < first <= run.first_step:
        raise NothingToDrawError(
            "Some steps of this day are not recorded, so its trades are unknown."
        )
    sales = [_sale(run, trade) for trade in (run.trades_between(first, step) if held else ())]
    paid, kept = (np.array([getattr(sale, name) for sale in sales]) for name in ("paid", "kept"))
    bought = _ranks(market.buyers, [sale.buyer for sale in sales])
    sold = _ranks(market.sellers, [sale.seller for sale in sales])
    return Day(
        (first - 1) // length + 1,
        step > 0 and step % length == 0,
        paid,
        Bars(bought, paid, market.buyers.worths[bought]),
        Bars(sold, market.sellers.worths[sold], kept),
        Bars(sold, kept, paid),
        _lost(market, bought, sold),
    )


def _sale(run: Run, trade: TradeRecord) -> _Sale:
    if (price := trade.price(run.world.goods)) is None:
        raise NothingToDrawError(_NO_AUCTION)
    pair = trade.agent1_id, trade.agent2_id
    buyer, seller = pair[::-1] if trade.good_from_agent1 == run.world.goods[0] else pair
    return _Sale(buyer, seller, price, price - run.policy(trade.step).tax)


def _ranks(side: Side, ids: list[int]) -> Ints:
    rank_of = {agent: rank for rank, agent in enumerate(side.ids.tolist())}
    if len(set(ids) & rank_of.keys()) != len(ids):
        raise NothingToDrawError(_NO_AUCTION)
    return np.array([rank_of[agent] for agent in ids], np.int64)


def _lost(market: AuctionMarket, bought: Ints, sold: Ints) -> Bars:
    """From a free market's price to the step of each who should have traded, or should not.

    As many bought as sold, so any such price gives the same total.
    """
    free, ranks, worths = market.clearing(0), [], []
    for side, traded in ((market.buyers, bought), (market.sellers, sold)):
        ranks.append(wrong := np.setxor1d(np.arange(int(free.quantity)), traded))
        worths.append(side.worths[wrong])
    ends = np.concatenate(worths)
    return Bars(np.concatenate(ranks), np.minimum(ends, free.price), np.maximum(ends, free.price))

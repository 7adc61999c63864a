"""The trades made in one period of an auction, and the surpluses that they realised."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model import Floats, FrameColumns, Ints
from vmt_recorder.run import RunReader
from vmt_view.diagram import NothingToDrawError
from vmt_view.markets.theory import AuctionBook, Traders

_NO_AUCTION = "This {}’s trades are not those of an auction."


class SurplusBars(NamedTuple):
    """Traders' surpluses as bars one unit wide, at x = `ranks`: `top` − `bottom`, maybe a loss."""

    ranks: Ints
    bottom: Floats
    top: Floats

    @property
    def total(self) -> float:
        return round(float((self.top - self.bottom).sum()), 6) + 0.0


@dataclass(frozen=True, slots=True, eq=False)
class PeriodOutcome:
    """The trades and surpluses of a trading period so far.

    The four sets of bars add up to the greatest possible surplus.
    """

    number: int
    is_over: bool
    prices: Floats
    """The price of each trade, in the order in which they were made."""
    buyers: SurplusBars
    sellers: SurplusBars
    revenue: SurplusBars
    lost: SurplusBars


@lru_cache(maxsize=4)
def period_outcome(run: RunReader, frame: FrameColumns, market: AuctionBook) -> PeriodOutcome:
    """Return the outcome of the trading period that contains a frame, up to that frame."""
    step, length, period_name = frame.step, run.market.period or MAX_STEP, run.market.period_name
    first = step - (step - 1) % length if step else 1
    held = run.steps_between(first, step)
    if len(held) <= step - first or run.gaps.within(first, step) or 0 < first <= run.first_step:
        cause = f"Some steps of this {period_name} are not recorded"
        raise NothingToDrawError(f"{cause}, so its trades are unknown.")
    buyers, sellers, prices, taxes = [], [], [], []
    for trade in run.trades_between(first, step) if held else ():
        if (price := trade.price(run.world.goods)) is None:
            raise NothingToDrawError(_NO_AUCTION.format(period_name))
        first_sells = trade.good_from_agent1 == run.market.good
        buyers.append(trade.agent2_id if first_sells else trade.agent1_id)
        sellers.append(trade.agent1_id if first_sells else trade.agent2_id)
        prices.append(price)
        taxes.append(run.policy(trade.step).tax)
    paid, kept = np.array(prices), np.subtract(prices, taxes)
    bought = _ranks_on_curve(market.buyers, buyers, period_name)
    sold = _ranks_on_curve(market.sellers, sellers, period_name)
    return PeriodOutcome(
        (first - 1) // length + 1,
        step > 0 and step % length == 0,
        paid,
        SurplusBars(bought, paid, market.buyers.prices[bought]),
        SurplusBars(sold, market.sellers.prices[sold], kept),
        SurplusBars(sold, kept, paid),
        _deadweight_bars(market, bought, sold),
    )


def _ranks_on_curve(side: Traders, ids: list[int], period_name: str) -> Ints:
    """Return each trader's position along the demand or supply curve, where the keenest is 0."""
    rank_of = {agent: rank for rank, agent in enumerate(side.ids.tolist())}
    if len(set(ids) & rank_of.keys()) != len(ids):
        raise NothingToDrawError(_NO_AUCTION.format(period_name))
    return np.array([rank_of[agent] for agent in ids], np.int64)


def _deadweight_bars(market: AuctionBook, bought: Ints, sold: Ints) -> SurplusBars:
    """Draw a bar from the free market price to each trader who traded wrongly or failed to trade.

    Equal numbers bought and sold, so any free market price gives the same total.
    """
    free = market.clearing(0)
    buyers, sellers = (np.setxor1d(np.arange(int(free.quantity)), each) for each in (bought, sold))
    ends = np.r_[market.buyers.prices[buyers], market.sellers.prices[sellers]]
    bottom, top = np.minimum(ends, free.price), np.maximum(ends, free.price)
    return SurplusBars(np.r_[buyers, sellers], bottom, top)

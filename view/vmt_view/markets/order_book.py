"""Build an auction's curves, and its book of bids and asks, from the orders in a frame."""

from functools import lru_cache

import numpy as np

from vmt_recorder.economics import SIDES, Market
from vmt_recorder.model import FrameColumns
from vmt_view.markets.fills import Fills
from vmt_view.markets.theory import AuctionBook, Traders


@lru_cache(maxsize=8)
def read_limits(frame: FrameColumns, market: Market, fills: Fills | None = None) -> AuctionBook:
    """Return a frame's buyers and sellers by their limits, with any `fills` that still count."""
    filled, sides = fills.at(frame) if fills else {}, []
    for side in SIDES:
        live, done = market.orders(frame.agents, side), filled.get(side, [])
        limits, units, prices = np.array([fill[1:] for fill in done]).reshape(-1, 3).T
        traders = Traders.keenest_first(
            side,
            np.r_[np.array([fill.agent for fill in done], np.int64), live.ids],
            np.r_[limits, live.limits],
            np.r_[units, live.quantities],
            np.r_[prices, np.full(len(live.ids), np.nan)],
        )
        sides.append(traders)
    return AuctionBook(*sides)


@lru_cache(maxsize=8)
def read_quotes(frame: FrameColumns, market: Market) -> AuctionBook:
    """Return a frame's bids and asks, the best first."""
    sides = []
    for side in SIDES:
        ids, _, quotes, units = market.orders(frame.agents, side)
        sides.append(Traders.keenest_first(side, ids, quotes, units, np.full(len(ids), np.nan)))
    return AuctionBook(*sides)

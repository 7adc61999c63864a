"""The mean utility and mean price in a step's summary."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from vmt_recorder.model.records import TradeRecord
from vmt_recorder.model.values import Floats


def mean_utility(utilities: Floats, ends: Sequence[int]) -> list[float | None]:
    """Return the mean finite utility of each step. `ends` gives the row offsets between steps."""
    finite = np.isfinite(utilities).nonzero()[0]
    offsets = finite.searchsorted(ends)
    counts = offsets[1:] - offsets[:-1]
    # Each is divided first, so that the sum cannot overflow.
    shares, total = utilities[finite] / counts.repeat(counts), np.add.reduce
    return [float(total(shares[a:b])) if a < b else None for a, b in pairwise(offsets.tolist())]


def mean_price(trades: Iterable[TradeRecord], goods: tuple[str, ...]) -> float | None:
    """Return the geometric mean of the trades' prices, or None if no trade has a positive price."""
    prices = [trade.price(goods) for trade in trades]
    logs = [math.log(price) for price in prices if price and 0 < price < math.inf]
    return math.exp(sum(logs) / len(logs)) if logs else None

"""Search for swaps of whole units of two goods that would raise both agents' utility."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from vmt_recorder.economics.market import MAX_SWAP_UNITS, Policy
from vmt_recorder.economics.preferences import Preference, agent_bundle
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.values import Floats, Mask

MAX_TRADE_LIMIT = 20
"""The largest `limit` that `acceptable_swaps` may be given."""

_UTILITY_TOLERANCE = 1e-10
"""A change in utility below this fraction is treated as rounding error."""

_MAX_HOLDING = 1e15


@dataclass(frozen=True, slots=True)
class Consumer:
    """An agent's preference, and how much of the first and the second good it holds."""

    preference: Preference
    first: float
    second: float

    @classmethod
    def from_agent(cls, agent: PlaybackAgentState | None, goods: tuple[str, ...]) -> Self | None:
        """Return an agent's utility function and holdings, or None if the function is not known."""
        if agent is None or (preference := Preference.from_agent(agent, goods)) is None:
            return None
        bundle = agent_bundle(agent, goods)
        return cls(preference, *bundle) if all(0 <= n < _MAX_HOLDING for n in bundle) else None

    @property
    def utility(self) -> float:
        return float(self.preference.utility(self.first, self.second))

    @property
    def substitution_rate(self) -> float | None:
        return self.preference.rate(self.first, self.second)

    def plus(self, amounts: Sequence[tuple[float | None, str]], goods: tuple[str, ...]) -> Self:
        """Return this consumer after adding (quantity, good) pairs to its holdings of `goods`."""
        first, second = (sum(n or 0 for n, good in amounts if good == each) for each in goods)
        return type(self)(self.preference, self.first + first, self.second + second)


@dataclass(frozen=True, slots=True)
class Swap:
    """`units` of the first good for `paid` of the second. `buyer` and `seller` are list indices."""

    buyer: int
    seller: int
    units: int
    paid: int


def is_search_exhaustive(consumers: Sequence[Consumer]) -> bool:
    """Return whether holdings are small enough for `smallest_swap` to try every possible swap."""
    return all(consumer.first <= MAX_SWAP_UNITS for consumer in consumers)


def acceptable_swaps(
    consumers: Sequence[Consumer], limit: int, policy: Policy
) -> tuple[Mask, Mask]:
    """Return whether each agent would gain by buying, and by selling, in each allowed swap.

    There is a row for each agent, and a column for each swap of up to `limit` units a side.
    """
    units, paid = (axis.ravel() for axis in np.mgrid[1 : limit + 1, 1 : limit + 1])
    allowed, kept = policy.allows(units, paid), paid - policy.tax * units
    buys, sells = np.zeros((2, len(consumers), limit * limit), np.bool_)
    for row, consumer in enumerate(consumers):
        utility, first, second = consumer.preference.utility, consumer.first, consumer.second
        threshold = consumer.utility * (1 + _UTILITY_TOLERANCE)
        buys[row] = (paid <= second) & (utility(first + units, second - paid) > threshold)
        can_sell = (units <= first) & (second + kept >= 0)
        sells[row] = can_sell & (utility(first - units, second + kept) > threshold)
    return buys & allowed, sells & allowed


def smallest_swap(consumers: Sequence[Consumer]) -> Swap | None:
    """Return the smallest swap of whole units that would help two of these agents, or None."""
    # Rounded up to powers of two, so that one agent's cached payments serve for many partners.
    max_units = min(1 << int(max(each.first for each in consumers)).bit_length(), MAX_SWAP_UNITS)
    max_paid = 1 << int(max(each.second for each in consumers)).bit_length()
    best = np.full((2, max_units), math.inf)
    best_index = np.zeros((2, max_units), np.int64)
    for consumer, position in {consumer: n for n, consumer in enumerate(consumers)}.items():
        payments = _break_even_payments(consumer, max_units, max_paid)
        best_index[payments < best] = position
        best = np.minimum(best, payments)
    bids, asks = -best[0], np.maximum(best[1], 1)
    if not len(found := np.flatnonzero((asks <= bids) & (best_index[0] != best_index[1]))):
        return None
    at = int(found[0])
    return Swap(int(best_index[0, at]), int(best_index[1, at]), at + 1, int(asks[at]))


@lru_cache(maxsize=512)
def _break_even_payments(consumer: Consumer, max_units: int, max_paid: int) -> Floats:
    """Return the smallest whole change in the second good that leaves a consumer better off.

    Row 0 is for buying 1, 2, ... units of the first good, and row 1 for selling them.
    """
    first = consumer.first + np.arange(1, max_units + 1) * np.array([[1], [-1]])
    threshold = consumer.utility + abs(consumer.utility) * _UTILITY_TOLERANCE
    low = np.full(first.shape, -float(int(consumer.second)))
    high = np.full(first.shape, max_paid + 1.0)
    while (low < high).any():
        middle = np.floor((low + high) / 2)
        enough = consumer.preference.utility(first, consumer.second + middle) > threshold
        low, high = np.where(enough, low, middle + 1), np.where(enough, middle, high)
    return np.where((first >= 0) & (high <= max_paid), high, math.inf)

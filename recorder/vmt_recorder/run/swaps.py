"""What an agent would pay for a good, and the smallest swap that would help two of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.preferences import Preference, bundle_of
from vmt_recorder.model.values import Floats, Mask
from vmt_recorder.run.policy import MOST_UNITS, Policy

LARGEST_LIMIT = 20
"""The largest limit on a swap for which `willingness` may be asked."""

NOISE = 1e-10
"""A change below this share of a utility is rounding error."""

_LARGEST_HOLDING = 1e15


@dataclass(frozen=True, slots=True)
class Holder:
    """A preference, and how much of the first and the second good its agent holds."""

    preference: Preference
    first: float
    second: float

    @classmethod
    def of(cls, agent: PlaybackAgentState | None, goods: tuple[str, ...]) -> Self | None:
        """None unless the agent's preference is known."""
        if agent is None or (preference := Preference.of(agent, goods)) is None:
            return None
        bundle = bundle_of(agent, goods)
        return cls(preference, *bundle) if all(0 <= n < _LARGEST_HOLDING for n in bundle) else None

    @property
    def utility(self) -> float:
        return float(self.preference.utility(self.first, self.second))

    @property
    def rate(self) -> float | None:
        return self.preference.rate(self.first, self.second)

    def given(self, first: float, second: float) -> Self:
        """The same agent with so much more of each good."""
        return type(self)(self.preference, self.first + first, self.second + second)


@dataclass(frozen=True, slots=True)
class Swap:
    """`units` of the first good for `paid` of the second. The two sides are positions in a list."""

    buyer: int
    seller: int
    units: int
    paid: int


def tries_every_swap(holders: Sequence[Holder]) -> bool:
    """Whether there is no swap at all, if `smallest_swap` finds none."""
    return all(holder.first <= MOST_UNITS for holder in holders)


def willingness(holders: Sequence[Holder], limit: int, policy: Policy) -> tuple[Mask, Mask]:
    """Return whether each agent would gain by buying, and by selling, in each allowed swap.

    There is a row for each agent, and a column for each swap of up to `limit` units a side.
    """
    units, paid = (axis.ravel() for axis in np.mgrid[1 : limit + 1, 1 : limit + 1])
    allowed, kept = policy.allows(units, paid), paid - policy.tax * units
    buys, sells = np.zeros((2, len(holders), limit * limit), np.bool_)
    for row, holder in enumerate(holders):
        utility, first, second = holder.preference.utility, holder.first, holder.second
        to_beat = holder.utility * (1 + NOISE)
        buys[row] = (paid <= second) & (utility(first + units, second - paid) > to_beat)
        can_sell = (units <= first) & (second + kept >= 0)
        sells[row] = can_sell & (utility(first - units, second + kept) > to_beat)
    return buys & allowed, sells & allowed


def smallest_swap(holders: Sequence[Holder]) -> Swap | None:
    """Of the swaps of whole units that would help two of these agents, the smallest."""
    # Powers of two, so that one agent's terms serve for many partners.
    most_units = min(1 << int(max(each.first for each in holders)).bit_length(), MOST_UNITS)
    most_paid = 1 << int(max(each.second for each in holders)).bit_length()
    best = np.full((2, most_units), math.inf)
    who = np.zeros((2, most_units), np.int64)
    for holder, position in {holder: n for n, holder in enumerate(holders)}.items():
        terms = _terms(holder, most_units, most_paid)
        who[terms < best] = position
        best = np.minimum(best, terms)
    bids, asks = -best[0], np.maximum(best[1], 1)
    if not len(found := np.flatnonzero((asks <= bids) & (who[0] != who[1]))):
        return None
    at = int(found[0])
    return Swap(int(who[0, at]), int(who[1, at]), at + 1, int(asks[at]))


@lru_cache(maxsize=512)
def _terms(holder: Holder, most_units: int, most_paid: int) -> Floats:
    """The least whole change in the second good that leaves the holder better off.

    One row is for buying 1, 2, ... units of the first good, and one for selling them.
    """
    first = holder.first + np.arange(1, most_units + 1) * np.array([[1], [-1]])
    to_beat = holder.utility + abs(holder.utility) * NOISE
    low = np.full(first.shape, -float(int(holder.second)))
    high = np.full(first.shape, most_paid + 1.0)
    while (low < high).any():
        middle = np.floor((low + high) / 2)
        enough = holder.preference.utility(first, holder.second + middle) > to_beat
        low, high = np.where(enough, low, middle + 1), np.where(enough, middle, high)
    return np.where((first >= 0) & (high <= most_paid), high, math.inf)

"""Smooth curves through the steps of supply and demand, and their elasticities."""

import numpy as np

from vmt_recorder.model import Floats
from vmt_view.markets.theory import Equilibrium, Traders

_MIN_STEPS = 3
_FITTED_STEPS = 6
_FITTED_SHARE = 0.2


def smooth_curve(side: Traders) -> Floats:
    """Return a line through the middle of each step, extended to both ends of the curve."""
    middles, prices = side.ends - side.units / 2, side.prices
    if len(prices) < 2:
        return side.curve(0)[:-1]
    first, last = (np.diff(prices) / np.diff(middles))[[0, -1]]
    start, end = prices[0] - first * middles[0], prices[-1] + last * (side.total - middles[-1])
    return np.column_stack((np.r_[0, middles, side.total], np.r_[start, prices, end]))


def elasticity(side: Traders, at: Equilibrium) -> float | None:
    """Return the size of a curve's price elasticity, from a line fitted to the steps near `at`.

    It is infinite if they are level, and None if they are too few or the curve ends at that point.
    """
    if len(side.prices) < _MIN_STEPS or not 0 < at.quantity < side.total or at.price <= 0:
        return None
    middles = side.ends - side.units / 2
    count = max(_FITTED_STEPS, round(_FITTED_SHARE * len(middles)))
    near = np.argsort(abs(middles - at.quantity), kind="stable")[:count]
    if not np.ptp(side.prices[near]):
        return np.inf
    slope = np.polyfit(middles[near], side.prices[near], 1)[0]
    return float(abs(at.price / at.quantity / slope))

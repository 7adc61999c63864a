"""The axes of an auction's supply and demand, which fit the whole run and so keep still."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from vmt_recorder.economics import Market, Policy
from vmt_recorder.model import Floats
from vmt_recorder.wording import capitalize_first
from vmt_view.axes import Axis
from vmt_view.markets.theory import AuctionBook, equilibrium
from vmt_view.plots import price_title

_CROP_BEYOND, _CROP_TO = 4, 3
"""Curves that go this many times as far as any equilibrium are cut off at this many times."""
_MAX_POLICIES = 20


def auction_axes(
    market: Market, books: tuple[AuctionBook, ...], corners: Floats, sales: Floats, policy: Policy
) -> tuple[Axis, Axis]:
    """Return axes of quantity and price for the run's `books`, these `corners` and `sales`."""
    prices = np.concatenate([corners, *(book.corners() for book in books)])[:, 1]
    low, high, most = float(prices.min()), max(float(prices.max()), 1e-6), corners[:, 0].max()
    quantity, price = _furthest_equilibrium(market, books) if market.period else (0, 0)
    if quantity and most > _CROP_BEYOND * max(quantity, 5):
        most = _CROP_TO * max(quantity, 5)
    if price > 0 and high > _CROP_BEYOND * price:
        high = _CROP_TO * price
    # Prices that all lie far above zero would otherwise make two flat lines.
    low = low if low > 0.6 * high and high > low else min(low, 0)
    limits = [limit for limit in policy.price_range if np.isfinite(limit)]
    others = np.r_[limits, sales[:, 1], low, high].clip(low - (high - low), high + (high - low))
    y = Axis.covering(float(others.min()), float(others.max()), price_title(market))
    most = float(max(most, sales[:, 0].sum()))
    return Axis(0, most, _quantity_title(market), whole=most.is_integer() and most > 1), y


def _quantity_title(market: Market) -> str:
    rate = " a day" if market.period_name == "day" else f" per {market.period_name}"
    return capitalize_first(market.words.get("unit", market.good)) + (rate if market.period else "")


@lru_cache(maxsize=8)
def _furthest_equilibrium(market: Market, books: Iterable[AuctionBook]) -> tuple[float, float]:
    """Return the greatest quantity and price that any of the run's policies makes of interest."""
    quantity = price = 0.0
    for policy in {Policy(), *[*market.policies.values()][:_MAX_POLICIES]}:
        for found in filter(None, (equilibrium(book, policy) for book in books)):
            quantity = max(quantity, found.quantity + abs(found.excess), found.supplied)
            price = max(price, found.low + abs(policy.tax) + abs(policy.external_cost))
    return quantity, price

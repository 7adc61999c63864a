"""Agents' wealth at current prices, and measures of inequality."""

from typing import NamedTuple

import numpy as np

from vmt_recorder.model import Floats
from vmt_recorder.run import price_trace
from vmt_recorder.wording import format_quantity
from vmt_view.diagram import Subject
from vmt_view.features import Feature
from vmt_view.markets.reading import free_market_price
from vmt_view.marks import Footnote


class Wealth(NamedTuple):
    """Each agent's holdings valued in the second good, with a footnote on the price used."""

    name: str
    values: Floats
    footnote: Footnote


def wealth_at_market_price(subject: Subject) -> Wealth | None:
    """Value the agents' holdings, as the default measure for the inequality diagrams.

    Wealth is preferred to utility, which cannot be compared between agents. Returns None if the
    user chose another attribute, preferences are unknown, or there is no price.
    """
    run, frame, goods = subject.run, subject.frame, subject.run.world.goods
    if subject.looks.chosen_features or not subject.looks.has_preferences:
        return None
    if (price := free_market_price(frame, goods)) is not None:
        source = "the competitive price of these holdings"
    elif {*run.market.goods} == {*goods} and (
        latest := price_trace(run, run.market).latest(frame.step)
    ):
        is_reversed = run.market.goods == goods[::-1] and latest[1]
        price, source = (
            1 / latest[1] if is_reversed else latest[1],
            "the price of the latest trades",
        )
    else:
        return None
    first, second = (Feature(good, "holdings", good).numbers(frame.agents) for good in goods)
    if not np.isfinite(values := first * price + second).all():
        return None
    rate = f"{format_quantity(1, goods[0])} as {format_quantity(price, goods[1])}"
    footnote = Footnote(f"Wealth counts {rate}, {source}.", is_omission=True)
    return Wealth(f"wealth in {goods[1]}", values, footnote)


def cumulative_shares(values: Floats) -> Floats | None:
    """Return the Lorenz curve: the share of the total held by the poorest 0, 1, 2, ... agents.

    Returns None if a value is negative or all are zero.
    """
    values = np.sort(values)
    if not len(values) or values[0] < 0 or values[-1] == 0:
        return None
    totals = np.r_[0, np.cumsum(values / values[-1])]
    return np.asarray(totals / totals[-1])


def format_gini(shares: Floats) -> str:
    """Return the Gini coefficient of a Lorenz curve as text."""
    return f"{max(1 - float((shares[1:] + shares[:-1]).mean()), 0):.2f}"

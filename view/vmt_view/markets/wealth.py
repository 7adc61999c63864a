"""Agents' wealth at current prices."""

from typing import Any, NamedTuple

import numpy as np

from vmt_recorder.model import Floats, Mask
from vmt_recorder.run import price_trace
from vmt_recorder.wording import format_quantity
from vmt_view.changing import vary
from vmt_view.diagram import Subject
from vmt_view.features import Feature
from vmt_view.markets.reading import free_market_prices
from vmt_view.marks import Footnote


class Wealth(NamedTuple):
    """The holdings of each of a subject's `crowd`, valued in the second of the `goods`."""

    goods: tuple[str, ...]
    values: Floats
    is_known: Mask
    """A mask of the steps that have a price, and a finite value for every agent."""
    prices: Floats
    is_competitive: Mask

    @property
    def name(self) -> str:
        return f"wealth in {self.goods[1]}"

    def footnote(self) -> Any:
        """Return a footnote on the price that is used."""
        unit = format_quantity(1, self.goods[0])

        def describe(price: float, is_competitive: bool) -> Footnote:
            source = (
                "competitive price of these holdings"
                if is_competitive
                else "price of the latest trades"
            )
            text = f"Wealth counts {unit} as {format_quantity(price, self.goods[1])}, the {source}."
            return Footnote(text, is_omission=True)

        return vary(describe, self.prices, self.is_competitive)


def wealth_at_market_price(subject: Subject) -> Wealth:
    """Value the agents' holdings, as the default measure for the inequality diagrams.

    Wealth is preferred to utility, which cannot be compared between agents. It is not known if the
    user chose another attribute, preferences are unknown, or there is no price.
    """
    run, steps, goods, crowd = subject.run, subject.steps, subject.run.world.goods, subject.crowd
    if subject.looks.chosen_features or not subject.looks.has_preferences:
        never = np.zeros(len(steps), np.bool_)
        return Wealth(goods, np.zeros(0), never, np.zeros(0), never)
    prices = free_market_prices(subject.table, goods)[subject.frame_indexes]
    is_competitive = ~np.isnan(prices)
    if {*run.market.goods} == {*goods} and not is_competitive.all():
        trace, is_reversed = price_trace(run, run.market), run.market.goods == goods[::-1]
        for row in np.flatnonzero(~is_competitive):
            if latest := trace.latest(int(steps[row])):
                prices[row] = 1 / latest[1] if is_reversed and latest[1] else latest[1]
    first, second = (Feature(good, "holdings", good).numbers(crowd.agents) for good in goods)
    with np.errstate(all="ignore"):
        values = first * prices[crowd.step_of_row] + second
    is_known = ~np.isnan(prices) & (crowd.count(~np.isfinite(values)) == 0)
    return Wealth(goods, values, is_known, prices, is_competitive)

"""Wealth at current prices, and how unequally anything is shared."""

from typing import NamedTuple

import numpy as np

from vmt_recorder.model.values import Floats
from vmt_recorder.run.histories import Overview
from vmt_recorder.wording import amount
from vmt_view.diagram import Subject
from vmt_view.features import Feature
from vmt_view.markets.reading import free_price
from vmt_view.marks import Remark


class Wealth(NamedTuple):
    """Each agent's holdings in units of the second good, and a remark on the price."""

    name: str
    values: Floats
    remark: Remark


def wealth_in(subject: Subject) -> Wealth | None:
    """For agents with preferences, unless the user has chosen something else or no price is known.

    It comes before utility, which cannot be added up or compared between agents.
    """
    run, frame, goods = subject.run, subject.frame, subject.run.world.goods
    if subject.looks.chosen or not subject.looks.has_preferences:
        return None
    if (price := free_price(frame, goods)) is not None:
        source = "the competitive price of these holdings"
    elif latest := Overview.of(run).series["price"].trace.latest(frame.step):
        price, source = latest[1], "the price of the latest trades"
    else:
        return None
    first, second = (Feature(good, "holdings", good).numbers(frame.agents) for good in goods)
    if not np.isfinite(values := first * price + second).all():
        return None
    said = f"Wealth counts {amount(1, goods[0])} as {amount(price, goods[1])}, {source}."
    return Wealth(f"wealth in {goods[1]}", values, Remark(said, caveat=True))


def shares_held(values: Floats) -> Floats | None:
    """From 0 to 1, the share of all that the poorest so many hold. None if that has no meaning."""
    values = np.sort(values)
    if not len(values) or values[0] < 0 or values[-1] == 0:
        return None
    held = np.r_[0, np.cumsum(values / values[-1])]
    return np.asarray(held / held[-1])


def gini(held: Floats) -> str:
    return f"{max(1 - float((held[1:] + held[:-1]).mean()), 0):.2f}"

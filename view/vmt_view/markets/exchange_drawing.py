"""Supply and demand as the agents' preferences and holdings imply them."""

from functools import lru_cache

import numpy as np

from vmt_assets.themes import Theme
from vmt_recorder.model.values import Floats
from vmt_recorder.run.policy import Policy
from vmt_recorder.run.run import Run
from vmt_recorder.wording import capitalised
from vmt_view.axes import Axis
from vmt_view.diagram import NothingToDrawError, Subject
from vmt_view.markets.marks import SHADE, TITLE, Cross, closed_note
from vmt_view.markets.reading import MOST_AGENTS, endowment_of, solved
from vmt_view.markets.theory import ExchangeMarket
from vmt_view.marks import (
    Area,
    Card,
    Chart,
    Drawing,
    Mark,
    Points,
    Remark,
)
from vmt_view.plots import price_title

_MOST_DOTS = 1500
_APPROXIMATE = Remark(
    "Areas only approximate the gains, since prices also change incomes.",
    caveat=True,
    layers=frozenset({"buyers-surplus", "sellers-surplus", "loss"}),
)


def draw_exchange(subject: Subject) -> Drawing:
    run, theme, step = subject.run, subject.theme, subject.frame.step
    if (endowment := endowment_of(run, subject.frame)) is None:
        raise NothingToDrawError(
            f"No curves can be drawn: they take 2 to {MOST_AGENTS:,} agents, each with a known "
            "formula for its utility."
        )
    x, y, cross = _cross(endowment.market, run.policy(step), run.world.goods, theme)
    curves = cross.curves(is_about_tax="tax" in subject.named_layers)
    marks = [*_surpluses(cross), *curves, *cross.predictions()]
    dots, label = _trades(run, endowment.step, step), "Trades, by the amount sold so far"
    marks.append(Points("trades", dots, theme.second, 6, opacity=0.8, label=label))
    outcome, more = cross.in_words()
    since = f"From the holdings before the trades of step {max(endowment.step, 1):,}"
    words: list[Card | Remark] = [
        Card(
            "Theory" + closed_note(subject.frame),
            theme.muted,
            outcome,
            tuple(filter(None, (since, more))),
        ),
        _APPROXIMATE,
    ]
    if cross.policy.tax < 0:
        both = "Under a subsidy, some agents are on both curves but trade on only one."
        words.append(Remark(both, caveat=True))
    return Drawing(TITLE + closed_note(subject.frame), [Chart(x, y, marks)], words)


@lru_cache(maxsize=2)
def _cross(
    market: ExchangeMarket, policy: Policy, goods: tuple[str, ...], theme: Theme
) -> tuple[Axis, Axis, Cross]:
    free, actual = solved(market, Policy()), solved(market, policy)
    if free is None or actual is None:
        raise NothingToDrawError("No price above zero brings supply and demand together here.")
    highest = max(
        2 * free.low, 1.2 * free.high, 1.2 * actual.high, 1.2 * (actual.high - policy.tax)
    )
    y = Axis.around(0, highest, price_title(goods))
    demand, supply = market.curves(y.end, free.price, actual.price, actual.price - policy.tax)
    wanted = 2 * free.quantity, 1.2 * (actual.quantity + abs(actual.excess)), supply[:, 0].max()
    x = Axis.around(0, max(wanted), capitalised(goods[0]))
    return x, y, Cross(demand, supply, (x.end, y.end), policy, actual, free, theme)


def _surpluses(cross: Cross) -> list[Mark]:
    """As theory has them, with the keenest served first."""
    theme, quantity, paid = cross.theme, cross.actual.quantity, cross.actual.price
    kept, top = paid - cross.policy.tax, cross.size[1]
    buyers = np.vstack(((0, top), cross.demand.clip((0, paid), (quantity, top)), (0, paid)))
    sellers = np.vstack(((0, 0), cross.supply.clip(0, (quantity, max(kept, 0))), (0, max(kept, 0))))
    areas = [
        ("buyers-surplus", buyers, theme.first, "buyers’ surplus"),
        ("sellers-surplus", sellers, theme.gain, "sellers’ surplus"),
    ]
    if kept != paid:
        wedge = np.array([(0, paid), (quantity, paid), (quantity, kept), (0, kept)])
        areas.append(("revenue", wedge, theme.accent, "revenue" if kept < paid else "subsidy paid"))
    if len(lost := cross.lost_outline()):
        areas.append(("loss", lost, theme.warning, "deadweight loss"))
    return [
        Area(layer, outline, colour, SHADE, label=f"Theory: {name}")
        for layer, outline, colour, name in areas
    ]


@lru_cache(maxsize=2)
def _trades(run: Run, first: int, last: int) -> Floats:
    """The first so many, each at its price and at how much had been sold once it was made."""
    goods, dots, sold = run.world.goods, list[tuple[float, float]](), 0.0
    for trade in (trade for trades in run.trades_by_step(first, last) for trade in trades):
        if len(dots) == _MOST_DOTS:
            break
        if price := trade.price(goods):
            is_first = trade.good_from_agent1 == goods[0]
            sold += (trade.quantity_from_agent1 if is_first else trade.quantity_from_agent2) or 0
            dots.append((sold, price))
    return np.array(dots)

"""The supply and demand diagram of an exchange economy, derived from preferences and holdings."""

from functools import lru_cache

import numpy as np

from vmt_assets.themes import Theme
from vmt_recorder.economics import Market, Policy
from vmt_recorder.model import Floats
from vmt_recorder.run import RunReader
from vmt_recorder.wording import capitalize_first
from vmt_view.axes import Axis
from vmt_view.diagram import NothingToDrawError, Subject
from vmt_view.markets.marks import SURPLUS_OPACITY, TITLE, SupplyAndDemand, closed_trade_suffix
from vmt_view.markets.reading import MAX_AGENTS, find_endowment
from vmt_view.markets.theory import ExchangeEconomy, equilibrium
from vmt_view.marks import Area, Card, Chart, Drawing, Footnote, Mark, Points
from vmt_view.plots import price_title

_MAX_TRADE_DOTS = 1500
_APPROXIMATE_FOOTNOTE = Footnote(
    "Areas only approximate the gains, since prices also change incomes.",
    is_omission=True,
    layers=frozenset({"buyers-surplus", "sellers-surplus", "loss"}),
)


def draw_exchange(subject: Subject) -> Drawing:
    """Draw the supply and demand that agents' preferences imply, with their actual trades."""
    run, theme, step = subject.run, subject.theme, subject.frame.step
    if run.market.has_production:
        raise NothingToDrawError(
            "No curves can be drawn: what these agents make depends on the price."
        )
    start, market = find_endowment(run, subject.frame)
    if market is None:
        raise NothingToDrawError(
            f"No curves can be drawn: they take 2 to {MAX_AGENTS:,} agents, each with a known "
            "formula for its utility."
        )
    if run.policy(step).description and run.market.goods != run.world.goods:
        raise NothingToDrawError(
            "No curves can be drawn under this policy: the metadata’s `goods` must be the "
            "market’s good and then its money."
        )
    x, y, theory = _axes_and_curves(market, run.policy(step), run.world.goods, theme)
    curves = theory.curve_marks(is_about_tax="tax" in subject.named_layers)
    marks = [*_surplus_areas(theory), *curves, *theory.curve_labels(), *theory.equilibrium_marks()]
    dots, label = _trade_points(run, start, step), "Trades, by the amount sold so far"
    marks.append(Points("trades", dots, theme.second, 6, opacity=0.8, label=label))
    (outcome, effect), suffix = theory.describe(), closed_trade_suffix(subject.frame)
    since = f"From the holdings before the trades of step {max(start, 1):,}"
    card = Card(f"Theory{suffix}", theme.muted, outcome, (since, effect) if effect else (since,))
    footnotes = [_APPROXIMATE_FOOTNOTE]
    if theory.policy.tax < 0:
        both = "Under a subsidy, some agents are on both curves but trade on only one."
        footnotes.append(Footnote(both, is_omission=True))
    return Drawing(TITLE + suffix, [Chart(x, y, marks)], [card, *footnotes])


@lru_cache(maxsize=2)
def _axes_and_curves(
    market: ExchangeEconomy, policy: Policy, goods: tuple[str, ...], theme: Theme
) -> tuple[Axis, Axis, SupplyAndDemand]:
    """Return the quantity axis, the price axis, and the supply and demand curves that they fit."""
    free, actual = equilibrium(market, Policy()), equilibrium(market, policy)
    if free is None or actual is None:
        raise NothingToDrawError("No price above zero brings supply and demand together here.")
    highest = max(free.high, actual.high, actual.high - policy.tax)
    y = Axis.covering(0, max(2 * free.low, 1.2 * highest), price_title(Market(*goods)))
    demand, supply = market.curves(y.end, free.price, actual.price, actual.price - policy.tax)
    wanted = 2 * free.quantity, 1.2 * (actual.quantity + abs(actual.excess)), supply[:, 0].max()
    x = Axis.covering(0, max(wanted), capitalize_first(goods[0]))
    return x, y, SupplyAndDemand(demand, supply, (x.end, y.end), policy, actual, free, theme)


def _surplus_areas(theory: SupplyAndDemand) -> list[Mark]:
    """Draw the theoretical surpluses, assuming that those who gain most trade first."""
    theme, quantity, paid = theory.theme, theory.actual.quantity, theory.actual.price
    kept, top = paid - theory.policy.tax, theory.size[1]
    buyers = np.vstack(((0, top), theory.demand.clip((0, paid), (quantity, top)), (0, paid)))
    level = max(kept, 0)
    sellers = np.vstack(((0, 0), theory.supply.clip(0, (quantity, level)), (0, level)))
    areas = [
        ("buyers-surplus", buyers, theme.first, "buyers’ surplus"),
        ("sellers-surplus", sellers, theme.gain, "sellers’ surplus"),
    ]
    if kept != paid:
        wedge = np.array([(0, paid), (quantity, paid), (quantity, kept), (0, kept)])
        areas.append(("revenue", wedge, theme.accent, "revenue" if kept < paid else "subsidy paid"))
    if len(lost := theory.deadweight_loss_outline()):
        areas.append(("loss", lost, theme.warning, "deadweight loss"))
    return [
        Area(layer, outline, color, SURPLUS_OPACITY, label=f"Theory: {name}")
        for layer, outline, color, name in areas
    ]


@lru_cache(maxsize=2)
def _trade_points(run: RunReader, first: int, last: int) -> Floats:
    """Return a point for each of the first trades: the cumulative quantity sold, and the price."""
    goods, dots, sold = run.world.goods, list[tuple[float, float]](), 0.0
    for trade in (trade for trades in run.trades_by_step(first, last) for trade in trades):
        if len(dots) == _MAX_TRADE_DOTS:
            break
        if (price := trade.price(goods)) is not None:
            is_first = trade.good_from_agent1 == goods[0]
            sold += (trade.quantity_from_agent1 if is_first else trade.quantity_from_agent2) or 0
            dots.append((sold, price))
    return np.array(dots)

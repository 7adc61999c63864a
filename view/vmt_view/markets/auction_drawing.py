"""The supply and demand diagram of an auction: step curves, and the current period's trades."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.errors import RecordingError
from vmt_recorder.model import Floats
from vmt_recorder.run import RunReader
from vmt_recorder.wording import capitalize_first, format_number
from vmt_view.axes import Axis
from vmt_view.diagram import NothingToDrawError, Subject
from vmt_view.markets.marks import SURPLUS_OPACITY, TITLE, SupplyAndDemand, closed_trade_suffix
from vmt_view.markets.outcomes import PeriodOutcome, SurplusBars, period_outcome
from vmt_view.markets.reading import read_auction_book
from vmt_view.markets.theory import AuctionBook, Traders, equilibrium
from vmt_view.marks import (
    Area,
    Card,
    Chart,
    Drawing,
    Footnote,
    Line,
    Mark,
    Points,
    Show,
    Text,
    box_outlines,
    dash_line,
)
from vmt_view.plots import price_title

_MAX_CLICKABLE_TRADERS = 200
"""With more traders than this on a side, their steps cannot be told apart or clicked."""
_MAX_FACES = 40
_MAX_CHANGES = 20
_CROWDED = Footnote("So many bars run together, and look larger than they are.", is_omission=True)


def draw_auction(subject: Subject) -> Drawing:
    """Draw an auction's supply and demand curves, with this period's trades and surpluses."""
    run, theme, frame = subject.run, subject.theme, subject.frame
    if (market := read_auction_book(frame, run.market)) is None:
        raise NothingToDrawError(f"The values and costs at step {frame.step:,} are not recorded.")
    period, policy = period_outcome(run, frame, market), run.policy(frame.step)
    limits = policy.ceiling or 0, policy.floor or 0, *period.prices
    earlier = _books_over_time(run, run.last_step)
    books = market, *earlier.values()
    highest = float(max(1e-6, *(max(b.buyers.prices[0], b.sellers.prices[-1]) for b in books)))
    y = Axis.covering(0, min(max(highest, *limits), 2 * highest), price_title(run.world.goods))
    trader_count = max(len(market.buyers.ids), len(market.sellers.ids))
    unit = run.market.period_name
    rate = "a day" if unit == "day" else f"per {unit}"
    x = Axis(0, trader_count, f"{capitalize_first(run.market.good)} {rate}", whole=True)
    free = market.clearing(0)
    actual = equilibrium(market, policy) or free
    curves = market.buyers.curve(0), market.sellers.curve(y.end)
    theory = SupplyAndDemand(*curves, (x.end, y.end), policy, actual, free, theme)
    marks = _surplus_bars(period, theme, tax=policy.tax)
    marks += _previous_curves(subject, earlier, theory)
    marks += theory.curve_marks(is_about_tax="tax" in subject.named_layers)
    if len(lost := theory.deadweight_loss_outline()):
        label = "Theory: the deadweight loss"
        marks.append(dash_line(Line("triangle", lost, theme.text, 1.2, label=label), theory.size))
    marks += theory.equilibrium_marks()
    dots = np.column_stack((np.arange(len(period.prices)) + 0.5, period.prices))
    size = 9 if "trades" in subject.named_layers else 6
    label = f"{'Today' if unit == 'day' else f'This {unit}'}’s trades, in turn"
    marks.append(Points("trades", dots, theme.second, size, rim=theme.panel, label=label))
    marks += _trader_marks(subject, market.buyers, theme.first, "buyers")
    marks += _trader_marks(subject, market.sellers, theme.gain, "sellers")
    suffix = closed_trade_suffix(frame)
    cards = _theory_card(f"Theory{suffix}", theory, market), _period_card(period, unit, theme)
    footnotes = [_CROWDED] if trader_count > _MAX_CLICKABLE_TRADERS else []
    return Drawing(TITLE + suffix, [Chart(x, y, marks)], [*cards, *footnotes])


@lru_cache(maxsize=4)
def _books_over_time(run: RunReader, last_step: int) -> dict[int, AuctionBook]:
    """Return the buyers and sellers before each rule change and at the end, to fit one axis."""
    steps = [change.step - 1 for change in run.changes if run.first_step < change.step <= last_step]
    found = {}
    for step in (*steps[:_MAX_CHANGES], last_step):
        with suppress(RecordingError):
            found[step] = read_auction_book(run.frame(step), run.market)
    return {step: market for step, market in found.items() if market}


def _previous_curves(
    subject: Subject, markets: dict[int, AuctionBook], theory: SupplyAndDemand
) -> list[Mark]:
    """Draw the curves as they were before the latest change moved them, if a lesson asks for it."""
    steps = [each.step - 1 for each in subject.run.changes if each.step <= subject.frame.step]
    if "before" not in subject.named_layers or not (market := markets.get(max(steps, default=-1))):
        return []
    theme, old = subject.theme, (market.buyers.curve(0), market.sellers.curve(theory.size[1]))
    sides = ("Demand", theory.demand, theme.first), ("Supply", theory.supply, theme.gain)
    return [
        Line("before", was, mix_colors(theme.panel, color, 0.45), label=f"{name} before")
        for was, (name, now, color) in zip(old, sides, strict=True)
        if not np.array_equal(was, now)
    ]


def _surplus_bars(period: PeriodOutcome, theme: Theme, *, tax: float) -> list[Mark]:
    """Draw the realised surpluses. A loss has its own colour, so that it is not read as a gain."""

    def outline(bars: SurplusBars, rows: np.ndarray | slice = slice(None)) -> Floats:
        left = bars.ranks[rows].astype(np.float64)
        return box_outlines(left, left + 1, bars.bottom[rows], bars.top[rows])

    def area(layer: str, points: Floats, color: str, label: str) -> Mark:
        return Area(layer, points, color, SURPLUS_OPACITY, label=label)

    sides = period.buyers, period.sellers
    gains = [outline(bars, bars.top >= bars.bottom) for bars in sides]
    marks = [
        area("buyers-surplus", gains[0], theme.first, "Buyers’ surplus"),
        area("sellers-surplus", gains[1], theme.gain, "Sellers’ surplus"),
    ]
    if len(losses := np.vstack([outline(bars, bars.top < bars.bottom) for bars in sides])):
        marks.append(area("losses", losses, theme.second, "Traded at a loss"))
    if total := period.revenue.total or tax:
        label = "Tax revenue" if total > 0 else "Subsidy paid"
        marks.append(area("revenue", outline(period.revenue), theme.accent, label))
    lost = outline(period.lost)
    if period.is_over:
        return [*marks, Area("loss", lost, theme.warning, 0.7, label="Deadweight loss")]
    return [*marks, Area("loss", lost, theme.muted, 0.25, label="Not gained so far")]


def _trader_marks(subject: Subject, side: Traders, color: str, layer: str) -> list[Mark]:
    """Draw a clickable dot or face on each trader's step, and label the selected traders."""
    theme, names, ids = subject.theme, subject.run.names, side.ids.tolist()
    places = np.column_stack((np.arange(len(ids)) + 0.5, side.prices))
    marks: list[Mark] = []
    if len(ids) <= _MAX_CLICKABLE_TRADERS:
        clicks = [Show(selection=(agent,)) for agent in ids]
        dots = Points(layer, places, color, 6, clicks=clicks)
        if layer in subject.named_layers and len(ids) <= _MAX_FACES:
            agents = subject.frame.agents
            style = subject.looks.styles(agents.take(agents.id == ids[0]))[0]
            dots = replace(dots, color=style.color, sprite=style.sprite, size=18)
        marks.append(dots)
    for agent in set(subject.agents).intersection(ids):
        index = ids.index(agent)
        words = f"{names.title(agent)}: {format_number(side.prices[index])}"
        marks.append(Line("selection", places[index] + [(-0.5, 0), (0.5, 0)], theme.text, 5))
        marks.append(Text("selection", places[index], theme.text, words, 34))
    return marks


def _theory_card(title: str, theory: SupplyAndDemand, market: AuctionBook) -> Card:
    """Return a text panel of the quantity, price and surplus that theory predicts."""
    outcome, effect = theory.describe()
    best, actual = (
        float(market.buyers.prices[:units].sum() - market.sellers.prices[:units].sum())
        for units in (int(theory.free.quantity), int(theory.actual.quantity))
    )
    surplus = f"the greatest surplus is {format_number(round(best, 6))}"
    if best - actual > 1e-6:
        lost = format_number(round(best - actual, 6))
        surplus += f", and {'at least ' if theory.actual.excess else ''}{lost} is lost"
    line = f"{effect}; {surplus}" if effect else capitalize_first(surplus)
    return Card(title, theory.theme.muted, outcome, (line,))


def _period_card(period: PeriodOutcome, unit: str, theme: Theme) -> Card:
    """Return a text panel of the sales and surpluses in one trading `unit`, such as a day."""
    outcome = "No trade"
    if len(period.prices):
        outcome = f"{len(period.prices):,} sold at a mean of {format_number(period.prices.mean())}"
    totals = {"Buyers": period.buyers.total, "sellers": period.sellers.total}
    if revenue := period.revenue.total:
        totals["tax" if revenue > 0 else "subsidy"] = abs(revenue)
    totals["deadweight loss" if period.is_over else "not gained"] = period.lost.total
    line = ", ".join(f"{name} {format_number(total)}" for name, total in totals.items())
    title = f"{capitalize_first(unit)} {period.number:,}{'' if period.is_over else ' so far'}"
    return Card(title, theme.text, outcome, (line,))

"""Supply and demand in an auction: a step for each trader, and what happened today."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from vmt_assets.palette import mix
from vmt_assets.themes import Theme
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.values import Floats
from vmt_recorder.run.run import Run
from vmt_recorder.wording import capitalised, number
from vmt_view.axes import Axis
from vmt_view.diagram import NothingToDrawError, Subject
from vmt_view.markets.marks import SHADE, TITLE, Cross, closed_note
from vmt_view.markets.outcomes import Bars, Day, day_until
from vmt_view.markets.reading import auction_in, solved
from vmt_view.markets.theory import AuctionMarket, Side
from vmt_view.marks import (
    Area,
    Card,
    Chart,
    Drawing,
    Line,
    Mark,
    Points,
    Remark,
    Show,
    Text,
    boxes,
    dashed,
)
from vmt_view.plots import price_title

_MOST_STEPS = 200
"""More than so many on a side cannot be told apart, or clicked."""
_MOST_FACES = 40
_MOST_CHANGES = 20
_CROWDED = Remark("So many bars run together, and look larger than they are.", caveat=True)


def draw_auction(subject: Subject, length: int) -> Drawing:
    run, theme, frame = subject.run, subject.theme, subject.frame
    if (market := auction_in(frame)) is None:
        raise NothingToDrawError(f"The values and costs at step {frame.step:,} are not recorded.")
    day, policy = day_until(run, frame, market, length), run.policy(frame.step)
    limits = policy.ceiling or 0, policy.floor or 0, *day.prices
    earlier = _markets(run, run.last_step)
    highest = max(map(_highest, (market, *earlier.values())))
    y = Axis.around(0, min(max(highest, *limits), 2 * highest), price_title(run.world.goods))
    most = max(len(market.buyers.ids), len(market.sellers.ids))
    x = Axis(0, most, f"{capitalised(run.world.goods[0])} a day", whole=True)
    free = market.clearing(0)
    curves = market.buyers.curve(0), market.sellers.curve(y.end)
    cross = Cross(*curves, (x.end, y.end), policy, solved(market, policy) or free, free, theme)
    marks = [*_bars(day, theme, taxed=policy.tax), *_before(subject, earlier, cross)]
    marks += cross.curves(is_about_tax="tax" in subject.named_layers)
    if len(lost := cross.lost_outline()):
        label = "Theory: the deadweight loss"
        marks.append(dashed(Line("triangle", lost, theme.text, 1.2, label=label), cross.size))
    marks += cross.predictions()
    dots = np.column_stack((np.arange(len(day.prices)) + 0.5, day.prices))
    size, label = 9 if "trades" in subject.named_layers else 6, "Today’s trades, in turn"
    marks.append(Points("trades", dots, theme.second, size, rim=theme.panel, label=label))
    for side, colour, layer in (
        (market.buyers, theme.first, "buyers"),
        (market.sellers, theme.gain, "sellers"),
    ):
        marks += _traders(subject, side, colour, layer)
    cards = _theory_card("Theory" + closed_note(frame), cross, market), _day_card(day, theme)
    caveats = [_CROWDED] * (most > _MOST_STEPS)
    return Drawing(TITLE + closed_note(frame), [Chart(x, y, marks)], [*cards, *caveats])


@lru_cache(maxsize=4)
def _markets(run: Run, last_step: int) -> dict[int, AuctionMarket]:
    """Just before each of the first changes, and at the end. One scale holds them all."""
    steps = [change.step - 1 for change in run.changes if run.first_step < change.step <= last_step]
    found = {}
    for step in (*steps[:_MOST_CHANGES], last_step):
        with suppress(RecordingError):
            found[step] = auction_in(run.frame(step))
    return {step: market for step, market in found.items() if market}


def _highest(market: AuctionMarket) -> float:
    return float(max(market.buyers.worths[0], market.sellers.worths[-1], 1e-6))


def _before(subject: Subject, markets: dict[int, AuctionMarket], cross: Cross) -> list[Mark]:
    """Any curve that the latest change moved, as it was, for a lesson that names it."""
    steps = [each.step - 1 for each in subject.run.changes if each.step <= subject.frame.step]
    if "before" not in subject.named_layers or not (market := markets.get(max(steps, default=-1))):
        return []
    theme, old = subject.theme, (market.buyers.curve(0), market.sellers.curve(cross.size[1]))
    sides = ("Demand", cross.demand, theme.first), ("Supply", cross.supply, theme.gain)
    return [
        Line("before", was, mix(theme.panel, colour, 0.45), label=f"{name} before")
        for was, (name, now, colour) in zip(old, sides, strict=True)
        if not np.array_equal(was, now)
    ]


def _bars(day: Day, theme: Theme, *, taxed: float) -> list[Mark]:
    """What happened. A trader's loss has a colour of its own, so as not to pass for a gain."""

    def outline(bars: Bars, rows: np.ndarray | slice = slice(None)) -> Floats:
        left = bars.ranks[rows].astype(np.float64)
        return boxes(left, left + 1, bars.bottom[rows], bars.top[rows])

    def area(layer: str, points: Floats, colour: str, label: str, shade: float = SHADE) -> Area:
        return Area(layer, points, colour, shade, label=label)

    sides = day.buyers, day.sellers
    gains = [outline(bars, bars.top >= bars.bottom) for bars in sides]
    marks: list[Mark] = [
        area("buyers-surplus", gains[0], theme.first, "Buyers’ surplus"),
        area("sellers-surplus", gains[1], theme.gain, "Sellers’ surplus"),
    ]
    if len(losses := np.vstack([outline(bars, bars.top < bars.bottom) for bars in sides])):
        marks.append(area("losses", losses, theme.second, "Traded at a loss"))
    if total := day.revenue.total or taxed:
        label = "Tax revenue" if total > 0 else "Subsidy paid"
        marks.append(area("revenue", outline(day.revenue), theme.accent, label))
    if day.is_over:
        return [*marks, area("loss", outline(day.lost), theme.warning, "Deadweight loss", 0.7)]
    return [*marks, area("loss", outline(day.lost), theme.muted, "Not gained so far", 0.25)]


def _traders(subject: Subject, side: Side, colour: str, layer: str) -> list[Mark]:
    """A dot or a face to click on each step, and the names of those who are selected."""
    theme, names, ids = subject.theme, subject.run.names, side.ids.tolist()
    places = np.column_stack((np.arange(len(ids)) + 0.5, side.worths))
    marks: list[Mark] = []
    if len(ids) <= _MOST_STEPS:
        clicks = [Show(selection=(agent,)) for agent in ids]
        dots = Points(layer, places, colour, 6, clicks=clicks)
        if layer in subject.named_layers and len(ids) <= _MOST_FACES:
            agents = subject.frame.agents
            style = subject.looks.styles(agents.take(agents.id == ids[0]))[0]
            dots = replace(dots, colour=style.colour, sprite=style.sprite, size=18)
        marks.append(dots)
    for agent in set(subject.agents).intersection(ids):
        rank = ids.index(agent)
        words = f"{names.title(agent)}: {number(side.worths[rank])}"
        marks.append(Line("selection", places[rank] + [(-0.5, 0), (0.5, 0)], theme.text, 5))
        marks.append(Text("selection", places[rank], theme.text, words, 34))
    return marks


def _theory_card(title: str, cross: Cross, market: AuctionMarket) -> Card:
    outcome, more = cross.in_words()
    values, costs = market.buyers.worths, market.sellers.worths
    best, actual = (
        float(values[:units].sum() - costs[:units].sum())
        for units in (int(cross.free.quantity), int(cross.actual.quantity))
    )
    lost = f"{'at least ' * bool(cross.actual.excess)}{number(round(best - actual, 6))}"
    parts = [more, f"the greatest surplus is {number(round(best, 6))}"]
    parts[1] += f", and {lost} is lost" if best - actual > 1e-6 else ""
    return Card(title, cross.theme.muted, outcome, (capitalised("; ".join(filter(None, parts))),))


def _day_card(day: Day, theme: Theme) -> Card:
    sold = len(day.prices)
    outcome = f"{sold:,} sold at a mean of {number(day.prices.mean())}" if sold else "No trade"
    revenue, lost = day.revenue.total, "deadweight loss" if day.is_over else "not gained"
    totals = {"Buyers": day.buyers.total, "sellers": day.sellers.total}
    totals |= {"tax" if revenue > 0 else "subsidy": abs(revenue)} if revenue else {}
    line = ", ".join(f"{who} {number(n)}" for who, n in (totals | {lost: day.lost.total}).items())
    return Card(
        f"Day {day.number:,}{'' if day.is_over else ' so far'}", theme.text, outcome, (line,)
    )

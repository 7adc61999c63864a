"""The `frontier` diagram: what each group of producers can make, makes and consumes in a day."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vmt_recorder.economics import Market
from vmt_recorder.model import AgentColumns, Floats, FrameColumns, absent_column, amounts_of
from vmt_recorder.run import RunReader, frame_if_readable
from vmt_recorder.wording import capitalize_first, format_quantity, join_words
from vmt_view.axes import Axis
from vmt_view.diagram import Diagram, NothingToDrawError, Requirement, Subject
from vmt_view.markets.fills import sales_in
from vmt_view.marks import Area, Card, Chart, Drawing, Footnote, Line, Mark, Points, Text

_MAX_GROUPS = 3


class _Group(NamedTuple):
    """The mean member of a group. Each array has an amount of the good and one of the money."""

    kind: str
    productivity: Floats
    made: Floats
    consumed: Floats


def _draw_frontiers(subject: Subject) -> Drawing:
    run, frame, market = subject.run, subject.frame, subject.run.market
    if not (groups := _read_groups(frame.agents, market)):
        raise NothingToDrawError(f"No productivity is recorded at step {frame.step:,}.")
    sales = np.array([(sale.units, sale.price) for sale in sales_in(market, frame.trades)])
    price = float(np.average(sales[:, 1], weights=sales[:, 0])) if len(sales) else None
    earlier = _last_frame_without_trade(run, frame) if price else None
    alone = {g.kind: g.consumed for g in _read_groups(earlier.agents, market)} if earlier else {}
    shown, others = groups[:_MAX_GROUPS], [group.kind for group in groups[_MAX_GROUPS:]]
    axes = _axes(run, shown)
    charts = [_chart(subject, group, axes, price, alone.get(group.kind)) for group in shown]
    texts: list[Card | Footnote] = [_card(subject, group) for group in shown]
    if others:
        texts.append(Footnote(f"Left out: {join_words(others)}.", is_omission=True))
    return Drawing("What each can make in a day", charts, texts)


def _read_groups(agents: AgentColumns, market: Market) -> list[_Group]:
    """Return the mean member of each kind of agent whose productivity is recorded."""

    def amounts(prefix: str | None) -> Floats:
        absent = absent_column(len(agents))
        return np.array(
            [agents.attributes.get(f"{prefix}.{good}", absent) for good in market.goods]
        )

    held = np.array([amounts_of(agents.holdings(), good, len(agents)) for good in market.goods])
    tables = amounts(market.productivity_attribute), amounts(market.output_attribute), held
    groups = []
    for kind in dict.fromkeys(agents.kind.tolist()):
        rows = agents.kind.equals(kind) & np.isfinite(tables[0]).all(axis=0)
        if rows.any():
            groups.append(_Group(kind or "agents", *(t[:, rows].mean(axis=1) for t in tables)))
    return groups


def _last_frame_without_trade(run: RunReader, frame: FrameColumns) -> FrameColumns | None:
    """Return the last frame of the latest earlier phase in which trade was closed."""
    ends = [
        later - 1
        for (_, phase), (later, _) in zip(run.phases, run.phases[1:], strict=False)
        if not phase.trade and later <= frame.step
    ]
    return frame_if_readable(run, ends[-1]) if ends else None


def _axes(run: RunReader, groups: list[_Group]) -> tuple[Axis, Axis]:
    """Return the axes of all the charts, which also fit what is consumed at the end of the run."""
    last = frame_if_readable(run, run.last_step)
    fitted = [*groups, *(_read_groups(last.agents, run.market)[:_MAX_GROUPS] if last else ())]
    most = np.max([(group.productivity, group.consumed) for group in fitted], axis=(0, 1))
    x, y = (
        Axis.covering(0, 1.1 * float(end), f"{capitalize_first(good)} a day")
        for end, good in zip(most, run.market.goods, strict=True)
    )
    return x, y


def _chart(
    subject: Subject,
    group: _Group,
    axes: tuple[Axis, Axis],
    price: float | None,
    alone: Floats | None,
) -> Chart:
    theme, (first, second) = subject.theme, group.productivity
    ends, color = np.array([(0, second), (first, 0)]), subject.kind_color(group.kind)
    marks: list[Mark] = [
        Area("frontier", np.vstack((ends, (0, 0))), color, 0.14),
        Line("frontier", ends, color, 2.5, label="Production frontier"),
    ]
    if np.isfinite(group.made).all():
        if price:
            income = float(group.made @ (price, 1))
            line = np.array([(0, income), (income / price, 0)])
            good, money = subject.run.market.goods
            label = f"Trade: {format_quantity(1, good)} for {format_quantity(price, money)}"
            marks.append(Line("trade", line, theme.second, 2, is_dashed=True, label=label))
        if alone is not None:
            marks.append(Points("before", alone, theme.accent, 10, label="Consumed without trade"))
        marks.append(Points("made", group.made, color, 16, hollow=True, label="Makes"))
        marks.append(Points("consumed", group.consumed, theme.text, 11, label="Consumes"))
        reading = ", ".join(f"{each:.{2 if each < 10 else 3}g}" for each in group.consumed)
        marks.append(Text("consumed", group.consumed, theme.text, f"({reading})", 22))
    name = capitalize_first(group.kind)
    return Chart(replace(axes[0], title=f"{name}: {axes[0].title.lower()}"), axes[1], marks, name)


def _card(subject: Subject, group: _Group) -> Card:
    """Return a text panel of a group's opportunity cost, and of what it makes and consumes."""
    (good, money), (first, second) = subject.run.market.goods, group.productivity
    cost = f"Makes only {good if first else money}"
    if first and second:
        cost = f"{format_quantity(1, good)} costs {format_quantity(second / first, money)}"

    def describe(amounts: Floats) -> str:
        return " and ".join(map(format_quantity, amounts.round(2).tolist(), (good, money)))

    has_worked = np.isfinite(group.made).all()
    day = f"Makes {describe(group.made)}; consumes {describe(group.consumed)}" if has_worked else ""
    return Card(capitalize_first(group.kind), subject.kind_color(group.kind), cost, (day,))


def _has_producers(run: RunReader) -> bool:
    return run.has_agents and run.market.has_production


DIAGRAM = Diagram(
    name="frontier",
    title="Frontier",
    about="What each group can make, what it makes, and what trade lets it consume",
    layers=("frontier", "made", "consumed", "trade", "before"),
    draw=_draw_frontiers,
    needs=Requirement("a run whose agents have a productivity", lambda run, _: _has_producers(run)),
    opens_first=lambda run, looks: _has_producers(run),
)

"""The `efficiency` diagram: the share of the greatest surplus that each trading period realised."""

from contextlib import suppress
from functools import lru_cache

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.model import Floats, metadata_names
from vmt_recorder.run import RunReader
from vmt_recorder.wording import capitalize_first
from vmt_view.axes import Axis
from vmt_view.diagram import Diagram, Requirement, Subject
from vmt_view.markets.order_book import read_limits
from vmt_view.markets.outcomes import period_outcome
from vmt_view.marks import Area, Chart, Drawing, Footnote, Line, Mark, Show, Text, box_outlines

_MAX_PERIODS = 200
_MAX_LABELLED_BARS = 12
_GROUP_WIDTH = 0.8


def _draw_efficiency(subject: Subject) -> Drawing:
    comparison, theme, name = subject.comparison, subject.theme, subject.run.market.period_name
    runs = comparison.runs if comparison else (subject.run,)
    tables = [_efficiencies(run, run.last_step) for run in runs]
    periods, width = _period_numbers(subject.run), _GROUP_WIDTH / len(runs)
    ends = periods.start - 0.5, max(periods.stop, periods.start + 1) - 0.5
    marks: list[Mark] = [Line("bars", np.c_[ends, (100, 100)], theme.muted, 1, is_dashed=True)]
    for place, (run, table) in enumerate(zip(runs, tables, strict=True)):
        numbers, steps, shares = table[table[:, 1] <= subject.frame.step].T
        left = numbers - _GROUP_WIDTH / 2 + place * width
        color = comparison.run_color(run, theme) if comparison else theme.first
        label = comparison.name_of(run) if comparison else ""
        bars = box_outlines(left, left + width, np.zeros(len(left)), shares)
        clicks = [Show(step=int(step)) for step in steps]
        marks.append(Area("bars", bars, color, label=label, clicks=clicks))
        if len(periods) * len(runs) <= _MAX_LABELLED_BARS:
            tops = np.c_[left + width / 2, shares.clip(0)]
            marks += [
                Text("values", at, theme.text, f"{n:.0f}")
                for at, n in zip(tops, shares, strict=True)
            ]
    lowest = min(table[:, 2].min(initial=0) for table in tables)
    y = Axis(Axis.covering(lowest, 100, "").start, 110, "Share of the greatest surplus, in %")
    note = f"A {name} gets its bar when it ends. At 100, no gain from trade was missed."
    chart = Chart(Axis(*ends, capitalize_first(name), whole=True), y, marks)
    return Drawing(f"Efficiency by {name}", [chart], [Footnote(note)])


def _period_numbers(run: RunReader) -> range:
    """Return the numbers of the periods that end within the run."""
    length = run.market.period or 1
    return range(run.first_step // length + 1, run.last_step // length + 1)


@lru_cache(maxsize=4)
def _efficiencies(run: RunReader, last_step: int) -> Floats:
    """Return the number, last step and efficiency of each period whose surpluses are known."""
    market, rows = run.market, []
    for number in _period_numbers(run) if _has_periods(run) else ():
        with suppress(RecordingError):
            frame = run.frame(step := number * (market.period or 1))
            bars = period_outcome(run, frame, market, read_limits(frame, market)).surpluses
            if bars and (greatest := sum(each.total for each in bars)) > 0:
                rows.append((number, step, 100 * (greatest - bars.lost.total) / greatest))
    return np.array(rows, np.float64).reshape(-1, 3)


def _has_periods(run: RunReader) -> bool:
    is_auction = run.has_agents and run.market.trades_single_units
    return is_auction and len(_period_numbers(run)) <= _MAX_PERIODS


DIAGRAM = Diagram(
    name="efficiency",
    title="Efficiency",
    about="The share of the greatest possible surplus that each round realised",
    layers=("bars", "values"),
    draw=_draw_efficiency,
    needs=Requirement(
        f"an auction of up to {_MAX_PERIODS} rounds or days", lambda run, _: _has_periods(run)
    ),
    has_tab=lambda run, looks: "efficiency" in metadata_names(run.metadata, "series"),
    shows="any two runs",
)

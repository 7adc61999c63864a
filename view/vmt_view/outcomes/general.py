"""Measures of a fork that suit any economy: its trades, its series, and who is better off."""

from contextlib import suppress

from vmt_recorder.errors import RecordingError
from vmt_recorder.run import MetricSeries, RunReader
from vmt_recorder.wording import capitalize_first, format_distinctly
from vmt_view.comparison import RunComparison
from vmt_view.gains import Gains
from vmt_view.markets.fills import sales_in
from vmt_view.outcome_table import NOT_APPLICABLE, OutcomeRow

_MAX_SERIES = 5


def exchange_rows(comparison: RunComparison) -> list[OutcomeRow]:
    """Return rows for the quantity traded since the fork and its mean price, if any was traded."""
    steps, market = (
        ((comparison.fork_step or 0) + 1, comparison.last_step),
        comparison.runs[0].market,
    )
    (old_units, old_price), (units, price) = (_sales(run, *steps) for run in comparison.runs)
    if not (old_units or units):
        return []
    title = f"{capitalize_first(market.good)} traded"
    rows = [OutcomeRow.from_numbers(title, old_units, units, decimals=1)]
    if old_price is not None and price is not None:
        title = f"Mean price, in {market.money}"
        rows.append(OutcomeRow.from_numbers(title, old_price, price, decimals=2))
    return rows


def _sales(run: RunReader, first: int, last: int) -> tuple[float | None, float | None]:
    """Return the quantity sold in these steps and its mean price, each None if it is not known."""
    if run.has_agents and not run.gaps.within(first, last):
        with suppress(RecordingError):
            sales = list(sales_in(run.market, run.trades_between(first, last)))
            units = sum(sale.units for sale in sales)
            return units, sum(sale.units * sale.price for sale in sales) / units if units else None
    return None, None


def welfare_rows(gains: Gains | None) -> list[OutcomeRow]:
    """Return rows that count the agents who are better off and worse off, if there are any."""
    if gains is None:
        return []
    counts = int((gains.values > 0).sum()), int((gains.values < 0).sum())
    return [
        OutcomeRow(capitalize_first(words), NOT_APPLICABLE, f"{count:,} of {len(gains.values):,}")
        for words, count in zip(gains.phrases, counts, strict=True)
        if count
    ]


def series_rows(comparison: RunComparison) -> list[OutcomeRow]:
    """Return a row for each of the series that the change moved most."""
    return [
        OutcomeRow(name, *format_distinctly(old, new), 1 if new > old else -1)
        for name, _, old, new in series_changes(comparison)[:_MAX_SERIES]
    ]


def series_changes(comparison: RunComparison) -> list[tuple[str, int, float, float]]:
    """Return the name, the step and both values of each series whose final values differ.

    Those that differ most, relative to their overall range, come first.
    """
    ours, theirs = (MetricSeries.for_run(run).series for run in comparison.runs)
    changes = []
    for name in (name for name in ours if name in theirs):
        both = ours[name].trace, theirs[name].trace
        # One run may have been measured once more than the other, after its last step.
        step = min((trace.latest(comparison.last_step) or (-1,))[0] for trace in both)
        old, new = (trace.exactly_at(step) for trace in both)
        if old is not None and new is not None and old != new:
            spread = max(t.high.max() for t in both) - min(t.low.min() for t in both)
            changes.append((abs(new - old) / spread, name, step, old, new))
    # A number of the model that moves in only one run is no series of the other. One that takes a
    # single new value is the change itself, and not its effect.
    for name in ours.keys() ^ theirs.keys():
        trace, step = (ours | theirs)[name].trace, comparison.last_step
        files = [run.debug.model_values for run in comparison.runs if run.debug]
        values = (file.at(step, "number").get(name) for file in files)
        ends = [end for end in values if isinstance(end, int | float)]
        if len(set(ends)) == 2 and len({*trace.low, *trace.high}) > 2:
            old, new = ends
            spread = max(trace.high.max(), old, new) - min(trace.low.min(), old, new)
            changes.append((abs(new - old) / spread, name, step, old, new))
    return [change[1:] for change in sorted(changes, key=lambda change: -change[0])]

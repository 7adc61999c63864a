"""Summarise in one sentence how a fork turned out compared with its parent."""

from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path

from vmt_recorder.analysis import differing_agents
from vmt_recorder.errors import RecordingError
from vmt_recorder.run import UNCHANGED_NAME, MetricSeries, RunReader, TaxRevenue, open_reader
from vmt_recorder.wording import describe_differing_agents, format_distinctly, format_quantity
from vmt_view.comparison import RunComparison
from vmt_view.diagram import NothingToDrawError
from vmt_view.features import Feature
from vmt_view.gains import Frames, Gains, changed_feature, gains_between
from vmt_view.looks import Looks


def summarise_fork(pair: RunComparison, looks: Looks) -> str:
    """Describe the outcome of a fork at the last step that both runs hold."""
    (base, name), step = pair.names, pair.last_step
    subject = name if base == UNCHANGED_NAME else f"{name}, against {base}"
    try:
        first, second = (run.frame_or_empty(step) for run in pair.runs)
    except RecordingError:
        return f"{subject}: step {step:,} cannot be read in both runs, so the outcome is unknown."
    outcome = _describe_outcome(pair, looks.with_encoding(), (first, second))
    return f"{subject}: at step {step:,}, {outcome}."


def summary_with_verdict(pair: RunComparison, looks: Looks) -> str:
    """Describe the outcome of a fork, followed by the verdict of its repeats if there are any."""
    return summarise_fork(pair, looks) + (f" {pair.repeats.verdict}" if pair.repeats else "")


def summarise_fork_files(parent: Path, fork: Path) -> str:
    with open_reader(parent) as first, open_reader(fork) as second:
        return summary_with_verdict(RunComparison.of(first, second), Looks.of(first, second))


def _describe_outcome(pair: RunComparison, looks: Looks, frames: Frames) -> str:
    """Describe the difference in welfare or, failing that, in a series or an attribute."""
    has_agents = all(run.has_agents for run in pair.runs)
    usual = looks.plotted_feature if has_agents else None
    changed = (
        _gains_or_none(pair, changed_feature(pair, looks, frames), frames) if has_agents else None
    )
    if usual and usual.source == "utility" and (welfare := _gains_or_none(pair, usual, frames)):
        tally = welfare.tally()
        if changed and changed.values.any() and not welfare.values.any():
            tally += f", but {changed.tally()}"
        return tally + _describe_totals(pair, welfare)
    if series := _describe_series_change(pair):
        return series
    if changed and changed.values.any():
        return changed.tally()
    if not has_agents:
        return "a run holds only totals, so who gained is unknown"
    return describe_differing_agents(len(differing_agents(*frames)))


def _gains_or_none(pair: RunComparison, feature: Feature | None, frames: Frames) -> Gains | None:
    with suppress(NothingToDrawError):
        return gains_between(pair, feature, frames)
    return None


def _describe_totals(pair: RunComparison, gains: Gains) -> str:
    total, parts = float(gains.values.sum()), []
    if gains.good is not None and abs(total) >= 0.005:
        size = _format_change(total, gains.good)
        size = f"{size} of surplus" if gains.what == "surplus" else f"the equivalent of {size}"
        parts.append(f"the agents together {'gain' if total > 0 else 'lose'} {size}")
    if treasury := _describe_revenue(pair):
        parts.append(treasury)
    return f"; {', and '.join(parts)}" if parts else ""


def _describe_revenue(pair: RunComparison) -> str | None:
    """Describe the change in tax revenue, without which a transfer would read as a pure loss."""
    goods = pair.runs[0].world.goods
    old, new = (_revenue_since_fork(run, pair) for run in pair.runs)
    if old is None or new is None:
        return "the treasury’s gain or loss is not known"
    if abs(new - old) < 0.005 or len(goods) < 2:
        return None
    return f"the treasury {'gains' if new > old else 'loses'} {_format_change(new - old, goods[1])}"


def _revenue_since_fork(run: RunReader, pair: RunComparison) -> float | None:
    """Return a run's taxes less subsidies since the fork, or None if they are not known."""
    if not any(each.tax for step, each in run.market.policies.items() if step <= run.last_step):
        return 0
    start, metrics = pair.fork_step or 0, MetricSeries.for_run(run)
    if not metrics.complete:
        return None
    # The simulation's own running total is much quicker to read than the transfers of every frame.
    if (collected := metrics.series.get(run.market.revenue_series or "")) is not None:
        before, after = (collected.trace.exactly_at(step) for step in (start, pair.last_step))
        is_complete = not (run.first_step or run.coverage.gaps)
        if is_complete and collected.trace.latest(start) is None:
            # The total begins with the first taxed trade.
            before = 0
        if before is not None and after is not None:
            return after - before
    return TaxRevenue.for_run(run).revenue(start, pair.last_step)


def loading_state(pair: RunComparison) -> Hashable:
    """Return a value that changes when more of what the summary reads has been loaded."""
    return tuple(
        (MetricSeries.for_run(run).complete, _revenue_since_fork(run, pair)) for run in pair.runs
    )


def _format_change(change: float, good: str) -> str:
    return format_quantity(round(abs(change), 0 if abs(change) >= 100 else 2), good)


def _describe_series_change(pair: RunComparison) -> str | None:
    """Describe the series whose final values differ most, relative to its overall range."""
    ours, theirs = (MetricSeries.for_run(run).series for run in pair.runs)
    distances, last_values = {}, {}
    for name in (name for name in ours if name in theirs):
        both = ours[name].trace, theirs[name].trace
        # One run may have been measured once more than the other, after its last step.
        step = min((trace.latest(pair.last_step) or (-1,))[0] for trace in both)
        old, new = (trace.exactly_at(step) for trace in both)
        if old is not None and new is not None and old != new:
            spread = max(t.high.max() for t in both) - min(t.low.min() for t in both)
            last_values[name] = step, old, new
            distances[name] = abs(new - old) / spread
    if not distances:
        return None
    name = max(distances, key=distances.__getitem__)
    step, old, new = last_values[name]
    was, now = format_distinctly(old, new)
    when = f", as last measured at step {step:,}" if step < pair.last_step else ""
    return f"{name} is {now} in place of {was}{when}"

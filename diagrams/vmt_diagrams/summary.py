"""What came of a fork, in one sentence."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from vmt_diagrams.diagram import NothingToDrawError
from vmt_diagrams.gains import Gains, gains_between
from vmt_diagrams.looks import Looks
from vmt_diagrams.pair import Pair
from vmt_diagrams.plots import reading
from vmt_recorder.analysis.comparison import differing_agents
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.run.histories import Metrics, Overview
from vmt_recorder.run.lineage import AS_IT_WAS
from vmt_recorder.run.policy import auction_day
from vmt_recorder.run.run import Run, open_run
from vmt_recorder.wording import agents_differ, amount


def summary_of(pair: Pair, looks: Looks) -> str:
    """At the last step that both runs hold."""
    (base, name), step = pair.names, pair.last_step
    subject = name if base == AS_IT_WAS else f"{name}, against {base}"
    try:
        first, second = (run.frame_to_show(step) for run in pair.runs)
    except RecordingError:
        return f"{subject}: step {step:,} cannot be read in both runs, so the outcome is unknown."
    return f"{subject}: at step {step:,}, {_outcome(pair, looks.by(), (first, second))}."


def summary_with_verdict(pair: Pair, looks: Looks) -> str:
    """The same, followed by what any repeats say."""
    return summary_of(pair, looks) + (f" {pair.repeats.verdict}" if pair.repeats else "")


def summary_of_files(parent: Path, fork: Path) -> str:
    with open_run(parent) as first, open_run(fork) as second:
        return summary_with_verdict(Pair.of(first, second), Looks.of(first, second))


def _outcome(pair: Pair, looks: Looks, frames: tuple[FrameColumns, FrameColumns]) -> str:
    """In welfare; or else in the model's own series, an attribute, or whatever differs."""
    gains = None
    if has_agents := all(run.has_agents for run in pair.runs):
        with suppress(NothingToDrawError):
            gains = gains_between(pair, looks, frames)
    if gains and looks.measure and looks.measure.source == "utility":
        return gains.tally() + _totals(pair, gains)
    if series := _most_moved_series(pair):
        return series
    if gains and gains.values.any():
        return gains.tally()
    if not has_agents:
        return "a run holds only totals, so who gained is unknown"
    return agents_differ(len(differing_agents(*frames)))


def _totals(pair: Pair, gains: Gains) -> str:
    if gains.good is None:
        return ""
    total, parts = float(gains.values.sum()), []
    if abs(total) >= 0.005:
        size = _rounded(total, gains.good)
        size = f"{size} of surplus" if gains.what == "surplus" else f"the equivalent of {size}"
        parts.append(f"the agents together {'gain' if total > 0 else 'lose'} {size}")
    old, new = (_revenue(run, pair.last_step) for run in pair.runs)
    if old is not None and new is not None and abs(new - old) >= 0.005:
        verb = "gains" if new > old else "loses"
        parts.append(f"the treasury {verb} {_rounded(new - old, gains.good)}")
    return "; " * bool(parts) + ", and ".join(parts)


def _rounded(change: float, good: str) -> str:
    return amount(round(abs(change), 0 if abs(change) >= 100 else 2), good)


def _revenue(run: Run, step: int) -> float | None:
    """Taxes less subsidies up to this step; None if the recording cannot say."""
    if not any(run.policy(at).tax for at in (0, *(change.step for change in run.changes))):
        return 0
    if auction_day(run.metadata):
        overview = Overview.of(run)
        sales = overview.series["trade_count"].trace
        if sales.span > 1 or run.first_step or run.lacks.lost or overview.through < step:
            return None
        rows = (sales.step <= step) & (sales.mean > 0)
        taxes = [run.policy(at).tax for at in sales.step[rows].tolist()]
        return float(np.dot(taxes, sales.mean[rows]))
    metrics = Metrics.of(run)
    collected = metrics.series.get("tax_collected")
    if collected is None or collected.trace.latest(step) is None:
        # The series begins with the first taxed trade.
        return 0 if metrics.through >= step else None
    return collected.trace.exactly_at(step)


def _most_moved_series(pair: Pair) -> str | None:
    """The one whose last values are furthest apart, for how much it ever varies."""
    (ours, theirs), step = (Metrics.of(run).series for run in pair.runs), pair.last_step
    gaps = {}
    for name in (name for name in ours if name in theirs):
        both = ours[name].trace, theirs[name].trace
        old, new = (trace.latest(step) for trace in both)
        if old and new and old[1] != new[1]:
            spread = max(t.high.max() for t in both) - min(t.low.min() for t in both)
            gaps[name] = abs(new[1] - old[1]) / spread
    if not gaps:
        return None
    name = max(gaps, key=gaps.__getitem__)
    was, now = (reading(series[name].trace, step) for series in (ours, theirs))
    return f"{name} is {now} in place of {was}"

"""What came of a fork, in one sentence."""

from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path

from vmt_recorder.analysis.comparison import differing_agents
from vmt_recorder.errors import RecordingError
from vmt_recorder.run.histories import Metrics, Treasury
from vmt_recorder.run.lineage import AS_IT_WAS
from vmt_recorder.run.run import Run, open_run
from vmt_recorder.wording import agents_differ, amount, told_apart
from vmt_view.diagram import NothingToDrawError
from vmt_view.features import Feature
from vmt_view.gains import Frames, Gains, changed_feature, gains_between
from vmt_view.looks import Looks
from vmt_view.pair import Pair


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


def _outcome(pair: Pair, looks: Looks, frames: Frames) -> str:
    """In welfare; or else in the model's own series, an attribute, or whatever differs."""
    has_agents = all(run.has_agents for run in pair.runs)
    usual = looks.measure if has_agents else None
    changed = _gains(pair, changed_feature(pair, looks, frames), frames) if has_agents else None
    if usual and usual.source == "utility" and (welfare := _gains(pair, usual, frames)):
        tally = welfare.tally()
        if changed and changed.values.any() and not welfare.values.any():
            tally += f", but {changed.tally()}"
        return tally + _totals(pair, welfare)
    if series := _most_moved_series(pair):
        return series
    if changed and changed.values.any():
        return changed.tally()
    if not has_agents:
        return "a run holds only totals, so who gained is unknown"
    return agents_differ(len(differing_agents(*frames)))


def _gains(pair: Pair, feature: Feature | None, frames: Frames) -> Gains | None:
    with suppress(NothingToDrawError):
        return gains_between(pair, feature, frames)
    return None


def _totals(pair: Pair, gains: Gains) -> str:
    total, parts = float(gains.values.sum()), []
    if gains.good is not None and abs(total) >= 0.005:
        size = _rounded(total, gains.good)
        size = f"{size} of surplus" if gains.what == "surplus" else f"the equivalent of {size}"
        parts.append(f"the agents together {'gain' if total > 0 else 'lose'} {size}")
    if treasury := _treasury(pair):
        parts.append(treasury)
    return "; " * bool(parts) + ", and ".join(parts)


def _treasury(pair: Pair) -> str | None:
    """Say what the fork did to taxes less subsidies, or else a transfer would read as a loss."""
    goods = pair.runs[0].world.goods
    old, new = (_revenue(run, pair) for run in pair.runs)
    if old is None or new is None:
        return "the treasury’s gain or loss is not known"
    if abs(new - old) < 0.005 or len(goods) < 2:
        return None
    return f"the treasury {'gains' if new > old else 'loses'} {_rounded(new - old, goods[1])}"


def _revenue(run: Run, pair: Pair) -> float | None:
    """Return a run's taxes less subsidies since the fork, or None if they are not known."""
    if not any(run.policy(step).tax for step in (0, *(change.step for change in run.changes))):
        return 0
    start, metrics = pair.fork_step or 0, Metrics.of(run)
    if not metrics.complete:
        return None
    # The economy's own running total is much quicker to read than the transfers of every frame.
    if (collected := metrics.series.get("tax_collected")) is not None:
        before, after = (collected.trace.exactly_at(step) for step in (start, pair.last_step))
        is_whole = not (run.first_step or run.lacks.lost)
        if is_whole and collected.trace.latest(start) is None:
            # The total begins with the first taxed trade.
            before = 0
        if before is not None and after is not None:
            return after - before
    return Treasury.of(run).revenue(start, pair.last_step)


def loading_state(pair: Pair) -> Hashable:
    """Return a value that changes when more of what the summary reads has been loaded."""
    return tuple((Metrics.of(run).complete, _revenue(run, pair)) for run in pair.runs)


def _rounded(change: float, good: str) -> str:
    return amount(round(abs(change), 0 if abs(change) >= 100 else 2), good)


def _most_moved_series(pair: Pair) -> str | None:
    """The one whose last values are furthest apart, for how much it ever varies."""
    ours, theirs = (Metrics.of(run).series for run in pair.runs)
    gaps, last_values = {}, {}
    for name in (name for name in ours if name in theirs):
        both = ours[name].trace, theirs[name].trace
        # One run may have been measured once more than the other, after its last step.
        step = min((trace.latest(pair.last_step) or (-1,))[0] for trace in both)
        old, new = (trace.exactly_at(step) for trace in both)
        if old is not None and new is not None and old != new:
            spread = max(t.high.max() for t in both) - min(t.low.min() for t in both)
            last_values[name] = step, old, new
            gaps[name] = abs(new - old) / spread
    if not gaps:
        return None
    name = max(gaps, key=gaps.__getitem__)
    step, old, new = last_values[name]
    was, now = told_apart(old, new)
    when = f", as last measured at step {step:,}" if step < pair.last_step else ""
    return f"{name} is {now} in place of {was}{when}"

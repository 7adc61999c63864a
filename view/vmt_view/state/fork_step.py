"""The step after which the "what if?" form proposes to make its change."""

from vmt_recorder.run import MetricSeries, Overview, RunReader
from vmt_view.common_pool import has_common_pool

_DAYS_TO_SEE = 8
"""A market takes three days to settle, and a few more show that it has."""
_FEWEST_DAYS = 4
_HEALTHY_SHARE = 1 / 3
_FEW_TRADES_SHARE = 0.1


def propose_fork_step(run: RunReader, step: int, *, in_lesson: bool) -> int:
    """Return the step to fork after when `step` is on the screen.

    In an auction, it is the end of a day that leaves time to settle. Otherwise it is `step`, unless
    nothing comes after that or, `in_lesson`, too little to see the effect.
    """
    if run.market.trades_single_units:
        return max(_end_of_day(run, step), run.first_step)
    first, last = run.first_step, run.last_step
    middle = run.frame_steps[(len(run.frame_steps) - 1) // 2]
    if not in_lesson:
        return step if step < last else middle
    latest = first + (last - first) * 3 // 4
    overview = Overview.for_run(run)
    starts = [start - 1 for start, _ in overview.named_steps if start - 1 > first]
    if step > latest or step == last:
        step = max((each for each in starts if each <= latest), default=middle)
    if overview.first_trade_step is not None and _is_trading_over(run, step):
        step = max((each for each in starts if each < overview.first_trade_step), default=first)
    return _before_collapse(run, step)


def _is_trading_over(run: RunReader, step: int) -> bool:
    """Return whether so few trades come after `step` that a change of rules would hardly show."""
    trades = Overview.for_run(run).series["trade_count"]
    steps, counts = trades.values.between(run.first_step, run.last_step)
    return bool(counts[steps > step].sum() < _FEW_TRADES_SHARE * counts.sum())


def _end_of_day(run: RunReader, step: int) -> int:
    """Return the end of a day near `step`, or the one before a change of the run's own."""
    length = run.market.period or 1
    day, last_day = step // length, run.last_step // length
    latest = max(last_day - _FEWEST_DAYS, 0)
    day = min(day, max(last_day - _DAYS_TO_SEE, last_day // 2), latest)
    # A change that came just before the run's own would be undone or hidden by it.
    ends = ((each.step - 1) // length for each in run.changes)
    nearby = [end for end in ends if day <= end <= min(step // length + _FEWEST_DAYS, latest)]
    return max(nearby, default=day) * length


def _before_collapse(run: RunReader, step: int) -> int:
    """Return the last step up to `step` at which a common pool's stock could still be saved."""
    if not has_common_pool(run):
        return step
    steps, stocks = MetricSeries.for_run(run).series["stock"].values.between(run.first_step, step)
    return int(steps[stocks >= _HEALTHY_SHARE * stocks.max()][-1]) if len(steps) else step

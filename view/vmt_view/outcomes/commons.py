"""The outcome of a fork of a common pool: the stock, whether and when it runs out, the catch."""

from dataclasses import dataclass
from typing import Self

from vmt_recorder.run import MetricSeries, RunReader
from vmt_view.common_pool import has_common_pool
from vmt_view.comparison import RunComparison
from vmt_view.outcome_table import OutcomeRow, OutcomeTable, format_rounded

_COLLAPSED_SHARE = 0.1
_MAX_LATE_STEPS = 50


@dataclass(frozen=True, slots=True)
class _Pool:
    """A run's stock and total catch at one step, and its mean catch in the steps just before.

    `empty_step` is the step from which the stock has been empty, if it is. `late_fall` is how much
    the stock fell in those last steps.
    """

    stock: float
    greatest_stock: float
    empty_step: int | None
    caught: float
    late_catch: float
    late_fall: float
    tax: float | None

    @classmethod
    def read(cls, run: RunReader, late: range) -> Self | None:
        """Read a run at the last of the `late` steps. Return None if that is not recorded."""
        series, last = MetricSeries.for_run(run).series, late[-1]
        if not has_common_pool(run) or run.gaps.within(0, last):
            return None
        stock, harvested = series["stock"].trace, series["harvested"].trace
        left, caught = stock.exactly_at(last), harvested.exactly_at(last)
        if left is None or caught is None:
            return None
        earlier = harvested.exactly_at(late[0] - 1) if late[0] > 1 else 0
        if earlier is None:
            return None
        steps, stocks = stock.values.between(0, last)
        empty_step = None if left else int(steps[steps > steps[stocks > 0].max(initial=-1)][0])
        taxes = series.get("catch_tax_collected")
        tax = taxes.trace.exactly_at(last) if taxes else 0
        rate, fall = (caught - earlier) / len(late), stocks[steps >= late[0]][0] - left
        return cls(left, stocks.max(), empty_step, caught, rate, fall, tax)

    @property
    def has_collapsed(self) -> bool:
        return self.stock < _COLLAPSED_SHARE * self.greatest_stock

    @property
    def is_falling(self) -> bool:
        """Whether the stock is falling by more than its usual swings, and so has not settled."""
        return self.late_fall > max(_COLLAPSED_SHARE * self.greatest_stock, self.stock / 4)

    @property
    def ending(self) -> str:
        """When the stock runs out, in a word or two."""
        if self.empty_step is not None:
            return f"step {self.empty_step:,}"
        return "not yet" if self.is_falling or self.has_collapsed else "no"


def commons_outcome(comparison: RunComparison) -> OutcomeTable | None:
    """Compare two common pools at their last step. Return None if the stock is not recorded."""
    last, good = comparison.last_step, comparison.runs[0].market.good
    count = min(max((last - (comparison.fork_step or 0)) // 4, 1), _MAX_LATE_STEPS)
    old, new = (_Pool.read(run, range(last - count + 1, last + 1)) for run in comparison.runs)
    if old is None or new is None:
        return None
    catch = OutcomeRow.from_numbers("Total catch", old.caught, new.caught, phrase="the catch is {}")
    rows = [OutcomeRow.from_numbers("Stock left", old.stock, new.stock)]
    if not (old.stock and new.stock):
        rows.append(OutcomeRow("Runs out", old.ending, new.ending))
    rate = OutcomeRow.from_numbers("Catch a step", old.late_catch, new.late_catch, decimals=1)
    rows += [catch, rate]
    if old.tax or new.tax:
        rows.append(OutcomeRow.from_numbers(f"Tax paid, in {good}", old.tax, new.tax))
    headline = f"the stock of {good} {_describe_stock(old, new)}, and {catch.clause}"
    notes = (f"The catch a step is the mean of the last {count:,} steps.",) if count > 1 else ()
    return OutcomeTable(last, tuple(rows), headline, (), f"at step {last:,}", notes)


def _describe_stock(old: _Pool, new: _Pool) -> str:
    """Return what becomes of the stock, as in "still runs out, at step 140 instead of 73"."""
    was, now = (format_rounded(each.stock, 0) for each in (old, new))
    if not new.stock and old.stock:
        return f"now runs out, at step {new.empty_step:,}"
    if not new.stock:
        moved = "" if old.empty_step == new.empty_step else f" instead of {old.empty_step:,}"
        return f"still runs out, at step {new.empty_step:,}{moved}"
    if new.has_collapsed:
        greatest = format_rounded(new.greatest_stock, 0)
        return f"{'still' if old.has_collapsed else 'now'} collapses, from {greatest} to {now}"
    if new.is_falling:
        return f"is down to {now} and still falling"
    if not old.stock:
        return f"now lasts, with {now} left"
    return f"ends at {now}, as before" if was == now else f"ends at {now} instead of {was}"

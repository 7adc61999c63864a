"""An auction's daily series over the days on which it has settled, and what theory says of them."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple, Self

from vmt_recorder.economics import Policy
from vmt_recorder.run import MetricSeries, RunReader, frame_if_readable
from vmt_view.comparison import RunComparison
from vmt_view.markets.order_book import read_limits
from vmt_view.markets.theory import equilibrium

SETTLING_DAYS = 3
"""Traders need this many days after a change to find the new price."""
_MAX_DAYS = 20


class Prediction(NamedTuple):
    """Theory's quantity, the range of what buyers pay, and any shortage (or glut, below zero).

    `untaxed_price` is the middle of the range that there would be with no tax.
    """

    quantity: float
    low: float
    high: float
    excess: float
    untaxed_price: float


@dataclass(frozen=True, slots=True)
class AuctionDays:
    """One run's value of each series on some days, and the policy and theory of the last one."""

    values: dict[str, list[float]]
    policy: Policy
    theory: Prediction | None

    @classmethod
    def read(cls, run: RunReader, days: range) -> Self:
        """Read the series at the end of each of these days. Unrecorded days are left out."""
        steps, values = [day * (run.market.period or 1) for day in days], {}
        for name, series in MetricSeries.for_run(run).series.items():
            found = map(series.trace.exactly_at, steps)
            values[name] = [value for value in found if value is not None]
        return cls(values, run.policy(steps[-1]), _predict(run, steps[-1]))

    def mean(self, name: str) -> float | None:
        """Return the mean of a series, or None if it has no value on any of the days."""
        return fmean(values) if (values := self.values.get(name)) else None

    def at_price(self, buyers_price: float) -> Self:
        """Return these days as they would be if the same trades had this mean price."""
        rise = buyers_price - (self.mean("buyers_price") or 0)
        bought = self.mean("units_sold") or 0
        shifts = {
            "buyers_price": rise,
            "sellers_price": rise,
            "buyers_surplus": -rise * bought,
            "sellers_surplus": rise * (bought - (self.mean("imports") or 0)),
        }
        values = {n: [each + shifts.get(n, 0) for each in own] for n, own in self.values.items()}
        return replace(self, values=values)


def days_to_compare(comparison: RunComparison) -> tuple[range, bool]:
    """Return the last whole days under a fork's change, and whether the market had settled.

    If it had not, that is the last day alone. The range is empty if no whole day follows the fork.
    """
    length, start = comparison.runs[0].market.period or 1, (comparison.fork_step or 0) + 1
    last_day = _last_step_in_force(comparison) // length
    changes = (each.step for run in comparison.runs for each in run.changes)
    latest = max([start, *(step for step in changes if step <= last_day * length)])
    first_day = -(-(latest - 1) // length) + 1
    if settled := range(first_day + SETTLING_DAYS, last_day + 1)[-_MAX_DAYS:]:
        return settled, True
    return range(max(last_day, -(-(start - 1) // length) + 1), last_day + 1), False


def _last_step_in_force(comparison: RunComparison) -> int:
    """Return the last step of both runs or, if the scenario undoes the change, the one before."""
    parent, fork = comparison.runs
    inherited = [(each.step, each.settings) for each in parent.changes]
    own = [each for each in fork.changes if (each.step, each.settings) not in inherited]
    keys, latest = {key for each in own for key in each.settings}, own[-1].step if own else 0
    undoing = (step for step, later in inherited if keys and step > latest and keys <= set(later))
    ends = [step - 1 for step in undoing if comparison.is_direct]
    return min([comparison.last_step, *ends])


def _predict(run: RunReader, step: int) -> Prediction | None:
    """Return what theory makes of the traders' limits at a step, if those are recorded."""
    frame = frame_if_readable(run, step) if run.has_agents else None
    if frame is None or (frame.phase and not frame.phase.trade):
        return None
    book, policy = read_limits(frame, run.market), run.policy(step)
    found, untaxed = equilibrium(book, policy), equilibrium(book, replace(policy, tax=0))
    if found is None or untaxed is None:
        return None
    low, high = found.low + policy.buyers_tax, found.high + policy.buyers_tax
    return Prediction(found.quantity, low, high, found.excess, untaxed.price)

"""A run's series as whole arrays, and the means over time of those that are stocks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vmt_recorder.formats.vmtrec.layout import STEP_COLUMNS
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.run.market_tables import market_columns
from vmt_recorder.run.reader import RunReader

TOTALS = tuple(STEP_COLUMNS)[1:]
"""The names of the totals that every run has for each step."""
STOCK_TOTALS = ("avg_utility", "agent_count", "resource_count")
"""The totals that describe a state, which lasts until the next step."""
FLOW_TOTALS = tuple(name for name in TOTALS if name not in STOCK_TOTALS)
"""The totals that describe what happened in a step, however long the state after it lasted."""


class StepSeries(NamedTuple):
    """The steps at which a series has a finite value, and those values."""

    steps: Ints
    values: Floats


def finite_series(steps: Floats | Ints, values: Floats) -> StepSeries:
    """Return a series without the steps at which its value is unknown or infinite."""
    known = np.isfinite(values)
    return StepSeries(steps[known].astype(np.int64), values[known])


def read_totals(run: RunReader) -> dict[str, StepSeries]:
    """Return the per-step totals that have any value, from the `.vmtrec`, where they are exact."""
    if run.debug is None:
        return {}
    steps, *columns = run.debug.pages.read_numbers(STEP_COLUMNS, "steps", 0, run.last_step).T
    found = {name: finite_series(steps, each) for name, each in zip(TOTALS, columns, strict=True)}
    if not run.trading.stores_price:
        prices = {t[0].step: run.trading.price(t) for t in run.trades_by_step(0, run.last_step)}
        found["price"] = finite_series(np.array([*prices]), np.array([*prices.values()], float))
    for name, column in market_columns(run, steps.astype(np.int64)).items():
        found[name] = finite_series(steps, column)
    return {name: series for name, series in found.items() if len(series.steps)}


def read_own_series(run: RunReader, is_wanted: Callable[[str], bool]) -> dict[str, StepSeries]:
    """Return the wanted metrics and numbers of the model, changing or not, but not its clock."""
    if (debug := run.debug) is None or not run.has_frames:
        return {}
    measured, values = debug.measured_names(), debug.model_values
    names = dict.fromkeys([*measured, *values.number_names()])
    wanted = [name for name in names if name != (run.clock and run.clock.name) and is_wanted(name)]
    steps = debug.step_array(run.last_step)
    numbers = values.columns([name for name in wanted if name not in measured], steps)
    found = {name: finite_series(steps, column) for name, column in numbers.items()}
    for name in filter(is_wanted, measured):
        rows = debug.pages.read_numbers(("step", "value"), "metrics", 0, run.last_step, name=name)
        found[name] = finite_series(*rows.T)
    return {name: found[name] for name in wanted if len(found[name].steps)}


def means_over_time(run: RunReader) -> dict[str, float]:
    """Return the time-weighted mean of each series that the run charts. It needs a clock."""
    if (clock := run.clock) is None:
        return {}
    own = read_own_series(run, set(run.series_names()).__contains__)
    totals = read_totals(run)
    varying = (n for n in STOCK_TOTALS if n in totals and np.ptp(totals[n].values) and n not in own)
    series = own | {name: totals[name] for name in varying}
    return {name: mean for name in series if (mean := clock.mean(*series[name])) is not None}

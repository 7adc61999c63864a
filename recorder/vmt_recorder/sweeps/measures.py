"""Summarizing a finished run as one row of a sweep's results table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vmt_recorder.analysis.freeze import find_freezes
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.values import as_float
from vmt_recorder.run.market_tables import price_measures
from vmt_recorder.run.reader import RunReader
from vmt_recorder.run.stocks import means_over_time

Measures = dict[str, Any]
"""A run's values by column name. A value is None if the run does not record it."""

BUILT_IN_COLUMNS = (
    "last_step",
    "final_agents",
    "welfare",
    "welfare_gain",
    "trades",
    "mean_price",
    "final_price",
    "freeze",
    "freeze_step",
    "lull",
    "lull_step",
)
RESERVED_COLUMNS = frozenset((*BUILT_IN_COLUMNS, "seed", "file", "error"))
"""The columns that every table has."""
STEP_COLUMNS = ("freeze_step", "lull_step")
CONSTANTS_KEY = ""
"""The key among a run's measures for the columns of the model's numbers that never changed.

Most are parameters, so one becomes a measure only if it changes in another run of the sweep.
"""


@dataclass(frozen=True, slots=True)
class SweepRun:
    """One run of a sweep, as a row of its results table. `file` is the run's `.vmtplay`."""

    setting: Mapping[str, str | float]
    seed: int
    measures: Measures
    error: str | None
    file: Path | None


def describe_run(run: SweepRun) -> str:
    """Return a run's setting and seed, as in "sight 4, seed 7"."""
    return ", ".join(f"{key} {value}" for key, value in {**run.setting, "seed": run.seed}.items())


def measure_run(
    run: RunReader, debug: SimulationRecording, metrics: Mapping[str, float | None]
) -> Measures:
    """Return a run's row of the results table. `metrics` has the last value of each metric."""
    ends = debug.first_step, debug.last_step
    start, end = (next(debug.step_summaries(step, step)).avg_utility for step in ends)
    gain = None if start is None or end is None else end - start
    measures = measure_ending(debug) | {"welfare": end, "welfare_gain": gain} | _measure_trade(run)
    findings = find_freezes(run)
    for column, is_fault in (("freeze", True), ("lull", False)):
        first = next((finding for finding in findings if finding.is_fault == is_fault), None)
        measures |= {column: first and first.kind, f"{column}_step": first and first.first_step}
    means = {f"mean.{name}": mean for name, mean in means_over_time(run).items()}
    measures |= {**_last_series_values(debug), **metrics, **means}
    _add_model_values(measures, run, debug)
    return {name: None if value != value else value for name, value in measures.items()}


def measure_ending(recording: SimulationRecording) -> Measures:
    """Return a run's last step and final number of agents, the only measures of a failed run."""
    last = next(recording.step_summaries(recording.last_step))
    return {"last_step": last.step, "final_agents": last.agent_count}


def _measure_trade(run: RunReader) -> Measures:
    """Return the number of trades, and each market's mean price overall and at the end."""
    count = sum(s.trade_count or 0 for s in run.step_summaries(run.first_step, run.last_step))
    trades = count if run.reports_trades else None
    return {"trades": trades, **price_measures(run)}


def _last_series_values(recording: SimulationRecording) -> Measures:
    """Return the latest recorded value of each metric, which need not be at the last step."""
    names, values = recording.metric_names(), {}
    for name in names:
        at_last_step = recording.metric_series(name, recording.last_step)
        values[_column_of(name, names)] = (at_last_step or recording.metric_series(name))[-1][1]
    return values


def _add_model_values(measures: Measures, run: RunReader, recording: SimulationRecording) -> None:
    """Add the model's constant numbers under `CONSTANTS_KEY`, and write its dates as text."""
    changing, stored = recording.metric_names(), recording.model_values
    numbers, texts = stored.at(run.last_step, "number"), stored.at(run.last_step, "state")
    constants: Measures = {}
    for name, value in numbers.items():
        if name not in changing:
            constants[_column_of(name, changing)] = number = as_float(value)
            constants |= {f"mean.{name}": number} if run.clock else {}
    for name in numbers:
        # A date is stored as both a number and text. So is a large integer, but with no inner dash.
        if "-" in str(texts.get(name, ""))[1:]:
            column = _column_of(name, changing)
            values = measures if column in measures else constants
            values[column] = texts[name]
            values.pop(f"mean.{column}", None)
    measures[CONSTANTS_KEY] = constants


def _column_of(name: str, names: Sequence[str]) -> str:
    """Return a series' column: its name, with a prefix if the table has that column already."""
    column = name
    while column in RESERVED_COLUMNS or (column != name and column in names):
        column = f"series.{column}"
    return column


def fill_in_constants(runs: Iterable[Measures]) -> None:
    """Give each run its constant value for any series that changes in another of these runs."""
    constants = [(measures, measures.pop(CONSTANTS_KEY, {})) for measures in runs]
    columns = {name for measures, _ in constants for name in measures}
    for measures, own in constants:
        measures |= {name: own[name] for name in own if name in columns and name not in measures}

"""A finished run in the few numbers that make its row of the table."""

import math
from collections.abc import Mapping
from typing import Any

from vmt_recorder.analysis.freeze import Finding, find_freezes
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.world import goods_named
from vmt_recorder.run.run import Run

Measures = dict[str, Any]
"""By column name. None where the run does not say."""

BUILT_IN = (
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
RESERVED = frozenset((*BUILT_IN, "seed", "file", "error"))
"""The columns that every table has."""
NOT_COMPARED = ("freeze_step", "lull_step")


def measure(run: Run, debug: SimulationRecording, metrics: Mapping[str, float | None]) -> Measures:
    """Return a run's row. `metrics` has the last value of each of the sweep's metrics."""
    findings = find_freezes(run)
    measures = {
        **ending(debug),
        **_welfare(debug),
        **_trade(run),
        **_first("freeze", [finding for finding in findings if finding.is_fault]),
        **_first("lull", [finding for finding in findings if not finding.is_fault]),
        **_last_values(debug),
        **metrics,
    }
    return {name: None if value != value else value for name, value in measures.items()}


def ending(recording: SimulationRecording) -> Measures:
    """Return where a run ended, which is all that is measured of one that failed."""
    last = next(recording.step_summaries(recording.last_step))
    return {"last_step": last.step, "final_agents": last.agent_count}


def _welfare(recording: SimulationRecording) -> Measures:
    steps = recording.first_step, recording.last_step
    start, end = (next(recording.step_summaries(step, step)).avg_utility for step in steps)
    return {"welfare": end, "welfare_gain": None if start is None or end is None else end - start}


def _trade(run: Run) -> Measures:
    """A step's mean price does not say how many of its trades had one, so the trades are read."""
    goods = goods_named(run.metadata)
    count, priced, log_prices, final_price = 0, 0, 0.0, None
    for trades in run.trades_by_step(run.first_step, run.last_step):
        count += len(trades)
        prices = (trade.price(goods) for trade in trades)
        if logs := [math.log(price) for price in prices if price and 0 < price < math.inf]:
            priced, log_prices = priced + len(logs), log_prices + sum(logs)
            final_price = math.exp(sum(logs) / len(logs))
    return {
        "trades": count if run.knows_trades else None,
        "mean_price": math.exp(log_prices / priced) if priced else None,
        "final_price": final_price,
    }


def _first(column: str, findings: list[Finding]) -> Measures:
    kind, step = (findings[0].kind, findings[0].first_step) if findings else (None, None)
    return {column: kind, f"{column}_step": step}


def _last_values(recording: SimulationRecording) -> Measures:
    """Return the latest recorded value of each series, which need not be at the last step."""
    names, values = recording.metric_names(), {}
    for name in names:
        column = name
        while column in RESERVED or (column != name and column in names):
            column = f"series.{column}"
        at_the_end = recording.metric_series(name, recording.last_step)
        values[column] = (at_the_end or recording.metric_series(name))[-1][1]
    return values

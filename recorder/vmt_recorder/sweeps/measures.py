"""A finished run in the few numbers that make its row of the table."""

import math
from typing import Any

from vmt_recorder.analysis.freeze import Finding, find_freezes
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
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
NOT_COMPARED = ("freeze_step", "lull_step")


def measure(run: Run, debug: SimulationRecording) -> Measures:
    findings = find_freezes(run)
    return {
        **_economy(debug),
        **_first("freeze", [finding for finding in findings if finding.is_fault]),
        **_first("lull", [finding for finding in findings if not finding.is_fault]),
        **_final_metrics(debug),
    }


def _economy(recording: SimulationRecording) -> Measures:
    steps = recording.step_summaries()
    first = last = next(steps)
    trades, priced_trades, log_prices, final_price = 0, 0, 0.0, None
    for last in steps:
        trades += (count := last.trade_count or 0)
        if last.price:
            final_price = last.price
            priced_trades += count
            log_prices += count * math.log(last.price)
    start, end = first.avg_utility, last.avg_utility
    return {
        "last_step": last.step,
        "final_agents": last.agent_count,
        "welfare": end,
        "welfare_gain": None if start is None or end is None else end - start,
        "trades": None if last.trade_count is None else trades,
        "mean_price": math.exp(log_prices / priced_trades) if priced_trades else None,
        "final_price": final_price,
    }


def _first(column: str, findings: list[Finding]) -> Measures:
    kind, step = (findings[0].kind, findings[0].first_step) if findings else (None, None)
    return {column: kind, f"{column}_step": step}


def _final_metrics(recording: SimulationRecording) -> Measures:
    last = recording.last_step
    return {
        name: value
        for name in recording.metric_names()
        for _, value in recording.metric_series(name, last, last)
        if name not in BUILT_IN
    }

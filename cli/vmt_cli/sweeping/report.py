"""The progress display and the final report of `vmt sweep`."""

import math
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from vmt_cli.terminal import print_message, print_result, print_table, progress_bar
from vmt_recorder.progress import Progress
from vmt_recorder.sweeps import (
    MIN_RUNS_FOR_OUTLIERS,
    Outlier,
    SettingSummary,
    Spread,
    SweepResult,
    describe_run,
)
from vmt_recorder.wording import format_command

_ALWAYS_SHOWN_MEASURES = ("welfare", "trades", "mean_price")
_OPTIONAL_MEASURES = ("tax_revenue", "deadweight_loss", "tax_collected", "harvested")
_MAX_LISTED = 10
_LOG_INTERVAL_SECONDS = 10


@contextmanager
def sweep_progress() -> Iterator[Progress]:
    """Yield a progress callback that draws a bar on a terminal, or else logs a line at times."""
    logged_at = -math.inf

    def log(done: int, total: int) -> None:
        nonlocal logged_at
        if time.monotonic() - logged_at >= _LOG_INTERVAL_SECONDS:
            logged_at = time.monotonic()
            print_message(f"{done:,} of {total:,} runs done")

    with progress_bar("Runs") as bar:
        yield bar if sys.stderr.isatty() else log


def print_sweep_report(result: SweepResult) -> None:
    summaries, outliers, failed = result.summaries(), result.outliers(), result.failed
    if summaries:
        print_result("Mean ± standard deviation over the seeds:")
        _print_statistics_by_setting(summaries)
        if outliers:
            _print_truncated_list("Outliers", [_describe_outlier(each) for each in outliers])
        elif max(summary.runs for summary in summaries) < MIN_RUNS_FOR_OUTLIERS:
            print_result(f"\nFinding outliers takes at least {MIN_RUNS_FOR_OUTLIERS} seeds.")
        else:
            print_result("\nNo run stands out from its setting.")
    if failed:
        entries = [f"{describe_run(run)}: {run.error}" for run in failed]
        _print_truncated_list("Failed, and tried again by a rerun", entries)
    finished = f"{len(result.runs) - len(failed):,} of {len(result.runs):,} runs finished"
    earlier = f", {result.reused:,} of them earlier" if result.reused else ""
    print_result(f"\n{finished}{earlier}. Table: {result.table}")


def _print_statistics_by_setting(summaries: Sequence[SettingSummary]) -> None:
    keys = list(summaries[0].setting)
    known = (name for name in _OPTIONAL_MEASURES if any(name in each.spreads for each in summaries))
    shown = [*_ALWAYS_SHOWN_MEASURES, *known]
    rows = []
    for summary in summaries:
        spreads = (_format_mean_and_deviation(summary.spreads.get(name)) for name in shown)
        rows.append([*map(summary.setting.get, keys), summary.runs, *spreads, summary.frozen])
    print_table([*keys, "runs", *shown, "froze"], rows)


def _print_truncated_list(heading: str, entries: Sequence[str]) -> None:
    count_note = f" ({_MAX_LISTED} of {len(entries):,})" if len(entries) > _MAX_LISTED else ""
    print_result("\n  ".join([f"\n{heading}{count_note}:", *entries[:_MAX_LISTED]]))


def _format_number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _format_mean_and_deviation(spread: Spread | None) -> str:
    if spread is None:
        return "-"
    if spread.deviation is None:
        return _format_number(spread.mean)
    return f"{_format_number(spread.mean)} ± {_format_number(float(f'{spread.deviation:.2g}'))}"


def _describe_outlier(outlier: Outlier) -> str:
    """Return what is unusual about an outlier, and then the command that opens its run."""
    run, step = outlier.run, outlier.run.measures.get("freeze_step")
    if outlier.median is None:
        reason = f"froze at step {step}, unlike most"
    else:
        value, median = map(_format_number, (run.measures[outlier.measure], outlier.median))
        reason = f"{outlier.measure} is {value}, against a median of {median}"
    command = format_command("vmt-playback", run.file, *(() if step is None else ("--step", step)))
    return f"{describe_run(run)}: {reason}\n    {command}"

"""What `vmt sweep` prints."""

import math
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from vmt_cli.terminal import progress, say, show, show_table
from vmt_recorder.progress import Progress
from vmt_recorder.sweeps.results import (
    FEWEST_FOR_OUTLIERS,
    Outlier,
    SettingSummary,
    Spread,
    SweepResult,
    SweepRun,
)
from vmt_recorder.wording import command_line

_SHOWN_MEASURES = ("welfare", "trades", "mean_price")
_SHOWN_IF_KNOWN = ("tax_revenue", "deadweight_loss", "tax_collected", "harvested")
_MOST_LISTED = 10
_LOG_SECONDS = 10


@contextmanager
def progress_of_runs() -> Iterator[Progress]:
    """A bar on a terminal, and in the log of a batch job a line now and then."""
    logged_at = -math.inf

    def log(done: int, total: int) -> None:
        nonlocal logged_at
        if time.monotonic() - logged_at >= _LOG_SECONDS:
            logged_at = time.monotonic()
            say(f"{done:,} of {total:,} runs done")

    with progress("Runs") as bar:
        yield bar if sys.stderr.isatty() else log


def report(result: SweepResult) -> None:
    summaries, outliers, failed = result.summaries(), result.outliers(), result.failed
    if summaries:
        show("Mean ± standard deviation over the seeds:")
        _show_summaries(summaries)
        if outliers:
            _show_some("Outliers", [f"{_oddity(o)}\n    {_opening(o.run)}" for o in outliers])
        elif max(summary.runs for summary in summaries) < FEWEST_FOR_OUTLIERS:
            show(f"\nFinding outliers takes at least {FEWEST_FOR_OUTLIERS} seeds.")
        else:
            show("\nNo run stands out from its setting.")
    if failed:
        _show_some(
            "Failed, and tried again by a rerun", [f"{_title(r)}: {r.error}" for r in failed]
        )
    earlier = f", {result.reused:,} of them earlier" if result.reused else ""
    count = len(result.runs)
    show(f"\n{count - len(failed):,} of {count:,} runs finished{earlier}. Table: {result.table}")


def _show_summaries(summaries: Sequence[SettingSummary]) -> None:
    keys = list(summaries[0].setting)
    known = (name for name in _SHOWN_IF_KNOWN if any(name in each.spreads for each in summaries))
    shown = [*_SHOWN_MEASURES, *known]
    rows = (
        [
            *(summary.setting[key] for key in keys),
            summary.runs,
            *(_spread(summary.spreads.get(name)) for name in shown),
            summary.frozen,
        ]
        for summary in summaries
    )
    show_table([*keys, "runs", *shown, "froze"], rows)


def _show_some(heading: str, entries: Sequence[str]) -> None:
    some = f" ({_MOST_LISTED} of {len(entries):,})" if len(entries) > _MOST_LISTED else ""
    show("\n  ".join([f"\n{heading}{some}:", *entries[:_MOST_LISTED]]))


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _spread(spread: Spread | None) -> str:
    if spread is None:
        return "-"
    if spread.deviation is None:
        return _number(spread.mean)
    return f"{_number(spread.mean)} ± {_number(float(f'{spread.deviation:.2g}'))}"


def _title(run: SweepRun) -> str:
    words: Mapping[str, object] = {**run.setting, "seed": run.seed}
    return ", ".join(f"{key} {value}" for key, value in words.items())


def _oddity(outlier: Outlier) -> str:
    run = outlier.run
    if outlier.median is None:
        return f"{_title(run)}: froze at step {run.measures['freeze_step']}, unlike most"
    value, median = _number(run.measures[outlier.measure]), _number(outlier.median)
    return f"{_title(run)}: {outlier.measure} is {value}, against a median of {median}"


def _opening(run: SweepRun) -> str:
    step = run.measures.get("freeze_step")
    return command_line("vmt-playback", run.file, *(() if step is None else ("--step", step)))

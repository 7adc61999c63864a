"""Timing contenders in turn, and reporting ratios with their spread."""

import os
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")


class Stopwatch:
    """Adds up the wall time of its `with` blocks."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def __enter__(self) -> None:
        self._start = time.perf_counter()

    def __exit__(self, *_: object) -> None:
        self.seconds += time.perf_counter() - self._start


def time_with_children(call: Callable[[], T]) -> tuple[float, float, T]:
    """Return a call's wall seconds, its child processes' processor seconds, and its result."""
    start, used = time.perf_counter(), sum(os.times()[2:4])
    result = call()
    return time.perf_counter() - start, sum(os.times()[2:4]) - used, result


def in_turn(contenders: Mapping[str, Callable[[], object]], turns: int) -> dict[str, float]:
    """The median seconds of a call of each. They alternate, so that noise falls on all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(turns):
        for name, call in contenders.items():
            start = time.perf_counter()
            call()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times) for name, times in seconds.items()}


def file_switches(*, debug: bool, frames: bool) -> dict[str, str]:
    """The environment variables that choose which of a run's two files are written."""
    return {"ECONSIM_DEBUG_RECORDING": str(debug), "ECONSIM_PLAYBACK_RECORDING": str(frames)}


def spread(values: Iterable[float], form: str = ".2f", unit: str = "") -> str:
    """Such as "3.10 (3.02 to 3.25)": the median, the least and the greatest."""
    ordered = sorted(values)
    median, low, high = (
        format(v, form) for v in (statistics.median(ordered), ordered[0], ordered[-1])
    )
    return f"{median}{unit}" + (f" ({low} to {high})" if low != high else "")


def ratio(rounds: Sequence[Mapping[str, float]], top: str, bottom: str) -> str:
    return spread((each[top] / each[bottom] for each in rounds), unit="×")


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is known."""
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)

"""The results of a sweep: its runs, their table, statistics for each setting, and outliers."""

import math
import statistics
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from vmt_recorder.analysis.table_files import page_of_rows, write_csv
from vmt_recorder.errors import file_errors
from vmt_recorder.replacing import move_into_place
from vmt_recorder.sweeps.measures import BUILT_IN_COLUMNS, STEP_COLUMNS, SweepRun
from vmt_recorder.sweeps.series import read_sweep_series

if TYPE_CHECKING:
    from pandas import DataFrame

TABLE_NAME = "results.csv"
MIN_RUNS_FOR_OUTLIERS = 5
_OUTLIER_Z_SCORE = 3.5
# These make each kind of deviation equal the standard deviation, for normal data.
_MEDIAN_DEVIATION_SCALE, _MEAN_DEVIATION_SCALE = 1.4826, 1.2533


@dataclass(frozen=True, slots=True)
class Spread:
    """The mean and standard deviation of a measure. `deviation` is None for a single run."""

    mean: float
    deviation: float | None


@dataclass(frozen=True, slots=True)
class SettingSummary:
    """For one combination of parameters: the runs that finished or got stuck, and each mean."""

    setting: Mapping[str, str | float]
    runs: int
    frozen: int
    spreads: Mapping[str, Spread]


@dataclass(frozen=True, slots=True)
class Outlier:
    """A run that is far from the median of those with its parameters, or stalled unlike most."""

    run: SweepRun
    measure: str
    median: float | None
    score: float


@dataclass(frozen=True, slots=True)
class SweepResult:
    """The result of a sweep. `reused` counts the runs that an earlier call had finished."""

    runs: Sequence[SweepRun]
    table: Path
    reused: int

    @property
    def failed(self) -> list[SweepRun]:
        """The runs that ended with an error."""
        return [run for run in self.runs if run.error]

    def summaries(self) -> list[SettingSummary]:
        """Return statistics over the seeds, for each combination of parameters that has a run."""
        return [_summarize(runs) for runs in self._finished_runs_by_setting()]

    def outliers(self) -> list[Outlier]:
        """Return each outlying run once, with its most extreme measure, most extreme first."""
        found = [each for runs in self._finished_runs_by_setting() for each in _find_outliers(runs)]
        most_extreme: dict[Path | None, Outlier] = {}
        for outlier in sorted(found, key=lambda outlier: -outlier.score):
            most_extreme.setdefault(outlier.run.file, outlier)
        return list(most_extreme.values())

    def series(self, *names: str | Iterable[str]) -> "DataFrame":
        """Return a row for each value of each run's series: setting, seed, step, name and value.

        Without `names`, these are the step totals, the metrics and the model's changing numbers.
        A name may also ask for an agent attribute, as in "total money" or "mean price of Firm".
        Runs that failed or cannot be read have no rows, and a warning names them.
        """
        listed = [name for each in names for name in ([each] if isinstance(each, str) else each)]
        found = read_sweep_series(self.runs, listed)
        if notice := found.notice:
            warnings.warn(notice, stacklevel=2)
        return found.to_table()

    def _finished_runs_by_setting(self) -> list[list[SweepRun]]:
        groups: dict[str, list[SweepRun]] = {}
        for run in self.runs:
            if not run.error:
                groups.setdefault(repr(sorted(run.setting.items())), []).append(run)
        return list(groups.values())


def _frozen_runs(runs: Sequence[SweepRun]) -> list[SweepRun]:
    """Return the runs in which the agents got stuck, and stopped making progress."""
    return [run for run in runs if run.measures.get("freeze")]


def _numeric_measures(runs: Sequence[SweepRun]) -> dict[str, list[tuple[SweepRun, float]]]:
    """Return, for each numeric column of the results, the runs that have a value and that value."""
    numbers: dict[str, list[tuple[SweepRun, float]]] = {}
    for run in runs:
        for name, value in run.measures.items():
            if name not in STEP_COLUMNS and isinstance(value, int | float) and math.isfinite(value):
                numbers.setdefault(name, []).append((run, value))
    return numbers


def _summarize(runs: Sequence[SweepRun]) -> SettingSummary:
    """Return the mean and deviation of each measure, over runs that differ only in seed."""
    spreads = {}
    for name, found in _numeric_measures(runs).items():
        values = [value for _, value in found]
        deviation = statistics.stdev(values) if len(values) > 1 else None
        spreads[name] = Spread(statistics.mean(values), deviation)
    return SettingSummary(runs[0].setting, len(runs), len(_frozen_runs(runs)), spreads)


def _find_outliers(runs: Sequence[SweepRun]) -> Iterator[Outlier]:
    """Yield the runs that stand out from the other seeds, by modified z-score or a rare stall."""
    frozen = _frozen_runs(runs)
    if len(runs) >= MIN_RUNS_FOR_OUTLIERS and 2 * len(frozen) < len(runs):
        yield from (Outlier(run, "freeze", None, math.inf) for run in frozen)
    for name, found in _numeric_measures(runs).items():
        median = statistics.median(value for _, value in found)
        distances = [abs(value - median) for _, value in found]
        scale = _MEDIAN_DEVIATION_SCALE * statistics.median(distances)
        scale = scale or _MEAN_DEVIATION_SCALE * statistics.mean(distances)
        for (run, value), distance in zip(found, distances, strict=True):
            is_outlier = distance > _OUTLIER_Z_SCORE * scale and not math.isclose(value, median)
            if is_outlier and len(found) >= MIN_RUNS_FOR_OUTLIERS:
                yield Outlier(run, name, median, distance / scale)


def write_table(runs: Sequence[SweepRun], path: Path, scratch: Path) -> None:
    """Write the results as CSV, through `scratch` so that an interruption keeps the old table."""
    keys = list(runs[0].setting) if runs else []
    measures = dict.fromkeys([*BUILT_IN_COLUMNS, *(name for run in runs for name in run.measures)])
    fixed_columns = ["seed", *measures, "file", "error"]
    headings = [*(f"vary.{key}" if key in fixed_columns else key for key in keys), *fixed_columns]
    rows = []
    for run in runs:
        values = [*map(run.setting.get, keys), run.seed, *map(run.measures.get, measures)]
        rows.append([*values, run.file and run.file.name, run.error])
    draft = scratch / path.name
    with file_errors(path, "write"):
        write_csv(draft, headings, [page_of_rows(rows)])
        move_into_place({path: draft})

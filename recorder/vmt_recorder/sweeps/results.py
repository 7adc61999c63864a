"""What a sweep found: its runs and their table, each setting's spread, and the outliers."""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vmt_recorder.analysis.table_files import write_csv
from vmt_recorder.errors import file_errors
from vmt_recorder.replacing import put_in_place
from vmt_recorder.sweeps.measures import BUILT_IN, NOT_COMPARED, Measures

FEWEST_FOR_OUTLIERS = 5
_OUTLYING_SCORE = 3.5
# These make each kind of deviation equal the standard deviation, for normal data.
_MEDIAN_DEVIATION_SCALE, _MEAN_DEVIATION_SCALE = 1.4826, 1.2533


@dataclass(frozen=True, slots=True)
class SweepRun:
    """One row of the table. `setting` holds numbers and text; `file` is the `.vmtplay`."""

    setting: Mapping[str, str | float]
    seed: int
    measures: Measures
    error: str | None
    file: Path | None


@dataclass(frozen=True, slots=True)
class Spread:
    """A measure over the runs that have it. One run has no standard `deviation`."""

    mean: float
    deviation: float | None


@dataclass(frozen=True, slots=True)
class SettingSummary:
    """The finished runs of one setting, and how many of them froze."""

    setting: Mapping[str, str | float]
    runs: int
    frozen: int
    spreads: Mapping[str, Spread]


@dataclass(frozen=True, slots=True)
class Outlier:
    """A run far from the `median` of its setting. A rare freeze has "freeze" and no median."""

    run: SweepRun
    measure: str
    median: float | None
    score: float


@dataclass(frozen=True, slots=True)
class SweepResult:
    """The runs that were asked for. `reused` counts those that an earlier call had finished."""

    runs: Sequence[SweepRun]
    table: Path
    reused: int

    @property
    def failed(self) -> list[SweepRun]:
        return [run for run in self.runs if run.error]

    def summaries(self) -> list[SettingSummary]:
        return [
            SettingSummary(
                runs[0].setting,
                len(runs),
                len(_frozen(runs)),
                {name: _spread([v for _, v in found]) for name, found in _numbers(runs).items()},
            )
            for runs in self._by_setting()
        ]

    def outliers(self) -> list[Outlier]:
        """Each odd run once, by the measure in which it is oddest; the oddest first."""
        settings = (runs for runs in self._by_setting() if len(runs) >= FEWEST_FOR_OUTLIERS)
        found = [outlier for runs in settings for outlier in _outliers(runs)]
        oddest: dict[Path | None, Outlier] = {}
        for outlier in sorted(found, key=lambda outlier: -outlier.score):
            oddest.setdefault(outlier.run.file, outlier)
        return list(oddest.values())

    def _by_setting(self) -> list[list[SweepRun]]:
        groups: dict[str, list[SweepRun]] = {}
        for run in self.runs:
            if not run.error:
                groups.setdefault(repr(sorted(run.setting.items())), []).append(run)
        return list(groups.values())


def _frozen(runs: Sequence[SweepRun]) -> list[SweepRun]:
    return [run for run in runs if run.measures.get("freeze")]


def _numbers(runs: Sequence[SweepRun]) -> dict[str, list[tuple[SweepRun, float]]]:
    numbers: dict[str, list[tuple[SweepRun, float]]] = {}
    for run in runs:
        for name, value in run.measures.items():
            if name not in NOT_COMPARED and isinstance(value, int | float) and math.isfinite(value):
                numbers.setdefault(name, []).append((run, value))
    return numbers


def _spread(values: list[float]) -> Spread:
    return Spread(statistics.mean(values), statistics.stdev(values) if len(values) > 1 else None)


def _outliers(runs: Sequence[SweepRun]) -> Iterator[Outlier]:
    """By the modified z-score, which the outliers themselves cannot inflate."""
    if 2 * len(frozen := _frozen(runs)) < len(runs):
        yield from (Outlier(run, "freeze", None, math.inf) for run in frozen)
    for name, found in _numbers(runs).items():
        median = statistics.median(value for _, value in found)
        distances = [abs(value - median) for _, value in found]
        scale = _MEDIAN_DEVIATION_SCALE * statistics.median(distances)
        scale = scale or _MEAN_DEVIATION_SCALE * statistics.mean(distances)
        for (run, value), distance in zip(found, distances, strict=True):
            far = distance > _OUTLYING_SCORE * scale and not math.isclose(value, median)
            if far and len(found) >= FEWEST_FOR_OUTLIERS:
                yield Outlier(run, name, median, distance / scale)


def write_table(runs: Sequence[SweepRun], path: Path, scratch: Path) -> None:
    """Written in `scratch` first, so that an interruption leaves the earlier table whole."""
    keys = list(runs[0].setting) if runs else []
    measures = list(dict.fromkeys([*BUILT_IN, *(name for run in runs for name in run.measures)]))
    own = ["seed", *measures, "file", "error"]
    headings = [*(f"vary.{key}" if key in own else key for key in keys), *own]
    rows = (
        [
            *(run.setting[key] for key in keys),
            run.seed,
            *map(run.measures.get, measures),
            run.file and run.file.name,
            run.error,
        ]
        for run in runs
    )
    draft = scratch / path.name
    with file_errors(path, "write"):
        write_csv(draft, headings, [list(rows)])
        put_in_place({path: draft})

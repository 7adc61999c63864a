"""Every run's series in a sweep, for one long table or for a figure."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.run.clock import ModelClock
from vmt_recorder.run.reader import RunReader, open_reader
from vmt_recorder.run.stocks import STOCK_TOTALS, TOTALS, StepSeries, read_own_series, read_totals
from vmt_recorder.signatures import DEBUG_SUFFIX
from vmt_recorder.sweeps.agent_series import AgentStatistic, available_statistics, read_statistics
from vmt_recorder.sweeps.measures import SweepRun, describe_run
from vmt_recorder.wording import format_count

if TYPE_CHECKING:
    from pandas import DataFrame

_FIXED_COLUMNS = ("seed", "step", "time", "name", "value")
_SUGGESTED_TOTALS = ("avg_utility", "price", "agent_count")
_MAX_SUGGESTED = 4
_MAX_SAMPLED_RUNS = 12
_MAX_LISTED = 60


class RunSeries(NamedTuple):
    """One run's series by name, with its clock, and the first and last of its steps."""

    run: SweepRun
    clock: ModelClock | None
    shown_clock: ModelClock | None
    span: tuple[int, int]
    series: dict[str, StepSeries]


@dataclass(frozen=True, slots=True)
class SweepSeries:
    """The series called `names` in each run that could be read.

    `flows` are the names of those that count what happened in a step. `left_out` has each other
    run, with the reason.
    """

    names: list[str]
    flows: frozenset[str]
    runs: list[RunSeries]
    left_out: list[tuple[SweepRun, str]]

    @property
    def notice(self) -> str | None:
        """Text that names the runs whose series are unknown, or None if there are none."""
        if not self.left_out:
            return None
        lines = [f"{describe_run(run)}: {reason}" for run, reason in self.left_out]
        heading = f"The series of {format_count(len(lines), 'run')} are unknown:"
        return _list_names([heading, *lines], "\n  ")

    def to_table(self) -> "DataFrame":
        """Return a table with a row for each value, ordered by run, then name, then step."""
        import pandas as pd

        parts = [
            (each, n, each.series[n]) for each in self.runs for n in self.names if n in each.series
        ]
        rows = np.arange(len(parts)).repeat([len(series.steps) for _, _, series in parts])

        def repeated(values: list[Any]) -> Any:
            return pd.Series(values).array.take(rows)

        columns = {
            f"vary.{key}" if key in _FIXED_COLUMNS else key: repeated(
                [each.run.setting.get(key) for each, _, _ in parts]
            )
            for key in self.runs[0].run.setting
        }
        columns["seed"] = repeated([each.run.seed for each, _, _ in parts])
        columns["step"] = np.concatenate([series.steps for _, _, series in parts])
        if clock := next((each.clock for each in self.runs if each.clock), None):
            times = [
                each.clock.recorded_times(series.steps) if each.clock else series.values * np.nan
                for each, _, series in parts
            ]
            columns["time"] = clock.to_column(np.concatenate(times))
        columns["name"] = repeated([name for _, name, _ in parts])
        columns["value"] = np.concatenate([series.values for _, _, series in parts])
        return pd.DataFrame(columns, copy=False)


def read_sweep_series(runs: Sequence[SweepRun], names: Sequence[str] = ()) -> SweepSeries:
    """Read the named series of each run, or else all that need no frames to be read.

    Raises `RecordingError` if no run has one of the names, or if no run can be read.
    """
    names, found, left_out = list(dict.fromkeys(names)), [], []
    statistics = _statistics_named(runs, names)
    for run in runs:
        try:
            with _open(run) as reader:
                found.append(_read_run(run, reader, names, statistics))
        except RecordingError as error:
            left_out.append((run, str(error)))
    if not found:
        cause = f" The first is {describe_run(runs[0])} ({left_out[0][1]})." if runs else ""
        raise RecordingError(f"The sweep has no finished run that can be read.{cause}")
    totals = _in_order({name for each in found for name in each.totals})
    # A series of the model's own keeps its name, unless some run has a total of that name.
    renamed = {name: f"metrics.{name}" for name in totals}
    for each in found:
        each.result.series.update({renamed.get(n, n): own for n, own in each.own.items()})
        each.result.series.update(each.totals)
    for name in names:
        if not any(name in each.result.series for each in found):
            raise RecordingError(f"The sweep has no series {name!r}. {_describe_choices(runs)}")
    changing = dict.fromkeys(renamed.get(n, n) for each in found for n in each.changing_names)
    flows = frozenset(totals).difference(STOCK_TOTALS)
    return SweepSeries(names or [*totals, *changing], flows, [e.result for e in found], left_out)


class _ReadRun(NamedTuple):
    """A run's totals and its own series, before it is known whether their names clash."""

    result: RunSeries
    totals: dict[str, StepSeries]
    own: dict[str, StepSeries]
    changing_names: list[str]


def _open(run: SweepRun) -> RunReader:
    """Open a run of a sweep, or raise `RecordingError` with the reason why its series are lost."""
    if run.error:
        raise RecordingError(f"it failed with {run.error}")
    if not (run.file and run.file.is_file() and run.file.with_suffix(DEBUG_SUFFIX).is_file()):
        raise RecordingError("a file is missing")
    reader = open_reader(run.file)
    if reader.debug is None:
        reader.close()
        raise RecordingError(str(reader.notice))
    return reader


def _read_run(
    run: SweepRun, reader: RunReader, names: list[str], statistics: dict[str, AgentStatistic]
) -> _ReadRun:
    """Read a run's series. A series that it stores wins over a statistic of the same name."""
    stored = {*names, *(name.removeprefix("metrics.") for name in names)}
    own = read_own_series(reader, lambda name: not names or name in stored)
    wants_totals = any(name.partition(".")[0] in (*TOTALS, "volume") for name in stored)
    totals = read_totals(reader) if not names or wants_totals else {}
    computed = zip(statistics, read_statistics(reader, [*statistics.values()]), strict=True)
    series = {name: each for name, each in computed if len(each.steps)}
    span = reader.first_step, reader.last_step
    result = RunSeries(run, reader.clock, reader.shown_clock, span, series)
    return _ReadRun(result, totals, own, [] if names else reader.series_names())


def _sample_runs(runs: Sequence[SweepRun]) -> Iterator[RunReader]:
    """Yield a few open runs from all over the sweep, to learn what its runs hold."""
    finished = [run for run in runs if not run.error and run.file and run.file.is_file()]
    for run in finished[:: len(finished) // _MAX_SAMPLED_RUNS + 1]:
        with suppress(RecordingError), _open(run) as reader:
            yield reader


def _sample_agents(runs: Sequence[SweepRun]) -> list[AgentColumns]:
    return [frame.agents for reader in _sample_runs(runs) for frame in reader.sample_frames()]


def _statistics_named(runs: Sequence[SweepRun], names: list[str]) -> dict[str, AgentStatistic]:
    """Return the statistics of agents that are among `names`."""
    # Sampling the runs is slow, and every statistic has a space in its name, as in "total money".
    wanted = [name for name in names if " " in name]
    available = available_statistics(_sample_agents(runs)) if wanted else {}
    return {name: available[name] for name in wanted if name in available}


def _varying_names(runs: Sequence[SweepRun]) -> tuple[list[str], list[str]]:
    """Return the names of the model's own series, and of the totals that vary, in a few runs."""
    own, recorded, varying = dict[str, None](), set[str](), set[str]()
    for reader in _sample_runs(runs):
        own |= dict.fromkeys(reader.series_names())
        totals = read_totals(reader)
        recorded.update(totals)
        varying.update(name for name, each in totals.items() if np.ptp(each.values))
    names = [f"metrics.{name}" if name in recorded else name for name in own]
    return names, _in_order(varying)


def _in_order(totals: set[str]) -> list[str]:
    """Return the names of some totals, with those of each market, such as `price.tea`, last."""
    return [*filter(totals.__contains__, TOTALS), *sorted(totals.difference(TOTALS))]


def _describe_choices(runs: Sequence[SweepRun]) -> str:
    """Return sentences that list the series that a sweep has, and those that it can compute."""
    own, totals = _varying_names(runs)
    sentences = [f"It has {_list_names([*own, *totals])}."] if own or totals else []
    statistics = available_statistics(_sample_agents(runs)).values()
    if examples := [each for each in statistics if each.attribute]:
        attributes = _list_names([*dict.fromkeys(str(each.attribute) for each in examples)])
        example = max(examples, key=lambda each: (each.statistic == "mean", bool(each.kind)))
        sentences.append(
            f"For its agents’ {attributes}, put total, mean or spread before the name, and any "
            f"kind after it, as in {example.name!r}."
        )
    return " ".join(sentences)


def _list_names(names: list[str], separator: str = ", ") -> str:
    more = f" and {len(names) - _MAX_LISTED:,} more" if len(names) > _MAX_LISTED else ""
    return separator.join(names[:_MAX_LISTED]) + more


def suggest_series(runs: Sequence[SweepRun]) -> list[str]:
    """Return a few series to draw: an economy's totals, the model's own, then means of agents'."""
    own, totals = _varying_names(runs)
    names = [*(name for name in _SUGGESTED_TOTALS if name in totals), *own]
    if len(names) < _MAX_SUGGESTED:
        names += _changing_means(runs)
    return names or ["agent_count"]


def _changing_means(runs: Sequence[SweepRun]) -> list[str]:
    """Return the names of the attributes' means that change during a run, for each kind."""
    names: dict[str, None] = {}
    for reader in _sample_runs(runs):
        samples = [frame.agents for frame in reader.sample_frames()]
        has_kinds = any(len(set(agents.kind.tolist())) > 1 for agents in samples)
        for each in available_statistics(samples).values():
            if each.statistic == "mean" and bool(each.kind) == has_kinds:
                # Where the total is fixed, as that of money often is, the spread says more.
                for candidate in (each, each._replace(statistic="spread")):
                    values = [candidate.compute(agents) for agents in samples]
                    if not np.allclose(values, values[0], rtol=1e-9, atol=0, equal_nan=True):
                        names[candidate.name] = None
                        break
    return [*names]

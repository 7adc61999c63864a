"""Features over a whole run: counts and statistics of the agents, and one agent's values."""

import math
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple, get_args

import numpy as np

from vmt_recorder.model import Categorical, Floats, Ints, Mask, SummaryColumns
from vmt_recorder.progress import Job
from vmt_recorder.run import History, RunReader, Series, Trace, frame_if_readable
from vmt_view.features import Feature, Kinds
from vmt_view.frame_table import Crowd, FrameTable, locate_frame
from vmt_view.scales import CategoryScale
from vmt_view.survey import MAX_CATEGORIES, AgentSubset

Statistic = Literal["total", "mean", "low", "high"]
SPREAD_TITLE = "Middle 80%"
"""What lies between the `low` and the `high` statistic."""

_SPREAD_TAIL = 0.1
_STATISTICS = get_args(Statistic)
_ROUNDING = 1e-11
_MAX_COUNTED_AGENTS = 20_000_000
_MAX_COUNTED_FRAMES = 4096
_BATCH_COUNT = 32
_AGENTS_PER_BATCH, _MAX_BATCH_SIZE = 4000, 64


class CensusTarget(NamedTuple):
    """What a `Census` counts: the categories of one feature, among one part of the agents."""

    feature: Feature
    scale: CategoryScale
    part: AgentSubset

    def measure(self, crowd: Crowd, rows: Mask | bool = True) -> Ints:
        """Return how many agents are in each category, and then how many have any other value.

        There is a row of counts for each step. Only agents in the mask `rows` are counted.
        """
        levels = self.scale.levels(self.feature.column(crowd.agents))
        counted = self.part.mask(crowd.agents) & rows
        return crowd.count_levels(levels, self.scale.regular_count + 2, counted)[:, :-1]

    @property
    def titles(self) -> tuple[str, ...]:
        """The label of each counted category, and last the label for all other values."""
        return *self.scale.titles, self.scale.outlier_titles(self.feature.name)[0]

    @property
    def series_count(self) -> int:
        return self.scale.regular_count + 1


class KindStatistics(NamedTuple):
    """What a `Census` measures of a number: its total, and then the statistics of each kind.

    With `is_share`, the number is 0 or 1, and its mean is given as a percentage.
    """

    feature: Feature
    kinds: Kinds
    is_share: bool

    @property
    def series_count(self) -> int:
        return 1 + len(self.kinds) * len(_STATISTICS)

    def index_of(self, statistic: Statistic, kind: str | None) -> int:
        """Return the place of one kind's statistic in what `measure` returns."""
        return 1 + self.kinds.index(kind) * len(_STATISTICS) + _STATISTICS.index(statistic)

    @np.errstate(all="ignore")
    def measure(self, crowd: Crowd) -> Floats:
        """Return the total over all agents, and each kind's statistics, in a row for each step.

        A total is NaN if any value is missing or infinite. The others leave such values out.
        """
        column, steps = self.feature.numbers(crowd.agents), np.arange(crowd.step_count)
        found = [_sum_rows(crowd.by_step(column))]
        for kind in self.kinds:
            rows = crowd.agents.kind.equals(kind)
            known = np.sort(crowd.by_step(column, rows & np.isfinite(column)))
            total, count = _sum_rows(known), (~np.isnan(known)).sum(axis=1)
            tail = (count * _SPREAD_TAIL).astype(np.int64)
            mean = total * (100 if self.is_share else 1) / count
            is_whole = count == crowd.count(rows)
            found += [
                np.where(is_whole, total, np.nan),
                mean,
                known[steps, tail],
                known[steps, count - 1 - tail],
            ]
            found[0] = np.where(is_whole, found[0], np.nan)
        return np.column_stack(found)


def _sum_rows(table: Floats) -> Floats:
    """Return each row's sum, or zero if credits and debts cancel but for rounding error."""
    totals = np.nansum(table, axis=1)
    return np.where(abs(totals) < _ROUNDING * np.nansum(abs(table), axis=1), 0, totals)


Target = CensusTarget | KindStatistics


class Census(History):
    """Counts or statistics of the agents over time, measured for all `targets` in one pass.

    In a long or crowded run, agents are measured only at every `stride`-th step.
    """

    def __init__(self, run: RunReader, first_step: int, frame_size: int, *targets: Target) -> None:
        super().__init__(run, first_step)
        fraction = max(frame_size / _MAX_COUNTED_AGENTS, 1 / _MAX_COUNTED_FRAMES)
        self.stride, self._first_step = math.ceil(len(run.frame_steps) * fraction), first_step
        self.series = {
            each: [Series(first_step, self.stride) for _ in range(each.series_count)]
            for each in targets
        }
        self._batch_size = min(_AGENTS_PER_BATCH // max(frame_size, 1), _MAX_BATCH_SIZE) or 1
        self._pending: dict[int, dict[Target, Floats | Ints]] = {}
        self._values_at = lru_cache(maxsize=8)(self._measure_at)
        self._trace_of = lru_cache(maxsize=256)(self._with_measuring_on_demand)

    @property
    def notices(self) -> list[str]:
        """A sentence that says which steps are measured, unless all are."""
        return [f"Agents are counted at one step in {self.stride:,}."] if self.stride > 1 else []

    def trace(self, target: Target, index: int) -> Trace:
        """Return the series of one of the values that `target` measures."""
        trace = self.series[target][index].trace
        return trace if self.stride == 1 else self._trace_of(trace, target, index)

    def _with_measuring_on_demand(self, trace: Trace, target: Target, index: int) -> Trace:
        """Return a copy of a series that measures the agents when asked for a skipped step."""

        def lookup(step: int) -> tuple[int, float] | None:
            values = self._values_at(step).get(target)
            if values is None or not math.isfinite(values[index]):
                return trace.latest(step)
            return step, float(values[index])

        return replace(trace, lookup=lookup)

    def _measure_at(self, step: int) -> dict[Target, Floats | Ints]:
        """Return each target's values at `step`; nothing if it is unreadable."""
        if (frame := frame_if_readable(self.run, step)) is None:
            return {}
        # A shared page asks for every step that it has loaded, so those are measured together.
        table, _ = locate_frame(self.run, frame)
        if self not in table.cache:
            table.cache[self] = self._measure(table)
        return dict(table.cache[self][step])

    def _measure(self, table: FrameTable) -> dict[int, dict[Target, Floats | Ints]]:
        """Return the values of the targets that each of the frames holds, by its step."""
        crowd = table.crowd(np.arange(len(table.frames)))
        tables, found = {target: target.measure(crowd) for target in self.series}, {}
        for row, frame in enumerate(table.frames):
            fields = self.run.exact_fields(frame.step)
            found[frame.step] = {
                t: tables[t][row] for t in tables if t.feature.is_stored_in(fields)
            }
        return found

    def add_block(self, block: SummaryColumns) -> Job[None]:
        """Measure the agents at a further range of steps, yielding after every few frames."""
        run, steps = self.run, block.step[(block.step - self._first_step) % self.stride == 0]
        spans = [(step, step) for step in steps.tolist()] if self.stride > 1 else [block.span]
        frames = (each for span in spans for each in run.frames(*span, skip_damage=True))
        while batch := list(islice(frames, self._batch_size)):
            self._pending |= self._measure(FrameTable(batch))
            yield
        # Extending a series costs more than measuring a small frame, so it is done in batches.
        is_due = len(self._pending) * self.stride * _BATCH_COUNT >= len(run.frame_steps)
        if is_due or block.span[1] >= run.last_step:
            self._extend_series()

    def catch_up(self, last_step: int) -> Job[None]:
        yield from super().catch_up(last_step)
        self._extend_series()

    def _extend_series(self) -> None:
        pending, self._pending = self._pending, {}
        for target, all_series in self.series.items():
            steps = [step for step, values in pending.items() if target in values]
            table = np.array([pending[step][target] for step in steps], np.float64)
            for series, column in zip(all_series, table.T, strict=False):
                series.add(np.array(steps), column)


class FeatureHistory(History):
    """One agent's values of a feature over time. Text is stored as an index into `names`."""

    OTHERS = "others"

    def __init__(self, run: RunReader, first_step: int, agent_id: int, feature: Feature) -> None:
        super().__init__(run, first_step)
        self._agent_id, self._feature = agent_id, feature
        self.values = Series(first_step)
        self.names: list[str] = []

    def add_block(self, block: SummaryColumns) -> Job[None]:
        """Append the agent's values over a further range of steps, yielding between reads."""
        feature = self._feature
        track = self.run.track if feature.source == "utility" else self.run.full_track
        for steps, rows in track(self._agent_id, *block.span):
            if isinstance(values := feature.column(rows), Categorical):
                values = np.array([self._index_of(name) for name in values.tolist()])
            self.values.add(steps, values)
            yield

    def _index_of(self, name: str | None) -> float:
        """Return a text value's index in `names`, adding it if it is new. None gives NaN."""
        if name is None:
            return math.nan
        if name not in self.names and len(self.names) >= MAX_CATEGORIES // 2:
            name = self.OTHERS
        if name not in self.names:
            self.names.append(name)
        return float(self.names.index(name))

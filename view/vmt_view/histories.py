"""Features over a whole run: how many agents have each value, and one agent's values."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vmt_recorder.model import AgentColumns, Categorical, FrameColumns, Ints, SummaryColumns
from vmt_recorder.progress import Job
from vmt_recorder.run import History, RunReader, Series, Trace, frame_if_readable
from vmt_view.features import Feature
from vmt_view.scales import CategoryScale
from vmt_view.survey import MAX_CATEGORIES, AgentSubset

_MAX_COUNTED_AGENTS = 20_000_000
_MAX_COUNTED_FRAMES = 4096


class CensusTarget(NamedTuple):
    """What a `Census` counts: the categories of one feature, among one part of the agents."""

    feature: Feature
    scale: CategoryScale
    part: AgentSubset

    def count_agents(self, agents: AgentColumns) -> Ints:
        """Return how many agents are in each category, and then how many have any other value."""
        levels = self.scale.levels(self.feature.column(agents))[self.part.mask(agents)]
        return np.bincount(levels, minlength=self.scale.regular_count + 2)[:-1]

    @property
    def titles(self) -> tuple[str, ...]:
        """The label of each counted category, and last the label for all other values."""
        return *self.scale.titles, self.scale.outlier_titles(self.feature.name)[0]


class Census(History):
    """The number of agents in each category over time, as one series for each category.

    In a long or crowded run, agents are counted only at every `stride`-th step.
    """

    def __init__(
        self, run: RunReader, first_step: int, population: int, *targets: CensusTarget
    ) -> None:
        super().__init__(run, first_step)
        fraction = max(population / _MAX_COUNTED_AGENTS, 1 / _MAX_COUNTED_FRAMES)
        self.stride, self._first_step = math.ceil(len(run.frame_steps) * fraction), first_step
        self.counts = {t: [Series(first_step, self.stride) for _ in t.titles] for t in targets}
        self._counts_at = lru_cache(maxsize=8)(self._count_at)
        self._trace_of = lru_cache(maxsize=64)(self._with_counting_on_demand)

    def trace(self, target: CensusTarget, level: int) -> Trace:
        """Return the number of agents over time in the category of `target` at index `level`."""
        trace = self.counts[target][level].trace
        return trace if self.stride == 1 else self._trace_of(trace, target, level)

    def _with_counting_on_demand(self, trace: Trace, target: CensusTarget, level: int) -> Trace:
        """Return a copy of a series that counts the agents when asked for a skipped step."""

        def lookup(step: int) -> tuple[int, float] | None:
            counts = self._counts_at(step).get(target)
            return trace.latest(step) if counts is None else (step, float(counts[level]))

        return replace(trace, lookup=lookup)

    def _count_at(self, step: int) -> dict[CensusTarget, Ints]:
        """Return the number of agents in each category at `step`; nothing if it is unreadable."""
        frame = frame_if_readable(self.run, step)
        return {} if frame is None else self._count_agents_by_category(frame)

    def _count_agents_by_category(self, frame: FrameColumns) -> dict[CensusTarget, Ints]:
        fields = self.run.exact_fields(frame.step)
        stored = (target for target in self.counts if target.feature.is_stored_in(fields))
        return {target: target.count_agents(frame.agents) for target in stored}

    def add_block(self, block: SummaryColumns) -> Job[None]:
        """Count the agents at a further range of steps, yielding after each frame."""
        run, steps = self.run, block.step[(block.step - self._first_step) % self.stride == 0]
        spans = [(step, step) for step in steps.tolist()] if self.stride > 1 else [block.span]
        found: dict[CensusTarget, dict[int, Ints]] = {target: {} for target in self.counts}
        for frame in (each for span in spans for each in run.frames(*span, skip_damage=True)):
            for target, counts in self._count_agents_by_category(frame).items():
                found[target][frame.step] = counts
            yield
        for target, by_step in found.items():
            table = np.array(list(by_step.values()), np.float64)
            for series, column in zip(self.counts[target], table.T, strict=False):
                series.add(np.array(list(by_step)), column)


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

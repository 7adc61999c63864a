"""Choosing the arrangement of a run's agents, from the run and the axes that a user asks for."""

from dataclasses import replace
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from vmt_recorder.model import AgentColumns, FrameColumns, World
from vmt_recorder.run import RedactedRun, RunReader
from vmt_view.arrangement.base import Arrangement, Size, without_space
from vmt_view.arrangement.grouping import Grouping, Groups
from vmt_view.arrangement.scatter import Scatter
from vmt_view.choices import match_feature
from vmt_view.links import RunLinks
from vmt_view.looks import Looks
from vmt_view.survey import Survey

DEFAULT_SIZE = 760, 500
"""The size in design pixels of a picture of groups or a scatter, in a figure or on a page."""
_MAX_FRAMES_READ, _MAX_AGENTS_READ = 600, 100_000
_SPATIAL_METADATA = ("laid_out", "zones", "layers")


class AxisNames(NamedTuple):
    """The features that a user has chosen as axes. With neither, there is no scatter."""

    x: str | None = None
    y: str | None = None


NO_AXES = AxisNames()
_Sides = tuple[int, ...]
"""The indexes of some of a picture's runs."""


class Arranger:
    """Gives the runs of one picture their arrangements. `looks` are the runs' shared looks."""

    def __init__(self, looks: Looks, *runs: RunReader) -> None:
        self._looks, self._runs = looks, runs
        self._moneys = tuple(market.money for run in runs for market in run.markets)
        self._recorded = lru_cache(2)(self._at_recorded_places)
        self._invented = lru_cache(4)(self._at_invented_places)
        self._groups = cache(lambda sides: Groups(self._tables(sides), self._links(sides)))
        self._tables, self._links = cache(self._read_tables), cache(self._find_links)

    def match_axes(self, x: str | None, y: str | None) -> AxisNames:
        """Return the features that `x` and `y` name, ignoring case. Raises `RecordingError`."""
        features, refusal = self._looks.features, "Cannot put “{}” on the {} axis. This run has:"
        x = match_feature(x, features, refusal.format(x, "x"))
        return AxisNames(x, match_feature(y, features, refusal.format(y, "y")))

    def arrangement(
        self, run: RunReader, axes: AxisNames = NO_AXES, size: Size = DEFAULT_SIZE
    ) -> Arrangement:
        """Return where one of the runs' agents are drawn. An invented world fills `size`."""
        side = self._runs.index(run)
        if any(name in self._looks.features for name in axes):
            return self._invented(tuple(range(len(self._runs))), axes, size)
        if run.has_space:
            return self._recorded(side, run.world)
        # Runs of one model share their seats, so that an agent is in the same place in both.
        names = self._link_names
        sides = [n for n, each in enumerate(self._runs) if not each.has_space]
        return self._invented(tuple(n for n in sides if names[n] == names[side]), NO_AXES, size)

    def looks(self, axes: AxisNames = NO_AXES) -> Looks:
        """Return the runs' looks. In groups or a scatter, these omit layers, zones and headings."""
        has_space = [run.has_space for run in self._runs]
        is_laid_out = any(run.metadata.get("laid_out") for run in self._runs)
        is_needed = any(axes) if any(has_space) else is_laid_out
        return self._looks_without_space if is_needed else self._looks

    def _at_recorded_places(self, side: int, world: World) -> Arrangement:
        arrangement = Arrangement(world, self._links((side,)), self._moneys)
        agents = self._looks.walkers.agents
        arrangement.has_notes = bool(np.isnan(agents.x + agents.y).any())
        return arrangement

    def _at_invented_places(self, sides: _Sides, axes: AxisNames, size: Size) -> Arrangement:
        links = self._links(sides)
        if axes == NO_AXES:
            return Grouping(self._groups(sides), links, self._moneys, size)
        x, y = (self._looks.features.get(name or "") for name in axes)
        return Scatter(self._tables(sides), (x, y), links, self._moneys, size)

    def _find_links(self, sides: _Sides) -> RunLinks:
        surveys = [each for each in (self._looks.walkers, self._looks.tiles) if each.agents.links]
        return RunLinks.find([table for each in surveys for table in _split_by_frame(each, sides)])

    @cached_property
    def _link_names(self) -> list[set[str]]:
        """The names of each run's links."""
        return [set(self._links((side,)).names) for side in range(len(self._runs))]

    def _read_tables(self, sides: _Sides) -> list[AgentColumns]:
        """Return the agents of every frame of short runs, or else of the sampled frames."""
        runs, tables = [self._runs[side] for side in sides], []
        limit = min(_MAX_AGENTS_READ / (self._looks.population + 1), _MAX_FRAMES_READ)
        if all(run.has_playback and len(run.frame_steps) <= limit for run in runs):
            for run in runs:
                frames = run.frames(run.first_step, run.last_step, skip_damage=True)
                tables += [frame.agents for frame in frames]
        survey = (self._looks_without_space if self._looks.ground_kinds else self._looks).walkers
        return tables or _split_by_frame(survey, sides) or [survey.agents]

    @cached_property
    def _looks_without_space(self) -> Looks:
        return Looks(*map(_RunWithoutSpace, self._runs))


class _RunWithoutSpace(RedactedRun):
    """A run whose frames hold nothing of its space, such as layers, headings or whole cells."""

    def __init__(self, run: RunReader) -> None:
        super().__init__(run.files)
        metadata: dict[str, Any] = run.metadata
        self.metadata = {key: metadata[key] for key in metadata.keys() - _SPATIAL_METADATA}
        self.world, self.frame_steps = replace(run.world, layers=()), run.frame_steps
        self.has_space = run.has_space

    def frame(self, step: int) -> FrameColumns:
        return without_space(super().frame(step))


def _split_by_frame(survey: Survey, sides: _Sides) -> list[AgentColumns]:
    """Return a table of agents for each sampled frame of these runs that has any."""
    starts = [*np.unique(survey.frame, return_index=True)[1].tolist(), len(survey.frame)]
    spans = [slice(start, end) for start, end in pairwise(starts) if survey.run[start] in sides]
    return list(map(survey.agents.take, spans))

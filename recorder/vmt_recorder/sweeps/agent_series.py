"""Series that a sweep computes from its agents when asked, such as "mean price of Firm"."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.values import Floats
from vmt_recorder.run.reader import RunReader
from vmt_recorder.run.stocks import StepSeries, finite_series

STATISTICS: dict[str, Callable[[Floats], float]] = {
    "total": np.add.reduce,
    "mean": lambda values: np.add.reduce(values) / len(values),
    "spread": np.std,
}


class AgentStatistic(NamedTuple):
    """A statistic of an attribute or a good over all agents, or over those of one `kind`.

    With no attribute, it is the number of agents.
    """

    statistic: str
    attribute: str | None
    kind: str | None

    @property
    def name(self) -> str:
        """The name by which users ask for it."""
        what = "number" if self.attribute is None else f"{self.statistic} {self.attribute}"
        return what if self.kind is None else f"{what} of {self.kind}"

    def compute(self, agents: AgentColumns) -> float:
        """Return the statistic for one frame's agents, or NaN if it is unknown."""
        chosen = agents.kind.equals(self.kind) if self.kind else np.ones(len(agents), np.bool_)
        if self.attribute is None or (self.statistic == "total" and not chosen.any()):
            return float(chosen.sum())
        if (column := agents.attributes.get(self.attribute)) is None:
            column = agents.holdings().get(self.attribute, np.full(len(agents), np.nan))
        values = column[chosen & ~np.isnan(column)]
        return float(STATISTICS[self.statistic](values)) if len(values) else np.nan


def available_statistics(samples: Iterable[AgentColumns]) -> dict[str, AgentStatistic]:
    """Return, by name, every statistic that has a value for the agents of these frames."""
    found = []
    for agents in samples:
        kinds = [kind for kind in dict.fromkeys(agents.kind.tolist()) if kind]
        found += [AgentStatistic("total", None, kind) for kind in kinds]
        for attribute, column in (agents.holdings() | agents.attributes).items():
            holders = dict.fromkeys(agents.take(~np.isnan(column)).kind.tolist())
            for kind in [None, *filter(None, holders)] if holders else []:
                found += [AgentStatistic(statistic, attribute, kind) for statistic in STATISTICS]
    return {each.name: each for each in found}


def read_statistics(run: RunReader, wanted: Sequence[AgentStatistic]) -> list[StepSeries]:
    """Compute the statistics at every step of a run, reading each frame once."""
    if not wanted:
        return []
    with np.errstate(all="ignore"):
        rows = [
            [frame.step, *(each.compute(frame.agents) for each in wanted)]
            for frame in run.frames(run.first_step, run.last_step)
        ]
    steps, *columns = np.array(rows, np.float64).T
    return [finite_series(steps, column) for column in columns]

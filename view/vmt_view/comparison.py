"""The comparison of two runs: their names and colours, and the step at which they fork."""

from dataclasses import dataclass
from typing import Self

from vmt_assets.themes import Theme
from vmt_recorder.analysis import Repeats
from vmt_recorder.errors import RecordingError
from vmt_recorder.run import UNCHANGED_NAME, Overview, RunReader, common_ancestry


@dataclass(frozen=True, eq=False)
class RunComparison:
    """Two runs that are compared. The second is measured against the first.

    Runs that share no history have no `fork_step`. With `is_direct`, the first run is the parent of
    the second. `repeats` holds the results of rerunning both with other random seeds, and `problem`
    says why those could not be read.
    """

    runs: tuple[RunReader, RunReader]
    names: tuple[str, str]
    fork_step: int | None = None
    is_direct: bool = False
    repeats: Repeats | None = None
    problem: str | None = None

    @classmethod
    def from_runs(cls, first: RunReader, second: RunReader) -> Self:
        """Compare two runs, putting the parent first if one is a fork of the other."""
        if (relation := common_ancestry(first.metadata, second.metadata)) is None:
            return cls((first, second), (f"A: {first.name}", f"B: {second.name}"))
        runs = (second, first) if relation.base else (first, second)
        names = relation.names[relation.base], relation.names[1 - relation.base]
        try:
            repeats = Repeats.load(*runs) if relation.is_direct else None
        except RecordingError as error:
            return cls(runs, names, relation.step, relation.is_direct, problem=str(error))
        return cls(runs, names, relation.step, relation.is_direct, repeats)

    @property
    def is_fork(self) -> bool:
        """Whether the runs are a parent and its fork, or forks of one parent."""
        return self.fork_step is not None

    @property
    def last_step(self) -> int:
        """The last step that both runs have reached."""
        return min(run.last_step for run in self.runs)

    @property
    def subject(self) -> str:
        """What a sentence on the comparison is about, such as "Tax 80, against Tax 20"."""
        base, name = self.names
        return name if base == UNCHANGED_NAME else f"{name}, against {base}"

    def name_of(self, run: RunReader) -> str:
        return self.names[self.runs.index(run)]

    def run_color(self, run: RunReader, theme: Theme) -> str:
        return theme.accent if self.runs.index(run) else theme.first

    def named_steps(self, theme: Theme) -> list[tuple[int, str, str]]:
        """Return the step, name and colour of each phase and policy change, in order.

        One that both runs have is grey. The first step after the fork has the second run's name.
        """
        ours, theirs = (dict(Overview.for_run(run).named_steps) for run in self.runs)
        first, second = (self.run_color(run, theme) for run in self.runs)
        named = {step: (name, second) for step, name in theirs.items()}
        for step, name in ours.items():
            named[step] = name, theme.muted if theirs.get(step) == name else first
        if self.fork_step is not None:
            step = self.fork_step + 1
            suffix = f" ({self.names[0]}: {ours[step]})" if step in ours else ""
            named[step] = f"Fork: {self.names[1]}{suffix}", second
        return [(step, *named[step]) for step in sorted(named)]

"""Two runs that are compared: what each is called, and where they part if they are kin."""

from dataclasses import dataclass
from typing import Self

from vmt_assets.themes import Theme
from vmt_recorder.errors import RecordingError
from vmt_recorder.forks.chance import Repeats
from vmt_recorder.run.histories import Overview
from vmt_recorder.run.lineage import kinship
from vmt_recorder.run.run import Run


@dataclass(frozen=True, eq=False)
class Pair:
    """The second of `runs` is measured against the first, which is its parent if `is_direct`.

    Runs that are not kin have no `fork_step`. `problem` says why the repeats could not be read.
    """

    runs: tuple[Run, Run]
    names: tuple[str, str]
    fork_step: int | None = None
    is_direct: bool = False
    repeats: Repeats | None = None
    problem: str | None = None

    @classmethod
    def of(cls, first: Run, second: Run) -> Self:
        if (kin := kinship(first.metadata, second.metadata)) is None:
            return cls((first, second), (f"A: {first.name}", f"B: {second.name}"))
        runs = (second, first) if kin.base else (first, second)
        names = kin.names[kin.base], kin.names[1 - kin.base]
        try:
            repeats = Repeats.beside(*runs) if kin.is_direct else None
        except RecordingError as error:
            return cls(runs, names, kin.step, kin.is_direct, problem=str(error))
        return cls(runs, names, kin.step, kin.is_direct, repeats)

    @property
    def is_kin(self) -> bool:
        return self.fork_step is not None

    @property
    def last_step(self) -> int:
        """The last that both have reached."""
        return min(run.last_step for run in self.runs)

    def name_of(self, run: Run) -> str:
        return self.names[self.runs.index(run)]

    def colour_of(self, run: Run, theme: Theme) -> str:
        return theme.accent if self.runs.index(run) else theme.first

    def named_steps(self, theme: Theme) -> list[tuple[int, str, str]]:
        """Each phase and change in order, in the colour of the run that has it or grey if both do.

        The first step after the fork has the second run's name.
        """
        ours, theirs = (dict(Overview.of(run).named_steps) for run in self.runs)
        first, second = (self.colour_of(run, theme) for run in self.runs)
        named = {step: (name, second) for step, name in theirs.items()}
        for step, name in ours.items():
            named[step] = name, theme.muted if theirs.get(step) == name else first
        if self.fork_step is not None:
            step = self.fork_step + 1
            too = f" ({self.names[0]}: {ours[step]})" if step in ours else ""
            named[step] = f"Fork: {self.names[1]}{too}", second
        return [(step, *named[step]) for step in sorted(named)]

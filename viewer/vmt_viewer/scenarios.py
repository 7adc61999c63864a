"""How the viewer reaches scenarios, which it does not know itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True, slots=True)
class ScenarioChoice:
    """A scenario that can be recorded, and the seed that it has unless another is given."""

    name: str
    title: str
    description: str
    seed: int


class LiveRecording(Protocol):
    """A recording that goes on by itself. No method but `stop` ever waits."""

    @property
    def path(self) -> Path | None:
        """Its `.vmtplay`, once the run has begun."""

    @property
    def finished(self) -> bool: ...

    @property
    def error(self) -> str | None:
        """Why it failed, if it did."""

    def stop(self) -> None:
        """End the run now, if it is still going, and wait until its files are closed."""


class ScenarioSource(Protocol):
    """Lists scenarios, and records them at FULL_DEBUG."""

    def scenarios(self) -> Sequence[ScenarioChoice]: ...

    def record(
        self, name: str, settings: Mapping[str, object], stem: Path | None = None
    ) -> LiveRecording:
        """Start to record a scenario, given by name or as a file. Raises ValueError for a bad one.

        `settings`, such as a seed, override its own. Without `stem` it has a new default name.
        """

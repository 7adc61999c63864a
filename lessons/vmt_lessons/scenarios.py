"""The interface through which lessons and the viewer record runs without importing the engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True, slots=True)
class ScenarioChoice:
    """A scenario that can be recorded, with its default seed."""

    name: str
    title: str
    description: str
    seed: int


class LiveRecording(Protocol):
    """A recording that runs in the background. Only `stop` blocks."""

    @property
    def path(self) -> Path | None:
        """The path of the `.vmtplay`, or None until the run has begun."""

    @property
    def finished(self) -> bool: ...

    @property
    def error(self) -> str | None:
        """The error message, if the recording failed."""

    def stop(self) -> None:
        """End the run now, if it is still going, and wait until its files are closed."""


class ScenarioSource(Protocol):
    """Lists the available scenarios, and records runs of them in full detail (FULL_DEBUG)."""

    def scenarios(self) -> Sequence[ScenarioChoice]: ...

    def scenario_file(self, name: str) -> Path:
        """Return the file of a shipped scenario."""

    def record(
        self, name: str, settings: Mapping[str, object], stem: Path | None = None
    ) -> LiveRecording:
        """Start recording a scenario, given by name or as a file. Raises ValueError for a bad one.

        `settings`, such as a seed, override the scenario's own. `stem` is the path of the output
        files without a suffix; by default they get a new name.
        """

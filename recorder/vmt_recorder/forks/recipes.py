"""What it takes to run a fork. The processes of a user's model load this without the planning."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.replay.code import ModelCode
from vmt_recorder.replay.live_simulation import Factory
from vmt_recorder.replay.simulation_replay import SimulationReplay
from vmt_recorder.run.lineage import Fork


@dataclass(frozen=True, slots=True)
class SimulationRecipe:
    """The functions that build a new simulation, adapt it for recording, and reseed it."""

    factory: Factory | ModelCode
    adapter: Callable[[Any], HostAdapter] | None = None
    reseed: Callable[[Any, int], object] | None = None
    is_bundled: bool = False
    exclude: tuple[str, ...] = ()
    """The names of values that differ on every run, and are not checked against the parent."""
    forks: tuple[Fork, ...] = ()
    """The forks whose settings are applied to the simulation as it runs."""

    @property
    def code(self) -> ModelCode | None:
        """The user's code, if it is to be run in a process of its own."""
        return self.factory if isinstance(self.factory, ModelCode) else None


@dataclass(frozen=True, slots=True)
class ForkPlan:
    """Everything needed to record a fork: the run `parent` again, with a change after one step.

    `changed` builds the fork's simulation, and `change` is applied to it after step `at`.
    `original` builds the unchanged simulation, to check that it reproduces `parent`.
    """

    parent: Path
    at: int
    last_step: int
    name: str
    original: SimulationRecipe
    changed: SimulationRecipe
    change: Callable[[Any], object] | None = None
    level: RecordingLevel | None = None
    extra_metadata: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, Callable[[Any], float]] = field(default_factory=dict)

    def replay(self, recipe: SimulationRecipe) -> SimulationReplay:
        """Build the simulation of `original` or `changed`, to be checked against the parent."""
        return SimulationReplay(
            self.parent, recipe.factory, recipe.adapter, exclude=recipe.exclude, forks=recipe.forks
        )

"""A whole run of the economy."""

import random
from bisect import bisect_right
from typing import Any, Self

from vmt_sim.engine.executor import UnifiedStepExecutor
from vmt_sim.scenario.model import Phase, Scenario
from vmt_sim.world.chance import RandomSource
from vmt_sim.world.crowd import Crowd
from vmt_sim.world.grid import Grid
from vmt_sim.world.population import populate
from vmt_sim.world.wording import WORDING

ENGINE_VERSION = 1
"""Goes up whenever the same scenario and seed would give a different run."""


class SimulationCoordinator:
    """A running economy.

    `steps` counts the steps taken. `phase` is the one under which the latest step ran (at the
    start, the first), or None if the scenario lists none. `used_own_rng` stays true for as long as
    the scenario alone can reproduce the run.
    """

    decision_wording = WORDING

    def __init__(self, config: Scenario) -> None:
        self.config = config
        self.engine_version = ENGINE_VERSION
        self.steps = 0
        self.used_own_rng = True
        self.phase = self._phase_at(1)
        self._rng = random.Random(config.seed)
        self.agents = populate(config, self._rng)
        max_sight = max(agent.sight for agent in self.agents)
        self.grid = Grid(config, self._rng, max_sight=max_sight)
        crowd = Crowd(config.width, config.height, max_sight=max_sight)
        self.executor = UnifiedStepExecutor(self.agents, self.grid, crowd, config.goods)

    @classmethod
    def from_config(cls, config: Scenario) -> Self:
        """Set up the world of a scenario, before its first step."""
        return cls(config)

    def step(self, rng: RandomSource | None = None) -> None:
        """Take one step, drawing from `rng` or else from the stream that the seed began."""
        if rng is None:
            rng = self._rng
        else:
            self.used_own_rng = False
        step = self.steps + 1
        self.phase = phase = self._phase_at(step)
        forage, trade = (phase.forage, phase.trade) if phase else (True, True)
        self.executor.execute_step(step, rng, forage=forage, trade=trade)
        self.grid.regrow(rng)
        self.steps = step

    def serialize(self) -> dict[str, Any]:
        """Give the whole state, random stream included, as plain data for comparing runs."""
        return {
            "engine_version": self.engine_version,
            "scenario": self.config.to_dict(),
            "steps": self.steps,
            "agents": [agent.serialize() for agent in self.agents],
            "resources": [
                [each.x, each.y, each.resource_type, each.remaining_quantity]
                for each in self.grid.resources
            ],
            "shortfalls": self.grid.shortfalls(),
            "random_state": list(self._rng.getstate()[1]),
        }

    def _phase_at(self, step: int) -> Phase | None:
        phases = self.config.phases
        begun = bisect_right(phases, step, key=lambda phase: phase.start)
        return phases[begun - 1] if phases else None

"""A whole run of the economy."""

import random
from collections.abc import Mapping, Sequence
from typing import Any, Self

from vmt_sim.engine.executor import UnifiedStepExecutor
from vmt_sim.engine.schedule import Schedule
from vmt_sim.engine.versions import ENGINE_VERSION
from vmt_sim.markets.marketplace import MARKET_X
from vmt_sim.scenario.model import Scenario
from vmt_sim.world.chance import RandomSource
from vmt_sim.world.grid import cells_between
from vmt_sim.world.wording import WORDING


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
        self._schedule = Schedule(config)
        self.phase = self._schedule.phase_at(0)
        self._rng = random.Random(config.seed)
        self.executor = UnifiedStepExecutor(config, self._schedule, self._rng)
        self.agents: Any = self.executor.agents
        self.grid = self.executor.grid

    @classmethod
    def from_config(cls, config: Scenario) -> Self:
        """Set up the world of a scenario, before its first step."""
        return cls(config)

    def step(self, rng: RandomSource | None = None) -> None:
        """Take one step, drawing from `rng` or else from the stream that the seed began.

        Raises `ScenarioError` at a gift that its giver cannot pay.
        """
        if rng is None:
            rng = self._rng
        else:
            self.used_own_rng = False
        step = self.steps + 1
        phase = self._schedule.phase_at(step)
        forage, trade = (phase.forage, phase.trade) if phase else (True, True)
        self.executor.execute_step(step, rng, forage=forage, trade=trade)
        self.grid.regrow(rng)
        self.steps, self.phase = step, phase

    def reseed(self, seed: int) -> None:
        """Draw from another random stream from now on."""
        self._rng.seed(seed)
        self.used_own_rng = False

    def market_facts(self) -> dict[str, Any]:
        """Give what a recording needs to show this run's market and changes. Barter has none."""
        exchange, config = self.executor.exchange, self.config
        taxed = any(each.tax for each in config.settings_by_step().values())
        series = list(exchange.series_names)
        if taxed and not config.auction:
            series.append("tax_collected")
        if config.growth == "logistic":
            series += ["stock", "harvested"]
        facts = {
            "changes": self._schedule.described(),
            "series": series,
            "calls": list(exchange.calls),
            "zones": self._zones(),
        }
        return {key: value for key, value in facts.items() if value}

    def market_details(self) -> Sequence[Mapping[str, float | str]]:
        """Give each agent's value, quote and the like, in order of ids. Barter has none."""
        return self.executor.exchange.details()

    def market_series(self) -> dict[str, float]:
        """Give the measures of the market after the latest step."""
        series = dict(self.executor.exchange.series())
        collected = self.executor.ledger.tax_collected
        if collected is not None and not self.config.auction:
            series["tax_collected"] = collected
        if self.config.growth == "logistic":
            series |= {"stock": len(self.grid.resources), "harvested": self.grid.harvested}
        return series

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
            **self.executor.exchange.serialize(),
        }

    def _zones(self) -> list[dict[str, Any]]:
        """The areas that a picture marks: the market place, and where a stock breeds."""
        config, zones = self.config, []
        if config.auction or config.exchange == "auctioneer":
            zones.append({"name": "market place"} | self._extent(MARKET_X, (0.0, 1.0)))
        for region in config.regions if config.growth == "logistic" else ():
            good = config.goods[config.good_index(region.good)]
            zones.append(
                {"name": f"{good} grounds", "good": good} | self._extent(region.x, region.y)
            )
        return zones

    def _extent(self, x: tuple[float, float], y: tuple[float, float]) -> dict[str, Any]:
        """Turn fractions of the grid into cells, from the first to one past the last."""
        columns, rows = cells_between(x, self.config.width), cells_between(y, self.config.height)
        return {"x": [columns.start, columns.stop], "y": [rows.start, rows.stop]}

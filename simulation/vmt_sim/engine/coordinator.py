"""The top-level object that runs a simulation of the built-in economy."""

import random
from collections.abc import Mapping, Sequence
from typing import Any, Self

from vmt_sim.barter.exchange import Barter
from vmt_sim.engine.executor import UnifiedStepExecutor
from vmt_sim.engine.schedule import Schedule
from vmt_sim.engine.versions import ENGINE_VERSION
from vmt_sim.markets.marketplace import MARKET_X_RANGE
from vmt_sim.scenario.model import Scenario
from vmt_sim.world.grid import cell_range
from vmt_sim.world.random_draws import RandomSource
from vmt_sim.world.wording import WORDING


class SimulationCoordinator:
    """A running simulation of the built-in economy.

    `steps` is the number of steps taken. `phase` is the phase of the latest step (the first phase
    before any step), or None if the scenario has no phases. `used_own_rng` is true as long as the
    scenario alone can reproduce the run.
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
        self._has_catch_tax = config.ever_sets("catch_tax")

    @classmethod
    def from_config(cls, config: Scenario) -> Self:
        return cls(config)

    def step(self, rng: RandomSource | None = None) -> None:
        """Advance the simulation one step, using `rng` or else the scenario's seeded generator.

        Raises `ScenarioError` if the giver of a scheduled gift cannot pay it.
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
        """Reseed the simulation's random generator for the remaining steps."""
        self._rng.seed(seed)
        self.used_own_rng = False

    def market_facts(self) -> dict[str, Any]:
        """Return the metadata that describe the run's market and its scheduled changes."""
        exchange, config = self.executor.exchange, self.config
        market = {"good": config.goods[0], "money": config.goods[1], **exchange.market_fields}
        policies = self._schedule.describe_policies(isinstance(exchange, Barter))
        series, faces = list(exchange.series_names), dict(exchange.faces)
        if "revenue_series" in market and any(policy["tax"] for policy in policies):
            series.append(market["revenue_series"])
        if config.growth == "logistic":
            series += ["stock", "harvested"]
            faces["intent: explore"] = "sad"
        if self._has_catch_tax:
            series.append("catch_tax_collected")
        facts = {
            "markets": [market | {"policies": policies}],
            "changes": self._schedule.describe_changes(),
            "series": series,
            "calls": list(exchange.label_fields),
            "faces": faces,
            "zones": self._zones(),
        }
        return {key: value for key, value in facts.items() if value}

    def market_details(self) -> Sequence[Mapping[str, float | str]]:
        """Return each agent's market data, such as its bid, in id order; empty under barter."""
        return self.executor.exchange.details()

    def market_series(self) -> dict[str, float]:
        """Return the market statistics after the latest step, by series name."""
        exchange, collected = self.executor.exchange, self.executor.ledger.tax_collected
        series = dict(exchange.series())
        if collected is not None and (name := exchange.market_fields.get("revenue_series")):
            series[name] = collected
        if self.config.growth == "logistic":
            series |= {"stock": len(self.grid.resources), "harvested": self.grid.harvested}
        if self._has_catch_tax:
            series["catch_tax_collected"] = round(self.executor.ledger.catch_tax_collected, 9)
        return series

    def serialize(self) -> dict[str, Any]:
        """Return the simulation's whole state, including its random generator, as plain data."""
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
        """Return the labelled areas of the grid: the market place and logistic growth regions."""
        config, zones = self.config, list[dict[str, Any]]()

        def add_zone(x: tuple[float, float], y: tuple[float, float], **labels: str | bool) -> None:
            columns, rows = cell_range(x, config.width), cell_range(y, config.height)
            zones.append(dict(labels, x=[columns.start, columns.stop], y=[rows.start, rows.stop]))

        if not config.has_foraging or config.exchange == "auctioneer":
            add_zone(MARKET_X_RANGE, (0.0, 1.0), name="market place", is_market=True)
        for region in config.regions if config.growth == "logistic" else ():
            good = config.goods[config.good_index(region.good)]
            add_zone(region.x, region.y, name=f"{good} grounds", good=good)
        return zones

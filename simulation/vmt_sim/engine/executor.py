"""Execution of one step: the scheduled changes first, then the agents' actions."""

from collections.abc import Sequence

from vmt_sim.barter.exchange import Barter
from vmt_sim.engine.gifts import apply_gifts
from vmt_sim.engine.schedule import Schedule
from vmt_sim.markets.auction import DoubleAuction
from vmt_sim.markets.auctioneer import Auctioneer
from vmt_sim.markets.production import Production
from vmt_sim.scenario.model import Scenario
from vmt_sim.world.agent import BaseAgent
from vmt_sim.world.exchange import Exchange, StepContext
from vmt_sim.world.grid import ResourceGrid
from vmt_sim.world.ledger import Ledger, Trade, Transfer
from vmt_sim.world.population import create_agents
from vmt_sim.world.random_draws import RandomSource


class UnifiedStepExecutor:
    """Holds a scenario's grid, agents and exchange mechanism, and runs each step on them."""

    def __init__(self, scenario: Scenario, schedule: Schedule, rng: RandomSource) -> None:
        self._scenario, self._schedule = scenario, schedule
        self.ledger = ledger = Ledger()
        self._foragers = foragers = [] if scenario.auction else create_agents(scenario, rng)
        sights = [change.set.get("sight", 0) for change in scenario.changes]
        max_sight = max((0, *sights, *(agent.sight for agent in foragers)))
        self.grid = ResourceGrid(scenario, rng, max_sight=max_sight)
        self.agents: Sequence[BaseAgent] = foragers
        self.exchange: Exchange
        if auction := scenario.auction:
            self.exchange = market = DoubleAuction(scenario, auction, ledger)
            self.agents = market.agents
        elif scenario.has_production:
            self.exchange = Production(scenario, foragers, ledger)
        else:
            self.exchange = barter = Barter(scenario, foragers, self.grid, ledger, max_sight)
            if scenario.exchange == "auctioneer":
                self.exchange = Auctioneer(scenario, foragers, ledger, barter)

    def get_trades_this_step(self) -> list[Trade]:
        """Return the trades of the latest step, in the order in which they were made."""
        return list(self.ledger.trades)

    def get_transfers_this_step(self) -> list[Transfer]:
        """Return the gifts, taxes and other one-way transfers of the latest step, in order."""
        return list(self.ledger.transfers)

    def execute_step(self, step: int, rng: RandomSource, *, forage: bool, trade: bool) -> None:
        """Apply the step's scheduled changes, then let every agent decide and act once.

        Raises `ScenarioError`, and changes nothing, if a giver cannot pay its gift.
        """
        changes = self._schedule.changes_by_step.get(step)
        gifts = apply_gifts(self._scenario, changes, self._foragers) if changes else []
        self.ledger.trades, self.ledger.transfers = [], gifts
        if changes:
            self.grid.apply_settings(settings := self._schedule.settings_at(step))
            self.exchange.apply_settings(settings)
        self.exchange.take_step(StepContext(step, rng, forage, trade))

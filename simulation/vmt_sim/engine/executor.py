"""Run one step: first the scenario's changes, then the agents under their way of exchanging."""

from collections.abc import Sequence

from vmt_sim.barter.exchange import Barter
from vmt_sim.engine.gifts import make_gifts
from vmt_sim.engine.schedule import Schedule
from vmt_sim.markets.auction import DoubleAuction
from vmt_sim.markets.auctioneer import Auctioneer
from vmt_sim.markets.traders import Trader, recruit
from vmt_sim.scenario.model import Scenario
from vmt_sim.world.agent import Agent
from vmt_sim.world.chance import RandomSource
from vmt_sim.world.exchange import Exchange, Turn
from vmt_sim.world.grid import Grid
from vmt_sim.world.ledger import Ledger, Trade, Transfer
from vmt_sim.world.population import populate


class UnifiedStepExecutor:
    """Sets up a scenario's world, and carries out its steps."""

    def __init__(self, scenario: Scenario, schedule: Schedule, rng: RandomSource) -> None:
        self._scenario, self._schedule = scenario, schedule
        self.ledger = ledger = Ledger()
        self._people = people = [] if scenario.auction else populate(scenario, rng)
        sights = [change.set.get("sight", 0) for change in scenario.changes]
        max_sight = max((0, *sights, *(agent.sight for agent in people)))
        self.grid = Grid(scenario, rng, max_sight=max_sight)
        self.agents: Sequence[Agent | Trader] = people
        self.exchange: Exchange
        if auction := scenario.auction:
            self.agents = traders = recruit(scenario, auction)
            self.exchange = DoubleAuction(scenario, auction, traders, ledger)
        else:
            self.exchange = barter = Barter(scenario, people, self.grid, ledger, max_sight)
            if scenario.exchange == "auctioneer":
                self.exchange = Auctioneer(scenario, people, ledger, barter)

    def get_trades_this_step(self) -> list[Trade]:
        """List the trades of the latest step, in the order in which they were made."""
        return list(self.ledger.trades)

    def get_transfers_this_step(self) -> list[Transfer]:
        """List the gifts, taxes and other one-way movements of the latest step, in order."""
        return list(self.ledger.transfers)

    def execute_step(self, step: int, rng: RandomSource, *, forage: bool, trade: bool) -> None:
        """Make the step's changes, and let every agent decide and act once.

        Raises `ScenarioError`, with nothing changed, if a giver cannot pay its gift.
        """
        changes = self._schedule.changes_at(step)
        gifts = make_gifts(self._scenario, changes, self._people) if changes else []
        self.ledger.begin_step()
        if changes:
            self.ledger.transfers += gifts
            self.grid.obey(settings := self._schedule.settings_at(step))
            self.exchange.obey(settings)
        self.exchange.take_step(Turn(step, rng, forage, trade))

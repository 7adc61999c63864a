"""The rest of the world, which buys or sells any amount at the world price."""

from vmt_sim.markets.marketplace import walk
from vmt_sim.markets.traders import round_money
from vmt_sim.scenario.changes import EconomySettings
from vmt_sim.scenario.model import Scenario
from vmt_sim.world.agent import BaseAgent
from vmt_sim.world.ledger import Ledger, Transfer
from vmt_sim.world.wording import format_amount

WORLD_KIND = "world"


class WorldTrader:
    """The other party to imports and exports. It is an agent, whose surplus is not counted."""

    def __init__(self, scenario: Scenario, agent_id: int, ledger: Ledger) -> None:
        x, y, held = scenario.width // 2, 0, dict.fromkeys(scenario.goods, 0.0)
        self.agent = BaseAgent(
            id=agent_id, kind=WORLD_KIND, x=x, y=y, home_x=x, home_y=y, carrying_inventory=held
        )
        self._goods, self._ledger = scenario.goods, ledger

    def explain(self, settings: EconomySettings) -> None:
        """Set the agent's decision for a step, before any trade."""
        reason = "The market is closed to the rest of the world."
        if settings.world_price is not None:
            reason = f"It buys or sells any amount at {format_amount(settings.world_price)}."
        if settings.tariff:
            reason += f" What it sells costs {format_amount(settings.tariff)} more, for the tariff."
        walk(self.agent, self.agent.position, "rest", reason)

    def trade(self, partner_id: int, price: float, tariff: float, *, sells: bool) -> None:
        """Make or earn what the world hands over in a trade, and pay any tariff from the price."""
        agent, transfers, (good, money) = self.agent, self._ledger.transfers, self._goods
        held = agent.carrying_inventory
        if sells:
            transfers.append(Transfer(None, agent.id, good, 1, "production"))
            held[money] = round_money(held[money] + price - tariff)
            self._ledger.record_tax(agent.id, money, tariff, "tariff")
        else:
            transfers.append(Transfer(None, agent.id, money, price, "income"))
            held[good] += 1
        decision = agent.last_decision
        assert decision is not None
        decision.intent, decision.action_type = "sell" if sells else "buy", "trade"
        decision.partner_id = partner_id

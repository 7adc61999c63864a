"""An economy of producers. Each step is a day, on which each agent works, trades and consumes."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

from vmt_sim.markets.marketplace import market_stalls, match_orders, sell_units, walk
from vmt_sim.scenario.changes import EconomySettings
from vmt_sim.scenario.model import Scenario
from vmt_sim.world.agent import Agent
from vmt_sim.world.decision import Intent
from vmt_sim.world.exchange import StepContext
from vmt_sim.world.ledger import Ledger, Transfer
from vmt_sim.world.wording import format_amount

_PRICE_BOUNDS = (1e-12, 1e12)
_BISECTIONS = 48
_MIN_TRADE = 1e-7


class DayPlan(NamedTuple):
    """The share of its day that an agent spends making the first good, and how much it keeps."""

    share: float
    consumed: float


class Production:
    """Agents divide the day by their own tastes while trade is closed, and by the price if open."""

    label_fields: tuple[str, ...] = ()
    faces: Mapping[str, str] = {"intent: rest": "plain"}
    market_fields: Mapping[str, Any] = {
        "period": 1,
        "productivity_attribute": "productivity",
        "output_attribute": "made",
    }

    def __init__(self, scenario: Scenario, agents: list[Agent], ledger: Ledger) -> None:
        self._agents, self._ledger, self._goods = agents, ledger, scenario.goods
        by_group = {group.name: group.productivity or {} for group in scenario.groups}
        self._yields = [
            [by_group[agent.kind].get(good.lower(), 0) for good in self._goods] for agent in agents
        ]
        """What a whole day's work yields of each good, for each agent."""
        self._made: list[tuple[float, float]] = []
        stalls = market_stalls(len(agents), (scenario.width, scenario.height))
        by_home = sorted(agents, key=lambda agent: (agent.home_x, agent.home_y))
        self._stalls = {agent.id: stall for agent, stall in zip(by_home, stalls, strict=True)}
        self.series_names = tuple(f"{good}_made" for good in self._goods)

    def apply_settings(self, settings: EconomySettings) -> None:
        """Do nothing: the only setting is whether trade is open, which each step is told."""

    def take_step(self, context: StepContext) -> None:
        price, plans = self._equilibrium if context.trade else (None, self._plans_alone)
        self._made = [
            (first * plan.share, second * (1 - plan.share))
            for (first, second), plan in zip(self._yields, plans, strict=True)
        ]
        orders = [plan.consumed - made[0] for plan, made in zip(plans, self._made, strict=True)]
        for agent, plan, order in zip(self._agents, plans, orders, strict=True):
            self._consume_and_produce(agent)
            intent: Intent = "rest" if abs(order) <= _MIN_TRADE else "buy" if order > 0 else "sell"
            cell = (agent.home_x, agent.home_y) if price is None else self._stalls[agent.id]
            walk(agent, cell, intent, self._describe_choice(agent, plan, price))
        if price is not None:
            for seller, buyer, units in match_orders(self._agents, orders, _MIN_TRADE):
                self._trade(seller, buyer, units, price)

    def details(self) -> list[dict[str, float | str]]:
        """Return what each agent could make of each good in a day, and what it made today."""
        tables: dict[str, Any] = {"productivity": self._yields, "made": self._made}
        return [
            {
                f"{name}.{good}": table[agent.id][index]
                for name, table in tables.items()
                if table
                for index, good in enumerate(self._goods)
            }
            for agent in self._agents
        ]

    def series(self) -> dict[str, float]:
        """Return the day's total output of each good."""
        totals = (round(sum(made), 9) for made in zip(*self._made, strict=True))
        return dict(zip(self.series_names, totals, strict=False))

    def serialize(self) -> dict[str, Any]:
        """Return no state, since one day does not affect the next."""
        return {}

    @cached_property
    def _plans_alone(self) -> list[DayPlan]:
        """Each agent's best point on its own frontier."""
        plans = []
        for agent, (first, second) in zip(self._agents, self._yields, strict=True):
            kept = (
                agent.utility_function.demand(first, 0, second / first)
                if first and second
                else first
            )
            plans.append(DayPlan(kept / first if first else 0, kept))
        return plans

    @cached_property
    def _equilibrium(self) -> tuple[float, list[DayPlan]]:
        """The price that clears the market, and each agent's plan at that price."""
        low, high = _PRICE_BOUNDS
        for _ in range(_BISECTIONS):
            middle = math.sqrt(low * high)
            low, high = (
                (middle, high) if self._excess(self._plans_at(middle)) > 0 else (low, middle)
            )
        # Those who are indifferent at this price do some of each thing, so that the market clears.
        cheap, dear = self._plans_at(low), self._plans_at(high)
        short, over = self._excess(cheap), self._excess(dear)
        weight = min(max(short / (short - over), 0), 1) if short != over else 0
        mixed = [
            DayPlan(*(a + weight * (b - a) for a, b in zip(*pair, strict=True)))
            for pair in zip(cheap, dear, strict=True)
        ]
        return float(f"{low:.11g}"), mixed

    def _plans_at(self, price: float) -> list[DayPlan]:
        """Return the plans of agents who each make only the good that earns more at `price`."""
        plans = []
        for agent, (first, second) in zip(self._agents, self._yields, strict=True):
            share = float(price * first > second)
            made = first * share, second * (1 - share)
            plans.append(DayPlan(share, agent.utility_function.demand(*made, price)))
        return plans

    def _excess(self, plans: list[DayPlan]) -> float:
        """Return how much more of the first good is wanted than made."""
        pairs = zip(plans, self._yields, strict=True)
        return sum(plan.consumed - plan.share * first for plan, (first, _) in pairs)

    def _consume_and_produce(self, agent: Agent) -> None:
        """Replace what an agent had yesterday with what it makes today."""
        transfers = self._ledger.transfers
        for good, made in zip(self._goods, self._made[agent.id], strict=True):
            if held := agent.holding(good):
                transfers.append(Transfer(agent.id, None, good, held, "consumption"))
            if made:
                transfers.append(Transfer(None, agent.id, good, made, "production"))
            agent.carrying_inventory[good], agent.home_inventory[good] = 0, made
        agent.update_utility()

    def _trade(self, seller: Agent, buyer: Agent, units: float, price: float) -> None:
        self._ledger.trades.append(sell_units(seller, buyer, self._goods, units, price))
        for agent, partner in ((seller, buyer), (buyer, seller)):
            if (decision := agent.last_decision) and decision.partner_id is None:
                decision.action_type, decision.partner_id = "trade", partner.id

    def _describe_choice(self, agent: Agent, plan: DayPlan, price: float | None) -> str:
        """Return why an agent divided its day as it did."""
        (good, other), (first, second) = self._goods, self._yields[agent.id]
        if not (first and second):
            return f"It can make only {good if first else other}."
        cost = f"For each unit of {good} it gives up {format_amount(second / first, 4)} {other}."
        split = f"it spends {plan.share:.0%} of its day on {good}"
        if price is None:
            return f"{cost} Trade is closed, so it makes what it likes best: {split}."
        shown = format_amount(price, 4)
        if 0 < plan.share < 1:
            return f"{cost} The price is the same, so either good earns as much, and {split}."
        compared, made = ("more", good) if plan.share else ("less", other)
        return f"{cost} The price of {shown} is {compared} than that, so it makes only {made}."

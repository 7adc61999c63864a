"""The barter mechanism, in which all agents plan from the same state and then act in id order."""

from collections.abc import Mapping
from typing import Any

from vmt_sim.barter.catch import CatchCosts
from vmt_sim.barter.choice import TRADING_DISTANCE, make_agent_decision
from vmt_sim.barter.options import Situation
from vmt_sim.barter.quota import Quota
from vmt_sim.barter.trading import evaluate_trade, seller_and_tax, settle
from vmt_sim.scenario.changes import EconomySettings
from vmt_sim.scenario.model import Scenario
from vmt_sim.world.agent import Agent
from vmt_sim.world.decision import Decision, Reason
from vmt_sim.world.exchange import StepContext
from vmt_sim.world.grid import Cell, ResourceGrid
from vmt_sim.world.ledger import Ledger
from vmt_sim.world.population import swap_rules
from vmt_sim.world.sight import NeighborIndex

STEPS_APART_AFTER_PARTING = 10


class Barter:
    """The exchange mechanism in which agents forage, pair up and swap goods."""

    series_names: tuple[str, ...] = ()
    label_fields: tuple[str, ...] = ()
    faces: Mapping[str, str] = {"action: trade": "glad", "intent: seek_partner": "plain"}
    market_fields: Mapping[str, Any] = {"revenue_series": "tax_collected"}

    def __init__(
        self,
        scenario: Scenario,
        agents: list[Agent],
        grid: ResourceGrid,
        ledger: Ledger,
        max_sight: int,
    ) -> None:
        self._agents, self._grid, self._ledger = agents, grid, ledger
        self._neighbors = NeighborIndex(scenario.width, scenario.height, max_sight=max_sight)
        self._goods = scenario.goods
        self._own_sight_groups = {each.name for each in scenario.groups if each.sight is not None}
        self._settings: EconomySettings = scenario
        self._quota = Quota()
        self._catch_costs: CatchCosts | None = None
        self._plans: dict[int, Decision] = {}

    def apply_settings(self, settings: EconomySettings) -> None:
        rules, earlier, self._settings = swap_rules(settings), self._settings, settings
        for agent in self._agents:
            if rules != agent.swap_rules:
                agent.set_swap_rules(rules)
            if settings.sight != earlier.sight and agent.kind not in self._own_sight_groups:
                agent.sight = settings.sight

    def details(self) -> list[dict[str, float | str]]:
        """Return no per-agent market data, as barter has no bids or asks."""
        return []

    def series(self) -> dict[str, float]:
        """Return no market statistics, as barter has none."""
        return {}

    def serialize(self) -> dict[str, Any]:
        harvests = self._quota.last_harvest_step
        return {"last_catch": [list(entry) for entry in harvests.items()]} if harvests else {}

    def take_step(self, context: StepContext) -> None:
        agents, (step, rng, forage, trade) = self._agents, context
        by_id = {agent.id: agent for agent in agents}
        # A caller may have edited inventories since the last step.
        for agent in agents:
            agent.update_utility()
        if trade:
            self._neighbors.rebuild(agents)
        self._catch_costs = costs = CatchCosts.now(self._settings, self._grid)
        state = Situation(
            step, forage, trade, self._goods, self._grid, self._neighbors, by_id, costs
        )
        self._plans = {agent.id: make_agent_decision(agent, state, rng) for agent in agents}
        quota = self._settings.quota
        refusals = {} if quota is None else self._quota.refusals(quota, step, agents, self._plans)
        for agent in agents:
            agent.last_decision = plan = self._plans[agent.id]
            agent.waypoint = plan.target_position if plan.intent == "explore" else None
            # An action is already set if an earlier agent paired, parted or traded with this one.
            if plan.action_type != "idle":
                continue
            if plan.partner_id is not None:
                self._act_with_partner(agent, plan, by_id[plan.partner_id], step)
            elif plan.target_position is not None:
                self._walk_and_act(agent, plan, plan.target_position, refusals)

    def _walk_and_act(
        self, agent: Agent, plan: Decision, target: Cell, refusals: dict[int, Reason]
    ) -> None:
        """Move the agent toward `target`. On arrival, store what it carries or take the resource.

        `refusals` holds the reason, by agent id, for each harvest that the quota forbids.
        """
        x, y = target
        if agent.walk_toward(x, y):
            plan.action_type = "move"
        if agent.x != x or agent.y != y:
            return
        if plan.intent == "go_home":
            agent.store_load()
            plan.reason = "stored_load"
        elif plan.intent == "forage":
            if agent.id not in refusals and (resource := self._grid.take(x, y)):
                agent.carrying_inventory[resource.resource_type] += 1
                if self._catch_costs and resource.resource_type == self._goods[0]:
                    self._catch_costs.charge(agent, resource.resource_type, self._ledger)
                agent.update_utility()
                plan.action_type = "collect"
            else:
                plan.reason = refusals.get(agent.id, "lost_resource")

    def _act_with_partner(self, agent: Agent, plan: Decision, other: Agent, step: int) -> None:
        """Propose to `other`, walk toward it, trade with it, or end the partnership."""
        if agent.partner_id is None:
            self._propose_pairing(agent, plan, other)
        elif plan.target_position is not None:
            if agent.distance_to(other) > TRADING_DISTANCE:
                agent.walk_toward(other.x, other.y)
                plan.action_type = "move"
        elif plan.expected_utility > agent.utility and (bargain := evaluate_trade(agent, other)):
            self._ledger.trades.append(settle(agent, other, bargain))
            seller, tax = seller_and_tax(agent, other, bargain)
            self._ledger.record_tax(seller.id, self._goods[1], tax)
            plan.action_type = self._plans[other.id].action_type = "trade"
        else:
            self._end_partnership(agent, other, step)
            self._end_partnership(other, agent, step)

    def _propose_pairing(self, agent: Agent, plan: Decision, other: Agent) -> None:
        """Pair `agent` with `other`, if `other` is still free and a trade would help both."""
        # The other may have collected a unit earlier in this step, and no longer want the trade.
        bargain = evaluate_trade(other, agent) if other.partner_id is None else None
        if bargain is None:
            plan.reason = "offer_lapsed" if other.partner_id is None else "partner_taken"
            plan.target_position = None
            return
        agent.partner_id, other.partner_id = other.id, agent.id
        plan.action_type = "pair"
        other_plan = self._plans[other.id]
        mutual, other_plan.partner_id = other_plan.partner_id == agent.id, agent.id
        if other_plan.action_type == "collect":
            return
        other_plan.action_type = "pair"
        if not mutual:
            other_plan.intent, other_plan.reason = "seek_partner", "was_chosen"
            other_plan.target_position, other_plan.target_resource = agent.position, None
            other_plan.expected_utility = other.utility + bargain[2]

    def _end_partnership(self, agent: Agent, former: Agent, step: int) -> None:
        agent.partner_id = None
        agent.avoid_until = {other: end for other, end in agent.avoid_until.items() if end > step}
        agent.avoid_until[former.id] = step + STEPS_APART_AFTER_PARTING
        self._plans[agent.id].action_type = "unpair"

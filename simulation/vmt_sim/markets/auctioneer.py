"""A Walrasian auctioneer, who adjusts the price by tâtonnement and allows trade only at the end."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from vmt_sim.markets.marketplace import market_stalls, match_orders, sell_units, walk
from vmt_sim.scenario.changes import EconomySettings
from vmt_sim.scenario.model import Scenario
from vmt_sim.world.agent import Agent
from vmt_sim.world.decision import Decision, Intent
from vmt_sim.world.exchange import Exchange, StepContext
from vmt_sim.world.grid import Cell
from vmt_sim.world.ledger import Ledger
from vmt_sim.world.wording import format_amount

STEPS_BETWEEN_MARKETS = 20
"""The number of steps that agents forage before the market opens again."""

# The largest excess demand and the largest order that count as zero, as fractions of the total
# stock of the first good.
_CLEARING_TOLERANCE = 2e-4
_MIN_ORDER_SHARE = 1e-7
_MIN_LOG_PRICE_CHANGE = 1e-4
_MAX_LOG_PRICE_CHANGE = 0.5
_PRICE_BOUNDS = (1e-6, 1e6)


@dataclass(frozen=True)
class PriceCall:
    """A price that the auctioneer announced, and each agent's net demand at that price."""

    price: float
    orders: list[float]

    @cached_property
    def demand(self) -> float:
        return sum(order for order in self.orders if order > 0)

    @cached_property
    def supply(self) -> float:
        return -sum(order for order in self.orders if order < 0)


@dataclass(slots=True)
class Tatonnement:
    """The state of a search for the market-clearing price.

    `calls` holds the latest call with excess demand (key 1) and with excess supply (key −1).
    """

    step_size: float = 0.25
    direction: int = 0
    calls: dict[int, PriceCall] = field(default_factory=dict)

    def next_price(self, call: PriceCall, excess: float) -> float:
        """Return the next price to call. The step size grows until the price overshoots."""
        direction = 1 if excess > 0 else -1
        self.step_size *= 1.25 if direction != -self.direction else 0.5
        self.direction, self.calls[direction] = direction, call
        log_change = min(abs(excess) * self.step_size, _MAX_LOG_PRICE_CHANGE)
        price = call.price * math.exp(direction * log_change)
        if len(self.calls) == 2:
            low, high = self.calls[1].price, self.calls[-1].price
            if not low < price < high or abs(math.log(high / low)) < 0.02:
                return math.sqrt(low * high)
        return price

    @property
    def has_converged(self) -> bool:
        """Whether the too-low and too-high prices have met, as they do for perfect substitutes."""
        prices = [call.price for call in self.calls.values()]
        return len(prices) == 2 and abs(math.log(prices[0] / prices[1])) < _MIN_LOG_PRICE_CHANGE


class Auctioneer:
    """The exchange mechanism in which all agents trade at one market-clearing price.

    The market opens at the start, and after a gift, a new tax or a new binding price limit. In
    between, agents forage or rest.
    """

    series_names: tuple[str, ...] = ("called_price", "excess_demand")
    label_fields: tuple[str, ...] = ("buy", "sell", "called price")
    faces: Mapping[str, str] = {}
    market_fields: Mapping[str, Any] = {
        "called_price_attribute": "called price",
        "demand_attribute": "buy",
        "supply_attribute": "sell",
        "revenue_series": "tax_collected",
    }

    def __init__(
        self, scenario: Scenario, agents: list[Agent], ledger: Ledger, foraging: Exchange
    ) -> None:
        self._agents, self._ledger, self._foraging = agents, ledger, foraging
        self._goods, self._speed = scenario.goods, max(scenario.width, scenario.height) / 8 + 1
        self._stalls = market_stalls(len(agents), (scenario.width, scenario.height))
        if len(agents) == 2:
            self._stalls = [(scenario.width // 2 + dx, scenario.height // 2) for dx in (-1, 0)]
        self._price, self._call = 1.0, PriceCall(1.0, [])
        self._search: Tatonnement | None = Tatonnement()
        self._cleared_at = 0
        self._known_bundles: list[tuple[float, float]] = []
        self._settings: EconomySettings = scenario

    def apply_settings(self, settings: EconomySettings) -> None:
        if self._affects_price(settings) or (self._search and self._holdings_changed()):
            self._search = Tatonnement()
        self._settings = settings
        self._foraging.apply_settings(settings)

    def take_step(self, context: StepContext) -> None:
        forages = context.forage and self._settings.density > 0
        is_due = not forages or context.step > self._cleared_at + STEPS_BETWEEN_MARKETS
        if context.trade and is_due and self._search is None and self._holdings_changed():
            self._search = Tatonnement()
        self._call = PriceCall(self._price, [])
        if context.trade and self._search:
            self._call_price(context.step, self._search)
            return
        if self._search:
            # Closing trade interrupts a search, which starts afresh when trade opens.
            self._search = Tatonnement()
        if forages:
            self._foraging.take_step(context._replace(trade=False))
            return
        has_met = "The market has met, and nothing has changed since."
        reason = has_met if context.trade else "The market is closed."
        for agent in self._agents:
            _move_agent(agent, (agent.home_x, agent.home_y), "go_home", reason, self._speed)

    def details(self) -> list[dict[str, float | str]]:
        """Return the announced price and each agent's order at it, while the search goes on."""
        orders = self._call.orders if self._search else ()
        sides = [{"buy" if order > 0 else "sell": abs(order)} if order else {} for order in orders]
        return [{"called price": self._call.price, **each} for each in sides]

    def series(self) -> dict[str, float]:
        """Return the announced price and the excess demand, if one was announced in this step."""
        call = self._call
        excess = call.demand - call.supply
        return {"called_price": call.price, "excess_demand": excess} if call.orders else {}

    def serialize(self) -> dict[str, Any]:
        search = self._search
        state = search and [search.step_size, [call.price for call in search.calls.values()]]
        own = {"price": self._price, "cleared_at": self._cleared_at, "search": state}
        return own | self._foraging.serialize()

    def _affects_price(self, new: EconomySettings) -> bool:
        """Return whether `new` changes the tax, or a price limit that binds before or after."""
        old, calls = self._settings, self._search.calls.values() if self._search else ()
        prices = [self._price, *(call.price for call in calls)]
        floors = {each.price_floor or 0 for each in (old, new)}
        ceilings = {math.inf if s.price_ceiling is None else s.price_ceiling for s in (old, new)}
        return (
            (new.tax or 0) != (old.tax or 0)
            or (len(floors) > 1 and min(prices) <= max(floors))
            or (len(ceilings) > 1 and max(prices) >= min(ceilings))
        )

    def _holdings_of_each_agent(self) -> list[tuple[float, float]]:
        first, second = self._goods
        return [(agent.holding(first), agent.holding(second)) for agent in self._agents]

    def _holdings_changed(self) -> bool:
        """Return True if any agent's goods have changed since the last price was announced."""
        return self._holdings_of_each_agent() != self._known_bundles

    def _call_price(self, step: int, search: Tatonnement) -> None:
        """Announce one price and collect the orders, then clear the market or adjust the price."""
        self._known_bundles = bundles = self._holdings_of_each_agent()
        stock = sum(first for first, _ in bundles) or 1
        price = self._clamp_price(self._price)
        if search.has_converged:
            price = max(search.calls.values(), key=lambda c: min(c.demand, c.supply)).price
        min_order, holdings = _MIN_ORDER_SHARE * stock, zip(self._agents, bundles, strict=True)
        orders = (self._net_demand(agent, *bundle, price) for agent, bundle in holdings)
        self._call = call = PriceCall(price, [o if abs(o) > min_order else 0.0 for o in orders])
        excess = (call.demand - call.supply) / stock
        limit_binds = self._clamp_price(price * (2 if excess > 0 else 0.5)) == price
        if abs(excess) < _CLEARING_TOLERANCE or limit_binds or search.has_converged:
            opposite_call = search.calls[-1 if excess > 0 else 1] if search.has_converged else None
            self._clear_market(call, _ration_orders(call, opposite_call), min_order)
            self._search, self._price = None, price
            self._cleared_at, self._known_bundles = step, self._holdings_of_each_agent()
            return
        self._price = self._clamp_price(search.next_price(call, excess))
        side, move = ("Demand", "rises") if excess > 0 else ("Supply", "falls")
        units = format_amount(abs(excess) * stock, 3)
        imbalance = f"{side} is greater by {units}, so the price {move}."
        for agent, stall, order in zip(self._agents, self._stalls, call.orders, strict=True):
            reason = f"{_describe_order(price, order)}. {imbalance}"
            _move_agent(agent, stall, _intent(order), reason, self._speed)

    def _clamp_price(self, price: float) -> float:
        floor, ceiling = self._settings.price_floor, self._settings.price_ceiling
        price = max(min(max(price, _PRICE_BOUNDS[0]), _PRICE_BOUNDS[1]), floor or 0)
        return price if ceiling is None else min(price, ceiling)

    def _net_demand(self, agent: Agent, first: float, second: float, price: float) -> float:
        """Return how much of the first good an agent would buy at `price`; negative to sell.

        Under a subsidy both buying and selling can raise utility, and the agent picks the better.
        """
        preferences, net_price = agent.utility_function, price - (self._settings.tax or 0)
        buy = max(preferences.demand(first, second, price) - first, 0) if price > 0 else 0
        sell = max(first - preferences.demand(first, second, net_price), 0) if net_price > 0 else 0
        if buy and sell:
            buying_utility = preferences.value(first + buy, max(second - buy * price, 0))
            selling_utility = preferences.value(first - sell, second + sell * net_price)
            return buy if buying_utility >= selling_utility else -sell
        return buy - sell

    def _clear_market(self, call: PriceCall, filled: list[float], min_quantity: float) -> None:
        """Match sellers with buyers, and trade each agent's `filled` quantity at the last price."""
        rows = list(zip(self._agents, self._stalls, call.orders, filled, strict=True))
        partners: dict[int, int] = {}
        for seller, buyer, units in match_orders(self._agents, filled, min_quantity):
            self._execute_trade(seller, buyer, units, call.price)
            partners.setdefault(seller.id, buyer.id)
            partners.setdefault(buyer.id, seller.id)
        for agent, stall, order, units in rows:
            outcome = self._describe_outcome(call, order, units)
            reason = f"{_describe_order(call.price, order)}. {outcome}"
            decision = _move_agent(agent, stall, _intent(order), reason, math.inf)
            if agent.id in partners:
                decision.action_type, decision.partner_id = "trade", partners[agent.id]

    def _describe_outcome(self, call: PriceCall, order: float, units: float) -> str:
        """Return a sentence on how the market ended, and on any cut of `order` to `units`."""
        settings, short = self._settings, call.demand > call.supply
        limit = settings.price_ceiling if short else settings.price_floor
        is_even = math.isclose(call.demand, call.supply, rel_tol=0.01)
        if call.price == limit and not is_even:
            cause = "The ceiling leaves a shortage" if short else "The floor leaves a glut"
        elif not min(call.demand, call.supply):
            return "No price finds both a buyer and a seller."
        else:
            cause = f"{'The market clears' if is_even else 'Demand and supply cross'} at that price"
        if math.isclose(order, units, rel_tol=0.01):
            return f"{cause}."
        return f"{cause}, and it can {_intent(order)} only {format_amount(abs(units), 3)}."

    def _execute_trade(self, seller: Agent, buyer: Agent, units: float, price: float) -> None:
        units = min(units, seller.holding(self._goods[0]))
        tax = units * (self._settings.tax or 0)
        self._ledger.trades.append(sell_units(seller, buyer, self._goods, units, price, tax))
        self._ledger.record_tax(seller.id, self._goods[1], tax)


def _ration_orders(call: PriceCall, opposite_call: PriceCall | None) -> list[float]:
    """Return the orders, with the larger of demand and supply scaled down to equal the smaller.

    If demand jumps past supply between two close prices, `opposite_call` has the orders at the
    other price. The quantity that an agent orders at both prices is cut last.
    """
    sign = 1 if call.demand > call.supply else -1
    available = min(call.demand, call.supply)
    wanted = [max(sign * order, 0) for order in call.orders]
    firm = [0.0] * len(wanted)
    if opposite_call is not None:
        firm = [min(max(sign * o, 0), w) for o, w in zip(opposite_call.orders, wanted, strict=True)]
    if sum(firm) > available:
        wanted, firm = firm, [0.0] * len(wanted)
    share = (available - sum(firm)) / (sum(wanted) - sum(firm) or 1)
    return [
        sign * (sure + share * (whole - sure)) if sign * order > 0 else order
        for order, whole, sure in zip(call.orders, wanted, firm, strict=True)
    ]


def _move_agent(agent: Agent, cell: Cell, intent: Intent, reason: str, speed: float) -> Decision:
    agent.update_utility()
    return walk(agent, cell, intent, reason, speed)


def _intent(order: float) -> Intent:
    """Return "buy", "sell" or "rest" for a positive, negative or zero order."""
    return "buy" if order > 0 else "sell" if order else "rest"


def _describe_order(price: float, order: float) -> str:
    """Return text such as "At a price of 2 it would buy 3". A negative `order` is a sale."""
    wish = f"{_intent(order)} {format_amount(abs(order), 3)}" if order else "neither buy nor sell"
    return f"At a price of {format_amount(price, 4)} it would {wish}"

"""The auctioneer, who calls prices until the market clears, and lets nobody trade before."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from vmt_sim.economics.matching import matched
from vmt_sim.markets.marketplace import MARKET_X, lattice, walk
from vmt_sim.scenario.changes import Settings
from vmt_sim.scenario.model import Scenario
from vmt_sim.world.agent import Agent
from vmt_sim.world.decision import Decision, Intent, Sentence
from vmt_sim.world.exchange import Exchange, Turn
from vmt_sim.world.grid import cells_between
from vmt_sim.world.ledger import Ledger, Trade
from vmt_sim.world.wording import figure

FORAGING_STEPS = 20
"""Where there is foraging, the market meets again after so many steps of it."""

# As shares of the whole stock of the first good: the largest excess demand that counts as none,
# and the largest order that counts as none.
_CLEARED = 2e-4
_DUST = 1e-7
_LEAST_MOVE = 1e-4
_LARGEST_MOVE = 0.5
_PRICES = (1e-6, 1e6)


@dataclass(frozen=True)
class PriceCall:
    """A price, and how much of the first good each agent would buy at it; below zero, sell."""

    price: float
    orders: list[float]

    @cached_property
    def demand(self) -> float:
        return sum(order for order in self.orders if order > 0)

    @cached_property
    def supply(self) -> float:
        return -sum(order for order in self.orders if order < 0)


@dataclass(slots=True)
class PriceSearch:
    """The latest calls that were too low (at 1) and too high (at −1), and how boldly to move on."""

    boldness: float = 0.25
    direction: int = 0
    calls: dict[int, PriceCall] = field(default_factory=dict)

    def next_price(self, call: PriceCall, excess: float) -> float:
        """Move by the excess demand: more boldly each time, and less so after overshooting."""
        direction = 1 if excess > 0 else -1
        self.boldness *= 1.25 if direction != -self.direction else 0.5
        self.direction, self.calls[direction] = direction, call
        price = call.price * math.exp(direction * min(abs(excess) * self.boldness, _LARGEST_MOVE))
        if len(self.calls) == 2:
            low, high = self.calls[1].price, self.calls[-1].price
            if not low < price < high or abs(math.log(high / low)) < 0.02:
                return math.sqrt(low * high)
        return price

    @property
    def is_narrow(self) -> bool:
        """Whether demand jumps past supply at one price, as it does for perfect substitutes."""
        prices = [call.price for call in self.calls.values()]
        return len(prices) == 2 and abs(math.log(prices[0] / prices[1])) < _LEAST_MOVE


class Auctioneer:
    """The market meets at the start, and after a gift, a new tax or a new limit that binds.

    In between, agents forage or rest.
    """

    series_names: tuple[str, ...] = ("called_price", "excess_demand")
    calls: tuple[str, ...] = ("buy", "sell", "called price")

    def __init__(
        self, scenario: Scenario, agents: list[Agent], ledger: Ledger, foraging: Exchange
    ) -> None:
        self._agents, self._ledger, self._foraging = agents, ledger, foraging
        self._goods, self._pace = scenario.goods, max(scenario.width, scenario.height) / 8 + 1
        columns = cells_between(MARKET_X, scenario.width)
        self._stalls = lattice(len(agents), columns, scenario.height)
        if len(agents) == 2:
            self._stalls = [(scenario.width // 2 + dx, scenario.height // 2) for dx in (-1, 0)]
        self._price, self._call = 1.0, PriceCall(1.0, [])
        self._search: PriceSearch | None = PriceSearch()
        self._cleared_at = 0
        self._cleared_with: list[tuple[float, float]] = []
        self._settings: Settings = scenario

    def obey(self, settings: Settings) -> None:
        if self._moves_price(settings) or (self._search and self._bundles() != self._cleared_with):
            self._search = PriceSearch()
        self._settings = settings
        self._foraging.obey(settings)

    def take_step(self, turn: Turn) -> None:
        forages = turn.forage and self._settings.density > 0
        is_due = not forages or turn.step > self._cleared_at + FORAGING_STEPS
        if turn.trade and is_due and self._search is None and self._bundles() != self._cleared_with:
            self._search = PriceSearch()
        self._call = PriceCall(self._price, [])
        if turn.trade and self._search:
            self._hold_call(turn.step, self._search)
            return
        if self._search:
            # Closing trade interrupts a search, which starts afresh when trade opens.
            self._search = PriceSearch()
        if forages:
            self._foraging.take_step(turn._replace(trade=False))
            return
        has_met = "The market has met, and nothing has changed since."
        why = Sentence(has_met if turn.trade else "The market is closed.")
        for agent in self._agents:
            home = agent.home_x, agent.home_y
            self._go(agent, home, "go_home", why)

    def details(self) -> list[dict[str, float | str]]:
        orders = self._call.orders if self._search else ()
        said = [{"buy" if order > 0 else "sell": abs(order)} if order else {} for order in orders]
        return [{"called price": self._call.price, **each} for each in said]

    def series(self) -> dict[str, float]:
        """Only for the steps in which a price is called."""
        call = self._call
        excess = call.demand - call.supply
        return {"called_price": call.price, "excess_demand": excess} if call.orders else {}

    def serialize(self) -> dict[str, Any]:
        search = self._search
        state = search and [search.boldness, [call.price for call in search.calls.values()]]
        return {"price": self._price, "cleared_at": self._cleared_at, "search": state}

    def _moves_price(self, new: Settings) -> bool:
        """Whether new settings change the tax, or a price limit that binds before or after."""
        old, calls = self._settings, self._search.calls.values() if self._search else ()
        prices = [self._price, *(call.price for call in calls)]
        floors = {each.price_floor or 0 for each in (old, new)}
        ceilings = {math.inf if s.price_ceiling is None else s.price_ceiling for s in (old, new)}
        return (
            (new.tax or 0) != (old.tax or 0)
            or (len(floors) > 1 and min(prices) <= max(floors))
            or (len(ceilings) > 1 and max(prices) >= min(ceilings))
        )

    def _bundles(self) -> list[tuple[float, float]]:
        first, second = self._goods
        return [(agent.holding(first), agent.holding(second)) for agent in self._agents]

    def _hold_call(self, step: int, search: PriceSearch) -> None:
        self._cleared_with = bundles = self._bundles()
        stock = sum(first for first, _ in bundles) or 1
        price = self._within_limits(self._price)
        if search.is_narrow:
            price = max(search.calls.values(), key=lambda c: min(c.demand, c.supply)).price
        orders = (
            self._order(a, *held, price) for a, held in zip(self._agents, bundles, strict=True)
        )
        self._call = call = PriceCall(price, [o if abs(o) > _DUST * stock else 0.0 for o in orders])
        excess = (call.demand - call.supply) / stock
        is_held = self._within_limits(price * (2 if excess > 0 else 0.5)) == price
        if abs(excess) < _CLEARED or is_held or search.is_narrow:
            beyond = search.calls[-1 if excess > 0 else 1] if search.is_narrow else None
            self._clear(call, _rationed(call, beyond), _DUST * stock)
            self._search, self._price = None, price
            self._cleared_at, self._cleared_with = step, self._bundles()
            return
        self._price = self._within_limits(search.next_price(call, excess))
        side, move = ("Demand", "rises") if excess > 0 else ("Supply", "falls")
        gap = f"{side} is greater by {figure(abs(excess) * stock, 3)}, so the price {move}."
        for agent, stall, order in zip(self._agents, self._stalls, call.orders, strict=True):
            self._go(agent, stall, _intent(order), Sentence(f"{_wish(price, order)}. {gap}"))

    def _within_limits(self, price: float) -> float:
        floor, ceiling = self._settings.price_floor, self._settings.price_ceiling
        price = max(min(max(price, _PRICES[0]), _PRICES[1]), floor or 0)
        return price if ceiling is None else min(price, ceiling)

    def _order(self, agent: Agent, first: float, second: float, price: float) -> float:
        """With a subsidy both buying and selling may pay, and it does whichever pays more."""
        taste, net = agent.utility_function, price - (self._settings.tax or 0)
        buy = max(taste.demand(first, second, price) - first, 0) if price > 0 else 0
        sell = max(first - taste.demand(first, second, net), 0) if net > 0 else 0
        if buy and sell:
            bought = taste.value(first + buy, max(second - buy * price, 0))
            return buy if bought >= taste.value(first - sell, second + sell * net) else -sell
        return buy - sell

    def _clear(self, call: PriceCall, filled: list[float], dust: float) -> None:
        rows = list(zip(self._agents, self._stalls, call.orders, filled, strict=True))
        sellers = [(agent, -units) for agent, _, _, units in rows if units < 0]
        buyers = [(agent, units) for agent, _, _, units in rows if units > 0]
        partners: dict[int, int] = {}
        for seller, buyer, units in matched(sellers, buyers, dust):
            self._settle(seller, buyer, units, call.price)
            partners.setdefault(seller.id, buyer.id)
            partners.setdefault(buyer.id, seller.id)
        for agent, stall, order, units in rows:
            why = Sentence(f"{_wish(call.price, order)}. {self._outcome(call, order, units)}")
            decision = self._go(agent, stall, _intent(order), why, math.inf)
            if agent.id in partners:
                decision.action_type, decision.partner_id = "trade", partners[agent.id]

    def _outcome(self, call: PriceCall, order: float, units: float) -> str:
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
        return f"{cause}, and it can {_intent(order)} only {figure(abs(units), 3)}."

    def _settle(self, seller: Agent, buyer: Agent, units: float, price: float) -> None:
        (first, second), pair = self._goods, sorted((seller, buyer), key=lambda agent: agent.id)
        before = [agent.utility for agent in pair]
        units = min(units, seller.holding(first))
        paid, tax = min(units * price, buyer.holding(second)), units * (self._settings.tax or 0)
        seller.swap(first, units, second, paid - tax)
        buyer.swap(second, paid, first, units)
        gave = [(first, units) if agent is seller else (second, paid) for agent in pair]
        self._ledger.trades.append(
            Trade(
                *(pair[0].id, pair[1].id, gave[0][0], gave[1][0], gave[0][1], gave[1][1]),
                *(before[0], pair[0].utility, before[1], pair[1].utility),
            )
        )
        self._ledger.enter_tax(seller.id, second, tax)

    def _go(
        self, agent: Agent, cell: tuple[int, int], intent: Intent, why: Sentence, pace: float = 0
    ) -> Decision:
        agent.take_stock()
        agent.last_decision = decision = walk(agent, cell, intent, why, pace or self._pace)
        return decision


def _rationed(call: PriceCall, beyond: PriceCall | None) -> list[float]:
    """Cut the long side's orders in proportion, until they equal the short side's.

    Where demand jumps past supply, `beyond` is the call on the other side of the jump. What an
    agent would order at that price too is cut last.
    """
    sign = 1 if call.demand > call.supply else -1
    available = min(call.demand, call.supply)
    wanted = [max(sign * order, 0) for order in call.orders]
    firm = [0.0] * len(wanted)
    if beyond is not None:
        firm = [min(max(sign * o, 0), w) for o, w in zip(beyond.orders, wanted, strict=True)]
    if sum(firm) > available:
        wanted, firm = firm, [0.0] * len(wanted)
    share = (available - sum(firm)) / (sum(wanted) - sum(firm) or 1)
    return [
        sign * (sure + share * (whole - sure)) if sign * order > 0 else order
        for order, whole, sure in zip(call.orders, wanted, firm, strict=True)
    ]


def _intent(order: float) -> Intent:
    return "buy" if order > 0 else "sell" if order else "rest"


def _wish(price: float, order: float) -> str:
    wish = f"{_intent(order)} {figure(abs(order), 3)}" if order else "neither buy nor sell"
    return f"At a price of {figure(price, 4)} it would {wish}"

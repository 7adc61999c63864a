"""A monopoly: the sellers are one firm, which posts a price each day and searches for the best."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from vmt_sim.markets.rules import MarketRules, queue_of_units, queued_ids
from vmt_sim.markets.traders import BestQuotes, Match, Trader, free_price, round_money, round_quote
from vmt_sim.world.random_draws import RandomSource


class Monopolist:
    """A firm that knows its costs, and learns demand from the prices that it tries.

    Buyers who refuse a price bid what they would pay, so a day's trial shows all of demand below
    its price. The firm tries at most three prices, each higher than the last.
    """

    def __init__(self, traders: Sequence[Trader], best_quotes: BestQuotes) -> None:
        self._traders, self._best_quotes = traders, best_quotes
        self._values: list[float] = []
        self._offers: list[float] = []
        """The most that each unit's buyer would hand over, in ascending order."""
        self._costs: list[float] = []
        self._trials: list[float] = []
        """The prices tried since the buyers' values last changed, including any tax on buyers."""
        self._queues: list[list[Trader]] | None = None
        self.price, self.is_trial = 0.0, True

    def apply_rules(self, rules: MarketRules) -> None:
        earlier = self._offers, self._costs, self.price
        if rules.values != self._values:
            self._values, self._trials = rules.values, []
        self._rules = rules
        self._offers = [round_money(value - rules.buyers_tax) for value in reversed(rules.values)]
        self._costs = [round_money(cost + rules.sellers_tax) for cost in rules.costs]
        self._total_costs = [0, *accumulate(self._costs)]
        self.price, self.is_trial = self._choose_price()
        if (self._offers, self._costs, self.price) != earlier:
            self.pause()

    def take_turns(self, rng: RandomSource, steps_left: int) -> Iterator[Match]:
        rules, price = self._rules, self.price
        if self._queues is None:
            # Buyers come in random order, and the cheapest units are sold first.
            self._queues = [
                queue_of_units(self._traders, rules, price, (price, rng), buyers=True),
                queue_of_units(self._traders, rules, price, None, buyers=False),
            ]
        buyers, sellers = self._queues
        for _ in range(math.ceil(min(len(buyers), len(sellers)) / steps_left)):
            yield Match(buyers.pop(), seller := sellers.pop(), price, seller)
        for trader in filter(rules.can_trade, self._traders):
            if trader.is_buyer:
                self._best_quotes.announce(trader, min(rules.break_even_price(trader), price))
            elif rules.break_even_price(trader) <= price:
                self._best_quotes.announce(trader, price)
        if steps_left == 1 and self.is_trial:
            self._trials.append(price + rules.buyers_tax)

    def pause(self) -> None:
        self._queues = None

    def serialize(self) -> dict[str, Any]:
        return {"monopoly": [self.price, [*self._trials], queued_ids(self._queues)]}

    def _choose_price(self) -> tuple[float, bool]:
        """Return today's price, and whether it is a trial and not the best price known."""
        top = self._allowed(self._rules.high)
        if not self._trials:
            return self._allowed(round_quote(free_price(self._offers, self._costs))), True
        tried = round_money(max(self._trials) - self._rules.buyers_tax)
        known = [min(offer, tried) for offer in self._offers]
        best = max(map(self._allowed, known), key=lambda price: self._profit(price, known))
        # For all that the firm knows, those who paid its highest price would pay much more.
        hoped = [top if offer >= tried else offer for offer in known]
        if tried >= top or self._profit(top, hoped)[0] <= self._profit(best, known)[0]:
            return best, False
        halfway = self._allowed(round_quote((tried + top) / 2))
        return (halfway if len(self._trials) == 1 and halfway > tried else top), True

    def _allowed(self, price: float) -> float:
        return min(max(price, self._rules.floor), self._rules.ceiling)

    def _profit(self, price: float, offers: list[float]) -> tuple[float, int]:
        """Return the profit at a price, and the units sold, which decide between equal profits."""
        units = min(len(offers) - bisect_left(offers, price), bisect_right(self._costs, price))
        return round_money(units * price - self._total_costs[units]), units

"""Zero-intelligence traders, who quote at random (Gode and Sunder, 1993)."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from vmt_sim.markets.rules import MarketRules
from vmt_sim.markets.traders import BestQuotes, Match, Trader
from vmt_sim.world.random_draws import RandomSource


class RandomQuotes:
    """Each trader quotes once a step, and trades if it meets the other side's standing quote."""

    def __init__(self, traders: Sequence[Trader], best_quotes: BestQuotes) -> None:
        self._traders, self._best_quotes = traders, best_quotes
        self._book: dict[bool, tuple[float, Trader]] = {}
        """The best standing bid (under True) and ask (under False), and who made each."""

    def apply_rules(self, rules: MarketRules) -> None:
        self._rules = rules
        for side, (price, trader) in list(self._book.items()):
            lowest, highest = rules.quote_range(trader)
            if not lowest <= price <= highest:
                del self._book[side]

    def take_turns(self, rng: RandomSource, steps_left: int) -> Iterator[Match]:
        book = self._book
        for trader in sorted(self._traders, key=lambda _: rng.random()):
            if not self._rules.can_trade(trader):
                continue
            self._best_quotes.announce(trader, price := self._draw_quote(trader, rng))
            side, sign = trader.is_buyer, trader.sign
            own, opposite = book.get(side), book.get(not side)
            if opposite and sign * price >= sign * opposite[0]:
                standing, maker = opposite
                book.clear()
                yield Match(*((trader, maker) if side else (maker, trader)), standing, maker)
            elif own is None or sign * price > sign * own[0]:
                book[side] = price, trader
        for price, trader in book.values():
            trader.quote = price

    def pause(self) -> None:
        self._book = {}

    def serialize(self) -> dict[str, Any]:
        return {"book": {trader.kind: [price, trader.id] for price, trader in self._book.values()}}

    def _draw_quote(self, trader: Trader, rng: RandomSource) -> float:
        rules = self._rules
        lowest, highest = rules.quote_range(trader)
        low, high = (min(max(price, lowest), highest) for price in (rules.low, rules.high))
        decimals = 2 - math.floor(math.log10(rules.high - rules.low))
        return min(max(round(low + rng.random() * (high - low), decimals), lowest), highest)

"""Learning traders, who all follow the going price that the market's quotes and trades reveal.

As with Cliff and Bruten's ZIP traders, a bid that nobody takes shows that the price is higher, and
an ask that it is lower. As in laboratory markets, those with the most to gain trade first.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from vmt_sim.markets.rules import MarketRules, queue_of_units, queued_ids
from vmt_sim.markets.traders import BestQuotes, Match, Trader, round_quote
from vmt_sim.world.random_draws import RandomSource

FIRST_DOUBT = 0.3
"""How far from the going price, as a share of it, traders quote and accept on the first day."""
LEAST_DOUBT = 0.01
"""The doubt falls to a third each day, until it is this."""
DAILY_DRIFT = 0.015
"""The most by which the going price moves overnight, toward the middle of its known range."""


class LearningTraders:
    """The keenest buyer and seller haggle around the going price, while the others wait."""

    def __init__(self, traders: Sequence[Trader], best_quotes: BestQuotes) -> None:
        self._traders, self._best_quotes = traders, best_quotes
        self._going_price, self._doubt = math.nan, FIRST_DOUBT
        self._known_range: list[float | None] = [None, None]
        """The lowest and the highest that the price can be, as last offers have shown."""
        self._curves: object = None
        self._price_limits: object = None
        self._queues: list[list[Trader]] | None = None
        """The buyers' and the sellers' units that are left today."""
        self._failures = 0
        """The rounds that the first buyer and seller in line have played without agreeing."""

    def apply_rules(self, rules: MarketRules) -> None:
        curves = rules.values, rules.costs, rules.buyers_tax, rules.sellers_tax
        if curves != self._curves:
            self._known_range = [None, None]
        if curves != self._curves or (rules.floor, rules.ceiling) != self._price_limits:
            self._queues = None
        self._rules, self._curves, self._price_limits = rules, curves, (rules.floor, rules.ceiling)

    def take_turns(self, rng: RandomSource, steps_left: int) -> Iterator[Match]:
        rules = self._rules
        if math.isnan(self._going_price):
            self._going_price = rules.low + (rules.high - rules.low) * (0.3 + 0.4 * rng.random())
        self._move_price_into(rules.floor, rules.ceiling)
        if self._queues is None:
            self._queues = [self._line_up(rng, buyers=side) for side in (True, False)]
        # Trades are spread over the day, and its last step lasts until no more can be made.
        rounds = math.ceil(sum(trader.units_left for trader in self._traders) / 2 / steps_left)
        while (rounds or steps_left == 1) and not self._is_stalemate():
            rounds = max(rounds - 1, 0)
            if match := self._haggle(rng):
                yield match
        if rules.has_world and self._is_stalemate():
            yield from self._trade_with_world(steps_left)
        self._post_waiting_quotes(rng)
        if steps_left == 1:
            self._end_day()

    def pause(self) -> None:
        self._queues, self._failures = None, 0

    def serialize(self) -> dict[str, Any]:
        price = None if math.isnan(self._going_price) else self._going_price
        beliefs = [price, self._doubt, *self._known_range]
        return {"learning": [*beliefs, self._failures, queued_ids(self._queues)]}

    def _line_up(self, rng: RandomSource, *, buyers: bool) -> list[Trader]:
        """Queue one side. If a limit holds the price, nobody can outbid another: luck decides."""
        rules = self._rules
        worst, limit = (rules.floor, rules.ceiling) if buyers else (rules.ceiling, rules.floor)
        luck = (limit, rng) if self._going_price == limit else None
        return queue_of_units(self._traders, rules, worst, luck, buyers=buyers)

    @property
    def _keenest(self) -> list[Trader]:
        """The first buyer and the first seller in the queues, if there are such."""
        return [queue[-1] for queue in self._queues or () if queue]

    def _last_offer(self, trader: Trader) -> float:
        """Return the highest bid or the lowest ask that a trader can make."""
        return self._rules.quote_range(trader)[trader.is_buyer]

    def _quote(self, trader: Trader, concession: float) -> float:
        """Return a quote that concedes a share of the going price, or demands one if negative."""
        going, (lowest, highest) = self._going_price, self._rules.quote_range(trader)
        scale = max(going, self._rules.high * 1e-4)
        price = round_quote(going + trader.sign * concession * scale) if concession else going
        return min(max(price, lowest), highest)

    def _margin(self) -> float:
        """Return the doubt about the price. There is none while a limit holds the price."""
        return 0 if self._going_price in (self._rules.floor, self._rules.ceiling) else self._doubt

    def _concession(self) -> float:
        """Return the share of the going price that a haggler concedes. It doubles each round."""
        return self._doubt * 2.0**self._failures if self._failures else self._margin()

    def _is_stalemate(self) -> bool:
        """Return whether no more trades can be made, as the first in line have conceded in full."""
        keenest, concession = self._keenest, self._concession() / 2
        offers = [self._last_offer(trader) for trader in keenest]
        can_agree = len(offers) == 2 and offers[0] >= offers[1]
        has_conceded = self._failures and offers == [self._quote(t, concession) for t in keenest]
        return not keenest or (bool(has_conceded) and not can_agree)

    def _haggle(self, rng: RandomSource) -> Match | None:
        """Play one round between the first buyer and seller in line. Return any trade agreed."""
        keenest, concession = self._keenest, self._concession()
        maker = keenest[int(rng.random() * len(keenest))]
        taker = keenest[0] if maker is keenest[-1] else keenest[-1]
        opening = -self._margin() * rng.random()
        price = self._quote(maker, concession / 2 if self._failures else opening)
        self._best_quotes.announce(maker, price)
        if taker is maker or taker.sign * (self._quote(taker, concession) - price) < 0:
            self._failures += 1
            return None
        for trader in keenest:
            # A trader who is needed for the day's trades has held out for its last offer.
            if self._quote(trader, self._doubt) == self._last_offer(trader):
                self._note_bound(self._last_offer(trader), is_upper=trader.is_buyer)
        self._move_price_into(price / (1 + self._doubt), price / (1 - self._doubt))
        self._failures = 0
        buyer, seller = (queue.pop() for queue in self._queues or ())
        return Match(buyer, seller, price, maker)

    def _trade_with_world(self, steps_left: int) -> Iterator[Match]:
        """Import for the buyers, and export for the sellers, who found no partner at home."""
        prices = self._rules.ceiling, self._rules.floor
        for queue, price in zip(self._queues or (), prices, strict=True):
            for _ in range(math.ceil(len(queue) / steps_left)):
                if self._last_offer(trader := queue[-1]) == price:
                    queue.pop()
                    self._going_price = price
                    buyer, seller = (trader, None) if trader.is_buyer else (None, trader)
                    yield Match(buyer, seller, price, None)

    def _post_waiting_quotes(self, rng: RandomSource) -> None:
        """Give a quote to all who have not traded, and learn from last offers that nobody took."""
        unanswered = self._keenest if self._is_stalemate() else []
        for trader in unanswered:
            offer = self._last_offer(trader)
            self._move_price_into(*((offer, math.inf) if trader.is_buyer else (0, offer)))
            self._note_bound(offer, is_upper=not trader.is_buyer)
        margin = self._margin()
        for trader in self._traders:
            demanded = margin * (1 + rng.random())
            if trader in unanswered:
                self._best_quotes.announce(trader, self._last_offer(trader))
            elif self._rules.can_trade(trader):
                self._best_quotes.announce(trader, self._quote(trader, -demanded))

    def _note_bound(self, price: float, *, is_upper: bool) -> None:
        """Record that the market-clearing price is at most `price` if `is_upper`, or at least it.

        An offer at the ceiling or the floor is ignored, since the law set it and not the market.
        """
        if price in (self._rules.floor, self._rules.ceiling):
            return
        known, tighter = self._known_range, min if is_upper else max
        own, other = known[is_upper], known[not is_upper]
        known[is_upper] = price if own is None else tighter(own, price)
        # An offer on the far side of the other bound shows that bound to be out of date.
        if other is not None and tighter(price, other) != other:
            known[not is_upper] = None

    def _end_day(self) -> None:
        """Grow surer of the price, and edge it toward the middle of its known range."""
        going, (lowest, highest) = self._going_price, self._known_range
        is_held = self._margin() == 0
        self._doubt = max(self._doubt / 3, LEAST_DOUBT)
        if lowest is not None and highest is not None and not is_held:
            step = going * DAILY_DRIFT
            self._going_price = min(max((lowest + highest) / 2, going - step), going + step)
        if not is_held:
            self._move_price_into(lowest or 0, math.inf if highest is None else highest)

    def _move_price_into(self, lowest: float, highest: float) -> None:
        """Move the going price into a range that the market has shown it to lie in."""
        price = min(max(self._going_price, lowest), highest)
        self._going_price = min(max(price, self._rules.floor), self._rules.ceiling)

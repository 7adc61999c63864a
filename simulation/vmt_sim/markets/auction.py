"""The double auction: bids and asks for one unit each, day after day."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from vmt_sim.markets import auction_reasons
from vmt_sim.markets.auction_reasons import MarketToday
from vmt_sim.markets.marketplace import meeting_places, walk
from vmt_sim.markets.traders import Deal, Pricing, Trader, rounded
from vmt_sim.scenario.changes import Settings
from vmt_sim.scenario.model import Auction, Scenario
from vmt_sim.world.chance import RandomSource, shuffled
from vmt_sim.world.decision import Decision, Intent
from vmt_sim.world.exchange import Turn
from vmt_sim.world.ledger import Ledger, Trade, Transfer


class Quote(NamedTuple):
    price: float
    trader_id: int


class DoubleAuction:
    """In the first step of a day the traders come to market. In each other, they quote."""

    series_names: tuple[str, ...] = (
        "units_sold",
        "buyers_price",
        "buyers_surplus",
        "sellers_surplus",
        "tax_revenue",
        "deadweight_loss",
    )
    calls: tuple[str, ...] = ("status: priced out", "status: left out", "bid", "ask")

    def __init__(
        self, scenario: Scenario, auction: Auction, traders: list[Trader], ledger: Ledger
    ) -> None:
        self._auction, self._traders, self._ledger = auction, traders, ledger
        self._good, self._money = scenario.goods
        self._size = scenario.width, scenario.height
        self._book: dict[str, Quote] = {}
        """The best standing quote of the buyers, and that of the sellers."""
        self._best_today: dict[str, float] = {}
        self._last_day: dict[str, float] = {}
        self._is_open = self._is_closing = False
        self.obey(scenario)

    def obey(self, settings: Settings) -> None:
        """One that has traded today keeps its value or cost until tomorrow."""
        self._settings = settings
        for trader in self._traders:
            if trader.deal is None:
                trader.reprice(settings)
        pricing = Pricing.of(self._auction.traders, settings, self._traders)
        for kind, quote in list(self._book.items()):
            least, most = pricing.allowed(self._traders[quote.trader_id])
            if not least <= quote.price <= most:
                del self._book[kind]
        self._pricing = pricing
        self._fill_purses()

    def take_step(self, turn: Turn) -> None:
        hour = (turn.step - 1) % self._auction.day
        self._is_open, self._is_closing = turn.trade, hour == self._auction.day - 1
        if hour == 0:
            self._begin_day()
        for trader in self._traders:
            trader.quote = None
        if hour and turn.trade:
            self._call_quotes(turn.step, turn.rng)
        else:
            self._book = {}
        today = MarketToday(self._pricing, self._best_today, self._sides_left(), self._is_closing)
        for trader in self._traders:
            if trader.deal is None or trader.deal.step < turn.step:
                trader.last_decision = self._walk(trader, today, arriving=hour == 0)
        if self._is_closing:
            self._last_day = self._measure_day()

    def details(self) -> list[dict[str, float | str]]:
        return [dict(self._details_of(trader)) for trader in self._traders]

    def series(self) -> dict[str, float]:
        """Those of the latest whole day."""
        return self._last_day

    def serialize(self) -> dict[str, Any]:
        return {"book": {kind: list(quote) for kind, quote in self._book.items()}}

    def _begin_day(self) -> None:
        """Buyers use up what they bought, and sellers replace what they sold."""
        self._best_today = {}
        for trader in self._traders:
            held, trader.deal, trader.quotes_today = trader.carrying_inventory, None, 0
            if trader.buys and held[self._good]:
                self._ledger.transfers.append(
                    Transfer(trader.id, None, self._good, 1, "consumption")
                )
            elif not trader.buys and not held[self._good]:
                self._ledger.transfers.append(
                    Transfer(None, trader.id, self._good, 1, "production")
                )
            held[self._good] = 0 if trader.buys else 1
        self.obey(self._settings)

    def _fill_purses(self) -> None:
        """So that no buyer that is still in the market ever lacks the money for its bid."""
        purse = math.ceil(self._pricing.high)
        for trader in self._traders:
            lacks = rounded(purse - trader.carrying_inventory[self._money])
            if trader.buys and trader.deal is None and lacks > 0:
                trader.carrying_inventory[self._money] = purse
                self._ledger.transfers.append(
                    Transfer(None, trader.id, self._money, lacks, "income")
                )

    def _call_quotes(self, step: int, rng: RandomSource) -> None:
        book, pairs = self._book, 0
        for trader in shuffled(rng, self._traders):
            if trader.deal or (price := self._pricing.quote(trader, rng)) is None:
                continue
            keener, trader.quote = max if trader.buys else min, price
            self._best_today[trader.kind] = keener(price, self._best_today.get(trader.kind, price))
            own, other = book.get(trader.kind), book.get("sellers" if trader.buys else "buyers")
            if other and keener(price, other.price) == price:
                self._settle(step, trader, self._traders[other.trader_id], other.price, pairs)
                book.clear()
                pairs += 1
            elif own is None or keener(price, own.price) != own.price:
                book[trader.kind] = Quote(price, trader.id)
        for quote in book.values():
            self._traders[quote.trader_id].quote = quote.price

    def _settle(self, step: int, taker: Trader, maker: Trader, price: float, number: int) -> None:
        """The `maker` is the one whose quote stood."""
        buyer, seller = pair = (taker, maker) if taker.buys else (maker, taker)
        tax, utilities = self._pricing.tax, []
        for trader, other, cell in zip(
            pair, pair[::-1], meeting_places(number, self._size), strict=True
        ):
            paid = price if trader.buys else tax - price
            surplus = rounded((trader.worth if trader.buys else -trader.worth) - paid)
            held = trader.carrying_inventory
            held[self._good] += 1 if trader.buys else -1
            held[self._money] = rounded(held[self._money] - paid)
            utilities += [trader.utility, rounded(trader.utility + surplus)]
            trader.utility, trader.quote = utilities[-1], None
            trader.deal = deal = Deal(step, price, tax, surplus, at_own_quote=trader is maker)
            trader.x, trader.y = cell
            why = auction_reasons.for_deal(trader, deal)
            trader.last_decision = Decision(
                _intent(trader), why, trader.utility, partner_id=other.id, action_type="trade"
            )
            self._pricing.learn(trader, price)
        goods = self._money, self._good
        self._ledger.trades.append(Trade(buyer.id, seller.id, *goods, price, 1, *utilities))
        self._ledger.enter_tax(seller.id, self._money, tax)

    def _walk(self, trader: Trader, today: MarketToday, *, arriving: bool) -> Decision:
        """Move a trader that made no deal in this step to its stall, or else home."""
        if self._is_open and trader.deal is None:
            why = auction_reasons.for_arriving(trader) if arriving else today.why_no_deal(trader)
            return walk(trader, trader.stall, _intent(trader), why)
        home = trader.home_x, trader.home_y
        return walk(trader, home, "go_home", auction_reasons.for_leaving(trader))

    def _sides_left(self) -> set[str]:
        """The kinds of trader of which one is still in the market, and not shut out."""
        ranges = ((t.kind, *self._pricing.allowed(t)) for t in self._traders if t.deal is None)
        return {kind for kind, least, most in ranges if least <= most}

    def _details_of(self, trader: Trader) -> Iterator[tuple[str, float | str]]:
        worth, quote, busy, done = (
            ("value", "bid", "buying", "bought")
            if trader.buys
            else ("cost", "ask", "selling", "sold")
        )
        yield worth, trader.worth
        if trader.quote is not None:
            yield quote, trader.quote
        least, most = self._pricing.allowed(trader)
        waiting = "priced out" if least > most else "left out" if self._is_closing else busy
        yield "status", done if trader.deal else waiting if self._is_open else "at home"

    def _measure_day(self) -> dict[str, float]:
        """The deadweight loss is the greatest surplus that there could have been, less all got."""
        buyers = [trader for trader in self._traders if trader.buys]
        sellers = [trader for trader in self._traders if not trader.buys]
        values = sorted((each.worth for each in buyers), reverse=True)
        costs = sorted(each.worth for each in sellers)
        greatest = sum(max(value - cost, 0) for value, cost in zip(values, costs, strict=False))
        bought, sold = ([t.deal for t in side if t.deal] for side in (buyers, sellers))
        gains = {
            "buyers_surplus": sum(deal.surplus for deal in bought),
            "sellers_surplus": sum(deal.surplus for deal in sold),
            "tax_revenue": sum(deal.tax for deal in sold),
        }
        measures = {
            "units_sold": len(sold),
            **gains,
            "deadweight_loss": greatest - sum(gains.values()),
        }
        if bought:
            measures["buyers_price"] = sum(deal.price for deal in bought) / len(bought)
        return {name: round(value, 6) + 0.0 for name, value in measures.items()}


def _intent(trader: Trader) -> Intent:
    return "buy" if trader.buys else "sell"

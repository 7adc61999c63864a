"""A continuous double auction, in which each trader buys or sells one unit a day."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from vmt_sim.markets import auction_reasons as reasons
from vmt_sim.markets.marketplace import meeting_cells, walk
from vmt_sim.markets.traders import DailyTrade, QuotingRules, Trader, round_money
from vmt_sim.scenario.changes import EconomySettings
from vmt_sim.scenario.model import Auction, Scenario
from vmt_sim.world.decision import Decision, Intent, ReasonText
from vmt_sim.world.exchange import StepContext
from vmt_sim.world.ledger import Ledger, Trade, Transfer
from vmt_sim.world.random_draws import RandomSource


class Quote(NamedTuple):
    """A standing bid or ask in the order book."""

    price: float
    trader_id: int


class DoubleAuction:
    """A double auction. Traders arrive in the first step of each day, and quote in the others."""

    series_names: tuple[str, ...] = (
        "units_sold",
        "buyers_price",
        "buyers_surplus",
        "sellers_surplus",
        "tax_revenue",
        "deadweight_loss",
    )
    label_fields: tuple[str, ...] = ("status: priced out", "status: left out", "bid", "ask")

    def __init__(
        self, scenario: Scenario, auction: Auction, traders: list[Trader], ledger: Ledger
    ) -> None:
        self._auction, self._traders, self._ledger = auction, traders, ledger
        self._good, self._money = scenario.goods
        self.market_fields: Mapping[str, Any] = {
            "period": auction.day,
            "value_attribute": "value",
            "cost_attribute": "cost",
            "utility_is_surplus": True,
        }
        self._size = scenario.width, scenario.height
        self._order_book: dict[str, Quote] = {}
        """The best standing bid and ask, under the keys "buyers" and "sellers"."""
        self._best_quotes: dict[str, float] = {}
        self._last_day_statistics: dict[str, float] = {}
        self._is_open = self._is_closing = False
        self.apply_settings(scenario)

    def apply_settings(self, settings: EconomySettings) -> None:
        """Apply `settings`. A trader who traded today keeps its reservation price for the day."""
        self._settings = settings
        for trader in self._traders:
            if trader.deal is None:
                shift = (settings.value_shift if trader.is_buyer else settings.cost_shift) or 0
                shifted = round_money(trader.base_reservation_price + shift)
                trader.reservation_price = max(shifted, 0)
        rules = QuotingRules.from_settings(self._auction.traders, settings, self._traders)
        for kind, quote in list(self._order_book.items()):
            lowest, highest = rules.quote_range(self._traders[quote.trader_id])
            if not lowest <= quote.price <= highest:
                del self._order_book[kind]
        self._rules = rules
        self._top_up_buyers_money()

    def take_step(self, context: StepContext) -> None:
        step_of_day = (context.step - 1) % self._auction.day
        self._is_open, self._is_closing = context.trade, step_of_day == self._auction.day - 1
        if step_of_day == 0:
            self._begin_day()
        for trader in self._traders:
            trader.quote = None
        if step_of_day and context.trade:
            self._collect_quotes(context.step, context.rng)
        else:
            self._order_book = {}
        self._move_waiting_traders(context.step, arriving=step_of_day == 0)
        if self._is_closing:
            self._last_day_statistics = self._day_statistics()

    def details(self) -> list[dict[str, float | str]]:
        """Return each trader's value or cost, current bid or ask, and status, in id order."""
        return [dict(self._trader_details(trader)) for trader in self._traders]

    def series(self) -> dict[str, float]:
        """Return the market statistics of the latest complete day."""
        return self._last_day_statistics

    def serialize(self) -> dict[str, Any]:
        return {"book": {kind: list(quote) for kind, quote in self._order_book.items()}}

    def _begin_day(self) -> None:
        """Start a trading day: buyers consume what they bought, and sellers restock."""
        self._best_quotes = {}
        transfers = self._ledger.transfers
        for trader in self._traders:
            held, trader.deal, trader.quotes_today = trader.carrying_inventory, None, 0
            if trader.is_buyer and held[self._good]:
                transfers.append(Transfer(trader.id, None, self._good, 1, "consumption"))
            elif not trader.is_buyer and not held[self._good]:
                transfers.append(Transfer(None, trader.id, self._good, 1, "production"))
            held[self._good] = 0 if trader.is_buyer else 1
        self.apply_settings(self._settings)

    def _top_up_buyers_money(self) -> None:
        """Give each buyer who has not traded today enough money to pay any bid."""
        budget = math.ceil(self._rules.high)
        for trader in self._traders:
            shortfall = round_money(budget - trader.carrying_inventory[self._money])
            if trader.is_buyer and trader.deal is None and shortfall > 0:
                trader.carrying_inventory[self._money] = budget
                income = Transfer(None, trader.id, self._money, shortfall, "income")
                self._ledger.transfers.append(income)

    def _collect_quotes(self, step: int, rng: RandomSource) -> None:
        """Take a quote from each trader in random order, and trade when a bid and an ask cross."""
        book, best_quotes, trade_count = self._order_book, self._best_quotes, 0
        for trader in sorted(self._traders, key=lambda _: rng.random()):
            if trader.deal or (price := self._rules.quote(trader, rng)) is None:
                continue
            trader.quote = price
            better_of = max if trader.is_buyer else min
            best_quotes[trader.kind] = better_of(price, best_quotes.get(trader.kind, price))
            own, opposite = book.get(trader.kind), book.get(trader.opposite_side)
            if opposite and better_of(price, opposite.price) == price:
                maker = self._traders[opposite.trader_id]
                self._execute_trade(step, trader, maker, opposite.price, trade_count)
                book.clear()
                trade_count += 1
            elif own is None or better_of(price, own.price) != own.price:
                book[trader.kind] = Quote(price, trader.id)
        for quote in book.values():
            self._traders[quote.trader_id].quote = quote.price

    def _execute_trade(
        self, step: int, taker: Trader, maker: Trader, price: float, pair_index: int
    ) -> None:
        """Trade one unit at `price` between `maker`, whose quote was standing, and `taker`.

        `pair_index` counts the earlier trades of this step, and decides where the two stand.
        """
        _, seller = pair = (taker, maker) if taker.is_buyer else (maker, taker)
        tax, sides = self._rules.tax, list[Any]()
        cells = meeting_cells(pair_index, self._size)
        for trader, other, cell in zip(pair, pair[::-1], cells, strict=True):
            paid = price if trader.is_buyer else tax - price
            units = 1 if trader.is_buyer else -1
            surplus = round_money(units * trader.reservation_price - paid)
            held = trader.carrying_inventory
            held[self._good] += units
            held[self._money] = round_money(held[self._money] - paid)
            gave = (self._money, price) if trader.is_buyer else (self._good, 1)
            utility = round_money(trader.utility + surplus)
            sides += trader.id, *gave, trader.utility, utility
            trader.utility, trader.quote = utility, None
            trader.deal = deal = DailyTrade(step, price, tax, surplus, at_own_quote=trader is maker)
            trader.x, trader.y = cell
            reason = ReasonText(reasons.describe_trade(trader, deal))
            trader.last_decision = Decision(
                _buy_or_sell_intent(trader),
                reason,
                trader.utility,
                partner_id=other.id,
                action_type="trade",
            )
            self._rules.learn_from_trade(trader, price)
        self._ledger.trades.append(Trade(*sides))
        self._ledger.record_tax(seller.id, self._money, tax)

    def _move_waiting_traders(self, step: int, *, arriving: bool) -> None:
        """Move each trader who did not trade in this step to its stall, or home if it is done."""
        ranges = ((t.kind, *self._rules.quote_range(t)) for t in self._traders if t.deal is None)
        active_sides = {kind for kind, lowest, highest in ranges if lowest <= highest}
        today = reasons.MarketDay(self._rules, self._best_quotes, active_sides, self._is_closing)
        describe = reasons.describe_arrival if arriving else today.describe_no_trade
        for trader in self._traders:
            if trader.deal is None and self._is_open:
                walk(trader, trader.stall, _buy_or_sell_intent(trader), describe(trader))
            elif trader.deal is None or trader.deal.step < step:
                home = trader.home_x, trader.home_y
                walk(trader, home, "go_home", reasons.describe_departure(trader))

    def _trader_details(self, trader: Trader) -> Iterator[tuple[str, float | str]]:
        """Yield (name, value) for a trader's value or cost, current bid or ask, and status."""
        yield "value" if trader.is_buyer else "cost", trader.reservation_price
        if trader.quote is not None:
            yield "bid" if trader.is_buyer else "ask", trader.quote
        busy, done = ("buying", "bought") if trader.is_buyer else ("selling", "sold")
        lowest, highest = self._rules.quote_range(trader)
        waiting = "priced out" if lowest > highest else "left out" if self._is_closing else busy
        yield "status", done if trader.deal else waiting if self._is_open else "at home"

    def _day_statistics(self) -> dict[str, float]:
        """Return the day's quantity, mean price, surpluses, tax revenue and deadweight loss."""
        buyers = [trader for trader in self._traders if trader.is_buyer]
        sellers = [trader for trader in self._traders if not trader.is_buyer]
        values = sorted((each.reservation_price for each in buyers), reverse=True)
        costs = sorted(each.reservation_price for each in sellers)
        max_surplus = sum(max(value - cost, 0) for value, cost in zip(values, costs, strict=False))
        bought, sold = ([t.deal for t in side if t.deal] for side in (buyers, sellers))
        gains = {
            "buyers_surplus": sum(deal.surplus for deal in bought),
            "sellers_surplus": sum(deal.surplus for deal in sold),
            "tax_revenue": sum(deal.tax for deal in sold),
        }
        deadweight_loss = max_surplus - sum(gains.values())
        measures = {"units_sold": len(sold), **gains, "deadweight_loss": deadweight_loss}
        if bought:
            measures["buyers_price"] = sum(deal.price for deal in bought) / len(bought)
        return {name: round(value, 6) + 0.0 for name, value in measures.items()}


def _buy_or_sell_intent(trader: Trader) -> Intent:
    return "buy" if trader.is_buyer else "sell"

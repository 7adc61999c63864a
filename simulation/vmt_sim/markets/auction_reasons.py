"""Sentences that explain what each trader in a double auction did, and why."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from vmt_sim.markets.traders import DailyTrade, QuotingRules, Trader
from vmt_sim.world.wording import format_amount


class SideWords(NamedTuple):
    """The words that differ between a buyer's sentences and a seller's."""

    verb: str
    past_tense: str
    quote: str
    counterparty: str
    opposite_quote: str
    best_opposite_quote: str
    outdo_verb: str


_WORDS_BY_SIDE = {
    "buyers": SideWords("buy", "Bought", "bid", "seller", "ask", "lowest ask", "outbid"),
    "sellers": SideWords("sell", "Sold", "ask", "buyer", "bid", "highest bid", "undercut"),
}


def _describe_reservation_price(trader: Trader, tax: float = 0) -> str:
    """Describe a trader's value or cost, such as "Its cost is 78, plus the tax of 40"."""
    text = (
        f"Its {'value' if trader.is_buyer else 'cost'} is {format_amount(trader.reservation_price)}"
    )
    if trader.is_buyer or not tax:
        return text
    adjustment = "plus the tax" if tax > 0 else "less the subsidy"
    return f"{text}, {adjustment} of {format_amount(abs(tax))}"


def describe_arrival(trader: Trader) -> str:
    """Return the sentences that explain why a trader comes to market at the start of a day."""
    verb, valuation = _WORDS_BY_SIDE[trader.kind].verb, _describe_reservation_price(trader)
    return f"A new day begins, on which it may {verb} one unit. {valuation}."


def describe_departure(trader: Trader) -> str:
    """Return why a trader goes home: it has traded today, or the market is closed."""
    if trader.deal is None:
        return "The market is closed."
    traded, price = _WORDS_BY_SIDE[trader.kind].past_tense, format_amount(trader.deal.price)
    return f"{traded} its one unit for today, at {price}."


def describe_trade(trader: Trader, deal: DailyTrade) -> str:
    words, price = _WORDS_BY_SIDE[trader.kind], format_amount(deal.price)
    if deal.at_own_quote:
        match = f"A {words.counterparty} took its standing {words.quote} of {price}."
    else:
        match = f"Its {words.quote} met the standing {words.opposite_quote} of {price}."
    outcome = "breaks even"
    if deal.surplus:
        outcome = f"{'gains' if deal.surplus > 0 else 'loses'} {format_amount(abs(deal.surplus))}"
    return f"{match} {_describe_reservation_price(trader, deal.tax)}, so it {outcome}."


class MarketDay(NamedTuple):
    """The auction so far today: each side's best quote, and the sides that can still trade."""

    rules: QuotingRules
    best_quotes: Mapping[str, float]
    active_sides: Collection[str]
    is_over: bool

    def describe_no_trade(self, trader: Trader) -> str:
        """Return the sentences that explain why a trader has not traded today."""
        words, tax = _WORDS_BY_SIDE[trader.kind], self.rules.tax
        if trader.quote is None:
            text = self._describe_limit(trader, "floor" if trader.is_buyer else "ceiling")
            if tax and not trader.is_buyer:
                text += f". {_describe_reservation_price(trader, tax)}"
            return f"{text}."
        traded = words.past_tense.lower()
        lead = f"Did not {words.verb}" if self.is_over else f"Has not {traded} yet"
        return f"{lead}. {self._describe_obstacle(trader, trader.quote)}."

    def _describe_limit(self, trader: Trader, limit_name: str) -> str:
        """Return text such as "Would buy at 50, but the floor is 60" for a price limit."""
        verb = _WORDS_BY_SIDE[trader.kind].verb
        price = format_amount(self.rules.break_even_price(trader))
        limit = format_amount(getattr(self.rules, limit_name))
        return f"Would {verb} at {price}, but the {limit_name} is {limit}"

    def _describe_obstacle(self, trader: Trader, quote: float) -> str:
        """Return a sentence on why a trader's bid or ask of `quote` has not led to a trade."""
        words, rules = _WORDS_BY_SIDE[trader.kind], self.rules
        other, break_even = words.counterparty, rules.break_even_price(trader)
        sign, limit_name = (1, "ceiling") if trader.is_buyer else (-1, "floor")
        limit, none_left = getattr(rules, limit_name), trader.opposite_side not in self.active_sides
        limit_binds = break_even > limit if trader.is_buyer else max(break_even, 0) < limit
        if limit_binds:
            lead = self._describe_limit(trader, limit_name)
            if none_left:
                return f"{lead}, and no {other} is left at that price"
            if quote == limit:
                return f"{lead}, so it cannot {words.outdo_verb} the others"
        lead = _describe_reservation_price(trader, rules.tax)
        best = self.best_quotes.get(trader.opposite_side)
        avoids_losses = rules.strategy != "unconstrained"
        if avoids_losses and best is not None and sign * (best - break_even) > 0:
            return f"{lead}, and the {words.best_opposite_quote} today was {format_amount(best)}"
        if none_left:
            return f"{lead}, but no {other} is left who may trade"
        return f"{lead}, and no {other} has taken its {words.quote} of {format_amount(quote)}"

"""Why a trader in a double auction did what it did, in sentences with its own numbers."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from vmt_sim.markets.traders import Deal, Pricing, Trader
from vmt_sim.world.decision import Sentence
from vmt_sim.world.wording import figure


class Words(NamedTuple):
    """The words that differ between a buyer's sentences and a seller's."""

    verb: str
    did: str
    worth: str
    quote: str
    other: str
    others: str
    their_quote: str
    their_best: str
    outdo: str


_BUYER = Words("buy", "Bought", "value", "bid", "seller", "sellers", "ask", "lowest ask", "outbid")
_SELLER = Words("sell", "Sold", "cost", "ask", "buyer", "buyers", "bid", "highest bid", "undercut")


def _words(trader: Trader) -> Words:
    return _BUYER if trader.buys else _SELLER


def _worth(trader: Trader, tax: float = 0) -> str:
    """Such as "Its cost is 78, plus the tax of 40"."""
    text = f"Its {_words(trader).worth} is {figure(trader.worth)}"
    if trader.buys or not tax:
        return text
    return f"{text}, {'plus the tax' if tax > 0 else 'less the subsidy'} of {figure(abs(tax))}"


def for_arriving(trader: Trader) -> Sentence:
    return Sentence(
        f"A new day begins, on which it may {_words(trader).verb} one unit. {_worth(trader)}."
    )


def for_leaving(trader: Trader) -> Sentence:
    if trader.deal is None:
        return Sentence("The market is closed.")
    return Sentence(f"{_words(trader).did} its one unit for today, at {figure(trader.deal.price)}.")


def for_deal(trader: Trader, deal: Deal) -> Sentence:
    words, price, size = _words(trader), figure(deal.price), figure(abs(deal.surplus))
    how = (
        f"A {words.other} took its standing {words.quote} of {price}."
        if deal.at_own_quote
        else f"Its {words.quote} met the standing {words.their_quote} of {price}."
    )
    outcome = (
        f"{'gains' if deal.surplus > 0 else 'loses'} {size}" if deal.surplus else "breaks even"
    )
    return Sentence(f"{how} {_worth(trader, deal.tax)}, so it {outcome}.")


class MarketToday(NamedTuple):
    """The market so far today: each side's keenest quote, and the sides that can still trade."""

    pricing: Pricing
    best_quotes: Mapping[str, float]
    sides_left: Collection[str]
    is_over: bool

    def why_no_deal(self, trader: Trader) -> Sentence:
        words, pricing = _words(trader), self.pricing
        if trader.quote is None:
            barred = self._would(trader, "floor" if trader.buys else "ceiling")
            detail = f" {_worth(trader, pricing.tax)}." if pricing.tax and not trader.buys else ""
            return Sentence(f"{barred}.{detail}")
        lead = f"Did not {words.verb}." if self.is_over else f"Has not {words.did.lower()} yet."
        return Sentence(f"{lead} {self._obstacle(trader, trader.quote)}")

    def _would(self, trader: Trader, rule: str) -> str:
        limit, bound = self.pricing.break_even(trader), getattr(self.pricing, rule)
        return f"Would {_words(trader).verb} at {figure(limit)}, but the {rule} is {figure(bound)}"

    def _obstacle(self, trader: Trader, quote: float) -> str:
        words, pricing = _words(trader), self.pricing
        worth, limit = _worth(trader, pricing.tax), pricing.break_even(trader)
        sign, rule = (1, "ceiling") if trader.buys else (-1, "floor")
        bound, none_left = getattr(pricing, rule), words.others not in self.sides_left
        is_held_back = limit > bound if trader.buys else max(limit, 0) < bound
        if is_held_back and none_left:
            return f"{self._would(trader, rule)}, and no {words.other} is left at that price."
        if is_held_back and quote == bound:
            return f"{self._would(trader, rule)}, so it cannot {words.outdo} the others."
        best = self.best_quotes.get(words.others)
        if best is not None and sign * (best - limit) > 0 and pricing.style != "unconstrained":
            return f"{worth}, and the {words.their_best} today was {figure(best)}."
        if none_left:
            return f"{worth}, but no {words.other} is left who may trade."
        return f"{worth}, and no {words.other} has taken its {words.quote} of {figure(quote)}."

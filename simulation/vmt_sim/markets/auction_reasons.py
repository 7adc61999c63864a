"""Sentences that explain what each trader in a double auction did, and why."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from vmt_sim.markets.monopoly import Monopolist
from vmt_sim.markets.rules import MarketRules
from vmt_sim.markets.traders import Match, Trader, free_price
from vmt_sim.scenario.auction import Auction
from vmt_sim.world.wording import format_amount


class SideWords(NamedTuple):
    """The words that differ between a buyer's sentences and a seller's."""

    verb: str
    past_tense: str
    limit: str
    quote: str
    counterparty: str
    opposite_quote: str
    best_opposite_quote: str
    outdo_verb: str
    beyond: str


_WORDS = {
    True: SideWords(
        "buy", "Bought", "value", "bid", "seller", "ask", "lowest ask", "outbid", "above"
    ),
    False: SideWords(
        "sell", "Sold", "cost", "ask", "buyer", "bid", "highest bid", "undercut", "below"
    ),
}


def _describe_limit(trader: Trader, limit: float, tax: float = 0) -> str:
    """Describe a trader's value or cost, such as "Its cost is 78, plus the tax of 40"."""
    unit = " for this unit" if trader.limits[1:] else ""
    text = f"Its {_WORDS[trader.is_buyer].limit}{unit} is {format_amount(limit)}"
    adjustment = "plus" if (tax > 0) != trader.is_buyer else "less"
    return f"{text}, {adjustment} {_describe_tax(tax)}" if tax else text


def _describe_tax(tax: float) -> str:
    return f"the {'tax' if tax > 0 else 'subsidy'} of {format_amount(abs(tax))}"


def _describe_firm(firm: Monopolist) -> str:
    why = "to find out who would pay it" if firm.is_trial else "which earns it the most"
    return f"The monopoly asks {format_amount(firm.price)} today, {why}"


def describe_departure(trader: Trader) -> str:
    """Return why a trader goes home: it has traded all its units, or the market is closed."""
    if trader.units_left:
        return "The market is closed."
    units = f"all its {len(trader.deals)} units" if trader.deals[1:] else "its one unit"
    prices = ", ".join(format_amount(deal.price) for deal in trader.deals)
    return f"{_WORDS[trader.is_buyer].past_tense} {units} for today, at {prices}."


@dataclass(frozen=True)
class MarketDay:
    """The auction so far today. A side is True for the buyers, and False for the sellers."""

    auction: Auction
    rules: MarketRules
    best_quotes: Mapping[bool, float]
    active_sides: Collection[bool]
    """The sides on which someone can still trade."""
    is_over: bool
    firm: Monopolist | None

    def describe_arrival(self, trader: Trader) -> str:
        """Return the sentences that explain why a trader comes to market at the start of a day."""
        words, count = _WORDS[trader.is_buyer], len(trader.limits)
        units, limits = "one unit", _describe_limit(trader, trader.limit)
        if count > 1:
            listed = ", ".join(map(format_amount, trader.limits))
            units, limits = f"{count} units", f"Its {words.limit}s are {listed}"
        text = f"A new day begins, on which it may {words.verb} {units}. {limits}."
        return text if trader.is_buyer or not self.firm else f"{text} {_describe_firm(self.firm)}."

    def describe_trade(self, trader: Trader, match: Match) -> str:
        """Return the sentences that explain a trader's latest trade."""
        words, deal, price = _WORDS[trader.is_buyer], trader.deals[-1], format_amount(match.price)
        if match.maker is None:
            how = f"It {words.past_tense.lower()} abroad, at {self._describe_world_price(trader)}"
        elif self.firm:
            how = _describe_firm(self.firm)
        elif deal.at_own_quote:
            how = f"{self._someone(trader, 'A', 'One')} took its standing {words.quote} of {price}"
        else:
            how = f"Its {words.quote} met the standing {words.opposite_quote} of {price}"
        outcome = "breaks even"
        if deal.surplus:
            outcome = (
                f"{'gains' if deal.surplus > 0 else 'loses'} {format_amount(abs(deal.surplus))}"
            )
        text = f"{how}. {_describe_limit(trader, deal.limit, deal.tax)}, so it {outcome}."
        if damage := self.rules.settings.external_cost:
            verb = "costs" if damage > 0 else "is worth"
            text += f" It ignores the {format_amount(abs(damage))} that the unit {verb} to others."
        return text

    def describe_no_trade(self, trader: Trader) -> str:
        """Return the sentences that explain why a trader has not traded its next unit today."""
        words, rules = _WORDS[trader.is_buyer], self.rules
        if not rules.can_trade(trader):
            return f"{self._describe_exclusion(trader)}."
        more = " another" if trader.deals else ""
        traded = words.past_tense.lower()
        lead = f"Did not {words.verb}{more}" if self.is_over else f"Has not {traded}{more} yet"
        return f"{lead}. {self._describe_obstacle(trader)}."

    def _someone(self, trader: Trader, article: str, pronoun: str) -> str:
        """Return "A seller" or "no seller", or "One of the workers" in a lecturer's own words."""
        single, kind = _WORDS[trader.is_buyer].counterparty, self.auction.kinds[trader.is_buyer]
        return f"{article} {single}" if kind == f"{single}s" else f"{pronoun} of the {kind}"

    @property
    def _price_word(self) -> str:
        return (self.auction.words and self.auction.words.price) or "price"

    def _describe_world_price(self, trader: Trader) -> str:
        """Describe the price at which a trader can import or export."""
        text, tariff = (
            f"the world price of {format_amount(self.rules.floor)}",
            self.rules.settings.tariff,
        )
        return (
            f"{text} plus the tariff of {format_amount(tariff)}"
            if tariff and trader.is_buyer
            else text
        )

    def _describe_exclusion(self, trader: Trader) -> str:
        """Return why no price that is allowed suits a trader."""
        rules, tax = self.rules, self.rules.tax_paid_by(trader)
        limit = _describe_limit(trader, trader.limit, tax)
        if rules.has_world and trader.is_buyer:
            return f"{limit}, below the world price of {format_amount(rules.floor)}"
        if rules.has_world:
            return f"{limit}, and anyone can import at {format_amount(rules.ceiling)}"
        if trader.is_buyer and not rules.floor:
            return f"{limit}, which leaves nothing to bid"
        text = self._describe_price_limit(trader, "floor" if trader.is_buyer else "ceiling")
        return f"{text}. {limit}" if tax else text

    def _describe_price_limit(self, trader: Trader, limit_name: str) -> str:
        """Return text such as "Would buy at 50, but the floor is 60" for a price limit."""
        verb = _WORDS[trader.is_buyer].verb
        price = format_amount(self.rules.break_even_price(trader))
        limit = format_amount(getattr(self.rules, limit_name))
        return f"Would {verb} at {price}, but the {limit_name} is {limit}"

    def _describe_obstacle(self, trader: Trader) -> str:
        """Return a sentence on why a trader's bid or ask has not led to a trade."""
        words, rules, quote = _WORDS[trader.is_buyer], self.rules, trader.quote or 0
        nobody, break_even = self._someone(trader, "no", "none"), rules.break_even_price(trader)
        none_left = (not trader.is_buyer) not in self.active_sides
        limit_name, limit = (
            ("ceiling", rules.ceiling) if trader.is_buyer else ("floor", rules.floor)
        )
        limit_binds = break_even > limit if trader.is_buyer else max(break_even, 0) < limit
        if limit_binds and not rules.has_world:
            lead = self._describe_price_limit(trader, limit_name)
            if none_left:
                return f"{lead}, and {nobody} is left at that {self._price_word}"
            if quote == limit:
                return f"{lead}, so it cannot {words.outdo_verb} the others"
        lead = _describe_limit(trader, trader.limit, rules.tax_paid_by(trader))
        if firm := self.firm:
            is_willing = trader.sign * (break_even - firm.price) >= 0
            end = (
                f". {self._describe_limit_of_sales(trader)}" if is_willing and self.is_over else ""
            )
            return f"{lead}. {_describe_firm(firm)}{end}"
        best = self.best_quotes.get(not trader.is_buyer)
        if not rules.allows_losses and best is not None and trader.sign * (best - break_even) > 0:
            plain = f"{lead}, and the {words.best_opposite_quote} today was {format_amount(best)}"
            return self._blame_policy(trader, best) or plain
        if rules.has_world and trader.sign * (limit - break_even) > 0:
            place = "below" if trader.is_buyer else "above"
            return f"{lead}, {place} {self._describe_world_price(trader)}"
        if none_left:
            return f"{lead}, but {nobody} is left who may trade"
        return f"{lead}, and {nobody} has taken its {words.quote} of {format_amount(quote)}"

    def _describe_limit_of_sales(self, trader: Trader) -> str:
        """Return why a trader who would trade at the monopoly's price did not."""
        if trader.is_buyer:
            return f"Another unit would cost the firm more than that {self._price_word}"
        return f"No more are wanted at that {self._price_word}"

    def _blame_policy(self, trader: Trader, best: float) -> str | None:
        """Name the other side's tax or the tariff, if it stops a trader who would trade without."""
        rules, words = self.rules, _WORDS[trader.is_buyer]
        tax = rules.sellers_tax if trader.is_buyer else rules.buyers_tax
        if rules.has_world and trader.is_buyer and rules.settings.tariff:
            cause = f"The tariff of {format_amount(rules.settings.tariff)}"
        # The quotes of traders who choose at random say nothing of what the tax did.
        elif tax > 0 and self.auction.traders == "learning" and self._trades_when_free(trader):
            cause = f"The tax of {format_amount(tax)}"
        else:
            return None
        move = f"{'lifts' if trader.is_buyer else 'lowers'} the {words.best_opposite_quote}"
        limit = f"{words.beyond} its {words.limit} of {format_amount(trader.limit)}"
        return f"{cause} {move} to {format_amount(best)}, {limit}"

    def _trades_when_free(self, trader: Trader) -> bool:
        return trader.sign * (trader.limit - self._free_price) >= 0

    @cached_property
    def _free_price(self) -> float:
        return free_price(self.rules.values, self.rules.costs)

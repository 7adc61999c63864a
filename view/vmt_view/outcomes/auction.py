"""The outcome of a fork of an auction: the price, the quantity, who pays a tax, and the loss."""

import math
from dataclasses import replace
from statistics import fmean, variance

from vmt_recorder.economics import Market
from vmt_recorder.wording import capitalize_first
from vmt_view.comparison import RunComparison
from vmt_view.outcome_table import (
    NOT_APPLICABLE,
    UNKNOWN,
    OutcomeRow,
    OutcomeTable,
    format_rounded,
    join_clauses,
)
from vmt_view.outcomes.auction_days import AuctionDays, days_to_compare

_PRICE_TOLERANCE = 0.03
"""Traders who have settled keep within this share of theory's range of prices."""
_NOTABLE_SPREAD = 0.15

_Pair = tuple[AuctionDays, AuctionDays]


def auction_outcome(comparison: RunComparison) -> OutcomeTable | None:
    """Compare two auctions over their settled last days. Return None if those are not recorded."""
    market, (days, has_settled) = comparison.runs[0].market, days_to_compare(comparison)
    if not days:
        return None
    old, new = (AuctionDays.read(run, days) for run in comparison.runs)
    if any(len(each.values.get("units_sold", ())) < len(days) for each in (old, new)):
        return None
    report, unit = _AuctionReport(market, (old, new), has_settled), market.period_name
    basis = f"means of {unit}s {days[0]:,} to {days[-1]:,}" if days[1:] else f"{unit} {days[0]:,}"
    basis += "" if has_settled else f", too soon for the {market.word('price')} to have settled"
    main, others = report.price_and_quantity_rows(), report.other_rows()
    # If the rules stay the same, the news is who now bears the tax.
    shares = [row for row in report.incidence_rows() if row.direction and old.policy == new.policy]
    paid = replace(main[0], phrase="pay {}")
    headline = join_clauses([*shares, paid]) if shares else report.headline(main, others)
    details = main[1:] + [row for row in others if row not in shares] if shares else others
    return OutcomeTable(
        days[-1] * (market.period or 1),
        (*main, *others),
        headline,
        tuple(row.clause for row in details if row.direction),
        basis,
        report.notes(others),
    )


class _AuctionReport:
    """Builds the rows and the sentences that compare the same days of two auctions.

    Theory allows a range of prices, and where traders settle within it is no effect of a change.
    If that is all that separates the two prices, both runs are reported at the mean of the two.
    """

    def __init__(self, market: Market, recorded: _Pair, has_settled: bool) -> None:
        self.market, self.recorded, self.pair = market, recorded, recorded
        self.has_settled = has_settled
        self.prices = [p for each in recorded if (p := each.mean("buyers_price")) is not None]
        scale = max(map(abs, self.prices), default=100)
        self.decimals = 0 if scale >= 50 else 1 if scale >= 5 else 2
        self.common_range = _common_price_range(recorded)
        self.is_one_price = self._is_one_price()
        if self.is_one_price:
            price = fmean(self.prices)
            self.pair = recorded[0].at_price(price), recorded[1].at_price(price)
        self.has_tax = any(each.policy.tax for each in recorded)

    def price_and_quantity_rows(self) -> list[OutcomeRow]:
        buyers, sellers, price = map(self.market.word, ("buyers", "sellers", "price"))
        prices = {"buyers_price": (price, f"the {price} is {{}}")}
        if self.has_tax:
            prices["buyers_price"] = f"{buyers} pay", f"{buyers} pay {{}}"
            prices["sellers_price"] = f"{sellers} keep", f"{sellers} keep {{}}"
        rows = [self._price_row(name, *words) for name, words in prices.items()]
        unit, rate = self.market.words.get("unit", self.market.good), self.market.period_name
        is_open = any(each.policy.world_price is not None for each in self.pair)
        title = f"{unit} bought a {rate}" if is_open else f"{unit} a {rate}"
        phrase = f"the quantity{' bought' if is_open else ''} is {{}}"
        if "unit" in self.market.words:
            phrase = f"the number of {unit}{' bought' if is_open else ''} is {{}}"
        return [*rows, self._row("units_sold", title, phrase, decimals=1)]

    def other_rows(self) -> list[OutcomeRow]:
        """Return the rows on who gains and what is lost, of those that mean something here."""
        rows, policies = self._excess_rows(), [each.policy for each in self.pair]
        if any(each.world_price is not None for each in policies):
            rows.append(self._signed_row("imports", "imports", "exports", "are", decimals=1))
        rows += self.incidence_rows()
        for side in () if self.has_tax else ("buyers", "sellers"):
            owner = self.market.word(side)
            title = f"{owner}’{'' if owner.endswith('s') else 's'} surplus"
            rows.append(self._approximate(self._row(f"{side}_surplus", title, f"{title} is {{}}")))
        if self.has_tax or any(each.tariff for each in policies):
            revenue = "tax revenue" if self.has_tax else "tariff revenue"
            rows.append(self._signed_row("tax_revenue", revenue, "subsidy paid", "is"))
        if any(each.external_cost for each in policies):
            words = "harm to bystanders", "benefit to bystanders", "is"
            rows.append(self._signed_row("external_damage", *words))
        return [*rows, self._row("deadweight_loss", "deadweight loss", "the deadweight loss is {}")]

    def headline(self, main: list[OutcomeRow], others: list[OutcomeRow]) -> str:
        """Return the summary's main clause: how the change affected the price and quantity."""
        old, new = (each.policy for each in self.pair)
        moves_tax = old.tax_on != new.tax_on and replace(old, tax_on=new.tax_on) == new
        lead = "it makes no difference who hands over the tax" if moves_tax and old.tax else None
        if self.common_range and any(row.before != row.after for row in main):
            price = self.market.word("price")
            lead = lead or f"neither the {price} nor the quantity changes"
            return f"in theory {lead}; what differs here is only haggling and luck"
        # With no trade in a run, it has no price to speak of.
        main = [row for row in main if NOT_APPLICABLE not in (row.before, row.after)]
        if any(row.before != row.after for row in main):
            return join_clauses(main)
        if any(row.direction for row in others):
            return f"just as before, {join_clauses(main)}"
        return f"{lead or 'it makes no difference'}; either way, {join_clauses(main)}"

    def notes(self, others: list[OutcomeRow]) -> tuple[str, ...]:
        """Return sentences on the differences that are not effects of the change."""
        notes = []
        if self.common_range and len(prices := [*dict.fromkeys(map(self._round, self.prices))]) > 1:
            allowed = " to ".join(dict.fromkeys(map(self._round, self.common_range)))
            notes.append(
                f"{capitalize_first(self.market.word('buyers'))} paid {prices[0]}, and {prices[1]} "
                f"with the change. Theory allows {allowed}, so that gap is no effect of the change."
            )
        for side in () if self.has_tax else ("buyers", "sellers"):
            surpluses = [each.values.get(f"{side}_surplus") or [0] for each in self.recorded]
            widest = max(surpluses, key=lambda values: max(values) - min(values))
            if max(widest) - min(widest) > _NOTABLE_SPREAD * abs(fmean(widest)):
                low, high = map(self._round, (min(widest), max(widest)))
                run = "As it was" if widest is surpluses[0] else "With the change"
                notes.append(
                    f"{run}, {self.market.word(side)} gain {low} to {high}, "
                    f"depending on the {self.market.period_name}."
                )
        texts = ({row.before, row.after} for row in others if not row.direction)
        if any(len(pair - {NOT_APPLICABLE, UNKNOWN}) > 1 for pair in texts):
            notes.append("A gap with no arrow may be luck.")
        return tuple(notes)

    def _is_one_price(self) -> bool:
        """Return whether both runs trade as much, at prices within the range of both."""
        if self.common_range is None or len(self.prices) < 2:
            return False
        (low, high), (old, new) = self.common_range, self.recorded
        low, high = low - _PRICE_TOLERANCE * abs(low), high + _PRICE_TOLERANCE * abs(high)
        is_inside = all(low <= price <= high for price in self.prices)
        return is_inside and old.mean("units_sold") == new.mean("units_sold")

    def _round(self, value: float) -> str:
        return format_rounded(value, self.decimals)

    def _row(
        self, name: str, title: str, phrase: str, *, decimals: int | None = None, sign: int = 1
    ) -> OutcomeRow:
        """Return the row of a series. A difference within its daily swings has no direction."""
        # A series that a run does not declare is of a policy that it never has.
        old, new = ([sign * value for value in each.values.get(name, [0])] for each in self.pair)
        means = (fmean(values) if values else None for values in (old, new))
        decimals = self.decimals if decimals is None else decimals
        row = OutcomeRow.from_numbers(
            capitalize_first(title), *means, decimals=decimals, phrase=phrase
        )
        is_predicted_same = self.common_range and name.endswith(("_price", "units_sold"))
        return replace(row, direction=0) if is_predicted_same or _is_luck(old, new) else row

    def _price_row(self, name: str, title: str, phrase: str) -> OutcomeRow:
        row = self._row(name, title, phrase)
        old, new = (bool(each.values.get(name)) for each in self.pair)
        if old and new:
            return self._approximate(row)
        before, after = row.before if old else NOT_APPLICABLE, row.after if new else NOT_APPLICABLE
        return replace(row, before=before, after=after, direction=0)

    def _approximate(self, row: OutcomeRow) -> OutcomeRow:
        """Mark the numbers of a row that depends on the price, if that is a mean of both runs."""
        if not self.is_one_price or len({*map(self._round, self.prices)}) == 1:
            return row
        return replace(row, before=f"about {row.before}", after=f"about {row.after}")

    def _signed_row(
        self, name: str, title: str, opposite: str, verb: str, *, decimals: int | None = None
    ) -> OutcomeRow:
        """Return the row of a series, or of its `opposite` if it is never above zero."""
        means = [each.mean(name) or 0 for each in self.pair]
        title, sign = (opposite, -1) if min(means) < 0 >= max(means) else (title, 1)
        return self._row(name, title, f"{title} {verb} {{}}", decimals=decimals, sign=sign)

    def _excess_rows(self) -> list[OutcomeRow]:
        """Return a row for any shortage or glut, from the traders' values and costs."""
        rows = []
        for usual, sign in (("shortage", 1), ("glut", -1)):
            old, new = (each.theory and max(sign * each.theory.excess, 0) for each in self.pair)
            if old or new:
                name = self.market.word(usual)
                phrase = f"the {name} is {{}}" if name == usual else f"{name} is {{}}"
                title = capitalize_first(name)
                rows.append(OutcomeRow.from_numbers(title, old, new, decimals=1, phrase=phrase))
        return rows

    def incidence_rows(self) -> list[OutcomeRow]:
        """Return a row for the buyers' share of the tax or subsidy, if that can be known."""
        old, new = map(_buyers_share, self.pair)
        taxes = [each.policy.tax for each in self.pair]
        if old is new is None or not self.has_settled or min(taxes) < 0 < max(taxes):
            return []
        buyers = self.market.word("buyers")
        title, phrase = f"Tax borne by {buyers}", f"{buyers} bear {{}} of the tax"
        if min(taxes) < 0:
            title, phrase = f"Subsidy to {buyers}", f"{buyers} get {{}} of the subsidy"
        before, after = (NOT_APPLICABLE if s is None else f"{s:.0%}" for s in (old, new))
        is_same = before == after or new is None or self.common_range
        direction = 0 if is_same else 1 if (new or 0) > (old or 0) else -1
        return [OutcomeRow(title, before, after, direction, phrase)]


def _common_price_range(pair: _Pair) -> tuple[float, float] | None:
    """Return the range of what buyers pay, if theory gives both runs the same trades and prices."""
    old, new = (each.theory for each in pair)
    if not (old and new and old.quantity) or pair[0].policy.tax != pair[1].policy.tax:
        return None
    widest = min(old.low, new.low), max(old.high, new.high)
    is_nested = widest in ((old.low, old.high), (new.low, new.high))
    return widest if is_nested and old.quantity == new.quantity else None


def _buyers_share(days: AuctionDays) -> float | None:
    """Return the share of a tax that falls on buyers, or None if there is no tax or no trade.

    It is rounded to 5%, since the price without the tax is known only within a range.
    """
    theory, tax, paid = days.theory, days.policy.tax, days.mean("buyers_price")
    if theory is None or paid is None or not tax:
        return None
    return round(20 * (paid - theory.untaxed_price) / tax) / 20


def _is_luck(old: list[float], new: list[float]) -> bool:
    """Return whether two means differ by less than twice the standard error of the difference."""
    if len(old) < 2 or len(new) < 2:
        return False
    error = math.sqrt(variance(old) / len(old) + variance(new) / len(new))
    return abs(fmean(new) - fmean(old)) < 2 * error

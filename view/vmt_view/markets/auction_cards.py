"""The text under an auction's supply and demand: what theory predicts, and what happened."""

import numpy as np

from vmt_assets.themes import Theme
from vmt_recorder.economics import Market
from vmt_recorder.model import Floats
from vmt_recorder.wording import capitalize_first, format_number
from vmt_view.markets.marks import SupplyAndDemand
from vmt_view.markets.outcomes import PeriodOutcome
from vmt_view.markets.theory import AuctionBook
from vmt_view.marks import Card


def theory_card(
    title: str, theory: SupplyAndDemand | None, book: AuctionBook, theme: Theme
) -> Card:
    """Return a text panel of the quantity, price and surplus that theory predicts."""
    if theory is None:
        return Card(title, theme.muted, "Unknown", ("It takes both buyers’ and sellers’ limits",))
    outcome, effect = theory.describe()
    best, actual = (book.surplus(each, theory.policy) for each in (theory.best, theory.actual))
    surplus = f"the greatest surplus is {format_number(round(best, 6))}"
    if best - actual > 1e-6:
        lost = format_number(round(best - actual, 6))
        surplus += f", and {'at least ' if theory.actual.excess else ''}{lost} is lost"
    line = f"{effect}; {surplus}" if effect else capitalize_first(surplus)
    return Card(title, theme.muted, outcome, (line,))


def period_card(period: PeriodOutcome, market: Market, theme: Theme) -> Card:
    """Return a text panel of the sales and surpluses in one trading period, such as a day."""
    line, unit = f"The surpluses are unknown: {period.unknown_because}", market.period_name
    if gains := period.surpluses:
        totals = {
            capitalize_first(market.word("buyers")): gains.buyers.total,
            market.word("sellers"): gains.sellers.total,
        }
        if gains.bystanders.total:
            totals["bystanders"] = gains.bystanders.total
        if revenue := gains.revenue.total:
            totals["tax" if revenue > 0 else "subsidy"] = abs(revenue)
        totals["deadweight loss" if period.is_over else "not gained"] = gains.lost.total
        line = ", ".join(f"{name} {format_number(total)}" for name, total in totals.items())
    title = f"{capitalize_first(unit)} {period.number:,}{'' if period.is_over else ' so far'}"
    return Card(title, theme.text, _describe_sales(period.sales), (line,))


def latest_trades_card(sales: Floats, theme: Theme) -> Card:
    """Return a text panel of the latest trades in a market with no periods."""
    lines = (f"The last was at {format_number(sales[-1, 1])}" if len(sales) else "",)
    return Card("The latest trades", theme.text, _describe_sales(sales), lines)


def book_card(quotes: AuctionBook, theme: Theme) -> Card:
    """Return a text panel of the best bid and ask, and of the quantities bid for and offered."""
    sides = {"bid": quotes.buyers, "ask": quotes.sellers}
    best = ", ".join(
        f"{word} {format_number(side.prices[0])}" if len(side.ids) else f"no {word}"
        for word, side in sides.items()
    )
    wanted, offered = (format_number(round(side.total, 6)) for side in sides.values())
    line = f"{wanted} bid for, and {offered} offered"
    return Card("The book", theme.text, capitalize_first(best), (line,))


def _describe_sales(sales: Floats) -> str:
    """Describe rows of quantity and price by their total and their mean."""
    if not len(sales):
        return "No trade"
    units, prices = sales.T
    mean = format_number(round(float(np.average(prices, weights=units)), 9))
    return f"{format_number(round(float(units.sum()), 6))} sold at a mean of {mean}"

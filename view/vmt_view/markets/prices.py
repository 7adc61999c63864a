"""Each market's price as a series to plot, and a note on the markets that are left out."""

from vmt_recorder.economics import Market
from vmt_recorder.run import RunReader, price_trace
from vmt_recorder.wording import join_words
from vmt_view.markets.competitive import charted_markets
from vmt_view.marks import Footnote
from vmt_view.plots import Plot, price_title


def price_plot(run: RunReader, market: Market, color: str = "") -> Plot:
    """Return a plot of the mean price of each step in one market."""
    title = price_title(market)
    measure = run.trading.price_name(market)
    return Plot(price_trace(run, market), color, "dots", title, "price", measure=measure)


def price_plots(run: RunReader, color: str = "") -> list[Plot]:
    """Return a plot of the mean price of each step, for each of the first few markets."""
    return [price_plot(run, market, color) for market in charted_markets(run)]


def undrawn_markets(run: RunReader, drawn: list[Market] | None = None) -> list[Footnote]:
    """Return a footnote that names the markets beyond those `drawn`, if there are any."""
    shown = {market.goods for market in drawn or charted_markets(run)}
    named = zip(run.markets, run.trading.names(), strict=True)
    if not (names := [name for market, name in named if market.goods not in shown]):
        return []
    markets = "markets" if names[1:] else "market"
    return [Footnote(f"Left out: the {markets} for {join_words(names)}.", is_omission=True)]

"""Each market's price and volume, for the tables of a run and of a sweep."""

from collections.abc import Iterator

import numpy as np

from vmt_recorder.model.prices import GoodPair, Sales, total_sales, traded_pairs
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.run.reader import RunReader

_MAX_MARKETS_WITH_COLUMNS = 100


def sales_by_step(run: RunReader, first: int, last: int) -> Iterator[tuple[int, GoodPair, Sales]]:
    """Yield the step, the market's good and money, and its sales, wherever something was sold."""
    markets = {(min(m.goods), max(m.goods)): m.goods for m in run.markets}
    for trades in run.trades_by_step(first, last):
        traded = sorted(markets[pair] for pair in traded_pairs(trades) if pair in markets)
        for goods, sales in total_sales(trades, traded).items():
            if sales.volume:
                yield trades[0].step, goods, sales


def market_columns(run: RunReader, steps: Ints) -> dict[str, Floats]:
    """Return `price.GOOD` and `volume.GOOD` at these steps, if the run has several markets."""
    names, columns = _column_names(run), dict[str, Floats]()
    if not (names and len(steps)):
        return {}
    first, last = int(steps[0]), int(steps[-1])
    volume = np.full(len(steps), 0 if run.has_agents and run.reports_trades else np.nan, float)
    for start, end in run.gaps.within(first, last):
        volume[(steps >= start) & (steps <= end)] = np.nan
    for name in names.values():
        columns |= {f"price.{name}": np.full(len(steps), np.nan), f"volume.{name}": volume.copy()}
    row_of = {step: row for row, step in enumerate(steps.tolist())}
    for step, goods, sales in sales_by_step(run, first, last):
        if goods in names and step in row_of:
            columns[f"price.{names[goods]}"][row_of[step]] = sales.price
            columns[f"volume.{names[goods]}"][row_of[step]] = sales.volume
    return columns


def price_measures(run: RunReader) -> dict[str, float | None]:
    """Return `mean_price` and `final_price`, and also `mean_price.GOOD` and so on for several."""
    totals = {market.goods: Sales() for market in run.markets}
    latest: dict[GoodPair, float | None] = {}
    for _, goods, sales in sales_by_step(run, run.first_step, run.last_step):
        totals[goods].volume += sales.volume
        totals[goods].paid += sales.paid
        latest[goods] = sales.price
    measures: dict[str, float | None] = {"mean_price": None, "final_price": None}
    suffixes = [(run.trading.priced.goods, "")] if run.trading.priced else []
    for goods, suffix in suffixes + [(g, f".{name}") for g, name in _column_names(run).items()]:
        measures[f"mean_price{suffix}"] = totals[goods].price
        measures[f"final_price{suffix}"] = latest.get(goods)
    return measures


def _column_names(run: RunReader) -> dict[GoodPair, str]:
    """Return the name in a table of each market, or nothing unless there are several."""
    markets = run.markets[:_MAX_MARKETS_WITH_COLUMNS] if run.markets[1:] else []
    return {m.goods: name for m, name in zip(markets, run.trading.names(), strict=False)}

"""Finding a run's markets: those that it declares, and those that its trades and orders imply."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from vmt_recorder.economics.market import Market, read_markets
from vmt_recorder.economics.orders import ORDERED_GOODS_KEY
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtplay.block import Block, BlockHead
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtrec.pages import IN_RANGE
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.omissions import is_version_1_2_or_later
from vmt_recorder.model.prices import (
    MARKETS_KEY,
    GoodPair,
    distinct_pairs,
    is_name_of_money,
    mean_price,
    named_money,
    named_pair,
    order_pair,
)
from vmt_recorder.model.records import TradeRecord
from vmt_recorder.model.summaries import SummaryColumns
from vmt_recorder.model.values import Floats
from vmt_recorder.model.world import metadata_goods, metadata_names
from vmt_recorder.run.old_metadata import markets_from_scenario

_PAIRS_SQL = f"SELECT DISTINCT good_from_agent1, good_from_agent2 FROM trades WHERE {IN_RANGE}"


@dataclass(frozen=True)
class FoundMarkets:
    """A run's markets, the declared ones first."""

    markets: list[Market]
    money: str | None
    """The good that serves as money, or None in barter."""
    priced: Market | None
    """The market whose price is the run's `price`, or None if nothing puts one market first."""
    stores_price: bool
    """Whether the price that the files store for each step is that market's."""

    def price(self, trades: Sequence[TradeRecord]) -> float | None:
        """Return the run's `price` for a step with these trades."""
        return mean_price(trades, self.priced.goods) if self.priced and trades else None

    def reprice(self, block: SummaryColumns, steps: Iterable[Sequence[TradeRecord]]) -> Floats:
        """Return the run's `price` at each step of a block, given the trades of each step."""
        prices = {trades[0].step: self.price(trades) for trades in steps} if self.priced else {}
        return np.array(list(map(prices.get, block.step.tolist())), np.float64)

    def names(self) -> list[str]:
        """Name each market by its good or, if the good has several, as in "bread/gold"."""
        counts = Counter(market.good for market in self.markets)
        return [m.good if counts[m.good] == 1 else "/".join(m.goods) for m in self.markets]

    def price_name(self, market: Market) -> str:
        """Return what a market's price is called among the measures of a run."""
        is_first = not self.markets or (self.priced and self.priced.goods == market.goods)
        return "price" if is_first else f"the price of {market.good} in {market.money}"

    def market_of(self, trade: TradeRecord) -> Market | None:
        """Return the market in which a trade was made, or None if it swaps a good for itself."""
        return self._by_goods.get((trade.good_from_agent1, trade.good_from_agent2))

    @cached_property
    def _by_goods(self) -> dict[GoodPair, Market]:
        return {goods: m for m in self.markets for goods in (m.goods, (m.money, m.good))}


class MarketFinder:
    """Finds the markets of a file, reading each step's trades only once as a live run grows.

    `on_change` is called when the markets differ from those found before.
    """

    def __init__(
        self, file: PlaybackReader | SimulationRecording, on_change: Callable[[], None]
    ) -> None:
        self._file, self._on_change = file, on_change
        self._traded: set[GoodPair] = set()
        self._next_step = 0
        self._latest: list[tuple[GoodPair, bool]] | None = None

    def find(self, metadata: Mapping[str, Any], last_step: int | None) -> FoundMarkets:
        """Return the markets up to `last_step`, which is None if the file holds no trades."""
        stored = metadata.get(MARKETS_KEY)
        declared = markets_from_scenario(metadata) if stored is None else read_markets(stored)
        is_only_pair = declared and {*declared[0].goods} == {*metadata_goods(metadata)}
        if last_step is not None and last_step >= self._next_step and not is_only_pair:
            self._traded |= _read_traded_pairs(self._file, self._next_step, last_step)
            self._next_step = last_step + 1
        markets, money = _build_markets(metadata, declared, self._traded)
        first = markets[0] if markets else None
        is_chosen = (
            declared or len(markets) == 1 or (first and first.good in metadata_goods(metadata))
        )
        priced = first if is_chosen else None
        stores_price = last_step is None or _stores_price(metadata, priced, self._traded)
        previous, self._latest = self._latest, [(m.goods, m.has_orders) for m in markets]
        if previous not in (None, self._latest):
            self._on_change()
        return FoundMarkets(markets, money, priced, stores_price)


def _read_traded_pairs(
    file: PlaybackReader | SimulationRecording, first: int, last: int
) -> set[GoodPair]:
    """Return the pairs of goods that were traded in a range of steps, skipping any damage."""
    pairs: set[GoodPair] = set()
    if isinstance(file, PlaybackReader):
        for number in file.blocks.block_numbers(first, last):
            with suppress(RecordingError):
                # A block's head names its goods, and is much faster to read than its trades.
                possible = file.blocks.read_head(number, BlockHead.possible_trades)
                if possible is None or not distinct_pairs(possible) <= pairs:
                    pairs |= distinct_pairs(file.blocks.read_block(number, Block.traded_goods))
    else:
        with suppress(RecordingError):
            pairs.update(
                file.pages.read_range(lambda a, b: (str(a), str(b)), _PAIRS_SQL, first, last)
            )
    return distinct_pairs(pairs)


def _build_markets(
    metadata: Mapping[str, Any], declared: list[Market], traded: set[GoodPair]
) -> tuple[list[Market], str | None]:
    """Return a run's markets and its money, given the pairs of goods that it `traded`."""
    goods, named = metadata_goods(metadata), named_pair(metadata)
    ordered = metadata_names(metadata, ORDERED_GOODS_KEY)
    money = named_money(metadata) or _infer_money(declared, traded, ordered)
    undeclared = traded - distinct_pairs(market.goods for market in declared)
    pairs = {order_pair(pair, money, goods) for pair in undeclared}
    placed = {good for pair in (*pairs, *(market.goods for market in declared)) for good in pair}
    unit = money or (named[1] if named else "money")
    pairs |= {(good, unit) for good in ordered if good not in placed and good != unit}
    if named and not (declared or pairs) and named[0] != named[1]:
        pairs = {named}
    position = {good: index for index, good in enumerate(goods)}
    found = sorted(pairs, key=lambda p: (position.get(p[0], len(goods)), p[1] != money, p))
    markets = _attach_orders([*declared, *(Market(*pair) for pair in found)], ordered)
    if len(markets) == 1 and not named_money(metadata):
        (only,) = markets
        money = only.money if only.has_orders or is_name_of_money(only.money) else None
    return markets, money


def _stores_price(
    metadata: Mapping[str, Any], priced: Market | None, traded: set[GoodPair]
) -> bool:
    """Return whether the price that `PricedGoods` chose for each step is that of `priced`."""
    # Files from before format 1.2 hold a geometric mean, and hand-written ones any price.
    if priced is None or not is_version_1_2_or_later(metadata) or "host" not in metadata:
        return priced is None and not traded
    only = order_pair(min(traded), named_money(metadata)) if len(traded) == 1 else None
    return (named_pair(metadata) or only) == priced.goods


def _infer_money(
    declared: list[Market], traded: set[GoodPair], ordered: tuple[str, ...]
) -> str | None:
    """Return the first declared money, or the one good in every trade that has no orders."""
    if declared:
        return declared[0].money
    shared = set.intersection(*map(set, traded)).difference(ordered) if traded else set()
    return shared.pop() if len(shared) == 1 else None


def _attach_orders(markets: list[Market], ordered: tuple[str, ...]) -> list[Market]:
    """Point the first market for each good that has orders at the attributes that store them."""
    waiting = set(ordered)
    for index, market in enumerate(markets):
        if market.good in waiting:
            waiting.remove(market.good)
            markets[index] = replace(market, **market.fields_for_reported_orders())
    return markets

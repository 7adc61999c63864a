"""Turning a class's market into frames, with each student's account of what happened."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from vmt_recorder.economics.market import Market, store_markets
from vmt_recorder.hosts.objects.spaces import NO_RESOURCES
from vmt_recorder.model.capture import Capture, Conventions
from vmt_recorder.model.columns import copy_field
from vmt_recorder.model.copies import PackedTable
from vmt_recorder.model.omissions import PRIVATE_LABELS_KEY
from vmt_recorder.model.records import Phase, RecordingLevel, TradeRecord
from vmt_recorder.tables.class_market import ClassMarket, MarketEvent, MarketRound, Sale
from vmt_recorder.tables.writing import ImportedRun
from vmt_recorder.wording import format_count, format_number

_GOODS = _GOOD, _MONEY = "units", "money"
_SERIES = (
    *("efficiency", "units_sold", "buyers_price"),
    *("buyers_surplus", "sellers_surplus", "deadweight_loss"),
)


def class_run(market: ClassMarket, title: str) -> ImportedRun:
    """Return a market as a run. A round opens in its first step, and closes in its last."""
    has_quotes = any(e[3:] != (None, None) for each in market.rounds for e in each.events)
    declared = Market(
        *_GOODS,
        period=market.period,
        period_name="round",
        value_attribute="value",
        cost_attribute="cost",
        bid_attribute="bid" if has_quotes else None,
        ask_attribute="ask" if has_quotes else None,
        utility_is_surplus=True,
    )
    metadata: dict[str, Any] = {
        "title": title,
        "goods": _GOODS,
        "markets": [declared],
        "series": _SERIES,
        "changes": list(_changes(market)),
        "calls": ["bid", "ask"],
        "reports_transfers": True,
        PRIVATE_LABELS_KEY: True,
    }
    captures = _captures(market)
    return ImportedRun(store_markets(metadata), captures, RecordingLevel.ECONOMIC, [*market.report])


def _changes(market: ClassMarket) -> Iterator[dict[str, Any]]:
    """Yield a rule change for each round whose supply or demand is new."""
    for before, now in pairwise(market.rounds):
        sides = {"values": now.demand != before.demand, "costs": now.supply != before.supply}
        if changed := " and ".join(name for name, is_new in sides.items() if is_new):
            step = (now.number - 1) * market.period + 1
            yield {"step": step, "name": f"Round {now.number}: new {changed}", "set": {}}


def _captures(market: ClassMarket) -> Iterator[Capture]:
    totals: dict[int, float] = defaultdict(float)
    before, last_step = None, None
    for market_round in market.rounds:
        start, floor = (
            (market_round.number - 1) * market.period,
            _Floor(market, market_round, totals),
        )
        if last_step is None:
            before = floor.agents(with_reasons=False)
            yield Capture(start, before, NO_RESOURCES, conventions=Conventions(_GOODS))
        elif last_step != start:
            before = None
        phase = Phase(f"Round {market_round.number}", forage=False)
        for last_step, trades in enumerate(floor.play(market.period, start), start + 1):
            agents, is_last = floor.agents(), last_step == start + market.period
            yield Capture(
                *(last_step, agents, NO_RESOURCES, phase),
                conventions=Conventions(_GOODS),
                before=before,
                trades=trades,
                metrics=market_round.results() if is_last else None,
            )
            before = agents


class _Trader:
    """One trader in one round, with the words for what it did last."""

    def __init__(self, limits: Sequence[float], *, is_buyer: bool) -> None:
        self.limits, self.is_buyer = limits, is_buyer
        self.verb, self.past = ("buy", "bought") if is_buyer else ("sell", "sold")
        self.limit_name, self.quote_name = ("value", "bid") if is_buyer else ("cost", "ask")
        self.traded, self.surplus = 0, 0.0
        self.quote: float | None = None
        self.status, self.action = f"{self.verb}ing", "idle"
        units = format_count(len(limits), "unit")
        self.reason = f"A new round begins, with {units} to {self.verb}. {self._describe_limit()}."

    def _describe_limit(self) -> str:
        unit = f" of unit {self.traded + 1}" if len(self.limits) > 1 else ""
        return f"The {self.limit_name}{unit} is {format_number(self.limits[self.traded])}"

    def wait(self) -> None:
        """Begin a step in which the trader may do nothing."""
        self.action = "idle"
        if self.traded == len(self.limits):
            self.reason = f"Has nothing more to {self.verb} in this round. {self._describe_total()}"
        else:
            so_far = f"Has {self.past} {self.traded}" if self.traded else f"Has not {self.past} yet"
            self.reason = f"{so_far}. {self._describe_limit()}."

    def offer(self, price: float) -> None:
        self.quote = price
        if self.action != "trade":
            verb = "Bid" if self.is_buyer else "Asked"
            self.reason = f"{verb} {format_number(price)}. {self.reason.partition('. ')[2]}"

    def trade(self, price: float) -> float:
        """Trade the next unit, and return the surplus on it."""
        gain = round((self.limits[self.traded] - price) * (1 if self.is_buyer else -1), 9)
        outcome = f"{'gains' if gain > 0 else 'loses'} {format_number(abs(gain))}"
        reason = f"{self._describe_limit()}, so {self.verb}ing at {format_number(price)} "
        reason += f"{outcome if gain else 'breaks even'}."
        self.reason = f"{self.reason} {reason}" if self.action == "trade" else reason
        self.traded, self.surplus, self.quote = self.traded + 1, round(self.surplus + gain, 9), None
        self.action = "trade"
        self.status = self.past if self.traded == len(self.limits) else self.status
        return gain

    def close(self, prices: Sequence[float]) -> None:
        """End the round, in which trades were made at these prices."""
        self.quote = None
        if self.traded == len(self.limits):
            return
        self.status = self.past if self.traded else "left out"
        lead = f"Did not {self.verb}{' more' if self.traded else ''}. {self._describe_limit()}"
        if not prices:
            self.reason = f"{lead}, and nobody traded."
            return
        best = f"lowest price was {format_number(min(prices))}"
        best = best if self.is_buyer else f"highest price was {format_number(max(prices))}"
        self.reason = f"{lead}, and the round’s {best}."
        self.reason += f" {self._describe_total()}" if self.traded else ""

    def _describe_total(self) -> str:
        return f"The surplus in this round is {format_number(self.surplus)}."


class _Floor:
    """Plays the events of one round. `totals` has each trader's surplus over all rounds so far."""

    def __init__(
        self, market: ClassMarket, market_round: MarketRound, totals: dict[int, float]
    ) -> None:
        self._round, self._totals = market_round, totals
        traders = {n: _Trader(own, is_buyer=True) for n, own in market_round.values.items()}
        traders |= {n: _Trader(own, is_buyer=False) for n, own in market_round.costs.items()}
        self._traders = dict(sorted(traders.items()))
        everyone = self._traders.values()
        limits = [
            {t.limit_name + (f".{n}" if n > 1 else ""): at for n, at in enumerate(t.limits, 1)}
            for t in everyone
        ]
        self._fixed_columns = (
            copy_field("id", list(self._traders))
            | copy_field("x", [None] * len(traders))
            | copy_field("y", [None] * len(traders))
            | copy_field("kind", ["Buyer" if each.is_buyer else "Seller" for each in everyone])
            | copy_field("label", list(map(market.names.get, self._traders)))
            | copy_field("attributes", limits)
        )

    def play(self, period: int, start: int) -> Iterator[list[TradeRecord]]:
        """Take each of the round's steps, which follow step `start`, and yield its trades."""
        yield []
        events = list(zip(self._round.events, self._round.sales(), strict=True))
        slots = min(period - 2, len(events))
        by_step = defaultdict(list)
        for index, event in enumerate(events):
            by_step[index * slots // len(events)].append(event)
        for slot in range(period - 1):
            for trader in self._traders.values():
                trader.wait()
            trades = [self._apply(*each, start + slot + 2) for each in by_step[slot]]
            if slot == period - 2:
                prices = [sale.price for _, sale in events if sale]
                for trader in self._traders.values():
                    trader.close(prices)
            yield list(filter(None, trades))

    def _apply(self, event: MarketEvent, sale: Sale | None, step: int) -> TradeRecord | None:
        """Carry out one event, and return its trade if it is one."""
        for who, quote in ((event.buyer, event.bid), (event.seller, event.ask)):
            if who is not None and quote is not None:
                self._traders[who].offer(quote)
        if sale is None:
            return None
        utilities = []
        for who, quote in ((sale.buyer, event.bid), (sale.seller, event.ask)):
            trader, before = self._traders[who], self._totals[who]
            self._totals[who] = round(before + trader.trade(sale.price), 9)
            if quote is not None:
                trader.reason += f" The last {trader.quote_name} was {format_number(quote)}."
            utilities += [before, self._totals[who]]
        amounts = {"quantity_from_agent1": sale.price, "quantity_from_agent2": 1}
        return TradeRecord(step, sale.buyer, sale.seller, _MONEY, _GOOD, *utilities, **amounts)  # type: ignore[arg-type]

    def agents(self, *, with_reasons: bool = True) -> PackedTable:
        """Return the traders as they now are."""
        everyone = self._traders.values()
        quotes = [{} if t.quote is None else {t.quote_name: t.quote} for t in everyone]
        agents = (
            self._fixed_columns
            | copy_field("utility", [self._totals[who] for who in self._traders])
            | copy_field("attributes", quotes)
            | copy_field("states", [{"status": each.status} for each in everyone])
        )
        if with_reasons:
            agents["action"] = [each.action for each in everyone]
            agents["reason"] = [each.reason for each in everyone]
        return agents

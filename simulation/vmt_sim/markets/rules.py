"""The prices at which each trader in a double auction may trade, under the settings in force."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

from vmt_sim.markets.traders import Match, Trader, free_price, round_money
from vmt_sim.scenario.changes import EconomySettings
from vmt_sim.world.random_draws import RandomSource


@dataclass(frozen=True, slots=True)
class MarketRules:
    """The taxes and price limits in force. A price is what the buyer hands to the seller."""

    settings: EconomySettings
    allows_losses: bool
    buyers_tax: float
    sellers_tax: float
    floor: float
    ceiling: float
    """With a world price, the floor is what an export earns and the ceiling an import's cost."""
    low: float
    high: float
    """A little below the lowest price that any seller would take, and above any buyer's highest."""
    values: list[float]
    costs: list[float]
    """Every unit's limit, the keenest first."""
    _ranges: dict[tuple[int, int], tuple[float, float]] = field(default_factory=dict)
    """Each quote range found so far, by the trader's id and its number of trades today."""

    @classmethod
    def from_settings(
        cls, settings: EconomySettings, traders: Sequence[Trader], *, allows_losses: bool
    ) -> Self:
        values = sorted((v for t in traders if t.is_buyer for v in t.limits), reverse=True)
        costs = sorted(c for t in traders if not t.is_buyer for c in t.limits)
        tax = settings.tax or 0
        buyers_tax, sellers_tax = (tax, 0) if settings.tax_on == "buyers" else (0, tax)
        floor, ceiling = settings.price_floor or 0, settings.price_ceiling
        if settings.world_price is not None:
            floor = settings.world_price
            ceiling = round_money(floor + (settings.tariff or 0))
        low, high = sorted((max(costs[0] + sellers_tax, 0), max(values[0] - buyers_tax, 0)))
        margin = (high - low or high or 1) / 10
        limits = floor, math.inf if ceiling is None else ceiling
        span = max(low - margin, 0), high + margin
        return cls(settings, allows_losses, buyers_tax, sellers_tax, *limits, *span, values, costs)

    @property
    def has_world(self) -> bool:
        return self.settings.world_price is not None

    def tax_paid_by(self, trader: Trader) -> float:
        return self.buyers_tax if trader.is_buyer else self.sellers_tax

    def break_even_price(self, trader: Trader, limit: float | None = None) -> float:
        """Return the price at which a unit gains a trader nothing. By default it is the next."""
        limit = trader.limit if limit is None else limit
        tax = self.tax_paid_by(trader)
        return round_money(limit - trader.sign * tax) if tax else limit

    def quote_range(self, trader: Trader) -> tuple[float, float]:
        """Return a trader's lowest and highest allowed quote; lowest > highest if priced out."""
        if (key := (trader.id, len(trader.deals))) not in self._ranges:
            self._ranges[key] = self._find_quote_range(trader)
        return self._ranges[key]

    def _find_quote_range(self, trader: Trader) -> tuple[float, float]:
        if not trader.units_left:
            return math.inf, -math.inf
        if trader.is_buyer:
            max_bid = self.high if self.allows_losses else self.break_even_price(trader)
            return self.floor, min(self.ceiling, max_bid)
        min_ask = self.sellers_tax if self.allows_losses else self.break_even_price(trader)
        return max(self.floor, min_ask), self.ceiling

    def can_trade(self, trader: Trader) -> bool:
        """Return whether a trader has a unit left that it may trade at some price."""
        lowest, highest = self.quote_range(trader)
        return lowest <= highest

    def greatest_surplus(self) -> float:
        """Return the best that society could do: under free trade, and with the external cost."""
        if (world := self.settings.world_price) is not None:
            gains = [value - world for value in self.values] + [world - c for c in self.costs]
        else:
            damage = self.settings.external_cost or 0
            gains = [v - c - damage for v, c in zip(self.values, self.costs, strict=False)]
        return sum(gain for gain in gains if gain > 0)


class Strategy(Protocol):
    """A way for the traders of an auction to reach prices."""

    def apply_rules(self, rules: MarketRules) -> None:
        """Follow `rules` from now on. This is called at the start of each day, and at a change."""

    def take_turns(self, rng: RandomSource, steps_left: int) -> Iterator[Match]:
        """Set the traders' quotes for one step, and yield each trade for the caller to settle.

        `steps_left` counts this step and the rest of the day.
        """

    def pause(self) -> None:
        """Withdraw all quotes, in a step in which nobody may trade."""

    def serialize(self) -> dict[str, Any]:
        """Return the state that can affect later steps, as plain data."""


def set_limits(traders: Sequence[Trader], settings: EconomySettings) -> None:
    """Apply the slope and shift settings to the limits of each trader who has not traded today."""
    sides = (
        [x for t in traders if t.is_buyer == side for x in t.listed_limits]
        for side in (True, False)
    )
    pivot = free_price(*sides) if settings.demand_slope or settings.supply_slope else 0
    for trader in traders:
        slope = (settings.demand_slope if trader.is_buyer else settings.supply_slope) or 1
        shift = (settings.value_shift if trader.is_buyer else settings.cost_shift) or 0
        if not trader.deals:
            moved = (pivot + slope * (limit - pivot) + shift for limit in trader.listed_limits)
            trader.limits = tuple(max(round_money(limit), 0) for limit in moved)


def queue_of_units(
    traders: Sequence[Trader],
    rules: MarketRules,
    worst: float,
    luck: tuple[float, RandomSource] | None,
    *,
    buyers: bool,
) -> list[Trader]:
    """Return a side's traders, once for each unit left that would trade at `worst`, keenest last.

    `luck` is a price and a generator: all who would trade at that price are ordered at random.
    """
    sign = 1 if buyers else -1
    units = [
        (keenness, trader.id)
        for trader in traders
        if trader.is_buyer == buyers
        for unit in trader.limits[len(trader.deals) :]
        if (keenness := sign * rules.break_even_price(trader, unit)) >= sign * worst
    ]
    if luck is None:
        return [traders[trader_id] for _, trader_id in sorted(units)]
    price, rng = luck
    drawn = sorted((min(keenness, sign * price), rng.random(), n) for keenness, n in units)
    return [traders[trader_id] for _, _, trader_id in drawn]


def queued_ids(queues: list[list[Trader]] | None) -> list[list[int]]:
    return [[trader.id for trader in queue] for queue in queues or ()]

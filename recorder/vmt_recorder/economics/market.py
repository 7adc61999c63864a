"""The markets that a run declares, and the policies in force in them."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, asdict, dataclass, field, fields
from decimal import Decimal
from numbers import Integral, Real
from operator import itemgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from vmt_recorder.economics.orders import (
    MAX_AMOUNT,
    SIDES,
    OrderAttributes,
    Orders,
    Side,
    read_orders,
)
from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.prices import MARKETS_KEY, GoodPair
from vmt_recorder.model.values import Mask, as_float, int_if_whole
from vmt_recorder.wording import format_number, join_words

TAX_KINDS = ("tax", "subsidy", "tariff")
"""The kinds of transfer that are part of the trade on which they are paid."""
MAX_SWAP_UNITS = 4096
"""The largest trade limit, and the most units of the good in any swap that is searched for."""

_MAX_MARKETS = 100
_MAX_POLICIES = 1001
_PRICE_TOLERANCE = 1e-10
_POLICY_CHOICES = {"tax_on": ("sellers", "buyers"), "monopoly": (False, True)}
_POLICY_AMOUNTS = ("tax", "external_cost", "tariff", "catch_tax")
_ORDER_FIELDS = {
    "buy": ("value_attribute", "bid_attribute", "demand_attribute"),
    "sell": ("cost_attribute", "ask_attribute", "supply_attribute"),
}


@dataclass(frozen=True, slots=True)
class Policy:
    """The rules of a market. A price is what the buyer hands to the seller."""

    tax: float = 0
    """What is paid on each unit sold, by the seller unless `tax_on` says otherwise.

    A negative tax is a subsidy.
    """
    floor: float | None = None
    ceiling: float | None = None
    trade_limit: int | None = None
    """In barter of whole units, the most units that each side may give in one swap."""
    quota: float | None = None
    """The most units that all agents together may collect in a step."""
    _: KW_ONLY
    tax_on: Literal["sellers", "buyers"] = "sellers"
    external_cost: float = 0
    """What each unit sold costs those who are not in the market. A negative cost is a benefit."""
    world_price: float | None = None
    """The price at which the rest of the world trades. Its agents have no values or costs."""
    tariff: float = 0
    """The duty on each unit imported. The foreign seller pays it, and adds it to the price."""
    monopoly: bool = False
    """Whether the sellers are one firm."""
    catch_tax: float = 0
    """The tax rate on what agents harvest, from 0 to 1: at 0.5, the tax takes half of a catch."""

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not _is_valid_policy_field(name, value):
                raise RecordingError(f"A policy cannot have {value!r} as its {name}.")
            if value is not None and name not in _POLICY_CHOICES:
                object.__setattr__(self, name, int_if_whole(as_float(value)))

    @property
    def buyers_tax(self) -> float:
        return self.tax if self.tax_on == "buyers" else 0

    @property
    def sellers_tax(self) -> float:
        return self.tax - self.buyers_tax

    @property
    def price_range(self) -> tuple[float, float]:
        """The lowest and the highest price allowed, which are infinite where there is no limit."""
        if self.world_price is not None:
            return self.world_price, self.world_price + self.tariff
        floor, ceiling = self.floor, self.ceiling
        return -math.inf if floor is None else floor, math.inf if ceiling is None else ceiling

    def allows(self, units: ArrayLike, paid: ArrayLike) -> Mask:
        """Return whether paying `paid` for `units` respects the price floor and ceiling."""
        price, (floor, ceiling) = np.divide(paid, units), self.price_range
        above_floor = price >= floor - _PRICE_TOLERANCE
        return np.asarray(above_floor & (price <= ceiling + _PRICE_TOLERANCE))

    @property
    def description(self) -> str | None:
        """A phrase such as "a tax of 40 and a ceiling of 70", or None if prices are free."""
        kind = "tax" if self.tax > 0 else "subsidy"
        parts = [f"a {kind} of {format_number(abs(self.tax))}"] if self.tax else []
        limits = {"floor": self.floor, "ceiling": self.ceiling}
        limits |= {"world price": self.world_price, "tariff": self.tariff or None}
        parts += [
            f"a {name} of {format_number(at)}" for name, at in limits.items() if at is not None
        ]
        return join_words([*parts, "a monopoly"] if self.monopoly else parts) or None


@dataclass(frozen=True, slots=True, eq=False)
class Market:
    """A market in which `good` is traded for `money`, with its rules and its trading periods."""

    good: str
    money: str
    _: KW_ONLY
    period: int | None = None
    """The number of steps in a trading period, if there are periods. The first begins at step 1."""
    period_name: str = "day"
    value_attribute: str | None = None
    """The agent attribute that holds a buyer's limit: the most that it would pay for a unit."""
    cost_attribute: str | None = None
    """The agent attribute that holds a seller's limit: the least that it would take for a unit."""
    bid_attribute: str | None = None
    """The agent attribute that holds the price that a buyer is offering now."""
    ask_attribute: str | None = None
    """The agent attribute that holds the price that a seller is asking now."""
    called_price_attribute: str | None = None
    """The agent attribute that holds an auctioneer's price, only while one is being called."""
    demand_attribute: str | None = None
    """The agent attribute that holds the quantity it would buy, if that is not one unit."""
    supply_attribute: str | None = None
    """The agent attribute that holds the quantity it would sell, if that is not one unit."""
    productivity_attribute: str | None = None
    """The start of the names of the attributes that hold what an agent can make in a period.

    Each name ends with a dot and a good, as in `productivity.fish`.
    """
    output_attribute: str | None = None
    """The start of the names of the attributes that hold what it made, as in `made.fish`."""
    words: Mapping[str, str] = field(default_factory=dict)
    """Other words for `price`, `buyers`, `sellers`, `unit`, `glut` and `shortage`."""
    revenue_series: str | None = None
    """The name of the series that holds the taxes collected so far, less subsidies."""
    utility_is_surplus: bool = False
    """Whether an agent's utility is its surplus in money, and so can be summed over agents."""
    policies: Mapping[int, Policy] = field(default_factory=dict)
    """Each policy, by the first step at which it is in force."""

    def __post_init__(self) -> None:
        if problem := self._find_problem():
            raise RecordingError(f"The market for {self.good!r} is not valid: {problem}.")

    @property
    def goods(self) -> GoodPair:
        """The good and the money."""
        return self.good, self.money

    @property
    def has_reservation_prices(self) -> bool:
        """Whether buyers and sellers may have recorded limits."""
        return self.value_attribute is not None

    @property
    def has_orders(self) -> bool:
        """Whether agents have recorded limits or quotes."""
        return bool(self.value_attribute or self.bid_attribute or self.ask_attribute)

    @property
    def has_production(self) -> bool:
        """Whether the agents are producers, with a recorded productivity for each good."""
        return self.productivity_attribute is not None

    @property
    def trades_single_units(self) -> bool:
        """Whether every trade is of one unit, and agents keep their limits for the period."""
        has_quantities = self.demand_attribute or self.supply_attribute
        return bool(self.period and self.value_attribute and not has_quantities)

    @property
    def is_centralized(self) -> bool:
        """Whether agents trade through an auction or an auctioneer, rather than in pairs."""
        return self.has_orders or self.called_price_attribute is not None

    def word(self, usual: str) -> str:
        """Return this market's word for one such as "price" or "glut"."""
        return self.words.get(usual, usual)

    def policy_at(self, step: int) -> Policy:
        """Return the tax and price limits in force at `step`."""
        start = max((start for start in self.policies if start <= step), default=None)
        return Policy() if start is None else self.policies[start]

    def orders(self, agents: AgentColumns, side: Side) -> Orders:
        """Return the orders that these agents have on one side of the market."""
        names = OrderAttributes(*(getattr(self, name) for name in _ORDER_FIELDS[side]))
        return read_orders(agents, names)

    def fields_for_reported_orders(self) -> dict[str, Any]:
        """Return the fields that point at stored `OrderRecord`s, keeping any that are set."""
        return {
            name: getattr(self, name) or stored
            for side in SIDES
            for name, stored in zip(
                _ORDER_FIELDS[side], OrderAttributes.for_good(self.good, side), strict=True
            )
        }

    def net_order(self, attributes: Mapping[str, float]) -> float:
        """Return what an agent would buy at the auctioneer's price, negative if it sells."""
        names = self.demand_attribute, self.supply_attribute
        demand, supply = (attributes.get(name or "", 0) for name in names)
        return demand - supply

    def _find_problem(self) -> str | None:
        """Return a phrase on the first invalid field, or None if all are valid."""
        for each in fields(self):
            value = getattr(self, each.name)
            if each.type in (str, str | None) and not isinstance(value, each.type):  # type: ignore[arg-type]
                return f"{each.name} must be text, not {value!r}"
        words = self.words.values() if isinstance(self.words, Mapping) else [None]
        if not all(isinstance(word, str) and word for word in words):
            return f"words must be a dict of texts, not {self.words!r}"
        if self.good == self.money:
            return "its good and its money must differ"
        if self.period is not None and not (_is_valid_step(self.period) and self.period > 0):
            return f"period must be a whole number of steps above 0, not {self.period!r}"
        if (self.value_attribute is None) != (self.cost_attribute is None):
            return "give both value_attribute and cost_attribute, or neither"
        if not isinstance(self.policies, Mapping) or not all(map(_is_valid_step, self.policies)):
            return "policies must be a dict whose keys are steps"
        for step, policy in self.policies.items():
            if not isinstance(policy, Policy):
                return f"the policy at step {step} must be a Policy, not {policy!r}"
        return None


def store_markets(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """Return a simulation's metadata with its `Market` objects converted to plain data."""
    declared = metadata.get(MARKETS_KEY)
    entries = declared if isinstance(declared, list | tuple) else [declared]
    if not (markets := [each for each in entries if isinstance(each, Market)]):
        return dict(metadata)
    stored = [
        {each.name: getattr(market, each.name) for each in fields(Market)}
        | {"policies": [{"step": step, **asdict(p)} for step, p in market.policies.items()]}
        for market in markets
    ]
    if len({frozenset(market.goods) for market in markets}) < len(markets):
        raise RecordingError("Two markets trade the same two goods. Declare one of them.")
    return {**metadata, MARKETS_KEY: stored}


def read_markets(stored: object) -> list[Market]:
    """Read the markets in a run's metadata. It is untrusted, so malformed entries are skipped."""
    markets: dict[frozenset[str], Market] = {}
    for entry in stored[:_MAX_MARKETS] if isinstance(stored, list) else ():
        if isinstance(entry, dict) and {"good", "money"} <= entry.keys():
            known = {each.name: entry[each.name] for each in fields(Market) if each.name in entry}
            known["policies"] = _read_policies(entry.get("policies"))
            with suppress(RecordingError):
                market = Market(**known)
                markets.setdefault(frozenset(market.goods), market)
    return list(markets.values())


def read_policy(stored: Mapping[str, Any]) -> Policy:
    """Build a policy from untrusted data, ignoring any value that is not a usable number."""
    settings: dict[str, Any] = {each.name: stored.get(each.name) for each in fields(Policy)}
    return Policy(**{k: value for k, value in settings.items() if _is_valid_policy_field(k, value)})


def _read_policies(stored: object) -> dict[int, Policy]:
    """Read a market's stored tax and price rules, keyed by the step at which each begins."""
    entries = stored[:_MAX_POLICIES] if isinstance(stored, list) else ()
    valid = (
        each for each in entries if isinstance(each, dict) and _is_valid_step(each.get("step"))
    )
    return {each["step"]: read_policy(each) for each in sorted(valid, key=itemgetter("step"))}


def _is_valid_policy_field(name: str, value: object) -> bool:
    if name in _POLICY_CHOICES:
        return isinstance(value, str | bool) and value in _POLICY_CHOICES[name]
    if value is None:
        return name not in _POLICY_AMOUNTS
    if name == "trade_limit":
        return isinstance(value, Integral) and 0 < int(value) <= MAX_SWAP_UNITS
    return isinstance(value, Real | Decimal) and abs(as_float(value)) <= MAX_AMOUNT


def _is_valid_step(value: object) -> bool:
    return isinstance(value, Integral) and 0 <= int(value) <= MAX_STEP


UNDECLARED_MARKET = Market("good", "money")
"""Stands in for the market of a run that has none. It has no periods and no policy."""

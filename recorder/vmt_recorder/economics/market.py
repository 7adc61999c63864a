"""The markets that a run declares, and the policies in force in them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, asdict, dataclass, field, fields
from numbers import Integral, Real
from operator import itemgetter
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.values import Floats, Mask
from vmt_recorder.model.world import metadata_goods
from vmt_recorder.wording import format_number, join_words

MARKETS_KEY = "markets"
TAX_KINDS = ("tax", "subsidy")
"""The kinds of transfer that are part of the trade on which they are paid."""
MAX_SWAP_UNITS = 4096
"""The largest trade limit, and the most units of the good in any swap that is searched for."""

_MAX_MARKETS = 100
_MAX_POLICIES = 1001
_MAX_AMOUNT = 1e12
_PRICE_TOLERANCE = 1e-10


@dataclass(frozen=True, slots=True)
class Policy:
    """The rules of a market. Prices are what the buyer pays."""

    tax: float = 0
    """What the seller pays on each unit sold. A negative tax is a subsidy."""
    floor: float | None = None
    ceiling: float | None = None
    trade_limit: int | None = None
    """In barter of whole units, the most units that each side may give in one swap."""
    quota: float | None = None
    """The most units that all agents together may collect in a step."""

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not _is_valid_policy_field(name, value):
                raise RecordingError(f"A policy cannot have {value!r} as its {name}.")

    def allows(self, units: ArrayLike, paid: ArrayLike) -> Mask:
        """Return whether paying `paid` for `units` respects the price floor and ceiling."""
        price, ceiling = np.divide(paid, units), np.inf if self.ceiling is None else self.ceiling
        above_floor = price >= (self.floor or 0) - _PRICE_TOLERANCE
        return np.asarray(above_floor & (price <= ceiling + _PRICE_TOLERANCE))

    @property
    def description(self) -> str | None:
        """A phrase such as "a tax of 40 and a ceiling of 70", or None if prices are free."""
        kind = "tax" if self.tax > 0 else "subsidy"
        parts = [f"a {kind} of {format_number(abs(self.tax))}"] if self.tax else []
        limits = {"floor": self.floor, "ceiling": self.ceiling}
        parts += [
            f"a {name} of {format_number(at)}" for name, at in limits.items() if at is not None
        ]
        return join_words(parts) or None


@dataclass(frozen=True, slots=True, eq=False)
class Market:
    """A market in which `good` is traded for `money`, as a simulation declares it."""

    good: str
    money: str
    _: KW_ONLY
    period: int | None = None
    """The number of steps in a trading period, if there are periods. The first begins at step 1."""
    period_name: str = "day"
    value_attribute: str | None = None
    """The agent attribute that holds a buyer's value for the one unit that it buys each period."""
    cost_attribute: str | None = None
    """The agent attribute that holds a seller's cost for the one unit that it sells each period."""
    called_price_attribute: str | None = None
    """The agent attribute that holds an auctioneer's price, only while one is being called."""
    demand_attribute: str | None = None
    """The agent attribute that holds the quantity it would buy at the called price."""
    supply_attribute: str | None = None
    """The agent attribute that holds the quantity it would sell at the called price."""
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
    def has_reservation_prices(self) -> bool:
        """Whether agents trade one unit a period, each with a recorded value or cost."""
        return self.value_attribute is not None

    @property
    def is_centralized(self) -> bool:
        """Whether agents trade through an auction or an auctioneer, rather than in pairs."""
        return self.has_reservation_prices or self.called_price_attribute is not None

    def policy_at(self, step: int) -> Policy:
        """Return the tax and price limits in force at `step`."""
        start = max((start for start in self.policies if start <= step), default=None)
        return Policy() if start is None else self.policies[start]

    def reservation_prices(self, agents: AgentColumns) -> tuple[Floats, Floats]:
        """Return each agent's value as a buyer and cost as a seller, with NaN where it has none."""
        unknown = np.full(len(agents), np.nan)
        names = self.value_attribute, self.cost_attribute
        values, costs = (agents.attributes.get(name or "", unknown) for name in names)
        return values, costs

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
    """Return a simulation's metadata with its `Market` objects converted to plain data.

    The first market's good and money become the run's first two goods, which prices are given in.
    """
    declared = metadata.get(MARKETS_KEY)
    entries = declared if isinstance(declared, list | tuple) else [declared]
    if not (markets := [each for each in entries if isinstance(each, Market)]):
        return dict(metadata)
    stored = [
        {each.name: getattr(market, each.name) for each in fields(Market)}
        | {"policies": [{"step": step, **asdict(p)} for step, p in market.policies.items()]}
        for market in markets
    ]
    goods = dict.fromkeys([markets[0].good, markets[0].money, *metadata_goods(metadata)])
    return {**metadata, MARKETS_KEY: stored, "goods": list(goods)}


def read_markets(stored: object) -> list[Market]:
    """Read the markets in a run's metadata. It is untrusted, so malformed entries are skipped."""
    markets = []
    for entry in stored[:_MAX_MARKETS] if isinstance(stored, list) else ():
        if isinstance(entry, dict) and {"good", "money"} <= entry.keys():
            known = {each.name: entry[each.name] for each in fields(Market) if each.name in entry}
            known["policies"] = _read_policies(entry.get("policies"))
            with suppress(RecordingError):
                markets.append(Market(**known))
    return markets


def read_policy(stored: Mapping[str, Any]) -> Policy:
    """Build a policy from untrusted data, ignoring any value that is not a usable number."""
    settings: dict[str, Any] = {each.name: stored.get(each.name) for each in fields(Policy)}
    settings["floor"] = settings["floor"] or None
    return Policy(**{k: value for k, value in settings.items() if _is_valid_policy_field(k, value)})


def _read_policies(stored: object) -> dict[int, Policy]:
    """Read a market's stored tax and price rules, keyed by the step at which each begins."""
    entries = stored[:_MAX_POLICIES] if isinstance(stored, list) else ()
    valid = (
        each for each in entries if isinstance(each, dict) and _is_valid_step(each.get("step"))
    )
    return {each["step"]: read_policy(each) for each in sorted(valid, key=itemgetter("step"))}


def _is_valid_policy_field(name: str, value: object) -> bool:
    if value is None:
        return name != "tax"
    if name == "trade_limit":
        return isinstance(value, int) and 0 < value <= MAX_SWAP_UNITS
    return isinstance(value, Real) and bool(abs(cast(float, value)) <= _MAX_AMOUNT)


def _is_valid_step(value: object) -> bool:
    return isinstance(value, Integral) and 0 <= int(value) <= MAX_STEP


UNDECLARED_MARKET = Market("good", "money")
"""Stands in for the market of a run that declares none. It has no periods and no policy."""

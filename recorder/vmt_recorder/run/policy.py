"""The changes that a simulation made to its own rules, and the policy in force at a step.

Both come from metadata, which may be a stranger's: what has another shape is passed over.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.losses import one_line
from vmt_recorder.model.records import Phase
from vmt_recorder.model.values import Mask
from vmt_recorder.run.lineage import forks_in
from vmt_recorder.wording import listed, number

CALLED_PRICE = "called price"
"""The attribute that agents have while an auctioneer is looking for the price."""
MOST_CHANGES = 1000
MOST_UNITS = 4096
"""The most units of the first good in a swap that is tried. The second good has no limit."""
_PRICE_ROUNDING = 1e-10
_LARGEST_SETTING = 1e12


@dataclass(frozen=True, slots=True, eq=False)
class RuleChange:
    """What was changed just before a step. `kinds` are the agents that `settings` matter to."""

    step: int
    name: str
    settings: Mapping[str, Any]
    kinds: Sequence[object] | None

    def touches(self, kind: str | None) -> bool:
        return self.kinds is None or kind in self.kinds


def changes_in(metadata: Mapping[str, Any]) -> list[RuleChange]:
    """In order of steps, with those that the run has not reached."""
    stored, changes = metadata.get("changes"), []
    for entry in stored[:MOST_CHANGES] if isinstance(stored, list) else ():
        match entry:
            case {"step": int(step), "name": str(name)} if 0 <= step <= MAX_STEP:
                settings, kinds = entry.get("set"), entry.get("kinds")
                settings = settings if isinstance(settings, dict) else {}
                kinds = kinds if isinstance(kinds, list) else None
                changes.append(RuleChange(step, one_line(name), settings, kinds))
    by_function = (fork for fork in forks_in(metadata) if fork.by_function)
    changes += [RuleChange(fork.step + 1, fork.name, {}, ()) for fork in by_function]
    return sorted(changes, key=lambda change: change.step)


def named_steps(
    phases: Iterable[tuple[int, Phase]], changes: Iterable[RuleChange]
) -> list[tuple[int, str]]:
    """The steps at which a phase begins or a change is made, in order. A change's name wins."""
    names: dict[int, list[str]] = {}
    for change in changes:
        names.setdefault(change.step, []).append(change.name)
    named = {step: phase.name for step, phase in phases}
    return sorted((named | {step: "; ".join(some) for step, some in names.items()}).items())


@dataclass(frozen=True, slots=True)
class Policy:
    """The rules on trade. Prices are what the buyer pays, and the seller pays `tax` on each unit.

    `trade_limit` is the most units a side in one swap, and `quota` the most collected in a step.
    """

    tax: float = 0
    floor: float | None = None
    ceiling: float | None = None
    trade_limit: int | None = None
    quota: float | None = None

    @classmethod
    def at(cls, metadata: Mapping[str, Any], changes: Sequence[RuleChange], step: int) -> Self:
        """That under which a step ran."""
        settings = dict(_scenario_of(metadata))
        for change in changes:
            if change.step <= step:
                settings |= change.settings
        keys = "tax", "price_floor", "price_ceiling", "trade_limit"
        tax, floor, ceiling, limit = (_number(settings.get(key)) for key in keys)
        barters = settings.get("exchange") != "auctioneer"
        limit = limit if isinstance(limit, int) and 0 < limit <= MOST_UNITS and barters else None
        return cls(tax or 0, floor or None, ceiling, limit, _number(settings.get("quota")))

    def allows(self, units: ArrayLike, paid: ArrayLike) -> Mask:
        """Whether so much may be paid for so many units, given the floor and the ceiling."""
        price, ceiling = np.divide(paid, units), np.inf if self.ceiling is None else self.ceiling
        above_floor = price >= (self.floor or 0) - _PRICE_ROUNDING
        return np.asarray(above_floor & (price <= ceiling + _PRICE_ROUNDING))

    @property
    def in_words(self) -> str | None:
        """Such as "a tax of 40 and a ceiling of 70"; None where prices are left alone."""
        kind = "tax" if self.tax > 0 else "subsidy"
        parts = [f"a {kind} of {number(abs(self.tax))}"] if self.tax else []
        limits = {"floor": self.floor, "ceiling": self.ceiling}
        parts += [f"a {name} of {number(at)}" for name, at in limits.items() if at is not None]
        return listed(parts) or None


def _scenario_of(metadata: Mapping[str, Any]) -> Mapping[str, Any]:
    scenario = metadata.get("scenario")
    return scenario if isinstance(scenario, dict) else {}


def auction_day(metadata: Mapping[str, Any]) -> int | None:
    """The steps in a day, if the run is a double auction. The first day begins at step 1."""
    match _scenario_of(metadata):
        case {"auction": {"day": int(day)}} if 0 < day <= MAX_STEP:
            return day
    return None


def _number(value: object) -> float | None:
    return value if isinstance(value, int | float) and abs(value) <= _LARGEST_SETTING else None

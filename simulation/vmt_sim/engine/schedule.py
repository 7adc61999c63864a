"""Lookup of the settings, phase and changes that apply at each step of a scenario."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from vmt_sim.scenario.changes import REMOVED_SETTING, EconomySettings, ScheduledChange
from vmt_sim.scenario.model import Scenario, ScenarioPhase
from vmt_sim.world.wording import format_amount

SWITCH_LABELS = {"forage": "foraging", "trade": "trade"}
_OPTIONAL_POLICIES = ("tax_on", "external_cost", "world_price", "tariff", "monopoly", "catch_tax")
"""The settings that a recorded policy holds under their own names, where they are set."""


class Schedule:
    """The settings, phase and scheduled changes of a scenario, looked up by step."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        by_step = scenario.settings_by_step()
        self._starts, self._settings = list(by_step), list(by_step.values())
        self.changes_by_step: dict[int, list[ScheduledChange]] = {}
        for change in sorted(scenario.changes, key=lambda change: change.step):
            self.changes_by_step.setdefault(change.step, []).append(change)

    def settings_at(self, step: int) -> EconomySettings:
        return self._settings[bisect_right(self._starts, step) - 1]

    def phase_at(self, step: int) -> ScenarioPhase | None:
        """Return the named period that says whether foraging and trade are open at `step`.

        If a setting overrides either, the phase is changed and renamed to match.
        """
        phases, settings = self._scenario.phases, self.settings_at(step)
        started_count = bisect_right(phases, max(step, 1), key=lambda phase: phase.start)
        phase = phases[started_count - 1] if phases else None
        if settings.forage is None and settings.trade is None:
            return phase
        overridden = {
            switch: on
            for switch in SWITCH_LABELS
            if (on := getattr(settings, switch)) not in (None, getattr(phase, switch, True))
        }
        if not overridden:
            # A recording stores only the start of each phase, so it cannot return to no phase.
            earlier = self._settings[: bisect_right(self._starts, step)]
            was_closed = any(False in (each.forage, each.trade) for each in earlier)
            return phase or (ScenarioPhase(name="All open") if was_closed else None)
        description = " and ".join(_describe_setting(*each) for each in overridden.items())
        name = description.capitalize() + (f", despite “{phase.name}”" if phase else "")
        return (phase or ScenarioPhase(name=name)).model_copy(update={**overridden, "name": name})

    def describe_changes(self) -> list[dict[str, Any]]:
        """Return the scheduled changes in step order, as a recording's metadata stores them."""
        return [
            {"step": step, "name": change.name or describe_change(change)}
            | {"set": dict(change.set), "kinds": self._affected_kinds(change)}
            for step, changes in self.changes_by_step.items()
            for change in _effective_changes(changes)
        ]

    def describe_policies(self, has_trade_limit: bool) -> list[dict[str, Any]]:
        """Return the market's rules from each step with a change."""
        return [
            {
                "step": step,
                "tax": settings.tax or 0,
                "floor": settings.price_floor,
                "ceiling": settings.price_ceiling,
                "trade_limit": settings.trade_limit if has_trade_limit else None,
                "quota": settings.quota,
            }
            | settings.model_dump(include=set(_OPTIONAL_POLICIES), exclude_none=True)
            for step, settings in zip(self._starts, self._settings, strict=True)
        ]

    def _affected_kinds(self, change: ScheduledChange) -> list[str]:
        """Return the kinds of agent that a change's settings affect. Gifts are not counted."""
        keys, scenario = change.set.keys(), self._scenario
        if scenario.auction:
            buyers, sellers = scenario.auction.kinds
            irrelevant_keys = {
                buyers: {"cost_shift", "supply_slope"},
                sellers: {"value_shift", "demand_slope"},
            }
        else:
            harvesting = {"quota", "density", "regrowth", "forage", "effort", "catch_tax"}
            irrelevant_keys = {
                group.name: (harvesting if group.harvests == () else set())
                | (set() if group.sight is None else {"sight"})
                for group in scenario.groups
            }
        return [kind for kind, irrelevant in irrelevant_keys.items() if keys - irrelevant]


def _effective_changes(changes: Sequence[ScheduledChange]) -> list[ScheduledChange]:
    """Return one step's changes, without those that later ones override completely."""
    latest = {key: change for change in changes for key in change.set}
    return [c for c in changes if c.give or any(latest[key] is c for key in c.set)]


def describe_change(change: ScheduledChange) -> str:
    """Return a short title for a change, such as "Tax 40, no ceiling"."""
    parts = [_describe_setting(key, value) for key, value in change.set.items()]
    if gift := change.give:
        receiver = f"agent {gift.to}" if isinstance(gift.to, int) else gift.to
        parts.append(f"gift of {gift.units} {gift.good} to {receiver}")
    name = ", ".join(parts)
    return name[:1].upper() + name[1:]


def _describe_setting(key: str, value: Any) -> str:
    if key in SWITCH_LABELS:
        state = "as in the phase" if value == REMOVED_SETTING else "open" if value else "closed"
        return f"{SWITCH_LABELS[key]} {state}"
    title = key.removeprefix("price_").replace("_", " ")
    if key == "tax_on":
        return f"tax on {'sellers' if value == REMOVED_SETTING else value}"
    if value == REMOVED_SETTING or value is False:
        return f"no {title}"
    if value is True:
        return title
    if key.endswith("_slope"):
        return f"{key.removesuffix('_slope')} {format_amount(value)} times as steep"
    if key == "tax" and value < 0:
        return f"subsidy {format_amount(-value)}"
    return f"{title} {format_amount(value)}"

"""The settings that a fork (a what-if branch of a run) can change, and the resulting scenario."""

import math
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from vmt_sim.engine.schedule import SWITCH_LABELS, Schedule, describe_change
from vmt_sim.scenario.changes import ScheduledChange
from vmt_sim.scenario.model import Scenario, ScenarioError

_OPEN_OR_CLOSED = "open", "closed"
_SIDES = "sellers", "buyers"


@dataclass(frozen=True, slots=True)
class ForkSetting:
    """A setting that a fork can change, with its range and its current `value`.

    `increment` is the size of one adjustment, or None for an on/off setting. A limit that is not in
    force has the value None, and starts at `initial` when turned on. `next_change` is the step and
    value of the scenario's own next change to the setting. `choices` are the words of a setting
    that has two, the first for on and the second for off.
    """

    key: str
    title: str
    increment: float | None = None
    minimum: float = -math.inf
    maximum: float = math.inf
    initial: float | None = None
    value: float | bool | str | None = 0
    next_change: tuple[int, float | bool | str | None] | None = None
    choices: tuple[str, str] = ("true", "false")


def list_fork_settings(scenario: Scenario, at: int) -> list[ForkSetting]:
    """Return the settings that a fork of `scenario` can change after step `at`."""
    schedule, found = Schedule(scenario), []
    change_steps = {change.step for change in scenario.changes} | {p.start for p in scenario.phases}
    steps = sorted(step for step in change_steps if step > at + 1)
    for setting in _changeable_settings(scenario):
        now = _setting_at(schedule, setting, at + 1)
        later = ((step, _setting_at(schedule, setting, step)) for step in steps)
        next_change = next(((step, value) for step, value in later if value != now), None)
        found.append(replace(setting, value=now, next_change=next_change))
    return found


def fork_scenario(
    scenario: Scenario,
    at: int,
    last_step: int,
    settings: Mapping[str, Any],
    gifts: Sequence[Mapping[str, Any]],
) -> tuple[Scenario, str]:
    """Return `scenario` with `settings` and `gifts` applied after step `at`, and a title for them.

    Raises `ScenarioError` if the changes are invalid.
    """
    added: list[dict[str, Any]] = [{"set": dict(settings)}] if settings else []
    added += [{"give": gift} for gift in gifts]
    data: dict[str, Any] = scenario.to_dict() | {"steps": max(scenario.steps, last_step)}
    data["changes"] = [*data.get("changes", ()), *(each | {"step": at + 1} for each in added)]
    try:
        fork = Scenario.from_dict(data)
    except ScenarioError as error:
        location = r"^scenario: (changes\.\d+(\.set)?(\.|: ))?"
        raise ScenarioError(re.sub(location, "", str(error))) from None
    names = [
        describe_change(each) + _end_step_suffix(scenario, each, last_step)
        for each in fork.changes[-len(added) :]
    ]
    return fork, " + ".join(names)


def _end_step_suffix(scenario: Scenario, change: ScheduledChange, last_step: int) -> str:
    """Return " until step N" if the scenario later overrides `change`, or else ""."""
    for other in sorted(scenario.changes, key=lambda other: other.step):
        overrides = any(other.set.get(key, value) != value for key, value in change.set.items())
        if overrides and change.step < other.step <= last_step:
            return f" until step {other.step - 1:,}"
    return ""


def _setting_at(schedule: Schedule, setting: ForkSetting, step: int) -> Any:
    """Return a setting's value at a step. One that is not set has the value it is listed with."""
    if setting.key in SWITCH_LABELS:
        return getattr(schedule.phase_at(step), setting.key, True)
    value = getattr(schedule.settings_at(step), setting.key)
    return setting.value if value is None and setting.initial is None else value


def _changeable_settings(scenario: Scenario) -> list[ForkSetting]:
    """Return the settings that a fork can change, each with its title, range and increment."""
    (good, money), auction = scenario.goods, scenario.auction
    limits = chain(*auction.buyers, *auction.sellers) if auction else [1]
    price = statistics.median(limits) or 1
    # Prices move by about 10% of the usual price.
    increment = 10.0 ** round(math.log10(price) - 1)
    usual = round(price / increment) * increment
    settings = [
        ForkSetting("tax", f"Tax on {good}, in {money} a unit (below 0, a subsidy)", increment),
        ForkSetting(
            "price_ceiling", f"Ceiling on the price of {good}", increment, 0, initial=usual
        ),
        ForkSetting("price_floor", f"Floor under the price of {good}", increment, 0, initial=usual),
        ForkSetting("value_shift", "Added to every buyer’s value", increment),
        ForkSetting("cost_shift", "Added to every seller’s cost", increment),
        ForkSetting("tax_on", "Who hands over the tax", value="sellers", choices=_SIDES),
        ForkSetting("demand_slope", "How much steeper demand is", 0.25, 0.25, 100, value=1),
        ForkSetting("supply_slope", "How much steeper supply is", 0.25, 0.25, 100, value=1),
        ForkSetting("external_cost", "What each unit sold costs bystanders", increment),
        ForkSetting("world_price", "World price, for any amount", increment, 0, initial=usual),
        ForkSetting("tariff", "Tariff on each unit imported", increment, 0),
        ForkSetting("monopoly", "The sellers are one firm", value=False),
        ForkSetting("trade", "Trade", choices=_OPEN_OR_CLOSED),
        ForkSetting("forage", "Foraging", choices=_OPEN_OR_CLOSED),
        ForkSetting("effort", f"What a trip costs, in {good}", 0.05, 0),
        ForkSetting("catch_tax", "Tax on the catch, from 0 to 1", 0.05, 0, 1),
        ForkSetting("quota", "Quota: the most that all may collect in a step", 1, 0, initial=1),
        ForkSetting("density", "How thickly goods can grow, from 0 to 1", 0.05, 0, 1),
        ForkSetting("regrowth", "How fast they grow back, from 0 to 1", 0.01, 0, 1),
        ForkSetting("sight", "How far agents see", 1, 0, 100),
        ForkSetting("trade_limit", "The most units a side in one swap", 1, 1, 20),
    ]
    keys = set(scenario.changeable_keys)
    if all(group.sight is not None for group in scenario.groups):
        keys.discard("sight")
    return [setting for setting in settings if setting.key in keys]

"""The settings that a fork (a what-if branch of a run) can change, and the resulting scenario."""

import math
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from vmt_sim.engine.schedule import SWITCH_LABELS, Schedule, describe_change
from vmt_sim.scenario.auction import Auction
from vmt_sim.scenario.changes import EconomySettings, ScheduledChange
from vmt_sim.scenario.model import Scenario, ScenarioError

_OPEN_OR_CLOSED = "open", "closed"
_YES_OR_NO = "yes", "no"
_SIDES = "sellers", "buyers"
_ABOUT_SALES = {"tax", "price_ceiling", "price_floor", "trade_limit"}
_ABOUT_FORAGING = {"quota", "catch_tax", "effort", "regrowth", "density", "sight"}
_FOLLOW_UPS = {
    "tax": ("tax", "tax_on", "demand_slope", "supply_slope"),
    "world_price": ("tariff", "world_price"),
    "value_shift": ("value_shift", "cost_shift"),
    "cost_shift": ("cost_shift", "value_shift"),
    "external_cost": ("tax", "external_cost"),
    "price_ceiling": ("price_ceiling",),
    "price_floor": ("price_floor",),
    "monopoly": ("monopoly", "price_ceiling"),
}
"""For a setting that a scenario uses, the settings that a class asks about first."""


@dataclass(frozen=True, slots=True)
class ForkSetting:
    """A setting that a fork can change, with its range and its current `value`.

    `increment` is the size of one adjustment, or None for an on/off setting. A limit that is not in
    force has the value None, and starts at `initial` when turned on. `next_change` is the step and
    value of the scenario's own next change to the setting. `choices` are the words of a setting
    that has two, the first for on and the second for off. With `is_factor`, an adjustment
    multiplies or divides by `increment`.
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
    is_factor: bool = False


def list_fork_settings(scenario: Scenario, at: int) -> list[ForkSetting]:
    """Return the settings that can have an effect after step `at`, the likeliest choice first."""
    schedule, found = Schedule(scenario), []
    change_steps = {change.step for change in scenario.changes} | {p.start for p in scenario.phases}
    steps = sorted(step for step in change_steps if step > at + 1)
    keys = _effective_keys(scenario, schedule, [at + 1, *steps])
    first = _first_questions(scenario)
    offered = [setting for setting in _all_settings(scenario) if setting.key in keys]
    for setting in sorted(offered, key=lambda each: [*first, each.key].index(each.key)):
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
    """Return " until step N" or " until day N" if the scenario later overrides `change`."""
    for other in sorted(scenario.changes, key=lambda other: other.step):
        overrides = any(other.set.get(key, value) != value for key, value in change.set.items())
        if overrides and change.step < other.step <= last_step:
            end, auction = other.step - 1, scenario.auction
            if auction and end % auction.day == 0:
                return f" until day {end // auction.day:,}"
            return f" until step {end:,}"
    return ""


def _setting_at(schedule: Schedule, setting: ForkSetting, step: int) -> Any:
    """Return a setting's value at a step. One that is not set has the value it is listed with."""
    if setting.key in SWITCH_LABELS:
        return getattr(schedule.phase_at(step), setting.key, True)
    value = getattr(schedule.settings_at(step), setting.key)
    return setting.value if value is None and setting.initial is None else value


def _effective_keys(scenario: Scenario, schedule: Schedule, steps: Sequence[int]) -> set[str]:
    """Return the keys that the scenario accepts, and that can change what happens at `steps`."""
    keys, later = set(scenario.changeable_keys), [schedule.settings_at(step) for step in steps]
    phases = [schedule.phase_at(step) for step in steps]
    if not _has_two_goods(scenario):
        keys -= _ABOUT_SALES | {"trade"}
    if not any(phase is None or phase.trade for phase in phases):
        keys -= _ABOUT_SALES
    if not any(phase is None or phase.forage for phase in phases):
        keys -= _ABOUT_FORAGING
    if not any(each.tax for each in later):
        keys.discard("tax_on")
    # While a trip costs nothing, fishers go out for any share of a fish.
    if not any(each.effort for each in later):
        keys.discard("catch_tax")
    if all(group.sight is not None for group in scenario.groups):
        keys.discard("sight")
    if auction := scenario.auction:
        keys = {key for key in keys if all(_can_combine(auction, each, key) for each in later)}
    return keys


def _has_two_goods(scenario: Scenario) -> bool:
    """Return whether both goods exist, so that there is something to trade."""
    if not (scenario.has_foraging and scenario.regions):
        return True
    goods = [region.good for region in scenario.regions]
    goods += (good for group in scenario.groups for good in group.endowment)
    goods += (change.give.good for change in scenario.changes if change.give)
    return len({good.lower() for good in goods}) > 1


def _can_combine(auction: Auction, settings: EconomySettings, key: str) -> bool:
    """Return whether an auction accepts `settings` with the setting `key` turned on as well."""
    try:
        auction.check_settings(settings.model_copy(update={key: 1}), "")
    except ValueError:
        return False
    return True


def _first_questions(scenario: Scenario) -> list[str]:
    """Return the keys that lead the list: those on the subject of the scenario."""
    if scenario.has_foraging and scenario.growth == "logistic":
        return ["quota", "catch_tax", "effort", "regrowth"]
    used = [key for change in reversed(scenario.changes) for key in change.set]
    used += filter(scenario.ever_sets, _FOLLOW_UPS)
    return [key for each in used for key in _FOLLOW_UPS.get(each, (each,))]


def _all_settings(scenario: Scenario) -> list[ForkSetting]:
    """Return every setting, with its title, range and increment."""
    auction = scenario.auction
    limits = chain(*auction.buyers, *auction.sellers) if auction else [1]
    price = statistics.median(limits) or 1
    # Prices move by about 10% of the usual price.
    increment = 10.0 ** round(math.log10(price) - 1)
    return [
        *_market_settings(scenario, increment, round(price / increment) * increment),
        ForkSetting("trade", "Trade", choices=_OPEN_OR_CLOSED),
        ForkSetting("forage", "Foraging", choices=_OPEN_OR_CLOSED),
        ForkSetting("effort", f"What a trip costs, in {scenario.goods[0]}", 0.05, 0),
        ForkSetting("catch_tax", "Tax on the catch (0.5 takes half of it)", 0.1, 0, 1),
        ForkSetting("quota", "Quota: the most that all may collect in a step", 1, 0, initial=1),
        ForkSetting("regrowth", "How fast the stock grows back, from 0 to 1", 0.01, 0, 1),
        ForkSetting("density", "How thickly it can grow, from 0 to 1", 0.05, 0, 1),
        ForkSetting("sight", "How far agents see", 1, 0, 100),
        ForkSetting("trade_limit", "The most units a side in one swap", 1, 1, 20),
    ]


def _market_settings(scenario: Scenario, increment: float, usual: float) -> list[ForkSetting]:
    """Return the settings of a market whose prices are near `usual`, in its own words."""
    auction, money = scenario.auction, scenario.goods[1]
    price = (auction and auction.words and auction.words.price) or "price"
    buyers, sellers = auction.kinds if auction else ("buyers", "sellers")
    limit = partial(ForkSetting, increment=increment, minimum=0, initial=usual)
    slope = partial(ForkSetting, increment=2, minimum=0.125, maximum=64, value=1, is_factor=True)
    return [
        ForkSetting("tax", f"Tax on each unit, in {money} (below 0, a subsidy)", increment),
        ForkSetting("tax_on", "Who hands over the tax", value="sellers", choices=_SIDES),
        limit("price_ceiling", f"Ceiling: the highest {price} allowed"),
        limit("price_floor", f"Floor: the lowest {price} allowed"),
        ForkSetting("value_shift", f"Demand shifts: {buyers} would pay this much more", increment),
        ForkSetting("cost_shift", f"Supply shifts: {sellers} need this much more", increment),
        slope("demand_slope", "Demand is steeper (2 is twice as steep)"),
        slope("supply_slope", "Supply is steeper (2 is twice as steep)"),
        ForkSetting("monopoly", f"Monopoly: the {sellers} merge", value=False, choices=_YES_OR_NO),
        ForkSetting("external_cost", "Externality: what each unit costs bystanders", increment),
        limit("world_price", f"Trade with the world, at this {price}"),
        ForkSetting("tariff", "Tariff on each unit imported", increment, 0),
    ]

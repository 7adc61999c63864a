"""Asking "what if?" of a scenario: the changes on offer, and the scenario with one of them."""

import math
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from vmt_sim.engine.schedule import SWITCHES, Schedule, name_of
from vmt_sim.scenario.changes import Change
from vmt_sim.scenario.model import Scenario, ScenarioError

_WHERE_IN_THE_FILE = re.compile(r"^scenario: (changes\.\d+(\.set)?(\.|: ))?")


@dataclass(frozen=True, slots=True)
class Offer:
    """A setting that a fork can change, with the `value` that the next step would have.

    It is turned up and down by a `notch`, from `least` to `most`; a switch has none. A limit that
    is lifted has the value None, and comes back at `start`. `later` is the next step at which the
    scenario itself changes it, and to what.
    """

    key: str
    title: str
    notch: float | None = None
    least: float = -math.inf
    most: float = math.inf
    start: float | None = None
    value: float | bool | None = 0
    later: tuple[int, float | bool | None] | None = None


def offers(scenario: Scenario, at: int) -> list[Offer]:
    """What can be changed after step `at`."""
    schedule, found = Schedule(scenario), []
    turns = {change.step for change in scenario.changes} | {p.start for p in scenario.phases}
    steps = sorted(step for step in turns if step > at + 1)
    for offer in (each for each in _every_offer(scenario) if each.key in scenario.changeable):
        now = _value(schedule, offer.key, at + 1)
        later = ((step, _value(schedule, offer.key, step)) for step in steps)
        found.append(replace(offer, value=now, later=next((c for c in later if c[1] != now), None)))
    return found


def forked(
    scenario: Scenario,
    at: int,
    last_step: int,
    settings: Mapping[str, Any],
    gifts: Sequence[Mapping[str, Any]],
) -> tuple[Scenario, str]:
    """The scenario with these changes after step `at`, and a name for them.

    Raises `ScenarioError`.
    """
    added: list[dict[str, Any]] = [{"set": dict(settings)}] if settings else []
    added += [{"give": gift} for gift in gifts]
    data: dict[str, Any] = scenario.to_dict() | {"steps": max(scenario.steps, last_step)}
    data["changes"] = [*data.get("changes", ()), *(each | {"step": at + 1} for each in added)]
    try:
        fork = Scenario.from_dict(data)
    except ScenarioError as error:
        raise ScenarioError(_WHERE_IN_THE_FILE.sub("", str(error))) from None
    names = [
        name_of(each) + _until(scenario, each, last_step) for each in fork.changes[-len(added) :]
    ]
    return fork, " + ".join(names)


def _until(scenario: Scenario, change: Change, last_step: int) -> str:
    """Says so if the scenario's own changes later undo any of this one."""
    undoing = (
        other.step
        for other in scenario.changes
        if change.step < other.step <= last_step
        and any(other.set.get(key, value) != value for key, value in change.set.items())
    )
    return "" if (step := min(undoing, default=None)) is None else f" until step {step - 1:,}"


def _value(schedule: Schedule, key: str, step: int) -> Any:
    if key in SWITCHES:
        return getattr(schedule.phase_at(step), key, True)
    value = getattr(schedule.settings_at(step), key)
    return (value or 0) if key in ("tax", "value_shift", "cost_shift") else value


def _every_offer(scenario: Scenario) -> list[Offer]:
    """A notch of a price is about a tenth of what the good usually costs."""
    (good, money), auction = scenario.goods, scenario.auction
    price = (statistics.median([*auction.values, *auction.costs]) or 1) if auction else 1
    notch = 10.0 ** round(math.log10(price) - 1)
    usual = round(price / notch) * notch
    every = [
        Offer("tax", f"Tax on {good}, in {money} a unit (below 0, a subsidy)", notch),
        Offer("price_ceiling", f"Ceiling on the price of {good}", notch, 0, start=usual),
        Offer("price_floor", f"Floor under the price of {good}", notch, 0, start=usual),
        Offer("value_shift", "Added to every buyer’s value", notch),
        Offer("cost_shift", "Added to every seller’s cost", notch),
        Offer("trade", "Trade"),
        Offer("forage", "Foraging"),
        Offer("quota", "Quota: the most that all may collect in a step", 1, 0, start=1),
        Offer("density", "How thickly goods can grow, from 0 to 1", 0.05, 0, 1),
        Offer("regrowth", "How fast they grow back, from 0 to 1", 0.01, 0, 1),
        Offer("sight", "How far agents see", 1, 0, 100),
        Offer("trade_limit", "The most units a side in one swap", 1, 1, 20),
    ]
    own_sight = all(group.sight is not None for group in scenario.groups)
    return [each for each in every if not (own_sight and each.key == "sight")]

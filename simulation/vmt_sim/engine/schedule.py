"""What holds at each step of a scenario: its settings and its phase."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from vmt_sim.scenario.changes import LIFTED, Change, Gift, Settings
from vmt_sim.scenario.model import Phase, Scenario
from vmt_sim.world.wording import figure

_TITLES = {"price_ceiling": "ceiling", "price_floor": "floor"}
SWITCHES = {"forage": "foraging", "trade": "trade"}


class Schedule:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._starts, self._settings = zip(*scenario.settings_by_step().items(), strict=True)
        self._changes: dict[int, list[Change]] = defaultdict(list)
        for change in scenario.changes:
            self._changes[change.step].append(change)

    def changes_at(self, step: int) -> Sequence[Change]:
        return self._changes.get(step, ())

    def settings_at(self, step: int) -> Settings:
        settings: Settings = self._settings[bisect_right(self._starts, step) - 1]
        return settings

    def phase_at(self, step: int) -> Phase | None:
        """Give the scenario's phase, altered and renamed if a setting overrides a switch of it."""
        phases, settings = self._scenario.phases, self.settings_at(step)
        begun = bisect_right(phases, max(step, 1), key=lambda phase: phase.start)
        phase = phases[begun - 1] if phases else None
        if settings.forage is None and settings.trade is None:
            return phase
        overridden = {
            switch: on
            for switch in SWITCHES
            if (on := getattr(settings, switch)) not in (None, getattr(phase, switch, True))
        }
        if not overridden:
            # A recording knows when a phase begins, and so cannot go back to having none.
            was_closed = any(False in (s.forage, s.trade) for s in self._settings_until(step))
            return phase or (Phase(name="All open") if was_closed else None)
        said = " and ".join(_describe_setting(*each) for each in overridden.items())
        name = said.capitalize() + (f", despite “{phase.name}”" if phase else "")
        return (phase or Phase(name=name)).model_copy(update={**overridden, "name": name})

    def described(self) -> list[dict[str, Any]]:
        """Give the changes as a recording stores them, in order of steps."""
        return [
            {"step": step, "name": change.name or name_of(change)}
            | {"set": dict(change.set), "kinds": self._kinds_touched(change)}
            for step in sorted(self._changes)
            for change in _taking_effect(self._changes[step])
        ]

    def _settings_until(self, step: int) -> Sequence[Settings]:
        return self._settings[: bisect_right(self._starts, step)]

    def _kinds_touched(self, change: Change) -> list[str]:
        """The kinds of agent to which the settings matter. A gift speaks for itself."""
        keys, scenario = change.set.keys(), self._scenario
        if scenario.auction:
            spared = {"buyers": {"cost_shift"}, "sellers": {"value_shift"}}
        else:
            harvesting = {"quota", "density", "regrowth", "forage"}
            spared = {
                group.name: (harvesting if group.harvests == () else set())
                | (set() if group.sight is None else {"sight"})
                for group in scenario.groups
            }
        return [kind for kind, irrelevant in spared.items() if keys - irrelevant]


def _taking_effect(changes: Sequence[Change]) -> list[Change]:
    """Those of one step, but for any whose every setting a later one replaces."""
    latest = {key: change for change in changes for key in change.set}
    return [c for c in changes if c.give or any(latest[key] is c for key in c.set)]


def name_of(change: Change) -> str:
    parts = [_describe_setting(key, value) for key, value in change.set.items()]
    name = ", ".join([*parts, *([_describe_gift(change.give)] if change.give else [])])
    return name[:1].upper() + name[1:]


def _describe_setting(key: str, value: Any) -> str:
    if key in SWITCHES:
        state = "as in the phase" if value == LIFTED else "open" if value else "closed"
        return f"{SWITCHES[key]} {state}"
    title = _TITLES.get(key, key.replace("_", " "))
    if value == LIFTED:
        return f"no {title}"
    return f"subsidy {figure(-value)}" if key == "tax" and value < 0 else f"{title} {figure(value)}"


def _describe_gift(gift: Gift) -> str:
    to = f"agent {gift.to}" if isinstance(gift.to, int) else gift.to
    return f"gift of {gift.units} {gift.good} to {to}"

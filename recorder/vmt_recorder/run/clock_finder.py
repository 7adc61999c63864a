"""Deciding which of a model's own values, if any, is its clock."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.run.clock import ModelClock
from vmt_recorder.run.real_time import follows_real_time

_CLOCK_NAME = re.compile(
    r"""(?:(?:env|environment|clock|calendar|scheduler?|sim|simulator|model|engine|world|state)\.)*
    (?:(?:current|curr|cur|this|sim|simulation|simulated|model|global|virtual)_?)*
    (?: (?P<time>time|now|clock|timestamp|datetime|(?-i:t))
      | (?P<unit>date|today|year|quarter|season|month|week|day|hour|minute
          |period|round|turn|tick|generation|epoch)s? )""",
    re.VERBOSE | re.IGNORECASE,
)
"""Matches a clock's name. A capital T is left out, as that usually means taxes or a horizon."""
_MIN_RISES_OF_T = 3
"""A `t` that rises less often is more likely to be a tax rate."""
_MAX_TIME = 1e20


class ClockFinder:
    """Finds a run's clock. As the run grows, it reads only the new steps."""

    def __init__(self) -> None:
        self._values: dict[str, Floats] = {}
        """For each possible clock, its value at each step that has been read."""

    def find(
        self, debug: SimulationRecording, metadata: Mapping[str, Any], last_step: int
    ) -> ModelClock | None:
        """Return the best clock among the model's values up to `last_step`, or None."""
        values = debug.model_values
        names = list(filter(_CLOCK_NAME.fullmatch, values.number_names()))
        if not names or not len(steps := debug.step_array(last_step)):
            return None
        found = (_as_clock(name, steps, self._read_values(debug, name, steps)) for name in names)
        for clock in sorted(filter(None, found), key=_rank):
            if not follows_real_time(debug, metadata, clock.steps, clock.times):
                first_text = values.at(int(clock.steps[0]), "state").get(clock.name, "")
                return _with_dates(clock, str(first_text))
        return None

    def _read_values(self, debug: SimulationRecording, name: str, steps: Ints) -> Floats:
        """Return the value of the model's number `name` at each of `steps`."""
        known = self._values.get(name, np.zeros(0))
        new = debug.model_values.columns([name], steps[len(known) :])[name]
        self._values[name] = np.concatenate((known, new))
        return self._values[name][: len(steps)]


def _as_clock(name: str, steps: Ints, times: Floats) -> ModelClock | None:
    """Return a value as a clock, or None if it does not advance as a clock of that name would."""
    # Many loops first set their counter in the first step, or set it there to the 0 that it had.
    if np.isnan(times[0]):
        steps, times = steps[1:], times[1:]
    if not (np.abs(times) < _MAX_TIME).all():
        return None
    rises = np.diff(times)
    if (rises < 0).any() or not rises.any():
        return None
    match = _CLOCK_NAME.fullmatch(name)
    assert match is not None
    may_pause = match["time"] and (name != "t" or np.count_nonzero(rises) >= _MIN_RISES_OF_T)
    if not (may_pause or rises[1:].all()):
        return None
    return ModelClock(name, (match["unit"] or "time").title().replace("Today", "Day"), steps, times)


def _rank(clock: ModelClock) -> tuple[bool, bool, bool, int]:
    """Return a key that sorts `time` first, and then the clocks that say more than the step."""
    is_named_unit = clock.title != "Time"
    return clock.name != "time", clock.counts_steps, not is_named_unit, len(clock.name)


def _with_dates(clock: ModelClock, first_text: str) -> ModelClock:
    """Return the clock as one of dates, if its first value is stored with a date's text."""
    with suppress(ValueError, OverflowError):
        zone = datetime.fromisoformat(first_text).tzinfo
        dates = replace(clock, title="Date", is_date=True, zone=zone)
        # This raises if a time is no date, as in a file that was edited.
        if dates.local_date(clock.times[0]) <= dates.local_date(clock.times[-1]):
            return dates
    return clock

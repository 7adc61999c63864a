"""Deciding which of a model's own values, if any, is its clock."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtrec import model_numbers
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.run.clock import ModelClock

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
_MAX_ZONE_SECONDS = 15 * 3600
_MAX_TIMED_STEPS = 500
_MAX_TIME = 1e20


class ClockFinder:
    """Finds a run's clock. As the run grows, it reads only the new steps."""

    def __init__(self) -> None:
        self._changes: dict[str, tuple[int, Floats]] = {}
        """For each possible clock, the last step that was read and its changes until then."""

    def find(
        self, debug: SimulationRecording, metadata: Mapping[str, Any], last_step: int
    ) -> ModelClock | None:
        """Return the best clock among the model's values up to `last_step`, or None."""
        names = [n for n in model_numbers.number_names(debug.pages) if _CLOCK_NAME.fullmatch(n)]
        if not names or not (ranges := debug.recorded_steps().within(0, last_step)):
            return None
        steps = model_numbers.step_array(ranges)
        found = (_as_clock(name, steps, self._read_values(debug, name, steps)) for name in names)
        for clock in sorted(filter(None, found), key=_rank):
            if not _is_real_time(clock, debug, metadata):
                return _with_dates(clock, model_numbers.first_text(debug.pages, clock.name))
        return None

    def _read_values(self, debug: SimulationRecording, name: str, steps: Ints) -> Floats:
        """Return the value of the model's number `name` at each of `steps`."""
        read_through, known = self._changes.get(name, (-1, np.zeros((0, 2))))
        if (last := int(steps[-1])) > read_through:
            new = model_numbers.read_changes(debug.pages, name, read_through + 1, last)
            known = np.concatenate((known, new))
            self._changes[name] = last, known
        return model_numbers.values_at(known, steps)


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


def _is_real_time(
    clock: ModelClock, debug: SimulationRecording, metadata: Mapping[str, Any]
) -> bool:
    """Return whether a value follows the computer's clock, as a timestamp or a stopwatch does."""
    steps, rises = clock.steps[1:_MAX_TIMED_STEPS], np.diff(clock.times[:_MAX_TIMED_STEPS])
    # Real time never advances by the same amount at every step.
    if len(rises) > 1 and np.allclose(rises[1:], rises[1], rtol=1e-6, atol=0) and rises[1]:
        return False
    with suppress(ValueError):
        created = datetime.fromisoformat(str(metadata.get("created"))).timestamp()
        if abs(clock.times[0] - created) < _MAX_ZONE_SECONDS and np.median(rises) < 60:
            return True
    simulating, recording = model_numbers.read_step_seconds(debug.pages, steps[0], steps[-1]).T
    # A stopwatch either runs only inside each step, or all the time.
    inside = (rises > simulating / 4) & (rises <= simulating)
    throughout = (rises > (simulating + recording) / 2) & (rises < (simulating + recording) * 3)
    return not clock.is_whole and bool(max(inside.mean(), throughout.mean()) > 0.75)

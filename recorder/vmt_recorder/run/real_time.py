"""Recognising the model's values that follow the computer's clock, and so differ on every run."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.omissions import IMPORTED_KEY
from vmt_recorder.model.values import Floats, Ints

_MAX_ZONE_SECONDS = 15 * 3600
_MAX_TIMED_STEPS = 500
_STOPWATCH_NAME = re.compile(
    r"elapsed|time|timing|duration|wall|cpu|stopwatch|took|second|(\b|_)(secs?|[mn]?s|dt)$",
    re.IGNORECASE,
)
_SECONDS_PER_UNIT = {"ms": 1e-3, "milliseconds": 1e-3, "ns": 1e-9, "nanoseconds": 1e-9}
_STEP_SECONDS = "step_ns / 1e9", "(step_ns + recorder_ns) / 1e9"


def follows_real_time(
    debug: SimulationRecording, metadata: Mapping[str, Any], steps: Ints, times: Floats
) -> bool:
    """Return whether rising `times` are timestamps or a stopwatch's, rather than a model's time."""
    if metadata.get(IMPORTED_KEY):
        return False
    steps, times = steps[:_MAX_TIMED_STEPS], times[:_MAX_TIMED_STEPS]
    if _is_timestamp(times, metadata):
        return True
    return bool((times % 1).any()) and _are_step_durations(debug, steps[1:], np.diff(times), 1 / 4)


def is_timing(debug: SimulationRecording, metadata: Mapping[str, Any], name: str) -> bool:
    """Return whether the model's value `name` is a timestamp, or a stopwatch that times its steps.

    A small quantity could pass for a stopwatch by chance, so the name must also suggest one.
    """
    if name not in debug.model_values.number_names():
        return False
    steps = debug.step_array(debug.last_step or 0)[:_MAX_TIMED_STEPS]
    values = debug.model_values.columns([name], steps)[name]
    # Until its first reading, a timing is usually missing or 0.
    is_read = np.isfinite(values) & (values != 0)
    if is_read.any() and _is_timestamp(values[is_read], metadata):
        return True
    if not _STOPWATCH_NAME.search(name):
        return False
    seconds = np.nan_to_num(values) * _SECONDS_PER_UNIT.get(re.split(r"[_.]", name)[-1], 1)
    # A stopwatch shows either the total so far or the latest step, and may time only a part of it.
    readings = np.diff(seconds), seconds[1:]
    return any(_are_step_durations(debug, steps[1:], each, 1 / 100) for each in readings)


def _is_timestamp(times: Floats, metadata: Mapping[str, Any]) -> bool:
    """Return whether `times` stay near the moment of recording, in seconds since 1970."""
    with suppress(ValueError):
        created = datetime.fromisoformat(str(metadata.get("created"))).timestamp()
        if abs(times[0] - created) < _MAX_ZONE_SECONDS:
            rises = np.diff(times)
            return not len(rises) or bool(np.median(rises) < 60 and not _are_regular(rises))
    return False


def _are_step_durations(
    debug: SimulationRecording, steps: Ints, seconds: Floats, least_share: float
) -> bool:
    """Return whether most of `seconds` fit how long `steps` took, or `least_share` of that."""
    if not len(steps) or _are_regular(seconds):
        return False
    simulating, in_all = debug.pages.read_numbers(_STEP_SECONDS, "steps", steps[0], steps[-1]).T
    # A stopwatch either runs only inside each step, or all the time.
    inside = (seconds > simulating * least_share) & (seconds <= simulating)
    throughout = (seconds > in_all / 2) & (seconds < in_all * 3)
    # The first step's time may include the model's set-up.
    later = slice(1 if len(steps) > 1 else 0, None)
    return bool(max(inside[later].mean(), throughout[later].mean()) >= 0.75)


def _are_regular(seconds: Floats) -> bool:
    """Return whether all durations after the first are the same, as real ones never are."""
    return len(seconds) > 2 and seconds[1] != 0 and np.allclose(seconds[1:], seconds[1], 1e-6, 0)

"""Values over a range of steps, thinned to what a chart can show."""

import numpy as np

from vmt_explorer.content.history import TOTALS, History, stretches
from vmt_explorer.content.plain import Json, numbers
from vmt_recorder.debug.recording import SimulationRecording
from vmt_recorder.model.values import Floats, Ints

MOST_POINTS = 1_200
MOST_METRICS = 24
_MOST_HELD = 8_000


class Thinned:
    """Takes in points in order of step, and keeps each stretch's lowest and highest.

    Every point kept is a recorded one, so a click on a peak goes to the very step of the peak.
    """

    def __init__(self, first: int, last: int) -> None:
        self._first = first
        self._span = (last - first) // (MOST_POINTS // 2 - 1) + 1
        self._steps: list[Ints] = [np.zeros(0, np.int64)]
        self._values: list[Floats] = [np.zeros(0)]
        self._held = 0
        self._thinned = False

    def add(self, steps: Ints, values: Floats) -> None:
        self._steps.append(steps)
        self._values.append(values)
        self._held += len(steps)
        if self._held > _MOST_HELD:
            self._thin()

    def data(self) -> Json:
        self._thin()
        steps, values = self._steps[0].tolist(), numbers(self._values[0], 7)
        return {"steps": steps, "values": values, "thinned": self._thinned}

    def _thin(self) -> None:
        steps, values = np.concatenate(self._steps), np.concatenate(self._values)
        kept = np.isfinite(values)
        steps, values = steps[kept], values[kept]
        if len(steps) > MOST_POINTS:
            buckets = (steps - self._first) // self._span
            order = np.lexsort((values, buckets))
            starts = np.flatnonzero(np.diff(buckets, prepend=-1))
            ends = np.append(starts[1:], len(steps)) - 1
            rows = np.unique(np.concatenate((order[starts], order[ends], [0, len(steps) - 1])))
            steps, values, self._thinned = steps[rows], values[rows], True
        self._steps, self._values, self._held = [steps], [values], len(steps)


def economy_series(history: History, first: int, last: int) -> Json:
    series = {name: Thinned(first, last) for name in TOTALS}
    for steps, columns in history.totals(first, last):
        for name, values in columns.items():
            series[name].add(steps, values)
    return {name: thinned.data() for name, thinned in series.items()}


def metric_series(
    history: History, debug: SimulationRecording, first: int, last: int
) -> list[Json]:
    found = []
    for name in debug.metric_names()[:MOST_METRICS]:
        thinned = Thinned(first, last)
        for start, end in stretches(history.steps, first, last):
            points = np.array(debug.metric_series(name, start, end), np.float64).reshape(-1, 2)
            thinned.add(points[:, 0].astype(np.int64), points[:, 1])
        found.append({"name": name, **thinned.data()})
    return found


def utility_series(history: History, agent_id: int, first: int, last: int) -> Json:
    thinned = Thinned(first, last)
    for track in history.track(agent_id, first, last):
        thinned.add(track.steps, track.utility)
    return thinned.data()

"""From what a scene points at, such as "first trade - 3", to a position of the clock."""

import re
from itertools import islice

from vmt_assets.checked_toml import among
from vmt_viewer.data.viewed_run import ViewedRun

_SHIFTED = re.compile(r"(.*\S)\s*([-+−])\s*(\d{1,15})")


class Places:
    """The named steps of a run. A bookmark hides a phase of its name, and a phase an event."""

    def __init__(self, run: ViewedRun) -> None:
        self._run, ends = run, (run.first_step, run.last_step)
        named = [(marker.name, marker.step) for marker in run.bookmarks.markers]
        named += [(phase.name, step) for step, phase in run.phases]
        named += [("start", ends[0]), ("end", ends[1])]
        named += [
            ("first trade", trades[0].step) for trades in islice(run.trades_by_step(*ends), 1)
        ]
        named += [("last trade", trade.step) for trade in run.latest_trades(*ends, 1)]
        self._steps: dict[str, int] = {}
        for name, step in named:
            self._steps.setdefault(_folded(name), step)

    def position(self, place: int | str) -> int:
        """Raises ValueError for an unknown name, and `RecordingError` for a step out of range."""
        return self._run.position_of(place if isinstance(place, int) else self._step(place))

    def _step(self, text: str) -> int:
        name, shift = _folded(text), 0
        if name not in self._steps and name.isdecimal():
            return int(name)
        if name not in self._steps and (match := _SHIFTED.fullmatch(name)):
            name, shift = match[1], int(match[3]) * (1 if match[2] == "+" else -1)
        if name not in self._steps and name in ("first trade", "last trade"):
            raise ValueError("the run has no trade; point at a step instead.")
        if name not in self._steps and self._run.bookmarks.problem:
            raise ValueError(self._run.bookmarks.problem)
        return self._steps[among("bookmark, phase or event", self._steps)(name)] + shift


def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()

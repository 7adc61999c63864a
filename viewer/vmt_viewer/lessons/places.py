"""Where a lesson points in a run: at a step by its name, and at a place in its world."""

import re
from itertools import islice

import numpy as np

from vmt_assets.checked_toml import choice_parser
from vmt_view.box import Box
from vmt_view.plane import plane_of
from vmt_view.playback.viewed_run import ViewedRun
from vmt_view.state.view import Camera
from vmt_view.world.viewport import Viewport
from vmt_viewer.lessons.values import folded

_SHIFTED = re.compile(r"(.*\S)\s*([-+−])\s*(\d{1,15})")


class Places:
    """The named steps of a run. A bookmark hides a phase of its name, and a phase an event."""

    def __init__(self, run: ViewedRun) -> None:
        self._run, ends = run, (run.first_step, run.last_step)
        named = [(marker.name, marker.step) for marker in run.bookmarks.markers]
        named += [(phase.name, step) for step, phase in run.phases]
        named += [(change.name, change.step) for change in run.changes]
        named += [("start", ends[0]), ("end", ends[1])]
        named += [
            ("first trade", trades[0].step) for trades in islice(run.trades_by_step(*ends), 1)
        ]
        named += [("last trade", trade.step) for trade in run.latest_trades(*ends, 1)]
        self._steps: dict[str, int] = {}
        for name, step in named:
            self._steps.setdefault(folded(name), step)

    def position(self, place: int | str) -> int:
        """Raises ValueError for an unknown name, or a step out of range."""
        step, run = place if isinstance(place, int) else self._step(place), self._run
        if not run.first_step <= step <= run.last_step:
            ends = f"{run.first_step:,} to {run.last_step:,}"
            raise ValueError(f"the run has no step {step:,}; choose one from {ends}.")
        return run.index_of(step)

    def _step(self, text: str) -> int:
        name, shift = folded(text), 0
        if name not in self._steps and name.isdecimal():
            return int(name)
        if name not in self._steps and (match := _SHIFTED.fullmatch(name)):
            name, shift = match[1], int(match[3]) * (1 if match[2] == "+" else -1)
        if name not in self._steps and name in ("first trade", "last trade"):
            raise ValueError("the run has no trade; point at a step instead.")
        if name not in self._steps and self._run.bookmarks.problem:
            raise ValueError(self._run.bookmarks.problem)
        return self._steps[choice_parser("bookmark, phase or event", self._steps)(name)] + shift


def camera_on(run: ViewedRun, spot: tuple[float, float], zoom: float) -> Camera:
    """Raises ValueError for a place outside the world."""
    viewport, world = _unit_viewport(run, zoom), run.world
    camera = viewport.camera_centered_on(viewport.pixel(*spot))
    if not (0 <= camera.x <= 1 and 0 <= camera.y <= 1):
        size = f"{world.width:g} by {world.height:g}"
        raise ValueError(f"[{spot[0]:g}, {spot[1]:g}] is outside the world, which is {size}.")
    return camera


def spot_of(run: ViewedRun, camera: Camera) -> tuple[float, float]:
    """The place that a fixed camera looks at."""
    viewport = _unit_viewport(run, camera.zoom)
    pixel = np.clip((camera.x, camera.y), 0.001, 0.999) * viewport.extent
    x, y = viewport.plane.places(*viewport.to_plane(pixel[:1], pixel[1:]))
    return float(x[0]), float(y[0])


def _unit_viewport(run: ViewedRun, zoom: float) -> Viewport:
    return Viewport(Box(0, 0, 1, 1), run.world, 1, (0, 0), zoom, plane_of(run.world))

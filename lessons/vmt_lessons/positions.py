"""Resolving the steps and the places in the world that a lesson points at."""

import re
from itertools import islice

import numpy as np

from vmt_assets.checked_toml import choice_parser
from vmt_lessons.schema import normalize_name
from vmt_view.box import Box, Point
from vmt_view.plane import plane_of
from vmt_view.playback.viewed_run import ViewedRun
from vmt_view.state.view import Camera
from vmt_view.world.viewport import Viewport

_NAME_WITH_OFFSET = re.compile(r"(.*\S)\s*([-+−])\s*(\d{1,15})")


class StepNames:
    """Finds a run's steps by name: bookmarks, phases, changes, and events such as "first trade".

    If several have the same name, the first in that order wins.
    """

    def __init__(self, run: ViewedRun) -> None:
        self._run, ends = run, (run.first_step, run.last_step)
        named = [(marker.name, marker.step) for marker in run.bookmarks.markers]
        named += [(phase.name, step) for step, phase in run.phases]
        named += [(change.name, change.step) for change in run.changes]
        named += [("start", run.first_step), ("end", run.last_step)]
        named += [("first trade", each[0].step) for each in islice(run.trades_by_step(*ends), 1)]
        named += [("last trade", trade.step) for trade in run.latest_trades(*ends, 1)]
        self._steps: dict[str, int] = {}
        for name, step in named:
            self._steps.setdefault(normalize_name(name), step)

    def frame_index(self, step_or_name: int | str) -> int:
        """Return the frame index of a step, given by number or by name. Raises `ValueError`."""
        run = self._run
        step = step_or_name if isinstance(step_or_name, int) else self._look_up(step_or_name)
        if not run.first_step <= step <= run.last_step:
            ends = f"{run.first_step:,} to {run.last_step:,}"
            raise ValueError(f"the run has no step {step:,}; choose one from {ends}.")
        return run.index_of(step)

    def _look_up(self, text: str) -> int:
        """Return the step that a text such as "150", "first trade" or "day 8 - 10" refers to."""
        name, offset = normalize_name(text), 0
        if name not in self._steps and name.isdecimal():
            return int(name)
        if name not in self._steps and (match := _NAME_WITH_OFFSET.fullmatch(name)):
            name, offset = match[1], int(match[3]) * (1 if match[2] == "+" else -1)
        market, (word, _, number) = self._run.market, name.rpartition(" ")
        is_period = market.period and word == normalize_name(market.period_name)
        if name not in self._steps and is_period and number.isdecimal():
            return int(number) * (market.period or 1) + offset
        if name not in self._steps and name in ("first trade", "last trade"):
            raise ValueError("the run has no trade; point at a step instead.")
        if name not in self._steps and self._run.bookmarks.problem:
            raise ValueError(self._run.bookmarks.problem)
        return self._steps[choice_parser("bookmark, phase or event", self._steps)(name)] + offset


def camera_centered_on(run: ViewedRun, place: Point, zoom: float) -> Camera:
    """Return a camera that looks at a place. Raise `ValueError` if that is outside the world."""
    viewport = _unit_viewport(run, zoom)
    camera = viewport.camera_centered_on(viewport.pixel(*place))
    if not (0 <= camera.x <= 1 and 0 <= camera.y <= 1):
        size = f"{run.world.width:g} by {run.world.height:g}"
        raise ValueError(f"[{place[0]:g}, {place[1]:g}] is outside the world, which is {size}.")
    return camera


def place_under_camera(run: ViewedRun, camera: Camera) -> Point:
    """Return the place in the world that a fixed camera is centred on."""
    viewport = _unit_viewport(run, camera.zoom)
    pixel = np.clip((camera.x, camera.y), 0.001, 0.999) * viewport.extent
    x, y = viewport.plane.places(*viewport.to_plane(pixel[:1], pixel[1:]))
    return float(x[0]), float(y[0])


def _unit_viewport(run: ViewedRun, zoom: float) -> Viewport:
    """Return a viewport that maps the run's world, at `zoom`, to a picture of size 1 by 1."""
    return Viewport(Box(0, 0, 1, 1), run.world, 1, (0, 0), zoom, plane_of(run.world))

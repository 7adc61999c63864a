"""A lesson's scenes with every name looked up in its run, and every gap filled in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from vmt_assets.checked_toml import among
from vmt_diagrams.diagram import NothingToDrawError
from vmt_diagrams.plane import plane_of
from vmt_viewer.data.viewed_run import ViewedRun
from vmt_viewer.lessons.script import SELECTION, TRADERS, USUAL, SceneScript, at_fault
from vmt_viewer.paint.fonts import undrawable
from vmt_viewer.panels.tabs import NO_PANEL, with_panel
from vmt_viewer.state.clock import STEPS_PER_SECOND
from vmt_viewer.state.view import Camera, ViewState
from vmt_viewer.world.viewport import Viewport

_CHARACTERS_READ_A_SECOND = 15
_SHORTEST_UNASKED_SECONDS, _LONGEST_UNASKED_SECONDS = 3, 20


class Card(NamedTuple):
    title: str
    subtitle: str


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


@dataclass(frozen=True, slots=True)
class Scene:
    """From second `start` to `end`, `view` is played from clock position `first` to `last`."""

    start: float
    end: float
    first: int
    last: int
    view: ViewState
    card: Card | None = None


def resolve_scenes(scripts: Sequence[SceneScript], run: ViewedRun, look: ViewState) -> list[Scene]:
    """Check each scene against the run. `look` is what the first one starts from."""
    places, captioned = Places(run), any(script.caption for script in scripts)
    view = replace(
        look, controls=False, camera=Camera(follow=True), caption="" if captioned else None
    )
    scenes = [Scene(0, 0, 0, 0, view)]
    for number, script in enumerate(scripts, 1):
        with at_fault(f"scene {number}"):
            scenes.append(_scene(script, scenes[-1], run, places))
    return scenes[1:]


def _scene(script: SceneScript, before: Scene, run: ViewedRun, places: Places) -> Scene:
    ends = {}
    for key, place in (("at", script.at), ("from", script.from_), ("to", script.to)):
        with at_fault(key):
            if place is not None:
                ends[key] = places.position(place)
    first = ends.get("at", ends.get("from", before.last))
    last = ends.get("to", first)
    _check_letters(script, before.view.font)
    view = _view(script, before.view, run, (first, last))
    card = Card(script.title, script.subtitle) if script.title else None
    seconds = script.seconds or _natural_seconds(script, abs(last - first))
    return Scene(before.end, before.end + seconds, first, last, view, card)


def _view(script: SceneScript, view: ViewState, run: ViewedRun, ends: tuple[int, int]) -> ViewState:
    if script.select is not None:
        with at_fault("select"):
            view = replace(view, selection=_selection(script.select, run, ends))
        view = replace(view, camera=_aimed(view.camera, SELECTION, run))
    if script.look_at is not None:
        with at_fault("look_at"):
            view = replace(view, camera=_aimed(view.camera, script.look_at, run))
    if script.zoom is not None:
        view = replace(view, camera=replace(view.camera, zoom=script.zoom))
    if script.overlays is not None:
        view = replace(view, overlays=script.overlays)
    for key in ("color_by", "size_by"):
        if (name := getattr(script, key)) is not None:
            with at_fault(key):
                view = _encoded(view, key, name, run)
    if script.panel is not None:
        view = replace(view, panel=None if script.panel == NO_PANEL else script.panel)
    if not script.title:
        with at_fault("panel"):
            _check_panel(run, view.at(ends[0]))
    return view if view.caption is None else replace(view, caption=script.caption)


def _selection(
    select: tuple[int, ...] | str, run: ViewedRun, ends: tuple[int, int]
) -> tuple[int, ...]:
    first, last = sorted(map(run.step_at, ends))
    if isinstance(select, str):
        for trades in run.trades_by_step(first, last):
            return trades[0].agent1_id, trades[0].agent2_id
        steps = f"step {first:,}" if first == last else f"steps {first:,} to {last:,}"
        raise ValueError(f"there are no {TRADERS} in {steps}; name the agents by their ids.")
    for agent_id in select:
        if not run.has_agent(agent_id, first):
            raise ValueError(f"the run has no agent {agent_id}; the viewer shows ids with key 4.")
    return select


def _aimed(camera: Camera, spot: tuple[float, float] | str, run: ViewedRun) -> Camera:
    if isinstance(spot, str):
        return Camera(zoom=camera.zoom, follow=spot == SELECTION)
    viewport = Viewport((0, 0, 1, 1), run.world, 1, (0, 0), camera.zoom, plane_of(run.world))
    aimed, world = viewport.looking_at(viewport.pixel(*spot)), run.world
    if not (0 <= aimed.x <= 1 and 0 <= aimed.y <= 1):
        size = f"{world.width:g} by {world.height:g}"
        raise ValueError(f"[{spot[0]:g}, {spot[1]:g}] is outside the world, which is {size}.")
    return aimed


def _encoded(view: ViewState, key: str, name: str, run: ViewedRun) -> ViewState:
    is_usual = name.casefold() == USUAL and name not in run.looks.features
    choices = {"color_by": view.color_by, "size_by": view.size_by, key: None if is_usual else name}
    return run.encoded(view, **choices)


def _check_panel(run: ViewedRun, view: ViewState) -> None:
    try:
        with_panel(run, view, view.panel or NO_PANEL, "add select, or choose another panel")
    except NothingToDrawError as error:
        raise ValueError(str(error)) from None


def _check_letters(script: SceneScript, font: str | None) -> None:
    for key in ("title", "subtitle", "caption"):
        if letters := undrawable(getattr(script, key), font):
            raise ValueError(
                f"{key}: no installed font has {letters[0]!r}; name one that has, with "
                'font = "file.ttf" above the first [[scenes]].'
            )


def _natural_seconds(script: SceneScript, steps: int) -> float:
    """Long enough to read the words, and to play the steps at 1× if they are not too many."""
    reading = 1 + len(script.title + script.subtitle + script.caption) / _CHARACTERS_READ_A_SECOND
    playing = min(steps / STEPS_PER_SECOND, _LONGEST_UNASKED_SECONDS)
    return round(max(reading, playing, _SHORTEST_UNASKED_SECONDS), 1)

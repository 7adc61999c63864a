"""From a scene's keys, and what it keeps of the scene before, to the view that it shows."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import replace

from vmt_assets.checked_toml import choice_parser
from vmt_recorder.errors import RecordingError
from vmt_view.catalogue import DIAGRAMS
from vmt_view.playback.run_set import RunSet
from vmt_view.reveal import FACTS, Reveal, chart_layer_names
from vmt_view.side_panel import current_panel, with_panel
from vmt_view.state.staging import Staging
from vmt_view.state.view import Camera, ViewState
from vmt_viewer.lessons.places import Places, camera_on
from vmt_viewer.lessons.reading import Faults
from vmt_viewer.lessons.recordings import Recordings
from vmt_viewer.lessons.scenes import Callout
from vmt_viewer.lessons.script import ALL, BOTH, DIAGRAM, MAIN, USUAL, WORLD, Note, SceneScript
from vmt_viewer.lessons.targets import check_callout, drawn_layers, rehearsal
from vmt_viewer.lessons.values import NONE, SELECTION, TRADERS

_TEXTBOOK_NAMES = {
    name: f"that is {layer!r}"
    for layer, names in {
        "buyers-surplus": ("consumer-surplus", "consumer surplus"),
        "sellers-surplus": ("producer-surplus", "producer surplus"),
        "loss": ("deadweight-loss", "deadweight loss"),
        "revenue": ("subsidy",),
        "limits": ("ceiling", "floor"),
        "shortage": ("glut",),
    }.items()
    for name in names
}


class Director:
    """Takes the scenes in order. After `take`, the attributes are those of that scene."""

    def __init__(self, recordings: Recordings, look: ViewState, faults: Faults) -> None:
        self._recordings, self._faults, self._number = recordings, faults, 0
        self._names: tuple[str, str | None] = MAIN, None
        self._places: dict[RunSet, Places] = {}
        self._view = replace(look, controls=False, camera=Camera(follow=True))
        self._layout = BOTH
        self._shown: frozenset[str] | None = None
        self._panel_problem = ""
        self._is_panel_known, self._is_panel_seen = True, False
        self.runs = recordings.viewed(MAIN)
        self.ends = 0, 0
        self.view = self._view
        self.callouts: tuple[Callout, ...] = ()

    def take(self, number: int, script: SceneScript) -> None:
        self._number = number
        self._choose_runs(script)
        self._choose_steps(script)
        self._aim(script)
        self._encode(script)
        self._choose_panel(script)
        view = replace(self._view, panel=None) if self._layout == WORLD else self._view
        staging = Staging(self._layout == DIAGRAM and bool(view.panel), equation=script.equation)
        self.view = replace(view, staging=staging)
        can_draw = self._is_panel_known and self._check_panel(script)
        entering = self._choose_layers(script) if can_draw else ()
        self._is_panel_seen |= bool(view.panel) and not (script.title or script.image)
        staging = replace(staging, reveal=Reveal(self._shown, entering, len(entering)))
        self.view, self.callouts = replace(view, staging=staging), ()
        if can_draw and not self._faults.has_any_in(number):
            self._highlight(script.highlight, staging)
            self._point(script.notes)

    def _at(self, key: str) -> AbstractContextManager[None]:
        return self._faults.at(key, self._number)

    def _choose_runs(self, script: SceneScript) -> None:
        (name, other), known = self._names, self._recordings.paths
        with self._at("run"):
            name = name if script.run is None else choice_parser("run", known)(script.run)
            other = None if other == name else other
        with self._at("compare"):
            chosen = choice_parser("run", (*known, NONE))(script.compare or other or NONE)
            if chosen == name:
                raise ValueError(f"the scene shows {name} already; name another run.")
            other = None if chosen == NONE else chosen
            runs, step = self._recordings.viewed(name, other), self.runs.main.step_at(self.ends[1])
            self.ends, self.runs, self._names = (0, runs.main.index_of(step)), runs, (name, other)

    def _choose_steps(self, script: SceneScript) -> None:
        if self.runs not in self._places:
            self._places[self.runs] = Places(self.runs.main)
        ends = {}
        for key, place in (("at", script.at), ("from", script.from_), ("to", script.to)):
            with self._at(key):
                if place is not None:
                    ends[key] = self._places[self.runs].position(place)
        first = ends.get("at", ends.get("from", self.ends[1]))
        self.ends = first, ends.get("to", first)

    def _aim(self, script: SceneScript) -> None:
        view, camera = self._view, self._view.camera
        if script.select is not None:
            with self._at("select"):
                view = replace(view, selection=self._selection(script.select))
        spot = script.look_at or (None if script.select is None else SELECTION)
        if isinstance(spot, str):
            camera = Camera(zoom=camera.zoom, follow=True)
        elif spot is not None:
            with self._at("look_at"):
                camera = camera_on(self.runs.main, spot, camera.zoom)
        self._view = replace(view, camera=replace(camera, zoom=script.zoom or camera.zoom))

    def _selection(self, select: tuple[int, ...] | str) -> tuple[int, ...]:
        first, last = sorted(map(self.runs.main.step_at, self.ends))
        if isinstance(select, str):
            for trades in self.runs.main.trades_by_step(first, last):
                return trades[0].agent1_id, trades[0].agent2_id
            steps = f"step {first:,}" if first == last else f"steps {first:,} to {last:,}"
            raise ValueError(f"there are no {TRADERS} in {steps}; name the agents by their ids.")
        return tuple(map(self._agent, select))

    def _agent(self, agent_id: int) -> int:
        step = self.runs.main.step_at(min(self.ends))
        if not self.runs.has_agent(agent_id, step):
            raise ValueError(f"the run has no agent {agent_id}; the viewer shows ids with key 4.")
        return agent_id

    def _encode(self, script: SceneScript) -> None:
        if script.overlays is not None:
            self._view = replace(self._view, overlays=script.overlays)
        for key in ("color_by", "size_by"):
            if (name := getattr(script, key)) is not None:
                is_usual = name.casefold() == USUAL and name not in self.runs.looks.features
                choices = {"color_by": self._view.color_by, "size_by": self._view.size_by}
                choices[key] = None if is_usual else name
                with self._at(key):
                    self._view = self.runs.with_encoding(self._view, **choices)

    def _choose_panel(self, script: SceneScript) -> None:
        """To name a diagram or its layers is to see it."""
        before = current_panel(self.runs, self._view)
        self._is_panel_known &= not self._faults.has_any_in(self._number, about="panel")
        if script.panel is not None:
            self._is_panel_known = True
            self._view = replace(self._view, panel=None if script.panel == NONE else script.panel)
        if self._layout == WORLD and (script.panel or script.show is not None):
            self._layout = BOTH
        self._layout = script.layout or self._layout
        if current_panel(self.runs, self._view) != before:
            self._shown, self._is_panel_seen = None, False

    def _check_panel(self, script: SceneScript) -> bool:
        """A fault that later scenes only inherit is listed once."""
        before, self._panel_problem = self._panel_problem, ""
        if script.layout == DIAGRAM and self._view.panel is None and script.panel is None:
            self._faults.add("layout: there is no diagram to show; add a panel.", self._number)
        try:
            if not (script.title or script.image):
                view, how = self.view.at(self.ends[0]), "add select, or choose another panel"
                diagram = DIAGRAMS.get(view.panel or "")
                if diagram and diagram.shows == "any two" and self.runs.compared is None:
                    raise RecordingError(f'{diagram.name} needs two runs; add compare = "NAME".')
                with_panel(self.runs, view, view.panel or NONE, how)
        except RecordingError as error:
            self._panel_problem = str(error)
            if self._panel_problem != before and not self._faults.has_any_in(self._number):
                self._faults.add(f"panel: {error}", self._number)
        return not self._panel_problem

    def _layers(self, wanted: Collection[object]) -> list[str]:
        """Those of the diagram. A stack is drawn for its titles only if one may be meant."""
        view = replace(self._view, staging=Staging()).at(self.ends[1])
        diagram = DIAGRAMS.get(current_panel(self.runs, view) or "")
        if diagram is None or diagram.name == "inspector":
            return []
        layers = [*diagram.layers, FACTS]
        if diagram.room == "column" and not set(wanted) <= set(layers):
            layers += chart_layer_names(
                chart for chart, _ in rehearsal(self.runs, view).canvas.charts
            )
        return layers

    def _choose_layers(self, script: SceneScript) -> tuple[str, ...]:
        """Returns those that are new, in the order in which they are named."""
        if script.show is None:
            return ()
        if script.show == (ALL,):
            self._shown = None
            return ()
        before = self._shown if self._is_panel_seen else frozenset()
        layers = self._layers(script.show)
        if not layers:
            problem = "show: the scene has no diagram with layers; add a panel that is one."
            self._faults.add(problem, self._number)
        named = []
        for name in dict.fromkeys(script.show if layers else ()):
            with self._at("show"):
                named.append(_one_of("layer", layers, name))
        self._shown = frozenset(named)
        return () if before is None else tuple(name for name in named if name not in before)

    def _highlight(self, wanted: tuple[int | str, ...], staging: Staging) -> None:
        """A name may be both a layer and a group, and then lights both."""
        if not wanted:
            return
        looks, names = self.runs.looks, [each for each in wanted if isinstance(each, str)]
        groups = {looks.group_title(group).casefold(): group for group in looks.groups if group}
        with self._at("highlight"):
            ids = frozenset(self._agent(each) for each in wanted if isinstance(each, int))
            drawn = drawn_layers(rehearsal(self.runs, self.view.at(self.ends[1])))
            for name in names:
                _one_of("layer or group", [*self._layers(names), *groups], name)
                if name not in drawn and name not in groups:
                    raise ValueError(f"the scene shows nothing of the layer {name}.")
            staging = replace(
                staging,
                reveal=replace(staging.reveal, highlighted=drawn.intersection(names), agents=ids),
                highlighted_groups=frozenset(groups[name] for name in names if name in groups),
            )
            self.view = replace(self.view, staging=staging)

    def _point(self, notes: tuple[Note, ...]) -> None:
        shown = [name for name in self._names if name]
        for number, note in enumerate(notes, 1):
            with self._at(f"note {number}"):
                if note.layer is not None:
                    _one_of("layer", self._layers([note.layer]) or [note.layer], note.layer)
                named = choice_parser("run in this scene", shown)(note.run or shown[0])
                callout = Callout(note, shown.index(named))
                check_callout(self.runs, self.view.at(self.ends[1]), callout)
                self.callouts += (callout,)


def _one_of(what: str, layers: list[str], name: str) -> str:
    return choice_parser(what, layers, _TEXTBOOK_NAMES if "demand" in layers else None)(name)

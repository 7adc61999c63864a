"""Working out what each scene shows, from its TOML keys and the settings of the scene before."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache

from vmt_assets.checked_toml import choice_parser
from vmt_lessons.filling import fill_note, fill_scene
from vmt_lessons.note_targets import check_note_target_is_visible, drawn_layers, panel_charts
from vmt_lessons.numbers import SELECTED_AGENTS, LessonNumbers, Viewpoint, selected_agent
from vmt_lessons.parsing import LessonErrors
from vmt_lessons.positions import StepNames, camera_centered_on
from vmt_lessons.recordings import LessonRecordings
from vmt_lessons.scenes import Callout, Scene, describe_steps
from vmt_lessons.schema import MAIN_RUN, NoteTable, SceneTable, normalize_name
from vmt_recorder.errors import RecordingError
from vmt_recorder.run import find_agent
from vmt_view.catalogue import DIAGRAMS
from vmt_view.reveal import FACTS, Reveal, chart_layer_names
from vmt_view.side_panel import current_panel, with_panel
from vmt_view.state.staging import Staging
from vmt_view.state.view import Camera, ViewState

_TEXTBOOK_TERM_HINTS = {
    term: f"that is {layer!r}"
    for layer, terms in {
        "buyers-surplus": ("consumer-surplus", "consumer surplus"),
        "sellers-surplus": ("producer-surplus", "producer surplus"),
        "loss": ("deadweight-loss", "deadweight loss"),
        "revenue": ("subsidy",),
        "limits": ("ceiling", "floor"),
        "shortage": ("glut",),
    }.items()
    for term in terms
}


class SceneViewBuilder:
    """Builds the view of each scene in turn, and holds the settings that later scenes inherit."""

    def __init__(
        self,
        recordings: LessonRecordings,
        numbers: LessonNumbers,
        view: ViewState,
        errors: LessonErrors,
    ) -> None:
        self._recordings, self._numbers, self._errors = recordings, numbers, errors
        self._step_names = cache(StepNames)
        self._number = self._first = self._last = 0
        self._run_names: tuple[str, str | None] = MAIN_RUN, None
        self._runs = recordings.open(MAIN_RUN)
        self._view = replace(view, controls=False, camera=Camera(follow=True))
        self._layout = "both"
        self._shown_layers: frozenset[str] | None = None
        self._panel_error = ""
        self._is_panel_name_valid, self._was_panel_shown = True, False

    def build_next(self, table: SceneTable) -> tuple[Scene, SceneTable]:
        """Return the next scene without words or timing, and its table with the numbers in it."""
        self._number += 1
        self._apply_runs(table)
        self._apply_steps(table)
        self._apply_selection_and_camera(table)
        if not self._errors.has_error_in(self._number):
            table = fill_scene(table, self._numbers, self._viewpoint(0), self._errors, self._number)
        self._apply_appearance(table)
        self._apply_panel(table)
        return self._build_scene(table), table

    def _viewpoint(self, side: int) -> Viewpoint:
        """Return where the scene's numbers are read, in its own run (0) or the compared one (1)."""
        first, last = map(self._runs.main.step_at, (self._first, self._last))
        return Viewpoint(self._runs[side], first, last, self._view.selection)

    def _build_scene(self, table: SceneTable) -> Scene:
        view = replace(self._view, panel=None) if self._layout == "world" else self._view
        can_draw = self._is_panel_name_valid and self._check_panel(table, view)
        entering = self._apply_layers(table.show) if can_draw and table.show is not None else ()
        self._was_panel_shown |= bool(view.panel) and not table.is_slide
        staging = Staging(
            diagram_alone=self._layout == "diagram" and bool(view.panel),
            reveal=Reveal(self._shown_layers, entering, len(entering)),
            equation=table.equation,
        )
        view = replace(view, staging=staging)
        scene = Scene(self._number, self._runs, view, self._first, self._last)
        if not can_draw or self._errors.has_error_in(self._number):
            return scene
        if table.zoom_to:
            with self._collect_errors_under("zoom_to"):
                scene = self._zoomed_to(scene, table.zoom_to)
        if table.highlight:
            with self._collect_errors_under("highlight"):
                scene = self._with_highlight(scene, table.highlight)
        for number, note in enumerate(table.notes, 1):
            with self._collect_errors_under(f"note {number}"):
                scene = self._with_note(scene, note)
        return scene

    def _collect_errors_under(self, key: str) -> AbstractContextManager[None]:
        return self._errors.catch(key, self._number)

    def _apply_runs(self, table: SceneTable) -> None:
        """Switch to the runs that the scene's `run` and `compare` keys name, keeping the step."""
        (name, compared), known = self._run_names, self._recordings.paths
        with self._collect_errors_under("run"):
            name = choice_parser("run", known)(table.run or name)
            compared = None if compared == name else compared
        with self._collect_errors_under("compare"):
            chosen = choice_parser("run", (*known, "none"))(table.compare or compared or "none")
            if chosen == name:
                raise ValueError(f"the scene shows {name} already; name another run.")
            compared = None if chosen == "none" else chosen
            step = self._runs.main.step_at(self._last)
            self._runs, self._run_names = self._recordings.open(name, compared), (name, compared)
            self._last = self._runs.main.index_of(step)

    def _apply_steps(self, table: SceneTable) -> None:
        """Set the scene's first and last frames from its `at`, `from` and `to` keys."""
        positions = {}
        for key, step in (("at", table.at), ("from", table.from_), ("to", table.to)):
            if step is not None:
                with self._collect_errors_under(key):
                    positions[key] = self._step_names(self._runs.main).frame_index(step)
        self._first = positions.get("at", positions.get("from", self._last))
        self._last = positions.get("to", self._first)

    def _apply_selection_and_camera(self, table: SceneTable) -> None:
        selection, camera = self._view.selection, self._view.camera
        with self._collect_errors_under("select"):
            if isinstance(table.select, tuple):
                selection = tuple(dict.fromkeys(map(self._find_agent, table.select)))
            elif table.select == "traders":
                selection = self._find_first_traders()
        if isinstance(table.look_at, tuple):
            with self._collect_errors_under("look_at"):
                camera = camera_centered_on(self._runs.main, table.look_at, camera.zoom)
        elif table.look_at == "selection" or table.select is not None:
            camera = Camera(zoom=camera.zoom, follow=True)
        camera = replace(camera, zoom=table.zoom or camera.zoom)
        self._view = replace(self._view, selection=selection, camera=camera)

    def _find_first_traders(self) -> tuple[int, int]:
        """Return the ids of the two agents who make the first trade in the scene's steps."""
        first, last = sorted(map(self._runs.main.step_at, (self._first, self._last)))
        for trades in self._runs.main.trades_by_step(first, last):
            return trades[0].agent1_id, trades[0].agent2_id
        steps = describe_steps(first, last)
        raise ValueError(f"there are no traders in {steps}; name the agents by their ids.")

    def _find_agent(self, agent: int | str) -> int:
        word, labels = normalize_name(str(agent)), self._runs.main.names.ids_by_label
        if word in SELECTED_AGENTS and word not in map(normalize_name, labels):
            return selected_agent(self._view.selection, word)
        step = self._runs.main.step_at(min(self._first, self._last))
        return find_agent([*self._runs], agent, step)

    def _apply_appearance(self, table: SceneTable) -> None:
        """Apply the scene's `overlays`, `color_by`, `size_by`, `x` and `y` keys to the view."""
        if table.overlays is not None:
            self._view = replace(self._view, overlays=table.overlays)
        for key, name in (("color_by", table.color_by), ("size_by", table.size_by)):
            if name is not None:
                is_auto = name.casefold() == "auto" and name not in self._runs.looks.features
                choices = {"color_by": self._view.color_by, "size_by": self._view.size_by}
                choices[key] = None if is_auto else name
                with self._collect_errors_under(key):
                    self._view = self._runs.with_encoding(self._view, **choices)
        for key, name in (("x", table.x), ("y", table.y)):
            if name is not None:
                is_none = name.casefold() == "none" and name not in self._runs.looks.features
                axes = {"x": self._view.x, "y": self._view.y, key: None if is_none else name}
                with self._collect_errors_under(key):
                    self._view = self._runs.with_axes(self._view, **axes)

    def _apply_panel(self, table: SceneTable) -> None:
        """Choose the side panel's diagram and the layout, from the scene's keys."""
        previous_panel = current_panel(self._runs, self._view)
        if table.panel is not None:
            self._is_panel_name_valid = True
            self._view = replace(self._view, panel=None if table.panel == "none" else table.panel)
        elif self._errors.has_error_in(self._number, mentioning="panel"):
            self._is_panel_name_valid = False
        # A scene that names a diagram or its layers is meant to show it.
        if self._layout == "world" and (table.panel or table.show is not None):
            self._layout = "both"
        self._layout = table.layout or self._layout
        if current_panel(self._runs, self._view) != previous_panel:
            self._shown_layers, self._was_panel_shown = None, False

    def _check_panel(self, table: SceneTable, view: ViewState) -> bool:
        """Return True if the side panel can be drawn. If not, list the error, unless repeated."""
        previous_error, self._panel_error = self._panel_error, ""
        if table.layout == "diagram" and self._view.panel is None and table.panel is None:
            self._errors.add("layout: there is no diagram to show; add a panel.", self._number)
        if table.is_slide or not (diagram := DIAGRAMS.get(view.panel or "")):
            return True
        try:
            if diagram.needs_two_runs and self._runs.compared is None:
                raise RecordingError(f'{diagram.name} needs two runs; add compare = "NAME".')
            hint = "add select, or choose another panel"
            with_panel(self._runs, view.at(self._first), diagram.name, hint)
        except RecordingError as error:
            self._panel_error = str(error)
            if str(error) != previous_error and not self._errors.has_error_in(self._number):
                self._errors.add(f"panel: {error}", self._number)
        return not self._panel_error

    def _available_layers(self, wanted: Collection[str]) -> list[str]:
        """Return the names of the diagram's layers, and of its charts if `wanted` may name one."""
        view = replace(self._view, staging=Staging()).at(self._last)
        diagram = DIAGRAMS.get(current_panel(self._runs, view) or "")
        if diagram is None or diagram.name == "inspector":
            return []
        layers = [*diagram.layers, FACTS]
        if diagram.room == "column" and not set(wanted) <= set(layers):
            layers += chart_layer_names(panel_charts(self._runs, view))
        return layers

    def _apply_layers(self, show: tuple[str, ...]) -> tuple[str, ...]:
        """Show only the diagram layers named in `show`, and return those that newly appear."""
        if show == ("all",):
            self._shown_layers = None
            return ()
        previous = self._shown_layers if self._was_panel_shown else frozenset()
        if not (layers := self._available_layers(show)):
            message = "show: the scene has no diagram with layers; add a panel that is one."
            self._errors.add(message, self._number)
        named = []
        for name in dict.fromkeys(show if layers else ()):
            with self._collect_errors_under("show"):
                named.append(_parse_layer(name, layers))
        self._shown_layers = frozenset(named)
        return () if previous is None else tuple(name for name in named if name not in previous)

    def _zoomed_to(self, scene: Scene, layer: str) -> Scene:
        """Return the scene with its diagram's axes closed in on a layer."""
        if layers := self._available_layers([layer]):
            _parse_layer(layer, layers)
        if layer not in drawn_layers(scene):
            raise ValueError(f"the scene shows nothing of the layer {layer}.")
        staging = replace(scene.staging, reveal=replace(scene.view.reveal, zoomed_to=layer))
        return replace(scene, view=replace(scene.view, staging=staging))

    def _with_highlight(self, scene: Scene, highlight: tuple[int | str, ...]) -> Scene:
        """Return the scene with these agent ids, diagram layers and agent groups highlighted."""
        looks, labels = scene.runs.looks, scene.run.names.ids_by_label
        groups = {looks.group_title(group).casefold(): group for group in looks.groups if group}
        drawn = drawn_layers(scene) if str in map(type, highlight) else frozenset()
        labelled = {each for each in labels if normalize_name(each) not in {*groups, *drawn}}
        labelled |= {each for each in map(str, highlight) if each.casefold() in SELECTED_AGENTS}
        agents = [each for each in highlight if isinstance(each, int) or each in labelled]
        ids = frozenset(map(self._find_agent, agents))
        names = [normalize_name(str(each)) for each in highlight if each not in agents]
        for name in names:
            _parse_layer(name, [*self._available_layers(names), *groups], "layer or group")
            if name not in drawn and name not in groups:
                raise ValueError(f"the scene shows nothing of the layer {name}.")
        staging = replace(
            scene.staging,
            reveal=replace(scene.view.reveal, highlighted=drawn.intersection(names), agents=ids),
            highlighted_groups=frozenset(groups[name] for name in names if name in groups),
        )
        return replace(scene, view=replace(scene.view, staging=staging))

    def _with_note(self, scene: Scene, note: NoteTable) -> Scene:
        """Return the scene with a label and arrow added, after checking that its target shows."""
        if note.layer is not None and (layers := self._available_layers([note.layer])):
            _parse_layer(note.layer, layers)
        run_names = [name for name in self._run_names if name]
        run_name = choice_parser("run in this scene", run_names)(note.run or run_names[0])
        if isinstance(note.agent, str):
            note = note.model_copy(update={"agent": self._find_agent(note.agent)})
        side = run_names.index(run_name)
        callout = Callout(fill_note(note, self._numbers, self._viewpoint(side)), side)
        check_note_target_is_visible(scene, callout)
        return replace(scene, callouts=(*scene.callouts, callout))


def _parse_layer(name: str, layers: list[str], noun: str = "layer") -> str:
    """Return the one of a diagram's `layers` that `name` matches, or raise `ValueError`."""
    return choice_parser(noun, layers, _TEXTBOOK_TERM_HINTS if "demand" in layers else None)(name)

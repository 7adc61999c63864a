"""Converting a lesson's scenes to JSON, whose types are in `web/lesson/types.js`."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import accumulate
from pathlib import Path

from vmt_explorer.content.diagrams import DiagramRenderer
from vmt_explorer.content.json_values import Json, id_to_json
from vmt_explorer.content.outlines import AXIS_LENGTH
from vmt_explorer.content.overlays import differing_ids
from vmt_explorer.content.pager import FramePager
from vmt_explorer.sharing.prerendering import prerender_sequence
from vmt_lessons.lesson import Lesson
from vmt_lessons.note_targets import locate_on_axes, points_into_world
from vmt_lessons.scenes import Callout, Scene
from vmt_lessons.schema import MAIN_RUN
from vmt_lessons.speech import to_plain_text
from vmt_recorder.errors import print_to_stderr
from vmt_recorder.wording import join_words
from vmt_view.catalogue import DIAGRAMS
from vmt_view.comparison import RunComparison
from vmt_view.diagram import Diagram
from vmt_view.formulas import formula_outline, split_formulas
from vmt_view.looks import Looks
from vmt_view.side_panel import current_panel, resolve_view

MAX_SCENE_DRAWINGS = 10_000
"""The limit for all the scenes together."""
_FORMULA_FONT_SIZE = 200


class PageRuns:
    """The runs on a lesson's web page: the JSON source and the name of each, by its file's path.

    A lesson opens a run again for each run that it is compared with, and a page holds it once.
    """

    def __init__(self, lesson: Lesson) -> None:
        run_sets, recordings = [scene.runs for scene in lesson.scenes], lesson.file.recordings
        groups = [[run.path for run in runs] for runs in dict.fromkeys(run_sets)]
        keys = {path: key for key, path in recordings.paths.items()}
        alone = {path: recordings.open(keys[path]) for group in groups for path in group}
        forks = filter(None, (runs.fork_comparison for runs in run_sets))
        fork_names = {run.path: fork.name_of(run) for fork in forks for run in fork.runs}
        self.pagers: dict[Path, FramePager] = {}
        self.names: dict[Path, str] = {}
        for path, runs in alone.items():
            # Runs that are shown together share their looks, so that a colour means one thing.
            linked = _linked_paths(path, groups)
            looks = Looks(*(alone[each].main for each in alone if each in linked))
            self.pagers[path] = FramePager(runs.main, looks)
            name = runs.titles[runs.main] or fork_names.get(path) or keys[path]
            self.names[path] = name if len(alone) > 1 else ""

    def comparison(self, scene: Scene) -> RunComparison | None:
        """Return the pair of runs that a scene compares, as the web page holds and names them."""
        if (comparison := scene.runs.comparison) is None:
            return None
        first, second = (run.path for run in comparison.runs)
        runs = self.pagers[first].run, self.pagers[second].run
        return replace(comparison, runs=runs, names=(self.names[first], self.names[second]))


def _linked_paths(path: Path, groups: list[list[Path]]) -> set[Path]:
    """Return the paths that share a group with `path`, directly or through other paths."""
    linked = {path}
    for _ in groups:
        linked.update(*(group for group in groups if linked.intersection(group)))
    return linked


def scene_to_json(scene: Scene, runs: PageRuns) -> Json:
    view, staging, diagram = scene.view, scene.staging, _diagram_shown_in(scene)
    pager, paths = runs.pagers[scene.run.path], list(runs.pagers)
    selection = [str(each) for each in _selected_agent_ids(scene)]
    shows_world = not (scene.is_slide or staging.diagram_alone)
    title, subtitle = scene.card or ("", "")
    return {
        "number": scene.number,
        "sides": [
            {"run": paths.index(run.path), "name": _name_in_scene(scene, runs.names[run.path])}
            for run in scene.runs
        ],
        "first_step": scene.step_range[0],
        "last_step": scene.step_range[1],
        "seconds": scene.play_seconds or scene.seconds,
        "title": _text_to_json(title),
        "subtitle": _text_to_json(subtitle),
        "caption": _text_to_json(view.caption or ""),
        "question": _text_to_json(scene.question),
        "equation": _text_to_json(staging.equation and rf"\({staging.equation}\)"),
        "is_slide": scene.is_slide,
        "asks": staging.asks,
        "shows_world": shows_world,
        "diagram": diagram and diagram.name,
        "panes": _pane_sides(scene, diagram),
        "entering": view.reveal.entering,
        "highlight": {
            "selection": selection,
            "agents": [str(each) for each in sorted(view.reveal.agents)],
            "groups": sorted(map(pager.looks.group_title, staging.highlighted_groups)),
        },
        "differing": _differing_ids(scene) if shows_world else {},
        "callouts": [_callout_to_json(scene, each, n) for n, each in enumerate(scene.callouts, 1)],
        "state": {
            "agent": selection[0] if selection else None,
            "camera": asdict(view.camera),
            "overlays": sorted(view.overlays),
            "colorBy": view.color_by,
            "sizeBy": view.size_by,
        },
        "notice": _describe_unsupported(scene, pager) if shows_world else None,
    }


def _name_in_scene(scene: Scene, name: str) -> str:
    """Return a run's name for a scene. A main run with no title needs none when it is alone."""
    return "" if name == MAIN_RUN and not scene.runs.compared else name


def prerender_scene_diagrams(scenes: list[Scene], runs: PageRuns) -> Iterator[tuple[int, str]]:
    """Yield the index of each scene that has a diagram, and its drawings at the steps it plays."""
    played = {
        index: scene.run.steps_between(*sorted(scene.step_range))
        for index, scene in enumerate(scenes)
        if _diagram_shown_in(scene)
    }
    # The longest scenes give way first.
    shortest_first = sorted(played, key=lambda index: len(played[index]))
    totals = accumulate(len(played[index]) for index in shortest_first)
    for index, total in zip(shortest_first, totals, strict=True):
        scene, steps = scenes[index], played[index]
        if total > MAX_SCENE_DRAWINGS and len(steps) > 2:
            print_to_stderr(
                f"Scene {scene.number} plays too many steps for a page to draw them all, so it has "
                "its diagram only at the first and the last."
            )
            steps = [steps[0], steps[-1]]
        yield index, prerender_sequence(scene_renderer(scene, runs), steps)


def scene_renderer(scene: Scene, runs: PageRuns) -> DiagramRenderer:
    """Return the renderer of a scene's diagram, with all its layers fully shown."""
    view, pager, diagram = scene.view, runs.pagers[scene.run.path], _diagram_shown_in(scene)
    assert diagram is not None
    looks, selection = (
        pager.looks.with_encoding(view.color_by, view.size_by),
        _selected_agent_ids(scene),
    )
    return DiagramRenderer(
        diagram, pager.run, looks, selection, runs.comparison(scene), view.reveal.completed()
    )


def _diagram_shown_in(scene: Scene) -> Diagram | None:
    return None if scene.is_slide else DIAGRAMS.get(current_panel(scene.runs, scene.view) or "")


def _selected_agent_ids(scene: Scene) -> tuple[int, ...]:
    return scene.view.selection or resolve_view(scene.runs, scene.final_view).selection


def _pane_sides(scene: Scene, diagram: Diagram | None) -> list[int]:
    """Return the index of the run in each pane of a diagram, or [] if one pane shows both."""
    if diagram is None or diagram.shows_both(scene.runs.comparison):
        return []
    fork = scene.runs.fork_comparison
    return [0 if run is scene.run else 1 for run in fork.runs] if fork else [0]


def _differing_ids(scene: Scene) -> dict[int, list[str]]:
    """Return, by step, the agents that differ between a scene's two runs, if it marks them."""
    if "differences" not in scene.view.overlays or not scene.runs.compared:
        return {}
    return differing_ids(scene.runs[0], scene.runs[1], *sorted(scene.step_range))


def _describe_unsupported(scene: Scene, pager: FramePager) -> str | None:
    """Return a notice of any colours and sizes of a scene that a page cannot draw."""
    view = scene.view
    missing = []
    if view.color_by not in pager.color_choices:
        missing.append(f"colours by {view.color_by}")
    if view.size_by not in pager.size_choices:
        missing.append(f"sizes by {view.size_by}")
    if view.x or view.y:
        missing.append("a scatter")
    return f"This page cannot show {join_words(missing)}." if missing else None


def _callout_to_json(scene: Scene, callout: Callout, number: int) -> Json:
    """Return, as JSON, a numbered note and the agent, place or chart point that it points at."""
    note, chart, spot = callout.note, None, None
    if not points_into_world(scene, note) and (target := locate_on_axes(scene, callout)):
        chart, spot = target[0], [round(fraction * AXIS_LENGTH) for fraction in target[1]]
    return {
        "number": number,
        "text": _text_to_json(note.text),
        "side": callout.side,
        "agent": None if note.agent is None else id_to_json(int(note.agent)),
        "place": note.place,
        "chart": chart,
        "spot": spot,
    }


def _text_to_json(text: str) -> list[str | Json]:
    """Split text into plain strings and the JSON outlines of the formulas in it."""
    return [_formula_to_json(part) if is_math else part for part, is_math in split_formulas(text)]


def _formula_to_json(source: str) -> Json:
    """Typeset a LaTeX formula, and return its SVG path, bounding box and plain text as JSON."""
    path, box = formula_outline(source, _FORMULA_FONT_SIZE)
    return {
        "text": to_plain_text(rf"\({source}\)"),
        "path": path,
        "box": box,
        "em": _FORMULA_FONT_SIZE,
    }

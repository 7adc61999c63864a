"""A lesson's scenes as plain data. `web/lesson/types.js` has their shapes."""

from collections.abc import Iterator, Sequence

from vmt_explorer.content.diagram_marks import AXIS_LENGTH
from vmt_explorer.content.diagrams import DiagramRenderer
from vmt_explorer.content.json_values import Json, id_to_json
from vmt_explorer.content.pager import FramePager
from vmt_explorer.sharing.lesson import SharedLesson, SharedNote, SharedScene
from vmt_explorer.sharing.prerendering import evenly_spaced, prerender_sequence
from vmt_recorder.run import RunReader
from vmt_recorder.wording import join_words
from vmt_view.formulas import formula_outline, split_formulas

_OVERLAYS = frozenset({"targets", "partners", "trails", "ids", "homes", "sight"})
_MOST_DRAWINGS = 1200
"""For all the scenes together, though each has its first and its last step."""
_TYPE_SIZE = 200


def scene_data(
    lesson: SharedLesson, scene: SharedScene, pagers: dict[RunReader, FramePager]
) -> Json:
    pager, ranks = pagers[scene.sides[0].run], list(pagers)
    texts = {"title": scene.title, "subtitle": scene.subtitle, "caption": scene.caption}
    texts["equation"] = scene.equation and rf"\({scene.equation}\)"
    return {
        "number": scene.number,
        "sides": [{"run": ranks.index(side.run), "name": side.name} for side in scene.sides],
        "first_step": scene.first_step,
        "last_step": scene.last_step,
        "seconds": scene.seconds,
        **{name: _prose(lesson, text) for name, text in texts.items()},
        "is_slide": scene.is_slide,
        "asks": scene.asks,
        "shows_world": scene.shows_world,
        "diagram": scene.diagram and scene.diagram.name,
        "panes": _panes(scene),
        "explains": scene.diagram is not None and scene.diagram.name == "inspector",
        "entering": scene.reveal.entering,
        "lit_agents": [str(each) for each in sorted(scene.reveal.agents)],
        "lit_groups": sorted(map(pager.looks.group_title, scene.lit_groups)),
        "markers": [_marker(lesson, each, n) for n, each in enumerate(scene.markers, 1)],
        "selection": list(map(str, scene.selection)),
        "camera": scene.camera,
        "overlays": sorted(scene.overlays & _OVERLAYS),
        "color_by": scene.color_by,
        "size_by": scene.size_by,
        "lacks": _lack_of(scene, pager),
    }


def _lack_of(scene: SharedScene, pager: FramePager) -> str | None:
    """Says what the scene asks of the world that a page cannot draw."""
    lacks = [f"the overlay {name}" for name in sorted(scene.overlays - _OVERLAYS)]
    lacks += [f"colours by {scene.color_by}"] * (scene.color_by not in pager.color_choices)
    lacks += [f"sizes by {scene.size_by}"] * (scene.size_by not in pager.size_choices)
    return f"This page cannot show {join_words(lacks)}." if lacks and scene.shows_world else None


def scene_reels(
    scenes: Sequence[SharedScene], pagers: dict[RunReader, FramePager]
) -> Iterator[tuple[int, str]]:
    """The rank of each scene that has a diagram, and that diagram at the steps that it plays."""
    played = [_played(scene) if scene.diagram else () for scene in scenes]
    share = min(_MOST_DRAWINGS / (sum(map(len, played)) or 1), 1)
    for rank, (scene, steps) in enumerate(zip(scenes, played, strict=True)):
        if scene.diagram:
            run, reveal = scene.sides[0].run, scene.reveal.completed()
            looks = pagers[run].looks.with_encoding(scene.color_by, scene.size_by)
            sketch = DiagramRenderer(scene.diagram, run, looks, scene.selection, scene.pair, reveal)
            yield rank, prerender_sequence(sketch, evenly_spaced(steps, int(len(steps) * share)))


def _panes(scene: SharedScene) -> list[int]:
    """The side that each pane of its diagram is of."""
    if scene.diagram is None or scene.diagram.shows_both(scene.pair):
        return []
    runs = [side.run for side in scene.sides]
    return list(map(runs.index, scene.pair.runs)) if scene.pair and scene.pair.is_fork else [0]


def _played(scene: SharedScene) -> Sequence[int]:
    return scene.sides[0].run.steps_between(*sorted((scene.first_step, scene.last_step)))


def _prose(lesson: SharedLesson, text: str) -> list[str | Json]:
    return [_formula(lesson, part) if is_maths else part for part, is_maths in split_formulas(text)]


def _formula(lesson: SharedLesson, source: str) -> Json:
    path, box = formula_outline(source, _TYPE_SIZE)
    return {"text": lesson.written(rf"\({source}\)"), "path": path, "box": box, "em": _TYPE_SIZE}


def _marker(lesson: SharedLesson, marker: SharedNote, number: int) -> Json:
    return marker._asdict() | {
        "number": number,
        "text": _prose(lesson, marker.text),
        "agent": id_to_json(marker.agent),
        "spot": marker.spot and [round(share * AXIS_LENGTH) for share in marker.spot],
    }

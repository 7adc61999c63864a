"""From the viewer's lesson to the records that a web page is made of."""

import base64
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from vmt_cli.live import BundledScenarios
from vmt_cli.terminal import print_message, progress_bar
from vmt_explorer.sharing.contents import describe_contents
from vmt_explorer.sharing.lesson import NamedRun, SharedLesson, SharedNote, SharedScene
from vmt_explorer.sharing.lesson_page import lesson_page
from vmt_recorder.errors import RecordingError
from vmt_recorder.run import RunReader
from vmt_recorder.wording import format_count
from vmt_view.catalogue import DIAGRAMS
from vmt_view.side_panel import resolve_view
from vmt_view.state.staging import Staging
from vmt_viewer.lessons.lesson import Lesson, open_lesson
from vmt_viewer.lessons.scenes import Scene
from vmt_viewer.lessons.slides import read_picture
from vmt_viewer.lessons.targets import rehearsal, targets_of
from vmt_viewer.narration.speech import written

_LONGEST_SIDE = 1920


def page_of_lesson(path: Path, *, allow_outside_files: bool) -> tuple[bytes, str]:
    """The lesson's page, and a description of what it holds."""
    with open_lesson(path, BundledScenarios(), allow_outside_files=allow_outside_files) as lesson:
        for notice in (*lesson.outside_runs(), *lesson.notices()):
            print_message(notice)
        with progress_bar(path.stem) as report:
            page, steps_of_runs = lesson_page(_shared(lesson), progress=report)
        return page, _describe_contents(lesson, steps_of_runs)


def _describe_contents(lesson: Lesson, steps_of_runs: Mapping[RunReader, Sequence[int]]) -> str:
    parts = [format_count(lesson.scenes[-1].number, "scene")]
    if pictures := dict.fromkeys(scene.image.path for scene in lesson.scenes if scene.image):
        parts.append(f"{format_count(len(pictures), 'picture')} ({', '.join(map(str, pictures))})")
    names = {path: name for name, path in reversed(lesson.file.recordings.paths.items())}
    parts += [
        f"the run “{names[run.path]}” [{describe_contents(run, steps)}]"
        for run, steps in steps_of_runs.items()
    ]
    return f"{', '.join(parts[:-1])} and {parts[-1]}"


def _shared(lesson: Lesson) -> SharedLesson:
    sides, scenes = _sides(lesson), lesson.scenes
    paths = dict.fromkeys(scene.image.path for scene in scenes if scene.image)
    images = {path: _address_of(path) for path in paths}
    title = written(scenes[0].card.title) if scenes[0].card else lesson.runs.main.title
    return SharedLesson(title, [_scene(each, sides, images) for each in scenes], written)


def _sides(lesson: Lesson) -> dict[Path, NamedRun]:
    """The viewer opens a run anew for each that it is compared with, and a page holds it once."""
    recordings, sets = lesson.file.recordings, [scene.runs for scene in lesson.scenes]
    forks = filter(None, (runs.fork_comparison for runs in sets))
    paired = {run.path: fork.name_of(run) for fork in forks for run in fork.runs}
    shown, sides = {run.path for runs in sets for run in runs}, {}
    for name in recordings.paths:
        alone = recordings.viewed(name)
        if (run := alone.main).path in shown:
            called = alone.titles[run] or paired.get(run.path) or name
            sides[run.path] = NamedRun(run, called if len(shown) > 1 else "")
    return sides


def _scene(scene: Scene, sides: dict[Path, NamedRun], images: dict[Path, str]) -> SharedScene:
    run, staging = scene.run, scene.view.staging or Staging()
    view, pair = resolve_view(scene.runs, scene.view.at(scene.last)), scene.runs.comparison
    is_slide = bool(scene.card or scene.image)
    if pair is not None:
        first, second = (sides[each.path] for each in pair.runs)
        pair = replace(pair, runs=(first.run, second.run), names=(first.name, second.name))
    return SharedScene(
        number=scene.number,
        sides=[sides[each.path] for each in scene.runs],
        pair=pair,
        first_step=run.step_at(scene.first),
        last_step=run.step_at(scene.last),
        seconds=scene.seconds,
        title=scene.card.title if scene.card else "",
        subtitle=scene.card.subtitle if scene.card else "",
        image=scene.image and images[scene.image.path],
        caption=view.caption or "",
        equation=staging.equation,
        asks=scene.asks,
        shows_world=not (is_slide or staging.diagram_alone),
        diagram=None if is_slide else DIAGRAMS.get(view.panel or ""),
        reveal=staging.reveal,
        lit_groups=staging.highlighted_groups,
        markers=[] if is_slide else [*_markers(scene)],
        selection=scene.view.selection or view.selection,
        camera=asdict(view.camera),
        overlays=view.overlays,
        color_by=view.color_by,
        size_by=view.size_by,
    )


def _markers(scene: Scene) -> Iterator[SharedNote]:
    """Each note points where its arrow does in the viewer."""
    for callout in scene.callouts:
        picture = rehearsal(scene.runs, scene.view.at(scene.last))
        note, (target, *_) = callout.note, targets_of(picture, scene.runs, callout)
        rects, (x, y), room = [rect for _, rect in picture.canvas.charts], target.at, target.room
        if room in rects:
            spot = (x - room.left) / room.width, (room.bottom - y) / room.height
            yield SharedNote(note.text, chart=rects.index(room), spot=spot)
        else:
            yield SharedNote(note.text, callout.side, note.agent, note.place)


def _address_of(path: Path) -> str:
    """The picture as a data: address."""
    encoded = io.BytesIO()
    try:
        read_picture(path, _LONGEST_SIDE).save(encoded, "WEBP", quality=90)
    except ValueError as error:
        raise RecordingError(str(error)) from None
    return f"data:image/webp;base64,{base64.b64encode(encoded.getvalue()).decode()}"

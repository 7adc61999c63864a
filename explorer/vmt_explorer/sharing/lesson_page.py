"""Building the one-file web page of a lesson: its scenes, and a player for each of its runs."""

import base64
import hashlib
from collections.abc import Mapping, Sequence

from vmt_explorer.content.json_values import Json, to_json
from vmt_explorer.content.pager import FramePager
from vmt_explorer.sharing import frame_pages
from vmt_explorer.sharing.contents import describe_contents
from vmt_explorer.sharing.lesson_scenes import PageRuns, prerender_scene_diagrams, scene_to_json
from vmt_explorer.sharing.lesson_sound import SceneSounds
from vmt_explorer.sharing.lesson_text import lesson_to_html
from vmt_explorer.sharing.packing import gzip_base64
from vmt_explorer.sharing.page import SharedFile, pack_run
from vmt_explorer.sharing.prerendering import prerender_diagrams
from vmt_lessons.images import SlideImage
from vmt_lessons.lesson import Lesson
from vmt_lessons.narration import lesson_sounds
from vmt_lessons.scenes import Scene
from vmt_lessons.speech import to_plain_text
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.progress import Progress, split_progress
from vmt_recorder.run import RunReader
from vmt_recorder.wording import format_count
from vmt_view.comparison import RunComparison

_ABOUT = "This is a lesson, shown here as pictures and captions."


def build_lesson_page(lesson: Lesson, sounds: SceneSounds, progress: Progress) -> tuple[bytes, str]:
    """Return a lesson's HTML page and a description of its contents. Raises `RecordingError`."""
    scenes, runs = lesson.scenes, PageRuns(lesson)
    title = to_plain_text(scenes[0].card.title) if scenes[0].card else lesson.runs.main.title
    file = SharedFile(title, "lesson.js", _ABOUT, lesson_to_html(scenes), has_sound=any(sounds))
    pagers = list(runs.pagers.values())
    images = [*dict.fromkeys(scene.image for scene in scenes if scene.image)]
    scenes_json: list[Json] = [
        scene_to_json(scene, runs) | {"image": scene.image and images.index(scene.image)}
        for scene in scenes
    ]
    for notice in dict.fromkeys(each["notice"] for each in scenes_json if each["notice"]):
        print_to_stderr(notice)
    _add_outline(
        file, {"title": title, "runs": [*runs.names.values()], "scenes": scenes_json}, sounds
    )
    # A run's own player shows the first comparison that the lesson makes of it.
    comparisons = filter(None, map(runs.comparison, reversed(scenes)))
    pairs = {run: comparison for comparison in comparisons for run in comparison.runs}
    stages = iter(split_progress(progress, 2 * len(pagers)))
    steps: dict[RunReader, Sequence[int]] = {}
    for index, pager in enumerate(pagers):
        room = (file.free_bytes - frame_pages.MAX_SHARED_FILE_BYTES // 10) // (len(pagers) - index)
        comparison = pairs.get(pager.run)
        steps[pager.run], blocks = _pack_steps_that_fit(
            pager, comparison, scenes, room, next(stages)
        )
        file.add(blocks, f"{index}-")
    for index, drawings in prerender_scene_diagrams(scenes, runs):
        file.add({f"scene-{index}": drawings})
        _check_size(file, "diagrams")
    for index, pager in enumerate(pagers):
        room, comparison = file.free_bytes // (len(pagers) - index), pairs.get(pager.run)
        blocks = prerender_diagrams(
            pager, steps[pager.run], room, next(stages), comparison=comparison
        )
        file.add(blocks, f"{index}-")
    return file.render(), _describe_page(lesson, images, sounds, steps)


def _add_outline(file: SharedFile, outline: Json, sounds: SceneSounds) -> None:
    """Add the lesson's outline and its sounds. A sound that several scenes have is added once."""
    numbers = {sound: number for number, sound in enumerate(dict.fromkeys(filter(None, sounds)))}
    key = hashlib.sha256(to_json(outline)).hexdigest()[:16]
    tracks = [numbers[sound] if sound else None for sound in sounds]
    file.add({"lesson": gzip_base64(to_json(outline | {"key": key, "tracks": tracks}))})
    _check_size(file, "images")
    file.add({f"sound-{n}": base64.b64encode(sound).decode() for sound, n in numbers.items()})
    _check_size(file, "sounds")


def _pack_steps_that_fit(
    pager: FramePager,
    comparison: RunComparison | None,
    scenes: list[Scene],
    room: int,
    progress: Progress,
) -> tuple[Sequence[int], dict[str, str]]:
    """Compress a run into `room` bytes or, if too big, only the steps that its scenes span."""
    run = pager.run
    scenes = [scene for scene in scenes if any(each.path == run.path for each in scene.runs)]
    scenes = [scene for scene in scenes if not scene.is_slide] or scenes
    ends = [run.index_of(step) for scene in scenes for step in scene.step_range]
    span = run.frame_steps[min(ends) : max(ends) + 1]
    for steps in [run.frame_steps, span] if len(span) < len(run.frame_steps) else [run.frame_steps]:
        try:
            blocks = pack_run(pager, steps, room, progress, comparison)
        except frame_pages.TooBigError:
            continue
        if steps is span:
            print_to_stderr(
                f"Only steps {span[0]:,} to {span[-1]:,} of {run.name} fit, and can be explored."
            )
        return steps, blocks
    raise RecordingError(
        f"The scenes reach from step {span[0]:,} to {span[-1]:,} of {run.name}, which is "
        f"{frame_pages.SIZE_LIMIT_PHRASE}. Show fewer steps or fewer runs, or send a video."
    )


def _check_size(file: SharedFile, what: str) -> None:
    """Raise `RecordingError`, blaming `what` was just added, if the file is over its size limit."""
    if file.free_bytes < 0:
        raise RecordingError(
            f"The lesson’s {what} are {frame_pages.SIZE_LIMIT_PHRASE}. Split it in two."
        )


def _describe_page(
    lesson: Lesson,
    images: list[SlideImage],
    sounds: SceneSounds,
    steps: Mapping[RunReader, Sequence[int]],
) -> str:
    """Return a phrase that lists the scenes, sound, pictures and runs in a lesson's web page."""
    parts = [format_count(lesson.scenes[-1].number, "scene")]
    if heard := {scene.number for scene, sound in zip(lesson.scenes, sounds, strict=True) if sound}:
        paths = ", ".join(dict.fromkeys(str(sound.path) for sound in lesson_sounds(lesson)))
        parts.append(f"sound for {format_count(len(heard), 'scene')}{paths and f' ({paths})'}")
    if images:
        paths = ", ".join(str(image.path) for image in images)
        parts.append(f"{format_count(len(images), 'picture')} ({paths})")
    names = {path: name for name, path in reversed(lesson.file.recordings.paths.items())}
    parts += [
        f"the run “{names[run.path]}” [{describe_contents(run, steps[run])}]" for run in steps
    ]
    return f"{', '.join(parts[:-1])} and {parts[-1]}"

"""The shared file of a lesson: its scenes, and a whole player for each of its runs."""

from collections.abc import Sequence

from vmt_explorer.content.json_values import Json, to_json
from vmt_explorer.content.pager import FramePager
from vmt_explorer.sharing import frame_pages
from vmt_explorer.sharing.lesson import SharedLesson, SharedScene
from vmt_explorer.sharing.lesson_scenes import scene_data, scene_reels
from vmt_explorer.sharing.packing import gzip_base64
from vmt_explorer.sharing.page import SharedFile, pack_run
from vmt_explorer.sharing.prerendering import prerender_diagrams
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.progress import Progress, split_progress
from vmt_recorder.run import RunReader
from vmt_view.comparison import RunComparison
from vmt_view.looks import Looks


def lesson_page(
    lesson: SharedLesson, *, progress: Progress = lambda done, total: None
) -> tuple[bytes, dict[RunReader, Sequence[int]]]:
    """An HTML file that presents a lesson, and the steps of each run that it holds.

    Raises `RecordingError` if the file would be too big.
    """
    scenes, file = lesson.scenes, SharedFile(lesson.title, "lesson.js")
    names = {side.run: side.name for scene in scenes for side in scene.sides}
    pagers = {run: FramePager(run, _looks_of(run, scenes)) for run in names}
    images = [*dict.fromkeys(scene.image for scene in scenes if scene.image)]
    told: list[Json] = [
        scene_data(lesson, scene, pagers) | {"image": scene.image and images.index(scene.image)}
        for scene in scenes
    ]
    for lack in dict.fromkeys(each["lacks"] for each in told if each["lacks"]):
        print_to_stderr(lack)
    outline = {"title": lesson.title, "runs": list(names.values()), "scenes": told}
    file.add({"lesson": gzip_base64(to_json(outline))})
    file.add({f"image-{rank}": gzip_base64(image.encode()) for rank, image in enumerate(images)})
    _check_room(file, "images")
    held: dict[RunReader, Sequence[int]] = {}
    stage = iter(split_progress(progress, 2 * len(pagers)))
    for rank, pager in enumerate(pagers.values()):
        room = (file.free_bytes - frame_pages.MAX_SHARED_FILE_BYTES // 10) // (len(pagers) - rank)
        held[pager.run], blocks = _fitting_part(pager, scenes, room, next(stage))
        file.add(blocks, f"{rank}-")
    for rank, reel in scene_reels(scenes, pagers):
        file.add({f"scene-{rank}": reel})
        _check_room(file, "diagrams")
    for rank, (run, pager) in enumerate(pagers.items()):
        room, pair = file.free_bytes // (len(pagers) - rank), _pair_of(run, scenes)
        blocks = prerender_diagrams(
            pager, held[run], room, next(stage), pair=pair, fraction=1 / len(pagers)
        )
        file.add(blocks, f"{rank}-")
    return file.render(), held


def _looks_of(run: RunReader, scenes: Sequence[SharedScene]) -> Looks:
    """The same for runs that are shown together, so that a colour means the same in each."""
    together = [{side.run for side in scene.sides} for scene in scenes]
    linked = {run}
    while more := {each for runs in together if runs & linked for each in runs} - linked:
        linked |= more
    every = dict.fromkeys(side.run for scene in scenes for side in scene.sides)
    return Looks.of(*(each for each in every if each in linked))


def _pair_of(run: RunReader, scenes: Sequence[SharedScene]) -> RunComparison | None:
    """That in which the lesson first compares it."""
    return next((each.pair for each in scenes if each.pair and run in each.pair.runs), None)


def _fitting_part(
    pager: FramePager, scenes: Sequence[SharedScene], room: int, progress: Progress
) -> tuple[Sequence[int], dict[str, str]]:
    """The whole run or, if that is too big, the steps from its earliest scene to its latest."""
    run, pair = pager.run, _pair_of(pager.run, scenes)
    shown = [each for each in scenes if any(side.run is run for side in each.sides)]
    shown = [each for each in shown if not each.is_slide] or shown
    ends = [run.index_of(step) for each in shown for step in (each.first_step, each.last_step)]
    part = run.frame_steps[min(ends) : max(ends) + 1]
    tries = [run.frame_steps, part] if len(part) < len(run.frame_steps) else [run.frame_steps]
    for steps in tries:
        try:
            blocks = pack_run(pager, steps, room, progress, pair)
        except frame_pages.TooBigError:
            continue
        if steps is part:
            print_to_stderr(
                f"Only steps {part[0]:,} to {part[-1]:,} of {run.name} fit, and can be explored."
            )
        return steps, blocks
    raise RecordingError(
        f"The scenes reach from step {part[0]:,} to {part[-1]:,} of {run.name}, which is "
        f"{frame_pages.SIZE_LIMIT_PHRASE}. Show fewer steps or fewer runs, or send a video."
    )


def _check_room(file: SharedFile, what: str) -> None:
    if file.free_bytes < 0:
        raise RecordingError(
            f"The lesson’s {what} are {frame_pages.SIZE_LIMIT_PHRASE}. Split it in two."
        )

"""What `vmt video` and `vmt-playback` do with a lesson."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vmt_assets.themes import Theme
from vmt_cli.live import BundledScenarios
from vmt_cli.terminal import BadInputError, print_message, print_result, progress_bar
from vmt_cli.videos import report_video
from vmt_recorder.replacing import refuse_existing_file
from vmt_recorder.temporary_folders import scratch_folder
from vmt_viewer.lessons import narrating
from vmt_viewer.lessons.lesson import Lesson, open_lesson
from vmt_viewer.lessons.scenes import Scene
from vmt_viewer.lessons.storyboard import storyboard
from vmt_viewer.lessons.webvtt import webvtt
from vmt_viewer.picture import save_png
from vmt_viewer.video.export import export
from vmt_viewer.video.formats import MP4
from vmt_viewer.video.output import VideoFiles
from vmt_viewer.window.app import App
from vmt_viewer.window.display import NoDisplayError, check_size, require_display


def present(
    path: Path,
    size: tuple[int, int] | None,
    theme: Theme | None,
    scene: int,
    *,
    allow_outside_files: bool,
) -> None:
    size, scenarios = size and check_size(size), BundledScenarios()
    opening = open_lesson(path, scenarios, theme=theme, allow_outside_files=allow_outside_files)
    with opening as lesson:
        lesson.rank_of(scene)
        try:
            require_display()
        except NoDisplayError:
            raise BadInputError(
                "There is no display to present the lesson on. To render it instead, use "
                "`vmt video LESSON -o lesson.mp4`."
            ) from None
        for notice in lesson.notices():
            print_message(notice)
        app = App(scenarios)
        try:
            app.present_lesson(lesson, scene)
            app.run(size)
        finally:
            app.close()


def write_video(
    path: Path,
    target: VideoFiles,
    theme: Theme | None,
    scenes: str | None,
    *,
    voice: bool,
    allow_outside_files: bool,
) -> None:
    if voice and not target.format.sound:
        raise BadInputError(f"{target.path.name} cannot hold a voice. End it in .mp4 or .webm.")
    target.check_free(captions=True)
    opening = _opened(path, theme, scenes, target.path, allow_outside_files)
    with opening as (lesson, part), scratch_folder("sound") as folder:
        lesson = lesson if scenes is None else lesson.part(part)
        if voice:
            speaker = narrating.voice_for(lesson)
            with progress_bar("Speaking") as report:
                lesson = narrating.voiced(lesson, speaker, folder, report)
        sound = narrating.track_of(lesson, folder) if target.format.sound else None
        if sound is None and narrating.sounds_of(lesson):
            print_message(f"{target.path.name} cannot hold sound, so the narration is left out.")
        if (overrun := lesson.seconds - lesson.scenes[-1].end) > 0.5:
            print_message(
                f"The narration outlasts the scenes by {overrun:.1f} s; the last picture stays."
            )
        with progress_bar(target.path.name) as report:
            export(lesson, target, captions=webvtt(lesson.scenes), sound=sound, progress=report)
        runs = [*dict.fromkeys(scene.runs for scene in lesson.scenes)]
        report_video(target, lesson.seconds, runs, lesson.notices())
    print_result(f"Captions saved: {target.captions_path}")


def write_storyboard(
    path: Path,
    output: Path,
    size: tuple[int, int] | None,
    theme: Theme | None,
    scenes: str | None,
    *,
    force: bool,
    allow_outside_files: bool,
) -> None:
    if output.suffix.lower() != ".png":
        raise BadInputError(f"A storyboard is one picture. End the name {output.name} in .png.")
    size = check_size(size or MP4.size)
    if not force:
        refuse_existing_file(output)
    with _opened(path, theme, scenes, output, allow_outside_files) as (lesson, part):
        save_png(storyboard(part, size), output)
        for notice in lesson.notices():
            print_message(notice)
        print_result(
            f"Storyboard saved: {output} (the lesson lasts {lesson.seconds:g} s without a voice)"
        )


@contextmanager
def _opened(
    path: Path, theme: Theme | None, scenes: str | None, output: Path, allow_outside_files: bool
) -> Iterator[tuple[Lesson, list[Scene]]]:
    """The lesson, and the scenes of it that are asked for."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:\.\.\s*(\d{1,9})\s*)?", scenes or "")
    if scenes is not None and (match is None or int(match[1]) > int(match[2] or match[1])):
        raise BadInputError(f"--scene takes a number, or a range such as 3..5, not {scenes!r}.")
    opening = open_lesson(
        path, BundledScenarios(), theme=theme, allow_outside_files=allow_outside_files
    )
    with opening as lesson:
        for sentence in lesson.outside_runs():
            print_message(sentence)
        used = [sound.path for sound in narrating.sounds_of(lesson)]
        used += (scene.image.path for scene in lesson.scenes if scene.image)
        if output.exists() and any(map(output.samefile, used)):
            raise BadInputError(f"{output} is a file that the lesson uses. Choose another name.")
        ends = (match[1], match[2] or match[1]) if match else (1, lesson.scenes[-1].number)
        yield lesson, lesson.between(*map(int, ends))

"""What `vmt video` writes: a clip of a run, a lesson's video, or a lesson's storyboard."""

import re
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from vmt_assets.checked_toml import choice_parser, prefix_errors
from vmt_assets.themes import DARK, Theme
from vmt_cli.terminal import BadInputError, print_message, print_result, progress_bar
from vmt_lessons.cache import Cache
from vmt_lessons.lesson import Lesson
from vmt_lessons.narration import lesson_sounds, narrate
from vmt_lessons.sound import write_track
from vmt_lessons.voices import Voice
from vmt_lessons.webvtt import format_webvtt
from vmt_recorder.errors import RecordingError
from vmt_recorder.replacing import refuse_existing_file
from vmt_recorder.run import find_agent
from vmt_recorder.temporary_folders import scratch_folder
from vmt_recorder.wording import format_file_size
from vmt_view.playback.run_set import RunSet
from vmt_view.side_panel import panel_names, with_panel
from vmt_view.state.view import OVERLAYS, Camera, ViewState
from vmt_viewer.lessons.segments import lesson_segments
from vmt_viewer.lessons.storyboard import draw_storyboard
from vmt_viewer.panels.notices import all_notices
from vmt_viewer.picture import save_png
from vmt_viewer.video.export import export
from vmt_viewer.video.film import Clip, count_frames
from vmt_viewer.video.output import MP4, VideoFiles
from vmt_viewer.window.display import check_size


def parse_option_choice(option: str, word: str, choices: Iterable[str]) -> str:
    """Return the choice that `word` names, or raise a `BadInputError` that names `option`."""
    with prefix_errors(option, BadInputError):
        return choice_parser(option.lstrip("-"), tuple(choices))(word)


def clip_ends(runs: RunSet, start: int | None, end: int | None) -> tuple[int, int]:
    """Return the frame indexes of `--start` and `--end`, which default to the whole run."""
    first = 0 if start is None else runs.main.position_of(start)
    last = runs.main.last_position if end is None else runs.main.position_of(end)
    if first > last:
        raise BadInputError(f"--start {start} comes after --end {end}. Swap them.")
    return first, last


def clip_view(
    runs: RunSet,
    first: int,
    theme: Theme | None,
    overlays: list[str] | None,
    follow: str | None,
    panel: str | None,
    encoding: tuple[str | None, str | None],
) -> ViewState:
    """Return what a video of a run shows, as chosen by the options of `vmt video`.

    `first` is the index of its first frame, and `follow` the id or label of an agent to
    follow. `encoding` names the attributes that set the agents' colour and size.
    """
    view = ViewState(theme=theme or DARK)
    if overlays:
        chosen = {parse_option_choice("--overlay", name, (*OVERLAYS, "none")) for name in overlays}
        view = replace(view, overlays=frozenset(chosen - {"none"}))
    if follow is not None:
        agent_id = find_agent([runs.main], follow, runs.main.step_at(first))
        camera = Camera(zoom=2, follow=True)
        view = replace(view, selection=(agent_id,), panel="inspector", camera=camera)
    elif runs.compared and not runs.fork_comparison:
        view = replace(view, panel=None)
    view = runs.with_encoding(view, *encoding)
    if panel is None:
        return view
    panel = parse_option_choice("--panel", panel, panel_names())
    return with_panel(
        runs, view.at(first), panel, "add --follow with the id of one that it is about"
    )


def write_clip(clip: Clip, target: VideoFiles) -> None:
    """Render a stretch of a run as a video file, and print what was saved."""
    with progress_bar(target.path.name) as report:
        export(clip.segments(target.fps), target, progress=report)
    _report_video(target, clip.seconds, [clip.runs], all_notices(clip.runs, clip.view))


def write_lesson_video(
    lesson_context: AbstractContextManager[Lesson],
    target: VideoFiles,
    scenes: str | None,
    cache: Cache,
    *,
    voice: bool,
) -> None:
    """Write a lesson's video and subtitles. `scenes` is the value of `--scene`, such as 3..5."""
    if voice and not target.format.sound:
        raise BadInputError(f"{target.path.name} cannot hold a voice. End it in .mp4 or .webm.")
    target.check_free(captions=True)
    numbers = _parse_scene_range(scenes)
    with lesson_context as lesson, scratch_folder("sound") as folder:
        _check_lesson_files(lesson, target.path)
        if numbers:
            lesson = lesson.excerpt(lesson.scenes_between(*numbers))
        if voice and lesson.narration:
            raise RecordingError(
                f"{lesson.path} has a narration of its own. Take that out, or leave out --voice."
            )
        if voice:
            speaker = Voice.load(lesson.voice)
            with progress_bar("Speaking") as report:
                lesson = narrate(lesson, speaker, folder, cache, report)
        sounds, track = lesson_sounds(lesson), None
        if sounds and target.format.sound:
            track = write_track(sounds, lesson.seconds, folder / "track.wav")
        elif sounds:
            print_message(f"{target.path.name} cannot hold sound, so the narration is left out.")
        if (overrun := lesson.seconds - lesson.scenes[-1].end) > 0.5:
            print_message(
                f"The narration outlasts the scenes by {overrun:.1f} s; the last picture stays."
            )
        with progress_bar(target.path.name) as report:
            segments, captions = lesson_segments(lesson, target.fps), format_webvtt(lesson.scenes)
            export(segments, target, captions=captions, sound=track, cache=cache, progress=report)
        run_sets = (scene.runs for scene in lesson.scenes)
        _report_video(target, lesson.seconds, run_sets, lesson.notices())
    print_result(f"Captions saved: {target.captions_path}")


def write_storyboard(
    lesson_context: AbstractContextManager[Lesson],
    output: Path,
    size: tuple[int, int] | None,
    scenes: str | None,
    *,
    force: bool,
) -> None:
    """Write one PNG with a picture of each of a lesson's scenes, or of those in `scenes`."""
    if output.suffix.lower() != ".png":
        raise BadInputError(f"A storyboard is one picture. End the name {output.name} in .png.")
    size, numbers = check_size(size or MP4.size), _parse_scene_range(scenes)
    if not force:
        refuse_existing_file(output)
    with lesson_context as lesson:
        _check_lesson_files(lesson, output)
        chosen = lesson.scenes_between(*numbers) if numbers else lesson.scenes
        save_png(draw_storyboard(chosen, size), output)
        for notice in lesson.notices():
            print_message(notice)
    print_result(
        f"Storyboard saved: {output} (the lesson lasts {lesson.seconds:g} s without a voice)"
    )


def _parse_scene_range(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:\.\.\s*(\d{1,9})\s*)?", text)
    if match is None or int(match[1]) > int(match[2] or match[1]):
        raise BadInputError(f"--scene takes a number, or a range such as 3..5, not {text!r}.")
    return int(match[1]), int(match[2] or match[1])


def _check_lesson_files(lesson: Lesson, output: Path) -> None:
    """Print which runs are from outside the lesson's folder. Raise if it uses `output` itself."""
    for notice in lesson.outside_run_notices():
        print_message(notice)
    used = [sound.path for sound in lesson_sounds(lesson)]
    used += (scene.image.path for scene in lesson.scenes if scene.image)
    if output.exists() and any(map(output.samefile, used)):
        raise BadInputError(f"{output} is a file that the lesson uses. Choose another name.")


def _report_video(
    target: VideoFiles, seconds: float, run_sets: Iterable[RunSet], notices: Iterable[str]
) -> None:
    """Print any warnings about a saved video, then its name, length and size."""
    for notice in notices:
        print_message(notice)
    for damage in filter(None, dict.fromkeys(run.damage for runs in run_sets for run in runs)):
        print_message(f"Some of the video lacks the world. {damage}")
    files, (width, height) = target.existing(), target.size
    names = " to ".join(map(str, dict.fromkeys((files[0], files[-1]))))
    length = round(count_frames(seconds, target.fps) / target.fps, 2)
    file_size = format_file_size(sum(file.stat().st_size for file in files))
    print_result(f"Video saved: {names} ({length:g} s, {width}x{height}, {file_size})")

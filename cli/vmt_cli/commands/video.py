"""`vmt video`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vmt_cli.lesson_options import AllowOutsideFilesOption
from vmt_cli.terminal import BadInputError, ForceOption, ThemeOption, parse_size, progress_bar

if TYPE_CHECKING:
    from vmt_assets.themes import Theme
    from vmt_view.playback.run_set import RunSet
    from vmt_view.state.view import ViewState
    from vmt_viewer.video.output import VideoFiles

_FOR_RUNS = "For a run"
_FOR_LESSONS = "For a lesson"
_SOURCE = "A recording, a lesson’s .toml, or the name of a shipped lesson, such as tax."
_STORYBOARD = "Write one .png with a picture of each scene, in place of a video."
_OUTPUT = "Ends in .mp4, .webm, .gif, or .png for numbered pictures."
_PANEL = "The side panel: a diagram, such as price, or none."
_OVERLAY = (
    "Give it once for each, in place of the usual three: targets, partners, homes, trails, ids, "
    "sight, visits, trade-map, network, differences or none."
)


def _for_runs(metavar: str, text: str) -> object:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=_FOR_RUNS)


def _for_lessons(name: str, text: str, metavar: str | None = None) -> object:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=_FOR_LESSONS)


def video(
    source: Annotated[Path, typer.Argument(metavar="RUN|LESSON", help=_SOURCE)],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT)],
    start: Annotated[int | None, _for_runs("N", "The first step.")] = None,
    end: Annotated[int | None, _for_runs("N", "The last step.")] = None,
    duration: Annotated[float | None, _for_runs("SECONDS", "How long the video lasts.")] = None,
    speed: Annotated[float | None, _for_runs("X", "The pace: 1 is four steps a second.")] = None,
    overlay: Annotated[list[str] | None, _for_runs("NAME", _OVERLAY)] = None,
    follow: Annotated[int | None, _for_runs("ID", "Follow an agent, with its inspector.")] = None,
    compare: Annotated[Path | None, _for_runs("RUN", "Show this run beside it.")] = None,
    fps: Annotated[
        int | None, typer.Option(metavar="N", help="Frames a second: 30, or 20 for a GIF.")
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="Pixels: 1920x1080, or 960x540 for a GIF.")
    ] = None,
    theme: ThemeOption = None,
    force: ForceOption = False,
    panel: Annotated[str | None, _for_runs("NAME", _PANEL)] = None,
    color_by: Annotated[str | None, _for_runs("NAME", "Colour agents by this.")] = None,
    size_by: Annotated[str | None, _for_runs("NAME", "Size agents by this.")] = None,
    scene: Annotated[str | None, _for_lessons("--scene", "Only these scenes.", "N[..M]")] = None,
    storyboard: Annotated[bool, _for_lessons("--storyboard", _STORYBOARD)] = False,
    voice: Annotated[bool, _for_lessons("--voice", "Narrate it with an offline voice.")] = False,
    allow_outside_files: AllowOutsideFilesOption = False,
) -> None:
    """Render a run or a lesson as a video. It needs no display."""
    from vmt_assets.themes import THEMES
    from vmt_cli.lesson_finding import find_lesson
    from vmt_cli.lessons import write_storyboard, write_video
    from vmt_view.playback.run_set import RunSet
    from vmt_viewer.video.output import VideoFiles

    pixels = None if size is None else parse_size(size, "--size")
    colors = None if theme is None else THEMES[_parse_choice("--theme", theme, tuple(THEMES))]
    if lesson := find_lesson(source):
        why = "is for a run. A lesson sets that in its scenes."
        _reject_options(
            why, start=start, end=end, duration=duration, speed=speed, overlay=overlay or None
        )
        _reject_options(
            why, follow=follow, compare=compare, panel=panel, color_by=color_by, size_by=size_by
        )
    else:
        _reject_options(
            "is for a lesson.", scene=scene, storyboard=storyboard or None, voice=voice or None
        )
    with _clean_up_on_sigterm():
        if lesson and storyboard:
            _reject_options("is for a video, not a storyboard.", fps=fps, voice=voice or None)
            write_storyboard(
                lesson,
                output,
                pixels,
                colors,
                scene,
                force=force,
                allow_outside_files=allow_outside_files,
            )
            return
        target = VideoFiles.at(output, size=pixels, fps=fps, force=force)
        if lesson:
            write_video(
                lesson, target, colors, scene, voice=voice, allow_outside_files=allow_outside_files
            )
            return
        with RunSet.open(source, compare=compare) as runs:
            ends = _clip_ends(runs, start, end)
            view = runs.with_encoding(
                _clip_view(runs, ends[0], colors, overlay, follow), color_by, size_by
            )
            view = view if panel is None else _with_panel(runs, view.at(ends[0]), panel)
            _write_clip(runs, view, ends, target, duration=duration, speed=speed)


def _write_clip(
    runs: "RunSet",
    view: "ViewState",
    ends: tuple[int, int],
    target: "VideoFiles",
    *,
    duration: float | None,
    speed: float | None,
) -> None:
    from vmt_cli.videos import report_video
    from vmt_viewer.panels.notices import all_notices
    from vmt_viewer.video.export import export
    from vmt_viewer.video.film import Clip

    if duration is not None and speed is not None:
        raise BadInputError("--duration and --speed both set the pace. Give one of them.")
    clip = Clip.of(runs, view, ends, seconds=duration, speed=speed)
    with progress_bar(target.path.name) as report:
        export(clip, target, progress=report)
    report_video(target, clip.seconds, [runs], all_notices(runs, view))


def _clip_ends(runs: "RunSet", start: int | None, end: int | None) -> tuple[int, int]:
    first = 0 if start is None else runs.main.position_of(start)
    last = runs.main.last_position if end is None else runs.main.position_of(end)
    if first > last:
        raise BadInputError(f"--start {start} comes after --end {end}. Swap them.")
    return first, last


def _clip_view(
    runs: "RunSet", first: int, theme: "Theme | None", names: list[str] | None, agent: int | None
) -> "ViewState":
    from vmt_view.state.view import OVERLAYS, Camera, ViewState

    view = ViewState() if theme is None else ViewState(theme=theme)
    if names:
        chosen = {_parse_choice("--overlay", name, (*OVERLAYS, "none")) for name in names}
        view = replace(view, overlays=frozenset(chosen - {"none"}))
    if agent is None:
        return view if runs.compared is None or runs.fork_comparison else replace(view, panel=None)
    if not runs.main.has_agent(agent, first):
        raise BadInputError(
            f"{runs.main.path.name} has no agent {agent}. The ids overlay shows them all."
        )
    return replace(view, selection=(agent,), panel="inspector", camera=Camera(zoom=2, follow=True))


def _with_panel(runs: "RunSet", view: "ViewState", name: str) -> "ViewState":
    from vmt_view.side_panel import panel_names, with_panel

    name = _parse_choice("--panel", name, panel_names())
    return with_panel(runs, view, name, "add --follow with the id of one that it is about")


def _parse_choice(option: str, word: str, choices: tuple[str, ...]) -> str:
    from vmt_assets.checked_toml import choice_parser, prefix_errors

    with prefix_errors(option, BadInputError):
        return choice_parser(option.lstrip("-"), choices)(word)


def _reject_options(why: str, **options: object) -> None:
    """Raise `BadInputError` if any of these options was given, with `why` as the reason."""
    for name in (name for name, value in options.items() if value is not None):
        raise BadInputError(f"--{name.replace('_', '-')} {why}")


@contextmanager
def _clean_up_on_sigterm() -> Iterator[None]:
    """Make SIGTERM unwind as Ctrl+C does, so that ffmpeg is stopped and drafts are removed."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)

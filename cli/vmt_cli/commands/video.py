"""The `vmt video` command."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from vmt_cli.lesson_options import AllowOutsideFilesOption
from vmt_cli.terminal import BadInputError, ForceOption, ThemeOption, parse_size

_FOR_RUNS = "For a run"
_FOR_LESSONS = "For a lesson"
_SOURCE = "A recording, a lesson’s .toml, or the name of a shipped lesson, such as tax."
_STORYBOARD = "Write one .png with a picture of each scene, in place of a video."
_OUTPUT = "Ends in .mp4, .webm, .gif, or .png for numbered pictures."
_PANEL = "The side panel: a diagram, such as price, or none."
_OVERLAY = (
    "Give it once for each, in place of the usual four: targets, partners, homes, payments, links, "
    "trails, ids, sight, visits, trade-map, network, differences or none."
)


def _for_runs(metavar: str, text: str, *names: str) -> object:
    """Return a command-line option that --help lists under "For a run"."""
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=_FOR_RUNS)


def _for_lessons(name: str, text: str, metavar: str | None = None) -> object:
    """Return a command-line option that --help lists under "For a lesson"."""
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=_FOR_LESSONS)


def video(
    source: Annotated[Path, typer.Argument(metavar="RUN|LESSON", help=_SOURCE)],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT)],
    start: Annotated[int | None, _for_runs("N", "The first step.")] = None,
    end: Annotated[int | None, _for_runs("N", "The last step.")] = None,
    duration: Annotated[float | None, _for_runs("SECONDS", "How long the video lasts.")] = None,
    speed: Annotated[float | None, _for_runs("X", "The pace: 1 is four steps a second.")] = None,
    overlay: Annotated[list[str] | None, _for_runs("NAME", _OVERLAY)] = None,
    follow: Annotated[str | None, _for_runs("ID", "Follow an agent, with its inspector.")] = None,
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
    x: Annotated[
        str | None, _for_runs("NAME", "Place agents left to right by this.", "--x")
    ] = None,
    y: Annotated[
        str | None, _for_runs("NAME", "Place agents bottom to top by this.", "--y")
    ] = None,
    where: Annotated[
        str | None, _for_runs("CONDITION", "Dim the agents that do not match.")
    ] = None,
    scene: Annotated[str | None, _for_lessons("--scene", "Only these scenes.", "N[..M]")] = None,
    storyboard: Annotated[bool, _for_lessons("--storyboard", _STORYBOARD)] = False,
    voice: Annotated[bool, _for_lessons("--voice", "Narrate it with an offline voice.")] = False,
    allow_outside_files: AllowOutsideFilesOption = False,
) -> None:
    """Render a run or a lesson as a video. It needs no display."""
    from vmt_assets.themes import THEMES
    from vmt_cli import videos
    from vmt_cli.live import BundledScenarios
    from vmt_lessons.cache import open_cache
    from vmt_lessons.course import find_lesson
    from vmt_lessons.lesson import open_lesson
    from vmt_view.playback.run_set import RunSet
    from vmt_viewer.video.film import Clip
    from vmt_viewer.video.output import VideoFiles

    pixels = None if size is None else parse_size(size, "--size")
    colors = None if theme is None else THEMES[videos.parse_option_choice("--theme", theme, THEMES)]
    if (lesson := find_lesson(source)) is None:
        _reject_options("is for a lesson.", scene=scene, storyboard=storyboard, voice=voice)
        target = VideoFiles.for_path(output, size=pixels, fps=fps, force=force)
        if duration is not None and speed is not None:
            raise BadInputError("--duration and --speed both set the pace. Give one of them.")
        with _clean_up_on_sigterm(), RunSet.open(source, compare=compare) as runs:
            ends, encoding = videos.clip_ends(runs, start, end), (color_by, size_by)
            view = videos.clip_view(runs, ends[0], colors, overlay, follow, panel, encoding)
            view = runs.with_condition(runs.with_axes(view, x, y), where)
            videos.write_clip(
                Clip.from_range(runs, view, ends, seconds=duration, speed=speed), target
            )
        return
    reason = "is for a run. A lesson sets that in its scenes."
    _reject_options(reason, start=start, end=end, duration=duration, speed=speed)
    _reject_options(reason, overlay=overlay or None, follow=follow, compare=compare, panel=panel)
    _reject_options(reason, color_by=color_by, size_by=size_by, x=x, y=y, where=where)
    with _clean_up_on_sigterm(), open_cache() as cache:
        opening = open_lesson(
            lesson,
            BundledScenarios(),
            theme=colors,
            allow_outside_files=allow_outside_files,
            cache=cache,
        )
        if storyboard:
            _reject_options("is for a video, not a storyboard.", fps=fps, voice=voice)
            videos.write_storyboard(opening, output, pixels, scene, force=force)
        else:
            target = VideoFiles.for_path(output, size=pixels, fps=fps, force=force)
            videos.write_lesson_video(opening, target, scene, cache, voice=voice)


def _reject_options(reason: str, **options: object) -> None:
    """Raise `BadInputError` if any of these options was given."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise BadInputError(f"--{name.replace('_', '-')} {reason}")


@contextmanager
def _clean_up_on_sigterm() -> Iterator[None]:
    """Make SIGTERM unwind as Ctrl+C does, so that ffmpeg stops and partial files are removed."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)

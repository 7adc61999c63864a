"""`vmt-playback`, and the window that `vmt run --watch` opens."""

import atexit
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vmt_cli.lesson_options import AllowOutsideFilesOption, VoiceOption
from vmt_cli.terminal import (
    BadInputError,
    BesideOption,
    ColorByOption,
    OpeningStepOption,
    PanelOption,
    ScriptOption,
    SelectOption,
    SizeByOption,
    ThemeOption,
    WhereOption,
    XOption,
    YOption,
    parse_size,
    print_message,
    print_result,
)

if TYPE_CHECKING:
    from vmt_assets.themes import Theme
    from vmt_sim import Scenario
    from vmt_viewer.window.app import App


def playback(
    run: Annotated[
        Path | None,
        typer.Argument(
            metavar="[RUN|LESSON]",
            help="Either file of a recording, or their common stem; a lesson’s .toml, or a shipped "
            "lesson’s name; or a table to import. Without it: the start screen.",
        ),
    ] = None,
    more_tables: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[TABLE]...", help="Further tables, such as a class’s traders."),
    ] = None,
    debug: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The .vmtrec, if it is not beside the run.")
    ] = None,
    step: OpeningStepOption = None,
    agent: SelectOption = None,
    compare: BesideOption = None,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="The size in pixels.")] = None,
    screenshot: Annotated[
        Path | None, typer.Option(metavar="PNG", help="Save a picture, and open no window.")
    ] = None,
    panel: PanelOption = None,
    theme: ThemeOption = None,
    color_by: ColorByOption = None,
    size_by: SizeByOption = None,
    x: XOption = None,
    y: YOption = None,
    where: WhereOption = None,
    script: ScriptOption = None,
    scene: Annotated[
        int | None, typer.Option(metavar="N", help="Open a lesson at this scene.")
    ] = None,
    voice: VoiceOption = False,
    allow_outside_files: AllowOutsideFilesOption = False,
) -> None:
    """Play a recorded run, and see why each agent did what it did. Press ? for the keys."""
    from vmt_lessons.course import find_lesson
    from vmt_recorder.run import resolve_run_path
    from vmt_recorder.tables import ChoiceNeededError
    from vmt_view.choices import parse_theme
    from vmt_viewer import PlaybackViewer
    from vmt_viewer.window.display import check_size, require_display
    from vmt_viewer.window.importing import is_importable

    pixels = None if size is None else parse_size(size, "--size")
    colors = None if theme is None else parse_theme(theme)
    lesson = None if run is None else find_lesson(run)
    if scene is not None and not lesson:
        raise BadInputError("--scene needs a lesson: vmt-playback LESSON --scene …")
    if voice and run is not None and not lesson:
        raise BadInputError("--voice needs a lesson: vmt-playback LESSON --voice")
    if run is None or lesson:
        given: dict[str, object] = {"--debug": debug, "--step": step, "--agent": agent}
        given |= {"--compare": compare, "--screenshot": screenshot, "--panel": panel}
        given |= {"--color-by": color_by, "--size-by": size_by, "--x": x, "--y": y}
        given |= {"--where": where, "--script": script}
        for option in (option for option, value in given.items() if value is not None):
            raise BadInputError(f"{option} needs a recording: vmt-playback RUN {option} …")
        pixels = pixels and check_size(pixels)
        if lesson:
            number = 1 if scene is None else scene
            _present_lesson(lesson, pixels, colors, number, allow_outside_files, voice=voice)
        else:
            require_display()
            _show_start_screen(_new_viewer_app(allow_outside_files, voice=voice), pixels, colors)
        return
    if more_tables or is_importable(resolve_run_path(run)):
        files = [run, *(more_tables or ())]
        try:
            run, compare = _import_tables(files, compare, is_picture=screenshot is not None)
        except ChoiceNeededError as error:
            if screenshot is not None:
                raise BadInputError(f"{error} That is an option of `vmt import`.") from None
            _show_start_screen(_new_viewer_app(), pixels and check_size(pixels), colors, files)
            return
    viewer = PlaybackViewer(
        run,
        debug,
        step=step,
        agent=agent,
        compare=compare,
        size=pixels,
        panel=panel,
        theme=theme or "dark",
        color_by=color_by,
        size_by=size_by,
        x=x,
        y=y,
        where=where,
        script=script,
    )
    if screenshot is None:
        viewer._run_in(_new_viewer_app(allow_outside_files))
    else:
        viewer.screenshot(screenshot)
        print_result(f"Picture saved: {screenshot}")


def _show_start_screen(
    app: "App", size: tuple[int, int] | None, theme: "Theme | None", tables: Sequence[Path] = ()
) -> None:
    """Show the start screen. The window asks whatever it needs in order to import any `tables`."""
    with closing(app):
        app.theme = theme or app.theme
        if tables:
            app.open_files(tables)
        app.run(size)


def _import_tables(
    files: list[Path], compare: Path | None, *, is_picture: bool
) -> tuple[Path, Path | None]:
    """Import tables, and return the run and the one to show beside it, which may be its robots.

    The runs go to the folder of recordings, unless they are only needed for a picture.
    """
    from vmt_cli.importing import import_files, unused_stem
    from vmt_recorder.tables import ImportOptions
    from vmt_recorder.temporary_folders import scratch_folder

    stem = unused_stem(files[0])
    if is_picture:
        cleanup = ExitStack()
        atexit.register(cleanup.close)
        stem = cleanup.enter_context(scratch_folder("import")) / files[0].absolute().stem
    else:
        _require_display("There is no display. To make a run of it all the same, use `vmt import`.")
    result = import_files(files, ImportOptions(), stem, robots=False if compare else None)
    print_message("\n".join(result.report))
    if not is_picture:
        print_result(f"Recording saved: {result.run}")
    return result.run, compare or result.robots


def watch(
    scenario: "Scenario", stem: Path | None, *, level: str | None = None, force: bool = False
) -> None:
    """Record a scenario while a window plays it. Closing the window stops the recording."""
    from vmt_cli.live import RecordingProcess

    require_display_to_watch()
    with closing(_new_viewer_app()) as app:
        recording = RecordingProcess(scenario, stem, level=level, force=force)
        app.watch(recording)
        if recording.wait_until_begun():
            app.run()
    if recording.error:
        raise BadInputError(recording.error)
    if recording.stopped_at is not None:
        print_message(f"Stopped at step {recording.stopped_at:,} of {scenario.steps:,}.")
    print_result(f"Recording saved: {recording.path}")


def require_display_to_watch() -> None:
    """Raise `BadInputError` if there is no display on which `--watch` could open a window."""
    _require_display(
        "There is no display to watch the run on. Leave out --watch to record it all the same."
    )


def play_from_start(run: Path) -> None:
    """Open a window that plays a run, which may still be growing."""
    from vmt_viewer import PlaybackViewer

    PlaybackViewer(run)._run_in(_new_viewer_app(), playing=True)


def play_beside_fork(parent: Path, fork: Path, step: int, script: str | None) -> None:
    """Open a window that plays a run beside its changed rerun, from the step where they part."""
    from vmt_viewer import PlaybackViewer

    viewer = PlaybackViewer(parent, step=step, compare=fork, script=script)
    viewer._run_in(_new_viewer_app(), playing=True)


def _new_viewer_app(allow_outside_files: bool = False, *, voice: bool = False) -> "App":
    from vmt_cli.importing import ImportProcess
    from vmt_cli.live import BundledScenarios
    from vmt_viewer.window.app import App

    return App(
        BundledScenarios(),
        ImportProcess,
        allow_outside_files=allow_outside_files,
        voice=voice,
    )


def _present_lesson(
    path: Path,
    size: tuple[int, int] | None,
    theme: "Theme | None",
    scene: int,
    allow_outside: bool,
    *,
    voice: bool,
) -> None:
    """Open the lesson at `path` in a window, starting at scene number `scene`."""
    from vmt_cli.live import BundledScenarios
    from vmt_lessons.lesson import open_lesson

    opening = open_lesson(path, BundledScenarios(), theme=theme, allow_outside_files=allow_outside)
    with opening as lesson:
        lesson.scene_index(scene)
        _require_display(
            "There is no display to present the lesson on. To render it instead, use "
            "`vmt video LESSON -o lesson.mp4`."
        )
        for notice in lesson.notices():
            print_message(notice)
        with closing(_new_viewer_app(voice=voice)) as app:
            app.present_lesson(lesson, scene)
            app.run(size)


def _require_display(message: str) -> None:
    from vmt_viewer.window.display import NoDisplayError, require_display

    try:
        require_display()
    except NoDisplayError:
        raise BadInputError(message) from None

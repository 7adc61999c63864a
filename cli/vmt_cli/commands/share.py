"""The `vmt share` command."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from vmt_cli.explorer import open_pager
from vmt_cli.lesson_options import AllowOutsideFilesOption, VoiceOption
from vmt_cli.terminal import (
    BadInputError,
    BesideOption,
    ForceOption,
    OpeningStepOption,
    SelectOption,
    XOption,
    YOption,
    print_message,
    print_result,
    progress_bar,
)


def share(
    run: Annotated[
        Path,
        typer.Argument(
            metavar="RUN|LESSON",
            help="Either file of a recording or their stem; or a lesson’s .toml file or name.",
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.html", help="The file to write.")
    ],
    start: Annotated[int | None, typer.Option(help="The first step to include.")] = None,
    end: Annotated[int | None, typer.Option(help="The last step to include.")] = None,
    force: ForceOption = False,
    allow_outside_files: AllowOutsideFilesOption = False,
    x: XOption = None,
    y: YOption = None,
    step: OpeningStepOption = None,
    agent: SelectOption = None,
    compare: BesideOption = None,
    names: Annotated[
        bool, typer.Option("--names", help="Show the students’ names in a class’s market.")
    ] = False,
    voice: VoiceOption = False,
) -> None:
    """Write one web page that plays a run, or presents a lesson, offline."""
    from vmt_lessons.course import find_lesson
    from vmt_recorder.errors import file_errors
    from vmt_recorder.replacing import move_into_place
    from vmt_recorder.temporary_folders import draft_folder
    from vmt_recorder.wording import format_file_size

    if output.suffix.lower() not in (".html", ".htm"):
        raise BadInputError(f"{output} would not open in a browser. End its name with .html.")
    if output.exists() and not force:
        raise BadInputError(f"{output} exists already. Choose another name, or add --force.")
    if (lesson := find_lesson(run)) is None:
        if voice:
            raise BadInputError("--voice is for a lesson. Leave it out to share a run.")
        page, contents = _build_run_page(
            [*filter(None, (run, compare))], start, end, x, y, step, agent, names
        )
    elif start is not None or end is not None:
        raise BadInputError("A lesson’s scenes choose its steps. Leave out --start and --end.")
    elif x is not None or y is not None:
        raise BadInputError("A lesson’s scenes choose its axes. Leave out --x and --y.")
    elif step is not None or agent is not None or compare is not None:
        raise BadInputError(
            "A lesson’s scenes choose what it shows. Leave out --step, --agent and --compare."
        )
    else:
        page, contents = _build_lesson_page(lesson, allow_outside_files, names, voice)
    with file_errors(output, "write"), draft_folder(output.parent, "share") as folder:
        (folder / output.name).write_bytes(page)
        move_into_place({output: folder / output.name})
    print_result(f"The page holds {contents}.".replace("\n", " "))
    print_result(f"Page saved: {output} ({format_file_size(len(page))})")


def _build_lesson_page(
    path: Path, allow_outside_files: bool, names: bool, voice: bool
) -> tuple[bytes, str]:
    """Return the HTML page for a lesson, and a description of its contents."""
    from vmt_cli.live import BundledScenarios
    from vmt_explorer.sharing.lesson_page import build_lesson_page
    from vmt_explorer.sharing.lesson_sound import SceneSounds, compress_scene_sounds
    from vmt_lessons.cache import open_cache
    from vmt_lessons.lesson import open_lesson

    opening = open_lesson(
        path, BundledScenarios(), allow_outside_files=allow_outside_files, hide_names=not names
    )
    with opening as lesson:
        for notice in (*lesson.outside_run_notices(), *lesson.notices()):
            print_message(notice)
        sounds: SceneSounds = [None] * len(lesson.scenes)
        if voice:
            with open_cache() as cache, progress_bar("Speaking") as report:
                sounds = compress_scene_sounds(lesson, cache, report)
        with progress_bar(path.stem) as report:
            return build_lesson_page(lesson, sounds, report)


def _build_run_page(
    paths: list[Path],
    start: int | None,
    end: int | None,
    x: str | None,
    y: str | None,
    step: int | None,
    agent: str | None,
    names: bool,
) -> tuple[bytes, str]:
    """Return the HTML page for one run or two, and a description of its contents."""
    from vmt_explorer.sharing.contents import describe_contents
    from vmt_explorer.sharing.page import build_shared_page, select_shared_steps
    from vmt_recorder.run import omissions_with_path

    with ExitStack() as stack:
        pagers = (open_pager(path, x, y, hide_names=not names) for path in paths)
        pager, *others = map(stack.enter_context, pagers)
        runs = [each.run for each in (pager, *others)]
        for run in runs:
            for omission in omissions_with_path(run) if others else run.omissions:
                print_message(omission)
        with progress_bar(pager.run.title) as report:
            page = build_shared_page(
                pager,
                start=start,
                end=end,
                step=step,
                agent=agent,
                compared=others[0] if others else None,
                progress=report,
            )
        contents = [describe_contents(run, select_shared_steps(run, start, end)) for run in runs]
        named = (f"the run “{run.name}” [{each}]" for run, each in zip(runs, contents, strict=True))
        return page, " and ".join(named) if others else contents[0]

"""The `vmt copy` command."""

import re
from pathlib import Path
from typing import Annotated

import typer

import vmt_assets
from vmt_cli.terminal import ForceOption, print_message, print_result

_CLASS_FOLDER = Path(vmt_assets.__file__).with_name("class_market")


def copy(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", help="A name from `vmt scenarios`; or made-up-class or class-template."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="STEM",
            help="Write STEM.toml and STEM-lesson.toml, or two tables.",
        ),
    ] = None,
    force: ForceOption = False,
) -> None:
    """Copy a built-in scenario with its lesson, or a class's two tables, for you to edit."""
    if (_CLASS_FOLDER / f"{Path(name.lower()).name}-trades.csv").is_file():
        _copy_class_tables(Path(name.lower()).name, output, force)
    else:
        _copy_scenario(name, output, force)


def _write_files(texts: dict[Path, tuple[str, str]], force: bool) -> None:
    """Write files, given a word for each and its text. Unless forced, none may exist."""
    from vmt_recorder.replacing import refuse_existing_file, write_atomically

    for path in () if force else texts:
        refuse_existing_file(path)
    for path, (what, text) in texts.items():
        write_atomically(path, text.encode())
        print_result(f"{what} saved: {path}")


def _copy_class_tables(name: str, output: Path | None, force: bool) -> None:
    from vmt_recorder.wording import format_command

    texts = {
        Path(f"{output or name}-{part}.csv"): (
            part.capitalize(),
            (_CLASS_FOLDER / f"{name}-{part}.csv").read_text(encoding="utf-8"),
        )
        for part in ("trades", "traders")
    }
    _write_files(texts, force)
    trades, traders = texts
    command = format_command("vmt", "import", trades, "--traders", traders, "-o", output or name)
    is_example = name.startswith("made-up")
    lead = "The example is made up: no class played it." if is_example else "Fill both in."
    print_message(f"{lead} Make a run of them: {command}")


def _copy_scenario(name: str, output: Path | None, force: bool) -> None:
    from vmt_lessons.copying import copy_paths, copy_texts
    from vmt_recorder.wording import format_command
    from vmt_sim.scenario.loading import find_shipped_file

    source = find_shipped_file(name)
    stem = Path(re.sub(r"(?i)\.toml$", "", str(output or source.stem)))
    (scenario, lesson), texts = copy_paths(stem), copy_texts(source, stem)
    words = {scenario: "Scenario", lesson: "Lesson"}
    _write_files({path: (words[path], text) for path, text in texts.items()}, force)
    if lesson in texts:
        print_message(f"See each change as you save it: {format_command('vmt-playback', lesson)}")
    else:
        print_message(
            f"It has no lesson. Watch it: {format_command('vmt', 'run', scenario, '--watch')}"
        )

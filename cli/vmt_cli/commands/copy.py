"""The `vmt copy` command."""

import json
import re
from pathlib import Path
from typing import Annotated

import typer

from vmt_cli.terminal import ForceOption, print_message, print_result


def copy(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A name from `vmt scenarios`.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="STEM", help="Write STEM.toml and STEM-lesson.toml."
        ),
    ] = None,
    force: ForceOption = False,
) -> None:
    """Copy a built-in scenario, and its lesson if it has one, so that you can edit it."""
    from vmt_lessons.course import shipped_lessons
    from vmt_recorder.replacing import refuse_existing_file, write_atomically
    from vmt_recorder.wording import format_command
    from vmt_sim.scenario.loading import find_shipped_file

    source = find_shipped_file(name)
    stem = Path(re.sub(r"(?i)\.toml$", "", str(output or source.stem)))
    scenario, lesson = Path(f"{stem}.toml"), Path(f"{stem}-lesson.toml")
    texts = {scenario: source.read_text(encoding="utf-8")}
    if shipped := shipped_lessons().get(source.stem):
        copy_line = f"scenario = {json.dumps(scenario.name, ensure_ascii=False)}"
        text = shipped.read_text(encoding="utf-8")
        texts[lesson] = text.replace(f'scenario = "{source.stem}"', copy_line)
    for path in () if force else texts:
        refuse_existing_file(path)
    for path, text in texts.items():
        write_atomically(path, text.encode())
        print_result(f"{'Lesson' if path == lesson else 'Scenario'} saved: {path}")
    if shipped:
        print_message(f"See each change as you save it: {format_command('vmt-playback', lesson)}")
    else:
        print_message(
            f"It has no lesson. Watch it: {format_command('vmt', 'run', scenario, '--watch')}"
        )

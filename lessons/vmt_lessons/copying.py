"""Copying a shipped scenario with its lesson, for the user to edit."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from vmt_lessons.course import shipped_lessons
from vmt_recorder.replacing import write_atomically
from vmt_recorder.wording import numbered_names


def copy_paths(stem: Path) -> tuple[Path, Path]:
    """Return the paths of a copy's scenario and of its lesson."""
    return Path(f"{stem}.toml"), Path(f"{stem}-lesson.toml")


def copy_texts(shipped_scenario: Path, stem: Path) -> dict[Path, str]:
    """Return the text of each file of a copy: the scenario, and its lesson if it has one."""
    name, (scenario, lesson) = shipped_scenario.stem, copy_paths(stem)
    texts = {scenario: shipped_scenario.read_text(encoding="utf-8")}
    if shipped := shipped_lessons().get(name):
        copy_line = f"scenario = {json.dumps(scenario.name, ensure_ascii=False)}"
        text = shipped.read_text(encoding="utf-8")
        texts[lesson] = text.replace(f'scenario = "{name}"', copy_line)
    return texts


def unused_copy_stem(name: str) -> Path:
    """Return a stem in the working folder under which a copy replaces no file."""
    stems = map(Path, numbered_names(name))
    return next(stem for stem in stems if not any(map(os.path.lexists, copy_paths(stem))))


@contextmanager
def new_copy(shipped_scenario: Path, stem: Path) -> Iterator[Path]:
    """Write a copy under an unused stem, and yield its lesson. If the block fails, delete it."""
    with ExitStack() as undo:
        for path, text in copy_texts(shipped_scenario, stem).items():
            write_atomically(path, text.encode())
            undo.callback(path.unlink, missing_ok=True)
        yield copy_paths(stem)[1]
        undo.pop_all()

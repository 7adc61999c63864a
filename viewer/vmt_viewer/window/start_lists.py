"""What the start screen offers: the course, recent runs, scenarios, and a folder's files."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from vmt_assets.checked_toml import read_toml
from vmt_assets.course import shipped_lessons
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats import PlaybackReader
from vmt_recorder.run import recent_runs
from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_SUFFIX
from vmt_viewer.lessons.reading import is_scenario
from vmt_viewer.scenarios import ScenarioChoice, ScenarioSource
from vmt_viewer.window.popups import Prompt
from vmt_viewer.window.screen import Shell


class Entry(NamedTuple):
    """An item on the start screen. `describe` is called lazily for its two lines of text."""

    describe: Callable[[], tuple[str, str]]
    pick: Callable[[], None]
    path: Path | None = None


def course(shell: Shell) -> list[Entry]:
    return [_file_entry(shell, path, _describe_lesson) for path in shipped_lessons().values()]


def recent(shell: Shell) -> list[Entry]:
    return [_file_entry(shell, path, _describe_run) for path in recent_runs()]


def scenarios(shell: Shell, source: ScenarioSource) -> list[Entry]:
    def ask_seed(choice: ScenarioChoice) -> None:
        def accept(text: str) -> str | None:
            if text and not (text.isdecimal() and int(text) < 2**63):
                return "A seed is a whole number, such as 7."
            shell.record(choice.name, int(text or choice.seed))
            return None

        shell.ask(Prompt(f"Type a seed, or leave it empty for {choice.seed}", accept))

    return [_text_entry(c.title, c.description, partial(ask_seed, c)) for c in source.scenarios()]


def files(shell: Shell, folder: Path, enter: Callable[[Path], None]) -> list[Entry]:
    """Return a folder's lessons and scenarios, its recordings, its subfolders and its parent."""
    names, folders = set[str](), list[str]()
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in (each for each in entries if not each.name.startswith((".", "__"))):
            with suppress(OSError):
                folders.append(entry.name) if entry.is_dir() else names.add(entry.name)
    paths = [folder / name for name in sorted(names - {"pyproject.toml"}, key=str.casefold)]
    found = [_file_entry(shell, p, _describe_toml) for p in paths if p.suffix.lower() == ".toml"]
    for path in paths:
        suffix, partner = path.suffix.lower(), path.with_suffix(PLAYBACK_SUFFIX).name
        if suffix == PLAYBACK_SUFFIX or (suffix == DEBUG_SUFFIX and partner not in names):
            found.append(_text_entry(path.name, "A recording", partial(shell.open_file, path)))
    for name in sorted(folders, key=str.casefold):
        found.append(_text_entry(name, "A folder", partial(enter, folder / name)))
    if folder.parent != folder:
        found.append(_text_entry("Up a folder", str(folder.parent), partial(enter, folder.parent)))
    return found


def _text_entry(title: str, about: str, pick: Callable[[], None]) -> Entry:
    return Entry(lambda: (title, about), pick)


def _file_entry(shell: Shell, path: Path, describe: Callable[[Path], tuple[str, str]]) -> Entry:
    return Entry(cache(partial(describe, path)), partial(shell.open_file, path), path)


def _describe_lesson(path: Path) -> tuple[str, str]:
    card = read_toml(path, "lesson")["scenes"][0]
    return card["title"], card["subtitle"]


def _describe_toml(path: Path) -> tuple[str, str]:
    try:
        data = read_toml(path, "lesson")
    except ValueError:
        return path.name, "It cannot be read. Open it to see why."
    if is_scenario(data):
        return path.name, "A scenario, to record and watch"
    return path.name, "A lesson" if "scenes" in map(str.lower, data) else "No lesson or scenario"


def _describe_run(path: Path) -> tuple[str, str]:
    try:
        with PlaybackReader(path) as reader:
            title = reader.metadata.get("title") or reader.metadata.get("scenario_name")
            steps = f"{reader.last_step - reader.first_step:,} steps"
        when = datetime.fromtimestamp(path.stat().st_mtime)
    except (RecordingError, OSError):
        return path.stem, "It cannot be read. Open it to see why."
    return str(title or path.stem), f"{when:%d %b %H:%M}  ·  {steps}  ·  {path.stem}"

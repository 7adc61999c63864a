"""What the start screen offers: the course, recent runs, scenarios, and a folder's files."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Protocol

from vmt_assets.checked_toml import read_toml
from vmt_assets.themes import Theme
from vmt_lessons.course import shipped_lessons
from vmt_lessons.parsing import is_scenario
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats import PlaybackReader
from vmt_recorder.run import recent_runs
from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_SUFFIX
from vmt_viewer.scenarios import ScenarioChoice, ScenarioSource
from vmt_viewer.window.popups import Prompt
from vmt_viewer.window.screen import Shell


class Launcher(Shell, Protocol):
    """The part of the window that the start screen uses."""

    @property
    def theme(self) -> Theme: ...

    def open_file(self, path: Path) -> None: ...

    def record(self, name: str, seed: int | None) -> None: ...


@dataclass(frozen=True, slots=True)
class Entry:
    """An item on the start screen. `describe` is called lazily for its two lines of text."""

    describe: Callable[[], tuple[str, str]]
    pick: Callable[[], None]
    path: Path | None = None


def course(launcher: Launcher) -> list[Entry]:
    def describe(path: Path) -> tuple[str, str]:
        card = read_toml(path, "lesson")["scenes"][0]
        return card["title"], card["subtitle"]

    return [
        Entry(cache(partial(describe, path)), partial(launcher.open_file, path), path)
        for path in shipped_lessons().values()
    ]


def recent(launcher: Launcher) -> list[Entry]:
    return [
        Entry(cache(partial(_describe_run, path)), partial(launcher.open_file, path))
        for path in recent_runs()
    ]


def scenarios(launcher: Launcher, source: ScenarioSource) -> list[Entry]:
    def ask_seed(choice: ScenarioChoice) -> None:
        def accept(text: str) -> str | None:
            if text and not (text.isdecimal() and int(text) < 2**63):
                return "A seed is a whole number, such as 7."
            launcher.record(choice.name, int(text or choice.seed))
            return None

        launcher.ask(Prompt(f"Type a seed, or leave it empty for {choice.seed}", accept))

    return [
        Entry(_fixed_text(choice.title, choice.description), partial(ask_seed, choice))
        for choice in source.scenarios()
    ]


def files(launcher: Launcher, folder: Path, enter: Callable[[Path], None]) -> list[Entry]:
    """Return a folder's lessons and scenarios, its recordings, its subfolders and its parent."""
    names, folders = set[str](), list[str]()
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in (each for each in entries if not each.name.startswith((".", "__"))):
            with suppress(OSError):
                folders.append(entry.name) if entry.is_dir() else names.add(entry.name)
    paths = [folder / name for name in sorted(names - {"pyproject.toml"}, key=str.casefold)]
    found = [(path, _describe_toml) for path in paths if path.suffix.lower() == ".toml"]
    for path in paths:
        suffix, partner = path.suffix.lower(), path.with_suffix(PLAYBACK_SUFFIX).name
        if suffix == PLAYBACK_SUFFIX or (suffix == DEBUG_SUFFIX and partner not in names):
            found.append((path, lambda path: (path.name, "A recording")))
    links = [(name, "A folder", folder / name) for name in sorted(folders, key=str.casefold)]
    if folder.parent != folder:
        links.append(("Up a folder", str(folder.parent), folder.parent))
    return [
        *(
            Entry(cache(partial(describe, p)), partial(launcher.open_file, p))
            for p, describe in found
        ),
        *(Entry(_fixed_text(name, about), partial(enter, path)) for name, about, path in links),
    ]


def _fixed_text(title: str, about: str) -> Callable[[], tuple[str, str]]:
    return lambda: (title, about)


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

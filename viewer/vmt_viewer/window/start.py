"""The start screen: the course's lessons as pictures, above lists of runs, scenarios and files."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import pygame
from pygame import Rect

from vmt_assets.checked_toml import read_toml
from vmt_assets.palette import YELLOW, mix_colors
from vmt_lessons.course import cover_path, shipped_lessons
from vmt_lessons.parsing import is_scenario
from vmt_lessons.scenarios import ScenarioChoice, ScenarioSource
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats import PlaybackReader
from vmt_recorder.run import recent_runs, resolve_run_path
from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_SUFFIX, TABLE_SUFFIXES
from vmt_view.screen import BODY, SMALL, TITLE
from vmt_view.state.commands import Choose, Command, Press
from vmt_viewer.paint.canvas import Canvas, new_surface, rect_at
from vmt_viewer.paint.widgets import Column, draw_text_button
from vmt_viewer.window.popups import Prompt
from vmt_viewer.window.screen import Shell

_COURSE, _FILES = 0, 3
_COURSE_COLUMNS = 5
_ROW_HEIGHT, _GAP = 46, 12
_COURSE_PERCENT = 57
_OPEN = Press("runs")
_NO_SOURCE = "Start vmt-playback for these."
_FOOTER = "Click, or use the arrow keys and Enter. You can also drop a file on this window."


class _Entry(NamedTuple):
    """An item on the start screen. `describe` is called lazily for its two lines of text."""

    describe: Callable[[], tuple[str, str]]
    pick: Callable[[], None]
    path: Path | None = None


@dataclass(slots=True)
class _Section:
    """A list on the start screen. `chosen` is the keyboard's row, and `top` the first in view."""

    heading: str
    entries: list[_Entry]
    when_empty: str = _NO_SOURCE
    chosen: int = 0
    top: int = 0
    rect: Rect | None = None


class StartScreen:
    def __init__(self, shell: Shell, source: ScenarioSource | None) -> None:
        self._shell = shell
        lessons = [_file_entry(shell, p, _describe_lesson) for p in shipped_lessons().values()]
        recent = [_file_entry(shell, path, _describe_run) for path in recent_runs()]
        scenarios = [_scenario_entry(shell, each) for each in source.scenarios()] if source else []
        self._sections = [
            _Section("The course", lessons if source else []),
            _Section("Recent runs", recent, "None yet. Record a scenario."),
            _Section("Record a scenario and watch it", scenarios),
            self._folder_section(Path.cwd()),
        ]
        self._focus = next((n for n, each in enumerate(self._sections) if each.entries), _FILES)

    def paint(self, surface: pygame.Surface, pointer: tuple[int, int] | None) -> Canvas:
        canvas = Canvas(surface, self._shell.theme, pointer=pointer)
        canvas.fill(canvas.rect, canvas.theme.background)
        column = Column(canvas, canvas.rect.inflate(-8 * canvas.unit, -3 * canvas.unit))
        _draw_title_row(canvas, column.row(46))
        room = column.room - canvas.px(16)
        if self._sections[_COURSE].entries:
            self._draw_course(canvas, column.take(room * _COURSE_PERCENT // 100))
        lists = column.take(column.room - canvas.px(16))
        for number, rect in enumerate(_split_columns(canvas, lists, len(self._sections) - 1), 1):
            self._draw_list(canvas, rect, number)
        canvas.text(_FOOTER, column.row(22), SMALL, canvas.theme.muted)
        return canvas

    def key(self, name: str) -> None:
        """Handle a key that moves through the lists or opens the chosen item."""
        section = self._sections[self._focus]
        if name in ("Enter", "Space") and section.entries:
            self.do(Choose(self._focus, section.chosen))
        elif name == "Ctrl+O":
            self.do(_OPEN)
        elif name in ("Tab", "Shift+Tab"):
            self._focus_next_section(1 if name == "Tab" else -1, among=range(len(self._sections)))
        elif name in ("←", "→") and self._focus == _COURSE:
            _move_choice(section, 1 if name == "→" else -1)
        elif name in ("←", "→"):
            self._focus_next_section(1 if name == "→" else -1, among=range(1, len(self._sections)))
        elif name in ("↑", "↓"):
            self._move_vertically(1 if name == "↓" else -1)

    def do(self, command: Command) -> None:
        """Open the item that was chosen, or ask for a path to open."""
        if isinstance(command, Choose):
            section = self._sections[command.column]
            self._focus, section.chosen = command.column, command.row
            section.entries[command.row].pick()
        elif command == _OPEN:
            question = "Type the path of a run, a table, a lesson, a scenario or a folder"
            self._shell.ask(Prompt(question, self._open_typed_path, max_length=1000))

    def mouse(self, event: pygame.event.Event, pointer: tuple[int, int]) -> None:
        """Scroll the list under the pointer when the wheel turns."""
        for number, section in enumerate(self._sections):
            is_under_pointer = section.rect and section.rect.collidepoint(pointer)
            if event.type == pygame.MOUSEWHEEL and is_under_pointer:
                self._focus = number
                _move_choice(section, -event.y)

    def tick(self, seconds: float) -> bool:
        """Return False, as nothing on the start screen changes with time."""
        return False

    def close(self) -> None:
        _load_cover.cache_clear()

    def _folder_section(self, folder: Path) -> _Section:
        """Return the start screen's list of the files in `folder`."""
        entries = _folder_entries(self._shell, folder, self._enter_folder)
        return _Section(f"Your files in {folder.name or folder}", entries, "There are none here.")

    def _enter_folder(self, folder: Path) -> None:
        self._sections[_FILES], self._focus = self._folder_section(folder.resolve()), _FILES

    def _open_typed_path(self, text: str) -> str | None:
        try:
            path = resolve_run_path(Path(text.strip("\"'")).expanduser())
            if not path.exists():
                return "There is no such file or folder."
        except (RecordingError, RuntimeError, ValueError) as error:
            return str(error)
        open_path = self._enter_folder if path.is_dir() else self._shell.open_file
        open_path(path)
        return None

    def _focus_next_section(self, direction: int, among: range) -> None:
        """Move the focus to the next list that is not empty."""
        others = [n for n in among[::direction] if self._sections[n].entries]
        beyond = [n for n in others if (n - self._focus) * direction > 0]
        self._focus = (*beyond, *others, self._focus)[0]

    def _move_vertically(self, direction: int) -> None:
        """Move the keyboard's choice up or down, and at the end of a list into the next one."""
        section = self._sections[self._focus]
        stride = direction * (_COURSE_COLUMNS if self._focus == _COURSE else 1)
        if 0 <= section.chosen + stride < len(section.entries):
            section.chosen += stride
        elif self._focus == _COURSE and direction > 0:
            self._focus_next_section(1, among=range(len(self._sections)))
        elif direction < 0 and self._sections[_COURSE].entries:
            self._focus = _COURSE

    def _draw_course(self, canvas: Canvas, rect: Rect) -> None:
        """Draw the built-in lessons as a grid of cover pictures."""
        column, section = Column(canvas, rect), self._sections[_COURSE]
        column.heading(section.heading)
        rows = math.ceil(len(section.entries) / _COURSE_COLUMNS)
        height, cards = column.room // rows, []
        for _ in range(rows):
            cards += _split_columns(canvas, column.take(height), _COURSE_COLUMNS)
        for index, (entry, card) in enumerate(zip(section.entries, cards, strict=False)):
            card = card.inflate(0, -canvas.px(_GAP - 2))
            title, about = entry.describe()
            self._draw_card(canvas, card, Choose(_COURSE, index), about)
            inside = Column(canvas, card.inflate(-2 * canvas.unit, -canvas.unit))
            space = inside.take(inside.room - canvas.px(24))
            if entry.path is not None:
                cover = _load_cover(cover_path(entry.path, canvas.theme), space.size)
                canvas.stamp(cover, space.center)
            title, row = f"{index + 1}  {title}", inside.row(24)
            size = BODY if canvas.text_width(title, BODY, bold=True) <= row.width else SMALL
            canvas.text(title, row, size, bold=True)

    def _draw_list(self, canvas: Canvas, rect: Rect, section_index: int) -> None:
        theme, section, column = canvas.theme, self._sections[section_index], Column(canvas, rect)
        fitting = max((rect.height - canvas.px(34)) // canvas.px(_ROW_HEIGHT), 1)
        section.rect, count = rect, len(section.entries)
        section.top = min(max(section.top, section.chosen - fitting + 1), section.chosen)
        shown = range(section.top, min(section.top + fitting, count))
        more = f"{section.top + 1}–{shown.stop} of {count:,}" if count > fitting else ""
        column.heading(section.heading, more, theme.muted)
        column.row(3)
        if not count:
            column.paragraph(section.when_empty, BODY, theme.muted)
        for index in shown:
            card = column.row(_ROW_HEIGHT).inflate(0, -canvas.px(4))
            (title, about), left = section.entries[index].describe(), card.left + canvas.px(12)
            room = card.width - canvas.px(24)
            is_cut = canvas.text_width(about, SMALL) > room
            self._draw_card(canvas, card, Choose(section_index, index), about if is_cut else None)
            canvas.text(title, (left, card.centery - canvas.px(9)), bold=True, width=room)
            canvas.text(about, (left, card.centery + canvas.px(10)), SMALL, theme.muted, width=room)

    def _draw_card(self, canvas: Canvas, card: Rect, choice: Choose, tip: str | None) -> None:
        """Draw an item's clickable background, outlined if it is chosen or hovered."""
        theme, hovered = canvas.theme, canvas.region(card, choice, tip)
        is_chosen = choice == Choose(self._focus, self._sections[self._focus].chosen)
        edge = theme.accent if is_chosen else mix_colors(theme.panel, theme.accent, 0.5 * hovered)
        canvas.box(card, theme.panel, edge=edge)


def _draw_title_row(canvas: Canvas, row: Rect) -> None:
    left = canvas.icon("agent-round", (row.left + canvas.px(20), row.centery), 40, YELLOW).right
    left += canvas.px(12)
    canvas.text("VMT Playback", (left, row.centery - canvas.px(10)), TITLE, bold=True)
    motto = "Rewind an economy, and see why each agent did what it did."
    canvas.text(motto, (left, row.centery + canvas.px(13)), BODY, canvas.theme.muted)
    button = rect_at((canvas.px(120), canvas.px(32)), midright=row.midright)
    canvas.box(button.inflate(2 * canvas.px(1), 2 * canvas.px(1)), canvas.theme.line, 7)
    draw_text_button(canvas, button, "Open a file…", _OPEN, "Type its path  (Ctrl+O)")


def _split_columns(canvas: Canvas, rect: Rect, count: int) -> list[Rect]:
    """Split a rectangle into `count` equal columns with gaps between them."""
    pitch = (rect.width + canvas.px(_GAP)) / count
    size = pitch - canvas.px(_GAP), rect.height
    return [Rect((rect.left + round(index * pitch), rect.top), size) for index in range(count)]


def _move_choice(section: _Section, entries: int) -> None:
    """Move a list's highlight by this many entries, stopping at either end."""
    section.chosen = max(min(section.chosen + entries, len(section.entries) - 1), 0)


@lru_cache(maxsize=16)
def _load_cover(path: Path, room: tuple[int, int]) -> pygame.Surface:
    """Load a lesson's cover picture, scaled to fit the size `room`."""
    image = pygame.image.load(path)
    size = image.get_rect().fit(Rect(0, 0, max(room[0], 1), max(room[1], 1))).size
    whole = new_surface(image.get_size())
    whole.blit(image, (0, 0))
    return pygame.transform.smoothscale(whole, size)


def _scenario_entry(shell: Shell, choice: ScenarioChoice) -> _Entry:
    """Return a list item that asks for a seed and then records the scenario."""

    def accept(text: str) -> str | None:
        if text and not (text.isdecimal() and int(text) < 2**63):
            return "A seed is a whole number, such as 7."
        shell.record(choice.name, int(text or choice.seed))
        return None

    def ask_seed() -> None:
        shell.ask(Prompt(f"Type a seed, or leave it empty for {choice.seed}", accept))

    return _text_entry(choice.title, choice.description, ask_seed)


def _folder_entries(shell: Shell, folder: Path, enter: Callable[[Path], None]) -> list[_Entry]:
    """Return a folder's lessons and scenarios, recordings, tables, subfolders and parent."""
    names, folders = set[str](), set[str]()
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in (each for each in entries if not each.name.startswith((".", "__"))):
            with suppress(OSError):
                (folders if entry.is_dir() else names).add(entry.name)
    paths = [folder / name for name in sorted(names - {"pyproject.toml"}, key=str.casefold)]
    found = [_file_entry(shell, p, _describe_toml) for p in paths if p.suffix.lower() == ".toml"]
    for path in paths:
        suffix, partner = path.suffix.lower(), path.with_suffix(PLAYBACK_SUFFIX).name
        if suffix == PLAYBACK_SUFFIX or (suffix == DEBUG_SUFFIX and partner not in names):
            found.append(_text_entry(path.name, "A recording", partial(shell.open_file, path)))
    tables = [p for p in paths if p.suffix.lower() in TABLE_SUFFIXES and p.name[:2] != "~$"]
    found += [
        _text_entry(p.name, "A table, to import", partial(shell.open_file, p)) for p in tables
    ]
    if len(tables) > 2:
        about = "Import them as one run, such as NetLogo’s worlds"
        found.append(
            _text_entry(f"All {len(tables):,} tables", about, partial(shell.open_file, folder))
        )
    for name in sorted(folders, key=str.casefold):
        found.append(_text_entry(name, "A folder", partial(enter, folder / name)))
    if folder.parent != folder:
        found.append(_text_entry("Up a folder", str(folder.parent), partial(enter, folder.parent)))
    return found


def _text_entry(title: str, about: str, pick: Callable[[], None]) -> _Entry:
    """Return a list item with a fixed title and description, which calls `pick` if chosen."""
    return _Entry(lambda: (title, about), pick)


def _file_entry(shell: Shell, path: Path, describe: Callable[[Path], tuple[str, str]]) -> _Entry:
    """Return a list item that opens `path`, and gets its two lines of text from `describe`."""
    return _Entry(cache(partial(describe, path)), partial(shell.open_file, path), path)


def _describe_lesson(path: Path) -> tuple[str, str]:
    card = read_toml(path, "lesson")["scenes"][0]
    return card["title"], card["subtitle"]


def _describe_toml(path: Path) -> tuple[str, str]:
    """Return a TOML file's name, and a line on whether it is a lesson or a scenario."""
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

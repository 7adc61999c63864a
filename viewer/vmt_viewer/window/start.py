"""The start screen: the course in pictures, over lists of runs, scenarios and files."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pygame
from pygame import Rect

from vmt_assets.course import cover_of
from vmt_assets.palette import YELLOW, mix
from vmt_recorder.errors import RecordingError
from vmt_recorder.run.files import resolve
from vmt_view.screen import BODY, SMALL, TITLE
from vmt_view.state.commands import Choose, Command, Press
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.widgets import Column, text_button
from vmt_viewer.scenarios import ScenarioSource
from vmt_viewer.window import start_lists
from vmt_viewer.window.popups import Prompt
from vmt_viewer.window.start_lists import Entry, Launcher

_COURSE, _FILES = 0, 3
_ABREAST = 4
_ROW_HEIGHT, _GAP = 46, 12
_COURSE_PERCENT = 57
_OPEN = Press("runs")
_NO_SOURCE = "Start vmt-playback for these."
_FOOT = "Click, or use the arrow keys and Enter. You can also drop a file on this window."


@dataclass(slots=True)
class _Shelf:
    """Entries under a heading, of which `chosen` is the keyboard's and `top` the first in view."""

    heading: str
    entries: list[Entry]
    when_empty: str = _NO_SOURCE
    chosen: int = 0
    top: int = 0
    rect: Rect | None = None


class StartScreen:
    def __init__(self, launcher: Launcher, source: ScenarioSource | None) -> None:
        self._launcher = launcher
        scenarios = start_lists.scenarios(launcher, source) if source else []
        self._shelves = [
            _Shelf("The course", start_lists.course(launcher) if source else []),
            _Shelf("Recent runs", start_lists.recent(launcher), "None yet. Record a scenario."),
            _Shelf("Record a scenario and watch it", scenarios),
            self._folder(Path.cwd()),
        ]
        self._focus = next((n for n, shelf in enumerate(self._shelves) if shelf.entries), _FILES)

    def paint(self, surface: pygame.Surface, pointer: tuple[int, int] | None) -> Canvas:
        canvas = Canvas(surface, self._launcher.theme, pointer=pointer)
        canvas.fill(canvas.rect, canvas.theme.background)
        column = Column(canvas, canvas.rect.inflate(-8 * canvas.unit, -3 * canvas.unit))
        _masthead(canvas, column.row(46))
        room = column.room - canvas.px(16)
        if self._shelves[_COURSE].entries:
            self._course(canvas, column.take(room * _COURSE_PERCENT // 100))
        lists = column.take(column.room - canvas.px(16))
        for number, rect in enumerate(_across(canvas, lists, len(self._shelves) - 1), 1):
            self._list(canvas, rect, number)
        canvas.text(_FOOT, column.row(22).midleft, SMALL, canvas.theme.muted, width=lists.width)
        return canvas

    def key(self, name: str) -> None:
        shelf = self._shelves[self._focus]
        if name in ("Enter", "Space") and shelf.entries:
            self.do(Choose(self._focus, shelf.chosen))
        elif name == "Ctrl+O":
            self.do(_OPEN)
        elif name in ("Tab", "Shift+Tab"):
            self._turn(1 if name == "Tab" else -1, among=range(len(self._shelves)))
        elif name in ("←", "→") and self._focus == _COURSE:
            _move(shelf, 1 if name == "→" else -1)
        elif name in ("←", "→"):
            self._turn(1 if name == "→" else -1, among=range(1, len(self._shelves)))
        elif name in ("↑", "↓"):
            self._climb(1 if name == "↓" else -1)

    def do(self, command: Command) -> None:
        if isinstance(command, Choose):
            shelf = self._shelves[command.column]
            self._focus, shelf.chosen = command.column, command.row
            shelf.entries[command.row].pick()
        elif command == _OPEN:
            question = "Type the path of a run, a lesson, a scenario or a folder"
            self._launcher.ask(Prompt(question, self._open_typed, longest=1000))

    def mouse(self, event: pygame.event.Event, pointer: tuple[int, int]) -> None:
        for number, shelf in enumerate(self._shelves):
            if event.type == pygame.MOUSEWHEEL and shelf.rect and shelf.rect.collidepoint(pointer):
                self._focus = number
                _move(shelf, -event.y)

    def tick(self, seconds: float) -> bool:
        return False

    def close(self) -> None:
        _cover.cache_clear()

    def _folder(self, folder: Path) -> _Shelf:
        entries = start_lists.files(self._launcher, folder, self._enter)
        return _Shelf(f"Your files in {folder.name or folder}", entries, "There are none here.")

    def _enter(self, folder: Path) -> None:
        self._shelves[_FILES], self._focus = self._folder(folder.resolve()), _FILES

    def _open_typed(self, text: str) -> str | None:
        try:
            path = resolve(Path(text.strip("\"'")).expanduser())
            if not path.exists():
                return "There is no such file or folder."
        except (RecordingError, RuntimeError, ValueError) as error:
            return str(error)
        self._enter(path) if path.is_dir() else self._launcher.open_file(path)
        return None

    def _turn(self, direction: int, among: range) -> None:
        """To the next shelf that has anything on it."""
        others = [n for n in among[::direction] if self._shelves[n].entries]
        beyond = [n for n in others if (n - self._focus) * direction > 0]
        self._focus = (*beyond, *others, self._focus)[0]

    def _climb(self, direction: int) -> None:
        shelf = self._shelves[self._focus]
        stride = direction * (_ABREAST if self._focus == _COURSE else 1)
        if 0 <= shelf.chosen + stride < len(shelf.entries):
            shelf.chosen += stride
        elif self._focus == _COURSE and direction > 0:
            self._turn(1, among=range(len(self._shelves)))
        elif direction < 0 and self._shelves[_COURSE].entries:
            self._focus = _COURSE

    def _course(self, canvas: Canvas, rect: Rect) -> None:
        column, shelf = Column(canvas, rect), self._shelves[_COURSE]
        column.heading(shelf.heading)
        rows = -(-len(shelf.entries) // _ABREAST)
        height = column.room // rows
        cards = [
            card for _ in range(rows) for card in _across(canvas, column.take(height), _ABREAST)
        ]
        for rank, (entry, card) in enumerate(zip(shelf.entries, cards, strict=False)):
            card = card.inflate(0, -canvas.px(_GAP - 2))
            title, about = entry.words()
            self._card(canvas, card, Choose(_COURSE, rank), about)
            inside = Column(canvas, card.inflate(-2 * canvas.unit, -canvas.unit))
            space = inside.take(inside.room - canvas.px(24))
            if entry.path is not None:
                canvas.stamp(_cover(cover_of(entry.path, canvas.theme), space.size), space.center)
            at = inside.row(24).midleft
            canvas.text(f"{rank + 1}  {title}", at, bold=True, width=space.width)

    def _list(self, canvas: Canvas, rect: Rect, number: int) -> None:
        theme, shelf, column = canvas.theme, self._shelves[number], Column(canvas, rect)
        fitting = max((rect.height - canvas.px(34)) // canvas.px(_ROW_HEIGHT), 1)
        shelf.rect, count = rect, len(shelf.entries)
        shelf.top = min(max(shelf.top, shelf.chosen - fitting + 1), shelf.chosen)
        shown = range(shelf.top, min(shelf.top + fitting, count))
        more = f"{shelf.top + 1}–{shown.stop} of {count:,}" if count > fitting else ""
        column.heading(shelf.heading, more, theme.muted)
        column.row(3)
        if not count:
            column.paragraph(shelf.when_empty, BODY, theme.muted)
        for rank in shown:
            card = column.row(_ROW_HEIGHT).inflate(0, -canvas.px(4))
            (title, about), left = shelf.entries[rank].words(), card.left + canvas.px(12)
            room = card.width - canvas.px(24)
            is_cut = canvas.text_width(about, SMALL) > room
            self._card(canvas, card, Choose(number, rank), about if is_cut else None)
            canvas.text(title, (left, card.centery - canvas.px(9)), bold=True, width=room)
            canvas.text(about, (left, card.centery + canvas.px(10)), SMALL, theme.muted, width=room)

    def _card(self, canvas: Canvas, card: Rect, choice: Choose, tip: str | None) -> None:
        theme, hovered = canvas.theme, canvas.region(card, choice, tip)
        is_chosen = choice == Choose(self._focus, self._shelves[self._focus].chosen)
        edge = theme.accent if is_chosen else mix(theme.panel, theme.accent, 0.5 * hovered)
        canvas.box(card, theme.panel, edge=edge)


def _masthead(canvas: Canvas, row: Rect) -> None:
    left = canvas.icon("agent-round", (row.left + canvas.px(20), row.centery), 40, YELLOW).right
    left += canvas.px(12)
    canvas.text("VMT Playback", (left, row.centery - canvas.px(10)), TITLE, bold=True)
    motto = "Rewind an economy, and see why each agent did what it did."
    canvas.text(motto, (left, row.centery + canvas.px(13)), BODY, canvas.theme.muted)
    button = Rect(0, 0, canvas.px(120), canvas.px(32))
    button.midright = row.midright
    canvas.box(button.inflate(2 * canvas.px(1), 2 * canvas.px(1)), canvas.theme.line, 7)
    text_button(canvas, button, "Open a file…", _OPEN, "Type its path  (Ctrl+O)")


def _across(canvas: Canvas, rect: Rect, count: int) -> list[Rect]:
    pitch = (rect.width + canvas.px(_GAP)) / count
    size = pitch - canvas.px(_GAP), rect.height
    return [Rect((rect.left + round(rank * pitch), rect.top), size) for rank in range(count)]


def _move(shelf: _Shelf, entries: int) -> None:
    shelf.chosen = max(min(shelf.chosen + entries, len(shelf.entries) - 1), 0)


@lru_cache(maxsize=16)
def _cover(path: Path, room: tuple[int, int]) -> pygame.Surface:
    image = pygame.image.load(path)
    size = image.get_rect().fit(Rect(0, 0, max(room[0], 1), max(room[1], 1))).size
    whole = new_surface(image.get_size())
    whole.blit(image, (0, 0))
    return pygame.transform.smoothscale(whole, size)

"""The start screen: recent recordings, and scenarios to record and watch."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Protocol

import pygame
from pygame import Rect

from vmt_assets.palette import YELLOW, mix
from vmt_assets.themes import Theme
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.run.files import recent_runs
from vmt_viewer.paint.canvas import BODY, SMALL, TITLE, Canvas
from vmt_viewer.paint.widgets import Column
from vmt_viewer.scenarios import ScenarioChoice, ScenarioSource
from vmt_viewer.state.commands import Choose, Command
from vmt_viewer.window.popups import Prompt
from vmt_viewer.window.screen import Shell

_ROW_HEIGHT = 48
_HEADINGS = ("Open a recent recording", "Record a scenario and watch it")
_EMPTY = ("None yet. Pick a scenario to make one.", "Start vmt-playback to record scenarios.")
_FOOT = "Click, or use the arrow keys and Enter. You can also drop a recording on this window."


class Launcher(Shell, Protocol):
    """What the start screen may ask of the window."""

    @property
    def theme(self) -> Theme: ...

    def open_file(self, path: Path) -> None: ...

    def record(self, name: str, seed: int) -> None: ...


@dataclass(frozen=True, slots=True)
class _Row:
    """`words` gives its title and its second line; only rows that come into view are asked."""

    words: Callable[[], tuple[str, str]]
    pick: Callable[[], None]


class StartScreen:
    def __init__(self, launcher: Launcher, source: ScenarioSource | None) -> None:
        self._launcher = launcher
        self._described: dict[Path, tuple[str, str]] = {}
        runs = [
            _Row(partial(self._words, p), partial(launcher.open_file, p)) for p in recent_runs()
        ]
        scenarios = [
            _Row(partial(_scenario_words, choice), partial(self._ask_seed, choice))
            for choice in (source.scenarios() if source else ())
        ]
        self._lists = runs, scenarios
        self._column = 0 if runs else 1
        self._rows, self._tops = [0, 0], [0, 0]
        self._width = 0

    def paint(self, surface: pygame.Surface, pointer: tuple[int, int] | None) -> Canvas:
        canvas = Canvas(surface, self._launcher.theme, pointer=pointer)
        theme, self._width = canvas.theme, canvas.rect.width
        canvas.fill(canvas.rect, theme.background)
        page = canvas.rect.inflate(-8 * canvas.unit, -4 * canvas.unit)
        column = Column(canvas, page)
        top = column.row(52)
        left = canvas.icon("agent-round", (top.left + canvas.px(20), top.centery), 40, YELLOW).right
        left += canvas.px(12)
        canvas.text("VMT Playback", (left, top.centery - canvas.px(10)), TITLE, bold=True)
        motto = "Rewind an economy, and see why each agent did what it did."
        canvas.text(motto, (left, top.centery + canvas.px(13)), BODY, theme.muted)
        lists = column.take(column.room - canvas.px(22))
        split = lists.width * 2 // 5
        self._list(canvas, Rect(lists.topleft, (split - canvas.px(20), lists.height)), 0)
        self._list(
            canvas, Rect(lists.left + split, lists.top, lists.width - split, lists.height), 1
        )
        canvas.text(_FOOT, column.row(30).midleft, SMALL, theme.muted, width=page.width)
        return canvas

    def key(self, name: str) -> None:
        if name in ("←", "→", "Tab") and self._lists[1 - self._column]:
            self._column = 1 - self._column
        elif name in ("↑", "↓"):
            self._move(1 if name == "↓" else -1)
        elif name in ("Enter", "Space") and self._lists[self._column]:
            self.do(Choose(self._column, self._rows[self._column]))

    def do(self, command: Command) -> None:
        if isinstance(command, Choose):
            self._column, self._rows[command.column] = command.column, command.row
            self._lists[command.column][command.row].pick()

    def mouse(self, event: pygame.event.Event, pointer: tuple[int, int]) -> None:
        if event.type == pygame.MOUSEWHEEL:
            self._column = int(pointer[0] > self._width * 2 // 5)
            self._move(-event.y)

    def tick(self, seconds: float) -> bool:
        return False

    def close(self) -> None:
        self._described.clear()

    def _move(self, rows: int) -> None:
        last = len(self._lists[self._column]) - 1
        self._rows[self._column] = max(min(self._rows[self._column] + rows, last), 0)

    def _list(self, canvas: Canvas, rect: Rect, number: int) -> None:
        theme, rows, column = canvas.theme, self._lists[number], Column(canvas, rect)
        fitting = max((rect.height - canvas.px(34)) // canvas.px(_ROW_HEIGHT), 1)
        current = self._rows[number]
        top = self._tops[number] = min(max(self._tops[number], current - fitting + 1), current)
        shown = range(top, min(top + fitting, len(rows)))
        more = f"{top + 1}–{shown.stop} of {len(rows):,}" if len(rows) > fitting else ""
        column.heading(_HEADINGS[number], more, theme.muted)
        column.row(5)
        if not rows:
            column.paragraph(_EMPTY[number], BODY, theme.muted)
        for rank in shown:
            card = column.row(_ROW_HEIGHT).inflate(0, -canvas.px(4))
            hovered = canvas.region(card, Choose(number, rank))
            edge = theme.accent if (number, rank) == (self._column, current) else None
            canvas.box(card, mix(theme.panel, theme.accent, 0.15 * hovered), edge=edge)
            (title, about), left = rows[rank].words(), card.left + canvas.px(12)
            room = card.width - canvas.px(24)
            canvas.text(title, (left, card.centery - canvas.px(9)), bold=True, width=room)
            canvas.text(about, (left, card.centery + canvas.px(10)), SMALL, theme.muted, width=room)

    def _words(self, path: Path) -> tuple[str, str]:
        if path not in self._described:
            self._described[path] = _run_words(path)
        return self._described[path]

    def _ask_seed(self, choice: ScenarioChoice) -> None:
        def accept(text: str) -> str | None:
            if text and not (text.isdecimal() and int(text) < 2**63):
                return "A seed is a whole number, such as 7."
            self._launcher.record(choice.name, int(text or choice.seed))
            return None

        self._launcher.ask(Prompt(f"Type a seed, or leave it empty for {choice.seed}", accept))


def _scenario_words(choice: ScenarioChoice) -> tuple[str, str]:
    return choice.title, choice.description


def _run_words(path: Path) -> tuple[str, str]:
    try:
        with PlaybackReader(path) as reader:
            title = reader.metadata.get("title") or reader.metadata.get("scenario_name")
            steps = f"{reader.last_step - reader.first_step:,} steps"
        when = datetime.fromtimestamp(path.stat().st_mtime)
    except (RecordingError, OSError):
        return path.stem, "It cannot be read. Open it to see why."
    return str(title or path.stem), f"{when:%d %b %H:%M}  ·  {steps}  ·  {path.stem}"

"""The menu of what agents can be coloured, sized and placed by."""

from typing import NamedTuple

from pygame import Rect

from vmt_view.box import Box
from vmt_view.screen import BODY, SMALL
from vmt_view.state.commands import Channel, SetEncoding
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.sprites import disc
from vmt_viewer.paint.widgets import Column
from vmt_viewer.window.player import Player
from vmt_viewer.window.popups import draw_menu_box

MENU_KEYS = ("↑", "↓", "←", "→", "Enter")
_MAX_ROWS = 12
_ROW_HEIGHT, _LIST_WIDTH = 27, 180


class _ChoiceList(NamedTuple):
    """The features that one channel can show. `names` begin with None, which reads as `default`."""

    channel: Channel
    title: str
    default: str
    names: list[str | None]
    chosen: str | None


class LooksMenu:
    """A menu of scrollable lists for colour, size and axes. Arrow keys act on the `active` one."""

    def __init__(self) -> None:
        self.active = 0
        self._first_rows = [0, 0, 0, 0]

    def press(self, key: str, player: Player) -> bool:
        """Handle one of `MENU_KEYS`. Return False if the menu should close."""
        lists = _choice_lists(player)
        if key in ("←", "→"):
            self.active = min(max(self.active + (1 if key == "→" else -1), 0), len(lists) - 1)
        elif key != "Enter":
            channel, _, _, names, chosen = lists[self.active]
            index = names.index(chosen) if chosen in names else 0
            index = (index + (1 if key == "↓" else -1)) % len(names)
            top = self._first_rows[self.active]
            self._first_rows[self.active] = min(max(top, index - _MAX_ROWS + 1), index)
            player.do(SetEncoding(channel, names[index]))
        return key != "Enter"

    def scroll(self, notches: int) -> None:
        self._first_rows = [top - notches for top in self._first_rows]

    def draw(self, canvas: Canvas, above: Box, player: Player) -> None:
        lists = _choice_lists(player)
        rows = min(max(len(each.names) for each in lists), _MAX_ROWS)
        height = canvas.px(_ROW_HEIGHT) * rows + canvas.px(68)
        rect = draw_menu_box(canvas, above, (canvas.px(len(lists) * _LIST_WIDTH + 24), height))
        for index, choices in enumerate(lists):
            left = rect.left + canvas.px(12 + index * _LIST_WIDTH)
            area = Rect(left, rect.top + canvas.px(4), canvas.px(_LIST_WIDTH - 6), 0)
            self._draw_list(Column(canvas, area), index, choices)
        at = rect.left + canvas.px(20), rect.bottom - canvas.px(16)
        canvas.text("Arrow keys choose. Enter closes.", at, SMALL, canvas.theme.muted)

    def _draw_list(self, column: Column, index: int, choices: _ChoiceList) -> None:
        canvas, theme, heading = column.canvas, column.canvas.theme, column.row(32)
        channel, title, default, names, chosen = choices
        top = self._first_rows[index] = max(min(self._first_rows[index], len(names) - _MAX_ROWS), 0)
        shown = names[top : top + _MAX_ROWS]
        color = theme.accent if index == self.active else theme.muted
        canvas.text(title, heading.move(canvas.unit, 0).midleft, SMALL, color, bold=True)
        if len(shown) < len(names):
            span = f"{top + 1}–{top + len(shown)} of {len(names)}"
            canvas.text(span, heading.midright, SMALL, theme.muted, anchor="midright")
        for name in shown:
            if canvas.region(row := column.row(_ROW_HEIGHT), SetEncoding(channel, name)):
                canvas.box(row, theme.raised)
            size = canvas.px(12)
            mark = disc(size, theme.accent) if name == chosen else disc(size, theme.muted, 1)
            left = canvas.stamp(mark, (row.left + canvas.px(14), row.centery)).right + canvas.unit
            canvas.text(name or default, (left, row.centery), BODY, width=row.right - left)


def _choice_lists(player: Player) -> list[_ChoiceList]:
    view, looks = player.view, player.runs.looks_for(player.view)
    features: list[str | None] = [None, *player.runs.looks.features]
    return [
        _ChoiceList(
            "color_by", "Colour by", "Automatic", [None, *looks.color_choices], looks.color_by
        ),
        _ChoiceList("size_by", "Size by", "Automatic", [None, *looks.size_choices], looks.size_by),
        _ChoiceList("x", "X axis", "None", features, view.x),
        _ChoiceList("y", "Y axis", "None", features, view.y),
    ]

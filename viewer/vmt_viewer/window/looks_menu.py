"""The menu of what agents can be coloured and sized by."""

from pygame import Rect

from vmt_view.box import Box
from vmt_view.looks import Looks
from vmt_view.screen import BODY, SMALL
from vmt_view.state.commands import SetEncoding
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.sprites import disc
from vmt_viewer.paint.widgets import Column
from vmt_viewer.window.player import Player
from vmt_viewer.window.popups import draw_menu_box

MENU_KEYS = ("↑", "↓", "←", "→", "Enter")
_TITLES = "Colour by", "Size by"
_MAX_ROWS = 12
_ROW_HEIGHT, _LIST_WIDTH = 27, 190


class LooksMenu:
    """A menu of two scrollable lists, for colour and size. Arrow keys act on the `active` one."""

    def __init__(self) -> None:
        self.active = 0
        self._first_rows = [0, 0]

    def press(self, key: str, player: Player) -> bool:
        """Handle one of `MENU_KEYS`. Return False if the menu should close."""
        looks = player.runs.looks_for(player.view)
        if key in ("←", "→"):
            self.active = int(key == "→")
        elif key != "Enter":
            names = _choices(looks)[self.active]
            index = names.index((looks.color_by, looks.size_by)[self.active])
            index = (index + (1 if key == "↓" else -1)) % len(names)
            top = self._first_rows[self.active]
            self._first_rows[self.active] = min(max(top, index - _MAX_ROWS + 1), index)
            player.do(_command_for(looks, self.active, names[index]))
        return key != "Enter"

    def scroll(self, notches: int) -> None:
        self._first_rows = [top - notches for top in self._first_rows]

    def draw(self, canvas: Canvas, above: Box, player: Player) -> None:
        theme, looks = canvas.theme, player.runs.looks_for(player.view)
        rows = min(len(_choices(looks)[0]), _MAX_ROWS)
        height = canvas.px(_ROW_HEIGHT) * rows + canvas.px(68)
        rect = draw_menu_box(canvas, above, (2 * canvas.px(_LIST_WIDTH + 12), height))
        for side, names in enumerate(_choices(looks)):
            left = rect.left + canvas.px(12 + side * _LIST_WIDTH)
            area = Rect(left, rect.top + canvas.px(4), canvas.px(_LIST_WIDTH - 6), 0)
            self._draw_list(Column(canvas, area), side, names, looks)
        at = rect.left + canvas.px(20), rect.bottom - canvas.px(16)
        canvas.text("Arrow keys choose. Enter closes.", at, SMALL, theme.muted)

    def _draw_list(self, column: Column, side: int, names: list[str | None], looks: Looks) -> None:
        """Draw the list of what to colour agents by (side 0) or to size them by (side 1)."""
        canvas, theme, heading = column.canvas, column.canvas.theme, column.row(32)
        top = self._first_rows[side] = max(min(self._first_rows[side], len(names) - _MAX_ROWS), 0)
        shown = names[top : top + _MAX_ROWS]
        color = theme.accent if side == self.active else theme.muted
        canvas.text(_TITLES[side], heading.move(canvas.unit, 0).midleft, SMALL, color, bold=True)
        if len(shown) < len(names):
            span = f"{top + 1}–{top + len(shown)} of {len(names)}"
            canvas.text(span, heading.midright, SMALL, theme.muted, anchor="midright")
        for name in shown:
            row, is_on = column.row(_ROW_HEIGHT), name == (looks.color_by, looks.size_by)[side]
            if canvas.region(row, _command_for(looks, side, name)):
                canvas.box(row, theme.raised)
            size = canvas.px(12)
            mark = disc(size, theme.accent) if is_on else disc(size, theme.muted, 1)
            left = canvas.stamp(mark, (row.left + canvas.px(14), row.centery)).right + canvas.unit
            canvas.text(name or "Automatic", (left, row.centery), BODY, width=row.right - left)


def _choices(looks: Looks) -> list[list[str | None]]:
    """Return the names to colour agents by, and those to size them by. None is automatic."""
    return [[None, *looks.color_choices], [None, *looks.size_choices]]


def _command_for(looks: Looks, side: int, name: str | None) -> SetEncoding:
    """Return the command that picks `name` in the colour list (side 0) or the size list."""
    return SetEncoding(looks.color_by, name) if side else SetEncoding(name, looks.size_by)

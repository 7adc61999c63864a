"""The menu of what agents can be coloured and sized by."""

from pygame import Rect

from vmt_view.looks import Looks
from vmt_view.screen import BODY, SMALL
from vmt_view.state.commands import Encode
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.sprites import disc
from vmt_viewer.paint.widgets import Column
from vmt_viewer.window.player import Player

MENU_KEYS = ("↑", "↓", "←", "→", "Enter")
_TITLES = "Colour by", "Size by"
_MOST_ROWS = 12
_ROW, _WIDTH = 27, 190


class LooksMenu:
    """Two lists. The arrow keys act on the one that is `active`, and a long one scrolls."""

    def __init__(self) -> None:
        self.active = 0
        self._tops = [0, 0]

    def press(self, key: str, player: Player) -> bool:
        """Act on one of `MENU_KEYS`. False once the menu is done with."""
        looks = player.runs.looks_for(player.view)
        if key in ("←", "→"):
            self.active = int(key == "→")
        elif key != "Enter":
            names = _choices(looks)[self.active]
            rank = names.index(_chosen(looks)[self.active]) + (1 if key == "↓" else -1)
            rank %= len(names)
            top = self._tops[self.active]
            self._tops[self.active] = min(max(top, rank - _MOST_ROWS + 1), rank)
            player.do(_choosing(looks, self.active, names[rank]))
        return key != "Enter"

    def scroll(self, notches: int) -> None:
        self._tops = [top - notches for top in self._tops]

    def draw(self, canvas: Canvas, above: Rect, player: Player) -> None:
        theme, looks = canvas.theme, player.runs.looks_for(player.view)
        rows = min(len(_choices(looks)[0]), _MOST_ROWS)
        rect = Rect(0, 0, 2 * canvas.px(_WIDTH + 12), canvas.px(_ROW) * rows + canvas.px(68))
        rect.bottomright = above.right - canvas.unit, above.top - canvas.unit
        canvas.box(rect, theme.panel, edge=theme.line)
        canvas.region(rect, None)
        for side, names in enumerate(_choices(looks)):
            left = rect.left + canvas.px(12 + side * _WIDTH)
            column = Column(canvas, Rect(left, rect.top + canvas.px(4), canvas.px(_WIDTH - 6), 0))
            self._list(column, side, names, looks)
        at = rect.left + canvas.px(20), rect.bottom - canvas.px(16)
        canvas.text("Arrow keys choose. Enter closes.", at, SMALL, theme.muted)

    def _list(self, column: Column, side: int, names: list[str | None], looks: Looks) -> None:
        canvas, theme, heading = column.canvas, column.canvas.theme, column.row(32)
        top = self._tops[side] = max(min(self._tops[side], len(names) - _MOST_ROWS), 0)
        shown = names[top : top + _MOST_ROWS]
        colour = theme.accent if side == self.active else theme.muted
        canvas.text(_TITLES[side], heading.move(canvas.unit, 0).midleft, SMALL, colour, bold=True)
        if len(shown) < len(names):
            span = f"{top + 1}–{top + len(shown)} of {len(names)}"
            canvas.text(span, heading.midright, SMALL, theme.muted, anchor="midright")
        for name in shown:
            row, is_on = column.row(_ROW), name == _chosen(looks)[side]
            if canvas.region(row, _choosing(looks, side, name)):
                canvas.box(row, theme.raised)
            mark = (
                disc(canvas.px(12), theme.accent) if is_on else disc(canvas.px(12), theme.muted, 1)
            )
            left = canvas.stamp(mark, (row.left + canvas.px(14), row.centery)).right + canvas.unit
            canvas.text(name or "Automatic", (left, row.centery), BODY, width=row.right - left)


def _choices(looks: Looks) -> list[list[str | None]]:
    return [[None, *looks.colour_choices], [None, *looks.size_choices]]


def _chosen(looks: Looks) -> list[str | None]:
    return [looks.color_by, looks.size_by]


def _choosing(looks: Looks, side: int, name: str | None) -> Encode:
    return Encode(looks.color_by, name) if side else Encode(name, looks.size_by)

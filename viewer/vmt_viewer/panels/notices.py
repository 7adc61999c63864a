"""What a run lacks, or the window leaves out: the start of it in a band, and all in a panel."""

import textwrap

from pygame import Rect

from vmt_assets.palette import mix
from vmt_view.state.commands import Show
from vmt_view.state.view import NOTICES
from vmt_viewer.paint.canvas import BODY, SMALL, Canvas
from vmt_viewer.paint.widgets import Column, pill, pill_rect, text_button
from vmt_viewer.world.comparison import Side

_MOST_LINES = 3
_BUTTON_WIDTH = 92
_LONGEST_PARAGRAPH = 1500


def band_height(canvas: Canvas, notices: list[str]) -> int:
    lines = _lines(canvas, notices)[:_MOST_LINES]
    return len(lines) * canvas.line_height(SMALL) + canvas.px(14) if lines else 0


def draw_band(canvas: Canvas, rect: Rect, notices: list[str]) -> None:
    theme, lines = canvas.theme, _lines(canvas, notices)
    canvas.fill(rect, mix(theme.panel, theme.warning, 0.12))
    canvas.fill(Rect(rect.topleft, (canvas.px(4), rect.height)), theme.warning)
    column = Column(canvas, rect.inflate(-4 * canvas.unit, -canvas.px(14)))
    for line in lines[:_MOST_LINES]:
        canvas.text(line, column.take(canvas.line_height(SMALL)).midleft, SMALL)
    if len(lines) > _MOST_LINES:
        button = Rect(0, 0, canvas.px(_BUTTON_WIDTH), canvas.px(26))
        button.midright = column.rect.midright
        words = f"Read all {len(notices)}" if notices[1:] else "Read on"
        text_button(canvas, button, words, Show(panel=NOTICES))


def draw_notices(column: Column, notices: list[str]) -> None:
    column.heading("What you cannot see here")
    for notice in notices or ["The recording is whole."]:
        column.row(9)
        for part in textwrap.wrap(notice, _LONGEST_PARAGRAPH):
            column.paragraph(part, BODY, most=len(part))


def draw_jumps(canvas: Canvas, area: Rect, sides: list[Side]) -> int:
    """Name any gap next to this frame, at the foot of `area`. Returns the height kept for that."""
    if not any(side.run.lacks.lost or side.run.lacks.skipped for side in sides):
        return 0
    names = [sides[0].run.prefix_of(side.run) for side in sides]
    jumps = [name + jump for name, jump in zip(names, map(_jump, sides), strict=True) if jump]
    if words := "   ".join(jumps):
        badge = pill_rect(canvas, words, (area.centerx, area.bottom - canvas.px(8)))
        pill(
            canvas,
            badge.clip(area.inflate(0, canvas.unit)),
            words,
            canvas.theme.warning,
            canvas.theme.panel,
        )
    return canvas.px(24)


def _jump(side: Side) -> str | None:
    index = side.view.clock.frame
    if gap := side.run.gap_before(index):
        return f"Not recorded just before this: {gap}"
    gap = side.run.gap_before(index + 1)
    return f"Not recorded just after this: {gap}" if gap else None


def _lines(canvas: Canvas, notices: list[str]) -> list[str]:
    """The first lines of the notices: more than the band holds, if there are more."""
    width, most = canvas.rect.width - canvas.px(_BUTTON_WIDTH) - 6 * canvas.unit, _MOST_LINES + 1
    return [line for notice in notices[:most] for line in canvas.lines(notice, width, SMALL, most)]

"""Drawing the "what if?" form."""

from pygame import Rect

from vmt_assets.palette import mix_colors
from vmt_view.screen import BODY, SMALL, TITLE
from vmt_view.state.commands import EditRow, Press
from vmt_view.state.question import STEP, FormRow, WhatIfForm
from vmt_viewer.paint.canvas import Canvas, rect_at
from vmt_viewer.paint.widgets import text_button
from vmt_viewer.window.popups import dialog

FORK = "fork"
"""The name of the action of the form's main button."""
_ROW_HEIGHT, _CONTROL_WIDTH, _NOW_WIDTH = 31, 200, 190
_HINT = "↑ ↓ choose a row. Type a value, or press ← →. Enter plays both futures."
_GIFT_HINT = "To make a gift, select an agent first."


def draw_question(canvas: Canvas, question: WhatIfForm) -> None:
    theme, rows = canvas.theme, question.rows
    column = dialog(canvas, 800, len(rows) * _ROW_HEIGHT + 153)
    title = column.row(38)
    canvas.text("What if…?", title.midleft, TITLE, bold=True)
    if question.takes_gifts and question.agent is None:
        canvas.text(_GIFT_HINT, title.midright, SMALL, theme.muted, anchor="midright")
    for row in rows:
        _draw_row(canvas, column.row(_ROW_HEIGHT), row, focused=row.key == question.focus)
        if row.key == STEP:
            _draw_headings(canvas, column.row(30), question.run_name)
    column.row(10)
    foot = column.row(52)
    go = rect_at((canvas.px(150), canvas.px(34)), midright=foot.midright)
    hovered = canvas.region(go, Press(FORK))
    canvas.box(go, mix_colors(theme.accent, theme.text, 0.2 if hovered else 0))
    canvas.text("Play both futures", go.center, BODY, theme.panel, bold=True, anchor="center")
    cancel = Rect(go.left - canvas.px(88), go.top, canvas.px(80), go.height)
    text_button(canvas, cancel, "Cancel", Press("deselect"))
    width = cancel.left - foot.left - canvas.unit
    lines = canvas.metrics.wrap(question.problem or _HINT, width, SMALL, 3)
    canvas.lines(lines, foot.midleft, SMALL, theme.warning if question.problem else theme.muted)


def _draw_headings(canvas: Canvas, rect: Rect, run_name: str) -> None:
    theme, y = canvas.theme, rect.bottom - canvas.px(11)
    canvas.fill(Rect(rect.left, rect.top + canvas.px(5), rect.width, 1), theme.line)
    at = rect.right - canvas.px(_CONTROL_WIDTH + 12), y
    room = at[0] - rect.left
    canvas.text(run_name, at, SMALL, theme.first, bold=True, anchor="midright", width=room)
    at = rect.right - canvas.px(_CONTROL_WIDTH) // 2, y
    canvas.text("From then on", at, SMALL, theme.accent, bold=True, anchor="center")


def _draw_row(canvas: Canvas, rect: Rect, row: FormRow, *, focused: bool) -> None:
    theme, card = canvas.theme, rect.inflate(2 * canvas.unit, 0)
    if canvas.region(card, EditRow(row.key)) or focused:
        canvas.box(card, mix_colors(theme.panel, theme.accent, 0.14) if focused else theme.raised)
    size = canvas.px(_CONTROL_WIDTH), rect.height - canvas.px(6)
    control = rect_at(size, midright=rect.midright)
    at, width = (control.left - canvas.px(12), rect.centery), canvas.px(_NOW_WIDTH)
    now = canvas.text(row.now, at, SMALL, theme.muted, anchor="midright", width=width)
    canvas.text(row.title, rect.midleft, bold=focused, width=now.left - rect.left - canvas.unit)
    if row.choices:
        _draw_choices(canvas, control, row)
    else:
        _draw_field(canvas, control, row, focused=focused)


def _draw_choices(canvas: Canvas, rect: Rect, row: FormRow) -> None:
    theme, half = canvas.theme, Rect(rect.topleft, (rect.width // 2 - canvas.px(2), rect.height))
    for index, choice in enumerate(row.choices):
        text_button(canvas, half, choice, EditRow(row.key, 1 if index else -1))
        if choice == row.text:
            canvas.box(half, theme.accent)
            canvas.text(choice, half, SMALL, theme.panel, bold=True, anchor="center")
        half.right = rect.right


def _draw_field(canvas: Canvas, rect: Rect, row: FormRow, *, focused: bool) -> None:
    theme, less = canvas.theme, Rect(rect.topleft, (canvas.px(32), rect.height))
    text_button(canvas, less, "", EditRow(row.key, -1))
    text_button(canvas, more := less.move(rect.width - less.width, 0), "", EditRow(row.key, 1))
    for button, icon in ((less, "icon-minus"), (more, "icon-plus")):
        canvas.icon(icon, button.center, 15, theme.text)
    field = rect.inflate(-2 * less.width - canvas.unit, 0)
    canvas.box(field, theme.background, edge=theme.accent if focused else theme.line)
    typed = canvas.text(row.text, field, bold=True, anchor="center")
    if focused:
        height = field.height - canvas.px(8)
        caret = Rect(typed.right + 1, field.top + canvas.px(4), canvas.px(2), height)
        canvas.fill(caret, theme.accent)

"""Drawing the "save" form: its rows, a preview, and its buttons."""

import math
from collections.abc import Callable
from pathlib import Path

import pygame
from pygame import Rect

from vmt_assets.palette import mix_colors
from vmt_view.screen import BODY, SMALL, TITLE
from vmt_view.state.commands import EditRow, Press, SetRow
from vmt_view.state.save_form import CLIP, DIAGRAM, LAYER_COLUMNS, PICTURE, SaveForm, SaveRow
from vmt_viewer.paint.canvas import Canvas, rect_at
from vmt_viewer.paint.widgets import (
    Column,
    draw_choice_buttons,
    draw_dialog,
    draw_main_button,
    draw_number_field,
    draw_text_button,
    draw_tick_box,
)

SAVE = "save"
"""The name of the action of the form's main button."""
_WIDTH, _ROWS_WIDTH, _TITLE_WIDTH, _NUMBER_WIDTH = 880, 470, 100, 180
_ROW_HEIGHT, _LAYER_HEIGHT, _HEADING_HEIGHT = 38, 25, 29
_TITLE_HEIGHT, _FOOT_HEIGHT, _MARGINS_HEIGHT = 40, 56, 26
_MIN_BODY_HEIGHT = 7 * _ROW_HEIGHT + 30
_ABOUT = {
    PICTURE: "The whole picture, without the controls.",
    DIAGRAM: "These layers, redrawn for print.",
    CLIP: "A video for slides. This is its last picture.",
}
_HINTS = {
    "choices": "← → choose.",
    "number": "Type a number, or press ← →.",
    "text": "Type a caption, or press → to add to this one.",
    "tick": "Space ticks a layer.",
}

Preview = Callable[[tuple[int, int]], pygame.Surface]
"""Returns a picture of what the form would save, no larger than the given size."""


def draw_save_form(canvas: Canvas, form: SaveForm, preview: Preview) -> None:
    # The height is the same for every kind, so that the first row stays under the pointer.
    layers_height = math.ceil(len(form.offer.layers) / LAYER_COLUMNS) * _LAYER_HEIGHT
    body_height = max(3 * _ROW_HEIGHT + _HEADING_HEIGHT + layers_height, _MIN_BODY_HEIGHT)
    height = _TITLE_HEIGHT + body_height + _FOOT_HEIGHT + _MARGINS_HEIGHT
    canvas = canvas.shrunk_to_fit(_WIDTH + 20, height + 20)
    page = draw_dialog(canvas, _WIDTH, height)
    canvas.text("Save", page.row(_TITLE_HEIGHT).midleft, TITLE, bold=True)
    body = page.row(body_height)
    rows = Column(canvas, Rect(body.topleft, (canvas.px(_ROWS_WIDTH), body.height)))
    _draw_rows(rows, form)
    left = rows.rect.right + 3 * canvas.unit
    if form.obstacle:
        rows.row(10)
        rows.paragraph(form.obstacle)
    else:
        side = Rect(left, body.top, body.right - left, body.height)
        _draw_preview(Column(canvas, side), form, preview)
    _draw_foot(canvas, page.row(_FOOT_HEIGHT), form)


def _draw_rows(column: Column, form: SaveForm) -> None:
    canvas, rows = column.canvas, form.rows
    for row in (each for each in rows if each.control != "tick"):
        _draw_row(canvas, column.row(_ROW_HEIGHT), row, form)
    if layers := [row for row in rows if row.control == "tick"]:
        column.heading("Layers")
        width, count = column.rect.width // LAYER_COLUMNS, math.ceil(len(layers) / LAYER_COLUMNS)
        for index, row in enumerate(layers):
            (across, down), height = divmod(index, count), canvas.px(_LAYER_HEIGHT)
            rect = Rect(column.rect.left + across * width, column.y + down * height, width, height)
            _draw_layer(canvas, rect, row, focused=row.key == form.focus)


def _draw_card(canvas: Canvas, rect: Rect, command: EditRow | SetRow, *, focused: bool) -> None:
    """Make a row clickable, and shade it if it has the focus or the pointer."""
    theme = canvas.theme
    if canvas.region(rect, command) or focused:
        canvas.box(rect, mix_colors(theme.panel, theme.accent, 0.14 if focused else 0.05))


def _draw_row(canvas: Canvas, rect: Rect, row: SaveRow, form: SaveForm) -> None:
    focused, indent = row.key == form.focus, canvas.px(_TITLE_WIDTH)
    _draw_card(canvas, rect.inflate(2 * canvas.unit, 0), EditRow(row.key), focused=focused)
    canvas.text(row.title, rect.midleft, bold=focused, width=indent - canvas.unit)
    control = rect_at((rect.width - indent, rect.height - canvas.px(10)), midright=rect.midright)
    if row.control == "choices":
        commands = {choice: SetRow(row.key, choice) for choice in row.choices}
        draw_choice_buttons(canvas, control, commands, row.text)
    elif row.control == "number":
        control.width = canvas.px(_NUMBER_WIDTH)
        draw_number_field(canvas, control, row.key, row.text, focused=focused)
        canvas.text(
            row.note, (control.right + canvas.unit, rect.centery), SMALL, canvas.theme.muted
        )
    else:
        _draw_text_field(canvas, control, row, focused=focused, selected=form.is_selected)


def _draw_text_field(
    canvas: Canvas, rect: Rect, row: SaveRow, *, focused: bool, selected: bool
) -> None:
    """Draw a line of text with a button that clears it. While it is typed, its end is in view."""
    theme, clear = canvas.theme, rect_at((canvas.px(52), rect.height), topright=rect.topright)
    draw_text_button(canvas, clear, "Clear", SetRow(row.key, ""))
    field = Rect(rect.topleft, (rect.width - clear.width - canvas.px(4), rect.height))
    canvas.box(field, theme.background, edge=theme.accent if focused else theme.line)
    inside, text = field.inflate(-2 * canvas.unit, -canvas.unit), row.text
    if focused and selected and text:
        width = min(canvas.text_width(text), inside.width)
        canvas.stripe(inside, inside.left, width, mix_colors(theme.background, theme.accent, 0.35))
    elif focused:
        while canvas.text_width(text) > inside.width:
            text = text[1:]
        canvas.stripe(inside, inside.left + canvas.text_width(text) + 1, canvas.px(2), theme.accent)
    if text or not focused:
        canvas.text(text or "None", inside, BODY, theme.text if text else theme.muted)


def _draw_layer(canvas: Canvas, rect: Rect, row: SaveRow, *, focused: bool) -> None:
    _draw_card(canvas, rect.move(-canvas.unit, 0), SetRow(row.key, ""), focused=focused)
    left = draw_tick_box(canvas, rect.midleft, is_ticked=row.is_ticked).right + canvas.unit
    canvas.text(row.title, (left, rect.centery), SMALL, width=rect.right - left - canvas.unit)


def _draw_preview(column: Column, form: SaveForm, preview: Preview) -> None:
    canvas, width = column.canvas, column.rect.width
    column.row(5)
    image = preview((width - 2, canvas.px(_MIN_BODY_HEIGHT - 80)))
    frame = column.take(image.get_height() + 2)
    canvas.fill(
        rect_at((image.get_width() + 2, frame.height), center=frame.center), canvas.theme.muted
    )
    canvas.stamp(image, frame.center)
    column.row(8)
    column.paragraph(_ABOUT[form.kind], SMALL, canvas.theme.muted, max_lines=1)
    column.paragraph(f"It is saved in {Path.cwd()}", SMALL, canvas.theme.muted, max_lines=2)


def _draw_foot(canvas: Canvas, rect: Rect, form: SaveForm) -> None:
    """Draw the buttons, beside the form's problem or else the keys for the focused row."""
    theme = canvas.theme
    save = rect_at((canvas.px(120), canvas.px(34)), midright=rect.midright)
    if not form.obstacle:
        draw_main_button(canvas, save, f"Save {form.file_format.upper()}", Press(SAVE))
    cancel = Rect(save.left - canvas.px(88), save.top, canvas.px(80), save.height)
    draw_text_button(canvas, cancel, "Cancel", Press("deselect"))
    problem = None if form.obstacle else form.problem
    hint = f"{_HINTS[form.focused_row.control]} ↑ ↓ go to another row. Enter saves. Esc cancels."
    lines = canvas.metrics.wrap(problem or hint, cancel.left - rect.left - canvas.unit, SMALL, 3)
    canvas.lines(lines, rect.midleft, SMALL, theme.warning if problem else theme.muted)

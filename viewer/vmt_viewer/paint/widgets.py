"""Buttons, badges, message boxes, tooltips, and a column layout."""

from collections.abc import Mapping

from pygame import Rect

from vmt_assets.palette import mix_colors
from vmt_view.box import Point
from vmt_view.screen import BODY, SMALL
from vmt_view.state.actions import ACTIONS
from vmt_view.state.commands import Command, EditRow, Press
from vmt_view.text import wrap
from vmt_view.world.shapes import Anchor
from vmt_viewer.paint.canvas import Canvas, rect_at


def draw_icon_button(
    canvas: Canvas, rect: Rect, icon: str, action: str, *, on: bool = False
) -> None:
    """Draw an icon that performs the named action when clicked, highlighted if `on`."""
    theme = canvas.theme
    hovered = canvas.region(rect, Press(action), ACTIONS[action].tip)
    if hovered or on:
        canvas.box(rect, mix_colors(theme.panel, theme.accent, 0.22) if on else theme.raised)
    canvas.icon(f"icon-{icon}", rect.center, 19, theme.accent if on else theme.text)


def draw_action_button(canvas: Canvas, rect: Rect, text: str, action: str) -> None:
    """Draw a text button that performs the named action, with its key in the tooltip."""
    draw_text_button(canvas, rect, text, Press(action), ACTIONS[action].tip)


def draw_text_button(
    canvas: Canvas, rect: Rect, text: str, command: Command, tip: str | None = None
) -> None:
    theme = canvas.theme
    hovered = canvas.region(rect, command, tip)
    canvas.box(rect, mix_colors(theme.raised, theme.accent, 0.25) if hovered else theme.raised)
    canvas.text(text, rect, SMALL, bold=True, anchor="center")


def draw_main_button(canvas: Canvas, rect: Rect, text: str, command: Command) -> None:
    """Draw the button that submits a form."""
    theme, hovered = canvas.theme, canvas.region(rect, command)
    canvas.box(rect, mix_colors(theme.accent, theme.text, 0.2 if hovered else 0))
    canvas.text(text, rect, BODY, theme.panel, bold=True, anchor="center")


def draw_choice_buttons(
    canvas: Canvas, rect: Rect, commands: Mapping[str, Command], chosen: str
) -> None:
    """Fill `rect` with a button for each text in `commands`, and highlight the `chosen` one."""
    theme, gap = canvas.theme, canvas.px(4)
    pitch = (rect.width + gap) / len(commands)
    for index, (text, command) in enumerate(commands.items()):
        button = Rect(rect.left + round(index * pitch), rect.top, round(pitch) - gap, rect.height)
        if text == chosen:
            canvas.region(button, command)
            canvas.box(button, theme.accent)
            canvas.text(text, button, SMALL, theme.panel, bold=True, anchor="center")
        else:
            draw_text_button(canvas, button, text, command)


def draw_number_field(canvas: Canvas, rect: Rect, key: str, text: str, *, focused: bool) -> None:
    """Draw the text field of the form's row `key`, between its minus and plus buttons."""
    theme, less = canvas.theme, Rect(rect.topleft, (canvas.px(32), rect.height))
    draw_text_button(canvas, less, "", EditRow(key, -1))
    draw_text_button(canvas, more := less.move(rect.width - less.width, 0), "", EditRow(key, 1))
    for button, icon in ((less, "icon-minus"), (more, "icon-plus")):
        canvas.icon(icon, button.center, 15, theme.text)
    field = rect.inflate(-2 * less.width - canvas.unit, 0)
    canvas.box(field, theme.background, edge=theme.accent if focused else theme.line)
    typed = canvas.text(text, field, bold=True, anchor="center")
    if focused:
        height = field.height - canvas.px(8)
        caret = Rect(typed.right + 1, field.top + canvas.px(4), canvas.px(2), height)
        canvas.fill(caret, theme.accent)


def draw_tick_box(canvas: Canvas, midleft: Point, *, is_ticked: bool) -> Rect:
    """Draw a check box, and return its rectangle."""
    theme, rect = canvas.theme, rect_at((canvas.px(16), canvas.px(16)), midleft=midleft)
    if is_ticked:
        canvas.box(rect, theme.accent, 3)
        canvas.icon("icon-tick", rect.center, 14, theme.panel)
    else:
        canvas.box(rect, theme.panel, 3, edge=theme.muted)
    return rect


def pill_rect(canvas: Canvas, text: str, at: Point, anchor: Anchor = "center") -> Rect:
    """Return the rectangle of a rounded badge that fits `text`, with its `anchor` at `at`."""
    width, height = canvas.text_width(text, SMALL, bold=True) + canvas.px(12), canvas.px(19)
    return rect_at((max(width, height), height), **{anchor: at})


def draw_pill(canvas: Canvas, rect: Rect, text: str, color: str, fill: str) -> None:
    """Draw text in a badge with rounded ends."""
    canvas.box(rect, fill, 10)
    canvas.text(text, rect, SMALL, color, bold=True, anchor="center")


def draw_task_badge(canvas: Canvas, text: str, midleft: Point, cancel: Command) -> None:
    """Draw a badge with the progress of a background task. A click on it cancels the task."""
    rect = pill_rect(canvas, text, midleft, "midleft").inflate(canvas.unit, canvas.unit)
    canvas.region(rect, cancel, "Click to cancel")
    draw_pill(canvas, rect, text, canvas.theme.panel, canvas.theme.accent)


def message_box(canvas: Canvas, text: str, area: Rect, edge: str, *, bottom: bool = False) -> Rect:
    """Draw a message in a box outlined in the colour `edge`, at the top or bottom of `area`."""
    pad, height = canvas.px(12), canvas.line_height(BODY)
    lines = canvas.metrics.wrap(text, min(area.width - 4 * pad, canvas.px(680)), BODY, 5)
    width = max((canvas.text_width(line) for line in lines), default=0)
    size = width + 2 * pad, len(lines) * height + pad
    top = area.bottom - pad - size[1] if bottom else area.top + pad
    rect = rect_at(size, midtop=(area.centerx, top))
    canvas.box(rect, canvas.theme.raised, edge=edge)
    canvas.lines(lines, (rect.left + pad, rect.top + rect.height / 2), BODY, canvas.theme.text)
    return rect


def draw_tooltip(canvas: Canvas, text: str, pointer: tuple[int, int]) -> None:
    unit, theme, (x, y) = canvas.unit, canvas.theme, pointer
    lines = canvas.metrics.wrap(text, min(canvas.px(420), canvas.rect.width - 4 * unit), SMALL, 3)
    width = max((canvas.text_width(line, SMALL) for line in lines), default=0)
    size = width + 2 * unit, len(lines) * canvas.line_height(SMALL) + unit
    rect = rect_at(size, midbottom=(x, y - canvas.px(20)))
    if rect.top < 0:
        rect.top = y + canvas.px(24)
    rect.clamp_ip(canvas.rect.inflate(-unit, -unit))
    canvas.box(rect, theme.text)
    canvas.lines(lines, (rect.left + unit, rect.top + rect.height / 2), SMALL, theme.background)


class Column:
    """A layout that hands out rows of `rect` from the top down. The next row starts at `y`."""

    def __init__(self, canvas: Canvas, rect: Rect) -> None:
        self.canvas, self.rect, self.y = canvas, rect, rect.top

    @property
    def room(self) -> int:
        """The height in pixels that is still free."""
        return self.rect.bottom - self.y

    def take(self, pixels: int) -> Rect:
        """Return the next row, which is this many pixels high."""
        self.y += pixels
        return Rect(self.rect.left, self.y - pixels, self.rect.width, pixels)

    def row(self, height: float) -> Rect:
        """Return the next row, whose `height` is multiplied by the canvas's scale."""
        return self.take(self.canvas.px(height))

    def paragraph(
        self,
        text: str,
        size: int = BODY,
        color: str | None = None,
        *,
        bold: bool = False,
        max_lines: int = 8,
    ) -> None:
        """Draw wrapped text in the next rows."""
        canvas = self.canvas
        for line in wrap(text, canvas.face(size, bold=bold), self.rect.width, max_lines):
            canvas.text(line, self.take(canvas.line_height(size)).midleft, size, color, bold=bold)

    def footnote(self, text: str) -> None:
        """Draw a paragraph of small, muted text."""
        self.paragraph(text, SMALL, self.canvas.theme.muted)

    def heading(
        self, text: str, value: str = "", color: str | None = None, title_color: str | None = None
    ) -> None:
        """Draw a section's title, with a `value` at its right. A coloured title gets more room."""
        self.row(7)
        canvas, row = self.canvas, self.row(22)
        if value:
            row = canvas.text_at_right(
                value, row, BODY, color, row.width * (3 if title_color else 4) // 5
            )
        canvas.text(text, row, SMALL, title_color or canvas.theme.muted, bold=True)

    def button(self, text: str, command: Command) -> None:
        """Draw a button in the next row, as wide as the column."""
        self.row(6)
        draw_text_button(self.canvas, self.row(28), text, command)


def draw_dialog(canvas: Canvas, width: int, height: int) -> Column:
    """Draw a box over the dimmed picture, and return its column. A click outside acts as Esc."""
    canvas.tint(canvas.rect, canvas.theme.background, 170)
    canvas.region(canvas.rect, Press("deselect"))
    size = min(canvas.px(width), canvas.rect.width - canvas.unit), canvas.px(height)
    rect = rect_at(size, center=canvas.rect.center)
    canvas.box(rect, canvas.theme.panel, 10, edge=canvas.theme.line)
    canvas.region(rect, None)
    return Column(canvas, rect.inflate(-5 * canvas.unit, -3 * canvas.unit))

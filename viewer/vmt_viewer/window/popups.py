"""What the window draws over a picture: the help, menus, a prompt and the "what if?" form."""

from collections.abc import Callable
from dataclasses import dataclass

from pygame import Rect

from vmt_assets.palette import mix_colors
from vmt_view.box import Box
from vmt_view.screen import BODY, SMALL, TITLE
from vmt_view.state.actions import ACTIONS, GESTURES, GROUPS, LESSON_KEYS
from vmt_view.state.commands import EditRow, Press
from vmt_view.state.question import STEP, FormRow, WhatIfForm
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

FORK = "fork"
"""The name of the action of the form's main button."""
_FORM_ROW_HEIGHT, _CONTROL_WIDTH, _NOW_WIDTH = 31, 200, 190
_FORM_HINT = "↑ ↓ choose a row. Type a value, or press ← →. Then press Enter."
_GIFT_HINT = "To make a gift, select an agent first."
_MAX_PROBLEMS = 5
_MAX_PROMPT_CHARACTERS_SHOWN = 200
_HELP_COLUMNS = (
    ("Play", "Jump", "What if"),
    ("Look", "Mouse", "In a lesson"),
    ("Overlays", "Window"),
)


@dataclass(slots=True)
class Prompt:
    """A one-line text prompt. `accept` takes the answer, and returns an error message or None."""

    question: str
    accept: Callable[[str], str | None]
    text: str = ""
    problem: str | None = None
    max_length: int = 80
    hint: str = "Enter confirms. Esc cancels."
    context: str = ""
    """What the user needs to know in order to answer, which is shown above the question."""

    def type(self, text: str) -> None:
        """Append typed characters to the answer."""
        self.text, self.problem = (self.text + text)[: self.max_length], None

    def press(self, key: str) -> bool:
        """Handle a key. Return True if the prompt should close."""
        if key.endswith("Backspace"):
            self.text, self.problem = "" if key.startswith("Ctrl") else self.text[:-1], None
        elif key == "Enter":
            self.problem = self.accept(self.text.strip())
            return self.problem is None
        return key == "Esc"


def draw_prompt(canvas: Canvas, prompt: Prompt) -> None:
    theme = canvas.theme
    width = 440 if prompt.max_length <= 80 else 700
    room = min(canvas.px(width), canvas.rect.width) - 8 * canvas.unit
    context = canvas.metrics.wrap(prompt.context, room, BODY, 8) if prompt.context else []
    column = draw_dialog(canvas, width, 140 + 22 * len(context))
    for line in context:
        canvas.text(line, column.row(22))
    canvas.text(prompt.question, column.row(26), bold=True)
    column.row(6)
    field = column.row(36)
    canvas.box(field, theme.background, edge=theme.accent)
    text = prompt.text[-_MAX_PROMPT_CHARACTERS_SHOWN:]
    while text and canvas.text_width(text) > field.width - 3 * canvas.unit:
        text = text[1:]
    typed = canvas.text(text, (field.left + canvas.unit, field.centery))
    caret = typed.right if text else typed.left
    canvas.stripe(typed, caret + 1, canvas.px(2), theme.accent)
    column.row(8)
    hint = prompt.problem or prompt.hint
    column.paragraph(hint, SMALL, theme.warning if prompt.problem else theme.muted)


def draw_problems(canvas: Canvas, problems: str) -> None:
    """Draw a lesson file's errors in a band along the top, one to a line."""
    canvas, theme, all_lines = canvas.shrunk_to_fit(900, 680), canvas.theme, problems.splitlines()
    shown, width = all_lines[:_MAX_PROBLEMS], canvas.rect.width - 4 * canvas.unit
    more = f"And {len(all_lines) - len(shown)} more. " if len(all_lines) > len(shown) else ""
    lines = [line for problem in shown for line in canvas.metrics.wrap(problem, width, BODY, 3)]
    rect = Rect(0, 0, canvas.rect.width, (len(lines) + 2) * canvas.line_height(BODY))
    canvas.fill(rect, mix_colors(theme.panel, theme.warning, 0.15))
    canvas.fill(Rect(rect.bottomleft, (rect.width, canvas.px(3))), theme.warning)
    column = Column(canvas, rect.inflate(-4 * canvas.unit, -canvas.line_height(BODY)))
    for line in lines:
        column.paragraph(line, max_lines=1)
    last_line = f"{more}Until that is mended, this is the lesson as it was."
    column.paragraph(last_line, bold=True, max_lines=1)


def draw_header_hint(canvas: Canvas, header: Box, *hints: str) -> None:
    """Draw as many of the hints as fit in the widest space that the header's text leaves free."""
    taken = sorted(
        (at.left, at.right) for _, at in canvas.labels if header.contains_point(at.center)
    )
    edges = [header.left, *(x for span in taken for x in span), header.right]
    left, right = max(zip(edges[::2], edges[1::2], strict=True), key=lambda gap: gap[1] - gap[0])
    for count in range(len(hints), 0, -1):
        text = "  ·  ".join(hints[:count])
        if canvas.text_width(text) <= right - left - 5 * canvas.unit:
            at = right - 3 * canvas.unit, header.center[1]
            canvas.text(text, at, BODY, canvas.theme.accent, anchor="midright")
            return


def draw_help(canvas: Canvas) -> None:
    theme = canvas.theme
    sections = {"Mouse": GESTURES, "In a lesson": LESSON_KEYS} | {
        title: tuple(("  ".join(action.keys), action.title) for action in actions)
        for title, actions in GROUPS.items()
    }
    page = draw_dialog(canvas, 930, 670)
    title = page.row(30)
    canvas.text("Keys and mouse", title.midleft, TITLE, bold=True)
    canvas.text("Esc closes", title.midright, SMALL, theme.muted, anchor="midright")
    width = page.rect.width // 3
    for index, headings in enumerate(_HELP_COLUMNS):
        column = Column(canvas, Rect(page.rect.left + index * width, page.y, width, page.room))
        for heading in headings:
            column.heading(heading)
            for keys, meaning in sections[heading]:
                row, indent = column.row(20), canvas.px(88)
                canvas.text(keys, row.midleft, SMALL, theme.accent, bold=True)
                canvas.text(meaning, (row.left + indent, row.centery), SMALL, width=width - indent)


def draw_overlay_menu(canvas: Canvas, above: Box, overlays: frozenset[str]) -> None:
    theme, actions = canvas.theme, GROUPS["Overlays"]
    size = canvas.px(270), canvas.px(30) * len(actions) + 2 * canvas.unit
    rect = draw_menu_box(canvas, above, size)
    column = Column(canvas, rect.inflate(-2 * canvas.unit, -2 * canvas.unit))
    for action in actions:
        row = column.row(30)
        if canvas.region(row, Press(action.name)):
            canvas.box(row, theme.raised)
        is_on = overlays & ({"visits", "trade-map"} if action is ACTIONS["heat"] else {action.name})
        tick = draw_tick_box(canvas, (row.left + canvas.unit, row.centery), is_ticked=bool(is_on))
        canvas.text(action.title, (tick.right + canvas.unit, row.centery), BODY)
        at = row.right - canvas.unit, row.centery
        canvas.text(action.keys[0], at, SMALL, theme.muted, anchor="midright")


def draw_menu_box(canvas: Canvas, above: Box, size: tuple[int, int]) -> Rect:
    """Draw an empty menu just above the right end of the box `above`. Return its rectangle."""
    rect = rect_at(size, bottomright=(above.right - canvas.unit, above.top - canvas.unit))
    canvas.box(rect, canvas.theme.panel, edge=canvas.theme.line)
    canvas.region(rect, None)
    return rect


def draw_what_if_form(canvas: Canvas, question: WhatIfForm) -> None:
    theme, rows = canvas.theme, question.visible_rows
    column = draw_dialog(canvas, 800, len(rows) * _FORM_ROW_HEIGHT + 153)
    title = column.row(38)
    canvas.text("What if…?", title.midleft, TITLE, bold=True)
    hint = _GIFT_HINT if question.takes_gifts and question.agent is None else question.scroll_hint
    canvas.text(hint or "", title.midright, SMALL, theme.muted, anchor="midright")
    for row in rows:
        _draw_form_row(canvas, column.row(_FORM_ROW_HEIGHT), row, focused=row.key == question.focus)
        if row.key == STEP:
            _draw_form_headings(canvas, column.row(30), question.run_name)
    column.row(10)
    foot = column.row(52)
    go = rect_at((canvas.px(150), canvas.px(34)), midright=foot.midright)
    words = "Ask the class" if question.in_lesson else "Play both futures"
    draw_main_button(canvas, go, words, Press(FORK))
    cancel = Rect(go.left - canvas.px(88), go.top, canvas.px(80), go.height)
    draw_text_button(canvas, cancel, "Cancel", Press("deselect"))
    width = cancel.left - foot.left - canvas.unit
    warning = f" That runs “{question.code.command}” again." if question.code else ""
    lines = canvas.metrics.wrap(question.problem or _FORM_HINT + warning, width, SMALL, 3)
    canvas.lines(lines, foot.midleft, SMALL, theme.warning if question.problem else theme.muted)


def _draw_form_headings(canvas: Canvas, rect: Rect, run_name: str) -> None:
    theme, y = canvas.theme, rect.bottom - canvas.px(11)
    canvas.fill(Rect(rect.left, rect.top + canvas.px(5), rect.width, 1), theme.line)
    at = rect.right - canvas.px(_CONTROL_WIDTH + 12), y
    room = at[0] - rect.left
    canvas.text(run_name, at, SMALL, theme.first, bold=True, anchor="midright", width=room)
    at = rect.right - canvas.px(_CONTROL_WIDTH) // 2, y
    canvas.text("From then on", at, SMALL, theme.accent, bold=True, anchor="center")


def _draw_form_row(canvas: Canvas, rect: Rect, row: FormRow, *, focused: bool) -> None:
    theme, card = canvas.theme, rect.inflate(2 * canvas.unit, 0)
    if canvas.region(card, EditRow(row.key)) or focused:
        canvas.box(card, mix_colors(theme.panel, theme.accent, 0.14) if focused else theme.raised)
    size = canvas.px(_CONTROL_WIDTH), rect.height - canvas.px(6)
    control = rect_at(size, midright=rect.midright)
    at, width = (control.left - canvas.px(12), rect.centery), canvas.px(_NOW_WIDTH)
    now = canvas.text(row.now, at, SMALL, theme.muted, anchor="midright", width=width)
    canvas.text(row.title, rect.midleft, bold=focused, width=now.left - rect.left - canvas.unit)
    if row.choices:
        commands = zip(row.choices, (EditRow(row.key, -1), EditRow(row.key, 1)), strict=True)
        draw_choice_buttons(canvas, control, dict(commands), row.text)
    else:
        draw_number_field(canvas, control, row.key, row.text, focused=focused)

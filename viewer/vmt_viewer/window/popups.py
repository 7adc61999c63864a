"""What the window draws over a picture: the help, the overlay menu, and a text prompt."""

from collections.abc import Callable
from dataclasses import dataclass

from pygame import Rect

from vmt_assets.palette import mix_colors
from vmt_view.box import Box
from vmt_view.screen import BODY, SMALL, TITLE
from vmt_view.state.actions import ACTIONS, GESTURES, GROUPS, LESSON_KEYS
from vmt_view.state.commands import Press
from vmt_viewer.paint.canvas import Canvas, rect_at
from vmt_viewer.paint.widgets import Column

_MAX_PROBLEMS = 5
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

    def type(self, text: str) -> None:
        self.text, self.problem = (self.text + text)[: self.max_length], None

    def press(self, key: str) -> bool:
        """Handle a key. Return True if the prompt should close."""
        if key.endswith("Backspace"):
            self.text, self.problem = self.text[:-1], None
        elif key == "Enter":
            self.problem = self.accept(self.text.strip())
            return self.problem is None
        return key == "Esc"


def draw_prompt(canvas: Canvas, prompt: Prompt) -> None:
    theme = canvas.theme
    column = dialog(canvas, 440 if prompt.max_length <= 80 else 700, 140)
    canvas.text(prompt.question, column.row(26), bold=True)
    column.row(6)
    field = column.row(36)
    canvas.box(field, theme.background, edge=theme.accent)
    text = prompt.text
    while text and canvas.text_width(text) > field.width - 3 * canvas.unit:
        text = text[1:]
    typed = canvas.text(text, (field.left + canvas.unit, field.centery))
    caret = typed.right if text else typed.left
    canvas.stripe(typed, caret + 1, canvas.px(2), theme.accent)
    column.row(8)
    hint = prompt.problem or "Enter confirms. Esc cancels."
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


def draw_help(canvas: Canvas) -> None:
    theme = canvas.theme
    sections = {"Mouse": GESTURES, "In a lesson": LESSON_KEYS} | {
        title: tuple(("  ".join(action.keys), action.title) for action in actions)
        for title, actions in GROUPS.items()
    }
    page = dialog(canvas, 930, 670)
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
        tick = Rect(row.left + canvas.unit, row.centery - canvas.px(8), *(canvas.px(16),) * 2)
        if is_on:
            canvas.box(tick, theme.accent, 3)
            canvas.icon("icon-tick", tick.center, 14, theme.panel)
        else:
            canvas.box(tick, theme.panel, 3, edge=theme.muted)
        canvas.text(action.title, (tick.right + canvas.unit, row.centery), BODY)
        at = row.right - canvas.unit, row.centery
        canvas.text(action.keys[0], at, SMALL, theme.muted, anchor="midright")


def draw_menu_box(canvas: Canvas, above: Box, size: tuple[int, int]) -> Rect:
    """Draw an empty menu over the right end of `above`, and return its rectangle."""
    rect = rect_at(size, bottomright=(above.right - canvas.unit, above.top - canvas.unit))
    canvas.box(rect, canvas.theme.panel, edge=canvas.theme.line)
    canvas.region(rect, None)
    return rect


def dialog(canvas: Canvas, width: int, height: int) -> Column:
    """Draw a box over the dimmed picture, and return its column. A click outside acts as Esc."""
    canvas.tint(canvas.rect, canvas.theme.background, 170)
    canvas.region(canvas.rect, Press("deselect"))
    size = min(canvas.px(width), canvas.rect.width - canvas.unit), canvas.px(height)
    rect = rect_at(size, center=canvas.rect.center)
    canvas.box(rect, canvas.theme.panel, 10, edge=canvas.theme.line)
    canvas.region(rect, None)
    return Column(canvas, rect.inflate(-5 * canvas.unit, -3 * canvas.unit))

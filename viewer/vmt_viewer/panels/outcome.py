"""Drawing the summary bar above two compared runs, which says what a fork's change did."""

from pygame import Rect

from vmt_recorder.run import without_run_folders
from vmt_view.playback.run_set import RunSet
from vmt_view.screen import BODY, SMALL
from vmt_view.state.view import ViewState
from vmt_view.text import wrap_evenly
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.widgets import Column, draw_action_button

_OUTCOME_BUTTONS = {
    "what_if": "Try another",
    "repeat": "Is it chance?",
    "go_back": "Go back",
    "keep": "Keep the fork",
}
_BUTTON_SIZE = 104, 26


def draw_fork_outcome(canvas: Canvas, rect: Rect, runs: RunSet, view: ViewState) -> None:
    """Draw the bar that sums up how a "what if?" fork differs from its parent run."""
    comparison = runs.fork_comparison
    assert comparison is not None
    theme, inside = canvas.theme, rect.inflate(-4 * canvas.unit, 0)
    canvas.fill(rect, theme.panel)
    canvas.fill(Rect(rect.left, rect.bottom - 1, rect.width, 1), theme.line)
    canvas.stripe(rect, rect.left, canvas.px(4), theme.accent)
    if view.controls:
        inside.width = _draw_outcome_buttons(canvas, inside) - inside.left - 2 * canvas.unit
    sentence, notice = runs.fork_outcome(view)
    room = inside.height - (canvas.line_height(SMALL) if notice else 0)
    for size in (17, BODY, SMALL, 11):
        line_count = len(wrap_evenly(sentence, canvas.face(size, bold=True), inside.width))
        if (spare := room - line_count * canvas.line_height(size)) >= canvas.px(6):
            break
    column, color = Column(canvas, inside), theme.warning if comparison.problem else theme.muted
    column.y += max(spare, 0) // 2
    column.paragraph(sentence, size, bold=True, max_lines=line_count)
    column.paragraph(without_run_folders(notice, *runs), SMALL, color, max_lines=1)


def _draw_outcome_buttons(canvas: Canvas, area: Rect) -> int:
    """Draw the fork's four buttons at the right of `area`, and return their left edge."""
    (width, height), gap = map(canvas.px, _BUTTON_SIZE), canvas.px(4)
    left, top = area.right - 2 * width - gap, area.centery - height - gap // 2
    for index, (action, words) in enumerate(_OUTCOME_BUTTONS.items()):
        at = left + index % 2 * (width + gap), top + index // 2 * (height + gap)
        draw_action_button(canvas, Rect(at, (width, height)), words, action)
    return left

"""The band above a run and its fork: the outcome of the change, and buttons for what to do next."""

from pygame import Rect

from vmt_recorder.run import without_run_folders
from vmt_view.playback.run_set import RunSet
from vmt_view.screen import BODY, SMALL
from vmt_view.state.actions import ACTIONS
from vmt_view.state.commands import Press
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.widgets import Column, text_button

_BUTTONS = {
    "what_if": "Try another",
    "repeat": "Is it chance?",
    "go_back": "Go back",
    "keep": "Keep the fork",
}
_BUTTON_SIZE = 104, 26
_SINGLE_PAIR_NOTICE = "This is one pair of runs, so some of the difference may be chance."


def draw_outcome(canvas: Canvas, rect: Rect, runs: RunSet, *, controls: bool) -> None:
    comparison = runs.fork_comparison
    assert comparison is not None
    theme, inside = canvas.theme, rect.inflate(-4 * canvas.unit, 0)
    canvas.fill(rect, theme.panel)
    canvas.fill(Rect(rect.left, rect.bottom - 1, rect.width, 1), theme.line)
    canvas.fill(Rect(rect.topleft, (canvas.px(4), rect.height)), theme.accent)
    if controls:
        inside.width = _draw_buttons(canvas, inside) - inside.left - 2 * canvas.unit
    notice = comparison.problem or (
        f"{comparison.repeats.verdict} Charts over time shade their range."
        if comparison.repeats
        else _SINGLE_PAIR_NOTICE
    )
    if runs.growing:
        notice = "Still recording, so this is the outcome so far."
    room = inside.width, inside.height - canvas.line_height(SMALL) - canvas.px(6)
    block = canvas.block(runs.fork_summary, room, (17, BODY, SMALL, 11), bold=True)
    column = Column(canvas, inside)
    column.y += max(room[1] - block.height + canvas.px(6), 0) // 2
    column.paragraph(runs.fork_summary, block.size, bold=True, max_lines=len(block.lines))
    notice = without_run_folders(notice, *runs)
    column.paragraph(
        notice, SMALL, theme.warning if comparison.problem else theme.muted, max_lines=1
    )


def _draw_buttons(canvas: Canvas, area: Rect) -> int:
    """Draw two rows of two buttons at the right, and return their left edge."""
    (width, height), gap = map(canvas.px, _BUTTON_SIZE), canvas.px(4)
    left, top = area.right - 2 * width - gap, area.centery - height - gap // 2
    for index, (action, words) in enumerate(_BUTTONS.items()):
        at = left + index % 2 * (width + gap), top + index // 2 * (height + gap)
        text_button(canvas, Rect(at, (width, height)), words, Press(action), ACTIONS[action].tip)
    return left

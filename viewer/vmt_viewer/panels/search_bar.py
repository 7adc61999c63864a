"""The bar that shows the condition being searched for, and how much matches it."""

from pygame import Rect

from vmt_assets.palette import mix_colors
from vmt_view.playback.run_set import RunSet
from vmt_view.screen import BODY, SMALL
from vmt_view.state.commands import Press
from vmt_view.state.view import ViewState
from vmt_viewer.paint.canvas import Canvas, rect_at
from vmt_viewer.paint.widgets import draw_text_button

END_SEARCH = "end_search"
"""The name of the Clear button's action, which Esc performs once no agent is selected."""
_BUTTONS = (
    ("Clear", END_SEARCH, "End the search  (Esc)"),
    ("Next", "next_event", "Next match  (N)"),
    ("Previous", "previous_event", "Previous match  (Shift+N)"),
)


def draw_search_bar(canvas: Canvas, rect: Rect, runs: RunSet, view: ViewState) -> None:
    theme, area = canvas.theme, rect.inflate(-4 * canvas.unit, 0)
    canvas.fill(rect, mix_colors(theme.panel, theme.gain, 0.12))
    canvas.stripe(rect, rect.left, canvas.px(4), theme.gain)
    for text, action, tip in _BUTTONS if view.controls else ():
        button = rect_at((canvas.px(68), canvas.px(24)), midright=area.midright)
        draw_text_button(canvas, button, text, Press(action), tip)
        area.width -= button.width + canvas.px(4)
    status, is_warning = runs.search_status(view)
    canvas.region(area, Press("find"), status if is_warning else "Change the condition  (/)")
    width = max(area.width - canvas.text_width(status, SMALL) - 3 * canvas.unit, area.width // 3)
    left = canvas.text(view.where or "", area, BODY, bold=True, width=width).right + 2 * canvas.unit
    color = theme.warning if is_warning else theme.muted
    canvas.text(status, (left, area.centery), SMALL, color, width=area.right - left)

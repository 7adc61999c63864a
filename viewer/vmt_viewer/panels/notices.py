"""Notices on what a run omits: the first few in a band over the world, and all in a panel."""

import textwrap
from functools import partial

from pygame import Rect

from vmt_assets.palette import mix_colors
from vmt_lessons.fonts import font_notices
from vmt_view.picture_layout import BAND_BUTTON_WIDTH, MAX_BAND_LINES, notice_band_lines
from vmt_view.playback.run_set import RunSet
from vmt_view.screen import BODY, SMALL
from vmt_view.side_panel import diagram_tabs
from vmt_view.state.commands import Show
from vmt_view.state.view import NOTICES, ViewState
from vmt_viewer.paint.canvas import Canvas, rect_at
from vmt_viewer.paint.widgets import Column, draw_pill, draw_text_button, pill_rect

_MAX_PARAGRAPH_LENGTH = 1500


def all_notices(runs: RunSet, view: ViewState, *, include_model_limits: bool = True) -> list[str]:
    """Return warnings of what the recordings omit, and of text that the fonts cannot draw."""
    check_font = partial(font_notices, file=view.font)
    return runs.notices(check_font, include_model_limits=include_model_limits)


def all_tabs(runs: RunSet, view: ViewState) -> list[str]:
    """Return the names of the side panel's tabs: the diagrams, and then any notices."""
    tabs = diagram_tabs(runs, view)
    return [*tabs, NOTICES] if all_notices(runs, view) else tabs


def draw_notice_band(canvas: Canvas, rect: Rect, notices: list[str]) -> None:
    """Draw the first lines of the notices in a strip, with a button if there are more."""
    theme, lines = canvas.theme, notice_band_lines(notices, canvas.metrics)
    canvas.fill(rect, mix_colors(theme.panel, theme.warning, 0.12))
    canvas.stripe(rect, rect.left, canvas.px(4), theme.warning)
    column = Column(canvas, rect.inflate(-4 * canvas.unit, -canvas.px(14)))
    for line in lines[:MAX_BAND_LINES]:
        canvas.text(line, column.take(canvas.line_height(SMALL)).midleft, SMALL)
    if len(lines) > MAX_BAND_LINES:
        size = canvas.px(BAND_BUTTON_WIDTH), canvas.px(26)
        button = rect_at(size, midright=column.rect.midright)
        text = f"Read all {len(notices)}" if notices[1:] else "Read on"
        draw_text_button(canvas, button, text, Show(panel=NOTICES))


def draw_notices(column: Column, notices: list[str]) -> None:
    """Draw the side panel that lists in full what the recording or the window leaves out."""
    column.heading("What you cannot see here")
    for notice in notices or ["The recording is whole."]:
        column.row(9)
        for part in textwrap.wrap(notice, _MAX_PARAGRAPH_LENGTH):
            column.paragraph(part, BODY, max_lines=len(part))


def draw_gap_notice(canvas: Canvas, area: Rect, text: str) -> None:
    """Draw the notice of unrecorded steps next to this frame, if any, at the bottom of `area`."""
    if text:
        badge = pill_rect(canvas, text, (area.centerx, area.bottom - canvas.px(8)))
        badge = badge.clip(area.inflate(0, canvas.unit))
        draw_pill(canvas, badge, text, canvas.theme.warning, canvas.theme.panel)

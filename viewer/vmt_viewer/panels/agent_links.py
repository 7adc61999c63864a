"""The Agent tab's lists of linked agents, each of which a click selects."""

from collections.abc import Sequence

from pygame import Rect

from vmt_recorder.accounts import LinkList
from vmt_view.screen import BODY, SMALL
from vmt_view.state.commands import Show
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.widgets import Column

_NAME_GAP = 10


def draw_link_lists(column: Column, lists: Sequence[LinkList]) -> None:
    """Draw the title of each link with its agents: beside it if they fit, or else below it."""
    canvas, theme = column.canvas, column.canvas.theme
    if lists:
        column.heading("Links")
    for links in lists:
        row = column.row(22)
        color = theme.accent if links.changed else theme.text
        canvas.text(links.title, row, BODY, color)
        width = sum(_width(canvas, agent.short_name) for agent in links.agents)
        fits = width <= row.width - canvas.text_width(links.title, BODY)
        if links.same_as is not None:
            continue
        if not links.agents:
            canvas.text_at_right(links.text, row, BODY, color)
        elif fits and links.count == len(links.agents):
            left = row.right - width + canvas.px(_NAME_GAP)
            _draw_agents(canvas, Rect(left, row.top, width, row.height), links)
        else:
            _draw_agents(canvas, column.row(19), links)


def _draw_agents(canvas: Canvas, row: Rect, links: LinkList) -> None:
    """Draw as many of the linked agents as fit in `row`, and then the number of the others."""
    theme, shown = canvas.theme, len(links.agents)
    widths = [_width(canvas, agent.short_name) for agent in links.agents]

    def rest_text() -> str:
        return f"+{links.count - shown:,} more" if shown < links.count else ""

    while shown > 1 and sum(widths[:shown]) + canvas.text_width(rest_text(), SMALL) > row.width:
        shown -= 1
    for agent, width in zip(links.agents[:shown], widths, strict=False):
        area = Rect(row.topleft, (min(width, row.width), row.height))
        hovered = canvas.region(area, Show(selection=(agent.id,)), f"Select {agent.name}")
        color = theme.text if hovered else theme.accent
        canvas.text(agent.short_name, area, SMALL, color, bold=True)
        row = Rect(area.topright, (row.width - area.width, row.height))
    if rest_text() and row.width:
        canvas.text(rest_text(), row, SMALL, theme.muted)


def _width(canvas: Canvas, name: str) -> int:
    return canvas.text_width(name, SMALL, bold=True) + canvas.px(_NAME_GAP)

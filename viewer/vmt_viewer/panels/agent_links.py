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
        width = sum(_width(canvas, agent.name) for agent in links.agents)
        fits = width <= row.width - canvas.text_width(links.title, BODY)
        if not links.agents:
            canvas.text_at_right(links.text, row, BODY, color)
        elif fits and links.count == len(links.agents):
            left = row.right - width + canvas.px(_NAME_GAP)
            _draw_agents(canvas, Rect(left, row.top, width, row.height), links)
        else:
            _draw_agents(canvas, column.row(19), links)


def _draw_agents(canvas: Canvas, row: Rect, links: LinkList) -> None:
    """Draw as many of the linked agents as fit in `row`, and then the number of the others."""
    theme, rest = canvas.theme, row.copy()
    for index, agent in enumerate(links.agents):
        width, left_out = _width(canvas, agent.name), links.count - index
        more = f"+{left_out:,} more"
        if index and width + (_width(canvas, more) if left_out > 1 else 0) > rest.width:
            break
        area = Rect(rest.topleft, (min(width, rest.width), rest.height))
        hovered = canvas.region(area, Show(selection=(agent.id,)), "Select this agent")
        canvas.text(agent.name, area, SMALL, theme.text if hovered else theme.accent, bold=True)
        rest = Rect(area.topright, (rest.width - area.width, rest.height))
        left_out -= 1
    if left_out:
        canvas.text(f"+{left_out:,} more", rest, SMALL, theme.muted)


def _width(canvas: Canvas, name: str) -> int:
    return canvas.text_width(name, SMALL, bold=True) + canvas.px(_NAME_GAP)

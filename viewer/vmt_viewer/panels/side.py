"""The side panel's frame, and the choice of what fills it."""

from dataclasses import dataclass

from pygame import Rect

from vmt_recorder.model.records import OptionRecord
from vmt_viewer.data.viewed_run import Moment, ViewedRun
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.widgets import Column
from vmt_viewer.panels.chart import draw_price_chart, draw_utility_chart
from vmt_viewer.panels.economy import draw_economy
from vmt_viewer.panels.edgeworth import draw_edgeworth
from vmt_viewer.panels.indifference import draw_indifference
from vmt_viewer.panels.inspector import draw_inspector
from vmt_viewer.panels.notices import draw_notices
from vmt_viewer.state.commands import Press
from vmt_viewer.state.view import ViewState

_WIDTH = 350


@dataclass(frozen=True, slots=True)
class SidePanel:
    """A panel as drawn: how far it can scroll, and the option that the pointer is on."""

    rect: Rect
    overflow: int = 0
    pointed: OptionRecord | None = None


def panel_width(canvas: Canvas, view: ViewState) -> int:
    """Diagrams get more room than words, and most of all when they are shown to an audience."""
    if view.panel is None:
        return 0
    width, percent = _WIDTH, 0
    if view.panel in ("utility", "price"):
        width, percent = 560, 43
    elif view.panel == "edgeworth" and not view.controls:
        width, percent = 840, 66
    elif view.panel in ("curves", "edgeworth"):
        width, percent = 440, 36
    return max(canvas.px(_WIDTH), min(canvas.px(width), canvas.rect.width * percent // 100))


def draw_side_panel(
    canvas: Canvas, rect: Rect, run: ViewedRun, view: ViewState, moment: Moment | None
) -> SidePanel:
    theme = canvas.theme
    canvas.fill(rect, theme.panel)
    canvas.fill(Rect(rect.left, rect.top, 1, rect.height), theme.line)
    canvas.region(rect, None)
    column = Column(canvas, rect.inflate(-4 * canvas.unit, -canvas.unit).move(0, -view.scroll))
    with canvas.clipped(rect):
        pointed = _fill(column, run, view, moment)
    overflow = max(-column.room, 0)
    if overflow and view.controls:
        height = rect.height * rect.height // (rect.height + overflow)
        top = rect.top + (rect.height - height) * min(view.scroll, overflow) // overflow
        canvas.box(Rect(rect.right - canvas.px(7), top, canvas.px(4), height), theme.line)
    return SidePanel(rect, overflow, pointed)


def _fill(
    column: Column, run: ViewedRun, view: ViewState, moment: Moment | None
) -> OptionRecord | None:
    if view.panel == "notices":
        draw_notices(column, run.notices())
    elif moment is None:
        return None
    elif view.panel == "economy":
        draw_economy(column, run, view, moment)
    elif view.panel == "utility":
        draw_utility_chart(column, run, moment)
    elif view.panel == "price":
        draw_price_chart(column, run, moment)
    elif view.agent is None or (view.panel == "edgeworth" and len(view.selection) < 2):
        _invite(column, view)
    elif view.panel == "edgeworth":
        draw_edgeworth(column, run, view, moment)
    elif view.panel == "curves":
        draw_indifference(column, run, view.agent, moment)
    else:
        return draw_inspector(column, run, view.agent, moment)
    return None


def _invite(column: Column, view: ViewState) -> None:
    invitations = {
        "inspector": "Click an agent to see what it did, and why.",
        "curves": "Click an agent to see its path over its indifference curves.",
        "edgeworth": "Click an agent that trades, or Shift+click any two, to see their box.",
    }
    column.row(14)
    if view.agent is not None:
        column.paragraph(f"Agent {view.agent} has no partner to share a box with.", bold=True)
    column.paragraph(invitations[view.panel or "inspector"])
    if view.controls:
        column.button("Select an agent for me", Press("next_agent"))

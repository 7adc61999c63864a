"""The side panel's frame, and the choice of what fills it."""

from dataclasses import dataclass, replace

from pygame import Rect

from vmt_diagrams.catalogue import DIAGRAMS
from vmt_diagrams.diagram import Diagram, NothingToDrawError, Subject
from vmt_diagrams.marks import Drawing
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.records import OptionRecord
from vmt_viewer.data.viewed_run import Moment, ViewedRun
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.widgets import Column
from vmt_viewer.panels import activity
from vmt_viewer.panels.drawings import draw_drawing, draw_each_future
from vmt_viewer.panels.inspector import draw_identity, draw_inspector, draw_why
from vmt_viewer.panels.notices import draw_notices
from vmt_viewer.state.commands import Press
from vmt_viewer.state.view import NOTICES, ViewState
from vmt_viewer.world.comparison import Side

_NARROWEST = 350
_WHY_HEIGHT = 58
_WIDTHS = {
    "column": (_NARROWEST, 0),
    "square": (440, 36),
    "wide": (560, 43),
    "square and words": (840, 66),
}
"""For each `Diagram.room`: a width, and the most that it may be in percent of the window's."""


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
    room = DIAGRAMS[view.panel].room if view.panel in DIAGRAMS else "column"
    width, percent = _WIDTHS["square" if room == "square and words" and view.controls else room]
    return max(canvas.px(_NARROWEST), min(canvas.px(width), canvas.rect.width * percent // 100))


def draw_side_panel(canvas: Canvas, rect: Rect, sides: list[Side]) -> SidePanel:
    """Of two runs, it is about the one that the view names, or about both."""
    theme, pointed, view = canvas.theme, None, sides[0].view
    about, *others = sides[::-1] if view.side else sides
    canvas.fill(rect, theme.panel)
    canvas.fill(Rect(rect.left, rect.top, 1, rect.height), theme.line)
    canvas.region(rect, None)
    column = Column(canvas, rect.inflate(-4 * canvas.unit, -canvas.unit).move(0, -view.scroll))
    with canvas.clipped(rect):
        if view.panel == NOTICES:
            draw_notices(column, sides[0].run.notices(view.font))
        elif view.panel and (moment := about.run.moment(about.view.clock.position)):
            beside = others[0].run.frame_at(others[0].view.clock.frame) if others else None
            pointed = _fill(column, DIAGRAMS[view.panel], about, moment, beside)
    overflow = max(-column.room, 0)
    if overflow and view.controls:
        height = rect.height * rect.height // (rect.height + overflow)
        top = rect.top + (rect.height - height) * min(view.scroll, overflow) // overflow
        canvas.box(Rect(rect.right - canvas.px(7), top, canvas.px(4), height), theme.line)
    return SidePanel(rect, overflow, pointed)


def _fill(
    column: Column, diagram: Diagram, side: Side, moment: Moment, beside: FrameColumns | None
) -> OptionRecord | None:
    """Two diagrams have more around them in the window than a figure has."""
    run, view = side.run, side.view
    agents, looks = view.selection[: diagram.agents], run.looks_in(view)
    subject = Subject(run, looks, view.theme, moment.frame, agents, moment.progress, view.attribute)
    subject = replace(subject, pair=run.pair, other_frame=beside) if beside else subject
    if len(agents) < (diagram.agents or 0):
        _invite(column, diagram, run, view)
    elif diagram.name == "inspector":
        return draw_inspector(column, run, subject)
    elif diagram.name == "economy" and not subject.futures:
        activity.draw_activities(column, run, view, moment)
        _draw(column, diagram, subject, view, activity.room_for_trades(column.canvas, run))
        activity.draw_latest_trades(column, run, view, moment)
    elif diagram.agents is None and agents and view.controls:
        _draw(column, diagram, subject, view, column.canvas.px(_WHY_HEIGHT))
        draw_why(column, run, subject)
    elif diagram.agents != 1 or draw_identity(column, subject):
        choosing = diagram.follows_colour and view.controls
        _draw(column, diagram, subject, view, column.canvas.px(40) * choosing)
        if choosing:
            column.button("Choose what to show", Press("looks"))
    return None


def _draw(
    column: Column, diagram: Diagram, subject: Subject, view: ViewState, reserve: int = 0
) -> None:
    pair = subject.futures
    if pair and not diagram.shows_both(pair):
        draw_each_future(column, pair, [_drawn(diagram, each) for each in subject.sides], reserve)
    elif isinstance(drawing := _drawn(diagram, subject), str):
        column.row(10)
        column.paragraph(drawing)
    else:
        draw_drawing(column, drawing, controls=view.controls, reserve=reserve)


def _drawn(diagram: Diagram, subject: Subject) -> Drawing | str:
    """The drawing, or why there is none."""
    try:
        return diagram.draw(subject)
    except NothingToDrawError as error:
        return str(error)


def _invite(column: Column, diagram: Diagram, run: ViewedRun, view: ViewState) -> None:
    column.row(14)
    if view.agent is not None:
        column.paragraph(f"{run.names.title(view.agent)} has no partner to show.", bold=True)
    column.paragraph(diagram.invitation)
    if view.controls:
        column.button("Select an agent for me", Press("next_agent"))

"""The side panel's frame, and the choice of what fills it."""

from dataclasses import dataclass, replace

from pygame import Rect

from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.records import OptionRecord
from vmt_view.catalogue import DIAGRAMS
from vmt_view.diagram import Diagram, NothingToDrawError, Subject
from vmt_view.marks import Drawing
from vmt_view.reveal import Reveal, revealed
from vmt_view.state.commands import Press
from vmt_view.state.staging import Staging
from vmt_view.state.view import NOTICES, ViewState
from vmt_viewer.data.viewed_run import Moment, ViewedRun
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.widgets import Column
from vmt_viewer.panels import activity
from vmt_viewer.panels.drawings import draw_drawing, draw_each_future
from vmt_viewer.panels.inspector import draw_identity, draw_inspector, draw_why
from vmt_viewer.panels.notices import draw_notices
from vmt_viewer.world.comparison import Side

_NARROWEST = 350
_WHY_HEIGHT = 58
_BUILT_UP_PERCENT, _BUILT_UP_COLUMNS = 56, 600
_ALONE = 1.3, (680, 420)
"""A diagram that fills the picture is magnified so much, if that leaves it this much room."""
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
    if view.staging and view.staging.diagram_alone:
        return canvas.rect.width
    room = DIAGRAMS[view.panel].room if view.panel in DIAGRAMS else "column"
    if view.staging and view.staging.reveal.shown is not None:
        return canvas.rect.width * _BUILT_UP_PERCENT // 100
    width, percent = _WIDTHS["square" if room == "square and words" and view.controls else room]
    least = min(canvas.px(_NARROWEST), canvas.rect.width // 2)
    return max(least, min(canvas.px(width), canvas.rect.width * percent // 100))


def draw_side_panel(canvas: Canvas, rect: Rect, sides: list[Side]) -> SidePanel:
    """Of two runs, it is about the one that the view names, or about both."""
    theme, pointed, view = canvas.theme, None, sides[0].view
    about, *others = sides[::-1] if view.side else sides
    canvas.fill(rect, theme.panel)
    canvas.fill(Rect(rect.left, rect.top, 1, rect.height), theme.line)
    canvas.region(rect, None)
    if view.staging and view.staging.diagram_alone:
        most, (width, height) = _ALONE
        room = min(rect.width / width, rect.height / height) / canvas.scale
        canvas = canvas.magnified(max(min(room, most), 1))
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
    staging = view.staging or Staging()
    if staging.reveal.shown is not None:
        subject = replace(subject, named_layers=staging.reveal.shown, columns=_BUILT_UP_COLUMNS)
    is_plain = not staging.diagram_alone and staging.reveal.shown is None
    if len(agents) < (diagram.agents or 0):
        _invite(column, diagram, run, view)
    elif diagram.name == "inspector":
        return draw_inspector(column, run, subject)
    elif diagram.name == "economy" and not subject.futures and is_plain:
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
    pair, reveal = subject.futures, (view.staging or Staging()).reveal
    if pair and not diagram.shows_both(pair):
        drawings = [_drawn(diagram, each, reveal) for each in subject.sides]
        draw_each_future(column, pair, drawings, reserve)
    elif isinstance(drawing := _drawn(diagram, subject, reveal), str):
        column.row(10)
        column.paragraph(drawing)
    else:
        grows = reveal.shown is not None
        draw_drawing(column, drawing, controls=view.controls, reserve=reserve, grows=grows)


def _drawn(diagram: Diagram, subject: Subject, reveal: Reveal) -> Drawing | str:
    """The drawing, or why there is none."""
    try:
        return revealed(diagram.draw(subject), reveal, subject.theme)
    except NothingToDrawError as error:
        return str(error)


def _invite(column: Column, diagram: Diagram, run: ViewedRun, view: ViewState) -> None:
    column.row(14)
    if view.agent is not None:
        column.paragraph(f"{run.names.title(view.agent)} has no partner to show.", bold=True)
    column.paragraph(diagram.invitation)
    if view.controls:
        column.button("Select an agent for me", Press("next_agent"))

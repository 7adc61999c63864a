"""The side panel: its background and scroll bar, and the widgets around its diagram."""

from dataclasses import dataclass

from pygame import Rect

from vmt_recorder.model import OptionRecord
from vmt_view.catalogue import DIAGRAMS
from vmt_view.diagram import Diagram, Subject
from vmt_view.later_steps import without_later_steps
from vmt_view.markets.trader_steps import trader_steps
from vmt_view.playback.run_set import RunSet
from vmt_view.side_panel import draw_diagram, panel_subject
from vmt_view.state.commands import Press
from vmt_view.state.view import NOTICES, ViewState
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.charts import add_step_regions
from vmt_viewer.paint.widgets import Column
from vmt_viewer.panels import activity
from vmt_viewer.panels.drawings import draw_drawing, draw_for_each_run
from vmt_viewer.panels.inspector import draw_identity, draw_inspector, draw_why
from vmt_viewer.panels.notices import all_notices, draw_notices

_WHY_HEIGHT, _BUTTON_HEIGHT = 58, 40
_MAX_MAGNIFICATION, _MIN_MAGNIFIED_SIZE = 1.3, (680, 420)
"""A diagram that fills the picture is magnified, as long as it keeps this many design pixels."""


@dataclass(frozen=True, slots=True)
class SidePanel:
    """A panel as it was drawn. `overflow` is how many pixels it can scroll."""

    rect: Rect
    overflow: int = 0
    hovered_option: OptionRecord | None = None


def draw_side_panel(canvas: Canvas, rect: Rect, runs: RunSet, view: ViewState) -> SidePanel:
    theme, hovered_option = canvas.theme, None
    canvas.fill(rect, theme.panel)
    canvas.stripe(rect, rect.left, 1, theme.line)
    canvas.region(rect, None)
    if view.staging and view.staging.diagram_alone:
        width, height = _MIN_MAGNIFIED_SIZE
        factor = min(rect.width / width, rect.height / height) / canvas.scale
        canvas = canvas.magnified(max(min(factor, _MAX_MAGNIFICATION), 1))
    column = Column(canvas, rect.inflate(-4 * canvas.unit, -canvas.unit).move(0, -view.scroll))
    with canvas.clipped(rect):
        if view.panel == NOTICES:
            draw_notices(column, all_notices(runs, view))
        elif view.panel and (subject := panel_subject(runs, view, DIAGRAMS[view.panel])):
            hovered_option = _draw_contents(column, DIAGRAMS[view.panel], subject, runs, view)
            if view.staging and view.panel == "supply-demand":
                _add_trader_steps(canvas, subject, runs, view)
    overflow = max(-column.room, 0)
    if overflow and view.controls:
        height = rect.height * rect.height // (rect.height + overflow)
        top = rect.top + (rect.height - height) * min(view.scroll, overflow) // overflow
        canvas.box(Rect(rect.right - canvas.px(7), top, canvas.px(4), height), theme.line)
    return SidePanel(rect, overflow, hovered_option)


def _add_trader_steps(canvas: Canvas, subject: Subject, runs: RunSet, view: ViewState) -> None:
    """Let a click anywhere on a trader's step select it, in each run's supply and demand."""
    subjects = DIAGRAMS["supply-demand"].sides_of(subject)
    for each, (chart, rect) in zip(subjects, canvas.charts, strict=False):
        side = int(each.run is runs.compared)
        add_step_regions(canvas, chart, rect, trader_steps(each, view.reveal), side)


def _draw_contents(
    column: Column, diagram: Diagram, subject: Subject, runs: RunSet, view: ViewState
) -> OptionRecord | None:
    """Draw a diagram and its widgets. Return the agent's option under the pointer, if any."""
    run_view, px = runs.views(view)[runs.focused_side(view)], column.canvas.px
    run, agents = run_view.run, subject.agents
    is_plain = not (view.staging and view.staging.diagram_alone) and view.reveal.shown is None
    if len(agents) < (diagram.agents or 0):
        _ask_for_selection(column, diagram, subject, view)
    elif diagram.name == "inspector":
        other = next((each for each in runs if each is not run), run)
        return draw_inspector(column, run, other, subject, view)
    elif diagram.name == "economy" and not subject.fork_comparison and is_plain:
        activity.draw_activities(column, run_view)
        _draw_charts(column, diagram, subject, view, activity.room_for_trades(column.canvas, run))
        activity.draw_latest_trades(column, run_view)
    elif diagram.agents is None and agents and view.controls:
        _draw_charts(column, diagram, subject, view, px(_WHY_HEIGHT))
        draw_why(column, run, subject)
    elif diagram.agents != 1 or draw_identity(column, subject):
        has_button = diagram.follows_color and view.controls
        _draw_charts(column, diagram, subject, view, px(_BUTTON_HEIGHT) if has_button else 0)
        if has_button:
            column.button("Choose what to show", Press("looks"))
    return None


def _draw_charts(
    column: Column, diagram: Diagram, subject: Subject, view: ViewState, reserve: int
) -> None:
    """Draw a diagram's charts, or why it has none, leaving `reserve` pixels free below."""
    drawings = draw_diagram(diagram, subject, view.reveal)
    is_clip_of_fork = subject.fork_comparison is not None and not view.controls
    if view.staging.hides_later_steps if view.staging else is_clip_of_fork:
        drawings = [d if isinstance(d, str) else without_later_steps(d) for d in drawings]
    drawing, *others = drawings
    if others and subject.comparison:
        draw_for_each_run(column, subject.comparison, [drawing, *others], reserve)
    elif isinstance(drawing, str):
        column.row(10)
        column.paragraph(drawing)
    else:
        grows = view.reveal.shown is not None
        draw_drawing(column, drawing, controls=view.controls, reserve=reserve, grows=grows)


def _ask_for_selection(column: Column, diagram: Diagram, subject: Subject, view: ViewState) -> None:
    """Draw a request to select agents, in place of a diagram that needs them."""
    column.row(14)
    if view.agent is not None:
        name = subject.run.names.title(view.agent)
        column.paragraph(f"{name} has no partner to show.", bold=True)
    column.paragraph(diagram.selection_prompt)
    if view.controls:
        column.button("Select an agent for me", Press("next_agent"))

"""Which side panels a run has, which one a view shows, and the drawings that it holds."""

from dataclasses import replace
from functools import lru_cache

from vmt_view.catalogue import DIAGRAMS
from vmt_view.diagram import Diagram, NothingToDrawError, Subject
from vmt_view.marks import Drawing
from vmt_view.playback.run_set import RunSet
from vmt_view.reveal import Reveal, apply_reveal
from vmt_view.screen import ScreenMetrics
from vmt_view.state.view import FIRST_TAB, NOTICES, ViewState

NO_PANEL = "none"
_LAYERED_DIAGRAM_COLUMNS = 600
_MIN_PANEL_WIDTH = 350
_LAYERED_PANEL_PERCENT = 54
_PANEL_WIDTHS = {
    "column": (_MIN_PANEL_WIDTH, 0),
    "square": (440, 36),
    "wide": (560, 43),
    "square and words": (840, 66),
}
"""For each `Diagram.room`: the panel's width, and its limit as a percentage of the picture's."""


def panel_names() -> tuple[str, ...]:
    """Return the valid values of `--panel` and of a lesson's `panel`."""
    return *DIAGRAMS, NO_PANEL


def diagram_tabs(runs: RunSet, view: ViewState) -> list[str]:
    """Return the names of the diagrams that suit the main run, and always the view's own."""
    run, looks = runs.main, runs.looks_for(view)
    tabs = [
        name
        for name, diagram in DIAGRAMS.items()
        if name == view.panel or not (diagram.agents and runs.has_only_series)
        if name == view.panel or (diagram.has_tab(run, looks) and diagram.can_draw(run, looks))
    ]
    return sorted(tabs, key=lambda name: not DIAGRAMS[name].opens_first(run, looks))


def current_panel(runs: RunSet, view: ViewState) -> str | None:
    """Return the name of the side panel that the view shows, with `FIRST_TAB` resolved."""
    if view.panel != FIRST_TAB:
        return view.panel
    if tabs := diagram_tabs(runs, view):
        return tabs[0]
    return NOTICES if runs.notices() else None


def resolve_view(runs: RunSet, view: ViewState) -> ViewState:
    """Return `view` with its default panel chosen, and a partner selected if that needs two."""
    run, panel, selection = runs.main, current_panel(runs, view), view.selection
    diagram = DIAGRAMS.get(panel or "")
    if diagram and (frame := run.frame_at(view.clock.frame)):
        selection = diagram.agents_for(run, frame, selection)
    return replace(view, panel=panel, selection=selection)


def panel_width(runs: RunSet, view: ViewState, metrics: ScreenMetrics) -> int:
    """Return the side panel's width. Diagrams get more than text, and most of all in a lesson."""
    picture_width = metrics.size[0]
    if view.panel is None:
        return 0
    if runs.has_only_series or (view.staging and view.staging.diagram_alone):
        return picture_width
    if view.reveal.shown is not None:
        return picture_width * _LAYERED_PANEL_PERCENT // 100
    room = DIAGRAMS[view.panel].room if view.panel in DIAGRAMS else "column"
    if room == "square and words" and view.controls:
        room = "square"
    elif view.panel == "inspector" and runs.code_source is not None:
        # Lines of code need more width than sentences.
        room = "square"
    width, max_percent = _PANEL_WIDTHS[room]
    min_width = min(metrics.px(_MIN_PANEL_WIDTH), picture_width // 2)
    return max(min_width, min(metrics.px(width), picture_width * max_percent // 100))


def panel_for_selection(runs: RunSet, view: ViewState, selection: tuple[int, ...]) -> str | None:
    """Return the side panel to switch to when the user selects these agents."""
    if (panel := view.panel) is None or not selection:
        return panel and FIRST_TAB
    current = DIAGRAMS.get(current_panel(runs, view) or "")
    if current and current.agents in (None, len(selection)):
        return panel
    pair_tabs = [name for name in diagram_tabs(runs, view) if DIAGRAMS[name].agents == 2]
    if len(selection) == 2 and pair_tabs:
        return pair_tabs[0]
    return panel if current and current.agents else "inspector"


def with_panel(runs: RunSet, view: ViewState, name: str, hint: str | None = None) -> ViewState:
    """Return `view` with the named panel. Raise `RecordingError` if the run cannot fill it.

    With a `hint`, which tells the user how to select agents, also raise if too few are selected.
    """
    view = replace(view, panel=None if name == NO_PANEL else name)
    if diagram := DIAGRAMS.get(name):
        agents = resolve_view(runs, view).selection if hint else None
        diagram.check(runs.main, runs.looks_for(view), agents, hint or "")
    return view


def panel_subject(runs: RunSet, view: ViewState, diagram: Diagram) -> Subject | None:
    """Return what the side panel's diagram is drawn from, or None if the frame is unreadable."""
    others = runs.views(view)
    focused = others.pop(runs.focused_side(view))
    if (moment := focused.moment) is None:
        return None
    run, looks, agents = focused.run, focused.looks, view.selection[: diagram.agents]
    subject = Subject(run, looks, view.theme, moment.frame, agents, moment.progress, view.attribute)
    if others and (other_frame := others[0].frame):
        subject = replace(subject, comparison=runs.comparison, other_frame=other_frame)
    if (layers := view.reveal.shown) is not None:
        subject = replace(subject, named_layers=layers, columns=_LAYERED_DIAGRAM_COLUMNS)
    return subject


def draw_diagram(diagram: Diagram, subject: Subject, reveal: Reveal) -> list[Drawing | str]:
    """Return one drawing, or one for each run if the diagram shows them side by side.

    A string in place of a drawing is a sentence on why there is nothing to draw.
    """
    drawings: list[Drawing | str] = []
    # While its layers enter, a diagram is the same in every frame and only its reveal changes.
    is_entering = 0 < reveal.progress < len(reveal.entering)
    for each in diagram.sides_of(subject):
        try:
            drawing = _draw_cached(diagram, each) if is_entering else diagram.draw(each)
            drawings.append(apply_reveal(drawing, reveal, subject.theme))
        except NothingToDrawError as error:
            drawings.append(str(error))
    return drawings


@lru_cache(maxsize=2)
def _draw_cached(diagram: Diagram, subject: Subject) -> Drawing:
    return diagram.draw(subject)


def panel_drawings(runs: RunSet, view: ViewState) -> list[Drawing | str]:
    """Return what `draw_diagram` gives for the view's side panel, without painting anything.

    The list is empty if the view shows no diagram, or has not selected the agents that it needs.
    """
    view = resolve_view(runs, view)
    diagram = DIAGRAMS.get(view.panel or "")
    if diagram is None or len(view.selection) < (diagram.agents or 0):
        return []
    subject = panel_subject(runs, view, diagram)
    return [] if subject is None else draw_diagram(diagram, subject, view.reveal)

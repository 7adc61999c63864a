"""Which side panels a run has, and which of them a view shows."""

from dataclasses import replace

from vmt_view.catalogue import DIAGRAMS
from vmt_view.state.view import FIRST_TAB, NOTICES, ViewState
from vmt_viewer.data.viewed_run import ViewedRun

NO_PANEL = "none"


def panel_names() -> tuple[str, ...]:
    """What `--panel` and a lesson's `panel` may be."""
    return *DIAGRAMS, NO_PANEL


def tabs_of(run: ViewedRun, view: ViewState) -> list[str]:
    """The side panels that mean something for a run, and the view's own in any case."""
    looks = run.looks_in(view)
    tabs = [
        name
        for name, diagram in DIAGRAMS.items()
        if name == view.panel or (diagram.has_tab(run, looks) and diagram.suits(run, looks))
    ]
    tabs.sort(key=lambda name: not DIAGRAMS[name].leads(run, looks))
    return [*tabs, NOTICES] if run.notices(view.font) else tabs


def panel_of(run: ViewedRun, view: ViewState) -> str | None:
    """The name of the view's side panel in this run."""
    return next(iter(tabs_of(run, view)), None) if view.panel == FIRST_TAB else view.panel


def settled(run: ViewedRun, view: ViewState) -> ViewState:
    """The view with its panel named and, if that is about a pair, with the pair selected."""
    panel, selection = panel_of(run, view), view.selection
    diagram = DIAGRAMS.get(panel or "")
    if diagram and (frame := run.frame_at(min(view.clock.frame, run.last))):
        selection = diagram.agents_for(run, frame, selection)
    return replace(view, panel=panel, selection=selection)


def panel_for(run: ViewedRun, view: ViewState, selection: tuple[int, ...]) -> str | None:
    """The side panel to show in place of the view's, once these agents are selected."""
    if (panel := view.panel) is None or not selection:
        return panel and FIRST_TAB
    suited = [DIAGRAMS[name] for name in tabs_of(run, view) if name in DIAGRAMS]
    present = DIAGRAMS.get(panel_of(run, view) or "")
    if present and present.agents in (None, len(selection)):
        return panel
    if len(selection) == 2 and (of_pairs := [each.name for each in suited if each.agents == 2]):
        return of_pairs[0]
    return panel if present and present.agents else "inspector"


def with_panel(run: ViewedRun, view: ViewState, name: str, how: str | None = None) -> ViewState:
    """The view with one of `panel_names`. Raises `RecordingError` unless the run can fill it.

    With `how`, which says how to select agents, the view must have selected those that it needs.
    """
    view = replace(view, panel=None if name == NO_PANEL else name)
    if diagram := DIAGRAMS.get(name):
        agents = settled(run, view).selection if how else None
        diagram.check(run, run.looks_in(view), agents, how or "")
    return view

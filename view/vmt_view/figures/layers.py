"""Which layers the diagram in a side panel can draw, and what to call each."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from vmt_recorder.wording import capitalize_first
from vmt_view.catalogue import DIAGRAMS
from vmt_view.diagram import Diagram, Subject
from vmt_view.marks import Chart, Drawing, Mark
from vmt_view.playback.run_set import RunSet
from vmt_view.reveal import FACTS, Reveal
from vmt_view.side_panel import draw_diagram, panel_drawings, panel_subject, resolve_view
from vmt_view.state.save_form import LayerChoice
from vmt_view.state.staging import Staging
from vmt_view.state.view import ViewState

_ALWAYS_DRAWN = "gaps", "zero"
_TITLES = {
    "allocation": "The present allocation",
    "book": "Bids and asks",
    "buyers": "Each buyer",
    "elasticity": "Elasticities",
    "now": "The present value",
    "phases": "Phases and changes",
    "repeats": "The range of repeats",
    "selection": "The selected agents",
    "sellers": "Each seller",
    "smooth": "Smooth curves",
    "tangents": "Both tangents",
    "trades": "Trades",
    "world": "The world price",
}
"""Titles for the layers whose entries in the legend would not explain them."""


def panel_charts(runs: RunSet, view: ViewState) -> list[Chart]:
    """Return the charts of the view's side panel, with any entering layers fully drawn."""
    return _charts_of(panel_drawings(runs, with_layers(view, view.reveal.shown)))


def with_layers(view: ViewState, layers: frozenset[str] | None) -> ViewState:
    """Return `view` with these layers, or the usual ones, none of them highlighted or entering."""
    return replace(view, staging=replace(view.staging or Staging(), reveal=Reveal(layers)))


def layer_choices(runs: RunSet, view: ViewState) -> list[LayerChoice]:
    """Return the layers that the "save" form offers: those that are not empty at this step.

    The layers of a stack of small charts are the charts themselves.
    """
    view, on_screen = resolve_view(runs, view), panel_charts(runs, view)
    diagram = DIAGRAMS.get(view.panel or "")
    if not (diagram and on_screen and (subject := panel_subject(runs, view, diagram))):
        return []
    subject = replace(subject, has_readings=False)
    whole = _draw_naming(diagram, subject, subject.named_layers)
    if all(chart.shape == "small" for chart in whole):
        shown = {chart.y.title.casefold() for chart in on_screen}
        titles = {chart.y.title.casefold(): chart.title or chart.y.title for chart in whole}
        return [LayerChoice(n, capitalize_first(title), n in shown) for n, title in titles.items()]
    shown, marks = set(_marks_by_layer(on_screen)), _marks_by_layer(whole)
    for name in diagram.layers:
        if name not in marks:
            # Naming one layer can hide another, so each is tried by itself.
            named = _marks_by_layer(_draw_naming(diagram, subject, frozenset({name})))
            marks[name] = named.get(name, [])
    names = dict.fromkeys([*diagram.layers, *marks])
    choices = [
        LayerChoice(name, _title_of(name, marks[name]), name in shown)
        for name in names
        if marks[name] and name not in _ALWAYS_DRAWN
    ]
    # One thing may go by two names, as a monopolist's profit is also the sellers' surplus.
    taken = {choice.title for choice in choices if choice.is_on_screen}
    return [choice for choice in choices if choice.is_on_screen or choice.title not in taken]


def layers_to_draw(
    view: ViewState, choices: Iterable[LayerChoice], ticked: frozenset[str]
) -> frozenset[str] | None:
    """Return the `Reveal.shown` that draws the ticked layers, with their charts' titles.

    Naming a layer can change its look, so the screen's own layers are drawn as the screen has them.
    """
    if ticked != {choice.name for choice in choices if choice.is_on_screen}:
        return ticked | {FACTS}
    return None if view.reveal.shown is None else view.reveal.shown | {FACTS}


def _draw_naming(diagram: Diagram, subject: Subject, named: frozenset[str]) -> list[Chart]:
    """Return a diagram's charts with no layer hidden, and with any that need naming in `named`."""
    return _charts_of(draw_diagram(diagram, replace(subject, named_layers=named), Reveal()))


def _charts_of(drawings: Iterable[Drawing | str]) -> list[Chart]:
    return [chart for each in drawings if isinstance(each, Drawing) for chart in each.charts]


def _marks_by_layer(charts: Iterable[Chart]) -> dict[str, list[Mark]]:
    """Return the marks that have something to draw, by the name of their layer."""
    marks: dict[str, list[Mark]] = {}
    for mark in (mark for chart in charts for mark in chart.marks):
        if (~np.isnan(mark.points)).all(axis=1).any():
            marks.setdefault(mark.layer, []).append(mark)
    return marks


def _title_of(layer: str, marks: list[Mark]) -> str:
    """Return a layer's title: its entry in the legend if it has just one, or else its name."""
    labels = {mark.label for mark in marks if mark.label}
    own = labels.pop() if len(labels) == 1 else layer.replace("-", " ")
    return _TITLES.get(layer) or capitalize_first(own)

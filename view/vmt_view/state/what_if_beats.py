"""The three stages ("beats") of a lesson's "what if?": predict, play, and compare the outcomes."""

from dataclasses import replace
from typing import NamedTuple

from vmt_recorder.run import RunReader, read_forks
from vmt_recorder.wording import capitalize_first
from vmt_view.formulas import escape_formulas
from vmt_view.outcome_table import OutcomeTable
from vmt_view.reveal import Reveal
from vmt_view.state.prediction import ask_for_prediction, state_change
from vmt_view.state.staging import Staging
from vmt_view.state.view import ViewState

_PLAY_SECONDS, _STILL_SECONDS = 10, 1
_LAYERS_OF_SETTING = {
    "tax": ("tax",),
    "tax_on": ("tax",),
    "price_ceiling": ("limits", "shortage"),
    "price_floor": ("limits", "shortage"),
    "value_shift": ("demand", "before"),
    "demand_slope": ("demand", "before"),
    "cost_shift": ("supply", "before"),
    "supply_slope": ("supply", "before"),
    "external_cost": ("social-cost",),
    "world_price": ("world", "imports"),
    "tariff": ("world", "tariff", "imports"),
    "monopoly": ("marginal-revenue",),
}
_LAYERS_WITH_PRICES = {"trades", "equilibrium", "buyers-surplus", "sellers-surplus", "revenue"}


class Beat(NamedTuple):
    """A view that plays from step `first` to `last` in so many seconds, and then waits."""

    view: ViewState
    first: int
    last: int
    seconds: float


def plan_beats(
    view: ViewState, seen_step: int, parent: RunReader, fork: RunReader, table: OutcomeTable
) -> tuple[Beat, Beat, Beat]:
    """Return the beats on a scene's `view`. The first shows `parent`, and the others `fork`.

    The class has seen the parent up to `seen_step`, so it needs layers for any change after that.
    """
    at, end = read_forks(fork.metadata)[-1].step, table.step
    own = [each for each in fork.changes if each.step == at + 1][-1:]
    unseen = [each for each in fork.changes if max(seen_step, at) < each.step <= end]
    staging = Staging(
        diagram_alone=bool(view.staging and view.staging.diagram_alone),
        reveal=Reveal(view.reveal.shown),
        hides_later_steps=True,
    )
    change = state_change(fork, end)
    question = f"{change} {ask_for_prediction(parent)}"
    reveal = _with_layers(view, [key for each in (*unseen, *own) for key in each.settings])
    playing = replace(staging, reveal=reveal)
    # A world, a diagram and a table would each be too small.
    ending = replace(
        playing, diagram_alone=bool(view.panel), reveal=reveal.completed(), table=table
    )

    def beat(caption: str, staging: Staging, first: int, last: int) -> Beat:
        staged = replace(view, caption=escape_formulas(caption), staging=staging, side=0)
        return Beat(staged, first, last, _STILL_SECONDS if first == last else _PLAY_SECONDS)

    return (
        beat(question, replace(staging, asks=True), at, at),
        beat(change, playing, at, end),
        beat(f"{capitalize_first(table.headline)}.", ending, end, end),
    )


def _with_layers(view: ViewState, keys: list[str]) -> Reveal:
    """Return the view's layers, and entering after them those that show the settings `keys`."""
    if (shown := view.reveal.shown) is None:
        return Reveal()
    needed: list[str] = []
    if view.panel == "supply-demand":
        needed += (layer for key in keys for layer in _LAYERS_OF_SETTING.get(key, ()))
        needed += [] if shown & _LAYERS_WITH_PRICES else ["trades"]
    elif view.panel in ("series", "economy") and "harvested" in shown:
        needed.append("stock")
    entering = tuple(layer for layer in dict.fromkeys(needed) if layer not in shown)
    return Reveal(shown.union(entering), entering, len(entering))

"""The `curves` diagram: one agent's holdings over time, drawn on its indifference curves."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.economics import Preference, UtilitySamples
from vmt_recorder.model import Floats
from vmt_recorder.run import AgentHistory
from vmt_view import geometry, sampled_geometry
from vmt_view.axes import Axis
from vmt_view.changing import as_column, find_states, listed, repeat, shapes, when
from vmt_view.diagram import (
    NEEDS_PREFERENCES,
    SAMPLES_FOOTNOTE,
    Diagram,
    NothingToDrawError,
    Subject,
)
from vmt_view.geometry import Bundle, join_points
from vmt_view.markets import budgets
from vmt_view.markets.consumers import Consumers, drawing_keys, is_formula
from vmt_view.markets.reading import free_market_prices
from vmt_view.marks import Area, Card, Chart, Drawing, Footnote, Line, Mark, Points, join_pieces
from vmt_view.sampled_geometry import AnyPreference

_PRICE_LAYERS = ("tangent", "budget-line", "competitive")
_MAX_PATH_POINTS = 1000


def _draw_indifference_curves(subject: Subject) -> Drawing:
    rows = subject.rows_of(subject.agents[0])
    keys, tastes = drawing_keys(subject, rows), np.zeros_like(rows)
    if len(present := rows[rows >= 0]) > 1:
        agent = Consumers.at_rows(subject.table, subject.run.world.goods, present)
        tastes[rows >= 0] = find_states(*agent.tastes)[1]
    return subject.draw_in_groups(zip(keys, tastes.tolist(), strict=True), _draw_one_preference)


def _draw_one_preference(subject: Subject) -> Drawing:
    """Draw steps at which the agent has the same preference."""
    run, theme, state = subject.run, subject.theme, subject.agent_state(subject.agents[0])
    goods, name = run.world.goods, run.names.title(state.id)
    preference = subject.preference_of(state)
    by_step = Consumers.at_rows(subject.table, goods, subject.rows_of(state.id))
    if not np.isfinite(by_step.held).all():
        raise NothingToDrawError(f"No curves can be drawn: {name}’s holdings are not finite.")
    steps, history = AgentHistory.for_run(run, state.id).bundles.until(None)
    all_bundles = np.r_[history, by_step.held.T]
    size, footnotes = _axis_limits(all_bundles), []
    if isinstance(preference, UtilitySamples):
        (_, across), (_, up) = preference.spans
        size, footnotes = (min(size[0], across), min(size[1], up)), [SAMPLES_FOOTNOTE]
    firsts, states = find_states(*by_step.columns)
    agent, stride = by_step.take(firsts), len(steps) // _MAX_PATH_POINTS + 1
    counts = steps[::stride].searchsorted(subject.steps[firsts], side="right")
    now = join_points(agent.bundle)
    path = shapes(now, history[::stride], counts)
    marks = listed(
        repeat(_indifference_marks(preference, agent.bundle, state.utility, size, theme), states),
        repeat(_tangent_mark(preference, agent.bundle, size, theme), states),
        _price_marks(subject, preference, by_step.bundle, size),
        repeat(Line("path", path, theme.accent, label="Path so far"), states),
        Points("path", all_bundles[0], theme.accent, 8, label="First bundle"),
        repeat(
            Points("bundle", shapes(now), theme.text, 10, rim=theme.ground, label="Bundle now"),
            states,
        ),
    )
    x, y = (Axis(0, limit, f"{name}’s {good}") for limit, good in zip(size, goods, strict=True))
    summary = agent.describe_holdings(
        f"{name} holds ", ", and would be just as well off anywhere on the bold curve."
    )
    card = Card("Utility", theme.muted, agent.describe_utility(), ())
    texts = listed(repeat([card, Footnote(summary)], states), footnotes)
    return Drawing(f"{name}’s indifference curves", [Chart(x, y, marks, shape="square")], texts)


def _tangent_mark(
    preference: AnyPreference, bundle: Bundle, size: Bundle, theme: Theme
) -> Mark | None:
    if not isinstance(preference, Preference):
        return None
    line = budgets.tangent(bundle, preference.rates(*bundle), size)
    return Line("tangent", shapes(line), theme.text, 1.5, label="Rate of substitution")


def _price_marks(subject: Subject, preference: AnyPreference, bundle: Bundle, size: Bundle) -> Any:
    """Draw the agent's budget line and its best bundle at any free market price."""
    if not isinstance(preference, Preference):
        return None
    prices = free_market_prices(subject.table, subject.run.world.goods, budgets.ONE_PRICE_SPREAD)
    price, color = as_column(prices[subject.frame_indexes]), subject.theme.gain
    line, wanted = budgets.line_through(bundle, price, size), preference.demand(*bundle, price)
    best = join_points((wanted, bundle[1] - (wanted - bundle[0]) * price))
    label = "Budget line in a free market"
    marks = [
        Line("budget-line", shapes(line), color, 1.5, is_dashed=True, label=label),
        Points("competitive", shapes(best), color, 8, label="Its best bundle there"),
    ]
    return when(np.isfinite(price), marks)


def _axis_limits(bundles: Floats) -> Bundle:
    """Return where the two goods' axes should end, to fit all of an agent's holdings."""
    limit = np.where(np.isfinite(bundles), bundles, 0).max(axis=0)
    size = _pad_and_round(limit[0]), _pad_and_round(limit[1])
    # Goods on like scales get the same axis, so that slopes can be read as prices.
    return (max(size), max(size)) if max(size) < 4 * min(size) else size


def _pad_and_round(value: float) -> float:
    value = min(max(float(value) * 1.15, 4.0), 1e300)
    step = max(10 ** math.floor(math.log10(value)) / 2, 1)
    return float(math.ceil(value / step) * step)


def _indifference_marks(
    preference: AnyPreference, bundle: Bundle, utility: float | None, size: Bundle, theme: Theme
) -> list[Mark]:
    """Draw the indifference curve through `bundle`, the area preferred to it, and faint others."""
    curve = _curve_through(preference, bundle, size, utility)
    if is_formula(preference):
        above = geometry.preferred_area(curve, size)
    else:
        above = sampled_geometry.preferred_area(preference, bundle, size, utility)
    shade = mix_colors(theme.ground, theme.first, 0.12)
    faint = mix_colors(theme.ground, theme.muted, 0.35)
    return [
        Area("preferred", shapes(above), shade, label="Preferred bundles"),
        Line("other-curves", _background_curves(preference, size), faint, 1, label="Other curves"),
        Line("curve", shapes(curve), theme.first, 2.5, label="Curve now"),
    ]


@lru_cache(maxsize=4)
def _background_curves(preference: AnyPreference, size: Bundle) -> Floats:
    """Return seven evenly spaced indifference curves, for a chart whose axes end at `size`."""
    bundles = [(size[0] * share, size[1] * share) for share in np.arange(1, 8) / 8]
    return join_pieces([_curve_through(preference, bundle, size) for bundle in bundles])


def _curve_through(
    preference: AnyPreference, bundle: Bundle, size: Bundle, utility: float | None = None
) -> Floats:
    """Return the indifference curve through `bundle`, for a chart whose axes end at `size`."""
    if is_formula(preference):
        return geometry.indifference_curve(preference, bundle, size)
    return sampled_geometry.level_curve(preference, bundle, size, utility)


DIAGRAM = Diagram(
    name="curves",
    title="Curves",
    about="The selected agent’s path over its indifference curves",
    layers=("bundle", "curve", "preferred", "other-curves", "path", *_PRICE_LAYERS),
    draw=_draw_indifference_curves,
    needs=NEEDS_PREFERENCES,
    agents=1,
    room="square",
    selection_prompt="Click an agent to see its path over its indifference curves.",
    draws_many_steps=True,
)

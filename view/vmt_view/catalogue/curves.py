"""The `curves` diagram: one agent's holdings over time, drawn on its indifference curves."""

import math
from functools import lru_cache

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.economics import Policy, Preference, UtilitySamples, agent_bundle
from vmt_recorder.model import Floats
from vmt_recorder.run import AgentHistory
from vmt_recorder.wording import format_number, format_quantity
from vmt_view import geometry, sampled_geometry
from vmt_view.axes import Axis
from vmt_view.diagram import (
    NEEDS_PREFERENCES,
    SAMPLES_FOOTNOTE,
    Diagram,
    NothingToDrawError,
    Subject,
)
from vmt_view.geometry import Bundle
from vmt_view.markets import budgets
from vmt_view.markets.reading import read_exchange_economy
from vmt_view.markets.theory import equilibrium
from vmt_view.marks import (
    Area,
    Card,
    Chart,
    Drawing,
    Footnote,
    Line,
    Mark,
    Points,
    dash_line,
    join_pieces,
)
from vmt_view.sampled_geometry import AnyPreference

_PRICE_LAYERS = ("tangent", "budget-line", "competitive")
_MAX_PATH_POINTS = 300


def _draw_indifference_curves(subject: Subject) -> Drawing:
    run, theme, agent = subject.run, subject.theme, subject.agent_state(subject.agents[0])
    goods, name = run.world.goods, run.names.title(agent.id)
    preference = subject.preference_of(agent)
    (first, second), log = agent_bundle(agent, goods), AgentHistory.for_run(run, agent.id).bundles
    if not math.isfinite(first + second):
        raise NothingToDrawError(f"No curves can be drawn: {name}’s holdings are not finite.")
    size = _axis_limits(log.until(None)[1], (first, second))
    _, so_far = log.until(subject.frame.step)
    footnotes: list[Footnote] = []
    if isinstance(preference, UtilitySamples):
        (_, across), (_, up) = preference.spans
        size, footnotes = (min(size[0], across), min(size[1], up)), [SAMPLES_FOOTNOTE]
    path = np.vstack((so_far[:: len(so_far) // _MAX_PATH_POINTS + 1], (first, second)))
    marks = [
        *_indifference_marks(preference, (first, second), agent.utility, size, theme),
        *_price_marks(subject, preference, (first, second), size),
        Line("path", path, theme.accent, label="Path so far"),
        Points("path", path[:1], theme.accent, 8, label="First bundle"),
        Points("bundle", path[-1:], theme.text, 10, rim=theme.ground, label="Bundle now"),
    ]
    x, y = (Axis(0, limit, f"{name}’s {good}") for limit, good in zip(size, goods, strict=True))
    held = " and ".join(map(format_quantity, (first, second), goods))
    summary = f"{name} holds {held}, and would be just as well off anywhere on the bold curve."
    card = Card("Utility", theme.muted, format_number(agent.utility), ())
    chart = Chart(x, y, marks, shape="square")
    return Drawing(f"{name}’s indifference curves", [chart], [card, Footnote(summary), *footnotes])


def _price_marks(
    subject: Subject, preference: AnyPreference, bundle: Bundle, size: Bundle
) -> list[Mark]:
    """Draw the agent's tangent, and its budget line and best bundle at the free market price."""
    if not isinstance(preference, Preference):
        return []
    theme, slope = subject.theme, budgets.tangent(bundle, preference.rate(*bundle), size)
    marks: list[Mark] = [Line("tangent", slope, theme.text, 1.5, label="Rate of substitution")]
    market = read_exchange_economy(subject.frame, subject.run.world.goods)
    found = market and equilibrium(market, Policy())
    if found and found.high < 1.001 * found.low:
        price, line = found.price, budgets.line_through(bundle, found.price, size)
        wanted = float(preference.demand(*bundle, price))
        best = np.array((wanted, bundle[1] - (wanted - bundle[0]) * price))
        label = "Budget line in a free market"
        marks.append(dash_line(Line("budget-line", line, theme.gain, 1.5, label=label), size))
        marks.append(Points("competitive", best, theme.gain, 8, label="Its best bundle there"))
    return marks


def _axis_limits(history: Floats, now: Bundle) -> Bundle:
    """Return where the two goods' axes should end, to fit an agent's past and present holdings."""
    limit = np.where(np.isfinite(history), history, 0).max(axis=0, initial=0)
    size = _pad_and_round(max(limit[0], now[0])), _pad_and_round(max(limit[1], now[1]))
    # Goods on like scales get the same axis, so that slopes can be read as prices.
    return (max(size), max(size)) if max(size) < 4 * min(size) else size


def _pad_and_round(value: float) -> float:
    value = min(max(float(value) * 1.15, 4.0), 1e300)
    step = max(10 ** math.floor(math.log10(value)) / 2, 1)
    return float(math.ceil(value / step) * step)


@lru_cache(maxsize=4)
def _indifference_marks(
    preference: AnyPreference, bundle: Bundle, utility: float | None, size: Bundle, theme: Theme
) -> list[Mark]:
    """Draw the indifference curve through `bundle`, the area preferred to it, and faint others."""
    curve = _curve_through(preference, bundle, size, utility)
    if isinstance(preference, Preference):
        above = np.vstack((curve, (size[0], size[1] * 1.1), (0, size[1] * 1.1)))
    else:
        above = sampled_geometry.preferred_area(preference, bundle, size, utility)
    shade = mix_colors(theme.ground, theme.first, 0.12)
    faint = mix_colors(theme.ground, theme.muted, 0.35)
    return [
        Area("preferred", above, shade, label="Preferred bundles"),
        Line("other-curves", _background_curves(preference, size), faint, 1, label="Other curves"),
        Line("curve", curve, theme.first, 2.5, label="Curve now"),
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
    if isinstance(preference, Preference):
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
)

"""One agent's path over its indifference curves."""

import math
from functools import lru_cache

import numpy as np

from vmt_assets.palette import mix
from vmt_assets.themes import Theme
from vmt_recorder.model.preferences import Preference, bundle_of
from vmt_recorder.model.utility_samples import UtilitySamples
from vmt_recorder.model.values import Floats
from vmt_recorder.run.histories import Life
from vmt_recorder.run.policy import Policy
from vmt_recorder.wording import amount, number
from vmt_view import geometry, sampled_geometry
from vmt_view.axes import Axis
from vmt_view.diagram import FROM_SAMPLES, PREFERENCES, Diagram, NothingToDrawError, Subject
from vmt_view.geometry import Bundle
from vmt_view.markets import budgets
from vmt_view.markets.reading import market_of, solved
from vmt_view.marks import (
    Area,
    Card,
    Chart,
    Drawing,
    Line,
    Mark,
    Points,
    Remark,
    dashed,
    with_gaps,
)
from vmt_view.sampled_geometry import Taste

_MOST_POINTS = 300


def _draw(subject: Subject) -> Drawing:
    run, theme, agent = subject.run, subject.theme, subject.state_of(subject.agents[0])
    goods, name = run.world.goods, run.names.title(agent.id)
    preference = subject.preference_of(agent)
    (first, second), log = bundle_of(agent, goods), Life.of(run, agent.id).bundles
    if not math.isfinite(first + second):
        raise NothingToDrawError(f"No curves can be drawn: {name}’s holdings are not finite.")
    size, so_far = _size(log.until(None)[1], (first, second)), log.until(subject.frame.step)[1]
    remarks: list[Remark] = []
    if isinstance(preference, UtilitySamples):
        (_, across), (_, up) = preference.spans
        size, remarks = (min(size[0], across), min(size[1], up)), [FROM_SAMPLES]
    path = np.vstack((so_far[:: len(so_far) // _MOST_POINTS + 1], (first, second)))
    marks = [
        *_curves(preference, (first, second), agent.utility, size, theme),
        *_prices(subject, preference, (first, second), size),
        Line("path", path, theme.accent, label="Path so far"),
        Points("path", path[:1], theme.accent, 8, label="First bundle"),
        Points("bundle", path[-1:], theme.text, 10, rim=theme.ground, label="Bundle now"),
    ]
    x, y = (Axis(0, most, f"{name}’s {good}") for most, good in zip(size, goods, strict=True))
    held = (
        f"{name} holds {amount(first, goods[0])} and {amount(second, goods[1])}, and would be just "
        "as well off anywhere on the bold curve."
    )
    words: list[Card | Remark] = [
        Card("Utility", theme.muted, number(agent.utility), ()),
        Remark(held),
        *remarks,
    ]
    return Drawing(f"{name}’s indifference curves", [Chart(x, y, marks, shape="square")], words)


def _prices(subject: Subject, taste: Taste, bundle: Bundle, size: Bundle) -> list[Mark]:
    """Its rate of substitution, and what it could afford if the whole economy were one market."""
    if not isinstance(taste, Preference):
        return []
    theme, slope = subject.theme, budgets.tangent(bundle, taste.rate(*bundle), size)
    marks: list[Mark] = [Line("tangent", slope, theme.text, 1.5, label="Rate of substitution")]
    market = market_of(subject.frame, subject.run.world.goods)
    if (found := market and solved(market, Policy())) and found.high < 1.001 * found.low:
        price, line = found.price, budgets.line_through(bundle, found.price, size)
        wanted = float(taste.demand(*bundle, price))
        best = np.array((wanted, bundle[1] - (wanted - bundle[0]) * price))
        label = "Budget line in a free market"
        marks.append(dashed(Line("budget-line", line, theme.gain, 1.5, label=label), size))
        marks.append(Points("competitive", best, theme.gain, 8, label="Its best bundle there"))
    return marks


def _size(ever: Floats, now: Bundle) -> Bundle:
    most = np.where(np.isfinite(ever), ever, 0).max(axis=0, initial=0)
    size = _round_up(max(most[0], now[0])), _round_up(max(most[1], now[1]))
    # Goods on like scales get the same axis, so that slopes can be read as prices.
    return (max(size), max(size)) if max(size) < 4 * min(size) else size


def _round_up(value: float) -> float:
    value = min(max(float(value) * 1.15, 4.0), 1e300)
    step = max(10 ** math.floor(math.log10(value)) / 2, 1)
    return float(math.ceil(value / step) * step)


@lru_cache(maxsize=4)
def _curves(
    preference: Taste, bundle: Bundle, utility: float | None, size: Bundle, theme: Theme
) -> list[Mark]:
    curve = _curve(preference, bundle, size, utility)
    if isinstance(preference, Preference):
        above = np.vstack((curve, (size[0], size[1] * 1.1), (0, size[1] * 1.1)))
    else:
        above = sampled_geometry.preferred_area(preference, bundle, size, utility)
    faint = mix(theme.ground, theme.muted, 0.35)
    return [
        Area("preferred", above, mix(theme.ground, theme.first, 0.12), label="Preferred bundles"),
        Line("other-curves", _contours(preference, size), faint, 1, label="Other curves"),
        Line("curve", curve, theme.first, 2.5, label="Curve now"),
    ]


@lru_cache(maxsize=4)
def _contours(preference: Taste, size: Bundle) -> Floats:
    bundles = [(size[0] * share, size[1] * share) for share in np.arange(1, 8) / 8]
    return with_gaps([_curve(preference, bundle, size) for bundle in bundles])


def _curve(preference: Taste, bundle: Bundle, size: Bundle, utility: float | None = None) -> Floats:
    if isinstance(preference, Preference):
        return geometry.indifference_curve(preference, bundle, size)
    return sampled_geometry.level_curve(preference, bundle, size, utility)


DIAGRAM = Diagram(
    name="curves",
    title="Curves",
    about="The selected agent’s path over its indifference curves",
    layers=(
        "bundle",
        "curve",
        "preferred",
        "other-curves",
        "path",
        "tangent",
        "budget-line",
        "competitive",
    ),
    draw=_draw,
    needs=PREFERENCES,
    agents=1,
    room="square",
    invitation="Click an agent to see its path over its indifference curves.",
)

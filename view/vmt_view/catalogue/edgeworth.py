"""The `edgeworth` diagram: the Edgeworth box of two agents."""

import math
from functools import lru_cache
from itertools import pairwise, takewhile

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.accounts import trade_gains
from vmt_recorder.economics import Preference, UtilitySamples, agent_bundle, describe_preferences
from vmt_recorder.model import Floats, Ints, Mask, PlaybackAgentState
from vmt_recorder.run import AgentHistory, Overview
from vmt_recorder.wording import format_count, format_number, format_quantity
from vmt_view.axes import Axis
from vmt_view.diagram import (
    NEEDS_PREFERENCES,
    SAMPLES_FOOTNOTE,
    Diagram,
    NothingToDrawError,
    Subject,
)
from vmt_view.geometry import Bundle, EdgeworthBox, indifference_curve, other_bundle
from vmt_view.markets import budgets
from vmt_view.marks import (
    NO_POINTS,
    Area,
    Card,
    Chart,
    Drawing,
    Footnote,
    Line,
    Mark,
    Points,
    Show,
    dash_line,
    join_pieces,
)
from vmt_view.sampled_geometry import SampledBox
from vmt_view.world_rules import eased_fraction

Box = EdgeworthBox | SampledBox

_TAX_FOOTNOTE = Footnote(
    "Each taxed trade resizes the box, so their path is not drawn.", is_omission=True
)
_OTHER_SCALE = "No box can be drawn: the samples of utility are on another scale than this pair."
_PREFERRED_LAYERS = "first-prefers", "second-prefers"
_MAX_PATH_POINTS = 200
_MIN_SIDE_RATIO = 8
"""For sampled utility, a side of the box must be this many times the smallest sampled amount."""


def _draw_edgeworth_box(subject: Subject) -> Drawing:
    run, theme = subject.run, subject.theme
    one, other = map(subject.agent_state, subject.agents)
    box = _build_box(subject, one, other)
    names = run.names.title(one.id), run.names.title(other.id)
    steps, partners = AgentHistory.for_run(run, one.id).partners.until(subject.frame.step)
    steps = steps[partners[:, 0] == other.id]
    when, path = _allocation_path(subject, steps, box.size)
    start, traded, other_moves = _split_path(when, path, set(steps.tolist()))
    now, policy = path[-1], run.policy(subject.frame.step)
    is_alone = len(subject.frame.agents) == 2 and not policy.description
    marks = [
        *_static_marks(box, start, theme, moved=start != now),
        *_preferred_areas(subject, box, now, names),
        *_current_marks(box, now, theme, names),
        *_market_marks(box, start, theme, is_alone=is_alone),
    ]
    marks += _called_price_marks(subject, now, box.size) or _tangent_marks(box, now, theme)
    for move in other_moves:
        line = Line("path", move, theme.text, 1.5, label="Not by their trade")
        marks.append(dash_line(line, box.size))
    marks += [
        Line("path", join_pieces(traded), theme.accent, label="Their trades so far"),
        Points("path", np.array(path[:-1]), theme.accent, 6, clicks=[Show(step) for step in when]),
        Points("allocation", np.array(now), theme.text, 10, rim=theme.ground, label="Now"),
    ]
    words: list[Card | Footnote] = [
        _agent_card(subject, one, other, theme.first),
        _agent_card(subject, other, one, theme.second),
        _trade_count_footnote(subject, steps),
    ]
    words += [SAMPLES_FOOTNOTE] if isinstance(box, SampledBox) else []
    words += [_TAX_FOOTNOTE] if policy.tax else []
    title = f"The Edgeworth box of {run.names.mention(one.id)} and {run.names.mention(other.id)}"
    return Drawing(title, [_chart(subject, marks, box, names)], words)


def _chart(subject: Subject, marks: list[Mark], box: Box, names: tuple[str, str]) -> Chart:
    """Put `marks` in a square chart, with each agent's axes starting from an opposite corner."""
    theme, sides = subject.theme, list(zip(subject.run.world.goods, box.size, strict=True))
    x, y = (Axis(0.0, side, f"{names[0]}’s {good}", color=theme.first) for good, side in sides)
    far = [Axis(side, 0.0, f"{names[1]}’s {good}", color=theme.second) for good, side in sides]
    return Chart(x, y, marks, shape="square", far_axes=(far[0], far[1]))


def _build_box(subject: Subject, one: PlaybackAgentState, other: PlaybackAgentState) -> Box:
    """Return two agents' Edgeworth box: their preferences, and their combined holdings as size."""
    goods, names = subject.run.world.goods, subject.run.names
    first, second = subject.preference_of(one), subject.preference_of(other)
    width, height = np.add(agent_bundle(one, goods), agent_bundle(other, goods)).tolist()
    if not (0 < width < math.inf and 0 < height < math.inf):
        raise NothingToDrawError(
            f"{names.title(one.id)} and {names.mention(other.id)} have no {goods[width > 0]} "
            f"at step {subject.frame.step:,}, so there is nothing to swap."
        )
    if isinstance(first, Preference) and isinstance(second, Preference):
        return EdgeworthBox(first, second, (width, height))
    for samples in (each for each in (first, second) if isinstance(each, UtilitySamples)):
        for (low, high), side in zip(samples.spans, (width, height), strict=True):
            if not _MIN_SIDE_RATIO * low <= side <= high:
                raise NothingToDrawError(_OTHER_SCALE)
    x, y = agent_bundle(one, goods)
    return SampledBox(first, second, (width, height), {(x, y): (one.utility, other.utility)})


def _allocation_path(
    subject: Subject, trades: Ints, size: Bundle
) -> tuple[list[int], list[Bundle]]:
    """Return the steps and allocations before and after the pair's trades in a box of this size.

    The list of allocations ends with the current one, which has no step.
    """
    run, step = subject.run, subject.frame.step
    x, y = agent_bundle(subject.agent_state(subject.agents[0]), run.world.goods)
    histories = [AgentHistory.for_run(run, agent_id) for agent_id in subject.agents]
    if not len(trades) or any(history.loaded_through < trades[-1] for history in histories):
        return [], [(x, y)]
    steps = np.unique(np.concatenate((trades - 1, trades)))
    mine, theirs = (history.bundles_at(steps) for history in histories)
    in_box = np.asarray(np.isclose(mine + theirs, size).all(axis=1))
    if in_box.sum() > _MAX_PATH_POINTS:
        in_box[in_box] = _thin_path(np.isin(steps[in_box], trades), mine[in_box])
    path = [(first, second) for first, second in mine[in_box].tolist()]
    before = list(takewhile(lambda point: point != (x, y), path))
    if trades[-1] == step and subject.progress < 1 and before:
        (x0, y0), share = before[-1], eased_fraction(subject.progress)
        path, x, y = before, x0 + (x - x0) * share, y0 + (y - y0) * share
    return steps[in_box].tolist()[: len(path)], [*path, (x, y)]


def _thin_path(is_trade: Mask, path: Floats) -> Mask:
    """Choose which points of a long path to draw, keeping where its latest trades began."""
    moved = np.r_[True, (path[1:] != path[:-1]).any(axis=1)]
    start = int(np.flatnonzero(moved & ~is_trade).max(initial=0))
    kept = np.zeros(len(path), np.bool_)
    # Only points reached by a trade are kept, so that the line of trades is unbroken.
    traded = start + np.flatnonzero(is_trade[start:])
    kept[traded[:: len(traded) // _MAX_PATH_POINTS + 1]] = True
    kept[traded[-2:]] = True
    kept[min(start, len(path) - _MAX_PATH_POINTS) : start + 1] = True
    return kept


def _split_path(
    when: list[int], path: list[Bundle], trades: set[int]
) -> tuple[Bundle, list[Floats], list[Floats]]:
    """Split a path into series of trades and the other moves between them, such as gifts.

    Returns the allocation where the latest series began, the series, and the other moves.
    """
    series = [[path[0]]]
    for index, point in enumerate(path[1:], 1):
        # The last point is the present, which follows the last trade unless that is under way.
        is_trade = (when[index] in trades) if index < len(when) else when[-1] + 1 in trades
        if is_trade or point == series[-1][-1]:
            series[-1].append(point)
        else:
            series.append([point])
    moves = [np.array((one[-1], other[0])) for one, other in pairwise(series)]
    return series[-1][0], list(map(np.array, series)), moves


@lru_cache(maxsize=2)
def _market_marks(box: Box, start: Bundle, theme: Theme, *, is_alone: bool) -> list[Mark]:
    """Draw the core from the endowment `start`, and the two agents' competitive equilibrium.

    `is_alone` says that the run has no other agents, and no tax or price limit.
    """
    if not isinstance(box, EdgeworthBox):
        return []
    core = budgets.core_outline(box, start, _contract_curve(box)[:2])
    marks: list[Mark] = [Line("core", core, theme.gain, 4, label="Core")]
    if found := budgets.competitive_allocation(box, start):
        line = budgets.line_through(start, found[0], box.size)
        label = "Competitive" if is_alone else "Free market of two"
        budget_line = Line("budget-line", line, theme.muted, 1.3, label="Budget line")
        marks.append(dash_line(budget_line, box.size))
        marks.append(Points("competitive", np.array(found[1]), theme.warning, 8, label=label))
    return marks


def _tangent_marks(box: Box, at: Bundle, theme: Theme) -> list[Mark]:
    """Draw a short tangent to each agent's indifference curve through the allocation `at`."""
    if not isinstance(box, EdgeworthBox):
        return []
    rates = box.first.rate(*at), box.second.rate(*other_bundle(at, box.size))
    lines = join_pieces([budgets.tangent(at, rate, box.size) for rate in rates])
    return [Line("tangents", lines, theme.text, 1.2, label="Tangents")]


def _called_price_marks(subject: Subject, at: Bundle, size: Bundle) -> list[Mark]:
    """Draw the budget line of an auctioneer's called price, and each agent's choice on it."""
    market, theme = subject.run.market, subject.theme
    one, other = map(subject.agent_state, subject.agents)
    if not 0 < (price := one.attributes.get(market.called_price_attribute or "", 0)) < math.inf:
        return []
    line = budgets.line_through(at, price, size)
    marks: list[Mark] = [Line("call", line, theme.text, 1.5, label="Called price")]
    for agent, sign, color in ((one, 1, theme.first), (other, -1, theme.second)):
        bought = sign * market.net_order(agent.attributes)
        choice = np.add(at, (bought, -bought * price))
        label = f"{subject.run.names.title(agent.id)}’s pick"
        marks.append(Points("call", choice, color, 12 if sign > 0 else 7, label=label))
    return marks


@lru_cache(maxsize=2)
def _static_marks(box: Box, start: Bundle, theme: Theme, *, moved: bool) -> list[Mark]:
    """Draw what stays fixed as agents trade: the first curves and gains, and any efficient area."""
    lower, upper, thick = _contract_curve(box)
    marks: list[Mark] = []
    if thick:
        outline, grey = np.vstack((lower, upper[::-1])), mix_colors(theme.ground, theme.muted, 0.22)
        marks.append(Area("contract-curve", outline, grey, label="Efficient too", static=True))
    lens = box.lens(start) if moved else NO_POINTS
    shade = mix_colors(theme.ground, theme.gain, 0.11)
    marks.append(Area("start", lens, shade, label="Gains at the start", static=True))
    if moved:
        for curve, color in zip(box.curves(start), (theme.first, theme.second), strict=True):
            faint = mix_colors(theme.ground, color, 0.35)
            marks.append(Line("start", curve, faint, 1, static=True))
    return marks


def _preferred_areas(subject: Subject, box: Box, at: Bundle, names: tuple[str, str]) -> list[Mark]:
    """Shade the allocations that each agent prefers to the current one, if a lesson asks for it."""
    if not isinstance(box, EdgeworthBox) or subject.named_layers.isdisjoint(_PREFERRED_LAYERS):
        return []
    beyond = np.array(((1.1, 0), (1.1, 1.1), (0, 1.1))) * box.size
    rest, theme = other_bundle(at, box.size), subject.theme
    first = np.vstack((indifference_curve(box.first, at, box.size), beyond))
    second = box.size - np.vstack((indifference_curve(box.second, rest, box.size), beyond))
    sides = zip(_PREFERRED_LAYERS, (first, second), (theme.first, theme.second), names, strict=True)
    return [
        Area(layer, outline, color, 0.16, label=f"Better for {name}")
        for layer, outline, color, name in sides
    ]


@lru_cache(maxsize=2)
def _current_marks(box: Box, at: Bundle, theme: Theme, names: tuple[str, str]) -> list[Mark]:
    """Draw the indifference curves through point `at`, the area between, and the contract curve."""
    (lower, upper, thick), (first, second) = _contract_curve(box), box.curves(at)
    contract = join_pieces([lower, upper]) if thick else lower
    shade = mix_colors(theme.ground, theme.gain, 0.38)
    return [
        Area("lens", box.lens(at), shade, label="Both would gain"),
        Line("first-curve", first, theme.first, 2.5, label=f"{names[0]}’s curve"),
        Line("second-curve", second, theme.second, 2.5, label=f"{names[1]}’s curve"),
        Line("contract-curve", contract, theme.muted, label="Contract curve"),
    ]


@lru_cache(maxsize=2)
def _contract_curve(box: Box) -> tuple[Floats, Floats, bool]:
    """Return the two edges of the contract curve, and whether there is an area between them."""
    lower, upper = box.contract_curve()
    is_thin = np.allclose(lower / box.size, upper / box.size, atol=1e-4, equal_nan=True)
    return lower, upper, not is_thin


def _agent_card(
    subject: Subject, agent: PlaybackAgentState, other: PlaybackAgentState, color: str
) -> Card:
    """Return a text panel of an agent's utility, holdings and gain from trading with `other`."""
    goods, names, pair = subject.run.world.goods, subject.run.names, (agent.id, other.id)
    theirs = (t for t in subject.frame.trades if {t.agent1_id, t.agent2_id} == set(pair))
    gains = (trade_gains(trade)[trade.agent2_id == agent.id] for trade in theirs)
    known = [gain for gain in gains if gain is not None]
    change = f"  ({format_number(sum(known), signed=True)})" if known else ""
    subtitle = f"agent {agent.id}" if names.unique_name(agent.id) else agent.label or agent.kind
    held = " and ".join(map(format_quantity, agent_bundle(agent, goods), goods))
    return Card(
        " · ".join(filter(None, (names.title(agent.id), subtitle))),
        color,
        f"Utility {format_number(agent.utility)}{change}",
        (f"Holds {held}", describe_preferences(agent)),
        changed=bool(known),
        click=Show(None, pair, "inspector"),
        tip="Why it did what it did",
    )


def _trade_count_footnote(subject: Subject, steps: Ints) -> Footnote:
    """Return a footnote on how often the two agents have traded, given the steps of the trades."""
    run, now = subject.run, subject.frame.step
    tally = format_count(len(steps), "trade") if len(steps) else "no trade"
    uncounted = run.coverage.gaps, run.coverage.skipped, Overview.for_run(run).crowded_steps
    if any(each.within(0, now) for each in uncounted):
        text = f"Not all trades so far are counted; among those that are, they made {tally}."
        return Footnote(text, is_omission=True)
    button = None
    if len(steps) and (last := int(steps[-1])) != now:
        button = f"Go to the last of their {tally}, at step {last:,}", Show(last, subject.agents)
    return Footnote(f"They have made {tally} with each other so far.", button)


DIAGRAM = Diagram(
    name="edgeworth",
    title="Edgeworth box",
    about="The gains from trade between two agents",
    layers=(
        *("allocation", "first-curve", "second-curve", *_PREFERRED_LAYERS),
        *("lens", "contract-curve", "path", "start", "tangents"),
        *("core", "budget-line", "competitive", "call"),
    ),
    draw=_draw_edgeworth_box,
    needs=NEEDS_PREFERENCES,
    agents=2,
    opens_first=lambda run, looks: run.market.is_centralized and looks.population == 2,
    room="square and words",
    selection_prompt="Click an agent that trades, or Shift+click any two, to see their box.",
)

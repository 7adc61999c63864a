"""The Edgeworth box of two agents."""

import math
from functools import lru_cache
from itertools import pairwise, takewhile

import numpy as np

from vmt_assets.palette import mix
from vmt_assets.themes import Theme
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.preferences import Preference, bundle_of, describe_preferences
from vmt_recorder.model.utility_samples import UtilitySamples
from vmt_recorder.model.values import Floats, Ints, Mask
from vmt_recorder.run.explanation import trade_gains
from vmt_recorder.run.histories import Life, Overview
from vmt_recorder.run.policy import CALLED_PRICE
from vmt_recorder.wording import amount, counted, number
from vmt_view.axes import Axis
from vmt_view.diagram import FROM_SAMPLES, PREFERENCES, Diagram, NothingToDrawError, Subject
from vmt_view.geometry import Bundle, EdgeworthBox, indifference_curve
from vmt_view.markets import budgets
from vmt_view.marks import (
    NOWHERE,
    Area,
    Card,
    Chart,
    Drawing,
    Line,
    Mark,
    Points,
    Remark,
    Show,
    dashed,
    with_gaps,
)
from vmt_view.sampled_geometry import SampledBox
from vmt_view.world_rules import eased

Box = EdgeworthBox | SampledBox

_RESIZED = Remark("Each taxed trade resizes the box, so their path is not drawn.", caveat=True)
_PREFERRED = "first-prefers", "second-prefers"
_MOST_POINTS = 200
_FINEST = 8
"""A side of a box is at least so many times the least amount that was sampled."""


def _draw(subject: Subject) -> Drawing:
    run, theme = subject.run, subject.theme
    one, other = map(subject.state_of, subject.agents)
    box, names = _box(subject, one, other), (run.names.title(one.id), run.names.title(other.id))
    steps, partners = Life.of(run, one.id).partners.until(subject.frame.step)
    steps = steps[partners[:, 0] == other.id]
    when, path = _path(subject, steps, box.size)
    clicks = [Show(step) for step in when]
    start, traded, given = _legs(when, path, set(steps.tolist()))
    policy = run.policy(subject.frame.step)
    is_alone = len(subject.frame.agents) == 2 and not policy.in_words
    marks = [
        *_start(box, start, theme, moved=start != path[-1]),
        *_preferred(subject, box, path[-1], names),
        *_present(box, path[-1], theme, names),
        *_market(box, start, theme, is_alone=is_alone),
        *(_call(subject, one, other, path[-1], box.size) or _tangents(box, path[-1], theme)),
        *[
            dashed(Line("path", leg, theme.text, 1.5, label="Not by their trade"), box.size)
            for leg in given
        ],
        Line("path", with_gaps(traded), theme.accent, label="Their trades so far"),
        Points("path", np.array(path[:-1]), theme.accent, 6, clicks=clicks),
        Points("allocation", np.array(path[-1]), theme.text, 10, rim=theme.ground, label="Now"),
    ]
    cards = _card(subject, one, other, theme.first), _card(subject, other, one, theme.second)
    caveats = [FROM_SAMPLES] * isinstance(box, SampledBox) + [_RESIZED] * bool(policy.tax)
    return Drawing(
        f"The Edgeworth box of {run.names.of(one.id)} and {run.names.of(other.id)}",
        [_chart(subject, marks, box, names)],
        (*cards, _tally(subject, steps), *caveats),
    )


def _chart(subject: Subject, marks: list[Mark], box: Box, names: tuple[str, str]) -> Chart:
    run, theme = subject.run, subject.theme
    x, y, far_x, far_y = (
        Axis(*ends, f"{name}’s {good}", colour=colour)
        for name, colour, far in ((names[0], theme.first, False), (names[1], theme.second, True))
        for good, most in zip(run.world.goods, box.size, strict=True)
        for ends in [(most, 0.0) if far else (0.0, most)]
    )
    return Chart(x, y, marks, shape="square", far=(far_x, far_y))


def _box(subject: Subject, one: PlaybackAgentState, other: PlaybackAgentState) -> Box:
    goods, names = subject.run.world.goods, subject.run.names
    first, second = subject.preference_of(one), subject.preference_of(other)
    width, height = np.add(bundle_of(one, goods), bundle_of(other, goods)).tolist()
    if not (0 < width < math.inf and 0 < height < math.inf):
        raise NothingToDrawError(
            f"{names.title(one.id)} and {names.of(other.id)} have no {goods[width > 0]} at step "
            f"{subject.frame.step:,}, so there is nothing to swap."
        )
    if isinstance(first, Preference) and isinstance(second, Preference):
        return EdgeworthBox(first, second, (width, height))
    spans = (
        span
        for each in (first, second)
        if isinstance(each, UtilitySamples)
        for span in zip(each.spans, (width, height), strict=True)
    )
    if not all(_FINEST * least <= side <= most for (least, most), side in spans):
        raise NothingToDrawError(
            "No box can be drawn: the samples of utility are on another scale than this pair."
        )
    x, y = bundle_of(one, goods)
    return SampledBox(first, second, (width, height), {(x, y): (one.utility, other.utility)})


def _path(subject: Subject, trades: Ints, size: Bundle) -> tuple[list[int], list[Bundle]]:
    """The allocations around their trades in this same box, with their steps; then the present."""
    run, step = subject.run, subject.frame.step
    x, y = bundle_of(subject.state_of(subject.agents[0]), run.world.goods)
    lives = [Life.of(run, agent_id) for agent_id in subject.agents]
    if not len(trades) or any(life.through < trades[-1] for life in lives):
        return [], [(x, y)]
    steps = np.unique(np.concatenate((trades - 1, trades)))
    mine, theirs = (life.bundles_at(steps) for life in lives)
    here = np.asarray(np.isclose(mine + theirs, size).all(axis=1))
    if here.sum() > _MOST_POINTS:
        here[here] = _thinned(np.isin(steps[here], trades), mine[here])
    path = [(first, second) for first, second in mine[here].tolist()]
    before = list(takewhile(lambda point: point != (x, y), path))
    if trades[-1] == step and subject.progress < 1 and before:
        (x0, y0), share = before[-1], eased(subject.progress)
        path, x, y = before, x0 + (x - x0) * share, y0 + (y - y0) * share
    return steps[here].tolist()[: len(path)], [*path, (x, y)]


def _thinned(is_trade: Mask, path: Floats) -> Mask:
    """Choose the points of a long path to draw. They include where its latest run began."""
    moved = np.r_[True, (path[1:] != path[:-1]).any(axis=1)]
    start = int(np.flatnonzero(moved & ~is_trade).max(initial=0))
    kept = np.zeros(len(path), np.bool_)
    # Only points reached by a trade are taken, so that the run is not seen to break.
    traded = start + np.flatnonzero(is_trade[start:])
    kept[traded[:: len(traded) // _MOST_POINTS + 1]] = True
    kept[traded[-2:]] = True
    kept[min(start, len(path) - _MOST_POINTS) : start + 1] = True
    return kept


def _legs(
    when: list[int], path: list[Bundle], trades: set[int]
) -> tuple[Bundle, list[Floats], list[Floats]]:
    """Where their latest run of trades began; the runs; and the moves between, such as a gift."""
    runs = [[path[0]]]
    for rank, point in enumerate(path[1:], 1):
        # The last point is the present, which follows the last trade unless that is under way.
        is_trade = (when[rank] in trades) if rank < len(when) else when[-1] + 1 in trades
        if is_trade or point == runs[-1][-1]:
            runs[-1].append(point)
        else:
            runs.append([point])
    moves = [np.array((one[-1], other[0])) for one, other in pairwise(runs)]
    return runs[-1][0], list(map(np.array, runs)), moves


@lru_cache(maxsize=2)
def _market(box: Box, start: Bundle, theme: Theme, *, is_alone: bool) -> list[Mark]:
    """What trade from `start` can lead to, and where a free market of just these two would."""
    if not isinstance(box, EdgeworthBox):
        return []
    core = budgets.core(box, start, _contract(box)[:2])
    marks: list[Mark] = [Line("core", core, theme.gain, 4, label="Core")]
    if found := budgets.competitive(box, start):
        line = budgets.line_through(start, found[0], box.size)
        label = "Competitive" if is_alone else "Free market of two"
        marks.append(
            dashed(Line("budget-line", line, theme.muted, 1.3, label="Budget line"), box.size)
        )
        marks.append(Points("competitive", np.array(found[1]), theme.warning, 8, label=label))
    return marks


def _tangents(box: Box, at: Bundle, theme: Theme) -> list[Mark]:
    if not isinstance(box, EdgeworthBox):
        return []
    rates = box.first.rate(*at), box.second.rate(box.size[0] - at[0], box.size[1] - at[1])
    lines = with_gaps([budgets.tangent(at, rate, box.size) for rate in rates])
    return [Line("tangents", lines, theme.text, 1.2, label="Tangents")]


def _call(
    subject: Subject, one: PlaybackAgentState, other: PlaybackAgentState, at: Bundle, size: Bundle
) -> list[Mark]:
    """While an auctioneer calls a price: its line, and where on it each would like to be."""
    if not 0 < (price := one.attributes.get(CALLED_PRICE, 0)) < math.inf:
        return []
    theme = subject.theme
    marks: list[Mark] = [
        Line("call", budgets.line_through(at, price, size), theme.text, 1.5, label="Called price")
    ]
    for agent, sign, colour in ((one, 1, theme.first), (other, -1, theme.second)):
        bought = sign * (agent.attributes.get("buy", 0) - agent.attributes.get("sell", 0))
        wish = np.add(at, (bought, -bought * price))
        label = f"{subject.run.names.title(agent.id)}’s pick"
        marks.append(Points("call", wish, colour, 12 if sign > 0 else 7, label=label))
    return marks


@lru_cache(maxsize=2)
def _start(box: Box, start: Bundle, theme: Theme, *, moved: bool) -> list[Mark]:
    """What stays as it is while the two trade."""
    lower, upper, thick = _contract(box)
    marks: list[Mark] = []
    if thick:
        outline, shade = np.vstack((lower, upper[::-1])), mix(theme.ground, theme.muted, 0.22)
        marks.append(Area("contract-curve", outline, shade, label="Efficient too", static=True))
    lens, shade = box.lens(start) if moved else NOWHERE, mix(theme.ground, theme.gain, 0.11)
    marks.append(Area("start", lens, shade, label="Gains at the start", static=True))
    if moved:
        for curve, colour in zip(box.curves(start), (theme.first, theme.second), strict=True):
            marks.append(Line("start", curve, mix(theme.ground, colour, 0.35), 1, static=True))
    return marks


def _preferred(subject: Subject, box: Box, at: Bundle, names: tuple[str, str]) -> list[Mark]:
    """The side of each curve that its owner likes better, for a lesson that names it."""
    if not isinstance(box, EdgeworthBox) or not subject.named_layers.intersection(_PREFERRED):
        return []
    beyond = np.array(((1.1, 0), (1.1, 1.1), (0, 1.1))) * box.size
    rest, theme = (box.size[0] - at[0], box.size[1] - at[1]), subject.theme
    first = np.vstack((indifference_curve(box.first, at, box.size), beyond))
    second = box.size - np.vstack((indifference_curve(box.second, rest, box.size), beyond))
    sides = zip(_PREFERRED, (first, second), (theme.first, theme.second), names, strict=True)
    return [
        Area(layer, outline, colour, 0.16, label=f"Better for {name}")
        for layer, outline, colour, name in sides
    ]


@lru_cache(maxsize=2)
def _present(box: Box, at: Bundle, theme: Theme, names: tuple[str, str]) -> list[Mark]:
    (lower, upper, thick), (first, second) = _contract(box), box.curves(at)
    contract = with_gaps([lower, upper]) if thick else lower
    return [
        Area("lens", box.lens(at), mix(theme.ground, theme.gain, 0.38), label="Both would gain"),
        Line("first-curve", first, theme.first, 2.5, label=f"{names[0]}’s curve"),
        Line("second-curve", second, theme.second, 2.5, label=f"{names[1]}’s curve"),
        Line("contract-curve", contract, theme.muted, label="Contract curve"),
    ]


@lru_cache(maxsize=2)
def _contract(box: Box) -> tuple[Floats, Floats, bool]:
    """The edges of the contract curve, and whether there is room between them."""
    lower, upper = box.contract_curve()
    return (
        lower,
        upper,
        not np.allclose(lower / box.size, upper / box.size, atol=1e-4, equal_nan=True),
    )


def _card(
    subject: Subject, agent: PlaybackAgentState, other: PlaybackAgentState, colour: str
) -> Card:
    goods, names, pair = subject.run.world.goods, subject.run.names, (agent.id, other.id)
    theirs = (t for t in subject.frame.trades if {t.agent1_id, t.agent2_id} == set(pair))
    gains = (trade_gains(trade)[trade.agent2_id == agent.id] for trade in theirs)
    known = [gain for gain in gains if gain is not None]
    change = f"  ({number(sum(known), signed=True)})" if known else ""
    also = f"agent {agent.id}" if names.own(agent.id) else agent.label or agent.kind
    return Card(
        " · ".join(filter(None, (names.title(agent.id), also))),
        colour,
        f"Utility {number(agent.utility)}{change}",
        (
            f"Holds {' and '.join(map(amount, bundle_of(agent, goods), goods))}",
            describe_preferences(agent),
        ),
        changed=bool(known),
        click=Show(None, pair, "inspector"),
        tip="Why it did what it did",
    )


def _tally(subject: Subject, steps: Ints) -> Remark:
    run, now = subject.run, subject.frame.step
    tally = counted(len(steps), "trade") if len(steps) else "no trade"
    unseen = run.lacks.lost, run.lacks.skipped, Overview.of(run).crowded
    if any(next(iter(each))[0] <= now for each in unseen if each):
        return Remark(
            f"Not all trades so far are counted; among those that are, they made {tally}.",
            caveat=True,
        )
    button = None
    if len(steps) and (last := int(steps[-1])) != now:
        button = f"Go to the last of their {tally}, at step {last:,}", Show(last, subject.agents)
    return Remark(f"They have made {tally} with each other so far.", button)


DIAGRAM = Diagram(
    name="edgeworth",
    title="Edgeworth box",
    about="The gains from trade between two agents",
    layers=(
        "allocation",
        "first-curve",
        "second-curve",
        *_PREFERRED,
        "lens",
        "contract-curve",
        "path",
        "start",
        "tangents",
        "core",
        "budget-line",
        "competitive",
        "call",
    ),
    draw=_draw,
    needs=PREFERENCES,
    agents=2,
    leads=lambda run, looks: bool(looks.calls) and looks.population == 2,
    room="square and words",
    invitation="Click an agent that trades, or Shift+click any two, to see their box.",
)

"""The `edgeworth` diagram: the Edgeworth box of two agents."""

from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from vmt_recorder.accounts import trade_gains
from vmt_recorder.economics import UtilitySamples
from vmt_recorder.model import NO_AGENT, Floats, FrameColumns, Ints, Mask
from vmt_recorder.run import AgentHistory, Overview
from vmt_recorder.wording import format_count, format_number, format_total
from vmt_view.axes import Axis
from vmt_view.changing import (
    as_column,
    changing,
    find_states,
    listed,
    map_values,
    repeat,
    vary,
    when,
)
from vmt_view.diagram import (
    NEEDS_PREFERENCES,
    SAMPLES_FOOTNOTE,
    Diagram,
    NothingToDrawError,
    Subject,
)
from vmt_view.geometry import EdgeworthBox
from vmt_view.markets.box_marks import PREFERRED_LAYERS, Box, BoxMarks
from vmt_view.markets.consumers import Consumers, drawing_keys, is_formula
from vmt_view.markets.trade_paths import find_paths
from vmt_view.marks import Card, Chart, Drawing, Footnote, Show
from vmt_view.sampled_geometry import SampledBox

_TAX_FOOTNOTE = Footnote(
    "Each taxed trade resizes the box, so their path is not drawn.", is_omission=True
)
_OTHER_SCALE = "No box can be drawn: the samples of utility are on another scale than this pair."
_MIN_SIDE_RATIO = 8
"""For sampled utility, a side of the box must be this many times the smallest sampled amount."""


def _draw_edgeworth_box(subject: Subject) -> Drawing:
    """Draw the box of the selected agent and its partner, which may differ from step to step."""
    partners, goods = subject.partners(), subject.run.world.goods
    rows = np.array([subject.rows_of(subject.agents[0]), subject.rows_of(partners)])
    keys = drawing_keys(subject, *rows)
    # The agents' groups decide the colours.
    groups = subject.looks.groups_of(subject.table.agents).codes
    keys = [*zip(keys, *groups[rows].tolist(), strict=True)] if len(groups) else keys
    # Steps with nothing to draw are grouped by the reason.
    for position in np.flatnonzero(rows.min(axis=0) < 0):
        keys[position] = "absent", partners[position], rows[0, position] < 0
    if len(present := np.flatnonzero(rows.min(axis=0) >= 0)):
        pair = (Consumers.at_rows(subject.table, goods, each) for each in rows[:, present])
        for position in present[~_has_area(*pair)]:
            keys[position] = "empty"
    return subject.draw_in_groups(keys, _draw_alike_boxes)


def _draw_alike_boxes(subject: Subject) -> Drawing:
    """Draw the box at steps that share their utility families, once for each distinct box."""
    run, partners, steps = subject.run, subject.partners(), subject.steps
    if partners[0] == NO_AGENT:
        name = run.names.title(subject.agents[0])
        raise NothingToDrawError(f"{name} has no partner to show. Select an agent that trades.")
    for agent_id in (subject.agents[0], int(partners[0])):
        subject.agent_state(agent_id)
    rows = subject.rows_of(subject.agents[0]), subject.rows_of(partners)
    one, other = (Consumers.at_rows(subject.table, run.world.goods, each) for each in rows)
    _check_size(subject, one, other)
    counts, latest = _count_trades(subject, partners)
    policies = np.searchsorted(sorted(run.market.policies), steps, side="right")
    called = [each.agents.attributes for each in (one, other) if run.market.called_price_attribute]
    firsts, states = find_states(
        *(*one.columns, *other.columns, counts, latest == steps, policies),
        *(column for attributes in called for column in attributes.values()),
        *(each.codes for agent in (one, other) for each in (agent.agents.label, agent.agents.kind)),
        subject.table.counts[subject.frame_indexes] == 2,
        _are_trades_uncounted(subject),
    )
    if len(firsts) > 1 and not (one.has_closed_forms & other.has_closed_forms).all():
        return subject.draw_in_groups(states.tolist(), _draw_alike_boxes)
    drawing = _draw_states(subject.take(firsts), one.take(firsts), other.take(firsts))
    return cast(Drawing, repeat(drawing, states))


def _draw_states(subject: Subject, one: Consumers, other: Consumers) -> Drawing:
    """Draw the box at each of the subject's steps, given the two agents at each."""
    run, names = subject.run, subject.run.names
    own, partners, size = subject.agents[0], other.agents.id, one.held + other.held
    box, policies = _build_box(subject, one, other), [*map(run.policy, subject.steps.tolist())]
    is_alone = subject.table.counts[subject.frame_indexes] == 2
    is_alone &= [not policy.description for policy in policies]
    paths = find_paths(subject, partners, one.held.T, size.T)
    box_marks = BoxMarks(subject, box, paths, (one, other))
    marks, (first, second) = box_marks.marks(is_alone), box_marks.colors
    x, y = _agent_axes(subject, one, size, first)
    top, right = (
        replace(a, start=a.end, end=0.0) for a in _agent_axes(subject, other, size, second)
    )
    words = listed(
        _agent_card(subject, one, other, first),
        _agent_card(subject, other, one, second),
        _trade_count_footnote(subject, partners),
        when(
            any(isinstance(each, UtilitySamples) for each in (box.first, box.second)),
            SAMPLES_FOOTNOTE,
        ),
        when([policy.tax != 0 for policy in policies], _TAX_FOOTNOTE),
    )
    title = vary(
        lambda n: f"The Edgeworth box of {names.mention(own)} and {names.mention(n)}", partners
    )
    return Drawing(title, [Chart(x, y, marks, shape="square", far_axes=(top, right))], words)


def _agent_axes(subject: Subject, agent: Consumers, size: Floats, color: str) -> list[Axis]:
    """Return an axis for each of an agent's goods, from zero to the side of the box."""
    names = vary(subject.run.names.title, agent.agents.id)
    return [
        Axis(
            0.0, changing(side.tolist()), map_values(partial(_axis_title, good), names), color=color
        )
        for good, side in zip(agent.goods, size, strict=True)
    ]


def _axis_title(good: str, name: str) -> str:
    return f"{name}’s {good}"


def _has_area(one: Consumers, other: Consumers) -> Mask:
    size = one.held + other.held
    return np.asarray(((size > 0) & np.isfinite(size)).all(axis=0))


def _check_size(subject: Subject, one: Consumers, other: Consumers) -> None:
    """Raise `NothingToDrawError` if the two agents have none of a good between them."""
    goods, names, size = one.goods, subject.run.names, one.held + other.held
    if _has_area(one, other).all():
        return

    def explain(partner: int, has_first_good: bool, step: int) -> str:
        return (
            f"{names.title(subject.agents[0])} and {names.mention(partner)} have no "
            f"{goods[has_first_good]} at step {step:,}, so there is nothing to swap."
        )

    raise NothingToDrawError(vary(explain, other.agents.id, size[0] > 0, subject.steps))


def _build_box(subject: Subject, one: Consumers, other: Consumers) -> Box:
    """Return two agents' Edgeworth box: their preferences, and their combined holdings as size."""
    first, second = one.preference(subject), other.preference(subject)
    width, height = map(as_column, one.held + other.held)
    if is_formula(first) and is_formula(second):
        return EdgeworthBox(first, second, (width, height))
    for samples in (each for each in (first, second) if isinstance(each, UtilitySamples)):
        for (low, high), side in zip(samples.spans, (width, height), strict=True):
            if not _MIN_SIDE_RATIO * low <= side <= high:
                raise NothingToDrawError(_OTHER_SCALE)
    mine, theirs = one.utilities[0], other.utilities[0]
    return SampledBox(first, second, (width, height), {one.bundle: (mine, theirs)})


def _count_trades(subject: Subject, partners: Ints) -> tuple[Ints, Ints]:
    """Count the selected agent's trades so far with the partner that is shown at each step.

    Returns the counts, and the step of the pair's latest trade, which is −1 if they have none.
    """
    steps, traded_with = AgentHistory.for_run(subject.run, subject.agents[0]).partners.until(None)
    counts, latest = np.zeros((2, len(partners)), np.int64)
    for partner in set(partners.tolist()):
        theirs, rows = steps[traded_with[:, 0] == partner], partners == partner
        counts[rows] = theirs.searchsorted(subject.steps[rows], side="right")
        latest[rows] = np.concatenate(([-1], theirs))[counts[rows]]
    return counts, latest


def _are_trades_uncounted(subject: Subject) -> Mask:
    """Return a mask of the steps by which some trades were not recorded, or were too many."""
    run = subject.run
    ranges = run.coverage.gaps, run.coverage.skipped, Overview.for_run(run).crowded_steps
    starts = [next(iter(each))[0] for each in ranges if each]
    return np.asarray(subject.steps >= min(starts, default=np.inf))


def _agent_card(subject: Subject, agent: Consumers, other: Consumers, color: str) -> Card:
    """Return a text panel of an agent's utility, holdings and gain from trading with `other`."""
    names, agents, frames = subject.run.names, agent.agents, subject.table.frames
    pairs = [*zip(agents.id.tolist(), other.agents.id.tolist(), strict=True)]
    indexes = subject.frame_indexes.tolist()
    gains = [_describe_gain(frames[n], pair) for n, pair in zip(indexes, pairs, strict=True)]
    utilities = map(format_number, agent.utilities)

    def title(agent_id: int, label: str | None, kind: str | None) -> str:
        subtitle = f"agent {agent_id}" if names.unique_name(agent_id) else label or kind
        return " · ".join(filter(None, (names.title(agent_id), subtitle)))

    return Card(
        vary(title, agents.id, agents.label.tolist(), agents.kind.tolist()),
        color,
        changing(f"Utility {text}{gain}" for text, gain in zip(utilities, gains, strict=True)),
        (agent.describe_holdings("Holds "), agent.describe_preferences()),
        changed=changing(map(bool, gains)),
        click=vary(lambda *pair: Show(None, pair, "inspector"), agents.id, other.agents.id),
        tip="Why it did what it did",
    )


def _describe_gain(frame: FrameColumns, pair: tuple[int, int]) -> str:
    """Return the first agent's gain from the pair's trades in a frame, in brackets, if known."""
    if not frame.trades:
        return ""
    theirs = (t for t in frame.trades if t.agent1_id in pair and t.agent2_id in pair)
    gains = (trade_gains(trade)[trade.agent2_id == pair[0]] for trade in theirs)
    known = [gain for gain in gains if gain is not None]
    return f"  ({format_total(sum(known), signed=True)})" if known else ""


def _trade_count_footnote(subject: Subject, partners: Ints) -> Any:
    """Return a footnote on how often the two agents have traded."""

    def footnote(partner: int, count: int, earlier: int, is_uncounted: bool) -> Footnote:
        tally = format_count(count, "trade") if count else "no trade"
        if is_uncounted:
            text = f"Not all trades so far are counted; among those that are, they made {tally}."
            return Footnote(text, is_omission=True)
        button = None
        if earlier >= 0:
            pair = subject.agents[0], partner
            button = f"Go to the last of their {tally}, at step {earlier:,}", Show(earlier, pair)
        return Footnote(f"They have made {tally} with each other so far.", button)

    counts, latest = _count_trades(subject, partners)
    earlier = np.where(latest == subject.steps, -1, latest)
    return vary(footnote, partners, counts, earlier, _are_trades_uncounted(subject))


DIAGRAM = Diagram(
    name="edgeworth",
    title="Edgeworth box",
    about="The gains from trade between two agents",
    layers=(
        *("allocation", "first-curve", "second-curve", *PREFERRED_LAYERS),
        *("lens", "contract-curve", "path", "start", "tangents"),
        *("core", "budget-line", "competitive", "call"),
    ),
    draw=_draw_edgeworth_box,
    needs=NEEDS_PREFERENCES,
    agents=2,
    opens_first=lambda run, looks: run.market.is_centralized and looks.population == 2,
    room="square and words",
    selection_prompt="Click an agent that trades, or Shift+click any two, to see their box.",
    draws_many_steps=True,
)

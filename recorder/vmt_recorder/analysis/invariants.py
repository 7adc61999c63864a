"""Checks of the invariants that should hold at every step of an economy."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vmt_recorder.analysis.comparison.differences import stocks_by_cell
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.agent_changes import align_earlier_state, holding_changes
from vmt_recorder.model.changing_values import CHANGING_VALUES_KEY
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.flows import net_flows
from vmt_recorder.model.large_integers import EXACT_SUFFIX, parse_exact_digits
from vmt_recorder.model.values import Floats, column_values, int_if_whole, is_absent
from vmt_recorder.model.world import metadata_names
from vmt_recorder.run.events import edited_goods
from vmt_recorder.run.reader import RunReader
from vmt_recorder.wording import format_exact, format_position, join_words

_ABSOLUTE_TOLERANCE = 1e-6
RELATIVE_TOLERANCE = 1e-12
_ROUNDING_ERROR = 1e-15


class Violation(NamedTuple):
    """A step at which an invariant fails, with the agent involved and a sentence on the failure."""

    step: int
    agent_id: int | None
    text: str


def find_harmful_trades(run: RunReader, strictly: bool) -> Iterator[Violation]:
    """Yield each trade that lowers an agent's utility or, if `strictly`, fails to raise it."""
    if not run.reports_trades:
        raise RecordingError(f"{run.path} does not know its trades. Give its adapter a trades().")
    for trade in run.trades_between(run.first_step, run.last_step):
        first = trade.agent1_id, trade.agent1_utility_before, trade.agent1_utility_after
        second = trade.agent2_id, trade.agent2_utility_before, trade.agent2_utility_after
        for (agent, before, after), (other, _, _) in ((first, second), (second, first)):
            if before is None or after is None:
                raise RecordingError(
                    f"{run.path} does not give the utilities around a trade at step "
                    f"{trade.step:,}. Have the adapter's trades() fill them in."
                )
            if not (after > before if strictly else after >= before):
                change = f"utility from {format_exact(before)} to {format_exact(after)}"
                text = f"trading with agent {other} took agent {agent}'s {change}"
                yield Violation(trade.step, agent, f"Step {trade.step:,}: {text}.")


def find_total_changes(run: RunReader, *names: str) -> Iterator[Violation]:
    """Yield each step at which the sum of these attributes, goods or model values changes."""
    last_total, unknown, found = None, set(names), []
    if not set(names) <= set(run.world.goods) and not run.has_attributes:
        raise RecordingError(
            f"{run.path} holds attributes only at its snapshots. Use the .vmtplay."
        )
    in_model = _model_numbers(run, names)
    for frame in run.frames(run.first_step, run.last_step):
        if frame.step in run.gaps:
            continue
        total: float = 0
        tolerance = 0.0
        for name in names:
            column = frame.agents.holdings().get(name, frame.agents.attributes.get(name))
            if column is None and name in in_model:
                column = in_model[name][[run.index_of(frame.step)]]
            unknown -= set() if column is None else {name}
            values = np.zeros(0) if column is None else column[~is_absent(column)]
            exact = _exact_total(frame.agents, name)
            total += int_if_whole(float(values.sum())) if exact is None else exact
            tolerance += RELATIVE_TOLERANCE * float(abs(values).sum()) if exact is None else 0
        is_same = last_total is None or total == last_total or abs(total - last_total) <= tolerance
        if not is_same:
            change = f"from {format_exact(last_total)} to {format_exact(total)}"
            found.append(Violation(frame.step, None, f"Step {frame.step:,}: it went {change}."))
        last_total = total
        # A mistyped name must not pass for a leak.
        while found and not unknown:
            yield found.pop(0)
    for name in sorted(unknown):
        agents = run.frame(run.first_step).agents
        numbers = run.debug.model_values.number_names() if run.debug else []
        held = join_words([*agents.holdings(), *agents.attributes, *numbers]) or "none"
        raise RecordingError(f"{run.path} has no attribute or good {name!r}. It has {held}.")


def _model_numbers(run: RunReader, names: Iterable[str]) -> dict[str, Floats]:
    """Return, at each frame, those of `names` that are numbers of the model and of no agent."""
    samples = [frame.agents for frame in run.sample_frames()]
    own = set(names).difference(*({**each.holdings(), **each.attributes} for each in samples))
    if run.debug is None:
        for name in own.intersection(metadata_names(run.metadata, CHANGING_VALUES_KEY)):
            raise RecordingError(f"{name} is the model's own value, which needs the .vmtrec.")
        return {}
    values = run.debug.model_values
    return values.columns(own.intersection(values.number_names()), np.array(run.frame_steps))


def _exact_total(agents: AgentColumns, name: str) -> int | None:
    """Return the exact total of an attribute or good that has large integers, or else None."""
    held = {f"{field}.{name}": getattr(agents, field).get(name) for field in ("carrying", "stored")}
    columns = {key: each for key, each in held.items() if each is not None}
    if not any(f"{key}{EXACT_SUFFIX}" in agents.states for key in columns or [name]):
        return None
    total = 0
    for key, column in (columns or {name: agents.attributes.get(name, np.zeros(0))}).items():
        digits = agents.states.get(f"{key}{EXACT_SUFFIX}")
        for row, value in enumerate(column_values(column)):
            if digits is not None and (text := digits[row]) is not None:
                value = parse_exact_digits(text)
            if not isinstance(value, int | None):
                return None
            total += value or 0
    return total


def find_unconserved_goods(run: RunReader) -> Iterator[Violation]:
    """Yield each change in an agent's goods that no trade, transfer or collection explains.

    A good is held in inventories, or in an attribute of its name. One that nobody ever holds, such
    as labour, is not checked, and nor is an agent in the step of its birth or death.
    """
    steps = run.first_step, run.last_step
    in_attributes, held = _find_goods(run)
    if not held:
        raise RecordingError(
            f"{run.path} records no goods. Have the adapter give the agents' inventories."
        )
    edits = edited_goods(run, *steps)
    frames = (_with_attributes_as_goods(frame, in_attributes) for frame in run.frames(*steps))
    for previous, current in pairwise(frames):
        touches_gap = previous.step in run.gaps or current.step in run.gaps
        if current.step == previous.step + 1 and not touches_gap:
            edited = net_flows(current.agents, (), edits.get(current.step, ()))
            yield from _conservation_violations(run, previous, current, edited, held)


def _find_goods(run: RunReader) -> tuple[set[str], set[str]]:
    """Return the goods that agents hold only as attributes, and all the goods that they hold."""
    holdings, attributes, moved = set[str](), set[str](), {*run.world.goods, run.trading.money}
    moved.update(good for market in run.markets for good in market.goods)
    steps = run.first_step, run.last_step
    for *_, agents in run.agent_blocks(*steps, ("carrying", "stored", "attributes")):
        holdings.update(agents.carrying, agents.stored)
        attributes.update(agents.attributes if run.has_attributes else ())
    moved.update(transfer.good for transfer in run.transfers_between(*steps))
    in_attributes = {name for name in attributes - holdings if name in moved}
    return in_attributes, holdings | in_attributes


def _with_attributes_as_goods(frame: FrameColumns, goods: set[str]) -> FrameColumns:
    """Return the frame with the attributes of these names among what its agents carry."""
    agents = frame.agents
    columns = {good: agents.attributes[good] for good in goods & agents.attributes.keys()}
    if not columns:
        return frame
    return replace(frame, agents=replace(agents, carrying={**agents.carrying, **columns}))


def _conservation_violations(
    run: RunReader,
    previous: FrameColumns,
    current: FrameColumns,
    edited: dict[str, Floats],
    goods: set[str],
) -> Iterator[Violation]:
    """Yield each change in goods between two frames that no trade, transfer or harvest explains.

    `edited` holds the amounts that code outside the simulation added. These always count.
    """
    agents, earlier = current.agents, align_earlier_state(current.agents, previous.agents)
    changes, traded = holding_changes(agents, earlier), _net_trade_flows(run, current)
    existed, collecting = previous.agents.rows_of(agents.id) >= 0, agents.action.equals("collect")
    zeros = np.zeros(len(agents))
    entries = "trades and transfers" if current.transfers else "trades"
    on_cells = run.has_playback and not run.world.continuous and len(previous.resources)
    holdings = agents.holdings()
    for good in filter(goods.__contains__, {**changes, **traded}):
        change, by_trade, edit = (each.get(good, zeros) for each in (changes, traded, edited))
        residual = np.where(existed, change - by_trade - edit, 0)
        # A large balance is stored with an error of more than the absolute tolerance.
        size = abs(holdings.get(good, zeros)) + abs(change)
        tolerance = _ABSOLUTE_TOLERANCE + _ROUNDING_ERROR * np.where(np.isfinite(size), size, 0)
        collected = collecting & (residual > tolerance)
        is_explained = ((abs(residual) <= tolerance) | collected) & (edit == 0)
        for row in np.flatnonzero(~is_explained).tolist():
            text = (
                f"Step {current.step:,}: agent {agents.id[row]}'s {good} changed by "
                f"{change[row]:+g}, but its {entries} account for {by_trade[row]:+g}."
            )
            if edit[row]:
                text += f" An outside edit changed them by {edit[row]:+g}."
            yield Violation(current.step, int(agents.id[row]), text)
        if on_cells and collected.any():
            pair = agents.take(collected), earlier.take(collected)
            yield from _find_overharvests(previous, good, *pair, residual[collected])


def _net_trade_flows(run: RunReader, frame: FrameColumns) -> dict[str, Floats]:
    """Return each agent's net gain of each good from a frame's trades and transfers."""
    if any(None in (t.quantity_from_agent1, t.quantity_from_agent2) for t in frame.trades):
        raise RecordingError(
            f"{run.path} does not give the quantities of a trade at step "
            f"{frame.step:,}. Have the adapter's trades() fill them in."
        )
    return net_flows(frame.agents, frame.trades, frame.transfers)


def _find_overharvests(
    start: FrameColumns, good: str, collectors: AgentColumns, earlier: AgentColumns, units: Floats
) -> Iterator[Violation]:
    """Yield a violation for each agent that collected more `units` than its cell held at `start`.

    `earlier` holds the collectors before the step, as they may have collected before moving.
    """
    near = np.isin(start.resources.x, [*collectors.x, *earlier.x])
    near &= np.isin(start.resources.y, [*collectors.y, *earlier.y])
    stocks = stocks_by_cell(start.resources.take(near))
    for row, taken in enumerate(units.tolist()):
        cells = [(good, float(t.x[row]), float(t.y[row])) for t in (collectors, earlier)]
        cell = next((each for each in cells if each in stocks), cells[0])
        left = stocks.get(cell, 0)
        stocks[cell] = max(left - taken, 0)
        if taken > left + _ABSOLUTE_TOLERANCE:
            step, agent, place = start.step + 1, int(collectors.id[row]), format_position(*cell[1:])
            text = f"agent {agent} collected {taken:g} {good} at {place}, where {left:g} were left"
            yield Violation(step, agent, f"Step {step:,}: {text}.")

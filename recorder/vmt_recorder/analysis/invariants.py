"""Rules that hold at every step of a sound economy."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vmt_recorder.analysis.comparison.differences import stocks_of
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.comparing import earlier_state, holding_changes
from vmt_recorder.model.flows import net_flows
from vmt_recorder.model.large_integers import EXACT_SUFFIX, integer_from
from vmt_recorder.model.values import Floats, column_values, is_absent
from vmt_recorder.run.edits import edited_goods
from vmt_recorder.run.run import Run
from vmt_recorder.wording import in_full, listed, place

_ROUNDING = 1e-6
_RELATIVE_ROUNDING = 1e-12


class Violation(NamedTuple):
    step: int
    agent_id: int | None
    text: str


def harmful_trades(run: Run, strictly: bool) -> Iterator[Violation]:
    if not run.knows_trades:
        raise RecordingError(f"{run.path} does not know its trades. Give its adapter a trades().")
    for trade in run.trades_between(run.first_step, run.last_step):
        for agent, other, before, after in (
            (
                trade.agent1_id,
                trade.agent2_id,
                trade.agent1_utility_before,
                trade.agent1_utility_after,
            ),
            (
                trade.agent2_id,
                trade.agent1_id,
                trade.agent2_utility_before,
                trade.agent2_utility_after,
            ),
        ):
            if before is None or after is None:
                raise RecordingError(
                    f"{run.path} does not give the utilities around a trade at step "
                    f"{trade.step:,}. Have the adapter's trades() fill them in."
                )
            if not (after > before if strictly else after >= before):
                text = (
                    f"Step {trade.step:,}: trading with agent {other} took agent {agent}'s utility "
                    f"from {in_full(before)} to {in_full(after)}."
                )
                yield Violation(trade.step, agent, text)


def changed_totals(run: Run, name: str) -> Iterator[Violation]:
    """The steps at which the sum of an attribute or a good over all agents changes."""
    last_total, known = None, False
    if name not in run.world.goods and not run.knows_attributes:
        raise RecordingError(
            f"{run.path} holds attributes only at its snapshots. Use the .vmtplay."
        )
    for frame in run.frames(run.first_step, run.last_step):
        if frame.step in run.unseen:
            continue
        column = frame.agents.holdings().get(name, frame.agents.attributes.get(name))
        known |= column is not None
        values = np.zeros(0) if column is None else column[~is_absent(column)]
        total, rounding = float(values.sum()), _RELATIVE_ROUNDING * float(abs(values).sum())
        if (exact := _exact_total(frame.agents, name)) is not None:
            total, rounding = exact, 0
        if last_total is not None and not (
            total == last_total or abs(total - last_total) <= rounding
        ):
            text = f"Step {frame.step:,}: it went from {in_full(last_total)} to {in_full(total)}."
            yield Violation(frame.step, None, text)
        last_total = total
    if not known:
        agents = run.frame(run.first_step).agents
        names = listed([*agents.holdings(), *agents.attributes]) or "none"
        raise RecordingError(f"{run.path} has no attribute or good {name!r}. It has {names}.")


def _exact_total(agents: AgentColumns, name: str) -> int | None:
    """The sum of an attribute or a good, if it is all integers and some are stored as digits."""
    held = {f"{field}.{name}": getattr(agents, field).get(name) for field in ("carrying", "stored")}
    columns = {key: each for key, each in held.items() if each is not None}
    if not any(f"{key}{EXACT_SUFFIX}" in agents.states for key in columns or [name]):
        return None
    total = 0
    for key, column in (columns or {name: agents.attributes.get(name, np.zeros(0))}).items():
        digits = agents.states.get(f"{key}{EXACT_SUFFIX}")
        for row, value in enumerate(column_values(column)):
            if digits is not None and (text := digits[row]) is not None:
                value = integer_from(text)
            if not isinstance(value, int | None):
                return None
            total += value or 0
    return total


def unexplained_goods(run: Run) -> Iterator[Violation]:
    """Goods that came or went by no trade, transfer or collection. Births and deaths are let be."""
    if not run.world.goods:
        raise RecordingError(
            f"{run.path} records no goods. Have the adapter give the agents' inventories."
        )
    edits = edited_goods(run, run.first_step, run.last_step)
    for was, now in pairwise(run.frames(run.first_step, run.last_step)):
        if now.step == was.step + 1 and was.step not in run.unseen and now.step not in run.unseen:
            edited = net_flows(now.agents, (), edits.get(now.step, ()))
            yield from _unexplained(run, was, now, edited)


def _unexplained(
    run: Run, was: FrameColumns, now: FrameColumns, edited: dict[str, Floats]
) -> Iterator[Violation]:
    """Check one step. An outside edit is a violation, and no part of a collection."""
    agents, earlier = now.agents, earlier_state(now.agents, was.agents)
    changes, traded = holding_changes(agents, earlier), _traded(run, now)
    lived, collecting = was.agents.rows_of(agents.id) >= 0, agents.action.equals("collect")
    nothing, entries = np.zeros(len(agents)), "trades" + " and transfers" * bool(now.transfers)
    on_cells = run.has_playback and not run.world.continuous and len(was.resources)
    for good in {**changes, **traded}:
        change, by_trade, edit = (each.get(good, nothing) for each in (changes, traded, edited))
        surplus = np.where(lived, change - by_trade - edit, 0)
        collected = collecting & (surplus > _ROUNDING)
        is_explained = ((abs(surplus) <= _ROUNDING) | collected) & (edit == 0)
        for row in np.flatnonzero(~is_explained).tolist():
            text = (
                f"Step {now.step:,}: agent {agents.id[row]}'s {good} changed by "
                f"{change[row]:+g}, but its {entries} account for {by_trade[row]:+g}."
            )
            if edit[row]:
                text += f" An outside edit changed them by {edit[row]:+g}."
            yield Violation(now.step, int(agents.id[row]), text)
        if on_cells and collected.any():
            pair = agents.take(collected), earlier.take(collected)
            yield from _overdrawn(was, good, *pair, surplus[collected])


def _traded(run: Run, frame: FrameColumns) -> dict[str, Floats]:
    """What each agent got of each good by trade or transfer, less what it gave."""
    if any(None in (t.quantity_from_agent1, t.quantity_from_agent2) for t in frame.trades):
        raise RecordingError(
            f"{run.path} does not give the quantities of a trade at step "
            f"{frame.step:,}. Have the adapter's trades() fill them in."
        )
    return net_flows(frame.agents, frame.trades, frame.transfers)


def _overdrawn(
    was: FrameColumns, good: str, collectors: AgentColumns, earlier: AgentColumns, units: Floats
) -> Iterator[Violation]:
    """Collections of more than a cell held. Hosts collect either before or after they move."""
    near = np.isin(was.resources.x, [*collectors.x, *earlier.x])
    near &= np.isin(was.resources.y, [*collectors.y, *earlier.y])
    stocks = stocks_of(was.resources.take(near))
    for row, taken in enumerate(units.tolist()):
        cells = [(good, float(t.x[row]), float(t.y[row])) for t in (collectors, earlier)]
        cell = next((each for each in cells if each in stocks), cells[0])
        left = stocks.get(cell, 0)
        stocks[cell] = max(left - taken, 0)
        if taken > left + _ROUNDING:
            agent = int(collectors.id[row])
            text = (
                f"Step {was.step + 1:,}: agent {agent} collected {taken:g} {good} at "
                f"{place(*cell[1:])}, where {left:g} were left."
            )
            yield Violation(was.step + 1, agent, text)

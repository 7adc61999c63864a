"""Joining consecutive steps into one table, and inferring trades, actions and statistics."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from operator import is_
from typing import Any, NamedTuple

import numpy as np

from vmt_recorder.model.agent_changes import (
    VALUE_FIELDS,
    changed_rows,
    moved_rows,
    take_earlier_rows,
)
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.columns import AgentColumns, FrameColumns, ResourceColumns, find_rows
from vmt_recorder.model.copies import (
    EDITABLE_FIELDS,
    PackedTable,
    join_columns,
    nest_columns,
    row_count,
)
from vmt_recorder.model.flows import FlowTotals, unexplained_changes
from vmt_recorder.model.means import mean_utility
from vmt_recorder.model.prices import mean_price
from vmt_recorder.model.records import DECISION_TYPES, INFERRED, TradeRecord, parse_action
from vmt_recorder.model.values import (
    NO_AGENT,
    Categorical,
    Floats,
    Ints,
    Mask,
    Texts,
    column_values,
    int_if_whole,
    row_sort_keys,
    unpack_ids,
)

_COMPARED_FIELDS = (*EDITABLE_FIELDS, *VALUE_FIELDS)
_OTHER_FIELDS = {*AgentColumns.__slots__} - {*_COMPARED_FIELDS, "action"}


class FirstTrade(NamedTuple):
    """An agent's first trade in a step: the other agent, and the goods given and received."""

    other_id: int
    gave: str
    got: str


class StepTable:
    """Consecutive captured steps as one table, with one row per agent per step.

    The captures' `conventions` may differ only in their goods. `agents` holds only the
    `_COMPARED_FIELDS`, and `action` as the simulation reported it.
    """

    def __init__(self, captures: Sequence[Capture]) -> None:
        self.captures, self.conventions = captures, captures[0].conventions
        self.copies = [capture.agents for capture in captures]
        self.counts = list(map(row_count, self.copies))
        self._matched: tuple[Sequence[PackedTable], AgentColumns, Ints | None] | None = None

    @cached_property
    def _compared_columns(self) -> dict[str, Any]:
        return join_columns(self.copies, (*_COMPARED_FIELDS, "action"))

    @cached_property
    def agents(self) -> AgentColumns:
        """The agents at the end of each step, with only the fields needed to infer changes."""
        return AgentColumns.from_columns(**nest_columns(self._compared_columns))

    def repeat_per_row(self, values: Sequence[Any]) -> Any:
        """Expand one value per step into a column with one value per row."""
        return np.array(values).repeat(self.counts)

    @cached_property
    def step(self) -> Ints:
        """For each row of `agents`, the simulation step that the row belongs to."""
        return np.asarray(self.repeat_per_row([capture.step for capture in self.captures]))

    @cached_property
    def before(self) -> AgentColumns:
        """The agents at the start of each step, or their current state where that is unknown."""
        if all(capture.before_edits is None for capture in self.captures):
            return self.previous
        return self._aligned_table([c.before or c.agents for c in self.captures])

    @cached_property
    def previous(self) -> AgentColumns:
        """The agents at the end of each previous step, before any changes made by user code."""
        return self._aligned_table([c.before_edits or c.before or c.agents for c in self.captures])

    def join_and_match(self, copies: Sequence[PackedTable]) -> tuple[AgentColumns, Ints | None]:
        """Concatenate other copies of the agents, one per step, and find each agent in them.

        Return the joined table and each agent's row index in it, with −1 for an absent agent. The
        indexes are None if both tables list the same agents in the same order.
        """
        # The summaries and the attribute rows nearly always ask for the same earlier tables.
        if self._matched is None or not all(map(is_, copies, self._matched[0])):
            table, rows = AgentColumns.from_copies(copies, _COMPARED_FIELDS), None
            if [copy["id"] for copy in copies] != [copy["id"] for copy in self.copies]:
                counts = list(map(row_count, copies))
                rows = self._find_rows_in_step(self.agents.id, table.id, counts)
            self._matched = copies, table, rows
        return self._matched[1:]

    @cached_property
    def trades(self) -> list[Sequence[TradeRecord]]:
        """The trades of each step, inferred where the simulation reports none."""
        inferred: dict[int, list[TradeRecord]] = {}
        if any(capture.trades is None for capture in self.captures):
            partners = self._find_rows_in_step(self.before.partner, self.agents.id, self.counts)
            for trade in _infer_trades(self, self._non_transfer_changes, partners):
                inferred.setdefault(trade.step, []).append(trade)
        return [inferred.get(c.step, ()) if c.trades is None else c.trades for c in self.captures]

    @cached_property
    def first_trades(self) -> dict[int, FirstTrade]:
        """Each trading agent's first trade in a step, by row index."""
        sides: dict[int, FirstTrade] = {}
        for _, trades, start, row_of in self._steps_with_flows(self.trades):
            for trade in trades:
                ids = trade.agent1_id, trade.agent2_id
                goods = trade.good_from_agent1, trade.good_from_agent2
                for own, other in ((0, 1), (1, 0)):
                    if ids[own] in row_of:
                        side = FirstTrade(ids[other], goods[own], goods[other])
                        sides.setdefault(start + row_of[ids[own]], side)
        return sides

    def flows(self, trades: Sequence[Sequence[TradeRecord]]) -> FlowTotals:
        """Return each row's totals of goods moved by transfers and by `trades`."""
        flows = FlowTotals(len(self.agents))
        for capture, step_trades, start, row_of in self._steps_with_flows(trades):
            flows.add(row_of, step_trades, capture.transfers, start)
        return flows

    @cached_property
    def actions(self) -> Texts:
        """Each agent's action, inferred if none is reported and the earlier state is known."""
        if self.conventions.is_manual:
            return self.agents.action
        reported = self.agents.action.map(parse_action)
        if None not in reported.names:
            return reported
        inferred = self._infer_actions()
        has_before = [capture.before is not None for capture in self.captures]
        if reported.names == (None,) and all(has_before):
            return inferred
        use_inferred = reported.equals(None) & self.repeat_per_row(has_before)
        codes = np.where(use_inferred, inferred.codes + len(reported.names), reported.codes)
        return Categorical(codes, (*reported.names, *inferred.names))

    @cached_property
    def summaries(self) -> dict[str, list[Any]]:
        """Statistics such as `trade_count` and `price`, each as a list with one value per step."""
        movers = moved_rows(self.agents, self.before)
        acted = ~self.actions.equals("idle", None)
        active = movers | changed_rows(self.agents, self.previous) | acted
        ends = list(accumulate(self.counts, initial=0))
        sales = zip(self.trades, (c.conventions.goods for c in self.captures), strict=True)
        return {
            "step": [capture.step for capture in self.captures],
            "agent_count": self.counts,
            "trade_count": list(map(len, self.trades)),
            "avg_utility": mean_utility(self.agents.utility, ends),
            "active": _count_per_step(active, ends),
            "moves": _count_per_step(movers, ends),
            "collections": _count_per_step(self.actions.equals("collect"), ends),
            "resource_count": [row_count(capture.resources) for capture in self.captures],
            "price": [mean_price(trades, goods) if trades else None for trades, goods in sales],
        }

    def agent_columns(self) -> dict[str, Any]:
        """Return every agent column that a frame stores. All-missing columns may be left out."""
        return (
            self._compared_columns
            | join_columns(self.copies, _OTHER_FIELDS)
            | {"action": self.actions}
        )

    def resources(self) -> ResourceColumns:
        """Return the resources of all steps, concatenated without sorting."""
        return ResourceColumns.from_copies([capture.resources for capture in self.captures])

    def single_frame(self) -> FrameColumns:
        """Return the world at this table's only step, with its resources sorted."""
        (capture,), (trades,) = self.captures, self.trades
        agents = AgentColumns.from_columns(**nest_columns(self.agent_columns()))
        resources = self.resources().sort_by_position([row_count(capture.resources)])
        rest = capture.phase, capture.edges, tuple(capture.transfers)
        return FrameColumns(capture.step, agents, resources, tuple(trades), *rest)

    def _infer_actions(self) -> Texts:
        """Return each agent's action: the first of `DECISION_TYPES` that fits how it changed."""
        agents = self.agents
        traded, collected = np.zeros((2, len(agents)), np.bool_)
        traded[list(self.first_trades)] = True
        if self.conventions.gains_are_collections:
            # An agent collected if it gained some good and gave up none.
            changes = np.array([np.zeros(len(agents)), *self._non_transfer_changes.values()])
            collected = ~(changes.min(axis=0) < 0) & (changes.argmax(axis=0) > 0)
        new_partner = agents.partner != self.before.partner
        paired = new_partner & (agents.partner != NO_AGENT)
        unmatched, codes = np.ones(len(agents), np.bool_), np.zeros(len(agents), np.uint8)
        for applies in (traded, collected, paired, new_partner, moved_rows(agents, self.before)):
            unmatched &= ~applies
            codes += unmatched
        return Categorical(codes.astype(np.int64), DECISION_TYPES)

    @cached_property
    def _non_transfer_changes(self) -> dict[str, Floats]:
        """The change in each agent's goods, leaving out one-way transfers such as gifts."""
        transferred = self.flows([()] * len(self.captures)).net()
        return unexplained_changes(transferred, self.agents, self.before)

    def _steps_with_flows(
        self, trades: Sequence[Sequence[TradeRecord]]
    ) -> Iterator[tuple[Capture, Sequence[TradeRecord], int, dict[int, int]]]:
        """For each step that moved goods, yield its capture, trades, first row and rows by id."""
        indexed, row_of, starts = None, {}, accumulate(self.counts, initial=0)
        for capture, step_trades, start in zip(self.captures, trades, starts, strict=False):
            if step_trades or capture.transfers:
                if capture.agents["id"] != indexed:
                    indexed = capture.agents["id"]
                    row_of = {agent: row for row, agent in enumerate(unpack_ids(indexed))}
                yield capture, step_trades, start, row_of

    def _aligned_table(self, copies: Sequence[PackedTable]) -> AgentColumns:
        """Concatenate earlier copies of the agents, one per step, in this table's row order."""
        table, rows = self.join_and_match(copies)
        return table if rows is None else take_earlier_rows(table, rows, self.agents)

    def _find_rows_in_step(self, ids: Ints, others: Ints, counts: list[int]) -> Ints:
        """Return the index of each row's id among the `others` of the same step, or −1."""
        frames = np.tile(np.arange(len(counts)), 2).repeat(self.counts + counts)
        all_ids = np.concatenate((ids, others))
        if (keys := row_sort_keys([frames, all_ids])) is None:
            keys = frames * len(all_ids) + np.unique(all_ids, return_inverse=True)[1]
        return find_rows(keys[: len(ids)], keys[len(ids) :])


def _count_per_step(mask: Mask, ends: list[int]) -> list[int]:
    """Count the true rows of `mask` in each step. `ends` gives the row offsets between steps."""
    offsets = mask.nonzero()[0].searchsorted(ends).tolist()
    return [last - first for first, last in pairwise(offsets)]


def _infer_trades(
    steps: StepTable, changes: dict[str, Floats], partner_rows: Ints
) -> Iterator[TradeRecord]:
    """Yield a trade for each two partners whose holdings changed by opposite amounts in a step.

    `changes` must leave out transfers, so that a gift is not mistaken for a trade.
    """
    if len(changes) < 2:
        return
    agents, earlier = steps.agents, steps.before
    goods, table = list(changes), np.column_stack(list(changes.values()))
    swapped = ((table > 0).sum(axis=1) == 1) & ((table < 0).sum(axis=1) == 1)
    is_lower_id = swapped & (partner_rows >= 0) & (agents.id < earlier.partner)
    for row in np.flatnonzero(is_lower_id).tolist():
        other, change = partner_rows[row], table[row]
        if np.allclose(change, -table[other]):
            before, after = (
                column_values(t.utility[[row, other]], whole=False) for t in (earlier, agents)
            )
            yield TradeRecord(
                int(steps.step[row]),
                int(agents.id[row]),
                int(agents.id[other]),
                goods[change.argmin()],
                goods[change.argmax()],
                *(before[0], after[0], before[1], after[1]),
                quantity_from_agent1=int_if_whole(float(-change.min())),
                quantity_from_agent2=int_if_whole(float(change.max())),
                source=INFERRED,
            )

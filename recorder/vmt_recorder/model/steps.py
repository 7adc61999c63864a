"""Consecutive captures as one table, and all that is worked out from it for every step at once."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from vmt_recorder.model.capture import Capture
from vmt_recorder.model.columns import AgentColumns, FrameColumns, ResourceColumns, rows_among
from vmt_recorder.model.comparing import changed, moved, rows_or_present
from vmt_recorder.model.copies import EDITABLE_FIELDS, Copy, by_field, join_columns, row_count
from vmt_recorder.model.flows import Flows, changes_apart_from
from vmt_recorder.model.inference import infer_trades, inferred_actions, only_gained
from vmt_recorder.model.means import mean_price, mean_utility
from vmt_recorder.model.records import TradeRecord, known_action
from vmt_recorder.model.values import Coded, Floats, Ints, Mask, Texts, row_keys, unpacked_ids

_COMPARED_FIELDS = (*EDITABLE_FIELDS, "attributes", "states")
_OTHER_FIELDS = {*AgentColumns.__slots__} - {*_COMPARED_FIELDS, "action"}


class FirstTrade(NamedTuple):
    """With whom an agent first traded in a step, and which goods it gave and got."""

    other_id: int
    gave: str
    got: str


class Steps:
    """Has a row for each agent in each step. The captures must share their `conventions`.

    `agents` holds only the `_COMPARED_FIELDS`, and `action` in the host's own words.
    """

    def __init__(self, captures: Sequence[Capture]) -> None:
        self.captures, self.conventions = captures, captures[0].conventions
        self.copies = [capture.agents for capture in captures]
        self.counts = list(map(row_count, self.copies))
        self._columns = join_columns(self.copies, (*_COMPARED_FIELDS, "action"))
        self.agents = AgentColumns.of(**by_field(self._columns))

    def for_rows(self, values: Sequence[Any]) -> Any:
        """A column from one value a step."""
        return np.array(values).repeat(self.counts)

    @cached_property
    def step(self) -> Ints:
        return np.asarray(self.for_rows([capture.step for capture in self.captures]))

    @cached_property
    def before(self) -> AgentColumns:
        """The agents as each step found them. A row repeats the present where that is unknown."""
        if all(capture.unedited is None for capture in self.captures):
            return self.previous
        return self._earlier([c.before or c.agents for c in self.captures])

    @cached_property
    def previous(self) -> AgentColumns:
        """The agents as the step before left them, ahead of any edit between the two steps."""
        return self._earlier([c.unedited or c.before or c.agents for c in self.captures])

    def beside(self, copies: Sequence[Copy]) -> tuple[AgentColumns, Ints | None]:
        """Another table for each step, joined, and each agent's row there or −1.

        The rows are None where they are the agents' own.
        """
        table = AgentColumns.from_copies(copies, _COMPARED_FIELDS)
        if [copy["id"] for copy in copies] == [copy["id"] for copy in self.copies]:
            return table, None
        return table, self._rows_among(self.agents.id, table.id, list(map(row_count, copies)))

    @cached_property
    def trades(self) -> list[Sequence[TradeRecord]]:
        """The trades of each step."""
        inferred: dict[int, list[TradeRecord]] = {}
        if any(capture.trades is None for capture in self.captures):
            partners = self._rows_among(self.before.partner, self.agents.id, self.counts)
            tables = self.agents, self.before, self._changes_apart_from_transfers
            for trade in infer_trades(self.step, *tables, partners):
                inferred.setdefault(trade.step, []).append(trade)
        return [inferred.get(c.step, ()) if c.trades is None else c.trades for c in self.captures]

    @cached_property
    def first_trades(self) -> dict[int, FirstTrade]:
        """Each trader's side of its first trade in a step, by its row."""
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

    def flows(self, trades: Sequence[Sequence[TradeRecord]]) -> Flows:
        """Add up, for each row, its step's transfers and the `trades` given for that step."""
        flows = Flows(len(self.agents))
        for capture, some, start, row_of in self._steps_with_flows(trades):
            flows.add(row_of, some, capture.transfers, start)
        return flows

    @cached_property
    def actions(self) -> Texts:
        """What each agent did: inferred, where the host does not say and the step was seen."""
        if self.conventions.by_hand:
            return self.agents.action
        given = self.agents.action.map(known_action)
        if None not in given.names:
            return given
        traded = np.zeros(len(self.agents), np.bool_)
        collected = traded.copy()
        traded[list(self.first_trades)] = True
        if self.conventions.gains_are_collections:
            collected = only_gained(self._changes_apart_from_transfers, len(self.agents))
        inferred = inferred_actions(self.agents, self.before, traded, collected)
        seen = [capture.before is not None for capture in self.captures]
        if given.names == (None,) and all(seen):
            return inferred
        wanted = given.equals(None) & self.for_rows(seen)
        codes = np.where(wanted, inferred.codes + len(given.names), given.codes)
        return Coded(codes, (*given.names, *inferred.names))

    @cached_property
    def summaries(self) -> dict[str, list[Any]]:
        """The fields of `StepSummary`, each with a value for every step."""
        movers = moved(self.agents, self.before)
        active = movers | changed(self.agents, self.previous) | ~self.actions.equals("idle", None)
        ends, goods = list(accumulate(self.counts, initial=0)), self.conventions.goods
        return {
            "step": [capture.step for capture in self.captures],
            "agent_count": self.counts,
            "trade_count": list(map(len, self.trades)),
            "avg_utility": mean_utility(self.agents.utility, ends),
            "active": _counts(active, ends),
            "moves": _counts(movers, ends),
            "collections": _counts(self.actions.equals("collect"), ends),
            "resource_count": [row_count(capture.resources) for capture in self.captures],
            "price": [mean_price(trades, goods) if trades else None for trades in self.trades],
        }

    def agent_columns(self) -> dict[str, Any]:
        """All that the frames hold of the agents, by column. One with no value may be missing."""
        return self._columns | join_columns(self.copies, _OTHER_FIELDS) | {"action": self.actions}

    def resources(self) -> ResourceColumns:
        """Those of each step in turn, in the order in which they were given."""
        return ResourceColumns.from_copies([capture.resources for capture in self.captures])

    def only_frame(self) -> FrameColumns:
        """The frame of a single capture of a host, with its resources in order."""
        (capture,), (trades,) = self.captures, self.trades
        agents = AgentColumns.of(**by_field(self.agent_columns()))
        resources = self.resources().in_order([row_count(capture.resources)])
        rest = capture.phase, capture.edges, tuple(capture.transfers)
        return FrameColumns(capture.step, agents, resources, tuple(trades), *rest)

    @cached_property
    def _changes_apart_from_transfers(self) -> dict[str, Floats]:
        transferred = self.flows([()] * len(self.captures)).net()
        return changes_apart_from(transferred, self.agents, self.before)

    def _steps_with_flows(
        self, trades: Sequence[Sequence[TradeRecord]]
    ) -> Iterator[tuple[Capture, Sequence[TradeRecord], int, dict[int, int]]]:
        """Yield each step in which goods moved, with its trades, first row and rows by id."""
        indexed, row_of, starts = None, {}, accumulate(self.counts, initial=0)
        for capture, some, start in zip(self.captures, trades, starts, strict=False):
            if some or capture.transfers:
                if capture.agents["id"] != indexed:
                    indexed = capture.agents["id"]
                    row_of = {agent: row for row, agent in enumerate(unpacked_ids(indexed))}
                yield capture, some, start, row_of

    def _earlier(self, copies: Sequence[Copy]) -> AgentColumns:
        table, rows = self.beside(copies)
        return table if rows is None else rows_or_present(table, rows, self.agents)

    def _rows_among(self, ids: Ints, others: Ints, counts: list[int]) -> Ints:
        """For the id in each row, where it is among the `others` of the same step, or −1."""
        frames = np.tile(np.arange(len(counts)), 2).repeat(self.counts + counts)
        every = np.concatenate((ids, others))
        if (keys := row_keys([frames, every])) is None:
            keys = frames * len(every) + np.unique(every, return_inverse=True)[1]
        return rows_among(keys[: len(ids)], keys[len(ids) :])


def _counts(mask: Mask, ends: list[int]) -> list[int]:
    """How many rows are set between each two ends."""
    reached = mask.nonzero()[0].searchsorted(ends).tolist()
    return [last - first for first, last in pairwise(reached)]

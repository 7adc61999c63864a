"""Arrange consecutive frames as tables with a row for each step and a column for each agent."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vmt_recorder.model.columns import FrameColumns, amounts_of, concatenate_columns
from vmt_recorder.model.flows import FlowTotals, round_near_integers
from vmt_recorder.model.records import TransferRecord
from vmt_recorder.model.values import NO_AGENT, Categorical, Floats, Ints, Mask, Texts

LOOKBACK_FRAMES = 12
"""How many frames of the previous batch each batch repeats, to compare with earlier steps."""

_MAX_BATCH_CELLS = 30_000
_MAX_BATCH_FRAMES = 256

GoodsEdits = Mapping[int, Sequence[TransferRecord]]
"""The goods given to agents, or taken from them, from outside the simulation, by step."""


class Tracks:
    """What each agent did in a batch of frames, as boolean tables with a row for each of `steps`.

    The first `overlap` frames repeat the end of the previous batch, and are only compared with.
    """

    def __init__(
        self, frames: Sequence[FrameColumns], overlap: int, goods_edits: GoodsEdits
    ) -> None:
        self._overlap, self._tables = overlap, [frame.agents for frame in frames]
        self._lengths = [len(table) for table in self._tables]
        self.ids, column = np.unique(self._concatenated("id"), return_inverse=True)
        self._cells = np.repeat(np.arange(len(frames)), self._lengths), column
        self._transfers = [frame.transfers for frame in frames[overlap:]]
        self.all_steps: Ints = np.array([frame.step for frame in frames], np.int64)
        self.steps = self.all_steps[overlap:]
        self._x, self._y = self._number_table("x"), self._number_table("y")
        self._partner = self._to_table(self._concatenated("partner"), NO_AGENT)
        self._action: Texts = self._concatenated("action")
        self._alive = self._to_table(True, False)
        self.alive = self.drop_overlap(self._alive)
        self._survived = self._alive & _shifted(self._alive, 1, False)
        self._moved = self._survived & ~self._at_same_position_as(1) & ~np.isnan(self._x)
        self.moved = self.drop_overlap(self._moved)
        self.traded = self.drop_overlap(self._to_table(self._action.equals("trade"), False))
        self.gained = self.traded | self.drop_overlap(self._gained_goods(frames, goods_edits))
        """Which agents traded, collected, or gained goods other than by being given them."""
        self.state_changed = self._changed_since_last_step("states")
        self.active = self.state_changed
        """Which agents' state changed or, in a model without goods, any attribute did."""
        if not self._concatenated("carrying"):
            self.active = self.active | self._changed_since_last_step("attributes")
        phases = (frame.phase for frame in frames[overlap:])
        self.phase_open: Mask = np.array([[not p or p.forage or p.trade] for p in phases])
        """Whether each step's phase allowed foraging or trade, as a single column."""

    def drop_overlap(self, table: NDArray[Any]) -> NDArray[Any]:
        """Return a table without the rows that repeat the previous batch."""
        return table[self._overlap :]

    def partners(self) -> tuple[Ints, Ints]:
        """Return each agent's partner before each step, and after it."""
        before = _shifted(self._partner, 1, NO_AGENT)
        return self.drop_overlap(before), self.drop_overlap(self._partner)

    def has_attribute(self, name: str | None) -> Mask:
        """Return the steps at which any agent has this attribute."""
        values = self._concatenated("attributes").get(name, np.nan)
        return np.asarray(self.drop_overlap(~np.isnan(self._to_table(values, np.nan))).any(axis=1))

    def waiting(self) -> Mask:
        """Return which agents have a position, and either a distant target or a partner."""
        x, y = self._number_table("target_x"), self._number_table("target_y")
        away = ~np.isnan(x + self._x) & ((x != self._x) | (y != self._y))
        resting = self._to_table(self._concatenated("intent").equals("rest"), False)
        columns = np.searchsorted(self.ids, self._partner).clip(max=len(self.ids) - 1)
        is_nowhere = self._alive & np.isnan(self._x)
        # Nobody can walk to a partner that has no position, such as a firm.
        has_partner = (self._partner != NO_AGENT) & ~(
            (self.ids[columns] == self._partner) & np.take_along_axis(is_nowhere, columns, axis=1)
        )
        return self.drop_overlap((away | has_partner) & ~resting & ~is_nowhere)

    def changed(self) -> Mask:
        """Return which agents moved, or changed in their goods, states, attributes or links."""
        fields = "carrying", "stored", "attributes", "links"
        masks = self.moved, self.state_changed, *map(self._changed_since_last_step, fields)
        return np.asarray(np.any(masks, axis=0))

    def paid(self) -> Mask:
        """Return which agents made a transfer to another agent, or received one from it."""
        paid = np.zeros(self.alive.shape, np.bool_)
        for row, transfers in enumerate(self._transfers):
            pairs = [(each.giver_id, each.receiver_id) for each in transfers]
            if ids := [agent for pair in pairs if None not in pair for agent in pair]:
                paid[row] = np.isin(self.ids, np.array(ids, np.int64))
        return paid

    def circling(self, period: int) -> Mask:
        """Return which agents have moved, but are back where they were `period` steps ago."""
        moves = self._moved.cumsum(axis=0)
        has_moved = moves > _shifted(moves, period, 0)
        return self.drop_overlap(self._at_same_position_as(period) & has_moved)

    def steps_before(self, frames: int) -> Ints:
        """For each step in this batch, return the recorded step a given number of frames back."""
        return self.all_steps[np.maximum(np.arange(self._overlap, len(self.all_steps)) - frames, 0)]

    def gained_utility(self) -> Mask:
        """Return, for each step and agent, whether utility rose since the step before."""
        utility = self._number_table("utility")
        return self.drop_overlap(utility > _shifted(utility, 1, np.nan))

    def has_utility(self) -> bool:
        """Return whether any agent's utility is recorded in these frames."""
        return not np.isnan(self._concatenated("utility")).all()

    def decisions(self) -> tuple[Ints, list[tuple[str | None, str | None]]]:
        """Return a code for each agent's decision at each step, and each code's (action, intent).

        The code is −1 where an agent took no action.
        """
        action, intent = self._action, self._concatenated("intent")
        codes = np.where(action.equals(None), -1, action.codes * len(intent.names) + intent.codes)
        return self._to_table(codes, -1), list(product(action.names, intent.names))

    def _gained_goods(self, frames: Sequence[FrameColumns], goods_edits: GoodsEdits) -> Mask:
        """Return, for each step and agent, whether it collected or otherwise gained goods.

        Transfers do not count, nor do `goods_edits`, which came from outside the simulation.
        """
        gained: Mask = self._to_table(self._action.equals("collect"), False)
        carrying, stored = self._concatenated("carrying"), self._concatenated("stored")
        rows = sum(self._lengths)
        flows = FlowTotals(rows)
        for frame, start in zip(frames, accumulate(self._lengths, initial=0), strict=False):
            if transfers := [*frame.transfers, *goods_edits.get(frame.step, ())]:
                row_of = {agent: row for row, agent in enumerate(frame.agents.id.tolist())}
                flows.add(row_of, (), transfers, start)
        transferred = flows.net()
        for good in {**carrying, **stored}:
            amounts = amounts_of(carrying, good, rows) + amounts_of(stored, good, rows)
            held = self._to_table(amounts, np.nan)
            before = _shifted(held, 1, np.nan)
            if good in transferred:
                expected = before + self._to_table(transferred[good], np.nan)
                gained |= round_near_integers(held - expected, abs(held) + abs(before)) > 0
            else:
                gained |= held > before
        return gained

    def _changed_since_last_step(self, field: str) -> Mask:
        """Return, for each step and agent, whether a field such as "states" changed."""
        differs = np.zeros(self._alive.shape, np.bool_)
        for column in self._concatenated(field).values():
            values = column.codes if isinstance(column, Categorical) else column.view(np.int64)
            table = self._to_table(values, 0)
            differs |= table != _shifted(table, 1, 0)
        return self.drop_overlap(self._survived & differs)

    def _at_same_position_as(self, frames: int) -> Mask:
        """Return, for each step and agent, whether it is where it was `frames` frames earlier."""
        x, y = (_shifted(table, frames, np.nan) for table in (self._x, self._y))
        return np.asarray((self._x == x) & (self._y == y))

    def _concatenated(self, field: str) -> Any:
        """Return one agent field's values from all the frames, joined end to end."""
        return concatenate_columns([getattr(table, field) for table in self._tables], self._lengths)

    def _number_table(self, field: str) -> Floats:
        """Return a numeric agent field as a step-by-agent table, with NaN for absent agents."""
        return np.asarray(self._to_table(self._concatenated(field), np.nan))

    def _to_table(self, values: Any, missing: Any) -> Any:
        """Arrange all frames' `values` as a step-by-agent table, with `missing` in the gaps."""
        table = np.full((len(self.all_steps), len(self.ids)), missing)
        table[self._cells] = values
        return table


def _shifted(table: Any, frames: int, missing: Any) -> Any:
    """Return a table in which each row holds the values of `frames` rows earlier."""
    shifted = np.full_like(table, missing)
    shifted[frames:] = table[:-frames]
    return shifted


OnTracks = Callable[[Tracks], None]


def batch_tracks(frames: Iterable[FrameColumns], goods_edits: GoodsEdits) -> Iterator[Tracks]:
    """Yield tables of what each agent did at each step, for a batch of frames at a time.

    The first frame is only compared with, because no recorded step led to it. `goods_edits` holds
    the changes made to goods from outside the simulation.
    """
    batch, overlap, cells = [], 1, 0
    for frame in frames:
        batch.append(frame)
        # A frame keeps its resources alive, and they may outnumber its agents many times.
        cells += len(frame.agents) + len(frame.resources) // 4
        size = LOOKBACK_FRAMES if cells >= _MAX_BATCH_CELLS else _MAX_BATCH_FRAMES
        if len(batch) - overlap >= size:
            yield Tracks(batch, overlap, goods_edits)
            batch, overlap, cells = batch[-LOOKBACK_FRAMES:], LOOKBACK_FRAMES, 0
    if len(batch) > overlap:
        yield Tracks(batch, overlap, goods_edits)

"""Consecutive frames as tables with a row a step and a column an agent."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, product
from typing import Any

import numpy as np

from vmt_recorder.model.columns import FrameColumns, amounts, join
from vmt_recorder.model.flows import Flows, without_rounding_error
from vmt_recorder.model.records import TransferRecord
from vmt_recorder.model.values import NO_AGENT, Coded, Floats, Ints, Mask, Texts
from vmt_recorder.run.policy import CALLED_PRICE

LOOKBACK = 12
"""How many earlier frames each table can see."""

_CELLS = 30_000
_MOST_FRAMES = 256

Edits = Mapping[int, Sequence[TransferRecord]]
"""The outside edits of holdings, by step."""


class Tracks:
    """What each agent did in some frames, as masks with a row for each of `steps`.

    The first `known` frames repeat the end of the table before. They are only looked back at.
    """

    def __init__(self, frames: Sequence[FrameColumns], known: int, edits: Edits) -> None:
        self._known, self._tables = known, [frame.agents for frame in frames]
        self._lengths = [len(table) for table in self._tables]
        self.ids, column = np.unique(self._joined("id"), return_inverse=True)
        self._cells = np.repeat(np.arange(len(frames)), self._lengths), column
        self.all_steps: Ints = np.array([frame.step for frame in frames], np.int64)
        self.steps = self.all_steps[known:]
        self._x, self._y = self._numbers("x"), self._numbers("y")
        self._partner = self._spread(self._joined("partner"), NO_AGENT)
        self._action: Texts = self._joined("action")
        self._alive = self._spread(True, False)
        self.alive = self.now(self._alive)
        self._lived = self._alive & self._earlier(self._alive, 1, False)
        self._moved = self._lived & ~self._back_at(1) & ~np.isnan(self._x)
        self.moved = self.now(self._moved)
        self.traded = self.now(self._spread(self._action.equals("trade"), False))
        self.gained = self.traded | self.now(self._gained(frames, edits))
        """Who traded, collected, or came by more of a good other than by a transfer or an edit."""
        self.switched = self.now(self._lived & self._differs("states"))
        """Whose state changed."""
        self.changed = self.switched | self.now(self._lived & self._differs("attributes"))
        self.lively = self.switched if self._joined("carrying") else self.changed
        """Whose state changed or, in a model without goods, whose attribute (such as wealth)."""
        phases = (frame.phase for frame in frames[known:])
        self.open: Mask = np.array([[not p or p.forage or p.trade] for p in phases])
        """Whether the phase allowed anything at all, as one column."""

    def now(self, table: Any) -> Any:
        return table[self._known :]

    def partners(self) -> tuple[Ints, Ints]:
        """Each agent's partner before each step, and after it."""
        return self.now(self._earlier(self._partner, 1, NO_AGENT)), self.now(self._partner)

    def calling(self) -> Mask:
        """The steps in which an auctioneer calls a price, while everyone rightly waits."""
        prices = self._joined("attributes").get(CALLED_PRICE, np.nan)
        return np.asarray(self.now(~np.isnan(self._spread(prices, np.nan))).any(axis=1))

    def waiting(self) -> Mask:
        """Who has somewhere else to be, or a partner to deal with."""
        x, y = self._numbers("target_x"), self._numbers("target_y")
        away = ~np.isnan(x + self._x) & ((x != self._x) | (y != self._y))
        resting = self._spread(self._joined("intent").equals("rest"), False)
        return np.asarray(self.now((away | (self._partner != NO_AGENT)) & ~resting))

    def circling(self, period: int) -> Mask:
        """Who stands where it stood `period` steps ago, and has moved since."""
        moves = self._moved.cumsum(axis=0)
        return np.asarray(
            self.now(self._back_at(period) & (moves > self._earlier(moves, period, 0)))
        )

    def steps_before(self, frames: int) -> Ints:
        """The step of the frame that lies so many before each of `steps`."""
        return self.all_steps[np.maximum(np.arange(self._known, len(self.all_steps)) - frames, 0)]

    def improved(self) -> Mask:
        utility = self._numbers("utility")
        return np.asarray(self.now(utility > self._earlier(utility, 1, np.nan)))

    def has_utility(self) -> bool:
        return not np.isnan(self._joined("utility")).all()

    def decisions(self) -> tuple[Ints, list[tuple[str | None, str | None]]]:
        """Each action and intent as one code (−1 for none) in all frames, and what codes mean."""
        action, intent = self._action, self._joined("intent")
        codes = np.where(action.equals(None), -1, action.codes * len(intent.names) + intent.codes)
        return self._spread(codes, -1), list(product(action.names, intent.names))

    def _gained(self, frames: Sequence[FrameColumns], edits: Edits) -> Mask:
        gained: Mask = self._spread(self._action.equals("collect"), False)
        carrying, stored = self._joined("carrying"), self._joined("stored")
        rows = sum(self._lengths)
        flows = Flows(rows)
        for frame, start in zip(frames, accumulate(self._lengths, initial=0), strict=False):
            if transfers := [*frame.transfers, *edits.get(frame.step, ())]:
                row_of = {agent: row for row, agent in enumerate(frame.agents.id.tolist())}
                flows.add(row_of, (), transfers, start)
        transferred = flows.net()
        for good in {**carrying, **stored}:
            held = self._spread(amounts(carrying, good, rows) + amounts(stored, good, rows), np.nan)
            before = self._earlier(held, 1, np.nan)
            if good in transferred:
                expected = before + self._spread(transferred[good], np.nan)
                gained |= without_rounding_error(held - expected, abs(held) + abs(before)) > 0
            else:
                gained |= held > before
        return gained

    def _differs(self, field: str) -> Mask:
        differs = np.zeros(self._alive.shape, np.bool_)
        for column in self._joined(field).values():
            values = column.codes if isinstance(column, Coded) else column.view(np.int64)
            table = self._spread(values, 0)
            differs |= table != self._earlier(table, 1, 0)
        return differs

    def _back_at(self, frames: int) -> Mask:
        x, y = (self._earlier(table, frames, np.nan) for table in (self._x, self._y))
        return np.asarray((self._x == x) & (self._y == y))

    def _joined(self, field: str) -> Any:
        return join([getattr(table, field) for table in self._tables], self._lengths)

    def _numbers(self, field: str) -> Floats:
        return np.asarray(self._spread(self._joined(field), np.nan))

    def _spread(self, values: Any, missing: Any) -> Any:
        table = np.full((len(self.all_steps), len(self.ids)), missing)
        table[self._cells] = values
        return table

    @staticmethod
    def _earlier(table: Any, frames: int, missing: Any) -> Any:
        shifted = np.full_like(table, missing)
        shifted[frames:] = table[:-frames]
        return shifted


def tracks_of(frames: Iterable[FrameColumns], edits: Edits) -> Iterator[Tracks]:
    """Tables that cover every frame but the first, which no recorded step led to."""
    held: list[FrameColumns] = []
    known, cells = 1, 0
    for frame in frames:
        held.append(frame)
        # A frame keeps its resources alive, and they may outnumber its agents many times.
        cells += len(frame.agents) + len(frame.resources) // 4
        if len(held) - known >= (LOOKBACK if cells >= _CELLS else _MOST_FRAMES):
            yield Tracks(held, known, edits)
            held, known, cells = held[-LOOKBACK:], LOOKBACK, 0
    if len(held) > known:
        yield Tracks(held, known, edits)

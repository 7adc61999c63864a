"""Everything seen in one step: the value that passes from a host's reader to the writers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from vmt_recorder.model.columns import NO_EDGES, EdgeColumns, FrameColumns, join
from vmt_recorder.model.copies import Copy
from vmt_recorder.model.records import CallRecord, OptionRecord, Phase, TradeRecord, TransferRecord
from vmt_recorder.model.values import Floats, Ints, Texts, id_column, number_column, text_column


@dataclass(frozen=True, slots=True, eq=False)
class OptionColumns:
    """The options of all agents, one after another; `counts` is row for row with the frame."""

    counts: Ints
    kind: Texts
    x: Floats
    y: Floats
    good: Texts
    partner: Ints
    gain: Floats
    distance: Floats
    value: Floats
    verdict: Texts

    @classmethod
    def of(cls, options: Sequence[Sequence[Any]]) -> Self:
        """From each agent's options, which have some or all of the fields of `OptionRecord`."""
        every, names = list(chain.from_iterable(options)), OptionRecord._fields
        fields: list[Any]
        if every and all(getattr(kind, "_fields", ()) == names for kind in set(map(type, every))):
            fields = list(zip(*every, strict=True))
        else:
            fields = [[_field(option, name) for option in every] for name in names]
        kind, x, y, good, partner, gain, distance, value, verdict, *_ = fields
        return cls(
            np.fromiter(map(len, options), np.int64, len(options)),
            text_column(kind),
            number_column(x),
            number_column(y),
            text_column(good),
            id_column(partner),
            number_column(gain),
            number_column(distance),
            number_column(value),
            text_column(verdict),
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(join([getattr(part, name) for part in parts], ()) for name in cls.__slots__))


def _field(option: Any, name: str) -> Any:
    return option.get(name) if isinstance(option, Mapping) else getattr(option, name, None)


class Conventions(NamedTuple):
    """How the captures of one run are to be understood."""

    goods: tuple[str, ...] = ()
    gains_are_collections: bool = False
    """Whether an agent that only gained goods is taken to have collected them."""
    by_hand: bool = False
    """Whether the user gave the frames, of which nothing is then inferred or put in order."""


@dataclass(slots=True, eq=False)
class Capture:
    """One step, copied out of the host. Nothing has been inferred from it yet."""

    step: int
    agents: Copy
    resources: Copy
    phase: Phase | None = None
    edges: EdgeColumns = NO_EDGES
    conventions: Conventions = Conventions()  # noqa: RUF009
    before: Copy | None = None
    """The agents as the step found them. None where that is unknown, as for the first frame."""
    unedited: Copy | None = None
    """The agents as the step before left them, if they were edited between the two."""
    trades: Sequence[TradeRecord] | None = ()
    """None where the host does not tell of them, but they can be inferred."""
    transfers: Sequence[TransferRecord] = ()
    options: OptionColumns | None = None
    calls: Sequence[CallRecord] = ()
    metrics: Mapping[str, float] | None = None
    step_ns: int | None = None
    recorder_ns: int | None = None
    """Time in the recorder since the host's previous step ended, writing that step included."""

    @classmethod
    def by_hand(cls, frame: FrameColumns, goods: tuple[str, ...] = ()) -> Self:
        tables = frame.agents.copy(), frame.resources.copy()
        conventions = Conventions(goods, by_hand=True)
        capture = cls(frame.step, *tables, frame.phase, frame.edges, conventions)
        capture.trades, capture.transfers = frame.trades, frame.transfers
        return capture

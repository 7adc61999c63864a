"""The copy of one simulation step that is passed to the file writers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from vmt_recorder.model.columns import NO_EDGES, ColumnTable, EdgeColumns, FrameColumns
from vmt_recorder.model.copies import PackedTable
from vmt_recorder.model.model_values import ModelValues
from vmt_recorder.model.records import CallRecord, OptionRecord, Phase, TradeRecord, TransferRecord
from vmt_recorder.model.values import Floats, Ints, Texts, id_column, number_column, text_column


@dataclass(frozen=True, slots=True, eq=False)
class OptionColumns(ColumnTable):
    """The options that agents weighed, as columns. `counts` gives how many each agent had."""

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
    def from_options(cls, options: Sequence[Sequence[Any]]) -> Self:
        """Build the columns from one list of options per agent.

        An option is an object or a mapping with some or all of the fields of `OptionRecord`.
        """
        all_options, names = list(chain.from_iterable(options)), OptionRecord._fields
        fields: list[Any]
        types = set(map(type, all_options))
        if types and all(getattr(kind, "_fields", ()) == names for kind in types):
            fields = list(zip(*all_options, strict=True))
        else:
            fields = [[_get_field(option, name) for option in all_options] for name in names]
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


def _get_field(option: Any, name: str) -> Any:
    return option.get(name) if isinstance(option, Mapping) else getattr(option, name, None)


class Conventions(NamedTuple):
    """Run-wide settings that control how actions and prices are inferred from recorded steps."""

    goods: tuple[str, ...] = ()
    gains_are_collections: bool = False
    """Whether an agent that gained goods and gave up none counts as having collected them."""
    is_manual: bool = False
    """Whether the user supplied the frames, in which case nothing is inferred or sorted."""


class Capture(NamedTuple):
    """An immutable copy of one simulation step, before anything has been inferred from it."""

    step: int
    agents: PackedTable
    resources: PackedTable
    phase: Phase | None = None
    edges: EdgeColumns = NO_EDGES
    conventions: Conventions = Conventions()
    before: PackedTable | None = None
    """The agents at the start of the step, or None if unknown, as for the first frame."""
    before_edits: PackedTable | None = None
    """The agents at the end of the previous step, if user code has edited them since."""
    trades: Sequence[TradeRecord] | None = ()
    """The step's trades, or None if the host reports none and they must be inferred."""
    transfers: Sequence[TransferRecord] = ()
    options: OptionColumns | None = None
    calls: Sequence[CallRecord] = ()
    metrics: Mapping[str, float] | None = None
    step_ns: int | None = None
    recorder_ns: int | None = None
    """Time spent in the recorder since the previous step ended, including writing that step."""
    model_values: ModelValues | None = None

    @classmethod
    def from_frame(
        cls, frame: FrameColumns, goods: tuple[str, ...] = (), before: PackedTable | None = None
    ) -> Self:
        """Wrap a user-supplied frame for the writers. `before` holds the previous step's agents."""
        if any(each.quantity is None or math.isnan(each.quantity) for each in frame.transfers):
            raise ValueError("a transfer has no quantity")
        agents, resources = frame.agents.copy(), frame.resources.copy()
        context = frame.phase, frame.edges, Conventions(goods, is_manual=True), before
        return cls(frame.step, agents, resources, *context, None, frame.trades, frame.transfers)

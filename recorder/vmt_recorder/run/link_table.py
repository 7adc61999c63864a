"""A run's links as a table, with a row for each link at each step."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vmt_recorder.model.columns import FrameColumns, concatenate_columns
from vmt_recorder.model.links import link_pairs
from vmt_recorder.run.reader import RunReader

LinkColumns = tuple[NDArray[Any], ...]
"""Arrays of the step, the agent's id, the link's name and the id that it leads to."""

_AGENTS_PER_BATCH = 200_000
_FRAMES_PER_BATCH = 2_000


def link_batches(run: RunReader, first: int, last: int) -> Iterator[LinkColumns]:
    """Yield the links of a range of steps in batches, ordered by step, agent and name."""
    # Rebuilding frames from a .vmtrec is slow, and most runs have no links.
    if not run.has_playback and run.debug and not any(run.debug.link_changes(0, last)):
        return
    batch: list[FrameColumns] = []
    rows = 0
    for frame in run.frames(first, last):
        if frame.agents.links and frame.step not in run.gaps:
            batch.append(frame)
            rows += len(frame.agents)
        if rows >= _AGENTS_PER_BATCH or len(batch) >= _FRAMES_PER_BATCH:
            yield _link_columns(batch)
            batch, rows = [], 0
    if batch:
        yield _link_columns(batch)


def _link_columns(frames: list[FrameColumns]) -> LinkColumns:
    """Return the links of several frames. Each distinct list of ids is decoded only once."""
    lengths = [len(frame.agents) for frame in frames]
    columns = concatenate_columns([frame.agents.links for frame in frames], lengths)
    names = sorted(columns)
    rows, targets = zip(*(link_pairs(columns[name]) for name in names), strict=True)
    codes = np.arange(len(names)).repeat(list(map(len, rows)))
    order = np.argsort(all_rows := np.concatenate(rows), kind="stable")
    steps = np.repeat([frame.step for frame in frames], lengths)
    ids, all_rows = np.concatenate([frame.agents.id for frame in frames]), all_rows[order]
    named = np.array(names, object)[codes[order]]
    return steps[all_rows], ids[all_rows], named, np.concatenate(targets)[order]

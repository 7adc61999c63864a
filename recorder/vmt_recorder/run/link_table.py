"""A run's links as a table, with a row for each link at each step."""

from collections.abc import Iterator

import numpy as np

from vmt_recorder.model.links import link_pairs
from vmt_recorder.model.values import Categorical, Ints
from vmt_recorder.run.batches import agent_pages
from vmt_recorder.run.reader import RunReader

LinkColumns = tuple[Ints, Ints, Categorical[str], Ints]
"""Columns of the step, the agent's id, the link's name and the id that it leads to."""

_AGENTS_PER_BATCH = 50_000


def link_batches(run: RunReader, first: int, last: int) -> Iterator[LinkColumns]:
    """Yield the links of a range of steps in batches, ordered by step, agent and name."""
    # Rebuilding frames from a .vmtrec is slow, and most runs have no links.
    if not run.has_playback and run.debug and not any(run.debug.link_changes(0, last)):
        return
    blocks = run.agent_blocks(first, last, ["links"])
    linked = (each for each in blocks if each.agents.links and each.steps[0] not in run.gaps)
    for steps, agents in agent_pages(linked, ["links"], _AGENTS_PER_BATCH):
        names = sorted(agents.links)
        rows, targets = zip(*(link_pairs(agents.links[name]) for name in names), strict=True)
        codes = np.arange(len(names)).repeat(list(map(len, rows)))
        order = np.argsort(all_rows := np.concatenate(rows), kind="stable")
        named, all_rows = Categorical(codes[order], tuple(names)), all_rows[order]
        if len(order):
            yield steps[all_rows], agents.id[all_rows], named, np.concatenate(targets)[order]

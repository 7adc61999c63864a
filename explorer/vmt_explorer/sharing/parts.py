"""The frames and accounts of a shared file, a page at a time, within its limits."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from vmt_explorer.content.accounts import accounts_of
from vmt_explorer.content.explored_run import ExploredRun
from vmt_explorer.content.frames import MOST_TRADES
from vmt_explorer.content.history import crowds
from vmt_explorer.sharing.packing import packed
from vmt_recorder.errors import RecordingError

MOST_BYTES = 20_000_000
"""What mail services commonly take as an attachment."""
MOST_AGENT_STEPS = 1_000_000
"""A run in which little happens packs to almost nothing, yet takes as long to word."""

_RESOURCES_AN_AGENT = 20
_AMPLE_BYTES_AN_AGENT_STEP = 60
_MARKUP_BYTES = 200
_MARGIN = 0.85


@dataclass(frozen=True, slots=True)
class PackedPage:
    frames: str
    accounts: str

    @property
    def size(self) -> int:
        return len(self.frames) + len(self.accounts) + _MARKUP_BYTES


def packed_pages(
    explored: ExploredRun, steps: Sequence[int], room: int, progress: Callable[[int, int], None]
) -> list[PackedPage]:
    """Raises `RecordingError`, with a range that should fit, if they take over `room` bytes."""
    if _frames_within(explored, steps, MOST_AGENT_STEPS) < len(steps):
        likely = min(room / _AMPLE_BYTES_AN_AGENT_STEP, MOST_AGENT_STEPS)
        raise _too_big(explored, steps, steps[: _frames_within(explored, steps, likely) or 1])
    size = explored.page_frames
    spans = [steps[start : start + size] for start in range(0, len(steps), size)]
    # A few pages tell at once whether the whole is hopeless.
    samples = {n: _pack(explored, spans[n]) for n in {0, len(spans) // 2, len(spans) - 1}}
    sizes = [page.size for page in samples.values()]
    if sum(sizes) / len(sizes) * len(spans) > 1.25 * room:
        raise _too_big(explored, steps, steps[: int(_MARGIN * room / max(sizes)) * size])
    pages: list[PackedPage] = []
    for number, span in enumerate(spans):
        pages.append(samples.get(number) or _pack(explored, span))
        room -= pages[-1].size
        if room < 0:
            raise _too_big(explored, steps, steps[: number * size])
        progress(number * size + len(span), len(steps))
    return pages


def _pack(explored: ExploredRun, steps: Sequence[int]) -> PackedPage:
    accounts = accounts_of(list(map(explored.source.frame, steps)), explored.run.debug)
    # An agent's next account is much like its last, which is what gzip needs.
    accounts.sort(key=lambda account: account["agent"])
    return PackedPage(packed(explored.page(steps)), packed(accounts))


def _frames_within(explored: ExploredRun, steps: Sequence[int], agent_steps: float) -> int:
    """How many of the frames come to no more than that, judged without decoding any."""
    left = agent_steps
    for at, totals in explored.history.totals(steps[0], steps[-1]):
        agents, resources, trades = crowds(totals)
        weights = [agents, resources / _RESOURCES_AN_AGENT, np.minimum(trades, MOST_TRADES)]
        used = np.cumsum(np.max(weights, axis=0, initial=1))
        if used[-1] > left:
            return bisect_right(steps, int(at[np.argmax(used > left)]) - 1)
        left -= used[-1]
    return len(steps)


def _too_big(explored: ExploredRun, steps: Sequence[int], fitting: Sequence[int]) -> RecordingError:
    way_out = "Not even a few steps fit: send a video, or the recording itself."
    if fitting:
        way_out = f"Share a shorter range, such as --start {fitting[0]} --end {fitting[-1]}."
    return RecordingError(
        f"Steps {steps[0]:,} to {steps[-1]:,} of {explored.run.name} are too much for one file, "
        f"which holds {MOST_BYTES / 1e6:g} MB and {MOST_AGENT_STEPS:,} agent-steps. {way_out}"
    )

"""Compressing a run's frames and decisions in batches of steps, to fit a shared HTML file."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import chain

import numpy as np

from vmt_explorer.content.accounts import turnover_to_json
from vmt_explorer.content.frame_data import truncate_frame
from vmt_explorer.content.pager import FramePager, step_counts
from vmt_explorer.sharing.account_pages import AccountPages, Span
from vmt_explorer.sharing.packing import MAX_TAG_BYTES, pack_columns, rare_garbage_collection
from vmt_explorer.sharing.prerendering import draw_ahead
from vmt_recorder.accounts import births_and_deaths
from vmt_recorder.errors import RecordingError
from vmt_recorder.progress import Progress
from vmt_recorder.run import MAX_TRADES_SHOWN, RunReader

MAX_SHARED_FILE_BYTES = 20_000_000
"""The largest shared file: the attachment size that mail services commonly accept."""
MAX_AGENT_STEPS = 1_000_000
"""The limit on agents × steps. A quiet run compresses well, but is just as slow to pack."""
SIZE_LIMIT_PHRASE = (
    f"too much for one file, which holds {MAX_SHARED_FILE_BYTES / 1e6:g} MB and "
    f"{MAX_AGENT_STEPS:,} agent-steps"
)

_RESOURCES_PER_AGENT = 20
_ESTIMATED_BYTES_PER_AGENT_STEP = 60
_LARGE_BYTES_PER_AGENT_STEP = 150
_SAFETY_FACTOR = 0.85


class TooBigError(RecordingError):
    """The steps do not fit in a shared file. `fitting_steps` is a shorter range that should fit."""

    def __init__(self, run: RunReader, steps: Sequence[int], fitting_steps: Sequence[int]) -> None:
        advice = "Not even a few steps fit: send a video, or the recording itself."
        if fitting_steps:
            options = f"--start {fitting_steps[0]} --end {fitting_steps[-1]}"
            advice = f"Share a shorter range, such as {options}."
        super().__init__(
            f"Steps {steps[0]:,} to {steps[-1]:,} of {run.name} are {SIZE_LIMIT_PHRASE}. {advice}"
        )
        self.fitting_steps = fitting_steps


def pack_frame_pages(
    pager: FramePager, steps: Sequence[int], free_bytes: int, progress: Progress
) -> dict[str, str]:
    """Return the frames and explained decisions of `steps`, as named, compressed batches.

    Raises `TooBigError`, with a range that should fit, if they need more than `free_bytes`.
    """

    def too_big(fitting_count: int) -> TooBigError:
        return TooBigError(pager.run, steps, steps[:fitting_count])

    if _count_fitting_frames(pager, steps, MAX_AGENT_STEPS) < len(steps):
        likely = min(free_bytes / _ESTIMATED_BYTES_PER_AGENT_STEP, MAX_AGENT_STEPS)
        raise too_big(_count_fitting_frames(pager, steps, likely) or 1)
    pager.run.load_frames(steps)
    size = pager.page_frames
    spans = [steps[start : start + size] for start in range(0, len(steps), size)]
    # Three sample pages show early whether the whole range is far too big, if it may be.
    is_small = pager.run.table.counts.sum() * _LARGE_BYTES_PER_AGENT_STEP < free_bytes
    samples = set() if is_small else {0, len(spans) // 2, len(spans) - 1}
    accounts = AccountPages(pager.run, [_count_agents(pager.run, span) for span in spans], samples)
    frames = cache(lambda number: _pack_frames(pager, spans[number], steps[0]))
    pack = cache(lambda n: {f"frames-{n}": frames(n), f"accounts-{n}": accounts.take(n)})
    blocks: dict[str, str] = {}
    with accounts.workers(), rare_garbage_collection():
        sizes = [blocks_size(pack(number)) for number in samples]
        if sum(sizes) * len(spans) > 1.25 * free_bytes * len(sizes):
            raise too_big(int(_SAFETY_FACTOR * free_bytes / max(sizes)) * size)
        other_work = chain(map(frames, range(len(spans))), draw_ahead(pager, steps))
        while accounts.keep_busy() and next(other_work, None):
            progress(accounts.count_done(), len(spans))
        for number in range(len(spans)):
            blocks |= pack(number)
            if (free_bytes := free_bytes - blocks_size(pack(number))) < 0:
                raise too_big(number * size)
            progress(accounts.count_done(), len(spans))
    return blocks


def blocks_size(blocks: dict[str, str]) -> int:
    """Return the bytes that data blocks take in a file, with the HTML tags around them."""
    return sum(len(text) + MAX_TAG_BYTES for text in blocks.values())


def _pack_frames(pager: FramePager, steps: Sequence[int], first_shared_step: int) -> str:
    """Compress the frames of one batch of steps, with its births and deaths."""
    turnover = list(map(turnover_to_json, births_and_deaths(pager.run, steps)))
    page = pager.frame_page(steps, trades_from=first_shared_step)
    return pack_columns(page | {"turnover": turnover})


def _count_agents(run: RunReader, steps: Sequence[int]) -> Span:
    return {step: len(truncate_frame(run.frame(step)).agents) for step in steps}


def _count_fitting_frames(pager: FramePager, steps: Sequence[int], agent_steps: float) -> int:
    """Return how many of the first `steps` fit a budget of agents × steps, decoding no frame."""
    left = agent_steps
    for chunk in pager.run.summaries(steps[0], steps[-1]):
        agents, resources, trades = step_counts(chunk)
        weights = [agents, resources / _RESOURCES_PER_AGENT, np.minimum(trades, MAX_TRADES_SHOWN)]
        used = np.cumsum(np.max(weights, axis=0, initial=1))
        if used[-1] > left:
            return bisect_right(steps, int(chunk.step[np.argmax(used > left)]) - 1)
        left -= used[-1]
    return len(steps)

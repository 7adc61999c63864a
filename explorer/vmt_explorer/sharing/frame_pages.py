"""Compressing a run's frames and decisions in batches of steps, to fit a shared HTML file."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache

import numpy as np

from vmt_explorer.content.accounts import account_to_json, turnover_to_json
from vmt_explorer.content.frame_data import truncate_frame
from vmt_explorer.content.pager import FramePager, step_counts
from vmt_explorer.sharing.packing import pack_columns
from vmt_recorder.accounts import births_and_deaths, build_account, read_steps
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

_MAX_TAG_BYTES = 100
_RESOURCES_PER_AGENT = 20
_ESTIMATED_BYTES_PER_AGENT_STEP = 60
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
    pack = cache(lambda number: _pack_page(pager, number, spans[number], steps[0]))
    # Three sample pages show early whether the whole range is far too big.
    sizes = [blocks_size(pack(number)) for number in {0, len(spans) // 2, len(spans) - 1}]
    if sum(sizes) / len(sizes) * len(spans) > 1.25 * free_bytes:
        raise too_big(int(_SAFETY_FACTOR * free_bytes / max(sizes)) * size)
    blocks: dict[str, str] = {}
    for number, span in enumerate(spans):
        blocks |= pack(number)
        free_bytes -= blocks_size(pack(number))
        if free_bytes < 0:
            raise too_big(number * size)
        progress(number * size + len(span), len(steps))
    return blocks


def blocks_size(blocks: dict[str, str]) -> int:
    """Return the bytes that data blocks take in a file, with the HTML tags around them."""
    return sum(len(text) + _MAX_TAG_BYTES for text in blocks.values())


def _pack_page(
    pager: FramePager, number: int, steps: Sequence[int], first_shared_step: int
) -> dict[str, str]:
    """Compress one batch of steps into two blocks: its frames, and its explained decisions."""
    accounts = [
        account_to_json(pager.run, build_account(recorded, agent))
        for recorded in read_steps(pager.run, steps)
        for agent_id in truncate_frame(recorded.frame).agents.id.tolist()
        if (agent := recorded.now.get(agent_id))
    ]
    # An agent's consecutive accounts are similar, so they compress better side by side.
    accounts.sort(key=lambda account: account["agent"])
    turnover = list(map(turnover_to_json, births_and_deaths(pager.run, steps)))
    page = pager.frame_page(steps, trades_from=first_shared_step)
    return {
        f"frames-{number}": pack_columns(page | {"turnover": turnover}),
        f"accounts-{number}": pack_columns(accounts),
    }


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

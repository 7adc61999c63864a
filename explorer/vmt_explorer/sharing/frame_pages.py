"""Packing a shared file's frames and accounts into pages, within the file's size limits."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vmt_explorer.content.accounts import account_to_json, turnover_to_json
from vmt_explorer.content.frame_data import truncate_frame
from vmt_explorer.content.pager import FramePager, step_counts
from vmt_explorer.sharing.packing import pack_columns
from vmt_recorder.accounts import births_and_deaths, build_account, read_steps
from vmt_recorder.errors import RecordingError
from vmt_recorder.progress import Progress
from vmt_recorder.run import MAX_TRADES_SHOWN

MAX_SHARED_FILE_BYTES = 20_000_000
"""The largest shared file: the attachment size that mail services commonly accept."""
MAX_AGENT_STEPS = 1_000_000
"""The limit on agents × steps. A quiet run compresses well, but is just as slow to pack."""
MARKUP_OVERHEAD_BYTES = 200
"""An upper bound on the HTML tags around one or two blocks of data."""
SIZE_LIMIT_PHRASE = (
    f"too much for one file, which holds {MAX_SHARED_FILE_BYTES / 1e6:g} MB and "
    f"{MAX_AGENT_STEPS:,} agent-steps"
)

_RESOURCES_PER_AGENT = 20
_ESTIMATED_BYTES_PER_AGENT_STEP = 60
_SAFETY_FACTOR = 0.85


class TooBigError(RecordingError):
    """The steps do not fit in a shared file. `fitting_steps` is a shorter range that should fit."""

    def __init__(self, message: str, fitting_steps: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.fitting_steps = fitting_steps


@dataclass(frozen=True, slots=True)
class PackedPage:
    frames: str
    accounts: str

    @property
    def size(self) -> int:
        return len(self.frames) + len(self.accounts) + MARKUP_OVERHEAD_BYTES


def pack_frame_pages(
    pager: FramePager, steps: Sequence[int], free_bytes: int, progress: Progress
) -> list[PackedPage]:
    """Pack the frames and accounts of `steps` into pages.

    Raises `TooBigError`, with a range that should fit, if they need more than `free_bytes`.
    """
    if _count_fitting_frames(pager, steps, MAX_AGENT_STEPS) < len(steps):
        likely = min(free_bytes / _ESTIMATED_BYTES_PER_AGENT_STEP, MAX_AGENT_STEPS)
        raise _too_big_error(
            pager, steps, steps[: _count_fitting_frames(pager, steps, likely) or 1]
        )
    size = pager.page_frames
    spans = [steps[start : start + size] for start in range(0, len(steps), size)]
    # Three sample pages show early whether the whole range is far too big.
    samples = {
        n: _pack_page(pager, spans[n], steps[0]) for n in {0, len(spans) // 2, len(spans) - 1}
    }
    sizes = [page.size for page in samples.values()]
    if sum(sizes) / len(sizes) * len(spans) > 1.25 * free_bytes:
        raise _too_big_error(
            pager, steps, steps[: int(_SAFETY_FACTOR * free_bytes / max(sizes)) * size]
        )
    pages: list[PackedPage] = []
    for number, span in enumerate(spans):
        pages.append(samples.get(number) or _pack_page(pager, span, steps[0]))
        free_bytes -= pages[-1].size
        if free_bytes < 0:
            raise _too_big_error(pager, steps, steps[: number * size])
        progress(number * size + len(span), len(steps))
    return pages


def _pack_page(pager: FramePager, steps: Sequence[int], first_shared_step: int) -> PackedPage:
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
    return PackedPage(pack_columns(page | {"turnover": turnover}), pack_columns(accounts))


def _count_fitting_frames(pager: FramePager, steps: Sequence[int], agent_steps: float) -> int:
    """Return how many of the first `steps` fit in `agent_steps`, without decoding any frame."""
    left = agent_steps
    for chunk in pager.run.summaries(steps[0], steps[-1]):
        agents, resources, trades = step_counts(chunk)
        weights = [agents, resources / _RESOURCES_PER_AGENT, np.minimum(trades, MAX_TRADES_SHOWN)]
        used = np.cumsum(np.max(weights, axis=0, initial=1))
        if used[-1] > left:
            return bisect_right(steps, int(chunk.step[np.argmax(used > left)]) - 1)
        left -= used[-1]
    return len(steps)


def _too_big_error(
    pager: FramePager, steps: Sequence[int], fitting_steps: Sequence[int]
) -> TooBigError:
    advice = "Not even a few steps fit: send a video, or the recording itself."
    if fitting_steps:
        advice = (
            f"Share a shorter range, such as --start {fitting_steps[0]} --end {fitting_steps[-1]}."
        )
    return TooBigError(
        f"Steps {steps[0]:,} to {steps[-1]:,} of {pager.run.name} are {SIZE_LIMIT_PHRASE}. "
        f"{advice}",
        fitting_steps,
    )

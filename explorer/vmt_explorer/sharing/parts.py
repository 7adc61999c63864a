"""The frames and accounts of a shared file, a page at a time, within its limits."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vmt_explorer.content.accounts import account_data, turnover_data
from vmt_explorer.content.frame_data import shown_part
from vmt_explorer.content.pager import Pager, crowds
from vmt_explorer.sharing.packing import packed
from vmt_recorder.errors import RecordingError
from vmt_recorder.progress import Progress
from vmt_recorder.run.absences import turnover_in
from vmt_recorder.run.accounts import account_in
from vmt_recorder.run.events import MOST_TRADES
from vmt_recorder.run.evidence import recorded_steps

MOST_BYTES = 20_000_000
"""What mail services commonly take as an attachment."""
MOST_AGENT_STEPS = 1_000_000
"""A run in which little happens packs to almost nothing, yet takes as long to word."""
MARKUP_BYTES = 200
"""Ample for the elements around a block of data or two."""
TOO_MUCH = (
    f"too much for one file, which holds {MOST_BYTES / 1e6:g} MB and "
    f"{MOST_AGENT_STEPS:,} agent-steps"
)

_RESOURCES_AN_AGENT = 20
_AMPLE_BYTES_AN_AGENT_STEP = 60
_MARGIN = 0.85


class TooBigError(RecordingError):
    """The steps do not fit in the file. Those in `fitting`, if any, are estimated to."""

    def __init__(self, message: str, fitting: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.fitting = fitting


@dataclass(frozen=True, slots=True)
class PackedPage:
    frames: str
    accounts: str

    @property
    def size(self) -> int:
        return len(self.frames) + len(self.accounts) + MARKUP_BYTES


def packed_pages(
    pager: Pager, steps: Sequence[int], room: int, progress: Progress
) -> list[PackedPage]:
    """Raises `TooBigError`, with a range that should fit, if they take over `room` bytes."""
    if _frames_within(pager, steps, MOST_AGENT_STEPS) < len(steps):
        likely = min(room / _AMPLE_BYTES_AN_AGENT_STEP, MOST_AGENT_STEPS)
        raise _too_big(pager, steps, steps[: _frames_within(pager, steps, likely) or 1])
    size = pager.page_frames
    spans = [steps[start : start + size] for start in range(0, len(steps), size)]
    # A few pages tell at once whether the whole is hopeless.
    samples = {n: _pack(pager, spans[n], steps[0]) for n in {0, len(spans) // 2, len(spans) - 1}}
    sizes = [page.size for page in samples.values()]
    if sum(sizes) / len(sizes) * len(spans) > 1.25 * room:
        raise _too_big(pager, steps, steps[: int(_MARGIN * room / max(sizes)) * size])
    pages: list[PackedPage] = []
    for number, span in enumerate(spans):
        pages.append(samples.get(number) or _pack(pager, span, steps[0]))
        room -= pages[-1].size
        if room < 0:
            raise _too_big(pager, steps, steps[: number * size])
        progress(number * size + len(span), len(steps))
    return pages


def _pack(pager: Pager, steps: Sequence[int], first_shared_step: int) -> PackedPage:
    accounts = [
        account_data(pager.run, account_in(recorded, agent))
        for recorded in recorded_steps(pager.run, steps)
        for agent_id in shown_part(recorded.frame).agents.id.tolist()
        if (agent := recorded.now.get(agent_id))
    ]
    # An agent's next account is much like its last, which is what gzip needs.
    accounts.sort(key=lambda account: account["agent"])
    turnover = list(map(turnover_data, turnover_in(pager.run, steps)))
    page = pager.page(steps, trades_from=first_shared_step)
    return PackedPage(packed(page | {"turnover": turnover}), packed(accounts))


def _frames_within(pager: Pager, steps: Sequence[int], agent_steps: float) -> int:
    """How many of the frames come to no more than that, judged without decoding any."""
    left = agent_steps
    for some in pager.run.summaries(steps[0], steps[-1]):
        agents, resources, trades = crowds(some)
        weights = [agents, resources / _RESOURCES_AN_AGENT, np.minimum(trades, MOST_TRADES)]
        used = np.cumsum(np.max(weights, axis=0, initial=1))
        if used[-1] > left:
            return bisect_right(steps, int(some.step[np.argmax(used > left)]) - 1)
        left -= used[-1]
    return len(steps)


def _too_big(pager: Pager, steps: Sequence[int], fitting: Sequence[int]) -> TooBigError:
    way_out = "Not even a few steps fit: send a video, or the recording itself."
    if fitting:
        way_out = f"Share a shorter range, such as --start {fitting[0]} --end {fitting[-1]}."
    return TooBigError(
        f"Steps {steps[0]:,} to {steps[-1]:,} of {pager.run.name} are {TOO_MUCH}. {way_out}",
        fitting,
    )

"""Explaining every agent's every step for a shared page, with help from other processes.

This is most of the work of sharing a long run, and needs nothing but the run's files.
"""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from vmt_explorer.content.accounts import account_to_json
from vmt_explorer.sharing.packing import pack_columns, rare_garbage_collection
from vmt_recorder.accounts import build_account, read_steps
from vmt_recorder.errors import RecordingError
from vmt_recorder.run import RedactedRun, RunFiles, RunReader
from vmt_recorder.sweeps import count_cores, process_pool

AGENT_STEPS_PER_WORKER = 6_000
"""Starting a worker takes about as long as writing half this many accounts."""
_MAX_WORKERS = 4
_JOBS_PER_WORKER = 3


Span = dict[int, int]
"""Some consecutive steps, each with the number of its agents that the page holds."""


@rare_garbage_collection()
def pack_accounts(run: RunReader, span: Span) -> str:
    """Explain each agent's part in some steps, and return the compressed accounts."""
    accounts = [
        account_to_json(run, build_account(recorded, agent))
        for recorded in read_steps(run, [*span])
        for agent_id in recorded.frame.agents.id[: span[recorded.frame.step]].tolist()
        if (agent := recorded.now.get(agent_id))
    ]
    # An agent's consecutive accounts are similar, so they compress better side by side.
    accounts.sort(key=lambda account: account["agent"])
    return pack_columns(accounts)


@dataclass(frozen=True, slots=True)
class _RunAddress:
    """What another process needs in order to open a run as this one sees it."""

    main: Path
    debug: Path | None
    frame_steps: range | tuple[int, ...]
    stats: tuple[os.stat_result, ...]
    hides_names: bool

    @classmethod
    def of(cls, run: RunReader) -> "_RunAddress":
        files, steps = run.files, run.frame_steps
        is_pair = files.playback is not None
        debug = (
            Path(files.debug.filepath).absolute() if is_pair and files.debug is not None else None
        )
        steps = steps if isinstance(steps, range) else tuple(steps)
        main, stats = Path(files.main.filepath).absolute(), (*files.stats_at_open.values(),)
        return cls(main, debug, steps, stats, files.hides_names)


@cache
def _open_in_worker(address: _RunAddress) -> RunReader:
    run = RedactedRun(RunFiles.open(address.main, address.debug, hide_names=address.hides_names))
    own, theirs = (
        {(s.st_dev, s.st_ino) for s in each}
        for each in (run.files.stats_at_open.values(), address.stats)
    )
    if own != theirs:
        raise RecordingError(f"{address.main} was replaced while it was being shared.")
    run.frame_steps = address.frame_steps
    return run


def _pack_in_worker(address: _RunAddress, span: Span) -> str:
    return pack_accounts(_open_in_worker(address), span)


class AccountPages:
    """The compressed accounts of each of some `spans` of steps, by the span's number.

    Any workers go through the spans from the last, for as long as `keep_busy` is called. They
    leave those that are `reserved`.
    """

    def __init__(self, run: RunReader, spans: Sequence[Span], reserved: Collection[int]) -> None:
        self._run, self._spans = run, spans
        self._unclaimed = dict.fromkeys(n for n in range(len(spans)) if n not in reserved)
        self._futures: dict[int, Future[str]] = {}
        self._taken: set[int] = set()
        self._running: list[Future[str]] = []
        self._submit: Callable[[Span], Future[str]] | None = None
        self._max_running = 0

    @contextmanager
    def workers(self) -> Iterator[None]:
        """Start as many processes as so much work repays, if there are cores for them."""
        agent_steps = sum(sum(span.values()) for span in self._spans)
        count = min(agent_steps // AGENT_STEPS_PER_WORKER, _MAX_WORKERS)
        with ExitStack() as stack:
            # Where no process can be started, this one does all the work.
            with suppress(OSError, AssertionError, NotImplementedError):
                if count and (count := min(count, count_cores() - 1)):
                    submit = stack.enter_context(process_pool(count, None, importable=False))
                    address, self._max_running = _RunAddress.of(self._run), count * _JOBS_PER_WORKER
                    self._submit = lambda span: submit(partial(_pack_in_worker, address, span))
                    self.keep_busy()
            yield

    def keep_busy(self) -> bool:
        """Hand the workers more spans if they are short of them. Return whether any is at work."""
        self._running = [each for each in self._running if not each.done()]
        while self._submit and self._unclaimed and len(self._running) < self._max_running:
            number = next(reversed(self._unclaimed))
            try:
                self._futures[number] = future = self._submit(self._spans[number])
            except (OSError, RuntimeError):
                self._submit = None
            else:
                del self._unclaimed[number]
                self._running.append(future)
        return bool(self._running)

    def count_done(self) -> int:
        return len(self._taken.union(n for n, each in self._futures.items() if each.done()))

    def take(self, number: int) -> str:
        """Return a span's accounts from its worker, or else write them here."""
        self._unclaimed.pop(number, None)
        self._taken.add(number)
        self.keep_busy()
        # If the worker failed for a reason in the run, the same error is now raised here.
        if (future := self._futures.get(number)) and future.exception() is None:
            return future.result()
        return pack_accounts(self._run, self._spans[number])

"""Reading explanations of agents' steps on a thread, so a locked file never stalls the window."""

from concurrent.futures import Future, ThreadPoolExecutor, wait

from vmt_recorder.accounts import Account, read_account
from vmt_recorder.errors import RecordingError
from vmt_recorder.run import RunReader

_WAIT_SECONDS = 0.01


class AccountReader:
    """Reads the explanation of what one agent did in one step, and why, on a worker thread.

    `problem` is the error message of the last read, or None if that read succeeded.
    """

    def __init__(self, run: RunReader, *, background: bool) -> None:
        self._run = run
        self._timeout_seconds = _WAIT_SECONDS if background else None
        self.executor = ThreadPoolExecutor(1, thread_name_prefix="vmtrec")
        self._request: tuple[int, int] | None = None
        self._future: Future[Account | None] | None = None
        self._is_waiting = False
        self.problem: str | None = None

    def get(self, step: int, agent_id: int) -> Account | None:
        """Return the explanation of an agent's step, or None if it is loading or unreadable."""
        if self._future is None or (self._request != (step, agent_id) and self._future.done()):
            self._request = step, agent_id
            self._future = self.executor.submit(self._read_account, step, agent_id)
            wait([self._future], self._timeout_seconds)
        self._is_waiting = self._request != (step, agent_id) or not self._future.done()
        return None if self._is_waiting else self._future.result()

    def poll(self) -> bool:
        """Return True, once, when a background read that `get` could not wait for finishes."""
        has_arrived = self._is_waiting and (self._future is None or self._future.done())
        self._is_waiting &= not has_arrived
        return has_arrived

    def invalidate(self) -> None:
        """Discard the cached explanation, because the file has grown or may be unlocked now."""
        self._request = None

    def close(self) -> None:
        self.executor.shutdown(cancel_futures=True)

    def _read_account(self, step: int, agent_id: int) -> Account | None:
        """Read the explanation of an agent's step. On failure, set `problem` and return None."""
        try:
            account = read_account(self._run, step, agent_id)
        except RecordingError as error:
            self.problem = str(error)
            return None
        self.problem = None
        return account

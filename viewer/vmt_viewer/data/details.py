"""Reading the `.vmtrec` on a thread of its own, so that a locked file never stalls the window."""

from concurrent.futures import Future, ThreadPoolExecutor, wait

from vmt_recorder.errors import RecordingError
from vmt_recorder.run.accounts import Account, account_of
from vmt_recorder.run.run import Run

_PATIENCE_SECONDS = 0.01


class Details:
    """Agents' accounts. `problem` says why the last read failed, if it did."""

    def __init__(self, run: Run, *, background: bool) -> None:
        self._run = run
        self._patience = _PATIENCE_SECONDS if background else None
        self.thread = ThreadPoolExecutor(1, thread_name_prefix="vmtrec")
        self._asked: tuple[int, int] | None = None
        self._answer: Future[Account | None] | None = None
        self._waiting = False
        self.problem: str | None = None

    def account(self, step: int, agent_id: int) -> Account | None:
        """The agent's account of a step, or None while it is being read, or cannot be."""
        if self._answer is None or (self._asked != (step, agent_id) and self._answer.done()):
            self._asked = step, agent_id
            self._answer = self.thread.submit(self._read_account, step, agent_id)
            wait([self._answer], self._patience)
        self._waiting = self._asked != (step, agent_id) or not self._answer.done()
        return None if self._waiting else self._answer.result()

    def answer_arrived(self) -> bool:
        """Whether an account that was not ready in time is ready now. Says so once."""
        arrived = self._waiting and (self._answer is None or self._answer.done())
        self._waiting &= not arrived
        return arrived

    def ask_again(self) -> None:
        """Forget the last answer: the file has grown, or may have been unlocked."""
        self._asked = None

    def close(self) -> None:
        self.thread.shutdown(cancel_futures=True)

    def _read_account(self, step: int, agent_id: int) -> Account | None:
        try:
            account = account_of(self._run, step, agent_id)
        except RecordingError as error:
            self.problem = str(error)
            return None
        self.problem = None
        return account

"""Making the threads that step one host take turns, so that each frame shows one whole step."""

import threading

TURN_TIMEOUT_SECONDS = 10.0


class TurnLock:
    """A lock that threads stop waiting for once its holders seem to be deadlocked."""

    def __init__(self) -> None:
        self.is_contended = False
        """Whether any thread has had to wait for another thread's step."""
        self._lock = threading.Lock()
        self._turns_taken = 0
        self._is_deadlocked = False

    def acquire(self) -> bool:
        """Wait for the calling thread's turn. Return False if it must go ahead without one."""
        if self._lock.acquire(blocking=False):
            return True
        self.is_contended = True
        while not self._is_deadlocked:
            taken = self._turns_taken
            if self._lock.acquire(timeout=TURN_TIMEOUT_SECONDS):
                return True
            if self._turns_taken == taken:
                self._is_deadlocked = True
        return False

    def release(self) -> None:
        self._turns_taken += 1
        self._lock.release()

"""Ending a command on Ctrl-C without a traceback, wherever it arrives.

Catching `KeyboardInterrupt` is not enough. Inside an import, Python or a compiled library may turn
it into another error, or print it. Inside a finalizer or an exit handler, Python prints it and
carries on.
"""

import signal
import sys
import threading

EXIT_INTERRUPTED = 130
_RETRY_SECONDS = 0.05
_NORMAL_EXITS = None, SystemExit


class QuietInterrupts:
    """A context manager that exits with status 130 on Ctrl-C, and suppresses tracebacks."""

    def __init__(self) -> None:
        self.was_interrupted = False
        self._is_running = False

    def __enter__(self) -> "QuietInterrupts":
        self._is_running = True
        # A program that was started with Ctrl-C ignored, as by `nohup`, goes on ignoring it.
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._handle_sigint)
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._is_running = False
        if error_type is KeyboardInterrupt or (
            self.was_interrupted and error_type not in _NORMAL_EXITS
        ):
            sys.exit(EXIT_INTERRUPTED)

    def _handle_sigint(self, *_: object) -> None:
        self.was_interrupted = True
        sys.excepthook = lambda *_: None
        threading.excepthook = lambda _: None
        sys.unraisablehook = self._retry_if_swallowed
        raise KeyboardInterrupt

    def _retry_if_swallowed(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """Send Ctrl-C again shortly, if Python discarded it, as it does inside a finalizer."""
        if unraisable.exc_type is KeyboardInterrupt and self._is_running:
            retry = threading.Timer(_RETRY_SECONDS, _interrupt_main_thread)
            retry.daemon = True
            retry.start()


def _interrupt_main_thread() -> None:
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        # A signal raised in this thread would not wake the main thread from a blocking call.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

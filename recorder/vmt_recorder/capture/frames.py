"""The object through which a bare loop hands its frames to the recorder."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from vmt_recorder.capture.observer import SimulationObserver, observer_reader
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.hosts.objects.variables import Variables
from vmt_recorder.model.records import OrderRecord, TradeRecord, TransferRecord

Record = TradeRecord | TransferRecord | OrderRecord


class FrameRecorder:
    """Records a frame at each call of `add`. `record_frames` makes one."""

    def __init__(self, variables: Variables, start: Callable[[], SimulationObserver]) -> None:
        self._variables, self._start = variables, start
        self._observer: SimulationObserver | None = None
        self._is_closed = False

    def add(self, /, *agents: Any, **values: Any) -> None:
        """Record the next frame, the first of which is frame 0.

        Each positional argument is an agent or a collection of agents. The keywords are the model's
        own numbers and text, such as `treasury`, of which `time` is its clock.
        """
        if self._is_closed:
            raise RecordingError("This recording is closed. Add frames inside its `with` block.")
        for given in agents:
            _check_is_agents(given)
        # An iterator is listed here, because the recorder may look at a frame more than once.
        self._variables.update(values, (list(a) if isinstance(a, Iterator) else a for a in agents))
        if self._observer is None:
            self._observer = self._start()
        else:
            self._variables.step()
        self._variables.records = []

    def report(self, *records: Record | Iterable[Record] | None) -> None:
        """Add trades, transfers or orders, singly or in collections, to the next frame.

        Where a record has an agent's id, the agent itself may be given. None is ignored.
        """
        for given in records:
            for record in given if isinstance(given, Iterable) else [given]:
                if isinstance(record, Record):
                    self._variables.records.append(record)
                elif record is not None:
                    raise RecordingError(
                        "report() takes a TradeRecord, a TransferRecord or an OrderRecord, and "
                        f"was given a {type(record).__name__}."
                    )

    def close(self) -> None:
        """Finish the files. Calling this again does nothing."""
        if self._is_closed:
            return
        self._is_closed = True
        if self._observer is None:
            print_to_stderr("No frame was added, so nothing was recorded.")
            return
        if not all(isinstance(each, OrderRecord) for each in self._variables.records):
            message = "Trades or transfers were reported after this last frame, and are left out."
            observer_reader(self._observer).report_omission(message)
        self._observer.recording_close()


def _check_is_agents(given: Any) -> None:
    if hasattr(type(given), "columns"):
        raise RecordingError("add() takes objects or dicts. To record a table, use record_table.")
    if given is None or isinstance(given, str | int | float):
        raise RecordingError(
            f"add() takes agents, and was given {given!r:.40}. Give a value by name, as in "
            "add(agents, treasury=treasury)."
        )

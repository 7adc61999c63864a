"""The proxy object that user code holds in place of the simulation being recorded."""

import copy
import operator
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, SupportsIndex

from vmt_recorder.capture.destination import OpenFiles
from vmt_recorder.capture.outputs import CaptureOutput, FileOutput, Metric
from vmt_recorder.capture.session import RecordingSession
from vmt_recorder.capture.step_copier import StepCopier
from vmt_recorder.formats.vmtplay.writer import PlaybackRecorder
from vmt_recorder.formats.vmtrec.writer import DebugRecorder
from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.hosts.reader_factory import AdapterArgument, create_reader

# By id, because a host may be neither hashable nor weakly referable. Its session keeps it alive.
_observers: dict[int, "SimulationObserver"] = {}


def _forward(operation: Callable[..., Any]) -> Any:
    """Return a method that applies `operation` to the simulation instead of to its observer."""
    return lambda self, *arguments: operation(self.coordinator, *arguments)


class SimulationObserver:
    """A transparent proxy for a simulation that records each of its steps.

    Attributes read and write through, `isinstance` sees the simulation's class, and a copy or a
    pickle is of the plain simulation. Steps taken through the original reference are recorded too.
    A simulation that is already being recorded keeps its existing recorders.
    """

    __slots__ = ("__session",)
    __session: RecordingSession

    def __init__(
        self,
        coordinator: Any,
        debug_recorder: DebugRecorder | None = None,
        playback_recorder: PlaybackRecorder | None = None,
        *,
        adapter: AdapterArgument = None,
    ) -> None:
        if (existing := find_observer(coordinator)) is not None:
            _session_slot.__set__(self, existing.__session)
        else:
            copier = StepCopier(create_reader(unwrap_host(coordinator), adapter))
            output = FileOutput(OpenFiles(debug_recorder, playback_recorder))
            _bind_to_session(self, RecordingSession(copier, output))

    @property
    def coordinator(self) -> Any:
        """The wrapped simulation."""
        return self.__session.host

    @property
    def recording_filepath(self) -> str | None:
        """The path of the `.vmtrec` file. It stays available after closing."""
        return self.__session.output.debug_path

    @property
    def playback_filepath(self) -> str | None:
        return self.__session.output.playback_path

    @property
    def recording_enabled(self) -> bool:
        return self.__session.is_recording

    def register_metric(self, name: str, function: Metric) -> None:
        """Store `function(simulation)` under `name` in the `.vmtrec` at every later step."""
        self.__session.output.metrics[name] = function

    def recording_close(self) -> None:
        """Finish the files and detach from the simulation. Calling this again does nothing."""
        session = self.__session
        if session.is_open:
            del _observers[id(session.host)]
            session.close()

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self.coordinator.__class__  # type: ignore[no-any-return]

    def __getattr__(self, name: str) -> Any:
        return getattr(_session_slot.__get__(self).host, name)

    def __dir__(self) -> Iterable[str]:
        return {*dir(self.coordinator), *(n for n in vars(SimulationObserver) if n[0] != "_")}

    def __eq__(self, other: object) -> bool:
        other = unwrap_host(other)
        return self.coordinator is other or bool(self.coordinator == other)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        # Loading this needs nothing but the standard library and the simulation's own code.
        return operator.getitem, ((self.coordinator,), 0)

    __setattr__ = _forward(setattr)
    __delattr__ = _forward(delattr)
    __repr__ = _forward(repr)
    __hash__ = _forward(hash)
    __bool__ = _forward(bool)
    __len__ = _forward(len)
    __iter__ = _forward(iter)
    __getitem__ = _forward(operator.getitem)
    __copy__ = _forward(copy.copy)
    __deepcopy__ = _forward(copy.deepcopy)


_session_slot = vars(SimulationObserver)["_SimulationObserver__session"]


def _bind_to_session(observer: SimulationObserver, session: RecordingSession) -> None:
    _session_slot.__set__(observer, session)
    _observers[id(session.host)] = observer


def create_observer(session: RecordingSession) -> SimulationObserver:
    """Return the proxy that stands in for the simulation which `session` is recording."""
    observer = SimulationObserver.__new__(SimulationObserver)
    _bind_to_session(observer, session)
    return observer


def saved_files(observer: SimulationObserver) -> list[Path]:
    """Return the files of a closed recording that were written completely and still exist."""
    return [path for path in observer_output(observer).saved if path.is_file()]


def observer_output(observer: SimulationObserver) -> CaptureOutput:
    """Return the object that writes an observer's recorded steps to its files."""
    output: CaptureOutput = _session_slot.__get__(observer).output
    return output


def observer_reader(observer: SimulationObserver) -> HostReader:
    """Return the object that reads the simulation behind an observer."""
    reader: HostReader = _session_slot.__get__(observer).reader
    return reader


def unwrap_host(simulation: Any) -> Any:
    """Return the simulation behind an observer, or the argument itself if it is not an observer."""
    return simulation.coordinator if isinstance(simulation, SimulationObserver) else simulation


def find_observer(simulation: Any) -> SimulationObserver | None:
    """Return the observer that is recording `simulation` in this process, or None."""
    observer = _observers.get(id(unwrap_host(simulation)))
    return observer if observer is not None and _session_slot.__get__(observer).is_open else None

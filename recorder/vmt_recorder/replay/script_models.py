"""Picking out the recorded run's model among those that a script builds when it is run again."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from types import FunctionType
from typing import Any, cast

from vmt_recorder.capture.destination import Destination, OpenFiles
from vmt_recorder.capture.observer import (
    SimulationObserver,
    create_observer,
    observer_reader,
    unwrap_host,
)
from vmt_recorder.capture.outputs import FileOutput
from vmt_recorder.capture.session import RecordingSession
from vmt_recorder.capture.step_copier import StepCopier
from vmt_recorder.enabling import start_recording
from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.object_adapter import ObjectAdapter
from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.hosts.reader_factory import AdapterArgument, create_reader
from vmt_recorder.hosts.saved_methods import intercept_function
from vmt_recorder.model.world import metadata_dict
from vmt_recorder.replay.live_simulation import recorded_adapter
from vmt_recorder.run.lineage import read_forks
from vmt_recorder.run.reader import open_reader
from vmt_recorder.scripts.recording import create_finder
from vmt_recorder.scripts.script import Script

ModelListener = Callable[[Any, AdapterArgument], None]
"""A function that is given the recorded run's model and its adapter, before the first step."""


class ScriptModels:
    """Hears of each model that a script steps or records, and hands on the recorded run's.

    That is the run with this `number`, if `vmt record` counted it. Otherwise it is the first model
    with the recorded seed and parameters that it does not record as another run than `name`.
    The script's own recordings write nothing.
    """

    def __init__(
        self,
        metadata: Mapping[str, Any],
        on_model: ModelListener,
        script: Script | None = None,
        number: int | None = None,
        name: str = "",
    ) -> None:
        self.finder = create_finder(script or Script("", (), 0), self)
        self.mismatch: str | None = None
        """How the latest model that was passed over differs from the recorded one."""
        self._metadata, self._on_model, self._number = metadata, on_model, number
        self._count, self._name = 0, name
        self._others: dict[int, SimulationObserver] = {}
        intercept_function(cast(FunctionType, start_recording), self._replace_recording)
        intercept_function(vars(Destination)["from_stem"].__func__, _ignore_existing_files)

    def begin_run(self, model: Any, step_method: str | None) -> None:
        self._count += 1
        adapter: AdapterArgument = (
            partial(ObjectAdapter, step_method=step_method) if step_method else None
        )
        if self._number is None:
            adapter = adapter or recorded_adapter(self._metadata)
        if self._count == self._number:
            self._hand_on(model, adapter)
            return
        # As under `vmt record`, a recording marks the steps inside which no model is looked for.
        other = self._others[id(model)] = _record_nothing(model, adapter)
        if self._number is None and self._matches(other):
            self.end_run(model)
            self._hand_on(model, adapter)

    def end_run(self, model: Any) -> None:
        if (observer := self._others.pop(id(model), None)) is not None:
            observer.recording_close()

    def _replace_recording(self, start: Any, args: Any, kwargs: Any) -> SimulationObserver:
        if isinstance(given := [*args[2:], kwargs.get("adapter")][0], HostReader):
            # Only the recording of a fork brings its own reader.
            return cast(SimulationObserver, start(*args, **kwargs))
        self.finder.ignore(model := unwrap_host(args[0]))
        self.end_run(model)
        (observer := _record_nothing(model, given)).recording_close()
        is_wanted = self._number is None and not self._is_another_run(args[1], observer)
        if is_wanted and self._matches(observer):
            self._hand_on(model, given)
        return observer

    def _hand_on(self, model: Any, adapter: AdapterArgument) -> None:
        self.finder.ignore(model)
        # No later model has this number.
        self._number = 0
        self._on_model(model, adapter)

    def _is_another_run(self, destination: Any, observer: SimulationObserver) -> bool:
        """Return whether the script is about to record a run that exists apart from ours."""
        forks = read_forks(self._metadata)
        ours = forks[0].parent_id if forks else self._metadata.get("run_id")
        with suppress(RecordingError, OSError):
            path = destination(observer_reader(observer).metadata()).paths[-1]
            with open_reader(path) as run:
                self.mismatch = f"it records {run.name}, which is now another run"
                return bool(run.metadata.get("run_id") != ours and run.name != self._name)
        return False

    def _matches(self, observer: SimulationObserver) -> bool:
        self.mismatch = next(
            _differences(self._metadata, observer_reader(observer).metadata()), None
        )
        return self.mismatch is None


def _ignore_existing_files(from_stem: Any, args: Any, kwargs: Any) -> Any:
    """Keep a script from refusing to record, because the recorded run is now in its way."""
    return from_stem(*args[:3], "overwrite")


def _record_nothing(model: Any, adapter: AdapterArgument) -> SimulationObserver:
    copier, nowhere = StepCopier(create_reader(model, adapter)), FileOutput(OpenFiles(None, None))
    return create_observer(RecordingSession(copier, nowhere, quiet=True))


def _differences(recorded: Mapping[str, Any], live: Mapping[str, Any]) -> Iterator[str]:
    """Yield a phrase for each seed or parameter of a live model that is not the recorded one."""

    def settings(metadata: Mapping[str, Any]) -> dict[str, Any]:
        values = metadata_dict(metadata, "parameters") | {"seed": metadata.get("seed")}
        numbers = ((k, v) for k, v in values.items() if isinstance(v, int | float))
        # A number with many digits may be the reading of a clock.
        return {k: v for k, v in numbers if k == "seed" or (abs(v) < 1e9 and round(v, 5) == v)}

    ours, theirs = settings(recorded), settings(live)
    for name in sorted(ours.keys() & theirs.keys()):
        if ours[name] != theirs[name]:
            yield f"its {name} is {theirs[name]}, and not {ours[name]}"

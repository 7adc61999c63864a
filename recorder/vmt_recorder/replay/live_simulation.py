"""Building a simulation from a factory and stepping it, for replay, forks and repeats."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from operator import attrgetter
from typing import Any, ClassVar

from vmt_recorder.capture.observer import unwrap_host
from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.hosts.object_adapter import ObjectAdapter
from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.hosts.reader_factory import AdapterArgument, create_reader
from vmt_recorder.model.world import metadata_names
from vmt_recorder.replay.settings import apply_settings
from vmt_recorder.run.lineage import Fork

Factory = Callable[[], Any]
"""Builds a new simulation. Returns it, or a tuple of it and a function that takes one step."""


def recorded_adapter(
    metadata: Mapping[str, Any], exclude: Iterable[str] = ()
) -> Callable[[Any], HostAdapter] | None:
    """Return the adapter that reads a model as its run was recorded, if the metadata says how."""
    if not isinstance(reading := metadata.get("reading"), dict):
        return None
    method = reading.get("step_method")
    # A file may choose among the model's own methods, but never one of Python's.
    is_usable = isinstance(method, str) and (method == "__call__" or not method.startswith("__"))
    return partial(
        ObjectAdapter,
        step_method=method if is_usable else None,
        include=metadata_names(reading, "include"),
        exclude=[*metadata_names(reading, "exclude"), *exclude],
    )


class LiveSimulation:
    """A simulation newly built by a factory, with a count of the steps that it has taken.

    `simulation` is what the factory returned, and `host` is that without any recording wrapper. The
    settings of each of `forks` are applied after that fork's step.
    """

    latest_step: ClassVar[int | None] = None
    """The step that any simulation in this process has last reached, which shows progress."""

    around_model_code: Callable[[], AbstractContextManager[None]] = nullcontext
    """Gives the context in which the model's own code runs, but not the reading of its state."""

    def __init__(
        self, factory: Factory, adapter: AdapterArgument | HostReader, forks: Iterable[Fork] = ()
    ) -> None:
        built = factory()
        self.simulation, self.step_function = built if isinstance(built, tuple) else (built, None)
        self.host, self.adapter = unwrap_host(self.simulation), adapter
        self.reader = create_reader(self.host, adapter)
        self.reader.set_up()
        self.step = LiveSimulation.latest_step = int(self.reader.steps_taken() or 0)
        self._forks = sorted((each for each in forks if each.settings), key=attrgetter("step"))

    def recording_reader(self) -> HostReader:
        """Return a reader through which the steps that are taken from here on can be recorded."""
        return create_reader(self.host, self.adapter)

    def describe_drift(self) -> str | None:
        """Return the likely cause of a difference from the recording, if one is known."""
        return None

    def prepare_step(self) -> None:
        """Do what comes between the last step and the next. A second call does nothing."""
        self.apply_fork_settings()

    @property
    def has_settings_due(self) -> bool:
        """Whether a fork leaves its parent after the latest step, and is still to be applied."""
        return bool(self._forks) and self._forks[0].step <= self.step

    def apply_fork_settings(self) -> None:
        while self.has_settings_due:
            apply_settings(self.reader, self._forks.pop(0).settings)

    def take_step(self) -> None:
        self.prepare_step()
        self._call_step()
        self._count_step()

    def run_to(self, step: int) -> None:
        while self.step < step:
            self.take_step()

    def skip_to(self, step: int) -> None:
        """Take steps as far as `step`, as fast as possible. They must not be being recorded."""
        self.run_to(step)

    def _call_step(self) -> None:
        (self.step_function or self.reader.take_step)()

    def _count_step(self) -> None:
        self.step = max(self.step + 1, int(self.reader.steps_taken() or 0))
        LiveSimulation.latest_step = self.step

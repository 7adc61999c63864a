"""Building a simulation from a factory and stepping it, for replay, forks and repeats."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from vmt_recorder.capture.observer import unwrap_host
from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.hosts.object_adapter import ObjectAdapter
from vmt_recorder.hosts.reader_factory import AdapterArgument, create_reader
from vmt_recorder.model.world import metadata_names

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

    `simulation` is what the factory returned, and `host` is that without any recording wrapper.
    """

    def __init__(self, factory: Factory, adapter: AdapterArgument) -> None:
        built = factory()
        self.simulation, self.step_function = built if isinstance(built, tuple) else (built, None)
        self.host = unwrap_host(self.simulation)
        self.reader = create_reader(self.host, adapter)
        self.reader.set_up()
        self.step = int(self.reader.steps_taken() or 0)

    def take_step(self) -> None:
        (self.step_function or self.reader.take_step)()
        self.step = max(self.step + 1, int(self.reader.steps_taken() or 0))

    def run_to(self, step: int) -> None:
        while self.step < step:
            self.take_step()

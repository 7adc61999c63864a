"""Finding the reader for a simulation."""

from collections.abc import Callable
from typing import Any

from vmt_recorder.errors import RecordingError, describe_error
from vmt_recorder.hosts.adapter import AdapterReader, HostAdapter
from vmt_recorder.hosts.arrays import ArrayAdapter, ArrayReader
from vmt_recorder.hosts.coordinator import CoordinatorReader
from vmt_recorder.hosts.econsim import EconSimReader
from vmt_recorder.hosts.mesa.adapter import MesaAdapter, MesaReader, is_mesa_model
from vmt_recorder.hosts.reader import HostReader

AdapterChoice = HostAdapter | Callable[[Any], HostAdapter] | None
"""An adapter, something that makes one from the simulation (such as its class), or None."""

GUIDE = "docs/adapters.md in the vmt-playback repository"


def reader_for(host: Any, given: AdapterChoice | HostReader = None) -> HostReader:
    try:
        reader = _recognised(host) if given is None else _through(host, given)
    except RecordingError:
        raise
    except Exception as error:
        raise unreadable(host, "making its adapter", error) from error
    if reader.host is not host:
        raise RecordingError("The adapter was made for another simulation than the one given.")
    if not callable(getattr(host, reader.step_method, None)):
        raise RecordingError(
            f"Cannot record this {type(host).__name__}: it has no method "
            f"{reader.step_method}(). Name the one that takes a step in an adapter's "
            f"step_method; see {GUIDE}."
        )
    return reader


def unreadable(host: Any, what: str, error: Exception) -> RecordingError:
    return RecordingError(
        f"Cannot record this {type(host).__name__}: {what} failed with {describe_error(error)} "
        f"See {GUIDE}."
    )


def _through(
    host: Any, given: HostAdapter | HostReader | Callable[[Any], HostAdapter]
) -> HostReader:
    adapter = given if isinstance(given, HostAdapter | HostReader) else given(host)
    if isinstance(adapter, HostReader):
        return adapter
    if isinstance(adapter, ArrayAdapter):
        return ArrayReader(adapter)
    return MesaReader(adapter) if isinstance(adapter, MesaAdapter) else AdapterReader(adapter)


def _recognised(host: Any) -> HostReader:
    if is_mesa_model(host):
        return MesaReader(MesaAdapter(host))
    for kind in (EconSimReader, CoordinatorReader):
        if kind.recognises(host):
            return kind(host)
    raise RecordingError(
        f"Cannot record this {type(host).__name__}: it is not a Mesa model, has no "
        "grid.iter_resources() as VMT EconSim does, and has no executor.agents with "
        f"grid.resources. Pass adapter= with a HostAdapter of your own; {GUIDE} shows one in "
        "twenty lines."
    )

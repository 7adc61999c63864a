"""Choosing the reader for a simulation, from the user's adapter or by detecting its kind."""

from collections.abc import Callable
from typing import Any

from vmt_recorder.errors import RecordingError, describe_error
from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.hosts.adapter_reader import AdapterReader
from vmt_recorder.hosts.arrays import ArrayAdapter, ArrayReader
from vmt_recorder.hosts.coordinator import CoordinatorReader
from vmt_recorder.hosts.econsim import EconSimReader
from vmt_recorder.hosts.mesa.adapter import MesaAdapter, MesaReader, is_mesa_model
from vmt_recorder.hosts.reader import HostReader

AdapterArgument = HostAdapter | Callable[[Any], HostAdapter] | None
"""The `adapter=` argument: an adapter, a class or function that makes one, or None to detect."""

_ADAPTER_GUIDE = "docs/adapters.md in the vmt-playback repository"


def create_reader(host: Any, adapter: AdapterArgument | HostReader = None) -> HostReader:
    """Return a reader for `host`, or raise `RecordingError` if the host cannot be recorded."""
    try:
        reader = _detect_reader(host) if adapter is None else _reader_for_adapter(host, adapter)
    except RecordingError:
        raise
    except Exception as error:
        raise unreadable_host_error(host, "making its adapter", error) from error
    if reader.host is not host:
        raise RecordingError("The adapter was made for another simulation than the one given.")
    if not callable(getattr(host, reader.step_method, None)):
        raise RecordingError(
            f"Cannot record this {type(host).__name__}: it has no method "
            f"{reader.step_method}(). Name the one that takes a step in an adapter's "
            f"step_method; see {_ADAPTER_GUIDE}."
        )
    return reader


def unreadable_host_error(host: Any, activity: str, error: Exception) -> RecordingError:
    """Return the error that tells the user why `host` cannot be recorded."""
    return RecordingError(
        f"Cannot record this {type(host).__name__}: {activity} failed with {describe_error(error)} "
        f"See {_ADAPTER_GUIDE}."
    )


def _reader_for_adapter(host: Any, adapter: Any) -> HostReader:
    if not isinstance(adapter, HostAdapter | HostReader):
        adapter = adapter(host)
    if isinstance(adapter, HostReader):
        return adapter
    if isinstance(adapter, ArrayAdapter):
        return ArrayReader(adapter)
    return MesaReader(adapter) if isinstance(adapter, MesaAdapter) else AdapterReader(adapter)


def _detect_reader(host: Any) -> HostReader:
    if is_mesa_model(host):
        return MesaReader(MesaAdapter(host))
    for reader_class in (EconSimReader, CoordinatorReader):
        if reader_class.can_read(host):
            return reader_class(host)
    raise RecordingError(
        f"Cannot record this {type(host).__name__}: it is not a Mesa model, has no "
        "grid.iter_resources() as VMT EconSim does, and has no executor.agents with "
        f"grid.resources. Pass adapter= with a HostAdapter of your own; {_ADAPTER_GUIDE} shows "
        "one in twenty lines."
    )

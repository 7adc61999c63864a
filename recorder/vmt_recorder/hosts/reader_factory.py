"""Choosing the reader for a simulation, from the user's adapter or by detecting its kind."""

from collections.abc import Callable
from typing import Any

from vmt_recorder.errors import RecordingError, describe_error
from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.hosts.adapter_reader import AdapterReader
from vmt_recorder.hosts.arrays import ArrayAdapter, ArrayReader
from vmt_recorder.hosts.coordinator import CoordinatorReader
from vmt_recorder.hosts.econsim import EconSimReader
from vmt_recorder.hosts.mesa.model import is_mesa_model
from vmt_recorder.hosts.mesa_reader import MesaReader
from vmt_recorder.hosts.object_adapter import ObjectAdapter, ObjectReader
from vmt_recorder.hosts.objects.inspection import inherits_from, user_methods
from vmt_recorder.hosts.objects.variables import Variables
from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.hosts.variables_reader import VariablesAdapter, VariablesReader
from vmt_recorder.wording import join_words

AdapterArgument = HostAdapter | Callable[[Any], HostAdapter] | None
"""The `adapter=` argument: an adapter, a class or function that makes one, or None to detect."""

_ADAPTER_GUIDE = "docs/adapters.md in the vmt-playback repository"
_MAX_METHODS_LISTED = 8


def create_reader(host: Any, adapter: AdapterArgument | HostReader = None) -> HostReader:
    """Return a reader for `host`, or raise `RecordingError` if the host cannot be recorded."""
    if isinstance(host, type):
        name = host.__name__
        raise RecordingError(f"Cannot record the class {name}. Build a model first: {name}(…).")
    try:
        reader = _detect_reader(host) if adapter is None else _reader_for_adapter(host, adapter)
    except RecordingError:
        raise
    except Exception as error:
        raise unreadable_host_error(host, "making its adapter", error) from error
    if reader.host is not host:
        raise RecordingError("The adapter was made for another simulation than the one given.")
    if not callable(getattr(reader.step_owner(), reader.step_method, None)):
        raise _no_step_error(host, reader.step_method)
    return reader


def unreadable_host_error(host: Any, activity: str, error: Exception) -> RecordingError:
    """Return the error that tells the user why `host` cannot be recorded."""
    return RecordingError(
        f"Cannot record this {type(host).__name__}: {activity} failed with {describe_error(error)} "
        f"See {_ADAPTER_GUIDE}."
    )


def _no_step_error(host: Any, step_method: str) -> RecordingError:
    names = [name for _, name in user_methods(type(host)) if not name.startswith("_")]
    choices = f" (it has {join_words(names[:_MAX_METHODS_LISTED])})" if names else ""
    return RecordingError(
        f"Cannot record this {type(host).__name__}: it has no method {step_method}(). Name the one "
        f"that takes a step with step_method={choices}, or record a loop with record_frames."
    )


def _reader_for_adapter(host: Any, adapter: Any) -> HostReader:
    if not isinstance(adapter, HostAdapter | HostReader):
        adapter = adapter(host)
    if isinstance(adapter, HostReader):
        return adapter
    if isinstance(adapter, ArrayAdapter):
        return ArrayReader(adapter)
    if not isinstance(adapter, ObjectAdapter):
        return AdapterReader(adapter)
    if isinstance(host, Variables):
        return VariablesReader(adapter)
    return MesaReader(adapter) if is_mesa_model(host) else ObjectReader(adapter)


def _detect_reader(host: Any) -> HostReader:
    # AgentPy answers every attribute look-up on its lists, so it must not be asked for `executor`.
    is_framework = any(inherits_from(type(host), "Model", each) for each in ("mesa", "agentpy"))
    for reader_class in () if is_framework else (EconSimReader, CoordinatorReader):
        if reader_class.can_read(host):
            return reader_class(host)
    return _reader_for_adapter(
        host, VariablesAdapter if isinstance(host, Variables) else ObjectAdapter
    )

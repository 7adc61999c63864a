"""Finding the adapter for a simulation."""

from collections.abc import Callable
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.hosts.coordinator import CoordinatorAdapter
from vmt_recorder.hosts.econsim import EconSimAdapter
from vmt_recorder.hosts.mesa import MesaAdapter

AdapterChoice = HostAdapter | Callable[[Any], HostAdapter] | None
"""An adapter, something that makes one from the simulation (such as its class), or None."""

GUIDE = "docs/adapters.md in the vmt-playback repository"


def adapter_for(host: Any, given: AdapterChoice = None) -> HostAdapter:
    adapter = given if isinstance(given, HostAdapter) else (given or _recognised(host))(host)
    if adapter.host is not host:
        raise RecordingError("The adapter was made for another simulation than the one given.")
    if not callable(getattr(host, adapter.step_method, None)):
        raise RecordingError(
            f"Cannot record this {type(host).__name__}: it has no method "
            f"{adapter.step_method}(). Name the one that takes a step in an adapter's "
            f"step_method; see {GUIDE}."
        )
    return adapter


def _recognised(host: Any) -> Callable[[Any], HostAdapter]:
    for kind in (MesaAdapter, EconSimAdapter, CoordinatorAdapter):
        if kind.recognises(host):
            return kind
    raise RecordingError(
        f"Cannot record this {type(host).__name__}: it is not a Mesa model, has no "
        "grid.iter_resources() as VMT EconSim does, and has no executor.agents with "
        f"grid.resources. Pass adapter= with a HostAdapter of your own; {GUIDE} shows one in "
        "twenty lines."
    )

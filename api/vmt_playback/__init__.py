"""The main public classes and functions of VMT Playback, each imported when first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vmt_playback.figures import figure
    from vmt_playback.forks import fork
    from vmt_playback.player import show
    from vmt_playback.run import Run, open_run
    from vmt_recorder import (
        ArrayAdapter,
        HostAdapter,
        Market,
        MesaAdapter,
        ObjectAdapter,
        OptionRecord,
        OrderRecord,
        Phase,
        PlaybackAgentState,
        PlaybackResourceState,
        Policy,
        RecordingError,
        RecordingLevel,
        TradeRecord,
        TransferRecord,
        auto_enable_recording,
        finalize_recording,
        open_sweep,
        record,
        record_frames,
        run_sweep,
    )
    from vmt_recorder.capture import record_table
    from vmt_sim import SimulationCoordinator, load_scenario
    from vmt_viewer import PlaybackViewer

__all__ = [
    "ArrayAdapter",
    "HostAdapter",
    "Market",
    "MesaAdapter",
    "ObjectAdapter",
    "OptionRecord",
    "OrderRecord",
    "Phase",
    "PlaybackAgentState",
    "PlaybackResourceState",
    "PlaybackViewer",
    "Policy",
    "RecordingError",
    "RecordingLevel",
    "Run",
    "SimulationCoordinator",
    "TradeRecord",
    "TransferRecord",
    "auto_enable_recording",
    "figure",
    "finalize_recording",
    "fork",
    "load_scenario",
    "open_run",
    "open_sweep",
    "record",
    "record_frames",
    "record_table",
    "run_sweep",
    "show",
]

_MODULE_BY_NAME = dict.fromkeys(__all__, "vmt_recorder") | {
    "PlaybackViewer": "vmt_viewer",
    "Run": "vmt_playback.run",
    "SimulationCoordinator": "vmt_sim",
    "figure": "vmt_playback.figures",
    "fork": "vmt_playback.forks",
    "load_scenario": "vmt_sim",
    "record_table": "vmt_recorder.capture",
    "open_run": "vmt_playback.run",
    "show": "vmt_playback.player",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # Kept as an attribute, because a loop may look a name up for every agent.
    found = globals()[name] = getattr(import_module(_MODULE_BY_NAME[name]), name)
    return found


def __dir__() -> list[str]:
    return __all__

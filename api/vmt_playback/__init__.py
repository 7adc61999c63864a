"""The main public classes and functions of VMT Playback, each imported when first used."""

from typing import TYPE_CHECKING

from vmt_recorder.lazy_imports import lazy_imports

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
    from vmt_recorder.tables import record_table
    from vmt_sim import SimulationCoordinator, load_scenario
    from vmt_viewer import PlaybackViewer
else:
    __getattr__, __dir__ = lazy_imports(__name__)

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

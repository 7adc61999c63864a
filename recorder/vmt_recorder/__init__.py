"""Record an agent-based simulation without changing it, and read the recording back."""

from typing import TYPE_CHECKING

from vmt_recorder.lazy_imports import lazy_imports

if TYPE_CHECKING:
    from vmt_recorder.analysis import RecordingComparator, analyze_freeze
    from vmt_recorder.capture import HistoryBuffer, SimulationObserver
    from vmt_recorder.economics import Market, Policy
    from vmt_recorder.enabling import (
        auto_enable_recording,
        finalize_recording,
        record,
        record_frames,
    )
    from vmt_recorder.errors import RecordingError
    from vmt_recorder.formats import (
        DebugRecorder,
        PlaybackReader,
        PlaybackRecorder,
        SimulationRecording,
    )
    from vmt_recorder.hosts import ArrayAdapter, HostAdapter, MesaAdapter, ObjectAdapter
    from vmt_recorder.model import (
        DecisionRecord,
        FrameColumns,
        OptionRecord,
        OrderRecord,
        PartnershipRecord,
        Phase,
        PlaybackAgentState,
        PlaybackFrame,
        PlaybackResourceState,
        RecordingLevel,
        TradeRecord,
        TransferRecord,
        WorldSnapshot,
    )
    from vmt_recorder.remote import RemoteDebugRecorder
    from vmt_recorder.replay import SimulationReplay
    from vmt_recorder.sweeps import open_sweep, run_sweep
else:
    __getattr__, __dir__ = lazy_imports(__name__)

__all__ = [
    "ArrayAdapter",
    "DebugRecorder",
    "DecisionRecord",
    "FrameColumns",
    "HistoryBuffer",
    "HostAdapter",
    "Market",
    "MesaAdapter",
    "ObjectAdapter",
    "OptionRecord",
    "OrderRecord",
    "PartnershipRecord",
    "Phase",
    "PlaybackAgentState",
    "PlaybackFrame",
    "PlaybackReader",
    "PlaybackRecorder",
    "PlaybackResourceState",
    "Policy",
    "RecordingComparator",
    "RecordingError",
    "RecordingLevel",
    "RemoteDebugRecorder",
    "SimulationObserver",
    "SimulationRecording",
    "SimulationReplay",
    "TradeRecord",
    "TransferRecord",
    "WorldSnapshot",
    "analyze_freeze",
    "auto_enable_recording",
    "finalize_recording",
    "open_sweep",
    "record",
    "record_frames",
    "run_sweep",
]

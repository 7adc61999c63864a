"""Record an agent-based simulation without changing it, and read the recording back."""

from vmt_recorder.analysis.comparison import RecordingComparator
from vmt_recorder.analysis.freeze import analyze_freeze
from vmt_recorder.analysis.replay import SimulationReplay
from vmt_recorder.capture.history_buffer import HistoryBuffer
from vmt_recorder.capture.observer import SimulationObserver
from vmt_recorder.enabling import auto_enable_recording, finalize_recording, record
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtplay.writer import PlaybackRecorder
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.formats.vmtrec.writer import DebugRecorder
from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.hosts.arrays import ArrayAdapter
from vmt_recorder.hosts.mesa.adapter import MesaAdapter
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.frames import (
    PlaybackAgentState,
    PlaybackFrame,
    PlaybackResourceState,
    WorldSnapshot,
)
from vmt_recorder.model.records import (
    DecisionRecord,
    OptionRecord,
    PartnershipRecord,
    Phase,
    RecordingLevel,
    TradeRecord,
    TransferRecord,
)
from vmt_recorder.remote.sending import RemoteDebugRecorder
from vmt_recorder.sweeps.running import run_sweep

__all__ = [
    "ArrayAdapter",
    "DebugRecorder",
    "DecisionRecord",
    "FrameColumns",
    "HistoryBuffer",
    "HostAdapter",
    "MesaAdapter",
    "OptionRecord",
    "PartnershipRecord",
    "Phase",
    "PlaybackAgentState",
    "PlaybackFrame",
    "PlaybackReader",
    "PlaybackRecorder",
    "PlaybackResourceState",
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
    "record",
    "run_sweep",
]

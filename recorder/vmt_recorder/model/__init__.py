"""The data model of a recording, as plain records and as NumPy columns."""

from vmt_recorder.model.changing_values import CHANGING_VALUES_KEY
from vmt_recorder.model.columns import AgentColumns, FrameColumns, ResourceColumns, amounts_of
from vmt_recorder.model.flows import net_flows
from vmt_recorder.model.frames import (
    PlaybackAgentState,
    PlaybackFrame,
    PlaybackResourceState,
    WorldSnapshot,
)
from vmt_recorder.model.links import link_pairs
from vmt_recorder.model.omissions import is_version_1_2_or_later, to_one_line
from vmt_recorder.model.records import (
    DecisionRecord,
    OptionRecord,
    OrderRecord,
    PartnershipRecord,
    Phase,
    RecordingLevel,
    StepSummary,
    TradeRecord,
    TransferRecord,
)
from vmt_recorder.model.step_ranges import StepRanges
from vmt_recorder.model.summaries import SummaryColumns
from vmt_recorder.model.values import (
    MAX_EXACT_INTEGER,
    NO_AGENT,
    Categorical,
    Floats,
    Ints,
    Mask,
    Texts,
    absent_column,
    id_column,
    id_values,
    int_if_whole,
)
from vmt_recorder.model.world import World, metadata_names

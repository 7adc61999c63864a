"""Reading a recording: its files, frames, time series and missing steps."""

from typing import TYPE_CHECKING

from vmt_recorder.lazy_imports import lazy_imports

if TYPE_CHECKING:
    from vmt_recorder.run.agent_lookup import AgentReference, find_agent
    from vmt_recorder.run.bookmarks import Bookmarks, Marker
    from vmt_recorder.run.clock import ModelClock, describe_step
    from vmt_recorder.run.events import (
        MAX_TRADES_SHOWN,
        find_next_event,
        frame_if_readable,
        no_event_message,
        recent_trades,
    )
    from vmt_recorder.run.files import RunFiles, recent_runs, resolve_run_path
    from vmt_recorder.run.histories import (
        MAX_CHARTED_MARKETS,
        MAX_METRICS,
        AgentHistory,
        History,
        MetricSeries,
        Overview,
        TaxRevenue,
        TradePairs,
        TradePrices,
        VisitedPlaces,
        price_trace,
    )
    from vmt_recorder.run.lineage import UNCHANGED_NAME, common_ancestry, read_forks
    from vmt_recorder.run.link_table import link_batches
    from vmt_recorder.run.market_tables import market_columns
    from vmt_recorder.run.names import AgentNames
    from vmt_recorder.run.reader import RunReader, omissions_with_path, open_reader
    from vmt_recorder.run.redacted import RedactedRun
    from vmt_recorder.run.rule_changes import named_steps
    from vmt_recorder.run.run_folders import without_run_folders
    from vmt_recorder.run.series import RowLog, Series, Trace
    from vmt_recorder.run.sources import as_reader
    from vmt_recorder.run.stocks import FLOW_TOTALS, STOCK_TOTALS
else:
    __getattr__, __dir__ = lazy_imports(__name__)

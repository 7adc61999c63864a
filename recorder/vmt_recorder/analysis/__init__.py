"""Analyses of a run: finding where agents stall, comparing, checking, summarising and exporting."""

from typing import TYPE_CHECKING

from vmt_recorder.lazy_imports import lazy_imports

if TYPE_CHECKING:
    from vmt_recorder.analysis.anomalies import Anomaly, find_anomalies
    from vmt_recorder.analysis.comparison import (
        Comparison,
        Difference,
        RecordingComparator,
        as_names,
        differing_agents,
        first_divergent_step,
    )
    from vmt_recorder.analysis.export import (
        describe_missing_tables,
        export_tables,
        exported_decisions,
    )
    from vmt_recorder.analysis.freeze import (
        Finding,
        analyze_freeze,
        can_check_every_step,
        find_freezes,
        not_checked,
    )
    from vmt_recorder.analysis.info import collect_anomalies, collect_run_facts, format_run_facts
    from vmt_recorder.analysis.repeat_results import MEASURE_NAMES, Repeats
    from vmt_recorder.analysis.table_files import escape_formulas
else:
    __getattr__, __dir__ = lazy_imports(__name__)

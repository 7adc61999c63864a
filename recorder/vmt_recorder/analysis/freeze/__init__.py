"""When a run stopped getting anywhere, and why."""

from vmt_recorder.analysis.freeze.checks import FreezeAnalysis, analyze_freeze
from vmt_recorder.analysis.freeze.findings import Finding
from vmt_recorder.analysis.freeze.search import find_freezes, not_checked, sees_every_step

__all__ = [
    "Finding",
    "FreezeAnalysis",
    "analyze_freeze",
    "find_freezes",
    "not_checked",
    "sees_every_step",
]

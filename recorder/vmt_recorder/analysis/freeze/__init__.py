"""Find freezes, the periods in which a run's agents make no progress, and their causes."""

from vmt_recorder.analysis.freeze.checks import analyze_freeze
from vmt_recorder.analysis.freeze.findings import Finding
from vmt_recorder.analysis.freeze.search import can_check_every_step, find_freezes, not_checked

__all__ = ["Finding", "analyze_freeze", "can_check_every_step", "find_freezes", "not_checked"]

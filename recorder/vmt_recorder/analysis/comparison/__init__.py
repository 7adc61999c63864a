"""Comparison of two recorded runs: where they first differ, and how their outcomes differ."""

from vmt_recorder.analysis.comparison.comparator import (
    Comparison,
    RecordingComparator,
    first_divergent_step,
)
from vmt_recorder.analysis.comparison.differences import differing_agents

__all__ = ["Comparison", "RecordingComparator", "differing_agents", "first_divergent_step"]

"""Comparison of two recorded runs: where they first differ, and how their outcomes differ."""

from vmt_recorder.analysis.comparison.comparator import (
    Comparison,
    RecordingComparator,
    first_divergent_step,
)
from vmt_recorder.analysis.comparison.differences import Difference
from vmt_recorder.analysis.comparison.rules import as_names, differing_agents

__all__ = [
    "Comparison",
    "Difference",
    "RecordingComparator",
    "as_names",
    "differing_agents",
    "first_divergent_step",
]

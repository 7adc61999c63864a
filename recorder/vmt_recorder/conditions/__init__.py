"""Conditions such as `money < 0`: parsing them, and finding the steps and agents that match."""

from vmt_recorder.conditions.matches import Matches, consecutive_ranges
from vmt_recorder.conditions.numbers import RunNumbers
from vmt_recorder.conditions.syntax import MAX_CONDITION_LENGTH, Condition, closest_word

"""Observing a simulation's steps and passing copies of them to the file writers."""

from vmt_recorder.capture.destination import Destination
from vmt_recorder.capture.history_buffer import HistoryBuffer
from vmt_recorder.capture.observer import SimulationObserver, find_observer, saved_files

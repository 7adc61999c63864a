"""Verifying a run's two files, and repairing damaged ones."""

from vmt_recorder.integrity.repairing import repair
from vmt_recorder.integrity.verifying import verify

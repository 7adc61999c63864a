"""Verifying a run's two files, and repairing damaged ones."""

from typing import TYPE_CHECKING

from vmt_recorder.lazy_imports import lazy_imports

if TYPE_CHECKING:
    from vmt_recorder.integrity.repairing import repair
    from vmt_recorder.integrity.verifying import verify
else:
    __getattr__, __dir__ = lazy_imports(__name__)

"""The `.vmtplay` and `.vmtrec` file formats, and the code that their writers share."""

from typing import TYPE_CHECKING

from vmt_recorder.lazy_imports import lazy_imports

if TYPE_CHECKING:
    from vmt_recorder.formats.run_locks import is_being_recorded
    from vmt_recorder.formats.vmtplay.reader import PlaybackReader
    from vmt_recorder.formats.vmtplay.writer import PlaybackRecorder
    from vmt_recorder.formats.vmtrec.database import Database, QueryResult
    from vmt_recorder.formats.vmtrec.reader import SimulationRecording
    from vmt_recorder.formats.vmtrec.writer import DebugRecorder
else:
    __getattr__, __dir__ = lazy_imports(__name__)

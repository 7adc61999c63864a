"""Running a user's unedited script with its chance fixed, and recording the models it steps."""

from vmt_recorder.scripts.recording import ScriptRecorder
from vmt_recorder.scripts.script import Script

__all__ = ["Script", "ScriptRecorder"]

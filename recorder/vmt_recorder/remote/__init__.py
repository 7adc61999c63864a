"""Sending a run to a collector while it is recorded."""

from vmt_recorder.remote.protocol import FRAME_STREAM, TOKEN_VARIABLE, validate_token
from vmt_recorder.remote.sending import RemoteDebugRecorder

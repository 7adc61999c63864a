"""Uploading a run, while it is recorded, to a collector: the server that `vmt collect` runs."""

from vmt_recorder.remote.protocol import FRAME_STREAM, TOKEN_VARIABLE, validate_token
from vmt_recorder.remote.sending import RemoteDebugRecorder

"""Making records with correct checksums around contents that no recorder would write."""

import struct
import tracemalloc
import zlib
from contextlib import contextmanager

import msgpack

from tests.recorder.frames import frame_at
from vmt_recorder import FrameColumns, PlaybackReader
from vmt_recorder.formats.vmtplay import scans
from vmt_recorder.formats.vmtplay.block_encoding import encode_blocks
from vmt_recorder.formats.vmtplay.framing import PREAMBLE
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.steps import StepTable


def payload_of(steps):
    [(_, parts)] = encode_blocks(steps)
    return b"".join(parts)


FRAMES = [FrameColumns.from_frame(frame_at(step)) for step in range(4)]
PAYLOAD = payload_of(StepTable(list(map(Capture.from_frame, FRAMES))))
HEAD_END = 4 + int.from_bytes(PAYLOAD[:4], "little")


def record_of(payload, *, kind=2, compressed=False, length=None, span=(4, 0, 3)):
    fields = struct.pack(
        "<4sBBHqqII",
        b"\xf7REC",
        kind,
        compressed,
        *span,
        length or len(payload),
        zlib.crc32(payload),
    )
    return fields + struct.pack("<I", zlib.crc32(fields)) + payload


def sized(packed):
    return len(packed).to_bytes(4, "little") + packed


def with_head(change):
    head = msgpack.unpackb(PAYLOAD[4:HEAD_END])
    change(head)
    return sized(msgpack.packb(head)) + PAYLOAD[HEAD_END:]


def read_everything(path, data):
    path.write_bytes(PREAMBLE + data)
    with PlaybackReader(path) as reader:
        scans.phase_changes(reader)
        list(scans.agent_track(reader, 1, 0, 9))
        return reader.world, reader.get_frame(3)


@contextmanager
def memory_under(limit):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < limit
    finally:
        tracemalloc.stop()

"""Files with correct checksums around contents that no recorder would write."""

import sqlite3
import struct
import tracemalloc
import zlib
from contextlib import closing

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.recorder.frames import frame_at
from tests.runs import copy_pair, debug_of
from vmt_recorder import (
    FrameColumns,
    PlaybackAgentState,
    PlaybackFrame,
    PlaybackReader,
    PlaybackRecorder,
    RecordingError,
    SimulationRecording,
)
from vmt_recorder.debug import database
from vmt_recorder.limits import MAX_AGENTS, MAX_COLUMNS, MAX_RECORD_BYTES
from vmt_recorder.model.capture import summarise
from vmt_recorder.playback import scans
from vmt_recorder.playback.block_encoding import encode_block
from vmt_recorder.playback.records import PREAMBLE

FRAMES = [FrameColumns.from_frame(frame_at(step)) for step in range(4)]
PAYLOAD = b"".join(encode_block(FRAMES, [summarise(frame, None, ()) for frame in FRAMES]))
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


def with_head(change):
    head = msgpack.unpackb(PAYLOAD[4:HEAD_END])
    change(head)
    packed = msgpack.packb(head)
    return len(packed).to_bytes(4, "little") + packed + PAYLOAD[HEAD_END:]


def read_everything(path, data):
    path.write_bytes(PREAMBLE + data)
    with PlaybackReader(path) as reader:
        scans.phase_changes(reader)
        list(scans.agent_track(reader, 1, 0, 9))
        return reader.world, reader.get_frame(3)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "stranger.vmtplay"


def test_the_block_that_the_others_alter_is_sound(path):
    assert read_everything(path, record_of(with_head(dict)))[1] == frame_at(3)


def empty_columns(head, slots):
    head["agents"][0] = slots
    head["agents"][2] = [[0, 0, [column for group in head["agents"][2] for column in group[2]]]]


@pytest.mark.parametrize(
    "data",
    [
        record_of(PAYLOAD, length=2**32 - 1),
        record_of(PAYLOAD, span=(60_000, 0, 2**62)),
        record_of(with_head(lambda head: empty_columns(head, MAX_AGENTS + 1))),
        record_of(with_head(lambda head: empty_columns(head, 2**40))),
        record_of(with_head(lambda head: head.update(pool=[2**60, 8, 2**60]))),
        record_of(b"\xff\xff\xff\xff\xdd\xff\xff\xff\xff"),
        record_of((10_000).to_bytes(4, "little") + b"\x91" * 10_000),
        record_of(b"[" * 100_000, kind=1),
    ],
    ids=lambda data: f"{zlib.crc32(data):x}",
)
def test_a_lying_size_is_refused_without_allocating_it(path, data):
    tracemalloc.start()
    try:
        with pytest.raises(RecordingError):
            read_everything(path, data)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_a_zlib_bomb_is_stopped_at_the_limit(path):
    deflater = zlib.compressobj(1)
    start = deflater.compress(bytes(2**20)) + deflater.flush(zlib.Z_FULL_FLUSH)
    megabyte = deflater.compress(bytes(2**20)) + deflater.flush(zlib.Z_FULL_FLUSH)
    path.write_bytes(PREAMBLE + record_of(start + megabyte * 2_000, compressed=True))
    with (
        PlaybackReader(path) as reader,
        pytest.raises(RecordingError, match=f"{MAX_RECORD_BYTES:,}"),
    ):
        reader.get_frame(0)


@given(
    st.lists(
        st.tuples(st.integers(0, len(PAYLOAD) - 1), st.integers(0, 255)), min_size=1, max_size=3
    )
)
def test_any_altered_block_gives_a_frame_or_a_recording_error(path, edits):
    payload = bytearray(PAYLOAD)
    for offset, value in edits:
        payload[offset] = value
    try:
        outcome = read_everything(path, record_of(bytes(payload)))[1]
    except RecordingError as error:
        outcome = error
    assert isinstance(outcome, PlaybackFrame) or str(path) in str(outcome)


def test_the_recorder_refuses_a_frame_that_no_reader_would_take(path):
    goods = dict.fromkeys(map(str, range(MAX_COLUMNS + 1)), 1)
    with PlaybackRecorder(path) as recorder, pytest.raises(RecordingError, match="at most"):
        recorder.record_frame(0, PlaybackFrame(0, [PlaybackAgentState(0, 0, 0, goods)], []))


def test_a_view_that_never_ends_is_stopped(tmp_path, recorded_pair, monkeypatch):
    monkeypatch.setattr(database, "MAX_QUERY_SECONDS", 0.1)
    path = debug_of(copy_pair(recorded_pair, tmp_path / "run"))
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("""DROP TABLE steps; CREATE VIEW steps AS WITH RECURSIVE
            n (step) AS (SELECT 0 UNION ALL SELECT step + 1 FROM n) SELECT step FROM n""")
    with SimulationRecording.load(path) as recording:
        with pytest.raises(RecordingError, match="a simple query ran for"):
            recording.decisions_at_step(1)
        assert recording.phases()

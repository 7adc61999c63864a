"""Files with correct checksums around contents that no recorder would write."""

import io
import json
import sqlite3
import struct
import zlib
from contextlib import closing
from dataclasses import replace

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.recorder.forgery import (
    FRAMES,
    HEAD_END,
    PAYLOAD,
    memory_under,
    payload_of,
    read_everything,
    record_of,
    sized,
    with_head,
)
from tests.recorder.frames import frame_at
from tests.runs import copy_pair, debug_of
from vmt_recorder import (
    PlaybackAgentState,
    PlaybackFrame,
    PlaybackReader,
    PlaybackRecorder,
    RecordingError,
    SimulationRecording,
    TradeRecord,
)
from vmt_recorder.analysis.info import collect_run_facts, format_run_facts
from vmt_recorder.formats.vmtplay import metadata, scans
from vmt_recorder.formats.vmtplay.arrays import BodyReader, to_byte_planes
from vmt_recorder.formats.vmtplay.framing import PREAMBLE
from vmt_recorder.formats.vmtplay.index import BlockIndex
from vmt_recorder.formats.vmtrec import database
from vmt_recorder.integrity.verifying import verify
from vmt_recorder.limits import MAX_AGENTS, MAX_COLUMNS, MAX_MESSAGE_VALUES, MAX_RECORD_BYTES
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.steps import StepTable
from vmt_recorder.model.values import Categorical
from vmt_recorder.run.reader import open_reader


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
        record_of(sized(b"\xdc\xff\xff" * 500 + bytes(70_000))),
    ],
    ids=lambda data: f"{zlib.crc32(data):x}",
)
def test_a_lying_size_is_refused_without_allocating_it(path, data):
    with memory_under(5_000_000), pytest.raises(RecordingError):
        read_everything(path, data)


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
    with PlaybackRecorder(path) as writer, pytest.raises(RecordingError, match="at most"):
        writer.record_frame(0, PlaybackFrame(0, [PlaybackAgentState(0, 0, 0, goods)], []))


def column(head, name):
    return next(each for group in head["agents"][2] for each in group[2] if each[0] == name)


def add_columns(head, *columns):
    head["agents"][2].append([0, 0, list(columns)])


def set_summary(head, row, value):
    head["summary"][row] = [value] * 4


def finished(records, rows, described=b"{}"):
    """Add an index that lists `rows` of offset, first step, last step and frames so far."""
    body = np.diff(np.array(rows, "<i8").T, prepend=0).tobytes()
    index = sized(msgpack.packb({"blocks": len(rows), "metadata": described})) + body
    footer = record_of(b"", kind=4, span=(0, len(PREAMBLE + records), 0))
    return records + record_of(index, kind=3, span=(0, 0, 0)) + footer


def metadata_record(entries):
    return record_of(json.dumps(entries).encode(), kind=1)


def facts_of(path, data):
    path.write_bytes(PREAMBLE + data)
    with open_reader(path) as run:
        return collect_run_facts(run)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda head: column(head, "id").__setitem__(2, 0.5), "'id' is of the wrong kind"),
        (lambda head: column(head, "y").__setitem__(2, [[0]]), "'y' is of the wrong kind"),
        (lambda head: add_columns(head, ["x", 1, 7, False]), "'x' is there twice"),
        (lambda head: head["agents"][2].append([0, 0, []]), "a group has no columns"),
        (lambda head: head.update(phases=[[0, None]] * 5), "more phases than frames"),
        (lambda head: head.update(phases=[[0, [[1], True, True]]]), "a phase has no name"),
        (lambda head: set_summary(head, 1, -1), "trades are miscounted"),
        (lambda head: set_summary(head, 1, 0.0), "trades are miscounted"),
        (lambda head: set_summary(head, 1, 250_001), "more than 1,000,000"),
    ],
)
def test_a_head_that_breaks_a_rule_is_damage(path, change, cause):
    with pytest.raises(RecordingError, match=cause):
        read_everything(path, record_of(with_head(change)))


def test_trade_counts_must_add_up_to_the_trades(path):
    frames = [replace(f, trades=(TradeRecord(f.step, 1, 2, "a", "b"),)) for f in FRAMES]
    steps = StepTable(list(map(Capture.from_frame, frames)))
    steps.summaries["trade_count"] = [2] * len(frames)
    with pytest.raises(RecordingError, match="trades are miscounted"):
        read_everything(path, record_of(payload_of(steps)))


def test_columns_of_a_later_version_are_passed_over(path):
    later = [["carrying", 1, 7, False], ["mood", 9, 0, None]]
    data = record_of(with_head(lambda head: add_columns(head, *later)))
    assert read_everything(path, data)[1] == frame_at(3)


def block_of_zeros(slots, presence=b""):
    """Every slot holds agent 0."""

    def change(head):
        empty_columns(head, slots)
        head["agents"][1] = bool(presence)
        head["resources"] = [0, False, [[0, 0, [c for g in head["resources"][2] for c in g[2]]]]]
        head["pool"] = [0, 1, 0]
        column(head, "utility")[1] = 1

    return record_of(with_head(change)[: HEAD_END - len(PAYLOAD)] + presence)


def test_filled_slots_count_towards_the_limit_on_agents(path, monkeypatch):
    monkeypatch.setattr("vmt_recorder.formats.vmtplay.block.MAX_AGENTS", 7)
    assert len(read_everything(path, block_of_zeros(8, b"\xfe\0\0\0"))[1].agents) == 7
    with pytest.raises(RecordingError, match="limit of 7 rows"):
        read_everything(path, block_of_zeros(8, b"\xfe\0\x01\0"))


def test_a_track_has_one_row_a_step_however_many_agents_share_the_id(path):
    path.write_bytes(PREAMBLE + block_of_zeros(1_000))
    with PlaybackReader(path) as reader:
        [(steps, rows)] = scans.agent_track(reader, 0, 0, 9)
    assert (steps.tolist(), len(rows)) == ([0, 1, 2, 3], 4)


def test_a_head_of_tiny_values_is_refused_without_building_them(path):
    count = MAX_MESSAGE_VALUES + 1
    data = record_of(sized(b"\xdd" + count.to_bytes(4, "big") + b"\x90" * count))
    with memory_under(20_000_000), pytest.raises(RecordingError, match="names and other values"):
        read_everything(path, data)


def test_a_long_head_of_few_values_is_read(path):
    data = record_of(with_head(lambda head: head.update(later={"a": ["b" * 2**22] + [0] * 20})))
    assert read_everything(path, data)[1] == frame_at(3)


def test_the_frames_of_a_block_share_their_names(path):
    frames = [
        replace(
            f, agents=replace(f.agents, label=Categorical.from_values([*"ab", "ab"[f.step % 2]]))
        )
        for f in FRAMES
    ]
    path.write_bytes(
        PREAMBLE + record_of(payload_of(StepTable(list(map(Capture.from_frame, frames)))))
    )
    with PlaybackReader(path) as reader:
        labels = [frame.agents.label for frame in scans.frames_between(reader, 0, 3)]
    assert [label[2] for label in labels] == [*"abab"]
    assert all(label.names is labels[0].names for label in labels)


@pytest.mark.parametrize("width", [4, 8])
def test_long_arrays_of_wide_integers_take_little_more_than_their_size(width):
    half = 2 ** (8 * width - 1)
    values = np.random.default_rng(0).integers(-half, half, 100_000)
    body = BodyReader(b"".join(to_byte_planes(values, width)), 0)
    with memory_under(2 * values.nbytes):
        assert (body.take_integers(width, len(values)) == values).all()


def test_metadata_of_tiny_values_is_passed_over_without_building_them(path):
    path.write_bytes(PREAMBLE + record_of(b'{"a":[' + b"[]," * 2**20 + b"0]}", kind=1))
    with memory_under(10_000_000), PlaybackReader(path) as reader:
        assert reader.metadata == {}


def test_metadata_records_cannot_add_up_past_the_limit_but_may_replace_each_other(
    path, monkeypatch
):
    monkeypatch.setattr(metadata, "MAX_MESSAGE_BYTES", 250)
    records = [metadata_record({key: f"{n}" * 100}) for n, key in enumerate("aaaabc")]
    path.write_bytes(PREAMBLE + b"".join(records))
    with PlaybackReader(path) as reader:
        assert reader.metadata == {"a": "3" * 100, "b": "4" * 100}


def test_an_overview_can_be_printed_whatever_the_metadata_says(path):
    records = metadata_record({"title": "a\x1b[2J\nb"}) + metadata_record({"host": "\ud800"})
    lines = format_run_facts(facts_of(path, records)).encode().splitlines()
    assert lines[0] == b"Scenario   a [2J b"
    assert lines[1].startswith(b"Frames")


def test_a_world_too_small_to_draw_or_with_endless_goods_is_brought_within_bounds(path):
    described = metadata_record({"grid_height": 5e-324, "goods": [0] * 9_000})
    world, _ = read_everything(path, described + record_of(PAYLOAD))
    assert (world.height, len(world.goods)) == (3, MAX_COLUMNS)


SIGNALLING_NAN = struct.unpack("<d", struct.pack("<q", 0x7FF0_0000_0000_0001))[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("active", [None, SIGNALLING_NAN, float("inf"), 1e308, -1, 4])
def test_an_impossible_count_gives_no_share_of_activity(path, active):
    data = record_of(with_head(lambda head: set_summary(head, 3, active)))
    assert facts_of(path, data)["active_share"] is None


def test_verify_finds_a_bad_summary_and_an_index_that_hides_a_block(path):
    block = record_of(with_head(lambda head: set_summary(head, 2, 1e308)))
    hidden = record_of(PAYLOAD, span=(4, 4, 7))
    path.write_bytes(PREAMBLE + finished(block + hidden, [(len(PREAMBLE), 0, 3, 4)]))
    assert verify(path).problems == [
        f"{path} has an index that does not match its blocks.",
        f"{path} is damaged between steps 0 and 3.",
    ]


class CountingFile(io.FileIO):
    reads = bytes_read = 0

    def read(self, size=-1):
        data = super().read(size)
        self.reads, self.bytes_read = self.reads + 1, self.bytes_read + len(data)
        return data


def overlapping_blocks(count, tail):
    """Headers only, each claiming all that follows it."""
    heads = (
        record_of(b"", length=36 * (count - 1 - n) + tail, span=(1, n, n)) for n in range(count)
    )
    return b"".join(heads) + bytes(tail + 1)


@pytest.mark.parametrize(
    "data",
    [
        b"\xf7REC" * 25_000,
        overlapping_blocks(200, 500_000),
        (b"?" + record_of(b"", kind=9)) * 200 + bytes(500_000),
    ],
    ids=["markers", "overlaps", "gaps"],
)
def test_a_walk_reads_a_file_only_a_few_times_over(path, data):
    path.write_bytes(PREAMBLE + data)
    with CountingFile(path) as file:
        BlockIndex().load(file)
    assert file.reads < 1_000
    assert file.bytes_read < 10 * len(data)


def test_a_block_that_runs_into_the_next_is_refused_unread(path):
    rows = [(len(PREAMBLE) + 36 * n, n, n, n + 1) for n in range(4)]
    path.write_bytes(PREAMBLE + finished(overlapping_blocks(4, 500_000), rows))
    with PlaybackReader(path) as reader, memory_under(100_000), pytest.raises(RecordingError):
        reader.get_frame(0)


@pytest.mark.parametrize(
    "change",
    [
        {"x": np.arange(3)},
        {"carrying": {"a": np.arange(3)}},
        {"label": Categorical.from_values([1, 2, 3])},
    ],
)
def test_the_recorder_refuses_columns_that_no_reader_would_take(path, change):
    frame = replace(FRAMES[0], agents=replace(FRAMES[0].agents, **change))
    with (
        pytest.raises(RecordingError, match="cannot store what it was given: column"),
        PlaybackRecorder(path) as writer,
    ):
        writer.record_frame(0, frame)


def test_the_recorder_keeps_the_trades_of_a_block_within_the_limit(path, monkeypatch):
    for module in ("writer", "block"):
        monkeypatch.setattr(f"vmt_recorder.formats.vmtplay.{module}.MAX_BLOCK_TRADES", 5)
    trade = TradeRecord(0, 1, 2, "a", "b")
    with PlaybackRecorder(path) as writer:
        for step in range(4):
            writer.record_frame(step, replace(FRAMES[0], trades=(trade,) * 2))
        with pytest.raises(RecordingError, match="5 trades"):
            writer.record_frame(4, replace(FRAMES[0], trades=(trade,) * 6))
    with PlaybackReader(path) as reader:
        assert [len(frame.trades) for frame in reader] == [2] * 4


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

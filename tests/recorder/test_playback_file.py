import math
import time
from decimal import Decimal
from enum import Enum
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.recorder.frames import frame_at, runs, write_frames
from tests.runs import bits, exactly, playback_of
from vmt_recorder import (
    PlaybackAgentState,
    PlaybackFrame,
    PlaybackReader,
    PlaybackRecorder,
    RecordingError,
)
from vmt_recorder.formats.vmtplay import scans
from vmt_recorder.formats.vmtplay.framing import encode_record


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.vmtplay"


def round_trip(path, *frames, **options):
    with PlaybackRecorder(path, mode="overwrite", **options) as recorder:
        for frame in frames:
            recorder.record_frame(frame.step, frame)
    return PlaybackReader(path)


@given(frames=runs(), compression=st.booleans(), chance=st.randoms(use_true_random=True))
def test_any_frames_read_back_equal_in_any_order_of_seeks(path, frames, compression, chance):
    with round_trip(path, *frames, compression=compression) as reader:
        assert [reader.step_at(n) for n in range(len(reader))] == [f.step for f in frames]
        walked = scans.frames_between(reader, 0, frames[-1].step)
        assert exactly([columns.to_frame() for columns in walked]) == exactly(frames)
        for frame in chance.sample(frames, len(frames)):
            assert exactly(reader.get_frame(frame.step)) == exactly(frame)


@given(frames=runs())
def test_an_agents_track_is_its_row_of_each_frame_that_has_it(path, frames):
    wanted = next((agent.id for frame in frames for agent in frame.agents), 0)
    expected = [(f.step, a) for f in frames for a in f.agents if a.id == wanted]
    with round_trip(path, *frames) as reader:
        blocks = scans.agent_track(reader, wanted, 0, frames[-1].step)
        found = [row for steps, t in blocks for row in zip(steps, t.records(), strict=True)]
    assert exactly(found) == exactly(expected)


def test_floats_keep_every_bit(path):
    values = [-0.0, 0.1 + 0.2, 5e-324, 1e308, -math.inf, math.nan, 0.3, 2.0**53 + 2, -7.25]
    frames = [
        PlaybackFrame(step, [PlaybackAgentState(0, 0, 0, utility=value)], [])
        for step, value in enumerate(values)
    ]
    with round_trip(path, *frames) as reader:
        assert [bits(frame.agents[0].utility) for frame in reader] == list(map(bits, values))


def test_hundreds_of_goods_read_back(path):
    def frame(step):
        goods = {f"good {n}": n * step for n in range(300)}
        return PlaybackFrame(step, [PlaybackAgentState(1, 0, 0, goods)], [])

    with round_trip(path, frame(0), frame(1), frame(2)) as reader:
        assert reader.get_frame(2) == frame(2)


def test_a_hosts_own_types_become_plain_values(path):
    good = Enum("Good", {"FISH": 1})
    agent = PlaybackAgentState(
        np.int64(4), np.float32(0.5), Decimal("2.25"), {good.FISH: np.int8(3)}
    )
    with round_trip(path, PlaybackFrame(0, [agent], [])) as reader:
        assert reader.get_frame(0).agents == [PlaybackAgentState(4, 0.5, 2.25, {"FISH": 3})]


def test_metadata_keeps_a_huge_seed_and_may_come_late(path):
    with PlaybackRecorder(path, run_id="abc") as recorder:
        recorder.record_frame(0, frame_at(0))
        recorder.record_metadata({"seed": 2**127, "grid_width": np.int64(9), "grid_height": 4})
    with PlaybackReader(path) as reader:
        assert reader.metadata == {
            "run_id": "abc",
            "seed": 2**127,
            "grid_width": 9,
            "grid_height": 4,
        }
        assert (reader.world.width, reader.world.height) == (9, 4)


def test_a_world_without_metadata_is_measured_on_the_first_frame(path):
    with round_trip(path, PlaybackFrame(0, [PlaybackAgentState(0, 11, -2, {"fish": 1})], [])) as r:
        assert (r.world.width, r.world.y_min, r.world.goods) == (12, -2, ("fish",))


def test_a_reader_follows_a_file_that_is_still_being_written(path):
    with PlaybackRecorder(path) as recorder, PlaybackReader(path) as reader:
        assert len(reader) == 0
        for step in range(50):
            recorder.record_frame(step, frame_at(step))
        recorder.flush()
        assert reader.refresh()
        assert (reader.last_step, reader.complete) == (49, False)
        assert not reader.refresh()
        recorder.record_frame(50, frame_at(50))
        recorder.close()
        reader.refresh()
        assert reader.complete
        assert list(reader) == [frame_at(step) for step in range(51)]


def test_a_run_that_stops_stepping_is_still_written_out(path):
    with PlaybackRecorder(path) as recorder, PlaybackReader(path) as reader:
        recorder.record_frame(0, frame_at(0))
        for _ in range(600):
            if reader.refresh() and len(reader):
                break
            time.sleep(0.05)
        assert reader.get_frame(0) == frame_at(0)


@pytest.mark.parametrize(
    ("step", "message"),
    [(99, "from 10 to 30"), (-1, "from 10 to 30"), (25, "before it is step 20")],
)
def test_a_step_that_is_not_there_is_named_with_those_that_are(path, step, message):
    with PlaybackReader(write_frames(path, [10, 20, 30])) as reader:
        with pytest.raises(RecordingError, match=message):
            reader.get_frame(step)
        assert [reader.index_of(s) for s in (0, 10, 25, 99)] == [0, 0, 1, 2]


def test_a_step_that_goes_backwards_is_refused_and_the_rest_is_kept(path):
    with PlaybackRecorder(path) as recorder:
        recorder.record_frame(5, frame_at(5))
        with pytest.raises(RecordingError, match="Steps must increase"):
            recorder.record_frame(5, frame_at(5))
        with pytest.raises(RecordingError, match="64 bits"):
            recorder.record_frame(6, PlaybackFrame(6, [PlaybackAgentState(2**64, 0, 0)], []))
    with PlaybackReader(path) as reader:
        assert list(reader) == [frame_at(5)]


def test_a_recording_is_replaced_only_on_request(path):
    before = write_frames(path, range(3)).read_bytes()
    with pytest.raises(RecordingError, match="already exists"):
        PlaybackRecorder(path)
    assert path.read_bytes() == before
    with PlaybackReader(write_frames(path, [8], mode="overwrite")) as reader:
        assert list(reader) == [frame_at(8)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no recording at"),
        (b"", "is empty"),
        (b"step,x,y\n0,1,2\n1,1,3\n", "not a VMT recording"),
        (b"SQLite format 3\x00" + bytes(100), "is a .vmtrec file"),
        (b"\x89VMTPLAY\r\n\x1a\n\x02\x00\x00\x00", "format version 2.*Upgrade"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(path, content, message):
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(RecordingError, match=message):
        PlaybackReader(path)


def test_a_record_of_an_unknown_kind_is_passed_over(path):
    write_frames(path, range(3))
    with path.open("ab") as file:
        file.write(encode_record(200, [b"from a later version"], compress=False))
    with PlaybackReader(write_frames(path, [3], mode="append")) as reader:
        assert list(reader) == [frame_at(step) for step in range(4)]


def test_the_summaries_and_trades_of_a_range_match_its_frames(recorded_pair):
    with PlaybackReader(playback_of(recorded_pair)) as reader:
        frames = [reader.get_frame(step) for step in range(149, 191)]
        blocks = list(scans.read_summaries(reader, 150, 190))
        steps = scans.trades_by_step(reader, 150, 190, backwards=True)
        trades = [trade for step in steps for trade in reversed(step)]
        phases = scans.phase_changes(reader)

    def column(name):
        return np.concatenate([getattr(block, name) for block in blocks]).tolist()

    places = [[(agent.x, agent.y) for agent in frame.agents] for frame in frames]
    moves = [sum(map(tuple.__ne__, a, b)) for a, b in pairwise(places)]
    means = [np.mean([agent.utility for agent in frame.agents]) for frame in frames[1:]]
    assert column("step") == list(range(150, 191))
    assert column("moves") == moves
    assert column("avg_utility") == pytest.approx(means, rel=1e-6)
    assert trades
    assert trades[::-1] == [trade for frame in frames[1:] for trade in frame.trades]
    assert [(step, phase.trade) for step, phase in phases] == [(0, False), (150, True)]

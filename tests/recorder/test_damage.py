import os
import random
import sqlite3
import stat
from contextlib import closing

import pytest

from tests.recorder.frames import frame_at, write_frames
from tests.runs import copy_pair, debug_of, playback_of, record_scenario
from vmt_recorder import DebugRecorder, DecisionRecord, PlaybackReader, RecordingError, TradeRecord
from vmt_recorder.integrity.repairing import repair
from vmt_recorder.integrity.verifying import verify
from vmt_recorder.run.reader import open_reader

STEPS = range(70)
BLOCKS = [range(32), range(32, 64), range(64, 70)]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A small file's bytes, and where each of its blocks starts and ends."""
    data = write_frames(tmp_path_factory.mktemp("whole") / "run.vmtplay", STEPS).read_bytes()
    spans, offset = [], 16
    while offset < len(data):
        end = offset + 36 + int.from_bytes(data[offset + 24 : offset + 28], "little")
        spans += [(offset, end)] * (data[offset + 4] == 2)
        offset = end
    assert len(spans) == len(BLOCKS)
    return data, spans


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    stem = tmp_path_factory.mktemp("market") / "run"
    record_scenario("market", stem, steps=70, agents=12, level="FULL_DEBUG")
    return stem


def intact_blocks(path, data):
    """The blocks whose last frame still reads. Any frame that reads must be the true one."""
    path.write_bytes(data)
    found = []
    with PlaybackReader(path) as reader:
        for number, steps in enumerate(BLOCKS):
            try:
                frame = reader.get_frame(steps[-1])
            except RecordingError:
                continue
            assert frame == frame_at(steps[-1])
            found.append(number)
    return found


def test_a_file_cut_at_any_byte_gives_exactly_its_whole_blocks(tmp_path, whole):
    (data, spans), path = whole, tmp_path / "cut.vmtplay"
    for length in range(len(data)):
        path.write_bytes(data[:length])
        if length < 16:
            with pytest.raises(RecordingError):
                PlaybackReader(path)
            continue
        with PlaybackReader(path) as reader:
            expected = [len(b) for b, (_, end) in zip(BLOCKS, spans, strict=True) if end <= length]
            assert (len(reader), reader.complete) == (sum(expected), False)
        if length % 50 == 0:
            assert intact_blocks(path, data[:length]) == list(range(len(expected)))


@pytest.mark.parametrize("closed", [True, False])
def test_a_flipped_bit_costs_at_most_its_own_block(tmp_path, whole, closed):
    data, spans = whole
    data = data if closed else data[: spans[-1][1]]
    for offset in range(16, len(data), 7):
        flipped = bytearray(data)
        flipped[offset] ^= 1 << offset % 8
        expected = [n for n, (start, end) in enumerate(spans) if not start <= offset < end]
        assert intact_blocks(tmp_path / "flipped.vmtplay", flipped) == expected
        if closed and offset % 5 == 0:
            assert verify(tmp_path / "flipped.vmtplay").problems


@pytest.mark.parametrize("put", [b"", bytes(300)])
@pytest.mark.parametrize("into_block", [2, 100])
def test_bytes_lost_or_added_cost_one_block_and_the_gap_is_reported(
    tmp_path, whole, into_block, put
):
    (data, spans), path = whole, tmp_path / "run.vmtplay"
    at = spans[1][0] + into_block
    assert intact_blocks(path, data[:at] + put + data[at + 40 :]) == [0, 2]
    with (
        PlaybackReader(path) as reader,
        pytest.raises(RecordingError, match=r"(?s)damaged.*vmt repair"),
    ):
        reader.get_frame(40)
    assert any("step 31" in line or "32 and 63" in line for line in verify(path).problems)


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def edit(stem, sql):
    with closing(sqlite3.connect(debug_of(stem))) as connection:
        connection.executescript(sql)


def middle_page(stem, table):
    """Where a leaf in the middle of a table lies, found through its interior root page."""
    with closing(sqlite3.connect(debug_of(stem))) as connection:
        (root,) = connection.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = ?", [table]
        ).fetchone()
    page = debug_of(stem).read_bytes()[(root - 1) * 4096 :]
    pointer = 12 + int.from_bytes(page[3:5]) // 2 * 2
    cell = int.from_bytes(page[pointer : pointer + 2])
    return (int.from_bytes(page[cell : cell + 4]) - 1) * 4096


HARMS = {
    "frames cut short": lambda s: os.truncate(playback_of(s), playback_of(s).stat().st_size - 900),
    "a block overwritten": lambda s: overwrite(
        playback_of(s), playback_of(s).stat().st_size // 2, bytes(9)
    ),
    "database cut short": lambda s: os.truncate(debug_of(s), debug_of(s).stat().st_size - 9000),
    "a page overwritten": lambda s: overwrite(
        debug_of(s), middle_page(s, "decision_rows"), bytes(4096)
    ),
    "a decision altered": lambda s: edit(
        s, "UPDATE decision_rows SET x = 99 WHERE id = (9 << 24) + 1"
    ),
    "a trade altered": lambda s: edit(
        s, "UPDATE trades SET quantity_from_agent1 = 99 WHERE id = 1"
    ),
    "a snapshot altered": lambda s: edit(s, "UPDATE snapshots SET data = x'c1' WHERE step = 50"),
}


@pytest.mark.parametrize("harm", HARMS)
def test_repair_writes_a_pair_that_passes_and_leaves_the_original_alone(tmp_path, market, harm):
    broken = copy_pair(market, tmp_path / "broken")
    HARMS[harm](broken)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert verify(broken).problems
    written = repair(broken, tmp_path / "mended")
    assert verify(tmp_path / "mended").problems == []
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if path not in written} == before
    with open_reader(tmp_path / "mended") as mended, open_reader(market) as true:
        frames = list(mended.playback)
        decisions = mended.debug.agent_history(0)
        assert frames == [true.playback.get_frame(frame.step) for frame in frames]
        assert decisions == [true.debug.decision(d.step, 0) for d in decisions]
    assert len(frames) >= 71 - 32
    assert len(decisions) >= 55


def test_a_database_that_will_not_open_still_leaves_the_frames(tmp_path, market):
    broken = copy_pair(market, tmp_path / "broken")
    overwrite(debug_of(broken), 0, bytes(4096))
    assert verify(broken).problems
    assert repair(broken, tmp_path / "mended") == [playback_of(tmp_path / "mended")]
    assert verify(tmp_path / "mended").problems == []


def test_random_damage_to_a_database_is_an_error_or_a_finding_and_never_a_crash(tmp_path, market):
    chance, size, found = random.Random(1), debug_of(market).stat().st_size, 0
    for _ in range(12):
        broken = copy_pair(market, tmp_path / "broken")
        for _ in range(20):
            overwrite(debug_of(broken), chance.randrange(100, size), chance.randbytes(2))
        found += bool(verify(broken).problems)
        repair(broken, tmp_path / "mended", force=True)
        assert verify(tmp_path / "mended").problems == []
    assert found


def test_repair_never_replaces_the_original_or_another_recording(tmp_path, market):
    run, other = copy_pair(market, tmp_path / "run"), copy_pair(market, tmp_path / "other")
    with pytest.raises(RecordingError, match="is the original"):
        repair(run, run, force=True)
    with pytest.raises(RecordingError, match="already exists"):
        repair(run, other)


@pytest.mark.parametrize(
    "name", ["with space", "a#b", "a%20b", "лекция 讲座", *["a?mode=rw"] * (os.name != "nt")]
)
def test_a_renamed_pair_opens_from_a_read_only_folder_and_leaves_nothing(tmp_path, market, name):
    folder = tmp_path / name
    folder.mkdir()
    copy_pair(market, folder / name)
    debug_of(folder / name).rename(folder / "something else.vmtrec")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for path in (*before, folder):
        path.chmod(stat.S_IREAD | stat.S_IEXEC)
    try:
        for path in before:
            with open_reader(path) as run:
                assert (len(run.playback), len(run.debug.agent_history(0))) == (71, 70)
    finally:
        folder.chmod(stat.S_IRWXU)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    assert sorted(path.name for path in market.parent.iterdir()) == ["run.vmtplay", "run.vmtrec"]


def test_files_are_paired_by_their_id_and_never_by_name_alone(tmp_path, market):
    record_scenario("sparse", tmp_path / "run", steps=1)
    debug_of(tmp_path / "run").write_bytes(debug_of(market).read_bytes())
    with open_reader(tmp_path / "run") as run:
        assert run.debug is None
        assert "belongs to another run" in run.notice
    with open_reader(tmp_path / "run", debug=debug_of(market)) as run:
        assert run.debug.last_step == 70
        assert "was not recorded with" in run.notice


def test_a_pair_written_by_hand_may_hold_trades_and_decisions_that_its_frames_do_not(tmp_path):
    write_frames(playback_of(tmp_path / "run"), range(3), run_id="mine")
    with DebugRecorder(debug_of(tmp_path / "run"), run_id="mine") as recorder:
        recorder.record_decision(2, DecisionRecord(2, 0, (2, 0), {}, {}, None, "trade"))
        recorder.record_trade(2, TradeRecord(2, 0, 1, "fish", "bread"))
    assert verify(tmp_path / "run").problems == []
    repair(tmp_path / "run", tmp_path / "copy")
    with open_reader(tmp_path / "copy") as run:
        assert len(run.debug.decisions_at_step(2)) == len(run.debug.trades_at_step(2)) == 1

import pytest

from tests.formats.independent_reader import BLOCK, MARKER
from tests.runs import advance, debug_of, playback_of, record_scenario, run_program, simulation
from vmt_recorder import DebugRecorder, RecordingError, TradeRecord, record
from vmt_recorder.integrity.verifying import verify
from vmt_recorder.run.reader import open_reader


def contents(stem):
    with open_reader(stem) as run:
        queries = [
            "SELECT * FROM decisions",
            "SELECT * FROM trades",
            "SELECT * FROM events ORDER BY 1, 2, 3, 5",
            "SELECT * FROM phases",
        ]
        return list(run.playback), [run.debug.query(sql).rows for sql in queries]


def stored_bytes(stem):
    return playback_of(stem).read_bytes(), debug_of(stem).read_bytes()


def test_a_run_recorded_in_two_sittings_equals_one_recorded_at_once(tmp_path):
    record_scenario("market", tmp_path / "whole", steps=40)
    sim = record_scenario("market", tmp_path / "parts", steps=15)
    first_sitting = playback_of(tmp_path / "parts").read_bytes()
    with record(sim, tmp_path / "parts", mode="append"):
        advance(sim, 25)
    assert contents(tmp_path / "parts") == contents(tmp_path / "whole")
    assert playback_of(tmp_path / "parts").read_bytes().startswith(first_sitting)
    assert verify(tmp_path / "parts").problems == []


def test_a_crashed_run_goes_on_after_its_last_whole_block(tmp_path):
    stem = tmp_path / "run"
    sim = record_scenario("market", stem, steps=40)
    data = playback_of(stem).read_bytes()
    last_block = data.rindex(MARKER + bytes([BLOCK]))
    playback_of(stem).write_bytes(data[: last_block + 100])
    with open_reader(stem) as run:
        kept = run.playback.last_step
    with record(sim, stem, mode="append"):
        advance(sim, 2)
    assert kept < 40
    assert [frame.step for frame in contents(stem)[0]] == [*range(kept + 1), 41, 42]
    assert verify(stem).problems == []


@pytest.mark.parametrize(
    ("steps", "overrides", "level", "message"),
    [
        (9, {"seed": 99}, "ECONOMIC", "another run: its seed"),
        (2, {}, "ECONOMIC", "already reaches step 5"),
        (5, {}, "TRACE", "recorded at ECONOMIC"),
    ],
)
def test_what_does_not_continue_the_run_is_refused_and_changes_nothing(
    tmp_path, steps, overrides, level, message
):
    stem = tmp_path / "run"
    record_scenario("sparse", stem, steps=5)
    before, sim = stored_bytes(stem), advance(simulation("sparse", **overrides), steps)
    with (
        pytest.raises(RecordingError, match=message),
        record(sim, stem, mode="append", level=level),
    ):
        sim.step()
    assert stored_bytes(stem) == before


def test_a_recorder_used_by_hand_refuses_another_id_and_earlier_steps(tmp_path):
    path, trade = tmp_path / "run.vmtrec", TradeRecord(4, 1, 2, "a", "b")
    with DebugRecorder(path, mode="append", run_id="one") as recorder:
        recorder.record_trade(4, trade)
    with pytest.raises(RecordingError, match="another run"):
        DebugRecorder(path, mode="append", run_id="two")
    with DebugRecorder(path, mode="append") as recorder:
        with pytest.raises(RecordingError, match="Steps must increase"):
            recorder.record_trade(3, trade)
        recorder.record_trade(5, trade)
    with open_reader(path) as run:
        assert [found.step for found in run.debug.trades()] == [4, 5]


@pytest.mark.system
@pytest.mark.parametrize("mode", ["append", "overwrite"])
def test_a_run_that_is_still_being_recorded_is_left_to_its_writer(tmp_path, mode):
    stem = tmp_path / "run"
    with record(simulation("sparse"), stem) as first:
        with (
            pytest.raises(RecordingError, match="still being"),
            record(simulation("sparse"), stem, mode=mode),
        ):
            pass
        other_process = run_program("vmt", "run", "sparse", "-o", stem, "--force")
        advance(first, 3)
    assert other_process.returncode == 2
    assert (verify(stem).frames, verify(stem).problems) == (4, [])

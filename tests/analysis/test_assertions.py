import pytest

from tests.analysis.planting import alone, record_with
from vmt_recorder import PlaybackAgentState, PlaybackFrame, PlaybackRecorder, RecordingError
from vmt_recorder.testing import (
    assert_goods_conserved,
    assert_no_freeze,
    assert_same_run,
    assert_trades_help_both,
)
from vmt_sim.barter import exchange
from vmt_sim.world.grid import ResourceGrid

ASSERTIONS = (assert_goods_conserved, assert_no_freeze, assert_trades_help_both)


@pytest.mark.parametrize("assertion", ASSERTIONS)
def test_sound_runs_pass_and_a_run_with_no_agents_to_check_does_not(
    assertion, sound, market, tmp_path
):
    for run in (sound, market, alone(sound, ".vmtrec", tmp_path / "rows")):
        assertion(run)
    summary = record_with(tmp_path / "run", {}, steps=2, level="SUMMARY")
    with pytest.raises(RecordingError, match="SUMMARY"):
        assertion(alone(summary, ".vmtrec", tmp_path / "apart"))


def test_a_unit_from_nowhere_is_named(gifted):
    with pytest.raises(AssertionError, match=r"Step 63: agent 7") as failure:
        assert_goods_conserved(gifted)
    assert str(failure.value).endswith("--step 63 --agent 7")


def test_a_resource_that_two_agents_both_collect_is_named(tmp_path, monkeypatch):
    take, taken = ResourceGrid.take, {}

    def take_twice(grid, x, y):
        taken[x, y] = take(grid, x, y) or taken.get((x, y))
        return taken[x, y]

    monkeypatch.setattr(ResourceGrid, "take", take_twice)
    run = record_with(tmp_path / "run", {}, name="high-density", steps=20)
    with pytest.raises(AssertionError, match=r"collected 1 \w+ at \(\d+, \d+\), where 0 were left"):
        assert_goods_conserved(run)


def test_a_trade_that_robs_one_side_is_named(tmp_path, monkeypatch):
    settle = exchange.settle

    def plant(sim):
        monkeypatch.setattr(exchange, "settle", lambda a, b, _: settle(a, b, (-9, 1, 0, 0)))

    run = record_with(tmp_path / "run", {12: plant}, name="edgeworth", steps=12)
    assert_goods_conserved(run)
    with pytest.raises(AssertionError, match="Step 12: trading with agent 1 took agent 0's"):
        assert_trades_help_both(run, strictly=False)


def test_a_freeze_fails_with_its_diagnosis(rooted):
    with pytest.raises(AssertionError, match="2 agents stuck"):
        assert_no_freeze(rooted)


def test_a_run_that_leaves_its_reference_fails_with_the_first_difference(sound, gifted):
    assert_same_run(sound, sound)
    with pytest.raises(AssertionError, match=r"step 63:\n  agent 7, stored.fish"):
        assert_same_run(gifted, sound)


def test_a_run_with_no_goods_does_not_pass_for_conserving_them(tmp_path):
    with PlaybackRecorder(tmp_path / "run.vmtplay") as recorder:
        recorder.record_frame(0, PlaybackFrame(0, [PlaybackAgentState(1, 0, 0)], []))
    with pytest.raises(RecordingError, match="records no goods"):
        assert_goods_conserved(tmp_path / "run")

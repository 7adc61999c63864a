import math

import pytest

import vmt_playback as vmt
from tests.runs import debug_of, playback_of, simulation
from vmt_recorder import PlaybackAgentState


class Bugs(vmt.HostAdapter):
    """Bug 2 is born at step 2, and has no `energy`."""

    def agents(self):
        step = self.host.steps
        attributes, mood = (
            {"energy": 10 - step, "step": 7},
            {"mood": "calm" if step < 3 else "wild"},
        )
        bugs = [PlaybackAgentState(1, step, 0, attributes=attributes, states=mood, kind="ant")]
        return bugs + [PlaybackAgentState(2, 0, 1)] * (step >= 2)


class Clock:
    steps = 0

    def step(self):
        self.steps += 1


@pytest.fixture
def bugs(tmp_path):
    clock = Clock()
    with vmt.record(clock, tmp_path / "bugs", adapter=Bugs(clock)) as observed:
        observed.register_metric("price", lambda _: clock.steps**2)
        for _ in range(4):
            observed.step()
    return tmp_path / "bugs"


@pytest.mark.parametrize("lacking", [None, playback_of, debug_of])
def test_agents_have_their_attributes_and_states_and_no_zero_for_what_they_lack(bugs, lacking):
    if lacking:
        lacking(bugs).unlink()
    with vmt.open_run(bugs) as run:
        table = run.agents(first_step=1, last_step=3)
        assert run.omissions == ()
    ant, other = table[table.id == 1], table[table.id == 2]
    assert list(table.columns) == [
        "step",
        "id",
        "x",
        "y",
        "kind",
        "energy",
        "attributes.step",
        "mood",
    ]
    assert ant[["step", "x", "kind", "energy", "mood"]].to_numpy().tolist() == [
        [1, 1, "ant", 9, "calm"],
        [2, 2, "ant", 8, "calm"],
        [3, 3, "ant", 7, "wild"],
    ]
    assert list(other.step) == [2, 3]
    assert other[["energy", "mood", "kind"]].isna().all().all()


def test_steps_have_the_metrics_and_trades_that_are_unknown_are_not_zero(bugs):
    with vmt.open_run(bugs) as run:
        steps = run.steps(first_step=1)
        with pytest.warns(UserWarning, match="does not report its trades"):
            assert run.trades().empty
    assert list(steps["metrics.price"]) == [1, 4, 9, 16]
    assert list(steps.agent_count) == [1, 2, 2, 2]
    assert steps[["trade_count", "avg_utility", "price"]].isna().all().all()


def test_the_trades_account_for_what_an_agent_came_to_hold(tmp_path):
    with vmt.record(simulation("edgeworth"), tmp_path / "r") as observed:
        for _ in range(30):
            observed.step()
    with vmt.open_run(tmp_path / "r") as run:
        trades, agents = run.trades(), run.agents().query("id == 0")
    apples = agents["carrying.apples"] + agents["stored.apples"]
    paid = trades.quantity_from_agent1.where(trades.good_from_agent1 == "apples")
    paid = paid.fillna(trades.quantity_from_agent2)
    fish = trades.quantity_from_agent1 + trades.quantity_from_agent2 - paid
    assert apples.iloc[0] - apples.iloc[-1] == paid.sum() > 0
    assert all(map(math.isclose, trades.price, fish / paid))


def test_a_run_of_totals_alone_gives_steps_and_refuses_agents(tmp_path):
    with vmt.record(simulation("edgeworth"), tmp_path / "r", level="SUMMARY") as observed:
        observed.step()
    playback_of(tmp_path / "r").unlink()
    with vmt.open_run(tmp_path / "r") as run:
        assert list(run.steps().agent_count) == [2, 2]
        for table in (run.agents, run.trades):
            with pytest.raises(vmt.RecordingError, match="only totals"):
                table()


def test_a_range_outside_the_run_is_refused(bugs):
    with vmt.open_run(bugs) as run, pytest.raises(vmt.RecordingError, match="from 0 to 4"):
        run.agents(first_step=5)

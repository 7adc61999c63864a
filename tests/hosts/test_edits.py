"""What a script changes between two steps is an event of its own."""

import pytest

from tests.hosts.walkers import Walker, WalkerAdapter
from tests.runs import advance, simulation
from vmt_recorder import RecordingError, SimulationReplay, record
from vmt_recorder.accounts.account import read_account
from vmt_recorder.run.reader import open_reader


def events(run, step):
    return [(e.agent_id, e.kind, e.good, e.quantity) for e in run.debug.events_at_step(step)]


@pytest.mark.parametrize(("coins", "words"), [(50, "gave it 50 coins"), (-1, "took away 1 coin")])
def test_a_gift_is_an_edit_and_not_the_gain_of_the_next_decision(tmp_path, coins, words):
    with record(Walker(), tmp_path / "run", adapter=WalkerAdapter) as walker:
        advance(walker, 1).coins += coins
        advance(walker, 2)
    with open_reader(tmp_path / "run") as run:
        assert [d.utility_gain for d in run.debug.agent_history(1)] == [1, 1, 1]
        assert [events(run, step) for step in (1, 2, 3)] == [[], [(1, "edit", "coins", coins)], []]
        told = read_account(run, 2, 1)
    assert told.what == f"Moved to (2, 0). Before this step, an outside edit {words}."
    assert told.gain == "+1"
    assert f"changed utility by {coins:+}".replace("-", "−") in told.footnotes[-1]


def test_a_gift_that_the_simulation_notices_late_is_still_not_the_steps_gain(tmp_path):
    with record(simulation("edgeworth"), tmp_path / "run") as sim:
        advance(sim, 1).agents[1].home_inventory["apples"] += 50
        before = sim.agents[1].utility
        advance(sim, 1)
    with open_reader(tmp_path / "run") as run:
        told = read_account(run, 2, 1)
    assert (told.what.split()[0], told.gain) == ("Walked", None)
    assert f"changed utility by {sim.agents[1].utility - before:+.2f}" in told.footnotes[-1]


def give(sim):
    sim.agents[1].home_inventory["apples"] += 50
    sim.agents[1].update_utility()


def move(sim):
    sim.agents[1].x += 1


@pytest.mark.parametrize(("edit", "event"), [(give, ("apples", 50)), (move, (None, None))])
def test_the_bundled_economy_shows_an_edit_and_its_replay_names_it(tmp_path, edit, event):
    with record(simulation("edgeworth"), tmp_path / "run") as sim:
        edit(advance(sim, 1))
        advance(sim, 1)
    with open_reader(tmp_path / "run") as run:
        assert [e for e in events(run, 2) if e[1] == "edit"] == [(1, "edit", *event)]
        assert run.debug.decision(2, 1).utility_gain == 0
    with pytest.raises(RecordingError, match=r"(?s)at step 2.*agents were edited \(1\)"):
        SimulationReplay.from_recording(tmp_path / "run").step_to(2)


def test_agents_added_or_removed_between_steps_are_born_and_die(tmp_path):
    class Changing(WalkerAdapter):
        def agents(self):
            (agent,) = super().agents()
            return [type(agent)(self.host.coins, 0, 0)]

    with record(Walker(), tmp_path / "run", adapter=Changing) as walker:
        advance(walker, 1).coins = 11
        advance(walker, 1)
    with open_reader(tmp_path / "run") as run:
        assert events(run, 2) == [(10, "death", None, None), (11, "birth", None, None)]

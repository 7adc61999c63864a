"""A gift, a tax or an outside edit is never taken for a harvest, a trade or progress."""

from types import SimpleNamespace

import pytest

from tests.runs import advance, playback_of, record_scenario, simulation
from vmt_recorder import PlaybackFrame, PlaybackRecorder, RecordingError, TransferRecord, record
from vmt_recorder.accounts.account import read_account
from vmt_recorder.analysis.freeze import find_freezes
from vmt_recorder.run.reader import open_reader
from vmt_recorder.testing import assert_goods_conserved
from vmt_sim.world.ledger import Transfer


def first_catch():
    sim = simulation("commons")
    while not (fishers := [a.id for a in advance(sim, 1).agents if a.carrying_inventory["fish"]]):
        pass
    return sim.steps, fishers[0]


@pytest.mark.parametrize("good", ["fish", "coins"])
@pytest.mark.parametrize("lone", [False, True])
def test_an_older_file_with_a_gift_among_its_harvests_gives_a_true_account(
    tmp_path, monkeypatch, good, lone
):
    step, fisher = first_catch()
    gift = {"step": step, "give": {"to": fisher, "good": good, "units": 50}}
    with monkeypatch.context() as patch:
        # Version 1.1 took no transfer out of the change in holdings.
        patch.setattr("vmt_recorder.model.flows.FlowTotals.add", lambda *_: None)
        record_scenario("commons", tmp_path / "old", steps=step, changes=[gift])
    if lone:
        playback_of(tmp_path / "old").unlink()
    with open_reader(tmp_path / "old") as run:
        assert max(e.quantity for e in run.debug.events_at_step(step) if e.kind == "collect") >= 50
        assert read_account(run, step, fisher).what.endswith(f"given 50 {good}. Collected 1 fish.")


class Neighbours:
    """Two partners who give each other a present. They report that, and no decision or trade."""

    market_facts = market_series = market_details = dict

    def __init__(self):
        agents = [
            SimpleNamespace(id=n, x=n, y=0, partner_id=partner, carrying_inventory=held)
            for n, partner, held in [
                (0, 1, {"tea": 5, "cash": 5}),
                (1, 0, {"tea": 5, "cash": 5}),
                (2, None, {"tea": 0, "cash": 0}),
            ]
        ]
        self.gifts = [Transfer(0, 1, "tea", 1, "gift"), Transfer(1, 0, "cash", 2, "gift")]
        self.gifts.append(Transfer(None, 2, "cash", 3, "income"))
        self.executor = SimpleNamespace(agents=agents, get_transfers_this_step=lambda: self.gifts)
        self.grid = SimpleNamespace(width=3, height=1, resources=[])

    def step(self):
        for gift in self.gifts:
            for agent_id, sign in ((gift.giver_id, -1), (gift.receiver_id, 1)):
                if agent_id is not None:
                    held = self.executor.agents[agent_id].carrying_inventory
                    held[gift.good] += sign * gift.quantity


def test_no_trade_or_collection_is_inferred_from_transfers(tmp_path):
    with record(Neighbours(), tmp_path / "run") as sim:
        sim.step()
    with open_reader(tmp_path / "run") as run:
        (totals,) = run.step_summaries(1, 1)
        assert (totals.trade_count, totals.collections) == (0, 0)
        assert run.debug.events_at_step(1) == []


def test_gifts_and_edits_do_not_hide_that_agents_are_stuck(tmp_path, monkeypatch):
    monkeypatch.setattr("vmt_sim.world.agent.Agent.walk_toward", lambda *_: False)
    gift = {"to": "west village", "good": "coins", "units": 1}
    sim = simulation("commons", changes=[{"step": n, "give": gift} for n in range(1, 41, 5)])
    with record(sim, tmp_path / "run"):
        for _ in range(8):
            for agent in sim.agents:
                agent.home_inventory["coins"] += agent.kind == "east village"
            advance(sim, 5)
    (stuck,) = (each for each in find_freezes(tmp_path / "run") if each.kind == "stuck")
    assert len(stuck.agents) == 16


@pytest.mark.parametrize("lone", [False, True])
def test_an_edit_does_not_pass_for_part_of_a_collection(tmp_path, lone):
    step, fisher = first_catch()
    with record(simulation("commons"), tmp_path / "run") as sim:
        advance(sim, step - 1).agents[fisher].home_inventory["fish"] += 50
        sim.step()
    if lone:
        playback_of(tmp_path / "run").unlink()
    with pytest.raises(AssertionError, match=r"An outside edit changed them by \+50") as failure:
        assert_goods_conserved(tmp_path / "run")
    assert "collected" not in str(failure.value)


@pytest.mark.parametrize("quantity", [None, float("nan")])
def test_a_transfer_with_no_quantity_is_refused_and_not_written_as_damage(tmp_path, quantity):
    frame = PlaybackFrame(0, [], [], transfers=[TransferRecord(0, 1, 2, "cash", quantity, "gift")])
    writer = PlaybackRecorder(tmp_path / "run.vmtplay")
    with writer, pytest.raises(RecordingError, match="no quantity"):
        writer.record_frame(0, frame)

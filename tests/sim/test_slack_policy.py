"""A policy that does not bind leaves a run as it was."""

import random

import pytest

from tests.recorder.random_economies import KINDS, STEPS, random_scenario
from tests.sim.economics_by_hand import staged, stepping
from vmt_playback import fork
from vmt_recorder import RecordingError, SimulationReplay, record
from vmt_recorder.accounts.account import read_account
from vmt_recorder.run.reader import open_reader
from vmt_sim import Scenario, SimulationCoordinator, load_scenario
from vmt_sim.barter.quota import Quota

POLICY = ("tax", "price_ceiling", "price_floor", "quota")


def story_of(keys):
    """Return everything about the agents at each step, and the most that a step harvested."""
    sim = SimulationCoordinator(Scenario.from_dict(keys))
    story, most, harvested = [], 0, 0
    for _ in stepping(sim, STEPS * 2):
        story.append([(agent.serialize(), agent.last_decision) for agent in sim.agents])
        most, harvested = max(most, sim.grid.harvested - harvested), sim.grid.harvested
    return story, most


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_a_policy_that_never_binds_gives_the_run_with_no_policy(kind, seed):
    rng = random.Random(seed)
    keys = {k: v for k, v in random_scenario(rng, kind).to_dict().items() if k not in POLICY}
    keys["changes"] = [change for change in keys.get("changes", ()) if change.get("give")]
    free, most = story_of(keys)
    slack = [{"tax": 0}, {"price_floor": 0}, {"price_ceiling": 10**6}]
    for settings in slack + [{"quota": most}] * (kind != "auction"):
        later = {"step": rng.randint(2, STEPS), "set": settings}
        assert story_of(keys | settings)[0] == free
        assert story_of(keys | {"changes": [*keys["changes"], later]})[0] == free


def test_a_trade_limit_above_all_holdings_changes_nothing():
    keys = {"width": 6, "height": 6, "agents": 5, "density": 0}
    keys["groups"] = [{"name": "all", "endowment": {"apples": [0, 3], "fish": [0, 3]}}]
    assert story_of(keys | {"trade_limit": 15}) == story_of(keys | {"trade_limit": 20})


def test_a_forager_that_is_paired_before_its_turn_leaves_the_quota_to_another():
    seller, buyer = ({"endowment": {good: 9}} for good in ("apples", "fish"))
    world = {"density": 1, "regions": [{"good": "apples"}], "sight": 1, "quota": 1}
    sim = staged((0, 0, seller), (1, 0, buyer | {"sight": 0}), (10, 10, {}), **world)
    sim.step()
    reasons = [agent.last_decision.reason for agent in sim.agents]
    assert (reasons, sim.grid.harvested) == (["best_partner", "was_chosen", "best_resource"], 1)


def record_as_version_1(stem, **overrides):
    sim = SimulationCoordinator(load_scenario("commons", overrides))
    sim.engine_version = 1
    with record(sim, stem):
        for _ in stepping(sim, 20):
            pass


@pytest.mark.parametrize("overrides", [{}, {"quota": 0}])
def test_an_older_run_that_no_correction_alters_can_be_replayed_and_forked(tmp_path, overrides):
    record_as_version_1(tmp_path / "old", **overrides)
    assert SimulationReplay.from_recording(tmp_path / "old").step_to(20).steps == 20
    with open_reader(fork(tmp_path / "old", tmp_path / "new", at=5, set={"sight": 1}).path) as run:
        assert (run.last_step, run.metadata["engine_version"]) == (20, 3)


def test_an_older_run_no_longer_blames_the_quota_for_a_lost_resource(tmp_path, monkeypatch):
    refusals = Quota.refusals
    with monkeypatch.context() as patch:
        patch.setattr(
            Quota, "refusals", lambda *args: dict.fromkeys(refusals(*args), "quota_reached")
        )
        record_as_version_1(tmp_path / "old", quota=1000)
    with open_reader(tmp_path / "old") as run:
        sql = "SELECT step, agent_id FROM decisions WHERE reason = 'quota_reached'"
        whys = {read_account(run, *row).why for row in run.debug.query(sql).rows}
    assert {why.startswith("Another agent") for why in whys} == {True}


def test_an_older_run_that_a_correction_alters_is_refused_with_the_cause(tmp_path, monkeypatch):
    def refuse_the_first(self, quota, step, agents, plans):
        return {0: "quota_reached"} if step > 10 else {}

    with monkeypatch.context() as patch:
        patch.setattr(Quota, "refusals", refuse_the_first)
        record_as_version_1(tmp_path / "old", quota=1000)
    cause = "engine version 1, and this is 3. Version 2 corrected the quota"
    with pytest.raises(RecordingError, match=cause):
        SimulationReplay.from_recording(tmp_path / "old").step_to(20)
    with pytest.raises(RecordingError, match=cause):
        fork(tmp_path / "old", tmp_path / "new", at=5, set={"sight": 1})

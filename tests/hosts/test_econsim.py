import random

import pytest

from tests.hosts import econsim_stand_in
from tests.hosts.econsims import FAMILIES, mixed_economy, real_engine
from vmt_recorder import RecordingLevel, auto_enable_recording, finalize_recording, record
from vmt_recorder.economics.preferences import Preference
from vmt_recorder.run.reader import open_reader

PHASES = {1: (True, False), 21: (False, True), 31: (False, False), 36: (True, True)}


@pytest.fixture(params=["stand-in", "real"])
def engine(request):
    found = econsim_stand_in if request.param == "stand-in" else real_engine()
    return found or pytest.skip("VMT EconSim is not importable")


@pytest.fixture
def ledger(engine, monkeypatch):
    """What changes hands, counted around each action inside the executor."""
    entries = {"trades": [], "collections": [], "reasons": {}}
    execute = engine.Executor._execute_agent_action

    def counting(executor, agent, action, step):
        before, partner = dict(agent.carrying_inventory), agent.trading_partner
        execute(executor, agent, action, step)
        change = {good: n - before[good] for good, n in agent.carrying_inventory.items()}
        entries["reasons"][step, agent.id] = action.reason
        gave, got = min(change, key=change.get), max(change, key=change.get)
        if change[got] and action.special_action == "trade":
            entries["trades"].append((step, agent.id, partner.id, gave, got))
        elif change[got]:
            entries["collections"].append((step, agent.id, got))

    monkeypatch.setattr(engine.Executor, "_execute_agent_action", counting)
    return entries


def run_phases(engine, sim, steps=60):
    rng = random.Random(0)
    for step in range(1, steps + 1):
        if step in PHASES:
            forage, trade = PHASES[step]
            sim.configure_behavior(engine.SimulationFeatures(forage, trade, trade))
        sim.step(rng)
    return sim


@pytest.mark.parametrize("seed", range(5))
def test_inferred_trades_and_collections_are_those_made_in_the_executor(
    engine, ledger, tmp_path, seed
):
    with record(mixed_economy(engine, seed), tmp_path / "run") as sim:
        run_phases(engine, sim)
    with open_reader(tmp_path / "run") as run:
        trades = list(run.debug.trades())
        collected = "SELECT step, agent_id, good FROM events WHERE kind = 'collect' ORDER BY 1, 2"
        assert run.debug.query(collected).rows == ledger["collections"]
        assert run.debug.query("SELECT DISTINCT source FROM decisions").rows == [("inferred",)]
    found = [
        (t.step, t.agent1_id, t.agent2_id, t.good_from_agent1, t.good_from_agent2) for t in trades
    ]
    assert found == ledger["trades"]
    assert {trade.source for trade in trades} == {"inferred"}
    assert all(trade.agent2_utility_after > trade.agent2_utility_before for trade in trades)


@pytest.mark.parametrize("level", RecordingLevel)
def test_recording_changes_nothing_and_leaves_nothing_behind(engine, tmp_path, level):
    plain, sim = run_phases(engine, mixed_economy(engine, 1)), mixed_economy(engine, 1)
    with record(sim, tmp_path / "run", level=level):
        run_phases(engine, sim)
    assert sim.serialize() == plain.serialize()
    assert (type(sim), type(sim._step_executor)) == (type(plain), engine.Executor)


def test_two_lines_record_targets_partners_preferences_and_phases(engine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sim = auto_enable_recording(mixed_economy(engine, 2))
    finalize_recording(run_phases(engine, sim, 38))
    assert sim.playback_filepath.endswith("-Mixed-test-2.vmtplay")
    with open_reader(sim.playback_filepath) as run:
        frame, goods = run.playback.get_frame(38), run.playback.world.goods
        phases = [(step, (phase.forage, phase.trade)) for step, phase in run.debug.phases()]
    assert phases == [(0, PHASES[1]), *list(PHASES.items())[1:]]
    assert len(frame.resources) == len(list(sim.grid.iter_resources()))
    for shown, agent in zip(frame.agents, sim.agents, strict=True):
        partner = agent.trading_partner
        assert (shown.target, shown.partner_id) == (agent.target, partner and partner.id)
        assert Preference.from_agent(shown, goods).family == FAMILIES[agent.id % 3]


def test_full_debug_has_its_own_reasons_from_the_first_step(engine, ledger, tmp_path):
    with record(mixed_economy(engine, 3), tmp_path / "run", level="FULL_DEBUG") as sim:
        run_phases(engine, sim, 40)
    with open_reader(tmp_path / "run") as run:
        rows = run.debug.query(
            "SELECT step, agent_id, reason FROM decisions WHERE source = 'reported'"
        ).rows
    assert {(step, agent): reason for step, agent, reason in rows} == ledger["reasons"]


def test_an_edit_between_steps_is_its_own_event(engine, tmp_path):
    sim = mixed_economy(engine, 4)
    sim.configure_behavior(engine.SimulationFeatures(False, False, False))
    with record(sim, tmp_path / "run"):
        sim.agents[0].carrying_inventory["good1"] = 99
        sim.step(random.Random(0))
    with open_reader(tmp_path / "run") as run:
        decision = run.debug.decision(1, 0)
        assert (decision.decision_type, decision.utility_gain) == ("idle", 0)
        assert decision.carrying_inventory["good1"] == 99
        assert [(e.kind, e.good, e.quantity) for e in run.debug.events_at_step(1)] == [
            ("edit", "good1", 99)
        ]


def test_trace_hears_each_agent_decide(engine, tmp_path):
    with record(mixed_economy(engine, 0), tmp_path / "run", level="TRACE") as sim:
        sim.step(random.Random(0))
    with open_reader(tmp_path / "run") as run:
        calls = [c for c in run.debug.calls_at_step(1) if c.function_name == "make_agent_decision"]
    assert [call.agent_id for call in calls] == [agent.id for agent in sim.agents]

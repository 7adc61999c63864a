import json
import shlex

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.analysis.planting import Circling, Pacing, Rooted, alone, become, damage, record_with
from tests.recorder.scarce_wine import record_scarce_wine
from tests.runs import advance, simulation
from vmt_recorder import (
    HostAdapter,
    PlaybackAgentState,
    PlaybackFrame,
    PlaybackReader,
    PlaybackRecorder,
    RecordingError,
    SimulationRecording,
    record,
)
from vmt_recorder.analysis.freeze import analyze_freeze, find_freezes, not_checked
from vmt_recorder.analysis.freeze.streaks import Streaks
from vmt_sim import scenario_names
from vmt_sim.barter import choice, exchange
from vmt_sim.world.agent import Agent
from vmt_sim.world.decision import Decision

FEW_STEPS = 4


def the_finding(run, kind):
    """The run's one finding, which each of its files must also give alone."""
    (finding,) = find_freezes(run)
    assert finding.kind == kind
    with PlaybackReader(f"{run}.vmtplay") as frames, SimulationRecording(f"{run}.vmtrec") as rows:
        for file in (frames, rows):
            (same,) = find_freezes(file)
            assert (same.kind, same.first_step, same.last_step, same.agents) == (
                kind,
                finding.first_step,
                finding.last_step,
                finding.agents,
            )
    return finding


def test_agents_that_cannot_walk_are_found_stuck(rooted):
    finding = the_finding(rooted, "stuck")
    assert finding.is_fault
    assert sorted(finding.agents) == [3, 11]
    assert 50 <= finding.first_step <= 50 + FEW_STEPS
    assert finding.last_step == 120
    held = advance(simulation(), 49).agents[finding.agents[0]]
    assert f"stays at ({held.x}, {held.y}), short of" in finding.evidence[0]


def test_a_freeze_that_thaws_is_reported_with_its_end(tmp_path):
    run = record_with(tmp_path / "run", {30: become(Rooted, 5), 70: become(Agent, 5)})
    assert the_finding(run, "stuck").last_step == 69


@pytest.mark.parametrize("walk", [Pacing, Circling])
def test_agents_that_go_round_the_same_cells_are_found_oscillating(tmp_path, walk):
    wandering = {"name": "market", "agents": 10, "phases": [{"name": "Apart", "trade": False}]}
    run = record_with(tmp_path / "run", {40: become(walk, 2, 9)}, **wandering)
    finding = next(each for each in find_freezes(run) if each.is_fault)
    assert (finding.kind, sorted(finding.agents)) == ("oscillating", [2, 9])
    assert abs(finding.first_step - 40) <= FEW_STEPS
    assert finding.last_step == 120


def test_pairs_that_keep_parting_without_a_trade_are_found(tmp_path, monkeypatch):
    def plant(sim):
        monkeypatch.setattr(choice, "evaluate_trade", lambda agent, partner: None)

    run = record_with(tmp_path / "run", {15: plant}, name="market", steps=50)
    finding = the_finding(run, "pairing_without_trade")
    assert finding.is_fault
    assert abs(finding.first_step - 15) <= FEW_STEPS
    assert len(finding.agents) > 25


def test_partners_that_neither_trade_nor_part_are_stuck(tmp_path, monkeypatch):
    def plant(sim):
        monkeypatch.setattr(exchange, "evaluate_trade", lambda agent, partner: None)
        monkeypatch.setattr(exchange.Barter, "_end_partnership", lambda *_: None)

    run = record_with(tmp_path / "run", {12: plant}, name="edgeworth", steps=60)
    finding = the_finding(run, "stuck")
    assert finding.first_step == 12
    assert "paired with agent 1" in finding.evidence[0]


@pytest.mark.parametrize(("name", "chance"), [("baseline", "uncollected"), ("market", "both gain")])
def test_a_world_that_stops_with_gains_in_sight_is_a_fault(tmp_path, monkeypatch, name, chance):
    def plant(sim):
        rest = lambda agent, *_: Decision("rest", "all_closed", agent.utility)  # noqa: E731
        monkeypatch.setattr(exchange, "make_agent_decision", rest)

    finding = the_finding(record_with(tmp_path / "run", {9: plant}, name=name, steps=70), "idle")
    assert (finding.is_fault, finding.first_step) == (True, 9)
    assert chance in finding.evidence[0]


def test_an_equilibrium_begins_after_the_last_trade_and_is_no_fault(market):
    sim, last_trade = simulation("market"), 0
    while sim.steps < 150:
        last_trade = sim.steps if advance(sim, 1).executor.get_trades_this_step() else last_trade
    finding = the_finding(market, "gains_exhausted")
    assert not finding.is_fault
    assert abs(finding.first_step - last_trade) <= 1


def test_traders_stopped_by_the_limit_are_not_in_equilibrium(tmp_path):
    finding = the_finding(record_scarce_wine(tmp_path / "run"), "trade_limit")
    assert not finding.is_fault
    assert "limit of 3 units a side" in finding.summary
    assert "equilibrium" not in finding.describe()
    assert "4 bread from Ann for 1 wine from Bob" in finding.evidence[-1]


def test_agents_that_cannot_find_each_other_are_not_in_equilibrium(tmp_path):
    def blind(sim):
        for agent in sim.agents:
            agent.sight, agent.avoid_until = 0, dict.fromkeys(range(50), 999)

    run = record_with(tmp_path / "run", {4: blind}, name="market", steps=70)
    finding = the_finding(run, "quiet")
    assert not finding.is_fault
    assert "could both gain" in finding.evidence[-1]


@pytest.mark.parametrize(("name", "forage"), [("baseline", False), ("market", True)])
def test_a_phase_that_closes_everything_is_no_fault(tmp_path, name, forage):
    phases = [
        {"name": "Day"},
        {"name": "Night", "start": 20, "forage": forage, "trade": False},
        {"name": "Dawn", "start": 60},
    ]
    run = record_with(tmp_path / "run", {}, name=name, steps=80, phases=phases)
    finding = the_finding(run, "switched_off")
    assert (finding.is_fault, finding.first_step, finding.last_step) == (False, 20, 59)
    assert "Night" in finding.evidence[0]


@pytest.mark.parametrize("level", ["SUMMARY", "ECONOMIC"])
def test_a_world_picked_bare_has_nothing_left_to_forage(tmp_path, level):
    world = {"regrowth": 0, "density": 0.05, "phases": [{"name": "Alone", "trade": False}]}
    sim = simulation("cobb-douglas", **world)
    while len(sim.grid.resources):
        sim.step()
    steps = sim.steps + 60
    run = record_with(tmp_path / "run", {}, name="cobb-douglas", steps=steps, level=level, **world)
    finding = the_finding(run, "nothing_to_forage")
    assert (finding.is_fault, finding.first_step) == (False, sim.steps + 1)


@pytest.mark.parametrize("name", scenario_names())
def test_no_bundled_scenario_raises_an_alarm(tmp_path, name):
    steps = 170 if name == "gains-from-trade" else 80
    run = record_with(tmp_path / "run", {}, name=name, steps=steps, level="SUMMARY")
    assert [finding for finding in find_freezes(run) if finding.is_fault] == []


def test_a_stuck_agent_is_followed_while_others_are_born_and_die(tmp_path):
    with PlaybackRecorder(tmp_path / "run.vmtplay") as recorder:
        for step in range(700):
            agents = [PlaybackAgentState(step + n, step, 0, target=(step, 9)) for n in range(3)]
            if 200 <= step < 600:
                agents.append(PlaybackAgentState(2**40, min(step, 250), 0, target=(999, 0)))
            recorder.record_frame(step, PlaybackFrame(step, agents, []))
    (finding,) = find_freezes(tmp_path / "run.vmtplay")
    assert (finding.agents, finding.first_step, finding.last_step) == ((2**40,), 251, 599)


@given(
    st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=40), st.integers(1, 9)
)
def test_streaks_do_not_depend_on_where_a_run_is_cut_into_tables(rows, size):
    expected = {
        step
        for column in zip(*rows, strict=True)
        for start in range(len(rows) - 2)
        if all(column[start : start + 3])
        for step in range(start, start + 3)
    }
    streaks, steps = Streaks(3), np.arange(len(rows))
    for start in range(0, len(rows), size):
        part = slice(start, start + size)
        streaks.add(np.array([4, 8]), steps[part], np.array(rows[part]))
    found = [n for spell in streaks.finish() for n in range(spell.first_step, spell.last_step + 1)]
    assert found == sorted(expected)


def test_the_four_checks_single_out_the_stuck_agents(rooted):
    with SimulationRecording(f"{rooted}.vmtrec") as recording:
        analysis = analyze_freeze(recording, 100, 110)
        decided = [d for step in range(100, 111) for d in recording.decisions_at_step(step)]
    assert analysis.movement.agents == analysis.affected_agents == (3, 11)
    assert {3, 11} <= set(analysis.decision_diversity.agents)
    improved = {decision.agent_id for decision in decided if decision.utility_gain > 0}
    assert set(analysis.utility_progression.agents) == set(range(20)) - improved
    walking = sum((d.decision_type, d.intent) == ("move", "forage") for d in decided)
    assert dict(analysis.common_patterns)["move (forage)"] == walking / len(decided)
    assert not analysis.movement.stalled
    assert "2 of 20 agents never moved" in analysis.report()


def test_a_close_look_at_the_middle_of_a_long_freeze_gives_both_its_ends(tmp_path):
    run = record_with(tmp_path / "run", {}, name="edgeworth", steps=450)
    analysis = analyze_freeze(run, 300, 305)
    assert analysis.potential_causes == tuple(find_freezes(run))
    assert analysis.trade_activity.stalled
    assert analysis.utility_progression.stalled


def test_a_period_outside_the_run_is_refused(sound):
    with pytest.raises(RecordingError, match="Its steps run from 0 to 120"):
        analyze_freeze(sound, 500, 600)


def test_a_summary_alone_says_what_it_cannot_tell(tmp_path):
    run = record_with(tmp_path / "run", {5: become(Rooted, 1)}, steps=40, level="SUMMARY")
    summary = alone(run, ".vmtrec", tmp_path / "apart")
    assert "stuck" in not_checked(summary)[0]
    assert analyze_freeze(summary, 0, 40).movement.stalled is None


def test_damage_is_passed_over_and_owned_up_to(sound, tmp_path):
    damaged = damage(alone(sound, ".vmtplay", tmp_path))
    assert find_freezes(damaged) == []
    assert "damaged in 1 place" in not_checked(damaged)[-1]


def test_progress_can_cancel_the_search(sound):
    def cancel(done, total):
        raise InterruptedError(total)

    with pytest.raises(InterruptedError, match="120"):
        find_freezes(sound, progress=cancel)


def test_only_a_fault_exits_1(vmt, rooted, market, sound):
    assert vmt("freeze", sound) == (0, "No freeze found.\n", "")
    assert vmt("freeze", market)[0] == 0
    assert vmt("freeze", rooted, "--end", 20)[0] == 0
    assert vmt("freeze", rooted.with_name("absent"))[0] == 2
    status, output, _ = vmt("freeze", rooted, "--json")
    (finding,) = json.loads(output)["findings"]
    assert (status, finding["is_fault"]) == (1, True)
    assert shlex.split(finding["command"])[-4:] == [
        *("--step", str(finding["first_step"])),
        *("--agent", str(finding["agents"][0])),
    ]


class Rumour:
    """Nobody moves or owns anything. One more person hears it in each step, until all have."""

    def __init__(self, people):
        self.people, self.steps = people, 0

    def step(self):
        self.steps += 1


@pytest.mark.parametrize("field", ["states", "attributes"])
def test_a_change_of_state_is_activity_and_its_end_is_found(tmp_path, field):
    class Adapter(HostAdapter):
        def agents(self):
            values = ("no", "yes") if field == "states" else (0, 1)
            return [
                PlaybackAgentState(n, n, 0, **{field: {"heard": values[n < self.host.steps]}})
                for n in range(self.host.people)
            ]

    for people in (70, 200):
        with record(Rumour(people), tmp_path / str(people), adapter=Adapter) as rumour:
            advance(rumour, 150)
    finding = the_finding(tmp_path / "70", "unchanging")
    assert (finding.first_step, finding.last_step, finding.is_fault) == (71, 150, False)
    assert list(find_freezes(tmp_path / "200")) == []

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vmt_playback
from tests.forks.towns import Town, TownAdapter, pay_a_wage, record_town, richest
from tests.hosts.mesa_models import build, examples, record_example
from tests.runs import ROOT, advance, exactly, playback_of, record_scenario, simulation
from vmt_playback import RecordingError, fork
from vmt_recorder import PlaybackReader, SimulationReplay, record
from vmt_recorder.replay.drift import ReplayDriftError
from vmt_recorder.run.lineage import common_ancestry
from vmt_recorder.run.reader import open_reader
from vmt_sim import load_scenario
from vmt_sim.engine.what_if import fork_scenario, list_fork_settings

STEPS = 24
SMALL = {
    "tax": {"changes": [{"step": 12, "set": {"tax": 40}}], "auction.day": 6},
    "market": {"agents": 8},
    "commons": {"agents": 6},
    "second-welfare-theorem": {"changes": []},
}
VALUES = {
    "tax": st.sampled_from([-0.25, 0.5, 30]),
    "price_ceiling": st.sampled_from([0.8, 70, "none"]),
    "value_shift": st.integers(-50, 50),
    "quota": st.integers(0, 3),
    "density": st.sampled_from([0, 0.9]),
    "sight": st.integers(0, 20),
    "trade": st.booleans(),
    "forage": st.booleans(),
}


@st.composite
def questions(draw):
    name = draw(st.sampled_from(sorted(SMALL)))
    keys = [key for key in VALUES if key in load_scenario(name).changeable_keys]
    key = draw(st.sampled_from(keys))
    return name, draw(st.integers(1, 99)), draw(st.integers(0, STEPS - 1)), {key: draw(VALUES[key])}


def small_run(name, stem, seed=1):
    with record(simulation(name, seed=seed, steps=STEPS, **SMALL[name]), stem) as sim:
        advance(sim, STEPS)
    return stem


def frames(stem):
    with PlaybackReader(playback_of(stem)) as reader:
        return [exactly(reader.get_frame(step)) for step in range(len(reader))]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def parent(tmp_path):
    return small_run("market", tmp_path / "parent")


@settings(max_examples=15)
@given(questions())
def test_a_fork_is_its_parent_up_to_its_step_and_then_the_scenario_with_the_change(question):
    name, seed, at, change = question
    with tempfile.TemporaryDirectory() as folder:
        parent, child, direct = (Path(folder, each) for each in "abc")
        before = contents(small_run(name, parent, seed).parent)
        fork(parent, child, at=at, set=change)
        assert before.items() <= contents(parent.parent).items()
        changes = [*SMALL[name].get("changes", []), {"step": at + 1, "set": change}]
        overrides = SMALL[name] | {"seed": seed, "steps": STEPS, "changes": changes}
        with record(simulation(name, **overrides), direct) as sim:
            advance(sim, STEPS)
        assert frames(child)[: at + 1] == frames(parent)[: at + 1]
        assert frames(child) == frames(direct)


@settings(max_examples=15)
@given(st.sampled_from(sorted(SMALL)), st.integers(1, 99), st.integers(0, STEPS - 1), st.data())
def test_a_change_to_the_value_on_offer_gives_the_same_run(name, seed, at, data):
    scenario = load_scenario(name, SMALL[name] | {"steps": STEPS})
    offer = data.draw(st.sampled_from(list_fork_settings(scenario, at)))
    with tempfile.TemporaryDirectory() as folder:
        parent, child = small_run(name, Path(folder, "a"), seed), Path(folder, "b")
        fork(parent, child, at=at, set={offer.key: "none" if offer.value is None else offer.value})
        assert frames(child) == frames(parent)


@settings(max_examples=8)
@given(questions(), st.integers(0, STEPS - 1))
def test_a_fork_of_a_fork_replays_and_knows_its_ancestry(question, again):
    name, seed, at, change = question
    with tempfile.TemporaryDirectory() as folder:
        stems = [small_run(name, Path(folder, "a"), seed), Path(folder, "b"), Path(folder, "c")]
        fork(stems[0], stems[1], at=at, set=change, name="One")
        fork(stems[1], stems[2], at=again, set={"tax": 0.1}, name="Two")
        assert SimulationReplay.from_recording(stems[2]).step_to(STEPS).steps == STEPS
        with open_reader(stems[0]) as first, open_reader(stems[2]) as last:
            ancestry = common_ancestry(last.metadata, first.metadata)
        assert (ancestry.step, ancestry.names, ancestry.base) == (
            min(at, again),
            ("One + Two", "As it was"),
            1,
        )


def offered(name, at=0, **settings):
    return [each.key for each in list_fork_settings(load_scenario(name, settings), at)]


def test_only_what_can_have_an_effect_is_on_offer_and_the_scenarios_subject_leads():
    assert offered("tax")[:3] == ["tax", "tax_on", "demand_slope"]
    assert not {"tariff", "world_price"} & set(offered("tax"))
    assert offered("minimum-wage")[0] == "price_floor"
    assert not {"tariff", "tax_on"} & set(offered("minimum-wage"))
    assert offered("tariff")[:2] == ["tariff", "world_price"]
    assert not {"tax", "monopoly", "price_ceiling", "external_cost"} & set(offered("tariff"))
    assert offered("commons", effort=0.05)[:2] == ["quota", "catch_tax"]
    assert not {"tax", "price_floor", "trade", "catch_tax"} & set(offered("commons"))
    assert not {"quota", "regrowth"} & set(offered("edgeworth"))
    assert offered("comparative-advantage") == ["trade"]


@pytest.mark.parametrize("name", ["tax", "tariff", "monopoly", "externality", "price-ceiling"])
def test_an_auction_accepts_every_setting_that_it_offers(name):
    scenario = load_scenario(name)
    for offer in list_fork_settings(scenario, 100):
        value = {"tax_on": "buyers", "monopoly": True, "trade": False}.get(offer.key, 2)
        changed, _ = fork_scenario(scenario, 100, scenario.steps, {offer.key: value}, ())
        assert changed.changes[-1].set == {offer.key: value}


def test_a_setting_is_offered_with_what_the_scenario_does_later():
    tax = {at: list_fork_settings(load_scenario("tax"), at)[0] for at in (159, 160)}
    assert (tax[159].value, tax[159].next_change, tax[160].value, tax[160].next_change) == (
        *(0, (161, 40)),
        *(40, None),
    )
    trade = next(
        o for o in list_fork_settings(load_scenario("gains-from-trade"), 100) if o.key == "trade"
    )
    assert (trade.value, trade.next_change) == (False, (150, True))


def test_names_are_true_where_the_parent_has_a_change_of_its_own(tmp_path):
    parent = small_run("tax", tmp_path / "parent")
    early = fork(parent, tmp_path / "early", at=3, set={"tax": 80})
    assert early.summary.startswith("Tax 80 until step 11: ")
    with open_reader(fork(parent, tmp_path / "instead", at=11, set={"tax": 80}).path) as run:
        assert [(change.step, change.name) for change in run.changes] == [(12, "Tax 80")]


def test_the_command_gives_to_a_group_and_to_an_agent(vmt, tmp_path):
    record_scenario("gains-from-trade", tmp_path / "a", steps=6)
    gifts = "--give", "Growers:fish=7", "--give", " 3 : APPLES = 2"
    status, said, _ = vmt("fork", "a", "--at", 4, *gifts, "--set", "forage=false", "-o", "b")
    with open_reader(tmp_path / "b") as run:
        given = [(t.receiver_id, t.good, t.quantity) for t in run.frame(5).transfers]
        growers = run.frame(5).agents.id[run.frame(5).agents.kind.equals("growers")].tolist()
    assert given == [*((each, "fish", 7) for each in growers), (3, "apples", 2)]
    assert (status, "Foraging closed + Gift of 7 fish to Growers" in said) == (0, True)
    assert "Fork of    a, after step 4\n" in vmt("info", "b")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--at 24 --set tax=1", "Choose a step from 0 to 23"),
        ("--at -1 --set tax=1", "Choose a step from 0 to 23"),
        ("--at 3", "Nothing is changed"),
        ("--at 3 --set value_shift=1", "Error: value_shift: does not apply to an economy with"),
        ("--at 3 --set seed=2", "whose settings are tax, "),
        ("--at 3 --set density=2", "Error: density: should be less than or equal to 1"),
        ("--at 3 --set tax=nan", "Error: tax: should be a finite number"),
        ("--at 3 --set price_floor=2 --set price_ceiling=1", "above the price_ceiling"),
        ("--at 3 --set tax", "--set takes KEY=VALUE"),
        ("--at 3 --give 3:apples", "--give takes WHO:GOOD=N"),
        ("--at 3 --give 99:apples=1", "there is no agent 99"),
        ("--at 3 --give 1:gold=1", "unknown good 'gold'"),
        ("--at 3 --set tax=1 --repeats 1", "from 2 to 100 times"),
        ("--at 3 --set tax=1 -o parent --force", "is the run that is forked"),
        ("--at 3 --set tax=1 -o parent.vmtplay/x", "not a writable folder"),
    ],
)
def test_bad_input_is_named_and_changes_no_file(vmt, parent, arguments, message):
    before = contents(parent.parent)
    status, _, said = vmt("fork", "parent", "-o", "child", *arguments.split())
    assert (status, contents(parent.parent)) == (2, before)
    assert message in said


def test_an_existing_run_is_replaced_only_on_request_and_only_by_a_finished_fork(parent, tmp_path):
    other = small_run("commons", tmp_path / "other")
    before = contents(tmp_path)
    with pytest.raises(RecordingError, match="already exists"):
        fork(parent, other, at=3, set={"tax": 1})
    gift = {"from": 0, "to": 1, "good": "fish", "units": 9999}
    with pytest.raises(RecordingError, match="holds only"):
        fork(parent, other, at=3, give=gift, mode="overwrite")
    assert contents(tmp_path) == before
    fork(parent, other, at=3, set={"tax": 1}, mode="overwrite")
    assert frames(other)[:4] == frames(parent)[:4]


def test_an_edit_before_or_after_the_fork_is_an_error_and_leaves_nothing(tmp_path):
    with record(simulation("market", agents=8), tmp_path / "edited") as sim:
        advance(sim, 3).agents[0].receive("fish", 50)
        advance(sim, 5)
    before = contents(tmp_path)
    with pytest.raises(ReplayDriftError, match="drifts from it at step 4"):
        fork(tmp_path / "edited", tmp_path / "child", at=np.int64(6), set={"tax": 1})
    with pytest.raises(ReplayDriftError, match="drifts from it at step 4"):
        fork(tmp_path / "edited", tmp_path / "child", at=3, set={"tax": 1})
    assert contents(tmp_path) == before


def test_a_run_of_the_first_release_is_forked(tmp_path):
    parent = ROOT / "tests" / "promises" / "version_1" / "pair"
    with open_reader(fork(parent, tmp_path / "b", at=3, set={"forage": False}).path) as run:
        assert [change.name for change in run.changes] == ["Foraging closed"]


def test_another_engine_version_is_refused_with_the_way_out(tmp_path):
    sim = simulation("market", agents=4)
    sim.engine_version = 99
    with record(sim, tmp_path / "later") as observed:
        advance(observed, 3)
    with pytest.raises(RecordingError, match=r"engine version 99, and this is 3\. Record its"):
        fork(tmp_path / "later", tmp_path / "child", at=1, set={"tax": 1})


def test_any_simulator_is_forked_with_a_function(tmp_path):
    town = record_town(tmp_path / "town")
    with pytest.raises(RecordingError, match=r"not a run of the bundled economy.*factory="):
        fork(town, tmp_path / "paid", at=10, set={"tax": 1})
    how = {"factory": Town, "adapter": TownAdapter, "change": pay_a_wage, "at": 10}
    result = fork(town, tmp_path / "paid", metrics={"richest": richest}, name="A wage", **how)
    with vmt_playback.open_run(result.path) as run:
        totals = run.agents().groupby("step").coins.sum().tolist()
        most = run.agents(first_step=30).coins.max()
    with open_reader(result.path) as run:
        assert [(change.step, change.name) for change in run.changes] == [(11, "A wage")]
    assert totals == [60] * 11 + [60 + 12 * n for n in range(1, 21)]
    assert result.summary.startswith(f"A wage: at step 30, richest is {most:g} in place of ")
    with pytest.raises(ReplayDriftError):
        fork(town, tmp_path / "other", **how | {"factory": lambda: Town(seed=2)})


def test_a_mesa_model_is_forked(tmp_path):
    record_example("BoltzmannWealth", tmp_path / "parent", 12)

    def windfall(model):
        for agent in model.agents:
            agent.wealth += 10

    how = {"factory": lambda: build(examples.BoltzmannWealth), "change": windfall}
    result = fork(tmp_path / "parent", tmp_path / "rich", at=5, **how)
    assert frames(tmp_path / "rich")[:6] == frames(tmp_path / "parent")[:6]
    assert result.summary.startswith("Changed: at step 12, Gini is 0.")


def test_a_fork_by_function_says_that_its_file_cannot_be_forked_alone(parent, tmp_path):
    fork(parent, tmp_path / "b", at=2, change=lambda sim: sim.agents[0].receive("fish", 5))
    with pytest.raises(RecordingError, match="changed by a function that is not in its file"):
        fork(tmp_path / "b", tmp_path / "c", at=9, set={"tax": 1})


@pytest.mark.parametrize(
    "forks", [3, [3], [{"parent_id": "a"}], [{"parent_id": "a", "parent_name": "a", "step": -1}]]
)
def test_a_malformed_list_of_forks_gives_no_common_ancestry(forks):
    assert (
        common_ancestry({"run_id": "a"}, json.loads(json.dumps({"run_id": "b", "forks": forks})))
        is None
    )

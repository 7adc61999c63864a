"""What the user's loop did to the parent is never put down to a fork's change."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import vmt_playback
from tests.forks.towns import Town, TownAdapter, pay_a_wage, reseed, richest
from tests.runs import advance, simulation
from tests.windows import contents
from vmt_playback import RecordingError, fork, record
from vmt_recorder.forks import control
from vmt_sim.engine.executor import UnifiedStepExecutor

TOWN = {"adapter": TownAdapter, "change": pay_a_wage, "at": 5}


def windfall(town):
    town.coins = [coins + 50 for coins in town.coins]


def town_with(edit):
    """A town, and a step function that makes the edit before step 16."""
    town, steps = Town(), iter(range(1, 99))

    def step():
        if next(steps) == 16:
            edit(town)
        town.tick()

    return town, step


def record_with(edit, stem, **metrics):
    town, step = town_with(edit)
    with record(town, stem, adapter=TownAdapter) as observer:
        for name, metric in metrics.items():
            observer.register_metric(name, metric)
        for _ in range(20):
            step()
    return stem


@pytest.mark.parametrize("edit", [windfall, pay_a_wage])
@pytest.mark.parametrize("lost", [None, ".vmtplay", ".vmtrec"])
def test_a_later_edit_is_refused_with_its_step_its_field_and_the_way_out(tmp_path, edit, lost):
    parent = record_with(edit, tmp_path / "a")
    if lost:
        parent.with_suffix(lost).unlink()
    before = contents(tmp_path)
    with pytest.raises(RecordingError, match=r"(?s)step 16.*attributes\.coins.*step function"):
        fork(parent, tmp_path / "b", factory=Town, **TOWN)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("step", [16, 20])
def test_an_edit_that_shows_only_in_a_metric_is_refused(tmp_path, step):
    metrics = {"debt": lambda town: getattr(town, "_debt", 0)}
    with record(Town(), tmp_path / "a", adapter=TownAdapter) as town:
        town.register_metric("debt", metrics["debt"])
        for number in range(1, 21):
            town._debt = 9 * (number >= step)
            town.tick()
    with pytest.raises(RecordingError, match=rf"(?s)step {step}.*metric debt: 9 in the recording"):
        fork(tmp_path / "a", tmp_path / "b", factory=Town, metrics=metrics, **TOWN)


def test_a_step_function_that_repeats_the_edit_gives_the_effect_of_the_change_alone(tmp_path):
    parent = record_with(windfall, tmp_path / "a", richest=richest)
    how = {"factory": lambda: town_with(windfall), "metrics": {"richest": richest}}
    with ThreadPoolExecutor(1) as executor:
        how |= {"repeats": 8, "reseed": reseed, "executor": executor}
        result = fork(parent, tmp_path / "b", **how, **TOWN)
    with vmt_playback.open_run(result.path) as run:
        assert run.agents(first_step=20).coins.sum() == 12 * (5 + 50 + 15)
    assert "mean coins" in result.beyond_chance


@pytest.mark.parametrize(
    ("level", "lost"), [("SUMMARY", None), ("SUMMARY", ".vmtplay"), ("ECONOMIC", ".vmtrec")]
)
@pytest.mark.parametrize("edit", ["gift", "stream"])
def test_an_edit_of_the_bundled_economy_is_found_in_any_file(tmp_path, level, lost, edit):
    with record(simulation("commons", agents=6), tmp_path / "a", level=level) as sim:
        advance(sim, 8)
        if edit == "gift":
            sim.agents[0].receive("fish", 50)
        else:
            sim._rng.random()
        advance(sim, 12)
    if lost:
        (tmp_path / f"a{lost}").unlink()
    with pytest.raises(RecordingError, match=r"Even with no change, a does not run the same"):
        fork(tmp_path / "a", tmp_path / "b", at=3, set={"quota": 1})
    assert not list(tmp_path.glob("b*"))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("tax", {"tax": 9}),
        ("commons", {"sight": 20}),
        ("gains-from-trade", {"trade": True}),
        ("second-welfare-theorem", {"tax": 0.5}),
    ],
)
def test_the_bundled_economy_takes_the_shared_steps_once(tmp_path, monkeypatch, name, change):
    with record(simulation(name), tmp_path / "a") as sim:
        advance(sim, 12)
    taken, execute = [], UnifiedStepExecutor.execute_step

    def noting(self, step, *arguments, **options):
        taken.append(step)
        execute(self, step, *arguments, **options)

    monkeypatch.setattr(UnifiedStepExecutor, "execute_step", noting)
    fork(tmp_path / "a", tmp_path / "b", at=9, set=change)
    assert taken == [*range(1, 10), 10, 10, 11, 11, 12, 12]


@pytest.mark.parametrize("more", [0, 40])
def test_the_fork_of_a_live_run_goes_as_far_as_that_run_can_be_checked(tmp_path, monkeypatch, more):
    monkeypatch.setattr(control, "_LIVE_TIMEOUT_SECONDS", 30 if more else 0)
    with record(simulation("market", agents=4, steps=200), tmp_path / "a") as sim:
        advance(sim, 140)
        with vmt_playback.open_run(tmp_path / "a") as run:
            written = run.last_step
        going_on = threading.Timer(0.2, lambda: advance(sim, more).recording_close())
        if more:
            going_on.start()
        path = fork(tmp_path / "a", tmp_path / "b", at=2, set={"tax": 1}).path
        if more:
            going_on.join()
    with vmt_playback.open_run(path) as run:
        assert run.last_step == 180 if more else written <= run.last_step <= 140


def test_a_fork_whose_simulation_stops_being_readable_is_an_error(tmp_path):
    class FailsAfterTheChange(TownAdapter):
        def agents(self):
            if self.host.wage and sum(self.host.coins) > 100:
                raise ValueError("unreadable")
            return super().agents()

    parent = record_with(lambda town: None, tmp_path / "a")
    with pytest.raises(RecordingError, match="recording stops short of step 20"):
        fork(parent, tmp_path / "b", factory=Town, **TOWN | {"adapter": FailsAfterTheChange})
    assert not list(tmp_path.glob("b*"))

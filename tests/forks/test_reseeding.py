"""Repeats that share their luck are refused, and those that have none say so."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import mesa
import numpy as np
import pytest

from tests.forks.towns import Town, TownAdapter, pay_a_wage, record_town, reseed
from tests.runs import advance, simulation
from vmt_playback import RecordingError, fork, record
from vmt_view.summary import summarise_fork_files

WEATHER = random.Random()


class Gamblers(mesa.Model):
    """Wealth follows one of several streams, and luck always follows `rng`."""

    bonus = 0

    def __init__(self, source):
        super().__init__(rng=7)
        for stream in (random, np.random, WEATHER):
            stream.seed(7)
        self.source = source
        for number in range(6):
            agent = mesa.Agent(self)
            agent.wealth, agent.luck, agent.own = 5, 0.0, random.Random(number)

    def step(self):
        for agent in self.agents:
            streams = {"model": self.random, "agent": agent.own, "module": WEATHER}
            streams |= {"global": random, "numpy": np.random}
            agent.wealth += self.bonus + streams[self.source].random()
            agent.luck = self.rng.random()


def reseed_mesa(model, seed):
    model.random.seed(seed)
    model.reset_rng(seed)


@pytest.fixture
def repeated(tmp_path):
    def repeated(parent, **how):
        with ThreadPoolExecutor(1) as executor:
            return fork(parent, tmp_path / "b", **{"at": 3, "repeats": 2} | how, executor=executor)

    return repeated


@pytest.fixture
def gamble(tmp_path, repeated):
    def gamble(source, **how):
        with record(Gamblers(source), tmp_path / "a") as model:
            advance(model, 6)
        defaults = {"change": lambda model: model.random.random(), "reseed": reseed_mesa}
        return repeated(tmp_path / "a", factory=lambda: Gamblers(source), **defaults | how)

    return gamble


@pytest.mark.parametrize(
    ("source", "how", "stream"),
    [
        ("model", {"reseed": lambda model, seed: model.reset_rng(seed)}, r"simulation\.random"),
        ("model", {"reseed": lambda model, seed: model.random.seed(seed)}, r"simulation\.rng"),
        ("model", {"reseed": lambda model, seed: reseed_mesa(model, 1)}, r"simulation\.r"),
        ("model", {"change": lambda model: model.random.seed(1)}, r"simulation\.random"),
        ("agent", {}, r"simulation\..*\.own"),
        ("module", {}, "WEATHER"),
        ("global", {}, "the module random"),
        ("numpy", {}, r"numpy\.random"),
    ],
)
def test_a_stream_that_is_the_same_in_every_repeat_is_named(gamble, tmp_path, source, how, stream):
    with pytest.raises(RecordingError, match=f"all draw the same numbers from {stream}"):
        gamble(source, **how)
    assert not (tmp_path / "b.repeats.json").exists()


def test_a_mesa_model_with_both_streams_reseeded_is_judged(gamble):
    def windfall(model):
        model.bonus = 1

    assert gamble("model", change=windfall, repeats=10).beyond_chance == ("mean wealth",)


def test_a_change_that_outlasts_its_simulation_is_refused(gamble, monkeypatch):
    monkeypatch.setattr(Gamblers, "bonus", 0)
    with pytest.raises(RecordingError, match="does not start where the fork does: at step 3, mean"):
        gamble("model", change=lambda _: setattr(Gamblers, "bonus", 1))


class Congruential:
    """A generator of the user's own making, which nothing can recognise."""

    state = 1

    def randrange(self, stop):
        self.state = self.state * 48271 % 2147483647
        return self.state % stop


def test_identical_repeats_from_an_unknown_generator_prove_nothing(repeated, tmp_path):
    def factory():
        town = Town()
        town.random = Congruential()
        return town

    with record(factory(), tmp_path / "a", adapter=TownAdapter) as town:
        for _ in range(9):
            town.tick()
    how = {"factory": factory, "adapter": TownAdapter, "reseed": lambda *_: None, "repeats": 10}
    result = repeated(tmp_path / "a", change=lambda town: town.random.randrange(2), **how)
    assert result.beyond_chance == ()
    assert "either chance plays no part, or reseed= does not restart" in result.summary


def test_a_deterministic_economy_needs_no_test(repeated, tmp_path):
    with record(simulation("edgeworth"), tmp_path / "a") as sim:
        advance(sim, 12)
    result = repeated(tmp_path / "a", at=1, set={"trade": False})
    assert "The 2 repeats drew no random numbers, so the change alone moved" in result.summary
    assert {"mean utility", "trades"} <= set(result.beyond_chance)


def test_a_stored_file_whose_repeats_are_one_run_is_not_believed(repeated, tmp_path):
    how = {"factory": Town, "adapter": TownAdapter, "reseed": reseed, "repeats": 10}
    result = repeated(town := record_town(tmp_path / "a", 8), change=pay_a_wage, **how)
    assert "beyond chance" in result.summary
    stored = json.loads((path := tmp_path / "b.repeats.json").read_text())
    del stored["randomness"]
    for measures in (stored["series"], stored["ends"]):
        measures |= {name: [[rows[0]] * 10 for rows in both] for name, both in measures.items()}
    path.write_text(json.dumps(stored))
    assert "All 10 repeats gave the same result: either" in summarise_fork_files(town, result.path)

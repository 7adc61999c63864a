"""All that a Mesa agent is, and the model's own series and parameters, reach every tool."""

import csv
import enum
import itertools
import math
import time
from collections import defaultdict
from dataclasses import replace
from functools import cached_property

import mesa
import numpy as np
import pytest
from mesa import examples
from mesa.examples.advanced.pd_grid.agents import PDAgent

from tests.hosts.mesa_models import SMALL, build, tick
from tests.runs import advance, debug_of, playback_of
from vmt_recorder import (
    MesaAdapter,
    PlaybackFrame,
    PlaybackRecorder,
    RecordingComparator,
    RecordingError,
    SimulationReplay,
    record,
    testing,
)
from vmt_recorder.analysis.freeze import find_freezes
from vmt_recorder.integrity.verifying import verify
from vmt_recorder.run.reader import open_reader

pytestmark = [
    pytest.mark.usefixtures("in_empty_folder"),
    pytest.mark.filterwarnings(
        "ignore::FutureWarning", "ignore::DeprecationWarning", "ignore::RuntimeWarning"
    ),
]
Health = enum.Enum("Health", "WELL ILL")
Rank = enum.IntEnum("Rank", "LOW HIGH")
# Versions of Mesa spell it differently.
COOPERATING = "is_cooperating" if hasattr(PDAgent, "is_cooperating") else "is_cooroperating"


class Town(mesa.Model):
    """In each step one more person falls ill, and the first pays the second a coin."""

    def __init__(self, kind=mesa.Agent, mint_at=None):
        super().__init__()
        self.size, self._mint_at, self.people = 4, mint_at, [kind(self) for _ in range(4)]
        for person in self.people:
            person.health, person.coins = Health.WELL, 10

    def step(self):
        self.people[self.steps % 4].health = Health.ILL
        self.people[0].coins -= self.steps != self._mint_at
        self.people[1].coins += 1


def recorded(model, steps=1, stem="run", **options):
    with record(model, stem, adapter=MesaAdapter(model, **options)):
        tick(model, steps)
    return open_reader(stem)


def test_enums_text_vectors_and_small_dicts_are_recorded_and_the_rest_is_named():
    town = Town()
    vars(town.people[0]).update(
        rank=Rank.HIGH,
        mood="sour",
        velocity=np.array([0.0, -2.0]),
        stock={"fish": 3, "grade": "A"},
        friends=[town.people[1]],
        history=tuple(range(9)),
        _secret=1,
    )
    town.people[1].mood = 0.5
    with recorded(town) as run:
        first, second, *_ = run.playback.get_frame(1).agents
        assert run.omissions[-1].endswith("left out: history.")
        assert first.links == {"friends": (2,)}
        assert run.metadata["parameters"] == {"size": 4}
    assert first.states == {"health": "WELL", "mood": "sour", "rank": "HIGH", "stock.grade": "A"}
    vector = {"velocity[0]": 0, "velocity[1]": -2}
    assert first.attributes == {"coins": 9, "rank": 2, "stock.fish": 3, **vector}
    assert (first.heading, second.heading) == (-90, None)
    assert (second.attributes["mood"], second.states) == (0.5, {"health": "ILL"})


class Dice:
    @property
    def roll(self):
        return next(THROWS)


THROWS = itertools.count()


class Tricky(mesa.Agent):
    def __init__(self, model):
        super().__init__(model)
        self.dice, self._reads, self._log, self._counts = Dice(), 0, [], defaultdict(int)

    def _double(self, n):
        return 2 * n

    is_ill = property(lambda self: self.health is Health.ILL)
    root = property(lambda self: math.sqrt(self._double(max(self.coins, 0) - 2)))
    per_step = property(lambda self: 6 / self.model.steps)
    noisy = property(lambda self: self.random.random())
    numpy_noise = property(lambda self: np.random.random())
    through_another = property(lambda self: self.noisy + 1)
    through_an_object = property(lambda self: self.dice.roll)
    logged = property(lambda self: self._log.append(1))
    slow = property(lambda self: time.sleep(60))
    over_everyone = property(lambda self: sum(agent.coins for agent in self.model.agents))
    through_a_cache = property(lambda self: self.cached)
    cached = cached_property(lambda self: self.coins)

    @property
    def counted(self):
        self._reads += 1
        return self._reads


def test_only_properties_that_cannot_change_or_slow_the_model_are_read():
    town = Town(Tricky)
    before = town.random.getstate(), np.random.get_state()[1].tolist(), next(THROWS)
    with recorded(town) as run:
        read = [run.playback.get_frame(step).agents[1].attributes for step in (0, 1)]
        said = " ".join(run.omissions)
    assert before == (town.random.getstate(), np.random.get_state()[1].tolist(), next(THROWS) - 1)
    assert {(a._reads, len(a._log), "cached" in vars(a)) for a in town.agents} == {(0, 0, False)}
    assert read[0] == {"coins": 10, "is_ill": 0, "root": 4}
    assert read[1] == {"coins": 11, "is_ill": 1, "root": math.sqrt(18), "per_step": 6}
    assert "At step 0: The attribute 'per_step' is left out for some agents. ZeroDiv" in said
    assert "left out: counted, logged, noisy, numpy_noise, over_everyone, roll, slow, thr" in said


def test_the_user_can_choose_what_is_read():
    with recorded(Town(Tricky), include=["over_everyone", "_reads"], exclude="root") as run:
        read = run.playback.get_frame(1).agents[0].attributes
        assert "over_everyone" not in " ".join(run.omissions)
    assert (read["over_everyone"], read["_reads"], "root" in read) == (40, 0, False)
    with pytest.raises(RecordingError, match="'welth' is named"):
        MesaAdapter(Town(), include=["welth"])


@pytest.mark.parametrize("name", SMALL)
def test_an_example_is_unchanged_and_has_its_own_series_in_both_files(name):
    plain, model = (build(getattr(examples, name), **SMALL[name]) for _ in range(2))
    tick(plain, 8)
    with recorded(model, 8) as run:
        series = {n: [v for _, v in run.debug.metric_series(n)] for n in run.debug.metric_names()}
        assert RecordingComparator.compare(run.playback, run.debug).differences == ()
    assert (model.random.getstate(), model.rng.random()) == (
        plain.random.getstate(),
        plain.rng.random(),
    )
    collected = plain.datacollector.model_vars if hasattr(plain, "datacollector") else {}
    np.testing.assert_equal({name: series[name] for name in collected}, collected)
    assert verify("run").problems == []


def cure(model):
    sick = next(agent for agent in model.agents if agent.state.name != "RESISTANT")
    sick.state = type(sick.state).RESISTANT


def miscount(model):
    model.datacollector.model_vars["Gini"][-1] += 1e-6


def defect(model):
    agent = next(iter(model.agents))
    agent.move = "D" if agent.move == "C" else "C"


@pytest.mark.parametrize(
    ("name", "bug", "field"),
    [
        ("VirusOnNetwork", cure, "states.state"),
        ("BoltzmannWealth", miscount, "series.Gini"),
        ("PdGrid", defect, f"attributes.{COOPERATING}"),
    ],
)
def test_diff_and_replay_find_a_planted_bug_at_its_step(name, bug, field):
    kind = getattr(examples, name)

    class Buggy(kind):
        def step(self):
            super().step()
            if self.steps == 4:
                bug(self)

    Buggy.__module__ = kind.__module__
    recorded(build(kind, **SMALL[name]), 7, "good").close()
    recorded(build(Buggy, **SMALL[name]), 7, "bad").close()
    found = RecordingComparator.compare("good", "bad").first_difference
    assert (found.step, found.field) == (4, field)
    replay = SimulationReplay.from_recording("good", factory=lambda: build(Buggy, **SMALL[name]))
    replay.step_to(3)
    with pytest.raises(RecordingError, match=f"(?s)at step 4.*{field}"):
        replay.step_to(7)


def test_sql_and_export_give_each_attribute_and_state_at_every_step(vmt):
    class Turnover(Town):
        def step(self):
            super().step()
            if self.steps == 1:
                del self.people[2].coins
                self.people[3].remove()
            elif self.steps == 2:
                mesa.Agent(self).unique_id = 4

    with recorded(Turnover(), 2) as run:
        expected = {
            (frame.step, agent.id, name, agent.attributes.get(name), agent.states.get(name))
            for frame in run.playback
            for agent in frame.agents
            for name in (*agent.attributes, *agent.states)
        }
        assert set(run.debug.query("SELECT * FROM attributes").rows) == expected
    assert {(2, 1, "coins", 8, None), (2, 3, "health", None, "ILL")} <= expected
    assert not any(row[:2] == (2, 4) or row[:3] == (1, 3, "coins") for row in expected)
    playback_of("run").unlink()
    assert vmt("export", "run", "-o", "out")[0] == 0
    with open("out/attributes.csv", newline="", encoding="utf-8") as file:  # noqa: PTH123
        written = {tuple(row) for row in list(csv.reader(file))[1:]}
    assert written == {tuple("" if v is None else str(v) for v in row) for row in expected}


@pytest.mark.parametrize("without", [playback_of, debug_of])
def test_counts_that_the_model_does_not_give_are_unknown_and_a_change_is_activity(vmt, without):
    recorded(Town(), 2).close()
    without("run").unlink()
    with open_reader("run") as run:
        assert [(s.trade_count, s.collections, s.active) for s in run.step_summaries(1, 2)] == [
            (None, None, 2),
            (None, None, 3),
        ]
    assert "not reported" in vmt("info", "run")[1]
    with pytest.raises(RecordingError, match="does not know its trades"):
        testing.assert_trades_help_both("run")


@pytest.mark.parametrize("options", [{}, {"goods": ["coins"]}])
@pytest.mark.parametrize("without", [playback_of, debug_of])
def test_assert_unchanged_names_the_first_step_at_which_a_total_changes(options, without):
    for stem, mint_at in (("sound", None), ("minted", 3)):
        recorded(Town(mint_at=mint_at), 5, stem, **options).close()
        without(stem).unlink()
    testing.assert_unchanged("sound", "coins")
    with pytest.raises(AssertionError, match=r"coins changes in .*\nStep 3: it went from 40 to 41"):
        testing.assert_unchanged("minted", "coins")
    with pytest.raises(RecordingError, match=r"no attribute or good 'coin'\. It has coins"):
        testing.assert_unchanged("sound", "coin")


def test_a_series_has_no_value_at_a_step_in_which_it_was_not_collected():
    class Sparing(Town):
        def step(self):
            if self.steps % 2:
                self.counts.collect(self)

    town = Sparing()
    town.counts = mesa.DataCollector({"Step": "steps", "People": lambda model: ["a list"]})
    with record(town, "run"):
        advance(town, 4)
    with open_reader("run") as run:
        assert (run.debug.metric_names(), run.debug.metric_series("Step")) == (
            ["Step"],
            [(1, 1), (3, 3)],
        )
        assert "Series that are not numbers are left out: People." in run.omissions


def test_freeze_does_not_say_that_nothing_changes_while_a_series_does():
    class Counting(Town):
        def step(self):
            self.datacollector.collect(self)

    town = Counting()
    town.datacollector = mesa.DataCollector({"Clock": "steps", "Size": "size"})
    recorded(town, 25).close()
    (finding,) = find_freezes("run")
    assert finding.summary == "the agents and their world do not change"
    assert finding.evidence[-1].endswith("values show: Clock.")


def test_a_recording_that_holds_less_as_the_first_releases_do_still_replays_and_matches():
    def factory():
        return build(examples.VirusOnNetwork, num_nodes=9)

    with recorded(factory(), 5, "new") as new, PlaybackRecorder("old.vmtplay") as old:
        old.record_metadata({"grid_width": 3, "grid_height": 3})
        for frame in new.playback:
            agents = [
                replace(a, x=n % 3, y=n // 3, states={}, attributes={"recovery_chance": 0.3})
                for n, a in enumerate(frame.agents)
            ]
            old.record_frame(frame.step, PlaybackFrame(frame.step, agents, []))
    assert SimulationReplay.from_recording("old", factory=factory).step_to(5).steps == 5
    comparison = RecordingComparator.compare("old", "new")
    assert comparison.identical
    assert any("old.vmtplay holds no states" in sentence for sentence in comparison.unchecked)


def test_after_a_lost_step_agents_that_keep_their_attributes_are_not_active(tmp_path):
    def utility(agent):
        if failures:
            raise failures.pop()
        return 1

    class Quiet(mesa.Model):
        taken = 0

        def step(self):
            self.taken += 1
            failures.extend([LookupError()] * (self.taken == 2))

    model, failures = Quiet(), []
    mesa.Agent(model).wealth = 3
    with record(model, tmp_path / "run", adapter=MesaAdapter(model, utility=utility)):
        tick(model, 3)
    with open_reader(tmp_path / "run") as run:
        assert [(s.step, s.active) for s in run.debug.step_summaries()] == [(0, 0), (1, 0), (3, 0)]

"""Agents that share an id each keep a life of their own."""

import copy
from collections import defaultdict

import mesa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.hosts.walkers import omissions
from vmt_recorder import HostAdapter, PlaybackAgentState, TradeRecord, record
from vmt_recorder.hosts.reader_factory import create_reader
from vmt_recorder.model.values import unpack_ids
from vmt_recorder.run.reader import open_reader

pytestmark = pytest.mark.usefixtures("in_empty_folder")


class Field:
    """Plays back lists of (id, kind, name). The name is who the agent really is."""

    def __init__(self, *frames):
        self.frames, self.now = frames, 0

    def step(self):
        self.now += 1


class FieldAdapter(HostAdapter):
    def agents(self):
        living = self.host.frames[self.host.now]
        return [PlaybackAgentState(n, 0, 0, kind=k, states={"name": name}) for n, k, name in living]


def lives(*frames, adapter=FieldAdapter):
    """The names that each recorded id has, step by step."""
    with record(Field(*frames), "run", adapter=adapter) as field:
        for _ in frames[1:]:
            field.step()
    names = defaultdict(str)
    with open_reader("run") as run:
        for frame in run.playback:
            for agent in frame.agents:
                names[agent.id] += agent.states["name"]
    return dict(names)


SHEEP, WOLF = (1, "sheep", "s"), (1, "wolf", "w")


def test_a_wolf_keeps_its_life_when_the_sheep_of_its_id_dies():
    assert lives([SHEEP, WOLF], [WOLF, SHEEP], [WOLF]) == {1: "ss", 1_000_001: "www"}
    with open_reader("run") as run:
        events = run.debug.query("SELECT step, agent_id, kind FROM events").rows
    assert events == [(2, 1, "death")]


def test_a_newborn_that_is_listed_first_does_not_take_the_life_of_its_elder():
    assert lives([SHEEP], [WOLF, SHEEP]) == {1: "ss", 1_000_001: "w"}


def test_a_wolf_does_not_take_the_id_of_a_sheep_that_died_long_ago():
    assert lives([SHEEP], [], [], [WOLF], [WOLF]) == {1: "s", 1_000_001: "ww"}


def test_an_agent_that_leaves_and_returns_is_the_same_agent():
    assert (lives([SHEEP], [], [SHEEP]), omissions("run")) == ({1: "ss"}, ())


def test_an_agent_can_still_change_its_kind():
    lamb = 1, "lamb", "s"
    assert lives([lamb, WOLF], [SHEEP, WOLF]) == {1: "ss", 1_000_001: "ww"}


def test_twins_that_cannot_be_told_apart_are_not_guessed_at():
    twin = 1, "sheep", "t"
    assert sorted(lives([SHEEP, twin], [SHEEP, twin], [twin]).values()) == ["ss", "t", "tt"]
    assert any("Nothing says which is which" in said for said in omissions("run"))


def test_reasons_and_trades_follow_a_renumbered_agent():
    class Talkative(FieldAdapter):
        def reasons(self):
            return {1: "hungry"}

        def trades(self):
            return [TradeRecord(0, 1, 2, "wool", "meat")] if self.host.now == 2 else []

    dog = 2, "dog", "d"
    lives([SHEEP, WOLF, dog], [SHEEP, WOLF, dog], [WOLF, dog], adapter=Talkative)
    with open_reader("run") as run:
        reasons = run.debug.query("SELECT step, agent_id FROM decisions WHERE reason = 'hungry'")
        assert reasons.rows == [(2, 1_000_001)]
        assert [(t.agent1_id, t.agent2_id) for t in run.debug.trades()] == [(1_000_001, 2)]


ANIMALS = [(n, kind, f"{kind} {n}") for n in (1, 2, 1_000_001) for kind in ("sheep", "wolf", "fox")]


@given(st.lists(st.lists(st.sampled_from(ANIMALS), unique=True), max_size=6))
def test_no_recorded_id_ever_stands_for_two_animals(later_frames):
    field = Field(ANIMALS, *later_frames)
    reader, owners, previous = create_reader(field, FieldAdapter), {}, {}
    for step in range(len(field.frames)):
        agents = reader.read(step).agents
        ids = dict(zip(agents.get("states.name", []), unpack_ids(agents["id"]), strict=True))
        assert all(owners.setdefault(recorded, name) == name for name, recorded in ids.items())
        assert all(previous[name] == ids[name] for name in previous.keys() & ids.keys())
        previous = ids
        field.step()


def test_a_newborn_of_a_copied_mesa_model_does_not_take_the_id_of_the_long_dead():
    original = mesa.Model(rng=1)
    mesa.Agent(original).age = 50
    model = copy.deepcopy(original)
    with record(model, "run"):
        next(iter(model.agents)).remove()
        model.step()
        newborn = mesa.Agent(model)
        newborn.unique_id, newborn.age = 1, 0
        model.step()
    with open_reader("run") as run:
        assert [[a.id for a in frame.agents] for frame in run.playback] == [[1], [], [1_000_001]]

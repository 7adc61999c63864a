"""Diff, replay and forks of plain objects, and of recordings that an earlier release made."""

from dataclasses import dataclass, replace
from functools import partial

import mesa
import pytest

from tests.linked_town import IDS, Town, TownAdapter, hire, record_town
from tests.runs import advance
from vmt_playback import MesaAdapter, ObjectAdapter, fork, open_run, record
from vmt_recorder import RecordingComparator, RecordingError, SimulationReplay

compare = RecordingComparator.compare


class ReleasedAdapter(TownAdapter):
    """Reads a town as format 1.1 did: in invented rows, with no labels, links or model values."""

    def metadata(self):
        return {"minor_version": 1, "laid_out": True, "y_up": True}

    def model_values(self):
        return {}

    def agents(self):
        agents = sorted(super().agents(), key=lambda agent: agent.id, reverse=True)
        return [replace(a, id=IDS[a.id], x=n, y=0, links={}) for n, a in enumerate(agents)]


class RicherAdapter(TownAdapter):
    def agents(self):
        return [
            replace(each, attributes=each.attributes | {"account.balance": self.host.steps})
            for each in super().agents()
        ]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    stem = tmp_path_factory.mktemp("released") / "released"
    with record(Town(), stem, adapter=ReleasedAdapter) as town:
        advance(town, 12)
    return stem


def rob_bo(town):
    town.money["bo"] = 0


def test_a_released_recording_differs_only_where_the_model_does(released, tmp_path):
    for name, events in (("same", {}), ("robbed", {9: rob_bo})):
        with record(Town(events), tmp_path / name, adapter=RicherAdapter) as town:
            advance(town, 12)
    for pair in ((released, tmp_path / "same"), (tmp_path / "same", released)):
        assert compare(*pair).report() == (
            "Recordings are identical, apart from what was not compared: account.balance, "
            "employer, labels, regime, sellers and treasury"
        )
    (found,) = compare(released, tmp_path / "robbed").differences
    assert (found.step, found.field, found.a, found.b) == (9, "attributes.money", 91, 0)


def test_a_released_recording_is_replayed_and_forked(released, tmp_path, capsys):
    replay = partial(SimulationReplay.from_recording, released, adapter=RicherAdapter)
    with pytest.raises(RecordingError, match=r"step 9:\n.*attributes\.money: 91 in the recording"):
        replay(factory=partial(Town, {9: rob_bo})).step_to(12)
    options = {"factory": Town, "adapter": RicherAdapter, "change": lambda town: None}
    assert fork(released, tmp_path / "fork", at=6, **options).summary.endswith("no agent differs.")
    assert capsys.readouterr().err.count("not compared: account.balance, employer, labels") == 1


def test_agents_in_invented_rows_are_never_said_to_move(released):
    with open_run(released) as run:
        assert run.explain(3, agent=IDS["mill"]).what == "Nothing recorded about it changed."
        assert run.explain(3, agent=IDS["temp"]).what == "Was born."


def test_a_replay_does_not_pass_over_a_link_that_both_hold(tmp_path):
    stem = record_town(tmp_path / "run", Town({2: hire("cy", "007")}))
    with pytest.raises(RecordingError, match=r"cy \(agent 4\), links\.employer: 007 in the rec"):
        SimulationReplay.from_recording(stem, factory=Town, adapter=TownAdapter).step_to(2)


@dataclass(eq=False)
class Saver:
    money: float
    lender: "Saver | None" = None
    _debt: float = 0


class Club:
    """Steps by `meet`, keeps its members in a private list, and has a value that never repeats."""

    _meetings_ever = 0

    def __init__(self, loan=1, *, hidden=False):
        self._members, self._loan = [Saver(10 * n) for n in range(3)], loan
        self.members = [Saver(0)] if hidden else self._members

    def step(self):
        raise AssertionError("This is not the method that was recorded.")

    def meet(self):
        Club._meetings_ever += 1
        self.ticket = Club._meetings_ever
        poorest, richest = (pick(self._members, key=lambda m: m.money) for pick in (min, max))
        poorest.money, richest.money = poorest.money + 7, richest.money - 7
        poorest.lender = richest
        poorest._debt += self._loan


def record_club(stem, club, **options):
    with record(club, stem, step_method="meet", include=["_debt"], exclude=["ticket"], **options):
        for _ in range(6):
            club.meet()
    return stem


def test_plain_objects_are_read_again_as_they_were_recorded(tmp_path):
    stem = record_club(tmp_path / "run", club := Club())
    again = SimulationReplay.from_recording(stem, factory=Club).step_to(6)
    assert [each.money for each in again.members] == [each.money for each in club.members]
    with pytest.raises(RecordingError, match=r"attributes\._debt: 1 in the recording, 2 in"):
        SimulationReplay.from_recording(stem, factory=partial(Club, loan=2)).step_to(6)

    def windfall(club):
        club.members[0].money += 100

    forked = fork(stem, tmp_path / "fork", at=3, factory=Club, change=windfall)
    first = compare(stem, forked.path).first_difference
    assert (first.step, first.agent_id) == (4, 0)


def test_a_run_recorded_with_agents_needs_them_again_and_says_so(tmp_path):
    factory = partial(Club, hidden=True)
    stem = record_club(tmp_path / "run", factory(), agents=lambda club: club._members)
    with pytest.raises(RecordingError, match=r"ObjectAdapter\(model, agents=…\)"):
        SimulationReplay.from_recording(stem, factory=factory).step_to(1)
    adapter = partial(ObjectAdapter, step_method="meet", agents=lambda club: club._members)
    replay = SimulationReplay.from_recording(stem, factory=factory, adapter=adapter)
    assert sum(each._debt for each in replay.step_to(6)._members) == 6
    assert "_debt and ticket" in replay.unchecked[0]


class CollectsFirst(mesa.Model):
    def __init__(self, gain=1):
        super().__init__(rng=1)
        self._gain, mesa.Agent(self).cash = gain, 0
        self.collector = mesa.DataCollector(agent_reporters={"twice": lambda a: 2 * a.cash})

    def step(self):
        self.collector.collect(self)
        self.agents[0].cash += self._gain


def test_agent_reporters_that_are_collected_first_are_replayed_as_recorded(tmp_path):
    with record(CollectsFirst(), tmp_path / "run") as model:
        advance(model, 4)
    replay = partial(SimulationReplay.from_recording, tmp_path / "run")
    assert type(replay(factory=CollectsFirst).step_to(4).collector) is mesa.DataCollector
    with pytest.raises(RecordingError, match=r"attributes\.twice: 2 in the recording, 4 in"):
        replay(factory=partial(CollectsFirst, 2)).step_to(4)


class Duel(mesa.Model):
    """In step 2, the first agent removes the last. With `lingers`, that one still acts."""

    def __init__(self, *, lingers=False, cheats=False):
        super().__init__(rng=1)
        self._lingers, self._cheats = lingers, cheats
        for _ in range(3):
            mesa.Agent(self).cash = 0

    def step(self):
        first, *_, last = self.agents
        first.cash += self._cheats + (self._lingers and self.steps == 2)
        if self.steps == 2:
            last.remove()


class ReleasedMesaAdapter(MesaAdapter):
    def metadata(self):
        return super().metadata() | {"minor_version": 1}


@pytest.mark.parametrize(
    ("adapter", "recorded", "is_named"),
    [
        (ReleasedMesaAdapter, {"lingers": True}, True),
        (ReleasedMesaAdapter, {"cheats": True}, False),
        (MesaAdapter, {"lingers": True}, False),
    ],
)
def test_a_drift_of_an_older_mesa_run_names_removed_agents(tmp_path, adapter, recorded, is_named):
    with record(Duel(**recorded), tmp_path / "run", adapter=adapter) as model:
        advance(model, 3)
    with pytest.raises(RecordingError, match=r"attributes\.cash") as drift:
        SimulationReplay.from_recording(tmp_path / "run", factory=Duel).step_to(3)
    assert ("removed during a step" in str(drift.value)) == is_named

"""A Mesa series stands beside the frame that it describes, wherever the model collects."""

import mesa
import pytest

from tests.runs import advance
from vmt_playback import fork
from vmt_recorder import MesaAdapter, RecordingComparator, RecordingError, SimulationReplay, record
from vmt_recorder.capture import session
from vmt_recorder.hosts.mesa.series import CollectedSeries
from vmt_recorder.run.reader import open_reader

pytestmark = pytest.mark.usefixtures("in_empty_folder")


class Savers(mesa.Model):
    """Two agents that each gain 10 a step, so that the total after step N is 20 N."""

    def __init__(self):
        super().__init__(rng=1)
        self.day = 0
        for _ in range(2):
            mesa.Agent(self).wealth = 0
        self.datacollector = mesa.DataCollector({"total": lambda model: model.total()})

    def total(self):
        return sum(self.agents.get("wealth"))

    def collect(self):
        self.datacollector.collect(self)

    def save(self):
        for agent in self.agents:
            agent.wealth += 10

    def step(self):
        self.save()


class AtTheTop(Savers):
    def step(self):
        """A docstring is no statement."""
        self.datacollector.collect(self)
        self.save()


class AfterACounter(Savers):
    def step(self):
        self.day += 1
        self.collect()
        self.save()


class AtTheBottom(Savers):
    def step(self):
        self.save()
        self.collect()


class InOneStatement(Savers):
    def step(self):
        _ = self.save(), self.collect()


class AtBothEnds(Savers):
    def step(self):
        self.collect()
        self.save()
        self.collect()


class AtTheStartAndTheTop(AtTheTop):
    def __init__(self):
        super().__init__()
        self.collect()


class AtTheTopOfEverySecondStep(Savers):
    def step(self):
        if self.steps % 2:
            self.collect()
        self.save()


class BeforeTheParentsStep(AtTheTop):
    def save(self):
        pass

    def step(self):
        Savers.save(self)
        super().step()


class WithATreasuryAlone(Savers):
    treasury = 0

    def total(self):
        return self.treasury

    def step(self):
        if self.running:
            self.collect()
        self.treasury += 20


def totals(stem="run"):
    with open_reader(stem) as run:
        return dict(run.debug.metric_series("total"))


@pytest.mark.parametrize("options", [{}, {"keep_last": 10}])
@pytest.mark.parametrize(
    ("kind", "steps"),
    [
        (AtTheTop, range(6)),
        (AfterACounter, range(6)),
        (AtTheBottom, range(1, 7)),
        (InOneStatement, range(1, 7)),
        (AtBothEnds, range(7)),
        (AtTheStartAndTheTop, range(6)),
        (AtTheTopOfEverySecondStep, (0, 2, 4)),
        (BeforeTheParentsStep, range(1, 7)),
        (WithATreasuryAlone, range(6)),
    ],
)
def test_each_value_is_at_the_step_after_which_it_was_true(kind, steps, options):
    with record(kind(), "run", **options) as model:
        advance(model, 6)
    assert totals() == {step: 20 * step for step in steps}
    assert model.datacollector.model_vars == advance(kind(), 6).datacollector.model_vars
    assert type(model.datacollector) is mesa.DataCollector


def test_an_adapter_that_is_used_for_a_second_recording_still_finds_early_values():
    model = AtTheTop()
    adapter = MesaAdapter(model)
    for stem in ("first", "second"):
        with record(model, stem, adapter=adapter):
            advance(model, 3)
    assert totals("second") == {3: 60, 4: 80, 5: 100}


def test_values_collected_by_the_users_loop_include_the_last():
    with record(Savers(), "run") as model:
        for _ in range(5):
            model.step()
            model.collect()
    assert totals() == {step: 20 * step for step in range(1, 6)}


def test_a_recording_that_starts_midway_takes_no_older_row_for_its_first_frame():
    with record(advance(AtTheTop(), 3), "run") as model:
        advance(model, 2)
    assert totals() == {3: 60, 4: 80}


def test_a_run_recorded_in_two_sittings_has_the_same_series():
    model = AtTheTop()
    for mode in ("create", "append"):
        with record(model, "parts", mode=mode):
            advance(model, 3)
    with record(AtTheTop(), "whole") as model:
        advance(model, 6)
    assert RecordingComparator.compare("parts", "whole").identical


def test_a_series_can_be_excluded_by_name():
    with record(model := AtTheTop(), "run", adapter=MesaAdapter(model, exclude=["total"])):
        advance(model, 2)
    assert totals() == {}


@pytest.mark.parametrize("kind", [AtTheTop, AtBothEnds, AtTheTopOfEverySecondStep, AtTheBottom])
def test_a_replay_checks_a_series_wherever_it_is_collected(kind):
    class Miscounting(kind):
        def total(self):
            return super().total() + (super().total() >= 80)

    with record(kind(), "run") as model:
        advance(model, 6)
    replay = SimulationReplay.from_recording("run", factory=kind)
    assert [replay.step_to(step).total() for step in (2, 3, 6)] == [40, 60, 120]
    with pytest.raises(
        RecordingError, match=r"series\.total: 80 in the recording, 81 in the replay"
    ):
        SimulationReplay.from_recording("run", factory=Miscounting).step_to(6)


def give_five(model):
    model.agents[0].wealth += 5


def test_a_fork_shares_its_parents_series_up_to_the_change_and_is_compared_at_the_same_step():
    with record(AtTheTop(), "run") as model:
        advance(model, 6).collect()
    forked = fork("run", "gift", at=3, factory=AtTheTop, change=give_five)
    assert totals("gift") == {0: 0, 1: 20, 2: 40, 3: 60, 4: 85, 5: 105}
    assert "total is 105 in place of 100, as last measured at step 5" in forked.summary

    def factory():
        model = AtTheTop()
        return model, lambda: (model.steps == 3 and give_five(model), model.step())

    assert SimulationReplay.from_recording("gift", factory=factory).step_to(6).total() == 125


def test_a_fork_of_an_older_run_times_its_series_as_that_run_does(monkeypatch):
    with monkeypatch.context() as as_in_1_1:
        as_in_1_1.setattr(session, "MINOR_VERSION", 1)
        as_in_1_1.setattr(CollectedSeries, "watch_collectors", lambda *_: lambda: None)
        with record(AtTheTop(), "run") as model:
            advance(model, 4)
    forked = fork("run", "same", at=2, factory=AtTheTop, change=lambda model: None)
    assert totals("same") == totals("run") == {1: 0, 2: 20, 3: 40, 4: 60}
    assert forked.summary.endswith("no agent differs.")
    with record(AtTheTop(), "new") as model:
        advance(model, 4)
    assert all(RecordingComparator.compare(old, "new").identical for old in ("run", "same"))

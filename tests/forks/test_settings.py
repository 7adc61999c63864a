"""Forking a model of the user's own by setting its values, from its script or a factory."""

import json
import shutil
from dataclasses import dataclass

import pytest

import vmt_playback
from tests.why.scripts import TOWN, record_script
from vmt_playback import RecordingError, fork, open_run
from vmt_recorder import SimulationReplay
from vmt_recorder.forks import list_model_settings
from vmt_recorder.replay import model_code
from vmt_recorder.run import open_reader


@pytest.fixture
def town(recorded_town, tmp_path, in_empty_folder):
    shutil.copytree(recorded_town, tmp_path, dirs_exist_ok=True)


def table(stem):
    with open_run(stem) as run:
        return run.agents().set_index(["step", "id"]).sort_index()


def test_a_fork_is_the_script_with_the_change_written_into_it(town, vmt, tmp_path):
    settings = "--set", "TAX=0.5", "--set", "person.THRIFT=0.9", "--set", "3.is_generous=false"
    assert vmt("fork", "run", "--at", 7, *settings, "--script", "model.py", "-o", "b")[0] == 0
    edit = """if day == 6:
        TAX, town.people[3].is_generous = 0.5, False
        for person in town.people:
            person.thrift = 0.9"""
    (tmp_path / "edited").mkdir()
    by_hand = record_script(tmp_path / "edited", TOWN.replace("# After each step", edit))
    assert table("b").equals(table(by_hand))
    assert table("b").loc[:7].equals(table("run").loc[:7])
    assert not table("b").equals(table("run"))


def test_a_fork_can_be_explained_forked_again_and_repeated_with_no_reseed(town, vmt):
    fork("run", "b", at=4, set={"2.money": 500}, script="model.py")
    said = vmt("why", "b", "--step", 5, "--agent", 2, "--value", "money", "--script", "model.py")[1]
    assert "set by the fork" in said
    result = fork("b", "c", at=10, set={"grant": 3}, script="model.py", repeats=2)
    with open_run("c") as run:
        total = run.agents(20).money.sum() + run.steps(20).treasury.item()
    assert total == pytest.approx(60 + 500 - table("run").money[4, 2] + 10 * 6 * 3)
    assert "2 repeats" in result.summary
    stored = json.loads(result.path.with_name("c.repeats.json").read_text())
    first, second = stored["series"]["treasury"][0]
    assert (stored["randomness"], first[-1] != second[-1]) == ("reseeded", True)


def test_a_value_that_is_read_only_when_the_model_is_built_is_said_to_change_nothing(town):
    summary = fork("run", "b", at=4, set={"size": 60}, script="model.py").summary
    assert "nothing else differs at any step" in summary
    assert "only when it is built" in summary


def test_the_models_constants_and_each_kinds_values_are_on_offer_with_parameters_first(town):
    with open_reader("run") as run:
        offers = list_model_settings(run, 5, model_code(run, "model.py"), agent=3)
    keys, values = [each.key for each in offers], {each.key: each.value for each in offers}
    assert (values["TAX"], values["Person.thrift"]) == (0.25, 0.5)
    assert values["3.money"] == table("run").money[5, 3]
    assert (
        keys.index("3.money")
        < keys.index("grant")
        < keys.index("Person.thrift")
        < keys.index("treasury")
    )


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("grent=1", "Did you mean grant?"),
        ("thrift=1", "Did you mean Person.thrift?"),
        ("99.money=1", "has no agent 99"),
        ("grant=nan", "takes a finite number"),
        ("grant=plenty", "grant takes a number, and not 'plenty'"),
        ("NO_SUCH=1", "NO_SUCH cannot be set"),
    ],
)
def test_a_bad_setting_is_named_and_leaves_no_file(town, vmt, tmp_path, setting, message):
    status, _, error = vmt(
        "fork", "run", "--at", 3, "--set", setting, "--script", "model.py", "-o", "b"
    )
    assert (status, message in error, list(tmp_path.glob("b.*"))) == (2, True, [])


def test_a_fork_that_ends_the_script_sooner_is_kept_and_says_so(tmp_path, in_empty_folder):
    record_script(tmp_path, TOWN.replace("# After each step", "if town.treasury > 99: break"))
    assert (
        "The fork ends there"
        in fork("run", "b", at=4, set={"grant": 1000}, script="model.py").summary
    )
    assert table("b").index.get_level_values("step").max() == 5


def test_a_value_in_an_object_that_agents_share_is_not_set_for_one(tmp_path, in_empty_folder):
    shared = "import types\nrules = types.SimpleNamespace(wage=1)\nfor each in town.people:\n"
    record_script(tmp_path, TOWN.replace("# Before the loop", f"{shared}    each.rules = rules"))
    with pytest.raises(RecordingError, match="other agents share"):
        fork("run", "b", at=4, set={"1.rules.wage": 5}, script="model.py")


def test_a_factory_is_forked_elsewhere_and_its_fork_replays_here(tmp_path, in_empty_folder):
    @dataclass
    class Saver:
        savings: float = 100.0

    class Bank:
        def __init__(self):
            self.rate, self.savers = 0.0, [Saver(), Saver()]

        def step(self):
            (tmp_path / "log.txt").write_text(str(self.rate))
            for saver in self.savers:
                saver.savings *= 1 + self.rate

    with vmt_playback.record(bank := Bank(), "a"):
        for _ in range(4):
            bank.step()
    fork("a", "b", at=2, set={"rate": 0.5}, factory=Bank)
    assert (table("b").savings[4].tolist(), (tmp_path / "log.txt").read_text()) == (
        [225] * 2,
        "0.0",
    )
    assert SimulationReplay.from_recording("b", factory=Bank).step_to(3).savers[0].savings == 150
    with pytest.raises(RecordingError, match="change= needs factory="):
        fork("a", "c", at=2, change=print, script="model.py")

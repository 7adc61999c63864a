"""`vmt record --every FUNCTION`."""

from pathlib import Path

import pytest

from tests.scripts.models import TOWN, metadata, recorded_stems, total_money, with_town
from vmt_playback import open_run
from vmt_recorder import RecordingError

TRADE = """
from dataclasses import dataclass, replace

@dataclass
class Household:
    money: float

def trade(households, depth=1):
    if depth:
        return trade(households, 0)
    for household in households:
        household.money += 1
    return households[0].money * 10, None
"""
LOOP = "people = [Household(0), Household(0)]\nfor day in range(3):\n    trade(people)\n"


@pytest.mark.parametrize("every", ["trade", "model.trade", "trade()"])
def test_each_outermost_call_is_a_frame_of_the_scripts_globals(record_script, every):
    record_script(TRADE + LOOP, every=every)
    assert total_money() == [0, 2, 4, 6]
    assert metadata()["script"]["every"] == every


def test_a_frame_has_the_callers_locals_and_the_result_that_it_assigns(record_script):
    session = """
def session():
    traders, clock, rent = {"a": Household(0), "b": Household(0)}, 0.0, 0.0
    while clock < 1.5:
        clock += 0.5
        rent, _ = trade(list(traders.values()))
"""
    Path("exchange.py").write_text(TRADE + session, encoding="utf-8")
    record_script("import exchange\nexchange.session()", every="exchange.trade")
    assert total_money() == [0, 2, 4, 6]
    with open_run("run") as run:
        assert list(run.steps()["rent"]) == [0, 10, 20, 30]


def test_a_function_that_returns_new_agents_is_recorded_with_them(record_script):
    loop = """
def grow(old):
    return [replace(each, money=each.money + 1) for each in old]
people = [Household(0), Household(0)]
for day in range(3):
    people = grow(people)
"""
    record_script(TRADE + loop, every="grow")
    assert (recorded_stems(), total_money()) == (["run"], [0, 2, 4, 6])


def test_state_in_the_globals_of_the_functions_module_is_found(record_script):
    day = "people = [Household(0), Household(0)]\ndef day():\n    trade(people)\n"
    Path("world.py").write_text(TRADE + day, encoding="utf-8")
    record_script("from world import day\nday(); day()", every="day")
    assert total_money() == [0, 2, 4]


def test_a_new_population_is_another_run(record_script):
    runs = """
for start in (0, 50):
    people = [Household(start), Household(start)]
    for day in range(2):
        trade(people)
"""
    record_script(TRADE + runs, every="trade")
    assert (total_money("run"), total_money("run-2")) == ([0, 2, 4], [100, 102, 104])


def test_a_file_that_the_caller_forgets_is_still_closed(record_script):
    session = """
def session():
    log, people = open("log", "w"), [Household(0)]
    log.write("written")
    trade(people)
import warnings
with warnings.catch_warnings(action="ignore"):
    session()
with open("log") as log:
    assert log.read() == "written"
"""
    record_script(TRADE + session, every="trade")


@pytest.mark.parametrize("every", ["work", "Town.work", "City.work"])
def test_a_method_of_an_object_with_agents_makes_that_object_the_model(record_script, every):
    source = with_town("class City(Town): pass\ncity = City()\ncity.step(); city.step()")
    record_script(source.replace("step", "work"), every=every)
    assert total_money() == [0, 2, 4]
    assert metadata()["scenario_name"] == "City"


@pytest.mark.parametrize(
    ("source", "every", "message"),
    [
        (TRADE + LOOP, "trad", "Did you mean trade?"),
        (TOWN + "Town().step()", "Twon.step", "Did you mean Town.step"),
        (TRADE, "trade", "trade() was never called"),
        (TOWN, "Town.step", "Town.step() was never called"),
        ("def days():\n    yield 1\nlist(days())", "days", "is a generator"),
        ("import functools\n@functools.cache\ndef day(): pass\nday()", "day", "a decorator"),
        (TRADE + LOOP, None, "`--every trade`"),
    ],
)
def test_no_frame_leaves_a_reason_and_no_files(record_script, source, every, message):
    assert message in record_script(source, every=every)
    assert recorded_stems() == []


def test_what_is_not_a_name_is_refused_before_the_script_runs(record_script):
    with pytest.raises(RecordingError, match="--every takes the name of a function"):
        record_script("raise SystemExit", every="trade(people)")

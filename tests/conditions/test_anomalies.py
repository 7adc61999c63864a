"""What `vmt info` points out without being asked."""

import json
import math

import numpy as np
import pytest

from tests.conditions.towns import record_town
from tests.runs import record_scenario
from vmt_playback import record_frames


@pytest.fixture
def anomalies(vmt):
    return lambda stem: json.loads(vmt("info", stem, "--json")[1])["anomalies"]


def test_a_leak_from_a_total_that_includes_a_treasury_is_named_with_the_next_command(vmt, town):
    printed = vmt("info", town)[1]
    assert "sum(money) + treasury held at 260 from step 0, until it changed by −50" in printed
    assert f"vmt why {town} --step 40 --value money" in printed


@pytest.mark.parametrize("number", [float, np.float32])
def test_rounding_error_and_a_deliberate_infinity_are_no_anomalies(anomalies, tmp_path, number):
    assert anomalies(record_town(tmp_path / "sound", number=number)) == []


@pytest.mark.parametrize(("number", "leak"), [(float, 1e-7), (np.float32, 0.01)])
def test_a_small_leak_that_goes_on_is_found_where_it_starts(anomalies, tmp_path, number, leak):
    def fault(day, households):
        households[0].money -= number(leak if day >= 33 else 0)

    found = anomalies(record_town(tmp_path / "drip", fault, number=number))
    assert [(each["step"], each["name"]) for each in found] == [(33, "money")]


def test_a_total_that_never_held_is_no_anomaly(anomalies, tmp_path):
    def interest(day, households):
        households[0].money += day % 5 == 0

    assert anomalies(record_town(tmp_path / "interest", interest)) == []


def test_neither_an_infinity_at_the_start_nor_a_later_one_hides_the_first_nan(anomalies, tmp_path):
    def fault(day, households):
        if day >= 30:
            households[1].money = math.inf
        if day == 45:
            households[4].money = math.nan

    found = anomalies(record_town(tmp_path / "nan", fault))
    assert [(each["step"], each["agent"], each["text"]) for each in found] == [
        (30, 3, "The money of Household 1 (agent 3) became ∞ at step 30."),
        (45, 6, "The money of Household 4 (agent 6) became NaN at step 45."),
    ]


def test_a_nan_of_the_model_is_found_but_not_a_value_that_comes_and_goes(anomalies, tmp_path):
    with record_frames(tmp_path / "rates") as frames:
        for step in range(30):
            frames.add(rate=step if step < 20 else math.nan, bid=step if step % 4 < 3 else None)
    assert [(each["step"], each["name"]) for each in anomalies(tmp_path / "rates")] == [
        (20, "rate")
    ]


@pytest.mark.parametrize(("scenario", "steps"), [("tax", 200), ("second-welfare-theorem", 40)])
def test_a_tax_or_a_gift_that_the_run_declares_is_no_anomaly(anomalies, tmp_path, scenario, steps):
    record_scenario(scenario, tmp_path / "run", steps=steps)
    assert anomalies(tmp_path / "run") == []

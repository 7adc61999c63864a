"""Finding the model's own clock, and the tables and means that use it."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone

import pandas as pd
import pytest

import vmt_playback
from tests.clocks import BURSTS, Clerk, Queue, record_queue, record_values
from vmt_recorder import RecordingComparator
from vmt_recorder.analysis import Repeats, collect_run_facts
from vmt_recorder.capture.observer import observer_output
from vmt_recorder.run import describe_step, open_reader


def clock_of(stem):
    with open_reader(stem) as run:
        return run.clock


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"time": [0, 0, 2.5, 2.5, 7]}, "Time 7.0"),
        ({"currentTime": [0, 0, 3, 3, 12_000]}, "Time 12,000"),
        ({"year": [1990, 1991, 1992, 1993, 1994]}, "Year 1994"),
        ({"day": [0, 0, 1, 2, 3]}, "Day 3"),
        ({"time": [None, 5, 6, 7, 8]}, "Time 8"),
        ({"t": [0, 1, 2, 3, 4], "quarter": [1, 2, 3, 4, 5]}, "Quarter 5"),
        ({"time": [0, 1, 2, 3, 4], "quarter": [1, 2, 3, 4, 5]}, "Time 4"),
        ({"months": [0, 0, 1, 1, 2], "tick": [0, 2, 4, 6, 8]}, "Tick 8"),
        ({"today": [date(2024, 2, 26) + timedelta(n) for n in range(5)]}, "2024-03-01"),
        ({"now": [datetime(2020, 1, 1, 9, m) for m in (0, 0, 1, 7, 30)]}, "2020-01-01 09:30"),
        ({"date": [date.min + timedelta(n) for n in range(5)]}, "0001-01-05"),
        ({"day": [29, 30, 31, 1, 2]}, None),
        ({"time": [0, 4, 3, 5, 6]}, None),
        ({"time": [3, 3, 3, 3, 3]}, None),
        ({"time": [0, 1, 2, 3, float("inf")]}, None),
        ({"t": [0.1, 0.1, 0.2, 0.2, 0.2]}, None),
        ({"T": [0, 7, 12, 15, 17]}, None),
        ({"wait_time": [0, 1, 3, 4, 8], "last_sale": [{"time": n} for n in range(5)]}, None),
    ],
)
def test_a_clock_is_known_by_its_name_and_by_how_it_advances(tmp_path, values, expected):
    clock = clock_of(record_values(tmp_path / "r", **values))
    assert (clock and clock.describe(4)) == expected


@pytest.mark.parametrize("read", [time.time, datetime.now])
def test_a_timestamp_of_the_computer_is_no_clock(tmp_path, read):
    assert clock_of(record_values(tmp_path / "r", time=(read() for _ in range(30)))) is None


def test_dates_that_start_today_are_a_clock(tmp_path):
    dates = [datetime.now() + timedelta(hours=n * n) for n in range(5)]
    assert clock_of(record_values(tmp_path / "r", time=dates)).is_date


def test_a_stopwatch_is_no_clock(tmp_path):
    class Timed:
        def __init__(self):
            self.clerks, self.time = [Clerk()], 0.0

        def step(self):
            start = time.perf_counter()
            time.sleep(0.002)
            self.time += time.perf_counter() - start

    with vmt_playback.record(model := Timed(), tmp_path / "r"):
        for _ in range(30):
            model.step()
    assert clock_of(tmp_path / "r") is None


def test_the_table_of_steps_has_the_time_and_no_second_column_for_the_clock(tmp_path):
    zone = timezone(timedelta(hours=2))
    dates = [datetime(2024, 3, 1, hour, tzinfo=zone) for hour in (0, 5, 6)]
    with vmt_playback.open_run(record_values(tmp_path / "r", now=dates, stock=[1, 2, 3])) as run:
        steps = run.steps(1, 2)
    assert list(steps)[:2] == ["step", "time"]
    assert "now" not in steps
    assert steps["time"].tolist() == [pd.Timestamp(each) for each in dates[1:]]
    assert describe_step(clock_of(tmp_path / "r"), 1) == "Step 1 · 2024-03-01 05:00"


def test_a_run_without_its_vmtrec_has_no_clock(tmp_path):
    record_values(tmp_path / "r", **BURSTS).with_suffix(".vmtrec").unlink()
    with vmt_playback.open_run(tmp_path / "r") as run:
        assert run.steps().time.isna().all()


def test_info_and_diff_give_a_queues_mean_over_time(tmp_path, vmt):
    a, b = record_queue(tmp_path / "a", 400), record_queue(tmp_path / "b", 300, seed=2)
    facts = json.loads(vmt("info", tmp_path / "a", "--json")[1])
    assert facts["means_over_time"]["length"] == pytest.approx(a.mean_length())
    assert f"length: {a.mean_length():.6g} over time" in vmt("info", tmp_path / "a")[1]
    outcomes = RecordingComparator.compare(tmp_path / "a", tmp_path / "b").outcomes
    assert outcomes["mean length over time"] == pytest.approx((a.mean_length(), b.mean_length()))


@pytest.mark.parametrize(
    ("values", "mean"), [(BURSTS, 3.7), ({"day": [1, 2, 3], "queue": [1, 2, 6]}, 3)]
)
def test_a_state_weighs_as_long_as_it_lasts_and_the_last_day_is_a_day(tmp_path, values, mean):
    with open_reader(record_values(tmp_path / "r", **values)) as run:
        assert collect_run_facts(run)["means_over_time"] == {"queue": pytest.approx(mean)}


def test_a_live_runs_clock_grows(tmp_path):
    with vmt_playback.record(queue := Queue(), tmp_path / "r") as observer:
        queue.step()
        observer_output(observer).flush()
        with open_reader(tmp_path / "r") as run:
            times = run.clock.times.tolist()
            for _ in range(3):
                queue.step()
                times.append(queue.now)
            observer_output(observer).flush()
            run.refresh()
            assert run.clock.times.tolist() == times


def test_repeats_compare_means_over_time(tmp_path):
    seeds = []

    def reseed(queue, seed):
        seeds.append(seed)
        queue._random = random.Random(seed)

    def hurry(queue):
        queue.load = 3

    record_queue(tmp_path / "a", 60)
    with ThreadPoolExecutor(1) as executor:
        how = {"factory": Queue, "change": hurry, "reseed": reseed, "executor": executor}
        vmt_playback.fork(tmp_path / "a", tmp_path / "b", at=0, repeats=2, **how)
    by_hand = Queue(seeds[0], load=3)
    for _ in range(60):
        by_hand.step()
    with open_reader(tmp_path / "a") as parent, open_reader(tmp_path / "b") as fork:
        repeats = Repeats.load(parent, fork)
    assert repeats.means["length"][1, 0, 0] == pytest.approx(by_hand.mean_length())
    assert "now" not in repeats.series

"""Charts over time in a run whose model has a clock."""

from datetime import UTC, date, datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest

import vmt_playback
from tests.clocks import BURSTS, record_values
from tests.view.drawn import points_of
from vmt_recorder.run import ModelClock, Series, open_reader
from vmt_view.axes import Axis
from vmt_view.marks import Line
from vmt_view.plots import Plot, series_marks, time_axis


def queue_axes(figure):
    return [axes for axes in figure.axes if axes.get_title("left") == "queue"]


def test_a_figure_holds_each_state_for_as_long_as_it_lasted(tmp_path):
    figure = vmt_playback.figure(record_values(tmp_path / "r", **BURSTS), "series", step=6)
    [axes] = queue_axes(figure)
    line = points_of(axes, "metrics")
    treads = [(a[0], b[0], a[1]) for a, b in pairwise(line) if b[0] > a[0]]
    assert treads == [(0, 10, 2), (10, 20, 3), (20, 100, 4)]
    assert axes.get_title("right") == "mean 3.70 over time"
    assert axes.lines[-1].get_xdata()[0] == 20
    assert figure.axes[-1].get_xlabel() == "Time"
    assert "time" not in [each.get_title("left") for each in figure.axes]


def test_two_runs_side_by_side_share_a_range_of_time_and_are_at_the_same_step(tmp_path):
    slow = record_values(tmp_path / "b", **BURSTS | {"time": [3 * t for t in BURSTS["time"]]})
    fast = record_values(tmp_path / "a", **BURSTS)
    both = queue_axes(vmt_playback.figure(fast, "series", compare=slow, step=6))
    assert [axes.get_xlim() for axes in both] == [(0, 300), (0, 300)]
    assert [axes.lines[-1].get_xdata()[0] for axes in both] == [20, 60]


def test_runs_share_one_axis_of_time_only_if_their_clocks_agree(tmp_path):
    stems = [
        record_values(tmp_path / name, year=years)
        for name, years in (("a", [1990, 1991]), ("b", [1990, 1991, 1992]), ("c", [1990, 1995]))
    ]
    with open_reader(stems[0]) as a, open_reader(stems[1]) as b, open_reader(stems[2]) as c:
        assert time_axis(a, b).ticks(5) == ((1990, "1990"), (1991, "1991"), (1992, "1992"))
        assert (time_axis(a, c).title, time_axis(a, c).limits) == ("Step", (0, 1))


@pytest.mark.parametrize(("measure", "mean"), [("", 1), ("active agents", 5)])
def test_a_long_runs_columns_weight_a_stock_by_time_but_not_a_flow(measure, mean):
    """The series is 0 for nine units of time, then 10 for one, and so on."""
    steps = np.arange(40_000)
    clock = ModelClock("now", "Time", steps, steps // 2 * 10.0 + steps % 2 * 9)
    (series := Series(0)).add(steps, steps % 2 * 10.0)
    plot, x = Plot(series.trace, "#000000", measure=measure), Axis(0, steps[-1], clock=clock)
    [line] = (mark for mark in series_marks(plot, x, "#ffffff", 100) if isinstance(mark, Line))
    assert line.points[:-3, 1] == pytest.approx(mean, abs=0.02)


@pytest.mark.parametrize(
    ("first", "last", "labels"),
    [
        (date(1988, 6, 1), date(2021, 1, 1), ["1990", "2000", "2010", "2020"]),
        (date(2023, 11, 3), date(2024, 2, 9), ["Dec 2023", "Jan 2024", "Feb 2024"]),
        (date(2023, 12, 30), date(2024, 1, 2), ["30 Dec 2023", "31 Dec", "1 Jan 2024", "2 Jan"]),
        (date(2024, 3, 1), timedelta(hours=13), ["1 Mar 00:00", "06:00", "12:00"]),
    ],
)
def test_dates_have_round_ticks(first, last, labels):
    start = datetime(*first.timetuple()[:3], tzinfo=UTC)
    end = start + (last if isinstance(last, timedelta) else last - first)
    times = np.array([start.timestamp(), end.timestamp()])
    axis = Axis(0, 1, clock=ModelClock("date", "Date", np.arange(2), times, is_date=True))
    assert [text for _, text in axis.ticks(4)] == labels

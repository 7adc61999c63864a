"""The pages, for a run whose model has a clock."""

import random

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.clocks import BURSTS, record_values
from tests.explorer.pages import expect_step, places_of, step_ticks
from tests.explorer.runs import serving
from tests.explorer.test_charts import chart_of, drag, place_of
from tests.explorer.test_same_as_python import call
from vmt_explorer.content.series import clock_to_json, series_to_json
from vmt_recorder.run import ModelClock, Series, describe_step
from vmt_view.axes import Axis, tick_fractions


@pytest.mark.system
def test_charts_are_to_the_scale_of_time_and_clicks_find_their_step(visit, tmp_path):
    with serving(record_values(tmp_path / "r", **BURSTS)) as address:
        page = visit(f"{address}#view=charts", expected=["ERR_"])
        chart = chart_of(page, "queue")
        expect(chart).to_contain_text("mean 3.70")
        expect(step_ticks(chart).last).to_have_text("100")
        page.mouse.click(*place_of(chart, 90, last=100))
        expect_step(page, 6)
        expect(chart.locator(".tip")).to_have_text("Step 6 · Time 20: 4")
        expect(page.locator("#counts")).to_contain_text("Time 20")
        assert places_of(page, ".charts .playhead")[:, 0] == pytest.approx(0.2, abs=0.01)
        page = visit(f"{address}#view=diagrams&diagram=series", expected=["ERR_"])
        chart = page.locator(".drawing .titled-chart").first
        page.mouse.click(*place_of(chart, 17, last=100))
        expect_step(page, 5)
        drag(page, place_of(chart, 5, last=100), place_of(chart, 60, last=100))
        expect(step_ticks(chart).last).to_have_text("20")
        assert places_of(page, ".drawing .playhead")[:, 0] == pytest.approx(0.5, abs=0.01)


@pytest.mark.system
def test_the_page_labels_times_and_dates_as_python_does(visit, served):
    rng, clocks = random.Random(1), []
    for unit in (0.02, 1, 60, 3600, 86_400, 40 * 86_400, 3000 * 86_400):
        for start, is_date in ((0, False), (1990, False), *[(1_700_006_400, True)] * 4):
            times = start + np.cumsum([unit * rng.randrange(1, 9) for _ in range(4)], dtype=float)
            clocks.append(ModelClock("time", "Time", np.arange(4), times, is_date))
    page, sent = visit(served), [clock_to_json(clock, range(4)) for clock in clocks]
    axes = call(page, "diagrams/axes", "web.stepAxis({first: 0, last: 3}, each)", sent)
    texts = call(page, "diagrams/clock", "web.describeStepAndTime(each, 2)", sent)
    assert texts == [describe_step(clock, 2) for clock in clocks]
    for clock, axis in zip(clocks, axes, strict=True):
        for count, ticks in zip((2, 3, 5, 7, 11), axis["ticks"], strict=True):
            expected = tick_fractions(Axis(0, 3, clock=clock), count)
            assert [text for _, text in ticks] == [text for _, text in expected]
            assert [at for at, _ in ticks] == pytest.approx([1e4 * at for at, _ in expected], abs=1)


def test_a_thinned_series_keeps_a_state_that_lasted_long():
    steps = np.arange(50_000)
    clock = ModelClock("now", "Time", steps, steps + (steps > 20_005) * 50_000.0)
    (series := Series(0)).add(steps, steps % 10 * 1.0)
    points = series_to_json(series, clock)
    assert dict(zip(points["steps"], points["values"], strict=True))[20_005] == 5
    assert points["mean"] == pytest.approx(4.75, abs=0.001)

"""The Charts tab."""

import math

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.explorer.pages import expect_step
from tests.explorer.runs import STEPS, record_village, serving
from vmt_explorer.content.series import points_of
from vmt_recorder.run.series import Series

pytestmark = pytest.mark.system

CUT_LABELS = """graph => [...graph.querySelectorAll(".xtick text, .ytick text")].filter(label => {
  const [own, room] = [label.getBoundingClientRect(), graph.getBoundingClientRect()];
  return own.left < room.left || own.right > room.right;
}).map(label => label.textContent)"""


def chart_of(page, title):
    chart = page.locator(".chart", has=page.get_by_role("heading", name=title))
    chart.locator(".area[style]").scroll_into_view_if_needed()
    return chart


def place_of(chart, step):
    """Where Plotly draws a step, when it shows the whole run."""
    box = chart.locator(".nsewdrag").bounding_box()
    return box["x"] + box["width"] * step / STEPS, box["y"] + box["height"] / 2


def test_the_pointer_gives_its_step_and_a_click_goes_there_dot_or_no_dot(visit, served):
    page = visit(f"{served}#view=charts")
    price = chart_of(page, "Price of figs")
    page.mouse.move(*place_of(price, 31))
    expect(price.locator(".tip")).to_have_text("Step 30: 0.67")
    page.mouse.click(*place_of(price, 31))
    expect_step(page, 30)
    page.mouse.move(*place_of(price, 70))
    expect(price.locator(".tip")).to_have_text("Step 70")
    page.mouse.click(*place_of(price, 70))
    expect_step(page, 70)


def test_zoomed_charts_say_where_the_playhead_is_and_go_along_with_it(visit, served):
    page = visit(f"{served}#view=charts")
    chart = chart_of(page, "Mean utility")
    page.mouse.move(*place_of(chart, 60))
    page.mouse.down()
    page.mouse.move(*place_of(chart, 90))
    page.mouse.up()
    expect(chart.locator(".beyond")).to_have_text("← step 0")
    page.keyboard.press("End")
    expect(chart.locator(".xtick").last).to_have_text("150")
    expect(chart.locator(".xtick").first).to_have_text("120")
    expect(chart.locator(".cursor")).to_be_visible()
    for _ in range(4):
        page.get_by_label("Tools").get_by_role("button", name="Zoom in").click()
    expect(chart.locator(".xtick")).to_have_text(["148", "149", "150"])


def test_metrics_keep_their_gaps_and_labels_and_those_left_out_are_named(visit, tmp_path):
    metrics = {
        "a gapped": lambda host: math.nan if 50 < host.now < 100 else host.now,
        "b long": lambda host: -123_456_789 - host.now / 100,
        **{f"m{n:02}": lambda _: 1 for n in range(24)},
    }
    with serving(record_village(tmp_path / "many", "SUMMARY", metrics)) as address:
        page = visit(f"{address}#view=charts", expected=["ERR_"])
        expect(page.locator("#uncharted")).to_contain_text("Of 26 metrics, 24 are charted")
        expect(page.locator("#uncharted")).to_contain_text("m22, m23")
        expect(chart_of(page, "a gapped").locator(".js-line")).to_have_count(2)
        long = chart_of(page, "b long")
        assert len(long.locator(".ytick").first.text_content()) > 10
        assert long.locator(".graph").evaluate(CUT_LABELS) == []
        page.mouse.click(*place_of(long, 30))
        expect_step(page, 30)


def test_a_thinned_line_breaks_at_its_gap_and_nowhere_far_from_it():
    steps, series = np.arange(3, 100_000), Series(0)
    series.add(steps, np.where((steps >= 40_000) & (steps < 50_000), np.nan, np.sin(steps)))
    data = points_of(series)
    assert next(step for step in data["steps"] if step >= 50_000) in data["after_gaps"]
    assert all(39_900 < step < 50_400 for step in data["after_gaps"])

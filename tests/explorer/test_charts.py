"""Charts over time: the Charts tab, the side panel, and zooming."""

import math

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.explorer.pages import expect_step, places_of, step_ticks
from tests.explorer.runs import STEPS, record_frames, record_village, serving
from vmt_explorer.content.series import series_to_json
from vmt_recorder import PlaybackAgentState
from vmt_recorder.run.series import Series

pytestmark = pytest.mark.system

CUT_LABELS = """graph => [...graph.querySelectorAll(".axis text")].filter(label => {
  const [own, room] = [label.getBoundingClientRect(), graph.getBoundingClientRect()];
  return own.left < room.left || own.right > room.right;
}).map(label => label.textContent)"""


def chart_of(page, title, within=".charts"):
    chart = page.locator(f"{within} .series", has=page.get_by_role("heading", name=title))
    chart.locator(".line, circle").first.wait_for(state="attached")
    chart.scroll_into_view_if_needed()
    return chart


def place_of(chart, step, first=0, last=STEPS):
    """Return the pixel of a step in a chart that shows the steps from `first` to `last`."""
    # An area has no box if the chart is redrawn between finding it and measuring it.
    box = next(filter(None, (chart.locator(".plot-area").bounding_box() for _ in range(10))))
    return box["x"] + box["width"] * (step - first) / (last - first), box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end)
    page.mouse.up()


def swipe(page, start, end):
    session = page.context.new_cdp_session(page)
    for index, (x, y) in enumerate(np.linspace(start, end, 8).tolist()):
        kind = "touchMove" if index else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    # A finger that lifts while moving starts a fling, and the browser ignores a tap during one.
    page.wait_for_timeout(200)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_the_pointer_gives_its_step_and_a_click_goes_there_dot_or_no_dot(visit, served):
    page = visit(f"{served}#view=charts")
    price = chart_of(page, "Price, in")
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
    drag(page, place_of(chart, 60), place_of(chart, 90))
    expect(chart.locator(".out-of-view")).to_have_text("← step 0")
    page.keyboard.press("End")
    expect(step_ticks(chart).last).to_have_text("150")
    expect(step_ticks(chart).first).to_have_text("120")
    assert places_of(page, ".charts .playhead")[:, 0] == pytest.approx(1, abs=0.01)
    for _ in range(4):
        page.get_by_label("Tools").get_by_role("button", name="Zoom in").click()
    expect(step_ticks(chart)).to_have_text(["148", "149", "150"])


def test_on_a_phone_a_swipe_across_zooms_a_swipe_up_scrolls_and_a_tap_seeks(visit, served):
    page = visit(f"{served}#step=70&view=charts", size=(360, 640), touch=True)
    chart = chart_of(page, "Mean utility")
    swipe(page, place_of(chart, 100), place_of(chart, 50))
    expect(step_ticks(chart).first).to_have_text("50")
    expect(step_ticks(chart).last).to_have_text("100")
    expect_step(page, 70)
    page.touchscreen.tap(*place_of(chart, 90, 50, 100))
    expect_step(page, 90)
    page.get_by_role("button", name="Show the whole run").tap()
    expect(step_ticks(chart).first).to_have_text("0")
    x, y = place_of(chart, 30)
    swipe(page, (x, y), (x + 20, y - 100))
    page.wait_for_function("() => document.querySelector('#tools').scrollTop > 0")
    expect(page.get_by_role("button", name="Show the whole run")).to_be_hidden()
    expect_step(page, 90)


def test_a_drag_magnifies_a_diagram_over_time_and_clicks_still_seek(visit, address):
    page = visit(f"{address}#step=150&view=diagrams&diagram=economy")
    chart = page.locator(".titled-chart", has=page.locator("[data-layer=price]"))
    prices = "#tools [data-layer=price] circle"
    assert places_of(page, prices)[:, 0] == pytest.approx([30 / 150, 100 / 150], abs=0.005)
    drag(page, place_of(chart, 80), place_of(chart, 120))
    expect(chart.locator(".out-of-view")).to_have_text("step 150 →")
    assert places_of(page, prices)[:, 0] == pytest.approx([0.5], abs=0.005)
    page.mouse.click(*place_of(chart, 110, 80, 120))
    expect_step(page, 110)
    page.get_by_role("button", name="Show the whole run").click()
    expect(page.locator(prices)).to_have_count(2)


def test_zooming_in_on_a_thinned_series_fetches_every_step(visit, tmp_path):
    stem = record_frames(
        tmp_path / "long", range(3001), lambda step: [PlaybackAgentState(1, 0, 0, utility=step)]
    )
    with serving(stem) as address:
        page = visit(f"{address}#view=charts", expected=["ERR_"])
        chart = chart_of(page, "Mean utility")
        expect(chart).to_contain_text("thinned")
        drag(page, place_of(chart, 0, last=3000), place_of(chart, 500, last=3000))
        expect(chart).not_to_contain_text("thinned")
        last = chart.locator(".line").get_attribute("d").count("L")
        assert last == pytest.approx(500, abs=10)
        page.mouse.move(*place_of(chart, last + 5, last=last))
        expect(chart.locator(".tip")).to_have_text(f"Step {last}: {last}")


def test_a_side_panel_chart_gives_the_present_value_and_seeks(visit, address):
    page = visit(f"{address}#step=40&agent=7", size=(1280, 1000))
    chart = chart_of(page, "Utility over time", "aside")
    expect(chart.locator("h3 b")).to_have_text("20")
    page.mouse.click(*place_of(chart, 120))
    expect_step(page, 120)
    expect(chart.locator("h3 b")).to_have_text("60")
    assert places_of(page, "#inspector .playhead")[0, 0] == pytest.approx(0.8, abs=0.005)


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
        assert chart_of(page, "a gapped").locator(".line").get_attribute("d").count("M") == 2
        long = chart_of(page, "b long")
        assert len(long.locator(".axis").nth(1).locator("text").first.text_content()) > 10
        assert long.locator(".viewport").evaluate(CUT_LABELS) == []
        page.mouse.click(*place_of(long, 30))
        expect_step(page, 30)


def test_a_thinned_line_breaks_at_its_gap_and_nowhere_far_from_it():
    steps, series = np.arange(3, 100_000), Series(0)
    series.add(steps, np.where((steps >= 40_000) & (steps < 50_000), np.nan, np.sin(steps)))
    data = series_to_json(series)
    assert next(step for step in data["steps"] if step >= 50_000) in data["after_gaps"]
    assert all(39_900 < step < 50_400 for step in data["after_gaps"])

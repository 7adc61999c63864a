import math
from itertools import combinations

import numpy as np
import pygame
import pytest

from tests.viewer.windows import walker, write_run
from vmt_assets.palette import YELLOW, hex_to_rgb
from vmt_assets.themes import DARK
from vmt_recorder import PlaybackAgentState, PlaybackFrame, PlaybackResourceState, TradeRecord
from vmt_recorder.run.series import RowLog, Series
from vmt_view.axes import Axis
from vmt_view.marks import Chart
from vmt_view.picture_layout import world_boxes
from vmt_view.playback.run_set import RunSet
from vmt_view.plots import Plot, series_marks
from vmt_view.state.view import OVERLAYS, Camera, ViewState
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.charts import draw_chart
from vmt_viewer.picture import draw

PANELS = ("economy", "inspector", "curves", "edgeworth")
CHARTS = ("utility", "price")


def picture_of(run, view, size=(1000, 640)):
    return draw(new_surface(size), run, view)


def pixels(picture):
    return pygame.surfarray.array3d(picture.canvas.surface)


@pytest.mark.parametrize(("y_up", "side"), [(False, 10), (True, 10), (False, 100)])
def test_an_agents_colour_is_at_its_cell_near_or_far(tmp_path, y_up, side):
    crowd = [PlaybackAgentState(n, side - 1, side - 1) for n in range(1, side**2 // 4)]
    agents = [PlaybackAgentState(0, 2, 1), *crowd]
    path = write_run(tmp_path / "r.vmtplay", [agents], y_up=y_up, grid_width=side, grid_height=side)
    with RunSet.open(path) as runs:
        picture = picture_of(runs, ViewState())
    ground, down = picture.world.viewport.ground, side - 1.5 if y_up else 1.5
    x, y = ground.left + ground.width * 2.5 / side, ground.top + ground.height * down / side
    assert picture.world.as_dots == (side == 100)
    assert tuple(pixels(picture)[int(x), int(y)]) == hex_to_rgb(YELLOW)


def test_agents_glide_the_short_way_round_a_torus(tmp_path):
    path = write_run(tmp_path / "r.vmtplay", [walker(8), walker(9), walker(10)], torus=True)
    with RunSet.open(path) as runs:
        within, across = (picture_of(runs, ViewState().at(at)).world for at in (0.5, 1.25))
    assert within.position(0) == pytest.approx(within.viewport.pixel(8.5, 4))
    assert across.position(0)[0] > across.viewport.pixel(9, 4)[0]


def test_a_picture_does_not_depend_on_those_drawn_before(recorded_pair):
    overlays = frozenset(OVERLAYS)
    views = [ViewState(selection=(3,), overlays=overlays, panel=p).at(180.5) for p in PANELS]
    with RunSet.open(recorded_pair) as fresh, RunSet.open(recorded_pair) as used:
        for view in views:
            for position in (200, 3, 179, 180):
                picture_of(used, view.at(position))
            assert (pixels(picture_of(fresh, view)) == pixels(picture_of(used, view))).all()


@pytest.mark.parametrize("size", [(800, 600), (1280, 720), (1920, 1080)])
def test_no_text_leaves_its_panel_or_covers_other_text(recorded_pair, size):
    with RunSet.open(recorded_pair) as runs:
        for panel in PANELS + CHARTS:
            picture = picture_of(runs, ViewState(selection=(3,), panel=panel).at(185), size)
            layout = picture.layout
            labels = [x for x in picture.canvas.labels if not x[1].colliderect(layout.world)]
            for text, rect in labels:
                parts = layout.header, layout.panel, layout.timeline
                assert any(pygame.Rect(part).contains(rect) for part in parts), text
            for (one, rect), (other, second) in combinations(labels, 2):
                assert not rect.inflate(0, -rect.height // 3).colliderect(second), (one, other)


@pytest.mark.parametrize("size", [(640, 360), (1920, 1080)])
def test_the_world_is_painted_where_a_layout_without_pygame_expects_it(recorded_pair, size):
    lesson_view = ViewState(controls=False, caption="", panel="price")
    with RunSet.open(recorded_pair) as runs:
        for view in (ViewState(), lesson_view):
            painted = picture_of(runs, view, size).world.viewport.box
            assert world_boxes(runs, view, size) == [painted]


@pytest.mark.parametrize("continuous", [False, True])
def test_odd_values_and_gaps_in_steps_are_drawn(tmp_path, continuous):
    def agent(number, value):
        held = {"a": value, "b": 1}
        return PlaybackAgentState(
            *(number, 1 if number % 2 else value, 2, held, {}, value, 1, 0, value),
            *("ces", {"alpha": value}, (value, value), "trade"),
            label="\x00" + "long " * 900,
            sight=value,
        )

    values = [v for v in (0, math.nan, math.inf, -math.inf, 1e308, -3) for _ in range(2)]
    agents = [agent(number, value) for number, value in enumerate(values)]
    trades = [TradeRecord(0, n, n + 2, "a", "b", 0, v, v, 1, v, None) for n, v in enumerate(values)]
    resources = [PlaybackResourceState(v, 1, "a", v) for v in values]
    frames = [PlaybackFrame(step, agents, resources, trades) for step in (5, 6, 10**9)]
    path = write_run(tmp_path / "r.vmtplay", frames, continuous=continuous, torus=continuous)
    with RunSet.open(path) as runs:
        for number, panel in enumerate(PANELS * 3):
            view = ViewState(
                camera=Camera(zoom=1 + number % 3, follow=True),
                selection=(number,),
                overlays=frozenset(OVERLAYS),
                panel=panel if number < 4 else "inspector",
            )
            labels = picture_of(runs, view.at(1.5)).canvas.labels
            assert any("1,000,000,000" in text for text, _ in labels)


@pytest.mark.parametrize("count", [1, 1_000_000])
def test_a_plot_keeps_a_lone_peak_among_values_that_are_not_finite(count):
    values = np.resize([math.nan, 1, math.inf, 2, -math.inf], count)
    values[count // 2] = 9
    series, canvas = Series(0), Canvas(new_surface((1280, 720)), DARK)
    series.add(np.arange(count), values)
    x = Axis(0, count)
    marks = series_marks(Plot(series.trace, "#ff0000"), x, DARK.panel, 240)
    draw_chart(canvas, pygame.Rect(0, 0, 400, 120), Chart(x, Axis(0, 10), marks, shape="small"))
    red, green, _ = pygame.surfarray.array3d(canvas.surface).astype(int).T
    assert len(series.trace) <= 4096
    assert (red - green > 40)[:20].any()


def test_a_log_stays_within_its_limit_and_spans_the_run():
    log = RowLog(1, 1000)
    for start in range(0, 100_000, 500):
        log.add(np.arange(start, start + 500), np.zeros((500, 1)))
    steps, _ = log.until(None)
    assert 400 < len(steps) <= 1000
    assert np.median(steps) == pytest.approx(50_000, rel=0.15)


@pytest.mark.parametrize("size", [(1, 1), (17, 400), (400, 3), (60, 40)])
def test_a_tiny_window_still_answers_every_key(open_window, demo, size):
    window = open_window(demo, size=size)
    window.press("G", "1", "6", "0", "Enter", "B", "A", "Enter", "?", "Esc", "O", "Esc", "Tab")
    window.press(*"345678+EEEEEP")
    assert window.step == 160

"""The window, videos and lessons of a run with no space."""

import pygame
import pytest

from tests.view.economies import agent, jobs, town, write_frames
from tests.view.scripted_runs import record_economy
from vmt_cli.commands.video import video
from vmt_cli.live import BundledScenarios
from vmt_lessons.lesson import open_lesson
from vmt_view.picture_layout import lay_out_picture, world_boxes
from vmt_view.playback.run_set import RunSet
from vmt_view.screen import ScreenMetrics
from vmt_view.side_panel import diagram_tabs
from vmt_view.state.view import ViewState
from vmt_view.world.pane import lay_out_pane, lay_out_worlds
from vmt_view.world.shapes import TextLine


def test_clicking_the_edge_of_a_hub_selects_it_and_reports_no_place(open_window, tmp_path):
    window = open_window(write_frames(tmp_path / "town.vmtplay", [town(jobs())] * 2))
    (x, y), size = window.place_of(102), window.world.size[window.world.row_of(102)]
    window.click((x + 0.45 * size, y))
    assert window.view.selection == (102,)
    assert window.place_of(102) == (x, y)
    assert "employer of 9" in window.text
    assert "At (" not in window.text
    window.press("7")
    assert "A heat map needs" in window.text
    assert "visits so far" not in window.text


def test_the_menu_puts_a_feature_on_an_axis_and_takes_it_off(open_window, tmp_path):
    window = open_window(write_frames(tmp_path / "town.vmtplay", [town(jobs())] * 2))
    window.press("M", "→", "→", "↓", "↓")
    assert (window.view.x, window.view.y) == ("money", None)
    assert window.place_of(1)[0] < window.place_of(30)[0] < window.place_of(101)[0]
    window.press("↑", "↑", "Enter")
    assert "No employer (3)" in window.text


def test_a_video_and_a_lesson_take_axes(tmp_path):
    run = write_frames(tmp_path / "town.vmtplay", [town(jobs())] * 2)
    for name, x in (("groups", None), ("scatter", "money"), ("again", "money")):
        video(run, tmp_path / f"{name}.png", size="640x360", fps=2, duration=0.5, x=x)
    groups, scatter, again = (
        pygame.image.tobytes(pygame.image.load(min(tmp_path.glob(f"{name}*.png"))), "RGB")
        for name in ("groups", "scatter", "again")
    )
    assert groups != scatter == again
    scenes = '[[scenes]]\nx = "money"\n[[scenes]]\ny = "price"\n[[scenes]]\nx = "none"\n'
    (path := tmp_path / "lesson.toml").write_text(f'recording = "town.vmtplay"\n{scenes}')
    with open_lesson(path, BundledScenarios()) as lesson:
        axes = [(scene.view.x, scene.view.y) for scene in lesson.scenes]
    assert axes == [("money", None), ("money", "price"), (None, "price")]


def pane_of(runs, size, panel):
    view = ViewState(panel=panel)
    metrics = ScreenMetrics.for_view(size, view)
    box = lay_out_picture(runs, view, metrics, [], 0).world
    pane = lay_out_pane(runs, view, box, metrics)
    return pane, lay_out_worlds(runs, view, pane.world_boxes, metrics)[0]


@pytest.mark.parametrize("panel", ["series", "distribution", "price"])
def test_groups_fill_the_room_that_any_side_panel_leaves(tmp_path, panel):
    kinds = "TraderZIP", "TraderShaver", "SavingsBank"
    agents = [agent(n, kinds[n % 3], money=n) for n in range(30)]
    with RunSet.open(write_frames(tmp_path / "r.vmtplay", [agents] * 2)) as runs:
        pane, world = pane_of(runs, (1600, 900), panel)
    (room,), ground = pane.world_boxes, world.agents.viewport.ground
    assert min(ground.width / room.width, ground.height / room.height) > 0.9
    headings = {each.heading for each in world.agents.moment.frame.panels}
    assert headings == {"TraderZIP (10)", "TraderShaver (10)", "SavingsBanks (10)"}


@pytest.mark.parametrize("size", [(800, 600), (1024, 768), (1600, 900)])
def test_a_long_legend_cuts_no_name_and_keeps_each_scale_in_one_row(tmp_path, size):
    owns = {
        "Household": ("savings", "income"),
        "Firm": ("cash", "stock"),
        "Bank": ("funds", "loans"),
    }
    agents = [
        agent(10 * k + n, kind, **{color: 50 + n, width: 200 * n})
        for k, (kind, (color, width)) in enumerate(owns.items())
        for n in range(6)
    ]
    agents += [agent(98, "CentralBank"), agent(99, "Government")]
    with RunSet.open(write_frames(tmp_path / "r.vmtplay", [agents] * 2)) as runs:
        lines = [
            each for each in pane_of(runs, size, "series")[0].legend if isinstance(each, TextLine)
        ]
    metrics = ScreenMetrics.for_size(size)
    assert all(metrics.text_width(e.text, e.size) <= e.max_width for e in lines if e.max_width)
    scales = [lines[n : n + 3] for n, each in enumerate(lines) if each.text.endswith(":")]
    assert [len({each.position[1] for each in scale}) for scale in scales] == [1, 1, 1]


def test_a_model_with_no_agents_fills_the_window_with_its_series(open_window, tmp_path):
    stem = record_economy(tmp_path / "r", 5, lambda step: [], lambda step: {"output": step**2})
    window = open_window(stem.with_suffix(".vmtplay"))
    window.click((300, 300))
    window.press("Tab", "→", "+", "7", "I")
    assert "output" in window.text
    assert "0 agents" not in window.text
    with RunSet.open(stem) as runs:
        assert diagram_tabs(runs, ViewState()) == ["series"]
        assert world_boxes(runs, ViewState(), (1280, 720)) == []


def test_a_model_whose_agents_live_briefly_keeps_its_world(tmp_path):
    def agents(step):
        return [agent(1, "Firm")] if step == 137 else []

    with RunSet.open(record_economy(tmp_path / "r", 300, agents, lambda n: {"gdp": n**2})) as runs:
        assert world_boxes(runs, ViewState(), (1280, 720))

"""The window, videos and lessons of a run with no space."""

import pygame

from tests.view.economies import jobs, town, write_frames
from vmt_cli.commands.video import video
from vmt_cli.live import BundledScenarios
from vmt_lessons.lesson import open_lesson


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

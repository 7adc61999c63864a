"""A diagram is one file and one line: a copy of the package gets both, and nothing else."""

import os
import shutil

import pygame
import pytest

from tests.runs import ROOT, run_program

TOY = """
from vmt_view.axes import Axis
from vmt_view.diagram import Diagram
from vmt_view.marks import Area, Chart, Drawing

def draw(subject):
    half = Area("half", [(0, 0), (1, 0), (1, 1)], "#ff00ff", label="A toy's half")
    return Drawing("A toy", [Chart(Axis(0, 1, "Across"), Axis(0, 1, "Up"), [half], shape="square")])

DIAGRAM = Diagram(name="toy", title="Toy", about="A toy", layers=("half",), draw=draw)
"""
TABS = """
from vmt_view.playback.run_set import RunSet
from vmt_view.side_panel import diagram_tabs
from vmt_view.state.view import ViewState
print(diagram_tabs(RunSet.open({!r}), ViewState()))
"""


def is_lower_right_triangle(path):
    xs, ys = (pygame.surfarray.array3d(pygame.image.load(path)) == (255, 0, 255)).all(2).nonzero()
    return len(xs) > 5000 and xs[ys < ys.mean()].mean() > xs[ys > ys.mean()].mean() + 10


@pytest.mark.system
def test_a_toy_diagram_reaches_the_tabs_the_window_a_lesson_and_a_figure(tmp_path, recorded_pair):
    package = shutil.copytree(ROOT / "view/vmt_view", tmp_path / "copy/vmt_view")
    (package / "catalogue/toy.py").write_text(TOY, "utf-8")
    table = package / "catalogue/__init__.py"
    table.write_text(table.read_text("utf-8").replace('"curves",', '"curves", "toy",'), "utf-8")
    lesson = f"recording = '{recorded_pair}'\n[[scenes]]\nat = 1\nseconds = 1\npanel = 'toy'"
    (tmp_path / "lesson.toml").write_text(lesson, "utf-8")
    paths = os.pathsep.join([str(package.parent), os.environ.get("PYTHONPATH", "")])

    def output_of(*command):
        result = run_program(*command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": paths})
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert "'curves', 'toy'" in output_of("python", "-c", TABS.format(str(recorded_pair)))
    output_of("vmt-playback", recorded_pair, "--panel", "toy", "--screenshot", "window.png")
    output_of("vmt", "figure", recorded_pair, "toy", "-o", "figure.png")
    output_of("vmt", "video", "lesson.toml", "--fps", 2, "--size", "960x540", "-o", "video.png")
    for picture in ("window.png", "figure.png", max(tmp_path.glob("video*.png"))):
        assert is_lower_right_triangle(tmp_path / picture), picture

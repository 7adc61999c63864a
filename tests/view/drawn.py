"""What a diagram draws, as charts of marks or as matplotlib's artists."""

import numpy as np

from vmt_assets.themes import LIGHT
from vmt_recorder.run.reader import open_reader
from vmt_view.catalogue import DIAGRAMS
from vmt_view.diagram import Subject
from vmt_view.looks import Looks


def charts_of(stem, diagram):
    """By title, at the run's last step."""
    with open_reader(stem) as run:
        drawing = DIAGRAMS[diagram].draw(Subject(run, Looks(run), LIGHT, run.frame(run.last_step)))
    return {chart.title: chart for chart in drawing.charts}


def points_of(axes, layer):
    lines = [line.get_xydata() for line in axes.lines if line.get_gid() == layer]
    areas = [patch.get_path().vertices for patch in axes.patches if patch.get_gid() == layer]
    points = np.concatenate(lines + areas)
    return points[np.isfinite(points).all(axis=1)]

"""What is drawn from samples of a utility with floors, jumps and kinks, against the function."""

import numpy as np
import pytest
from matplotlib.path import Path

from tests.view.test_sampled_utility import Pair, recorded
from vmt_assets.themes import LIGHT
from vmt_recorder.run.reader import open_reader
from vmt_view.catalogue import DIAGRAMS
from vmt_view.diagram import Subject
from vmt_view.looks import Looks
from vmt_view.marks import split_pieces

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SIDE = 40
GRID = np.mgrid[0.13:SIDE:0.25, 0.13:SIDE:0.25].reshape(2, -1).T


def stone_geary(tea_needed, cash_needed, floor):
    def utility(tea, cash):
        return np.log(np.maximum(tea - tea_needed, floor) * np.maximum(cash - cash_needed, floor))

    return utility


def cobb_douglas(tea, cash):
    return tea**0.4 * cash**0.6


TASTES = {
    "floor": (stone_geary(10, 5, 1e-12), stone_geary(5, 15, 1e-12)),
    "undefined": (stone_geary(10, 5, 0), stone_geary(5, 15, 0)),
    "cliff": (lambda t, c: np.where(t < 14, -1e9, cobb_douglas(t, c)), cobb_douglas),
    "bonus": (lambda t, c: cobb_douglas(t, c) + 6 * (t > 20), cobb_douglas),
    "slanted cliff": (lambda t, c: cobb_douglas(t, c) - 10 * (t + c < 30), cobb_douglas),
    "kink": (np.minimum, cobb_douglas),
    "satiation": (lambda t, c: np.minimum(t, 20) + np.minimum(c, 25), cobb_douglas),
}


def layers_of(stem, diagram, agents):
    with open_reader(stem) as run:
        subject = Subject(run, Looks(run), LIGHT, run.frame(1), agents)
        return {mark.layer: mark.points for mark in DIAGRAMS[diagram].draw(subject).charts[0].marks}


def inside(outline):
    return sum(Path(piece).contains_points(GRID) for piece in split_pieces(outline)) % 2 == 1


def finite(points):
    return points[np.isfinite(points).all(axis=1)]


@pytest.mark.parametrize("held", [(32.0, 8.0), (19.5, 19.5)])
@pytest.mark.parametrize("name", TASTES)
def test_the_box_and_the_curves_agree_with_the_true_function(tmp_path, name, held):
    (ann, bob), rest = TASTES[name], np.subtract(SIDE, held)
    stem = recorded(tmp_path / "r", Pair([ann, bob], [held, rest]))
    box, ours, theirs = layers_of(stem, "edgeworth", (0, 1)), ann(*GRID.T), bob(*(SIDE - GRID).T)
    lens, both_gain = inside(box["lens"]), (ours > ann(*held)) & (theirs > bob(*rest))
    assert (lens & ~both_gain).sum() <= 0.002 * both_gain.sum()
    if held == (32, 8):
        assert lens.sum() > 0.8 * both_gain.sum()
    preferred = inside(layers_of(stem, "curves", (0,))["preferred"])
    assert (preferred & ~(ours > ann(*held))).sum() <= 0.002 * preferred.sum()
    # A point of a curve is right if the true one passes within a hundredth of the box.
    near = SIDE / 100
    curve = finite(box["first-curve"])
    assert (ann(*(curve - near).clip(0).T) <= ann(*held)).all()
    assert (ann(*(curve + near).T) >= ann(*held)).all()
    contract = finite(box["contract-curve"])
    assert len(contract) > 5
    for point in contract:
        assert not ((ours > ann(*(point + near))) & (theirs > bob(*(SIDE - point + near)))).any()

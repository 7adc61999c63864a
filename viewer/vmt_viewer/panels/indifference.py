"""The side panel with one agent's path over its indifference curves."""

import math
from functools import lru_cache

import numpy as np
import pygame

from vmt_assets.palette import mix
from vmt_assets.themes import Theme
from vmt_diagrams.geometry import Bundle, indifference_curve
from vmt_recorder.model.preferences import Preference, bundle_of
from vmt_recorder.run.explanation import amount, number
from vmt_recorder.run.histories import Life
from vmt_viewer.data.viewed_run import Moment, ViewedRun
from vmt_viewer.paint.sketch import Sketch
from vmt_viewer.paint.widgets import Column
from vmt_viewer.panels.diagram import draw_axes, draw_key, draw_point, take_diagram
from vmt_viewer.panels.inspector import draw_identity

UNKNOWN = "No curves can be drawn: the recording does not give a known formula for {}’s utility."
_MOST_POINTS = 300


def draw_indifference(column: Column, run: ViewedRun, agent_id: int, moment: Moment) -> None:
    canvas, theme, goods = column.canvas, column.canvas.theme, run.world.goods
    agent = draw_identity(column, run, agent_id, moment)
    if agent is None:
        return
    preference = Preference.of(agent, goods)
    if preference is None or not math.isfinite(sum(bundle_of(agent, goods))):
        column.remark(UNKNOWN.format(f"agent {agent_id}"))
        return
    (first, second), log = bundle_of(agent, goods), Life.of(run, agent_id).bundles
    ever, so_far = log.until(None)[1], log.until(moment.frame.step)[1]
    most = np.where(np.isfinite(ever), ever, 0).max(axis=0, initial=0)
    size = _round_up(max(most[0], first)), _round_up(max(most[1], second))
    # Goods on like scales get the same axis, so that slopes can be read as prices.
    size = (max(size),) * 2 if max(size) < 4 * min(size) else size
    thinned = so_far[:: len(so_far) // _MOST_POINTS + 1].tolist()
    path = (*((x, y) for x, y in thinned), (first, second))
    column.row(6)
    rect = take_diagram(column, 130)
    canvas.surface.blit(_picture(preference, size, path, rect.size, theme, canvas.scale), rect)
    draw_axes(canvas, rect, goods, size, theme.muted)
    draw_point(canvas, rect, size, (first, second))
    key = [
        ("icon-minus", theme.first, "Its curve now"),
        ("icon-minus", theme.accent, "Its path so far"),
        ("icon-heat", mix(theme.ground, theme.first, 0.25), "Bundles it prefers"),
    ]
    draw_key(column, key)
    column.heading("Utility", number(agent.utility))
    column.paragraph(
        f"It holds {amount(first, goods[0])} and {amount(second, goods[1])}, and would be just as "
        "well off anywhere on the bright curve."
    )


def _round_up(value: float) -> float:
    value = max(float(value) * 1.15, 4.0)
    step = max(10 ** math.floor(math.log10(value)) / 2, 1)
    return float(math.ceil(value / step) * step)


@lru_cache(maxsize=4)
def _contours(preference: Preference, size: Bundle) -> list[np.ndarray]:
    bundles = [(size[0] * share, size[1] * share) for share in np.arange(1, 8) / 8]
    return [indifference_curve(preference, bundle, size) / size for bundle in bundles]


@lru_cache(maxsize=2)
def _picture(
    preference: Preference,
    size: Bundle,
    path: tuple[Bundle, ...],
    pixels: tuple[int, int],
    theme: Theme,
    scale: float,
) -> pygame.Surface:
    sketch = Sketch(pixels, theme.ground)
    curve = indifference_curve(preference, path[-1], size) / size
    sketch.area(np.vstack((curve, (1, 1.1), (0, 1.1))), mix(theme.ground, theme.first, 0.12))
    for contour in _contours(preference, size):
        sketch.line(contour, mix(theme.ground, theme.muted, 0.35), scale)
    sketch.line(curve, theme.first, 2.5 * scale)
    points = np.array(path) / size
    sketch.line(points, theme.accent, 2 * scale)
    sketch.dots(points[:1], theme.accent, 8 * scale)
    return sketch.finished()

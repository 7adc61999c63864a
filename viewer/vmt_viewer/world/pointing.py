"""Tying a diagram to the world: an agent that is pointed at in one lights up in the other."""

import numpy as np
from pygame import Rect

from vmt_view.marks import Arriving, Show
from vmt_viewer.paint.canvas import Canvas, Point, Region
from vmt_viewer.paint.charts import pixels_in
from vmt_viewer.paint.sprites import disc, sprite
from vmt_viewer.world.world_view import WorldView, eased


def light_pointed(canvas: Canvas, stage: Rect, panel: Rect, world_view: WorldView) -> None:
    if (pointer := canvas.pointer) is None:
        return
    spots = [r for r in canvas.regions if panel.contains(r.rect) and _agent_of(r) is not None]
    if stage.collidepoint(pointer):
        ids = world_view.ids_at(pointer)[:1]
    else:
        under = canvas.region_at(pointer)
        ids = [_agent_of(spot) or 0 for spot in spots if spot is under]
    for spot in (each for each in spots if _agent_of(each) in ids):
        _ring(canvas, spot.rect.center, canvas.px(18))
        if (row := world_view.row_of(ids[0])) is not None and world_view.shows(row):
            _ring(canvas, world_view.place(row), round(world_view.token) + canvas.px(16))


def draw_arrivals(canvas: Canvas, world_view: WorldView) -> None:
    """Copies of agents fly from the world to their places in a chart."""
    for chart, rect in canvas.charts:
        for mark in (each for each in chart.marks if isinstance(each, Arriving)):
            if (row := world_view.row_of(mark.agent)) is not None and world_view.shows(row):
                start = np.array((*world_view.place(row), world_view.token))
                end = np.append(pixels_in(chart, rect, mark.points), canvas.px(mark.size))
                x, y, size = (start + (end - start) * eased(mark.way)).tolist()
                canvas.stamp(sprite(mark.sprite, round(size), mark.colour), (x, y))


def _agent_of(region: Region) -> int | None:
    """The agent that a spot stands for: a click on it selects that one, and does nothing else."""
    match region.command:
        case Show(step=None, selection=(int(agent_id),), panel=None):
            return agent_id
    return None


def _ring(canvas: Canvas, centre: Point, size: int) -> None:
    canvas.stamp(disc(size, canvas.theme.text, canvas.px(3)), centre)

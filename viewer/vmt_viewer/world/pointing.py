"""Linking a diagram to the world: hovering over an agent in one rings it in both."""

import numpy as np

from vmt_view.box import Box, Point
from vmt_view.marks import ArrivingPoint, Show
from vmt_view.world.agent_layout import AgentLayout
from vmt_view.world_rules import eased_fraction
from vmt_viewer.paint.canvas import Canvas, ClickRegion
from vmt_viewer.paint.charts import pixels_in
from vmt_viewer.paint.sprites import disc, sprite


def ring_hovered_agent(canvas: Canvas, world_box: Box, panel: Box, layout: AgentLayout) -> None:
    """Ring the agent under the pointer, both in the side panel's diagram and in the world."""
    if (pointer := canvas.pointer) is None:
        return
    in_panel = (each for each in canvas.regions if panel.contains(Box(*each.rect)))
    regions = [each for each in in_panel if _agent_of(each) is not None]
    if world_box.contains_point(pointer):
        ids = layout.ids_at(pointer)[:1]
    else:
        hovered = canvas.region_at(pointer)
        ids = [_agent_of(region) or 0 for region in regions if region is hovered]
    for region in (each for each in regions if _agent_of(each) in ids):
        # A ring would hide an agent's name in the panel's text.
        if any(rect.colliderect(region.rect) for _, rect in canvas.charts):
            _draw_ring(canvas, region.rect.center, canvas.px(18))
        if (row := layout.visible_row(ids[0])) is not None:
            _draw_ring(canvas, layout.position(row), round(layout.token_size) + canvas.px(16))


def draw_arrivals(canvas: Canvas, layout: AgentLayout) -> None:
    """Draw the copies of agents that fly from the world to their points in a chart."""
    for chart, rect in canvas.charts:
        for mark in (each for each in chart.marks if isinstance(each, ArrivingPoint)):
            if (row := layout.visible_row(mark.agent)) is not None:
                start = np.array((*layout.position(row), layout.token_size))
                end = np.append(pixels_in(chart, rect, mark.points), canvas.px(mark.size))
                x, y, size = (start + (end - start) * eased_fraction(mark.progress)).tolist()
                canvas.stamp(sprite(mark.sprite, round(size), mark.color), (x, y))


def _agent_of(region: ClickRegion) -> int | None:
    """Return the agent that a click on `region` selects, if the click does nothing else."""
    match region.command:
        case Show(step=None, selection=(int(agent_id),), panel=None):
            return agent_id
    return None


def _draw_ring(canvas: Canvas, center: Point, diameter: int) -> None:
    canvas.stamp(disc(diameter, canvas.theme.text, canvas.px(3)), center)

"""The panels and clusters of grouped agents, as marks for a printed figure."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vmt_assets.themes import Theme
from vmt_recorder.model import FrameColumns, World
from vmt_view.arrangement.base import ArrangedFrame
from vmt_view.marks import Area, Mark, box_outlines, join_pieces
from vmt_view.world.guides import UNIT_CIRCLE, cluster_color
from vmt_view.world_rules import RULES

_NAME_HEIGHT, _LETTER_WIDTH = 13, 5.5


@dataclass(frozen=True, eq=False)
class Caption(Mark):
    """Plain text at a point: a bold heading that starts there, or else a name centred on it."""

    text: str
    max_letters: int
    is_heading: bool = False


def group_marks(frame: FrameColumns, world: World, theme: Theme) -> Iterator[Mark]:
    """Yield a frame's panels with their headings, and its clusters with the names that fit."""
    if not (isinstance(frame, ArrangedFrame) and frame.panels):
        return
    left, top, width, height = np.array(
        [(0, 0, world.width, world.height), *(each.area for each in frame.panels)]
    ).T
    outlines = box_outlines(left, left + width, top, top + height).reshape(len(left), -1, 2)
    yield Area("ground", outlines[0], theme.background)
    yield Area("ground", outlines[1:], theme.ground)
    discs = [(each.x, each.y) + UNIT_CIRCLE * each.radius for each in frame.clusters]
    yield Area("ground", join_pieces(discs), cluster_color(theme))
    for area, heading in frame.panels:
        at = np.array([area.left + 8, area.top + RULES.groups.heading_height / 2])
        yield Caption("names", at, theme.text, heading, int(area.width / (_LETTER_WIDTH + 1)), True)
    for x, y, radius, names, (name_width, name_height) in frame.clusters:
        fitting = [name for name in names if len(name) * _LETTER_WIDTH <= name_width]
        if name_height >= _NAME_HEIGHT and fitting:
            at = np.array([x, y + radius + _NAME_HEIGHT * 0.7])
            yield Caption("names", at, theme.muted, fitting[0], len(fitting[0]))

"""JSON forms of a world's groups, axes, links and payments, which a page only has to paint."""

from dataclasses import asdict

import numpy as np

from vmt_explorer.content.json_values import Json, column_to_json
from vmt_explorer.content.legend import LegendIndex
from vmt_recorder.model import FrameColumns
from vmt_view.arrangement.base import ArrangedFrame, Arrangement
from vmt_view.links import count_links
from vmt_view.plane import plane_of
from vmt_view.world import connections, link_sets
from vmt_view.world_rules import max_zoom

MAX_PAGE_LINKS = 200_000
"""A frame with more links has their overview, but not those of each agent."""
_MAX_PAGE_PAYMENTS = 5000


def world_to_json(arrangement: Arrangement) -> Json:
    """Return the world's size and geometry, with any axes and the legend of its links."""
    world, rulers = arrangement.world, arrangement.rulers
    return asdict(world) | {
        "max_zoom": max_zoom(world),
        "plane": asdict(plane_of(world)),
        "is_invented": arrangement.is_invented,
        "has_notes": arrangement.has_notes,
        "token_width": arrangement.token_width,
        "rulers": rulers and [each._asdict() for each in rulers],
        "link_legends": [
            list(link_sets.link_legend(arrangement, shows_all=shows_all).items())
            for shows_all in (False, True)
        ],
    }


def groups_to_json(frame: FrameColumns) -> Json:
    """Return a frame's panels and clusters, and the scale and the hub of each of its agents."""
    if not isinstance(frame, ArrangedFrame) or frame.scales is None or frame.center_rows is None:
        return {"groups": None}
    count = len(frame.agents)
    return {
        "groups": {
            "scales": column_to_json(frame.scales[:count]),
            "hubs": frame.center_rows[:count].tolist(),
            "panels": [[*np.round(area, 1).tolist(), text] for area, text in frame.panels],
            "clusters": [
                [*(round(each, 1) for each in (x, y, radius, *room)), names]
                for x, y, radius, names, room in frame.clusters
            ],
        }
    }


def connections_to_json(frame: FrameColumns, arrangement: Arrangement, legend: LegendIndex) -> Json:
    """Return a frame's links and payments as rows of its agents, and notices of any limits."""
    sets = link_sets.all_links(arrangement, frame.agents)
    limits = connections.describe_limits(arrangement, frame, ("links", "payments"))
    default = link_sets.default_links(arrangement, frame.agents)
    payments = arrangement.payments(frame)
    return {
        "links": _links_to_json(sets if count_links(frame.agents) <= MAX_PAGE_LINKS else []),
        "default_links": _links_to_json(default),
        "link_overview": _links_to_json(link_sets.link_overview(arrangement, frame).sets),
        "payments": [
            [payer, payee, legend.good_index(good), round(weight, 3), is_trade]
            for payer, payee, good, weight, is_trade in payments[:_MAX_PAGE_PAYMENTS]
        ],
        "limits": limits,
    }


def _links_to_json(sets: list[link_sets.LinkSet]) -> list[Json]:
    return [
        each._asdict() | {"sources": each.sources.tolist(), "targets": each.targets.tolist()}
        for each in sets
        if len(each.sources)
    ]

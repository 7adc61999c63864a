"""The constants of the world's layout. The web pages receive them too, and follow them.

Lengths are in the pixels of a window 720 high. A token is an agent's sprite.
"""

import math
from dataclasses import dataclass, field

from vmt_assets.palette import mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.model import World

Offsets = tuple[tuple[float, float], ...]

_MAX_IN_RING = 5
_MAX_IN_SPIRAL = 100


def _polar_offset(radius: float, angle: float) -> tuple[float, float]:
    return round(radius * math.cos(angle), 3), round(radius * math.sin(angle), 3)


def _ring_offsets(count: int) -> Offsets:
    """Return the offsets that arrange `count` agents in a ring around their shared place."""
    radius = 0.44 / math.sin(math.pi / count) if count > 1 else 0
    return tuple(
        _polar_offset(radius, math.pi * (2 * index / count + 1.15)) for index in range(count)
    )


def _spiral_offset(index: int) -> tuple[float, float]:
    """Return the offset of the `index`-th agent in a spiral around a crowded place."""
    golden_angle = math.pi * (3 - math.sqrt(5))
    return _polar_offset(0.62 * math.sqrt(index + 0.5), index * golden_angle)


def _fanned_size(count: int) -> float:
    """Return a sprite's size, as a fraction of a cell, when `count` agents share the cell."""
    return round(0.8 - 0.055 * count if count <= _MAX_IN_RING else 0.85 / math.sqrt(count), 3)


@dataclass(frozen=True, slots=True)
class TokenSize:
    """An agent sprite's size: a fraction of its cell, or of the room per agent if larger."""

    of_cell: float
    of_room: float
    max_of_room: float
    max_size: float


@dataclass(frozen=True, slots=True)
class Fan:
    """How agents at one place spread out: a few in a ring, and more in a spiral.

    `sizes` (fractions of a cell) and `rings` are listed by the number of agents, from one. Offsets
    are in sprite widths. Agents that would be smaller than the minimum size stay in a stack.
    """

    sizes: tuple[float, ...] = tuple(_fanned_size(n + 1) for n in range(_MAX_IN_SPIRAL))
    rings: tuple[Offsets, ...] = tuple(_ring_offsets(n + 1) for n in range(_MAX_IN_RING))
    spiral: Offsets = tuple(map(_spiral_offset, range(_MAX_IN_SPIRAL)))
    min_size_in_ring: float = 8
    min_size_in_spiral: float = 17


@dataclass(frozen=True, slots=True)
class LabelRules:
    """Where to try placing a label: at each distance in `stand_offs`, each angle in `turns`.

    Only labels about the selection try more than the first `near_stand_offs` distances.
    """

    turns: tuple[float, ...] = tuple(
        n * math.pi / 8 for n in (0, 2, -2, 4, -4, 1, -1, 3, -3, 6, -6, 8, 5, -5, 7, -7)
    )
    stand_offs: tuple[float, ...] = (1, 10, 22, 40, 60, 85, 115)
    near_stand_offs: int = 3
    max_trades: int = 12
    max_names: int = 400
    min_counted_token: float = 14


@dataclass(frozen=True, slots=True)
class ArcRules:
    """The curve of a trade's arrows, which bulge more where one agent is above the other.

    `points` and `label_at` are fractions of the way from the giver to the receiver.
    """

    bulge: float = 18
    upright_bulge: float = 11
    points: tuple[float, ...] = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.84)
    label_at: float = 0.46


@dataclass(frozen=True, slots=True)
class GroupRules:
    """Sizes and limits for drawing agents in groups or in a scatter, instead of on a map."""

    heading_height: float = 28
    axis_title_height: int = 22
    cluster_opacity: float = 0.11
    min_text_scale: float = 0.8
    max_trades: int = 4
    """The most trades in a step that get labels and halos. More are drawn only as payments."""


@dataclass(frozen=True, slots=True)
class LinkRules:
    """How many links and payments are drawn, and how. A bend is a fraction of a curve's length."""

    max_drawn: int = 1500
    max_payments: int = 120
    max_arrows: int = 40
    """The most curves that are drawn boldly."""
    incoming_opacity: float = 0.5
    dimmed_opacity: float = 0.45
    """The opacity of other links, while those of one agent are shown."""
    payment_bend: float = 0.18
    payment_opacities: tuple[float, float] = 0.9, 0.6
    """The opacity of payments' arrows where they are few, and where they are many."""


@dataclass(frozen=True, slots=True)
class WorldRules:
    """The constants of the world's layout, shared with the web pages."""

    easing: tuple[float, ...] = (0, 0.5, 1.5, -1)
    """Polynomial coefficients, lowest first. It is nearly linear, so that a walk does not pulse."""
    on_grid: TokenSize = TokenSize(of_cell=0.9, of_room=0.36, max_of_room=22, max_size=96)
    in_space: TokenSize = TokenSize(of_cell=0, of_room=0.42, max_of_room=26, max_size=80)
    on_a_slide: TokenSize = TokenSize(of_cell=0.95, of_room=0.36, max_of_room=48, max_size=110)
    max_cells_on_a_slide: float = 1.3
    """How many cells wide an agent may be in a world that fills its box."""
    min_token: float = 10
    max_tokens: int = 1500
    """Agents are dots if they would be smaller than `min_token`, or if more are in view."""
    min_selected_token: float = 18
    selection_ring: float = 5
    fan: Fan = Fan()
    arc: ArcRules = ArcRules()
    labels: LabelRules = LabelRules()
    groups: GroupRules = GroupRules()
    links: LinkRules = LinkRules()

    dart: Offsets = ((0.55, 0), (-0.45, 0.38), (-0.22, 0), (-0.45, -0.38))
    """The outline of an agent that heads along x, in token widths."""
    beak: Offsets = ((0.85, 0), (0.25, 0.32), (0.25, -0.32))
    """The outline of the pointer that shows the heading of an agent that keeps its sprite."""
    max_dot: float = 12
    min_tailed_dot: float = 2
    tail: float = 1.6
    """The length of the tail of a dot with a heading, in dot widths."""
    hollow_dot_opacity: float = 0.35
    node: float = 7
    edge_opacity: float = 0.6
    many_edges: int = 400
    """The number of edges above which a network is drawn fainter."""

    min_ringed_token: float = 15
    max_ringed_goods: int = 5
    ring_parts: int = 12

    min_grid_line_cell: float = 12
    resource_size: float = 0.7
    """The width of a resource, as a fraction of a cell."""
    min_resource: float = 6
    resource_opacity: float = 0.75
    cover_opacity: float = 0.55
    tile_opacity_under_walkers: float = 0.35
    """The opacity of agents that fill cells, where other agents walk on them."""
    collected_at: float = 0.8
    """The fraction of a step after which a collected resource disappears."""

    max_linked_agents: int = 400
    crowd: int = 60
    """The number of agents in view above which target arrows are fainter."""
    hidden_intents: tuple[str, ...] = ("explore",)
    hidden_intents_in_crowd: tuple[str, ...] = ("explore", "go_home")
    """Intents that get an arrow only if selected: it says little, and may be very long."""
    trail_frames: int = 12
    target_colors: dict[str, str] = field(
        default_factory=lambda: {"seek_partner": "second", "go_home": "muted", "explore": "muted"}
    )
    """The theme colour of a target arrow, by the agent's intent. The default is `gain`."""


RULES = WorldRules()


def eased_fraction(progress: float) -> float:
    """Return the fraction of its path that a gliding agent has covered, `progress` into a step."""
    return sum(weight * progress**power for power, weight in enumerate(RULES.easing))


def dot_color(theme: Theme, color: str) -> str:
    """Return the colour for a dot. It has no outline, so on a light theme it is darkened."""
    return mix_colors(color, "#000000", 0.25) if theme.name == "light" else color


def edge_opacity(count: int) -> float:
    """Return the opacity of a network's edges, which falls as their number grows."""
    return max(RULES.edge_opacity * min(RULES.many_edges / max(count, 1), 1) ** 0.3, 0.15)


def max_zoom(world: World) -> float:
    """Return the greatest zoom: four cells across, or closer in continuous space."""
    return max(max(world.width, world.height) / 4, 20 if world.continuous else 2)

"""The rules by which a world is drawn, as data. The viewer and the web pages both follow them.

Lengths are in the pixels of a window 720 high. A token is an agent's sprite.
"""

import math
from dataclasses import dataclass, field

from vmt_assets.palette import mix
from vmt_assets.themes import Theme
from vmt_recorder.model.world import World

Offsets = tuple[tuple[float, float], ...]

_MOST_IN_A_RING = 5
_MOST_IN_A_SPIRAL = 100


def _offset(reach: float, angle: float) -> tuple[float, float]:
    return round(reach * math.cos(angle), 3), round(reach * math.sin(angle), 3)


def _ring(count: int) -> Offsets:
    reach = 0.44 / math.sin(math.pi / count) if count > 1 else 0
    return tuple(_offset(reach, math.pi * (2 * rank / count + 1.15)) for rank in range(count))


def _in_spiral(rank: int) -> tuple[float, float]:
    golden_angle = math.pi * (3 - math.sqrt(5))
    return _offset(0.62 * math.sqrt(rank + 0.5), rank * golden_angle)


def _fanned_size(count: int) -> float:
    return round(0.8 - 0.055 * count if count <= _MOST_IN_A_RING else 0.85 / math.sqrt(count), 3)


@dataclass(frozen=True, slots=True)
class TokenSize:
    """A token takes a share of its cell or, if that is more, of the room that each agent has."""

    of_cell: float
    of_room: float
    most_of_room: float
    most: float


@dataclass(frozen=True, slots=True)
class Fan:
    """How agents at one place spread out: a few in a ring, more in a spiral.

    `sizes` (shares of a cell) and `rings` are listed by the number of agents, from one. Offsets
    are in tokens. Agents that would be smaller than the least size stay in a heap.
    """

    sizes: tuple[float, ...] = tuple(_fanned_size(n + 1) for n in range(_MOST_IN_A_SPIRAL))
    rings: tuple[Offsets, ...] = tuple(_ring(n + 1) for n in range(_MOST_IN_A_RING))
    spiral: Offsets = tuple(map(_in_spiral, range(_MOST_IN_A_SPIRAL)))
    least_in_ring: float = 8
    least_in_spiral: float = 17


@dataclass(frozen=True, slots=True)
class LabelRules:
    """A label tries each stand-off in turn and, at each, these turns from its favourite side.

    Only those about the selection try more than the first `near_stand_offs`.
    """

    turns: tuple[float, ...] = tuple(
        n * math.pi / 8 for n in (0, 2, -2, 4, -4, 1, -1, 3, -3, 6, -6, 8, 5, -5, 7, -7)
    )
    stand_offs: tuple[float, ...] = (1, 10, 22, 40, 60, 85, 115)
    near_stand_offs: int = 3
    most_trades: int = 12
    most_names: int = 400
    least_counted_token: float = 14


@dataclass(frozen=True, slots=True)
class ArcRules:
    """A trade's arrows bulge past the tokens, and further where one agent is above the other.

    `points` and `label_at` are shares of the way from the giver to the receiver.
    """

    bulge: float = 18
    upright_bulge: float = 11
    points: tuple[float, ...] = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.84)
    label_at: float = 0.46


@dataclass(frozen=True, slots=True)
class WorldRules:
    """The outline of a web page carries all of this. A new rule is also listed in its types.js."""

    easing: tuple[float, ...] = (0, 0.5, 1.5, -1)
    """Coefficients of a polynomial, lowest first. It is mostly steady, so a walk does not pulse."""
    on_grid: TokenSize = TokenSize(of_cell=0.9, of_room=0.36, most_of_room=22, most=96)
    in_space: TokenSize = TokenSize(of_cell=0, of_room=0.42, most_of_room=26, most=80)
    least_token: float = 10
    most_tokens: int = 1500
    """Agents are dots if they would be smaller than `least_token`, or if more are in view."""
    least_selected_token: float = 18
    selection_ring: float = 5
    fan: Fan = Fan()
    arc: ArcRules = ArcRules()
    labels: LabelRules = LabelRules()

    dart: Offsets = ((0.55, 0), (-0.45, 0.38), (-0.22, 0), (-0.45, -0.38))
    """The outline of an agent that heads along x, in tokens."""
    beak: Offsets = ((0.85, 0), (0.25, 0.32), (0.25, -0.32))
    """What shows the heading of an agent that keeps its face."""
    most_dot: float = 12
    least_tailed_dot: float = 2
    tail: float = 1.6
    """How far a dot with a heading trails behind its middle, in its own widths."""
    hollow_dot_opacity: float = 0.35
    node: float = 7
    edge_opacity: float = 0.6
    many_edges: int = 400
    """With more than this, a network's edges grow fainter."""

    least_ringed_token: float = 15
    most_ringed_goods: int = 5
    ring_parts: int = 12

    least_ruled_cell: float = 12
    resource_size: float = 0.52
    """As a share of a cell."""
    least_resource: float = 6
    resource_opacity: float = 0.65
    cover_opacity: float = 0.55
    trodden_opacity: float = 0.35
    """Of agents that are ground, where others walk on them."""
    collected_at: float = 0.8
    """How far into a step a resource disappears: when whoever takes it has nearly arrived."""

    most_linked_agents: int = 400
    crowd: int = 60
    """With more agents in view, arrows are fainter."""
    quiet_intents: tuple[str, ...] = ("explore",)
    quiet_in_a_crowd: tuple[str, ...] = ("explore", "go_home")
    """These get an arrow only if selected: it says little, and may cross the whole world."""
    trail_frames: int = 12
    target_colours: dict[str, str] = field(
        default_factory=lambda: {"seek_partner": "second", "go_home": "muted", "explore": "muted"}
    )
    """The theme's colour for an arrow, by the agent's intent. Any other is that of a gain."""


RULES = WorldRules()


def eased(progress: float) -> float:
    """How much of its way a gliding agent has covered, at this share of a step."""
    return sum(weight * progress**power for power, weight in enumerate(RULES.easing))


def dot_colour(theme: Theme, colour: str) -> str:
    """A dot has no outline, so on a light ground it is darkened instead."""
    return mix(colour, "#000000", 0.25) if theme.name == "light" else colour


def edge_opacity(count: int) -> float:
    return max(RULES.edge_opacity * min(RULES.many_edges / max(count, 1), 1) ** 0.3, 0.15)


def most_zoom(world: World) -> float:
    """Close enough to show four cells across, and closer in continuous space."""
    return max(max(world.width, world.height) / 4, 20 if world.continuous else 2)

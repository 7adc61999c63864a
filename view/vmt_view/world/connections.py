"""The curves between agents: their links, and the payments of a step."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.model import Floats, FrameColumns, Ints
from vmt_view.arrangement.base import ArrangedFrame, Arrangement
from vmt_view.payments import Payment
from vmt_view.world.agent_layout import AgentLayout
from vmt_view.world.link_sets import LinkSet, link_overview
from vmt_view.world.shapes import Arrow, Curves, Icon, Shape, Stamp
from vmt_view.world_rules import RULES, eased_fraction

_RULES = RULES.links
_FRACTIONS = np.linspace(0, 1, 13)


def link_shapes(
    layout: AgentLayout, theme: Theme, sets: Sequence[LinkSet], *, is_own: bool, dim: float = 1
) -> Iterator[Shape]:
    """Yield the curves of links. One agent's own links are bolder, and have arrowheads."""
    for _, sources, targets, color, bend, opacity, width in sets:
        color = mix_colors(theme.ground, getattr(theme, color), opacity * dim)
        stride = -(-len(sources) // _RULES.max_drawn) or 1
        points = curves_between(layout, sources[::stride], targets[::stride], bend)
        points = points[np.isfinite(points).all(axis=(1, 2))]
        if is_own and len(points) <= _RULES.max_arrows:
            yield from _arrows(points, color, layout.scale * (1 + opacity), layout.scale)
        else:
            yield Curves(
                points if bend else points[:, [0, -1]], color, width and width * layout.scale
            )


def shown_payments(
    arrangement: Arrangement, frame: FrameColumns, rows: Collection[int] = ()
) -> list[Payment]:
    """Return the payments to draw: the largest or, if any agents' `rows` are given, theirs.

    Arrows would hide the pattern of a scatter, so there only such agents have any.
    """
    if arrangement.rulers and not rows:
        return []
    payments = arrangement.payments(frame)
    kept = [each for each in payments if not rows or each.payer in rows or each.payee in rows]
    return kept[: _RULES.max_payments]


def payment_curves(layout: AgentLayout, payments: Sequence[Payment]) -> Floats:
    """Return the points of each payment's curve. One from or to the outside is a short stub."""
    payers, payees = np.array([each[:2] for each in payments], np.int64).reshape(-1, 2).T
    return curves_between(layout, payers, payees, _RULES.payment_bend)


def payment_shapes(layout: AgentLayout, theme: Theme, payments: Sequence[Payment]) -> list[Shape]:
    """Return an arrow for each payment, with its good as far along it as the step is."""
    arrows, tokens, scale = list[Shape](), list[Shape](), layout.scale
    progress, is_few = layout.moment.progress, len(payments) <= _RULES.max_arrows
    opacity = _RULES.payment_opacities[not is_few]
    at = eased_fraction(progress) * (len(_FRACTIONS) - 1)
    for payment, points in zip(payments, payment_curves(layout, payments), strict=True):
        if not np.isfinite(points).all():
            continue
        look, strength = layout.looks.good_look(payment.good), payment.weight**0.5
        color = mix_colors(theme.ground, look.color, round(opacity * (0.5 + strength / 2), 2))
        width = scale * (1 + strength) if is_few else None
        arrows += _arrows(points[None], color, width, scale)
        if progress < 1:
            x, y = points[int(at)] + (points[int(at) + 1] - points[int(at)]) * (at % 1)
            size = 2 * round(scale * (3 + 3 * strength))
            tokens.append(Stamp(Icon(look.sprite, size, look.color), (x, y)))
    return arrows[::-1] + tokens


def describe_limits(
    arrangement: Arrangement, frame: FrameColumns, overlays: Collection[str]
) -> dict[str, str]:
    """Return a sentence for each of the `overlays`, by name, that cannot draw all of a frame."""
    sentences = {"links": link_overview(arrangement, frame).note} if "links" in overlays else {}
    if "payments" in overlays and not arrangement.rulers:
        count, limit = len(arrangement.payments(frame)), _RULES.max_payments
        if count > limit:
            sentences["payments"] = f"The {limit} largest of {count:,} payments are drawn."
    return sentences


def curves_between(layout: AgentLayout, sources: Ints, targets: Ints, bend: float) -> Floats:
    """Return the points of a curve from the rim of each source to the rim of its target.

    Curves between the same two clusters share their control points, and so form one bundle.
    """
    places, frame = layout.x + 1j * layout.y, layout.moment.frame
    stub = (1 + 1j) * (layout.token_size * 0.6 + 10 * layout.scale)
    start = np.where(sources < 0, places[targets] - stub, places[sources])
    end = np.where(targets < 0, start + stub.conjugate(), places[targets])
    dx, dy = layout.viewport.shortest_offset((end - start).real, (end - start).imag)
    end = start + dx + 1j * dy
    first, last = start, end
    if isinstance(frame, ArrangedFrame) and (hubs := frame.center_rows) is not None and bend:
        is_bundled = (hubs[sources] != hubs[targets]) & (sources >= 0) & (targets >= 0)
        first = np.where(is_bundled, places[hubs[sources]], start)
        last = np.where(is_bundled, places[hubs[targets]], end)
    near, far = (first + (last - first) * (along - 1j * bend) for along in (1 / 3, 2 / 3))
    # Moving the control points away from the ends makes a curve join its bundle sooner.
    near, far = near - (start - first) / 3, far - (end - last) / 3
    start = _toward(start, near, np.where(sources < 0, 0, layout.size[sources] / 2))
    end = _toward(end, far, np.where(targets < 0, 0, layout.size[targets] / 2 + layout.scale))
    t, rest = _FRACTIONS, 1 - _FRACTIONS
    weights = np.array([rest**3, 3 * rest**2 * t, 3 * rest * t**2, t**3])
    points = (np.column_stack((start, near, far, end))[:, :, None] * weights).sum(axis=1)
    return np.stack((points.real, points.imag), axis=2)


def _toward(points: np.ndarray, goals: np.ndarray, distances: Floats) -> np.ndarray:
    """Move points, given as complex numbers, toward their goals, but not past them."""
    gaps = goals - points
    return np.asarray(points + gaps * np.minimum(distances / np.maximum(abs(gaps), 1e-9), 1))


def _arrows(curves: Floats, color: str, width: float | None, scale: float) -> Iterator[Shape]:
    """Yield curves with an arrowhead at the end of each."""
    yield Curves(curves[:, :-1], color, width)
    for before, last, tip in curves[:, -3:].tolist():
        yield Arrow(
            before if abs(complex(*last) - complex(*tip)) < 6 * scale else last,
            tip,
            color,
            width or 1,
            scale,
        )

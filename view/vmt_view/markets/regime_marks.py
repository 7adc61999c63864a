"""What an external cost, a world price or a monopoly adds to an auction's supply and demand."""

from dataclasses import replace

import numpy as np

from vmt_recorder.model import Floats
from vmt_recorder.wording import format_number
from vmt_view.markets.marks import SupplyAndDemand
from vmt_view.markets.smoothing import smooth_curve
from vmt_view.markets.theory import AuctionBook
from vmt_view.marks import NO_POINTS, Line, Mark, Points, Text, join_pieces


def regime_marks(theory: SupplyAndDemand, book: AuctionBook, *, is_smooth: bool) -> list[Mark]:
    """Draw the curves and labels for any external cost, world price or monopoly in force."""
    policy = theory.policy
    return [
        *(_social_cost_marks(theory) if policy.external_cost else ()),
        *(_world_marks(theory) if policy.world_price is not None else ()),
        *(_marginal_revenue_marks(theory, book, is_smooth) if policy.monopoly else ()),
    ]


def tariff_triangles(theory: SupplyAndDemand) -> Floats:
    """Return the outlines of what a tariff loses: by making too much, and by buying too little."""
    actual, free, world = theory.actual, theory.best, theory.policy.world_price or 0
    pieces = []
    for curve, low, high in (
        (theory.supply, free.supplied, actual.supplied),
        (theory.demand, actual.quantity, free.quantity),
    ):
        if high > low:
            inside = (curve[:, 0] >= low) & (curve[:, 0] <= high)
            edge = curve[inside].clip((low, world), (high, actual.high))
            pieces.append(np.vstack(((low, world), edge, (high, world), (low, world))))
    return join_pieces(pieces) if pieces else NO_POINTS


def _social_cost_marks(theory: SupplyAndDemand) -> list[Mark]:
    theme, best, curve = theory.theme, theory.best, theory.social_cost
    marks: list[Mark] = [Line("social-cost", curve, theme.second, 2.5, label="Social cost")]
    marks += theory.label("social-cost", curve, theme.second, "Social cost", above=True)
    if best.quantity > 0:
        at, label = np.array((best.quantity, best.price)), "Theory: the best for society"
        marks.append(Points("optimum", at, theme.second, 15, hollow=True, label=label))
    return marks


def _world_marks(theory: SupplyAndDemand) -> list[Mark]:
    """Draw the world price, that price with any tariff, and the imports or exports."""
    theme, policy, actual, width = theory.theme, theory.policy, theory.actual, theory.size[0]
    world, with_tariff = policy.price_range
    lines = [("world", world, f"World price of {format_number(world)}", theme.text, -12)]
    if policy.tariff:
        text = f"With the tariff, {format_number(with_tariff)}"
        lines.append(("tariff", with_tariff, text, theme.accent, 12))
    marks: list[Mark] = []
    for layer, price, text, color, above in lines:
        marks.append(Line(layer, np.array([(0, price), (width, price)]), color, 1.5))
        side = 0.85 if above > 0 else 0.5
        marks.append(Text(layer, np.array((side * width, price)), color, text, above))
    if actual.imports:
        gap = np.array([(actual.supplied, actual.price), (actual.quantity, actual.price)])
        name = "imports" if actual.imports > 0 else "exports"
        marks.append(Line("imports", gap, theme.second, 6))
        text = f"{name.title()}: {format_number(round(abs(actual.imports), 6))}"
        marks.append(Text("imports", gap.mean(axis=0), theme.second, text, 14))
    return marks


def _marginal_revenue_marks(
    theory: SupplyAndDemand, book: AuctionBook, is_smooth: bool
) -> list[Mark]:
    """Draw what each further unit adds to the firm's revenue, given any tax and ceiling."""
    theme, policy, buyers = theory.theme, theory.policy, book.buyers
    prices = np.minimum(buyers.prices - policy.buyers_tax, policy.price_range[1])
    added = np.diff(np.r_[0, prices * buyers.ends]) / buyers.units
    steps = replace(buyers, prices=added.clip(theory.bottom - theory.size[1]))
    curve = smooth_curve(steps) if is_smooth else steps.curve(0)[:-1]
    color, name = theme.second, "Marginal revenue"
    line = Line("marginal-revenue", curve, color, 2, label=name)
    return [line, *theory.label("marginal-revenue", curve, color, name, above=False)]

"""The curves, equilibrium and price limits that every supply and demand diagram draws."""

from dataclasses import dataclass

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.economics import Policy
from vmt_recorder.model import Floats, FrameColumns
from vmt_recorder.wording import format_number
from vmt_view.markets.theory import Equilibrium
from vmt_view.marks import NO_POINTS, Line, Mark, Points, Text

TITLE = "Supply and demand"
SURPLUS_OPACITY = 0.42


@dataclass(frozen=True, slots=True, eq=False)
class SupplyAndDemand:
    """Supply and demand curves in a chart whose axes span `size`, from the price `bottom`.

    `actual` is the equilibrium under the policy, and `free` the one under no policy.
    """

    demand: Floats
    supply: Floats
    size: tuple[float, float]
    policy: Policy
    actual: Equilibrium
    free: Equilibrium
    theme: Theme
    bottom: float = 0

    def curve_marks(self, *, is_about_tax: bool) -> list[Mark]:
        """Draw demand, supply and any taxed supply, which is bolder if `is_about_tax`."""
        theme, tax = self.theme, self.policy.tax
        marks: list[Mark] = [
            Line("demand", self.demand, theme.first, 2.5, label="Demand"),
            Line("supply", self.supply, theme.gain, 2.5, label="Supply"),
        ]
        if tax:
            label = "Supply plus the tax" if tax > 0 else "Supply less the subsidy"
            faint = mix_colors(theme.panel, theme.gain, 0.6)
            color, width = (theme.accent, 2.5) if is_about_tax else (faint, 1.5)
            marks.insert(0, Line("tax", np.add(self.supply, (0, tax)), color, width, label=label))
        return marks

    def deadweight_loss_outline(self) -> Floats:
        """Return the area between the curves, from the actual to the free market quantity."""
        low, high = sorted((self.actual.quantity, self.free.quantity))
        if not high - low > 1e-3 * self.size[0]:
            return NO_POINTS
        is_less, price, edges = self.actual.quantity < self.free.quantity, self.free.price, []
        for curve, above in ((self.demand, is_less), (self.supply, not is_less)):
            inside = (curve[:, 0] >= low - 1e-9) & (curve[:, 0] <= high + 1e-9)
            edge = curve[inside & ((curve[:, 1] >= price) if above else (curve[:, 1] <= price))]
            edges.append(edge if is_less else edge[::-1])
        outline = np.vstack((edges[0], (self.free.quantity, price), edges[1][::-1]))
        return np.vstack((outline, outline[:1]))

    def equilibrium_marks(self) -> list[Mark]:
        """Draw the equilibrium, any price limits with their shortage or glut, and any tax wedge."""
        theme, (quantity, _, _, excess) = self.theme, self.actual
        price, tax, marks = self.actual.price, self.policy.tax, self._price_limit_marks()
        if quantity > 0 or excess:
            corner = np.array([(0, price), (quantity, price), (quantity, self.bottom)])
            marks.append(Line("equilibrium", corner, theme.muted, 1, is_dashed=True))
        if tax and quantity > 0:
            wedge = np.array([(quantity, price), (quantity, price - tax)])
            label = f"Theory: the {'tax' if tax > 0 else 'subsidy'} wedge"
            marks.append(Line("wedge", wedge, theme.accent, 4, label=label))
        if quantity > 0 or self.actual.is_one_price:
            at, label = np.array((quantity, price)), "Theory: the equilibrium"
            marks.append(Points("equilibrium", at, theme.text, 11, rim=theme.panel, label=label))
        return marks

    def describe(self) -> tuple[str, str]:
        """Return a phrase for the quantity and price, and one for the effect of the policy."""
        (quantity, low, high, excess), tax = self.actual, self.policy.tax
        outcome, effect = "No trade", ""
        if quantity > 1e-3:
            outcome = f"{_format_quantity(quantity)} sold at {_format_price_range(low, high)}"
            effect = f"Sellers keep {_format_price_range(low - tax, high - tax)}" if tax else ""
        if excess:
            effect = f"A {'shortage' if excess > 0 else 'glut'} of {_format_quantity(abs(excess))}"
        return outcome, effect

    def _price_limit_marks(self) -> list[Mark]:
        """Draw any price ceiling or floor, and the shortage or glut that it causes."""
        color, actual, marks = self.theme.second, self.actual, list[Mark]()
        for name, price in (("Ceiling", self.policy.ceiling), ("Floor", self.policy.floor)):
            if price is not None:
                across, label = (
                    [(0, price), (self.size[0], price)],
                    f"{name} of {format_number(price)}",
                )
                marks.append(Line("limits", np.array(across), color, 1.5, label=label))
        if actual.excess:
            ends = actual.quantity, min(actual.quantity + abs(actual.excess), self.size[0])
            gap = np.array([(x, actual.low) for x in ends])
            name, above = ("shortage", -14) if actual.excess > 0 else ("glut", 14)
            marks.append(Line("shortage", gap, color, 6, label=f"Theory: the {name}"))
            marks.append(Text("shortage", gap.mean(axis=0), color, name.title(), above))
        return marks


def closed_trade_suffix(frame: FrameColumns) -> str:
    """Return ", if trade were open" for a title if the current phase forbids trade."""
    return ", if trade were open" if frame.phase and not frame.phase.trade else ""


def _format_price_range(*prices: float) -> str:
    return " to ".join(dict.fromkeys(format_number(round(price, 3)) for price in prices))


def _format_quantity(quantity: float) -> str:
    return format_number(round(quantity, 0 if quantity >= 100 else 2))

"""The marks of supply and demand that an auction and an exchange economy share: all are theory."""

from dataclasses import dataclass

import numpy as np

from vmt_assets.palette import mix
from vmt_assets.themes import Theme
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.values import Floats
from vmt_recorder.run.policy import Policy
from vmt_recorder.wording import number
from vmt_view.markets.theory import Equilibrium
from vmt_view.marks import Line, Mark, Points, Text, dashed

TITLE = "Supply and demand"
SHADE = 0.42
"""The opacity of a surplus."""


@dataclass(frozen=True, slots=True, eq=False)
class Cross:
    """The two curves in a chart of `size`, with the equilibrium under the policy and under none."""

    demand: Floats
    supply: Floats
    size: tuple[float, float]
    policy: Policy
    actual: Equilibrium
    free: Equilibrium
    theme: Theme

    def curves(self, *, is_about_tax: bool) -> list[Mark]:
        theme, tax = self.theme, self.policy.tax
        marks: list[Mark] = [
            Line("demand", self.demand, theme.first, 2.5, label="Demand"),
            Line("supply", self.supply, theme.gain, 2.5, label="Supply"),
        ]
        if tax:
            label = "Supply plus the tax" if tax > 0 else "Supply less the subsidy"
            look = (theme.accent, 2.5) if is_about_tax else (mix(theme.panel, theme.gain, 0.6), 1.5)
            marks.insert(0, Line("tax", np.add(self.supply, (0, tax)), *look, label=label))
        return marks

    def lost_outline(self) -> Floats:
        """Between the curves, from the quantity under the policy to that of a free market."""
        least, most = sorted((self.actual.quantity, self.free.quantity))
        is_less, price, edges = self.actual.quantity < self.free.quantity, self.free.price, []
        for curve, above in ((self.demand, is_less), (self.supply, not is_less)):
            inside = (curve[:, 0] >= least - 1e-9) & (curve[:, 0] <= most + 1e-9)
            edge = curve[inside & ((curve[:, 1] >= price) if above else (curve[:, 1] <= price))]
            edges.append(edge if is_less else edge[::-1])
        tip = self.free.quantity, price
        outline = np.vstack((edges[0], tip, edges[1][::-1]))
        return (
            np.vstack((outline, outline[:1])) if most - least > 1e-3 * self.size[0] else outline[:0]
        )

    def predictions(self) -> list[Mark]:
        """The limits on price and what they leave over, the wedge of a tax, and the equilibrium."""
        theme, (quantity, low, high, excess) = self.theme, self.actual
        price, tax, marks = self.actual.price, self.policy.tax, self._limits()
        if quantity > 0 or excess:
            corner = np.array([(0, price), (quantity, price), (quantity, 0)])
            marks.append(dashed(Line("equilibrium", corner, theme.muted, 1), self.size))
        if tax and quantity > 0:
            wedge = np.array([(quantity, price), (quantity, price - tax)])
            label = f"Theory: the {'tax' if tax > 0 else 'subsidy'} wedge"
            marks.append(Line("wedge", wedge, theme.accent, 4, label=label))
        if quantity > 0 or high < 1.01 * low:
            at, label = np.array((quantity, price)), "Theory: the equilibrium"
            marks.append(Points("equilibrium", at, theme.text, 11, rim=theme.panel, label=label))
        return marks

    def in_words(self) -> tuple[str, str]:
        """The equilibrium's quantity and price, and what the policy adds to that."""
        quantity, low, high, excess = self.actual
        prices = " to ".join(dict.fromkeys(map(number, (round(low, 3), round(high, 3)))))
        outcome = f"{_units(quantity)} sold at {prices}" if quantity > 1e-3 else "No trade"
        if excess:
            return (
                outcome,
                f"A {'shortage' if excess > 0 else 'glut'} of {_units(abs(excess))}",
            )
        if self.policy.tax and quantity > 1e-3:
            kept = (number(round(price - self.policy.tax, 3)) for price in (low, high))
            return outcome, f"Sellers keep {' to '.join(dict.fromkeys(kept))}"
        return outcome, ""

    def _limits(self) -> list[Mark]:
        colour, actual, marks = self.theme.second, self.actual, list[Mark]()
        for name, price in (("Ceiling", self.policy.ceiling), ("Floor", self.policy.floor)):
            if price is not None:
                across = np.array([(0, price), (self.size[0], price)])
                marks.append(
                    Line("limits", across, colour, 1.5, label=f"{name} of {number(price)}")
                )
        if actual.excess:
            ends = actual.quantity, min(actual.quantity + abs(actual.excess), self.size[0])
            gap, name = (
                np.array([(x, actual.low) for x in ends]),
                "shortage" if actual.excess > 0 else "glut",
            )
            marks.append(Line("shortage", gap, colour, 6, label=f"Theory: the {name}"))
            above = -14 if actual.excess > 0 else 14
            marks.append(Text("shortage", gap.mean(axis=0), colour, name.title(), above))
        return marks


def closed_note(frame: FrameColumns) -> str:
    """What to add to a title, since theory takes no account of a phase that closes trade."""
    return ", if trade were open" if frame.phase and not frame.phase.trade else ""


def _units(quantity: float) -> str:
    return number(round(quantity, 0 if quantity >= 100 else 2))

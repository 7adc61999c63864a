"""The curves, equilibrium and price limits that every supply and demand diagram draws."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.economics import Policy
from vmt_recorder.model import Floats, FrameColumns
from vmt_recorder.wording import capitalize_first, format_number
from vmt_view.markets.theory import Equilibrium
from vmt_view.marks import NO_POINTS, Line, Mark, Points, Text

TITLE = "Supply and demand"
SURPLUS_OPACITY = 0.42


@dataclass(frozen=True, slots=True, eq=False)
class SupplyAndDemand:
    """Supply and demand curves in a chart whose axes span `size`, from the price `bottom`.

    `actual` is the equilibrium under the policy, and `best` the best outcome for society. `word`
    gives the market's own word for a usual one.
    """

    demand: Floats
    supply: Floats
    size: tuple[float, float]
    policy: Policy
    actual: Equilibrium
    best: Equilibrium
    theme: Theme
    bottom: float = 0
    word: Callable[[str], str] = str

    @property
    def names(self) -> tuple[str, str]:
        """What the two curves are called. A monopoly has no supply curve, but a marginal cost."""
        return "Demand", "Marginal cost" if self.policy.monopoly else "Supply"

    @property
    def social_cost(self) -> Floats:
        return np.add(self.supply, (0, self.policy.external_cost))

    def curve_marks(self, *, is_about_tax: bool) -> list[Mark]:
        """Draw demand, supply and any taxed curve, which is bolder if `is_about_tax`."""
        theme, tax = self.theme, self.policy.tax
        marks: list[Mark] = [
            Line("demand", self.demand, theme.first, 2.5, label="Demand"),
            Line("supply", self.supply, theme.gain, 2.5, label=self.names[1]),
        ]
        if tax:
            taxed, shift = (marks[0], -tax) if self.policy.buyers_tax else (marks[1], tax)
            what = f"{'plus' if shift > 0 else 'less'} the {'tax' if tax > 0 else 'subsidy'}"
            faint, curve = (
                mix_colors(theme.panel, taxed.color, 0.6),
                np.add(taxed.points, (0, shift)),
            )
            color, width = (theme.accent, 2.5) if is_about_tax else (faint, 1.5)
            marks.insert(0, Line("tax", curve, color, width, label=f"{taxed.label} {what}"))
        return marks

    def curve_labels(self) -> list[Text]:
        """Write each curve's name on it."""
        theme, (demand, supply) = self.theme, self.names
        return [
            *self.label("demand", self.demand, theme.first, demand, above=False),
            *self.label("supply", self.supply, theme.gain, supply, above=True),
        ]

    def label(self, layer: str, curve: Floats, color: str, text: str, *, above: bool) -> list[Text]:
        """Write `text` at the last point of a curve that is well inside the chart, if any is."""
        origin, size = np.array((0, self.bottom)), np.array(self.size)
        points = ((curve - origin) / size).clip(-1, 2)
        along = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
        x, y = (np.interp(np.linspace(0, along[-1], 200), along, column) for column in points.T)
        # The vertical line that ends a curve is no place for its name.
        rows = np.flatnonzero((x < min(0.82, x.max() - 1e-9)) & (y > 0.18) & (y < 0.8))
        if not len(rows):
            return []
        row = rows[np.argmax(x[rows])]
        return [Text(layer, origin + size * (x[row], y[row]), color, text, 22 if above else -22)]

    def deadweight_loss_outline(self) -> Floats:
        """Return the area between the curves, from the actual quantity to the best one."""
        low, high = sorted((self.actual.quantity, self.best.quantity))
        if not high - low > 1e-3 * self.size[0]:
            return NO_POINTS
        is_less, price, edges = self.actual.quantity < self.best.quantity, self.best.price, []
        for curve, above in ((self.demand, is_less), (self.social_cost, not is_less)):
            inside = (curve[:, 0] >= low - 1e-9) & (curve[:, 0] <= high + 1e-9)
            edge = curve[inside & ((curve[:, 1] >= price) if above else (curve[:, 1] <= price))]
            edges.append(edge if is_less else edge[::-1])
        outline = np.vstack((edges[0], (self.best.quantity, price), edges[1][::-1]))
        return np.vstack((outline, outline[:1]))

    def equilibrium_marks(self) -> list[Mark]:
        """Draw the equilibrium, any price limits with their shortage or glut, and any tax wedge."""
        theme, quantity, excess = self.theme, self.actual.quantity, self.actual.excess
        price, tax, marks = self.actual.price, self.policy.tax, self._price_limit_marks()
        if quantity > 0 or excess:
            corner = np.array([(0, price), (quantity, price), (quantity, self.bottom)])
            marks.append(Line("equilibrium", corner, theme.muted, 1, is_dashed=True))
            star = "" if self.policy.description else "*"
            letter = self.word("price")[0].upper()
            marks.append(Text("equilibrium", corner[0], theme.text, letter + star))
            marks.append(Text("equilibrium", corner[2], theme.text, f"Q{star}"))
        if tax and quantity > 0:
            ends = price + self.policy.buyers_tax, price - self.policy.sellers_tax
            wedge = np.array([(quantity, end) for end in ends])
            label = f"Theory: the {'tax' if tax > 0 else 'subsidy'} wedge"
            marks.append(Line("wedge", wedge, theme.accent, 4, label=label))
        if quantity > 0 or self.actual.is_one_price:
            at, label = np.array((quantity, price)), "Theory: the equilibrium"
            marks.append(Points("equilibrium", at, theme.text, 11, rim=theme.panel, label=label))
        return marks

    def describe(self) -> tuple[str, str]:
        """Return a phrase for the quantity and price, and one for the effect of the policy."""
        (quantity, low, high, excess, imports), policy = self.actual, self.policy
        outcome, effect, sold = "No trade", "", max(quantity, self.actual.supplied)
        if sold > 1e-3:
            outcome = f"{_format_quantity(sold)} sold at {_format_price_range(low, high)}"
        if sold > 1e-3 and policy.tax:
            shift = policy.buyers_tax - policy.sellers_tax
            verb = "pay" if policy.buyers_tax else "keep"
            net = _format_price_range(low + shift, high + shift)
            effect = f"{capitalize_first(self.word(policy.tax_on))} {verb} {net}"
        if imports:
            effect = f"{_format_quantity(abs(imports))} {'imported' if imports > 0 else 'exported'}"
        if excess:
            name = self.word(usual := "shortage" if excess > 0 else "glut")
            name = f"A {name}" if name == usual else capitalize_first(name)
            effect = f"{name} of {_format_quantity(abs(excess))}"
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
            article, name = "the " if self.word(name) == name else "", self.word(name)
            marks.append(Line("shortage", gap, color, 6, label=f"Theory: {article}{name}"))
            marks.append(Text("shortage", gap.mean(axis=0), color, capitalize_first(name), above))
        return marks


def closed_trade_suffix(frame: FrameColumns) -> str:
    """Return ", if trade were open" for a title if the current phase forbids trade."""
    return ", if trade were open" if frame.phase and not frame.phase.trade else ""


def _format_price_range(*prices: float) -> str:
    return " to ".join(dict.fromkeys(format_number(round(price, 3)) for price in prices))


def _format_quantity(quantity: float) -> str:
    return format_number(round(quantity, 0 if quantity >= 100 else 2))

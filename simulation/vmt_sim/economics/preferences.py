"""Utility functions over two goods."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

# A Leontief agent counts as at its kink while it has fewer spare units than this. With no
# margin it would never hold a surplus, and so never have anything to trade.
KINK_MARGIN_UNITS = 4
_MAX_EXPONENT = 700


@dataclass(frozen=True, slots=True, kw_only=True)
class UtilityFunction(ABC):
    """Preferences over two goods.

    `epsilon` is added to both quantities, so that the first unit of a good always adds utility.
    """

    _family: ClassVar[str]

    alpha: float
    beta: float
    epsilon: float = 0.01

    def get_preference_type(self) -> str:
        return self._family

    @abstractmethod
    def value(self, first: float, second: float) -> float:
        """Return the utility of a bundle with these quantities of the two goods."""

    @abstractmethod
    def optimal_ratio(self, price: float) -> float | None:
        """Return the best ratio of the second good to the first at `price`, or None if all tie."""

    def demand(self, first: float, second: float, price: float) -> float:
        """Return how much of the first good an agent with this bundle wants to hold at `price`."""
        if (ratio := self.optimal_ratio(price)) is None:
            return first
        wealth = price * (first + self.epsilon) + second + self.epsilon
        return min(max(wealth / (price + ratio) - self.epsilon, 0), first + second / price)

    def marginal_utilities(self, first: float, second: float) -> tuple[float, float]:
        """Return the utility that one more unit of each good would add."""
        utility = self.value(first, second)
        return self.value(first + 1, second) - utility, self.value(first, second + 1) - utility


@dataclass(frozen=True, slots=True, kw_only=True)
class CobbDouglas(UtilityFunction):
    """Cobb-Douglas utility: X^alpha × Y^beta."""

    _family = "cobb_douglas"

    def value(self, first: float, second: float) -> float:
        """Return the utility of a bundle with these quantities of the two goods."""
        utility: float = (first + self.epsilon) ** self.alpha * (second + self.epsilon) ** self.beta
        return utility

    def optimal_ratio(self, price: float) -> float:
        """Return the utility-maximising ratio of the second good to the first at `price`."""
        return price * self.beta / self.alpha


@dataclass(frozen=True, slots=True, kw_only=True)
class PerfectSubstitutes(UtilityFunction):
    """Linear utility: alpha × X + beta × Y."""

    _family = "perfect_substitutes"

    def value(self, first: float, second: float) -> float:
        """Return the utility of a bundle with these quantities of the two goods."""
        return self.alpha * (first + self.epsilon) + self.beta * (second + self.epsilon)

    def marginal_utilities(self, first: float, second: float) -> tuple[float, float]:
        return self.alpha, self.beta

    def optimal_ratio(self, price: float) -> float | None:
        """Return the best ratio of the second good to the first: 0, infinity, or None if any."""
        return _corner_solution_ratio(price * self.beta / self.alpha)


@dataclass(frozen=True, slots=True, kw_only=True)
class PerfectComplements(UtilityFunction):
    """Leontief utility: min(alpha × X, beta × Y)."""

    _family = "perfect_complements"

    def value(self, first: float, second: float) -> float:
        """Return the utility of a bundle with these quantities of the two goods."""
        by_first = self.alpha * (first + self.epsilon)
        by_second = self.beta * (second + self.epsilon)
        return by_first if by_first < by_second else by_second

    def optimal_ratio(self, price: float) -> float:
        """Return the best ratio of the second good to the first, which no price changes."""
        return self.alpha / self.beta

    def marginal_utilities(self, first: float, second: float) -> tuple[float, float]:
        """Return the utility that an agent expects from one more unit of each good.

        When its holdings are nearly balanced, each good is credited with a share of what both add
        together, although one alone would add nothing.
        """
        alpha, beta = self.alpha, self.beta
        share = alpha * beta / (alpha + beta)
        imbalance = alpha * (first + self.epsilon) - beta * (second + self.epsilon)
        needs_first = imbalance < KINK_MARGIN_UNITS * alpha - 1e-9
        needs_second = -imbalance < KINK_MARGIN_UNITS * beta - 1e-9
        return (
            max(share, min(alpha, -imbalance)) if needs_first else 0.0,
            max(share, min(beta, imbalance)) if needs_second else 0.0,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class ConstantElasticity(UtilityFunction):
    """Constant elasticity of substitution utility: (alpha × X^rho + beta × Y^rho)^(1/rho)."""

    _family = "ces"

    rho: float

    def value(self, first: float, second: float) -> float:
        """Return the utility of a bundle with these quantities of the two goods."""
        rho, epsilon = self.rho, self.epsilon
        inner = self.alpha * (first + epsilon) ** rho + self.beta * (second + epsilon) ** rho
        utility: float = inner ** (1 / rho)
        return utility

    def optimal_ratio(self, price: float) -> float | None:
        """Return the best ratio of the second good to the first at `price`, or None if all tie."""
        relative_price = price * self.beta / self.alpha
        if self.rho == 1:
            return _corner_solution_ratio(relative_price)
        return math.exp(min(math.log(relative_price) / (1 - self.rho), _MAX_EXPONENT))


def _corner_solution_ratio(relative_price: float) -> float | None:
    """Return the best ratio of second good to first for linear utility: 0, infinity or None.

    `relative_price` is the first good's price over its worth to the agent. At 1, all ratios tie.
    """
    return None if math.isclose(relative_price, 1) else math.inf if relative_price > 1 else 0.0


PREFERENCE_FAMILIES: dict[str, type[UtilityFunction]] = {
    family._family: family
    for family in (CobbDouglas, PerfectSubstitutes, PerfectComplements, ConstantElasticity)
}

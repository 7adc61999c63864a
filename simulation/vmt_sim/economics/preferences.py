"""Utility functions over two goods."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

# A Leontief agent counts as at its kink while it has fewer spare units than this. With no
# margin it would never hold a surplus, and so never have anything to trade.
KINK_MARGIN_UNITS = 4
_LARGEST_EXPONENT = 700


@dataclass(frozen=True, slots=True, kw_only=True)
class UtilityFunction(ABC):
    """Preferences. `epsilon` is added to both goods, so a first unit is always worth having."""

    _family: ClassVar[str]

    alpha: float
    beta: float
    epsilon: float = 0.01

    def get_preference_type(self) -> str:
        """Name the family, as a scenario's `preferences` key does."""
        return self._family

    @abstractmethod
    def value(self, first: float, second: float) -> float:
        """Give the utility of holding so many units of each good."""

    @abstractmethod
    def best_mix(self, price: float) -> float | None:
        """Give the units of the second good to hold for each of the first; None if any will do."""

    def demand(self, first: float, second: float, price: float) -> float:
        """Give how much of the first good to hold, if any amount can be traded at a price."""
        if (mix := self.best_mix(price)) is None:
            return first
        wealth = price * (first + self.epsilon) + second + self.epsilon
        return min(max(wealth / (price + mix) - self.epsilon, 0), first + second / price)

    def unit_gains(self, first: float, second: float) -> tuple[float, float]:
        """Give what one more unit of each good is worth to a forager."""
        now = self.value(first, second)
        return self.value(first + 1, second) - now, self.value(first, second + 1) - now


@dataclass(frozen=True, slots=True, kw_only=True)
class CobbDouglas(UtilityFunction):
    """X^alpha × Y^beta."""

    _family = "cobb_douglas"

    def value(self, first: float, second: float) -> float:
        utility: float = (first + self.epsilon) ** self.alpha * (second + self.epsilon) ** self.beta
        return utility

    def best_mix(self, price: float) -> float:
        return price * self.beta / self.alpha


@dataclass(frozen=True, slots=True, kw_only=True)
class PerfectSubstitutes(UtilityFunction):
    """alpha × X + beta × Y."""

    _family = "perfect_substitutes"

    def value(self, first: float, second: float) -> float:
        return self.alpha * (first + self.epsilon) + self.beta * (second + self.epsilon)

    def unit_gains(self, first: float, second: float) -> tuple[float, float]:
        return self.alpha, self.beta

    def best_mix(self, price: float) -> float | None:
        return _all_or_nothing(price * self.beta / self.alpha)


@dataclass(frozen=True, slots=True, kw_only=True)
class PerfectComplements(UtilityFunction):
    """min(alpha × X, beta × Y): Leontief preferences."""

    _family = "perfect_complements"

    def value(self, first: float, second: float) -> float:
        by_first = self.alpha * (first + self.epsilon)
        by_second = self.beta * (second + self.epsilon)
        return by_first if by_first < by_second else by_second

    def best_mix(self, price: float) -> float:
        return self.alpha / self.beta

    def unit_gains(self, first: float, second: float) -> tuple[float, float]:
        """At the kink one unit adds nothing alone, so it is worth its share of the pair."""
        alpha, beta = self.alpha, self.beta
        share = alpha * beta / (alpha + beta)
        lead = alpha * (first + self.epsilon) - beta * (second + self.epsilon)
        return (
            max(share, min(alpha, -lead)) if lead < KINK_MARGIN_UNITS * alpha - 1e-9 else 0.0,
            max(share, min(beta, lead)) if -lead < KINK_MARGIN_UNITS * beta - 1e-9 else 0.0,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class ConstantElasticity(UtilityFunction):
    """(alpha × X^rho + beta × Y^rho)^(1/rho): CES preferences."""

    _family = "ces"

    rho: float

    def value(self, first: float, second: float) -> float:
        rho, epsilon = self.rho, self.epsilon
        inner = self.alpha * (first + epsilon) ** rho + self.beta * (second + epsilon) ** rho
        utility: float = inner ** (1 / rho)
        return utility

    def best_mix(self, price: float) -> float | None:
        dearness = price * self.beta / self.alpha
        if self.rho == 1:
            return _all_or_nothing(dearness)
        return math.exp(min(math.log(dearness) / (1 - self.rho), _LARGEST_EXPONENT))


def _all_or_nothing(dearness: float) -> float | None:
    return None if math.isclose(dearness, 1) else math.inf if dearness > 1 else 0.0


FAMILIES: dict[str, type[UtilityFunction]] = {
    family._family: family
    for family in (CobbDouglas, PerfectSubstitutes, PerfectComplements, ConstantElasticity)
}

"""Utility, demand and marginal rates of substitution for the standard preference families."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from vmt_recorder.economics.utility_samples import SAMPLES_PARAMETER
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.values import Floats, as_float

FAMILY_TITLES = {
    "cobb_douglas": "Cobb-Douglas",
    "perfect_substitutes": "Perfect substitutes",
    "perfect_complements": "Leontief",
    "ces": "CES",
}
_RHO_OF_FAMILY = {"cobb_douglas": 0, "perfect_substitutes": 1}
"""The value of rho for the two families that are special cases of CES."""
_SYMBOLS = {"alpha": "α", "beta": "β", "rho": "ρ", "epsilon": "ε"}


@dataclass(frozen=True, slots=True)
class Preference:
    """A utility function of two goods. `epsilon` is added to both amounts to avoid zeros."""

    family: str
    alpha: float
    beta: float
    rho: float = 1.0
    epsilon: float = 0.0

    @classmethod
    def from_agent(cls, agent: PlaybackAgentState, goods: tuple[str, ...]) -> Self | None:
        """Return the agent's preference, or None if no known formula gives its recorded utility."""
        parameters = agent.utility_parameters
        if agent.utility_function_type not in FAMILY_TITLES or len(goods) != 2:
            return None
        if "alpha" not in parameters or agent.utility is None or parameters.get("rho") == 0:
            return None
        preference = cls(
            agent.utility_function_type,
            parameters["alpha"],
            parameters.get("beta", 1 - parameters["alpha"]),
            parameters.get("rho", 1.0),
            parameters.get("epsilon", 0.0),
        )
        utility = float(preference.utility(*agent_bundle(agent, goods)))
        return preference if math.isclose(utility, agent.utility, rel_tol=1e-6) else None

    def utility(self, first: ArrayLike, second: ArrayLike) -> Floats:
        """Return the utility of a bundle of two goods, or of arrays of bundles."""
        x = np.asarray(first, np.float64) + self.epsilon
        y = np.asarray(second, np.float64) + self.epsilon
        with np.errstate(all="ignore"):
            if self.family == "cobb_douglas":
                return np.asarray(x**self.alpha * y**self.beta)
            if self.family == "perfect_substitutes":
                return np.asarray(self.alpha * x + self.beta * y)
            if self.family == "perfect_complements":
                return np.asarray(np.minimum(self.alpha * x, self.beta * y))
            weighted_sum = self.alpha * x**self.rho + self.beta * y**self.rho
            return np.asarray(weighted_sum ** (1 / self.rho))

    def demand(self, first: ArrayLike, second: ArrayLike, price: ArrayLike) -> Floats:
        """Return the demand for the first good at `price`, given an endowment of both goods."""
        x, y, price = (np.asarray(each, np.float64) for each in (first, second, price))
        rho = _RHO_OF_FAMILY.get(self.family, self.rho)
        with np.errstate(all="ignore"):
            # The optimal ratio of the second good to the first.
            ratio = (price * self.beta / self.alpha) ** np.divide(1, np.subtract(1, rho))
            if self.family == "perfect_complements":
                ratio = np.divide(self.alpha, self.beta)
            wealth = price * (x + self.epsilon) + y + self.epsilon
            wanted = wealth / (price + ratio) - self.epsilon
            return np.asarray(np.clip(wanted, 0, x + y / price))

    def rate(self, first: float, second: float) -> float | None:
        """Return the marginal rate of substitution, in the second good per unit of the first.

        Return None where it is undefined, as at the kink of Leontief preferences.
        """
        rate = float(self.rates(first, second))
        return None if math.isnan(rate) else rate

    def rates(self, first: ArrayLike, second: ArrayLike) -> Floats:
        """Return the `rate` at each of many bundles, with NaN where it is undefined."""
        x, y = np.add(first, self.epsilon, dtype=float), np.add(second, self.epsilon, dtype=float)
        if self.family == "perfect_complements":
            excess = self.alpha * x - self.beta * y
            return np.where(excess == 0, np.nan, np.where(excess < 0, np.inf, 0))
        rho = _RHO_OF_FAMILY.get(self.family, self.rho)
        with np.errstate(all="ignore"):
            return np.asarray(np.divide(self.alpha, self.beta) * (y / x) ** (1 - rho))


def agent_bundle(agent: PlaybackAgentState, goods: tuple[str, ...]) -> tuple[float, ...]:
    """Return the agent's carried plus stored amount of each good."""
    carried, stored = agent.carrying_inventory, agent.home_inventory
    return tuple(as_float(carried.get(g) or 0) + as_float(stored.get(g) or 0) for g in goods)


def family_title(family: str) -> str:
    """Return the display name of a kind of utility function: "CES" for "ces"."""
    return FAMILY_TITLES.get(family, family)


def describe_preferences(agent: PlaybackAgentState) -> str:
    """Return the agent's utility family and parameters as text, such as "CES: α = 0.4"."""
    family = agent.utility_function_type and family_title(agent.utility_function_type)
    return ": ".join(filter(None, (family, describe_parameters(agent.utility_parameters))))


def describe_parameters(parameters: Mapping[str, float]) -> str:
    """Format utility parameters as in "α = 0.4, β = 0.6", leaving out purely technical ones."""
    names = [name for name in parameters if name not in ("epsilon", SAMPLES_PARAMETER)]
    return ", ".join(f"{_SYMBOLS.get(name, name)} = {parameters[name]:.3g}" for name in names)

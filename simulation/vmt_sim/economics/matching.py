"""Matching of the agents who give up a good with the agents who receive it."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def match_quantities(
    givers: Iterable[tuple[T, float]], takers: Iterable[tuple[T, float]], min_quantity: float = 0
) -> Iterator[tuple[T, T, float]]:
    """Yield (giver, taker, quantity), filling each taker's quantity from the givers in order.

    A remainder of `min_quantity` or less is dropped.
    """
    remaining_takers = iter(takers)
    taker, wanted = next(remaining_takers, (None, 0.0))
    for giver, offered in givers:
        while offered > min_quantity and taker is not None:
            if (units := min(offered, wanted)) > min_quantity:
                yield giver, taker, units
            offered, wanted = offered - units, wanted - units
            if wanted <= min_quantity:
                taker, wanted = next(remaining_takers, (None, 0.0))

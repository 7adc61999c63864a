"""Pairing those who part with a good and those who take it."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

_Who = TypeVar("_Who")


def matched(
    givers: Iterable[tuple[_Who, float]], takers: Iterable[tuple[_Who, float]], dust: float = 0
) -> Iterator[tuple[_Who, _Who, float]]:
    """Fill each taker's amount from the givers in turn. What is left below `dust` is dropped."""
    waiting = iter(takers)
    taker, wanted = next(waiting, (None, 0.0))
    for giver, offered in givers:
        while offered > dust and taker is not None:
            if (units := min(offered, wanted)) > dust:
                yield giver, taker, units
            offered, wanted = offered - units, wanted - units
            if wanted <= dust:
                taker, wanted = next(waiting, (None, 0.0))

"""Giving agents that share an id one each."""

from collections.abc import Collection, Sequence

ADDED_TO_A_REPEAT = 1_000_000


def distinct_ids(ids: Sequence[int], taken: Collection[int] = ()) -> list[int]:
    """The same ids, but for those that repeat an earlier one or are `taken`."""
    seen, used, distinct = set(taken), {*taken, *ids}, []
    latest: dict[int, int] = {}
    for given in ids:
        chosen = latest.get(given, given)
        while given in seen and chosen in used:
            chosen += ADDED_TO_A_REPEAT
        seen.add(given)
        used.add(chosen)
        latest[given] = chosen
        distinct.append(chosen)
    return distinct

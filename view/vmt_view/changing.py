"""Values that change from step to step, with which one `Drawing` describes many steps.

A diagram that `draws_many_steps` builds its drawing as usual, but passes what these functions
return for any text, number, points or list of marks that changes. For one step they return the
plain value, so painters never see a `Changing`. A shared page stores it, and looks a step up in it.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vmt_recorder.model import Floats, Ints, Mask


class Changing:
    """The base class of values that differ between steps, which are numbered from 0."""

    __slots__ = ()


@dataclass(frozen=True, slots=True, eq=False)
class Choice(Changing):
    """A value that is `values[rows[n]]` at step number n.

    That value may itself change. It is then looked up at `positions[n]`, or at n without those.
    """

    values: Sequence[Any]
    rows: Ints
    positions: Ints | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Shapes(Changing):
    """A mark's points at each step: the first `counts[n]` of `trail`, then the step's own.

    `points` holds every step's own points in turn, and `lengths` says how many each has.
    """

    points: Floats
    lengths: Ints
    trail: Floats | None = None
    counts: Ints | None = None


def changing(values: Iterable[Hashable]) -> Any:
    """Return a value that is each of `values` in turn."""
    distinct: dict[Hashable, int] = {}
    rows = [distinct.setdefault(value, len(distinct)) for value in values]
    return Choice([*distinct], np.array(rows)) if len(distinct) > 1 else next(iter(distinct))


def vary(function: Callable[..., Any], *columns: Any) -> Any:
    """Return `function` of each step's row of the `columns`, calling it once for equal rows."""
    rows = zip(*(np.ravel(column).tolist() for column in columns), strict=True)
    return map_values(lambda row: function(*row), changing(rows))


def map_values(function: Callable[[Any], Any], value: Any) -> Any:
    """Apply `function` to a plain value, or to each of the values of a `Choice`."""
    if not isinstance(value, Choice):
        return function(value)
    values = [map_values(function, each) for each in value.values]
    return Choice(values, value.rows, value.positions)


def all_values(value: Any) -> Iterator[Any]:
    """Yield every item that a value or a list ever has, in an order that only its form decides."""
    if isinstance(value, Choice | list | tuple):
        for each in value.values if isinstance(value, Choice) else value:
            yield from all_values(each)
    elif value is not None:
        yield value


def when(is_shown: Any, value: Any) -> Any:
    """Return `value` at the steps of a mask, and None at the others, for `listed` to drop."""
    mask = np.ravel(is_shown)
    if mask.all() or not mask.any():
        return value if mask[0] else None
    return Choice([None, value], mask.astype(np.int64))


def repeat(value: Any, positions: Ints) -> Any:
    """Expand a value with one entry per state to one per step. See `find_states`."""
    if positions[-1] in (0, len(positions) - 1):
        return value
    return Choice([value], np.zeros(len(positions), np.int64), positions)


def listed(*items: Any) -> list[Any]:
    """Return the items as one list, without None, and with the contents of any that is a list."""
    lists = (listed(*item) if isinstance(item, list) else [item] for item in items)
    return [item for each in lists for item in each if item is not None]


def shapes(
    points: Floats | list[Floats], trail: Floats | None = None, counts: Ints | None = None
) -> Any:
    """Return a mark's points, from an array or a list with those of each step.

    Each step's points may follow as many points of a `trail` as `counts` says.
    """
    if isinstance(points, np.ndarray) and points.ndim == 2:
        points = points[None]
    if len(points) == 1:
        own = points[0][:0] if np.isnan(points[0]).any(axis=1).all() else points[0]
        return own if trail is None or counts is None else np.r_[trail[: counts[0]], own]
    if isinstance(points, list):
        return Shapes(np.concatenate(points), np.array([*map(len, points)]), trail, counts)
    return Shapes(points.reshape(-1, 2), np.full(len(points), points.shape[1]), trail, counts)


def as_column(values: np.ndarray) -> Any:
    """Return each step's value in a column, which broadcasts along points, or one step's number."""
    return values.item() if len(values) == 1 else values[:, None]


def find_states(*columns: np.ndarray) -> tuple[Ints, Ints]:
    """Split steps into states, in which no column changes. NaN counts as equal to itself.

    Returns the first step of each state, and the state of each step.
    """
    is_new: Mask = np.arange(len(columns[0])) == 0
    for column in columns:
        now, before = column[1:], column[:-1]
        is_new[1:] |= (now != before) & ((now == now) | (before == before))
    return np.flatnonzero(is_new), is_new.cumsum() - 1

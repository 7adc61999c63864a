"""A host for code that has no model object, made of that code's variables."""

from collections.abc import Iterable, Mapping
from typing import Any


class Variables:
    """Stands in for a model. Each call of `step` records the variables as they are then."""

    __slots__ = ("collections", "metadata", "name", "records", "values")

    def __init__(self, name: str) -> None:
        self.name = name
        self.metadata: Mapping[str, Any] = {}
        self.values: Mapping[str, Any] = {}
        self.collections: tuple[Any, ...] = ()
        self.records: list[Any] = []
        """The trades, transfers and orders that belong to the next frame."""

    def update(self, values: Mapping[str, Any], collections: Iterable[Any] = ()) -> None:
        """Set the variables to search, and any collections that are known to be agents."""
        self.values, self.collections = dict(values), tuple(collections)

    def step(self) -> None:
        """Do nothing: the code that the variables belong to has already taken the step."""

"""Listing the model's own values, such as a treasury, that change during a run.

Only the `.vmtrec` stores them. With their names, a reader of the `.vmtplay` can say what it lacks.
"""

from vmt_recorder.model.model_values import ModelValue, ModelValues

CHANGING_VALUES_KEY = "changing_values"
"""Metadata key for the names of the model's values that change. The `.vmtrec` holds the values."""

_MAX_NAMES = 1_000


class ChangingValues:
    """Collects the names of the model values that do not stay as they were first set."""

    def __init__(self, first_values: ModelValues | None) -> None:
        self.names: list[str] = []
        self._seen: set[str] = set()
        self._constant: dict[str, ModelValue] = {}
        self.note(first_values)

    def note(self, values: ModelValues | None) -> bool:
        """Take one step's values. Return True if any has changed for the first time."""
        values = values or {}
        if not self._seen.issuperset(values):
            new = {n: v for n, v in values.items() if n not in self._seen and v == v}
            self._seen.update(new)
            self._constant |= new
        if self._constant.items() <= values.items() or len(self.names) >= _MAX_NAMES:
            return False
        changed = [name for name, value in self._constant.items() if values.get(name) != value]
        self._constant = {n: v for n, v in self._constant.items() if n not in changed}
        self.names = sorted([*self.names, *changed])
        return True

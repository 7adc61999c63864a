"""What to tell the user about how a table was read."""

from collections import defaultdict

_MAX_NAMES_LISTED = 40
_ORDER = (
    *("Step", "Clock", "Run", "Agent id", "Kind", "Position", "Utility", "Attributes", "States"),
    *("Links", "Patches", "Series", "Settings"),
)


class Report:
    """The report of an import for the user: how each column was read, and any assumptions made."""

    def __init__(self) -> None:
        self.columns: dict[str, list[str]] = defaultdict(list)
        """The names of the columns, by what they were read as."""
        self.notes: list[str] = []
        self.omissions: list[str] = []
        """Sentences that say which data the import left out. The recording stores them too."""

    def lines(self) -> list[str]:
        """Return a line for each use of columns, and then the notes and omissions."""
        uses = sorted(self.columns, key=lambda use: (*_ORDER, use).index(use))
        width = max(map(len, uses), default=0) + 1
        rows = [f"  {f'{use}:':{width}} {list_names(self.columns[use])}" for use in uses]
        return [*rows, *dict.fromkeys([*self.notes, *self.omissions])]


def list_names(names: list[str]) -> str:
    """Join the names of columns with commas. A very long list is cut short."""
    names = list(dict.fromkeys(map(str, names)))
    extra = len(names) - _MAX_NAMES_LISTED
    return ", ".join(names[:_MAX_NAMES_LISTED]) + (f" and {extra:,} more" if extra > 0 else "")

"""The outcome of a fork as words and a table: what matters, without the change and with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

UNKNOWN, NOT_APPLICABLE = "unknown", "–"


@dataclass(frozen=True, slots=True)
class OutcomeRow:
    """One measure as text, `before` for the run as it was and `after` for its fork.

    `direction` is 1 if the change raised the measure, -1 if it lowered it, and otherwise 0.
    `phrase` puts a value into a sentence, as in "buyers pay {}".
    """

    title: str
    before: str
    after: str
    direction: int = 0
    phrase: str = "{}"

    @classmethod
    def from_numbers(
        cls,
        title: str,
        before: float | None,
        after: float | None,
        *,
        decimals: int = 0,
        phrase: str = "{}",
    ) -> Self:
        """Return a row of two rounded numbers. None stands for one that was not recorded."""
        old, new = (format_rounded(value, decimals) for value in (before, after))
        if before is None or after is None or old == new:
            return cls(title, old, new, 0, phrase)
        return cls(title, old, new, 1 if after > before else -1, phrase)

    @property
    def clause(self) -> str:
        """The row as part of a sentence, such as "buyers pay 122 instead of 101"."""
        # A market's own words may hold braces, so `format` cannot be used.
        text = self.phrase.replace("{}", self.after)
        has_before = self.before not in (self.after, NOT_APPLICABLE)
        return f"{text} instead of {self.before}" if has_before else text


@dataclass(frozen=True, slots=True)
class OutcomeTable:
    """How a fork stands at `step`, against its parent.

    `headline` is a clause on the main result, and `details` are clauses on the others. `basis`
    says which steps the numbers are of, and `notes` are sentences on how to read them.
    """

    step: int
    rows: tuple[OutcomeRow, ...]
    headline: str
    details: tuple[str, ...] = ()
    basis: str = ""
    notes: tuple[str, ...] = ()


def join_clauses(rows: Sequence[OutcomeRow]) -> str:
    """Join the rows' clauses as in "this, that, and the other"."""
    *first, last = (row.clause for row in rows)
    return ", ".join((*first, f"and {last}")) if first else last


def format_rounded(value: float | None, decimals: int) -> str:
    """Format a number with at most this many decimals, or say that it is unknown."""
    if value is None:
        return UNKNOWN
    text = f"{round(value, decimals) + 0.0:,.{decimals}f}".replace("-", "−")
    return text.rstrip("0").rstrip(".") if decimals else text

"""The user's choices on how to read a table, and the error that asks for one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from vmt_recorder.errors import RecordingError
from vmt_recorder.wording import join_words

AGENT_ROLES = ("step", "id", "kind", "x", "y")
"""What a column of an agents' table can be read as. Each has an option of the same name."""
CLASS_ROLES = (
    *("round", "buyer", "seller", "price", "bid", "ask", "quantity"),
    *("name", "role", "value", "cost"),
)
"""What a column of a class's two tables can be read as."""

_CHOICES = {"dates": ("day-first", "month-first"), "decimal": ("point", "comma")}


class ChoiceNeededError(RecordingError):
    """A table cannot be read until the user gives `option`.

    The message ends with advice on that option. A window shows only `cause`, and asks `question`.
    """

    def __init__(self, cause: str, advice: str, option: str, question: str) -> None:
        super().__init__(f"{cause} {advice}")
        self.cause, self.option, self.question = cause, option, question


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportOptions:
    """Choices that override how a table would be read. `columns` names the column for a role."""

    columns: Mapping[str, str] = field(default_factory=dict)
    run: Sequence[str] = ()
    keep: Sequence[str] = ()
    drop: Sequence[str] = ()
    dates: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    series_only: bool = False
    traders: Path | None = None
    from_python: bool = False
    """Whether messages name keyword arguments, and not the flags of `vmt import`."""

    def __post_init__(self) -> None:
        marks = {".": "point", ",": "comma"}
        object.__setattr__(self, "decimal", marks.get(self.decimal or "", self.decimal))
        for name, choices in _CHOICES.items():
            if (given := getattr(self, name)) not in (None, *choices):
                raise RecordingError(f"Choose {' or '.join(choices)} for {name}, not {given!r}.")
        if unknown := self.columns.keys() - {*AGENT_ROLES, *CLASS_ROLES}:
            roles = join_words([*AGENT_ROLES, *CLASS_ROLES], most=20)
            raise RecordingError(f"No column is read as {min(unknown)!r}. The roles are {roles}.")

    def flag(self, option: str, value: str | None = None) -> str:
        """Return an option as the user would type it, such as `--run 3` or `run="3"`."""
        if self.from_python:
            return f'{option}="{value}"' if value else f"{option}=True"
        if option in CLASS_ROLES:
            option, value = "column", f"{option}={value}"
        value = f'"{value}"' if value and " " in value else value
        return " ".join(filter(None, (f"--{option.replace('_', '-')}", value)))

    def with_answer(self, option: str, answer: str) -> Self:
        """Return these options with the user's answer to a `ChoiceNeededError`."""
        if option == "id" and not answer:
            return replace(self, series_only=True)
        if not answer:
            raise RecordingError("Type an answer, or press Esc.")
        if option in (*AGENT_ROLES, *CLASS_ROLES):
            return replace(self, columns={**self.columns, option: answer})
        if option == "run":
            return replace(self, run=(*self.run, answer))
        return replace(self, **{option: answer})  # type: ignore[arg-type]

"""The state of the "what if?" form: which run to fork, at which step, and with what change."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from vmt_recorder.errors import RecordingError
from vmt_recorder.forks import (
    ForkPlan,
    ForkSetting,
    changeable_settings,
    plan_fork,
    scenario_to_fork,
)
from vmt_recorder.run import RunReader
from vmt_recorder.wording import format_number

RUN, STEP = "run", "step"
_GIFT_PREFIX = "give "
_NO_LIMIT = "none"
_SWITCH_WORDS = ("open", "closed")
_STEP_INCREMENT = 10
_MAX_ANSWER_LENGTH = 16


@dataclass(frozen=True, slots=True)
class FormRow:
    """A row of the form. Its value is one of `choices` or, if there are none, a number.

    `now` describes what applies if the row is left alone, and `text` is the content of its field.
    """

    key: str
    title: str
    now: str = ""
    text: str = ""
    choices: tuple[str, ...] = ()


class WhatIfForm:
    """The "what if?" form. It holds one change, so filling in a row clears any other `answer`.

    Raises `RecordingError` for a run that cannot be forked.
    """

    def __init__(
        self,
        runs: Sequence[tuple[str, RunReader]],
        at: int,
        agent: int | None,
        answer: tuple[str, str] | None = None,
    ) -> None:
        self._runs, self.agent = dict(runs), agent
        self._texts = {RUN: runs[0][0], STEP: str(at)}
        self._offers = self._list_offers()
        self.answer = answer if answer and answer[0] in self._offers else None
        self.focus = self.answer[0] if self.answer else next(iter(self._offers))
        self.problem: str | None = None
        self._is_typing = False

    @property
    def run_name(self) -> str:
        return self._texts[RUN]

    @property
    def run(self) -> RunReader:
        return self._runs[self.run_name]

    @property
    def at(self) -> int | None:
        """The step to fork after, or None if the field does not hold a number."""
        digits = self._texts[STEP].replace(",", "").strip()
        return int(digits) if digits.isdecimal() else None

    @property
    def rows(self) -> list[FormRow]:
        first, last = self.run.first_step, self.run.last_step - 1
        rows = [FormRow(RUN, "Starting from", "", self.run_name, tuple(self._runs))]
        rows = rows if len(self._runs) > 1 else []
        rows.append(FormRow(STEP, "After step", f"{first:,} to {last:,}", self._texts[STEP]))
        return rows + [
            FormRow(
                key,
                offer.title,
                _describe_current(offer),
                self._text_of(key),
                () if offer.increment else _SWITCH_WORDS,
            )
            for key, offer in self._offers.items()
        ]

    def move(self, rows: int) -> None:
        """Move the focus down by this many rows, wrapping around."""
        keys = [row.key for row in self.rows]
        self.go_to(keys[(keys.index(self.focus) + rows) % len(keys)])

    def go_to(self, key: str) -> None:
        self.focus, self._is_typing = key, False

    def adjust(self, direction: Literal[-1, 1]) -> None:
        """Pick the left or right choice in the focused row, or step its number down or up."""
        row = self._focused_row()
        if row.choices:
            self._set_text(row.choices[direction > 0])
        elif row.key == STEP:
            at = (self.at or 0) + direction * _STEP_INCREMENT
            self._set_text(str(max(min(at, self.run.last_step - 1), self.run.first_step)))
        else:
            self._set_text(_step_value(self._offers[row.key], row.text, direction))
        self._is_typing = False

    def type(self, text: str) -> None:
        """Add `text` to the focused field; the first key replaces it. Empty text is a backspace."""
        row = self._focused_row()
        if not row.choices:
            kept = row.text if self._is_typing else ""
            typed = kept + text if text else row.text[:-1]
            self._set_text(typed.strip()[:_MAX_ANSWER_LENGTH])
            self._is_typing = True

    def plan(self) -> ForkPlan | None:
        """Return the plan of the fork. If the form is invalid, set `problem` and return None."""
        try:
            if self.at is None:
                raise RecordingError("Type the step after which the change is made.")
            if self.answer is None:
                raise RecordingError("Change something first: type a value, or press ← or →.")
            key, value = self.answer[0], _parse_value(self.answer[1])
            if not key.startswith(_GIFT_PREFIX):
                return plan_fork(self.run, self.at, settings={key: value})
            gift = {"to": self.agent, "good": key.removeprefix(_GIFT_PREFIX), "units": value}
            return plan_fork(self.run, self.at, gifts=[gift])
        except RecordingError as error:
            self.problem = str(error)
            return None

    def _focused_row(self) -> FormRow:
        return next(row for row in self.rows if row.key == self.focus)

    def _text_of(self, key: str) -> str:
        return self.answer[1] if self.answer and self.answer[0] == key else ""

    def _set_text(self, text: str) -> None:
        self.problem = None
        if self.focus not in self._texts:
            self.answer = (self.focus, text) if text else None
            return
        before, self._texts = self._texts, self._texts | {self.focus: text}
        try:
            self._offers = self._list_offers()
        except RecordingError as error:
            self._texts, self.problem = before, str(error)

    def _list_offers(self) -> dict[str, ForkSetting]:
        offers, agent = changeable_settings(self.run, self.at or 0), self.agent
        self.takes_gifts = scenario_to_fork(self.run).allows_gifts
        if agent is not None and self.takes_gifts:
            offers += [
                ForkSetting(
                    _GIFT_PREFIX + good,
                    f"A gift of {good} to {self.run.names.mention(agent)}",
                    5,
                    1,
                )
                for good in self.run.world.goods
            ]
        return {offer.key: offer for offer in offers}


def _describe_current(offer: ForkSetting) -> str:
    if offer.key.startswith(_GIFT_PREFIX):
        return ""
    later = (
        f"; {_format_value(offer.next_change[1])} from step {offer.next_change[0]:,}"
        if offer.next_change
        else ""
    )
    return _format_value(offer.value) + later


def _format_value(value: float | bool | None) -> str:
    if isinstance(value, bool):
        return _SWITCH_WORDS[not value]
    return _NO_LIMIT if value is None else format_number(value)


def _parse_value(text: str) -> Any:
    """Parse a field's text. Text that is not a number is left for the scenario to reject."""
    if text in _SWITCH_WORDS:
        return text == _SWITCH_WORDS[0]
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text.replace("−", "-"))
    return text


def _step_value(offer: ForkSetting, text: str, direction: int) -> str:
    """Return a field's text after its value is stepped down or up, within the offer's limits."""
    value = _parse_value(text) if text else offer.value
    if not isinstance(value, int | float) or not math.isfinite(value):
        value = offer.initial if offer.initial is not None else offer.value or 0
    else:
        value += direction * (offer.increment or 0)
    if value < offer.minimum and offer.initial is not None:
        return _NO_LIMIT
    return f"{round(min(max(value, offer.minimum), offer.maximum), 9) + 0.0:.9g}"

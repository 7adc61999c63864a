"""The question "what if?" while it is being put: from which run and step, and with what change."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from vmt_recorder.errors import RecordingError
from vmt_recorder.forks.plan import Offer, Plan, offers_for, plan_fork
from vmt_recorder.run.policy import auction_day
from vmt_recorder.run.run import Run
from vmt_recorder.wording import number

RUN, STEP = "run", "step"
_GIFT = "give "
_LIFTED = "none"
_SWITCH = ("open", "closed")
_STEP_NOTCH = 10
_LONGEST_ANSWER = 16


@dataclass(frozen=True, slots=True)
class Row:
    """A line of the question. It is answered with one of its `choices`, or else with a number.

    `now` says what holds if it is left alone, and `text` is what stands in its field.
    """

    key: str
    title: str
    now: str = ""
    text: str = ""
    choices: tuple[str, ...] = ()


class Question:
    """One thing is changed: to answer a row takes back the `answer` in any other.

    Raises `RecordingError` for a run that cannot be forked.
    """

    def __init__(
        self,
        runs: Sequence[tuple[str, Run]],
        at: int,
        agent: int | None,
        answer: tuple[str, str] | None = None,
    ) -> None:
        self._runs, self.agent = dict(runs), agent
        self._texts = {RUN: runs[0][0], STEP: str(at)}
        self._offers = self._offered()
        self.answer = answer if answer and answer[0] in self._offers else None
        self.focus = self.answer[0] if self.answer else next(iter(self._offers))
        self.problem: str | None = None
        self._is_typing = False

    @property
    def run_name(self) -> str:
        return self._texts[RUN]

    @property
    def run(self) -> Run:
        return self._runs[self.run_name]

    @property
    def at(self) -> int | None:
        digits = self._texts[STEP].replace(",", "").strip()
        return int(digits) if digits.isdecimal() else None

    @property
    def takes_gifts(self) -> bool:
        return not auction_day(self.run.metadata)

    @property
    def rows(self) -> list[Row]:
        first, last = self.run.first_step, self.run.last_step - 1
        rows = [Row(RUN, "Starting from", "", self.run_name, tuple(self._runs))]
        rows = rows if len(self._runs) > 1 else []
        rows.append(Row(STEP, "After step", f"{first:,} to {last:,}", self._texts[STEP]))
        return rows + [
            Row(key, offer.title, _now(offer), self._text_of(key), _SWITCH * (not offer.notch))
            for key, offer in self._offers.items()
        ]

    def move(self, rows: int) -> None:
        keys = [row.key for row in self.rows]
        self.go_to(keys[(keys.index(self.focus) + rows) % len(keys)])

    def go_to(self, key: str) -> None:
        self.focus, self._is_typing = key, False

    def turn(self, direction: Literal[-1, 1]) -> None:
        """Choose the left or the right of two choices, or go a notch down or up."""
        row = self._focused()
        if row.choices:
            self._put(row.choices[direction > 0])
        elif row.key == STEP:
            at = (self.at or 0) + direction * _STEP_NOTCH
            self._put(str(max(min(at, self.run.last_step - 1), self.run.first_step)))
        else:
            self._put(_turned(self._offers[row.key], row.text, direction))
        self._is_typing = False

    def type(self, text: str) -> None:
        """The first letter replaces what stood in the field. No text takes the last one back."""
        row = self._focused()
        if not row.choices:
            typed = row.text * self._is_typing + text if text else row.text[:-1]
            self._put(typed.strip()[:_LONGEST_ANSWER])
            self._is_typing = True

    def plan(self) -> Plan | None:
        """None if the answer will not do, and `problem` then says why."""
        try:
            if self.at is None:
                raise RecordingError("Type the step after which the change is made.")
            if self.answer is None:
                raise RecordingError("Change something first: type a value, or press ← or →.")
            key, value = self.answer[0], _value_of(self.answer[1])
            if not key.startswith(_GIFT):
                return plan_fork(self.run, self.at, settings={key: value})
            gift = {"to": self.agent, "good": key.removeprefix(_GIFT), "units": value}
            return plan_fork(self.run, self.at, gifts=[gift])
        except RecordingError as error:
            self.problem = str(error)
            return None

    def _focused(self) -> Row:
        return next(row for row in self.rows if row.key == self.focus)

    def _text_of(self, key: str) -> str:
        return self.answer[1] if self.answer and self.answer[0] == key else ""

    def _put(self, text: str) -> None:
        self.problem = None
        if self.focus not in self._texts:
            self.answer = (self.focus, text) if text else None
            return
        before, self._texts = self._texts, self._texts | {self.focus: text}
        try:
            self._offers = self._offered()
        except RecordingError as error:
            self._texts, self.problem = before, str(error)

    def _offered(self) -> dict[str, Offer]:
        offers, agent = offers_for(self.run, self.at or 0), self.agent
        if agent is not None and self.takes_gifts:
            offers += [
                Offer(_GIFT + good, f"A gift of {good} to {self.run.names.of(agent)}", 5, 1)
                for good in self.run.world.goods
            ]
        return {offer.key: offer for offer in offers}


def _now(offer: Offer) -> str:
    if offer.key.startswith(_GIFT):
        return ""
    later = f"; {_shown(offer.later[1])} from step {offer.later[0]:,}" if offer.later else ""
    return _shown(offer.value) + later


def _shown(value: float | bool | None) -> str:
    if isinstance(value, bool):
        return _SWITCH[not value]
    return _LIFTED if value is None else number(value)


def _value_of(text: str) -> Any:
    """Text that is no number is left for the scenario to refuse."""
    if text in _SWITCH:
        return text == _SWITCH[0]
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text.replace("−", "-"))
    return text


def _turned(offer: Offer, text: str, direction: int) -> str:
    value = _value_of(text) if text else offer.value
    if not isinstance(value, int | float) or not math.isfinite(value):
        value = offer.start if offer.start is not None else offer.value or 0
    else:
        value += direction * (offer.notch or 0)
    if value < offer.least and offer.start is not None:
        return _LIFTED
    return f"{round(min(max(value, offer.least), offer.most), 9) + 0.0:.9g}"

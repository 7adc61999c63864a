"""The state of the "what if?" form: which run to fork, at which step, and with what change."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.forks import (
    ForkPlan,
    ForkSetting,
    SimulationRecipe,
    list_fork_settings,
    list_model_settings,
    plan_fork,
    scenario_to_fork,
)
from vmt_recorder.replay import ModelCode
from vmt_recorder.run import RunReader
from vmt_recorder.wording import format_number
from vmt_view.state.commands import FOCUS_KEYS, EditRow
from vmt_view.state.prediction import name_step

RUN, STEP = "run", "step"
_GIFT_PREFIX = "give "
_NO_LIMIT = "none"
_SWITCH_VALUES = {"open": True, "closed": False, "true": True, "false": False}
_SWITCH_VALUES |= {"yes": True, "no": False}
_MAX_SETTINGS_SHOWN = 13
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

    `code_of(run)` gives the user's code for a run that is not of the bundled economy. With
    `in_lesson`, the answer is shown on the lesson's picture. Raises `RecordingError` for a run that
    cannot be forked.
    """

    def __init__(
        self,
        runs: Sequence[tuple[str, RunReader]],
        at: int,
        agent: int | None,
        answer: tuple[str, str] | None = None,
        code_of: Callable[[RunReader], ModelCode | None] = lambda run: None,
        *,
        in_lesson: bool = False,
    ) -> None:
        self._runs, self.agent, self._code_of = dict(runs), agent, code_of
        self._texts = {RUN: runs[0][0]}
        self._day_length = self.run.market.period if self.code is None else None
        """The steps in a day, if the form counts in days."""
        self._texts[STEP] = str(at // self._day_length + 1 if self._day_length else at)
        self._settings = self._list_settings()
        self.answer = answer if answer and answer[0] in self._settings else None
        self.focus = self.answer[0] if self.answer else next(iter(self._settings))
        self.problem: str | None = None
        self.in_lesson = in_lesson
        self._is_typing, self._first_shown = False, 0
        self.edit(EditRow(self.focus))

    @property
    def code(self) -> ModelCode | None:
        """The user's code, if the fork will run that."""
        return self._code_of(self.run)

    @property
    def run_name(self) -> str:
        return self._texts[RUN]

    @property
    def run(self) -> RunReader:
        """The run that is chosen in the form as the one to fork."""
        return self._runs[self.run_name]

    @property
    def at(self) -> int | None:
        """The step to fork after, or None if the field does not hold a number."""
        digits = self._texts[STEP].replace(",", "").strip()
        if not digits.isdecimal():
            return None
        return (int(digits) - 1) * self._day_length if self._day_length else int(digits)

    @property
    def _start_range(self) -> tuple[int, int]:
        """The first and the last step, or day, that the form's field for it may hold."""
        first, last = self.run.first_step, self.run.last_step - 1
        if length := self._day_length:
            return math.ceil(first / length) + 1, last // length + 1
        return first, last

    @property
    def rows(self) -> list[FormRow]:
        """The form's rows: the run (if there is a choice), the step, and each setting."""
        first, last = self._start_range
        title = f"From {self.run.market.period_name}" if self._day_length else "After step"
        rows = [FormRow(RUN, "Starting from", "", self.run_name, tuple(self._runs))]
        rows = rows if len(self._runs) > 1 else []
        rows.append(FormRow(STEP, title, f"{first:,} to {last:,}", self._texts[STEP]))
        for key, setting in self._settings.items():
            text = self.answer[1] if self.answer and self.answer[0] == key else ""
            now = _describe_current(setting, self.run)
            choices = () if setting.increment else setting.choices
            rows.append(FormRow(key, setting.title, now, text, choices))
        return rows

    @property
    def visible_rows(self) -> list[FormRow]:
        """The rows that are scrolled into view. The run and the step always are."""
        rows, start = self.rows, self._first_shown
        fixed = len(rows) - len(self._settings)
        return rows[:fixed] + rows[fixed + start : fixed + start + _MAX_SETTINGS_SHOWN]

    @property
    def scroll_hint(self) -> str | None:
        """Words on which settings are in view, or None if all are."""
        first, count = self._first_shown + 1, len(self._settings)
        last = min(first + _MAX_SETTINGS_SHOWN - 1, count)
        return (
            f"{first} to {last} of {count:,}. Scroll for more."
            if last - first + 1 < count
            else None
        )

    def scroll(self, rows: int) -> None:
        last = max(len(self._settings) - _MAX_SETTINGS_SHOWN, 0)
        self._first_shown = min(max(self._first_shown + rows, 0), last)

    def press(self, key: str) -> None:
        """Handle a key that moves the focus, adjusts the focused row, or deletes a character."""
        if key in FOCUS_KEYS:
            keys = [row.key for row in self.rows]
            self.edit(EditRow(keys[(keys.index(self.focus) + FOCUS_KEYS[key]) % len(keys)]))
        elif key in ("←", "→"):
            self.edit(EditRow(self.focus, -1 if key == "←" else 1))
        elif key.endswith("Backspace"):
            self.type("")

    def edit(self, command: EditRow) -> None:
        """Focus a row. With a direction, also pick its left or right choice, or step its number."""
        self.focus, self._is_typing = command.key, False
        if self.focus in self._settings:
            above = [*self._settings].index(self.focus) - self._first_shown
            self.scroll(min(above, 0) + max(above - _MAX_SETTINGS_SHOWN + 1, 0))
        if not (direction := command.direction):
            return
        row = self._focused_row()
        if row.choices:
            self._set_field_text(row.choices[direction > 0])
        elif row.key == STEP:
            (first, last), typed = self._start_range, _parse_value(row.text.replace(",", ""))
            start = typed if type(typed) is int else 0
            start += direction * (1 if self._day_length else _STEP_INCREMENT)
            self._set_field_text(str(max(min(start, last), first)))
        else:
            self._set_field_text(_step_value(self._settings[row.key], row.text, direction))

    def type(self, text: str) -> None:
        """Add `text` to the focused field; the first key replaces it. Empty text is a backspace."""
        row = self._focused_row()
        if not row.choices:
            kept = row.text if self._is_typing else ""
            typed = kept + text if text else row.text[:-1]
            self._set_field_text(typed.strip()[:_MAX_ANSWER_LENGTH])
            self._is_typing = True

    def plan(self) -> ForkPlan | None:
        """Return the plan of the fork. If the form is invalid, set `problem` and return None."""
        try:
            at, answer = self._checked_step(), self._checked_answer()
            key, value = answer[0], _parse_value(answer[1])
            if (code := self.code) is not None:
                return plan_fork(self.run, at, settings={key: value}, recipe=SimulationRecipe(code))
            if not key.startswith(_GIFT_PREFIX):
                return plan_fork(self.run, at, settings={key: value})
            gift = {"to": self.agent, "good": key.removeprefix(_GIFT_PREFIX), "units": value}
            return plan_fork(self.run, at, gifts=[gift])
        except RecordingError as error:
            self.problem = str(error)
            return None

    def _checked_step(self) -> int:
        (first, last), at = self._start_range, self.at
        if self._day_length and (at is None or not first <= at // self._day_length + 1 <= last):
            raise RecordingError(
                f"Type a {self.run.market.period_name} from {first:,} to {last:,}."
            )
        if at is None:
            raise RecordingError("Type the step after which the change is made.")
        return at

    def _checked_answer(self) -> tuple[str, str]:
        """Return the answer. With none, the focused row takes its other choice, if it has two."""
        setting = self._settings.get(self.focus)
        if self.answer is None and setting and not setting.increment:
            now = _format_setting(setting.value, setting.choices)
            if now in setting.choices:
                self.answer = setting.key, setting.choices[now == setting.choices[0]]
        if self.answer is None:
            raise RecordingError("Change something first: type a value, or press ← or →.")
        return self.answer

    def _focused_row(self) -> FormRow:
        return next(row for row in self.rows if row.key == self.focus)

    def _set_field_text(self, text: str) -> None:
        self.problem = None
        if self.focus not in self._texts:
            self.answer = (self.focus, text) if text else None
            return
        before, self._texts = self._texts, self._texts | {self.focus: text}
        try:
            self._settings = self._list_settings()
            self.scroll(0)
            if self.answer and self.answer[0] not in self._settings:
                self.answer = None
        except RecordingError as error:
            self._texts, self.problem = before, str(error)

    def _list_settings(self) -> dict[str, ForkSetting]:
        """Return what can be changed at the chosen step, by key, including gifts to the agent."""
        if self.code is not None:
            self.takes_gifts = False
            if not (found := list_model_settings(self.run, self.at or 0, self.code, self.agent)):
                raise RecordingError(f"{self.run.name} holds no number or switch to change.")
            return {setting.key: setting for setting in found}
        scenario = scenario_to_fork(self.run)
        settings, agent = list_fork_settings(scenario, max(self.at or 0, 0)), self.agent
        self.takes_gifts = scenario.allows_gifts
        if agent is not None and self.takes_gifts:
            for good in self.run.world.goods:
                title = f"A gift of {good} to {self.run.names.mention(agent)}"
                settings.append(ForkSetting(_GIFT_PREFIX + good, title, 5, 1))
        return {setting.key: setting for setting in settings}


def _describe_current(setting: ForkSetting, run: RunReader) -> str:
    """Return a setting's present value as text, with its next scheduled change if any."""
    if setting.key.startswith(_GIFT_PREFIX):
        return ""
    now = _format_setting(setting.value, setting.choices)
    if not setting.next_change:
        return now
    step, later = setting.next_change
    return f"{now}; {_format_setting(later, setting.choices)} from {name_step(run, step)}"


def _format_setting(value: float | bool | str | None, words: tuple[str, str]) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return words[not value]
    if value != value:
        return "varies"
    return _NO_LIMIT if value is None else format_number(value)


def _parse_value(text: str) -> Any:
    """Parse a field's text. Text that is not a number is left for the scenario to reject."""
    if text in _SWITCH_VALUES:
        return _SWITCH_VALUES[text]
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text.replace("−", "-"))
    return text


def _step_value(setting: ForkSetting, text: str, direction: int) -> str:
    """Return a field's text after its value is stepped down or up, within the setting's limits."""
    current: Any = setting.value
    value = _parse_value(text) if text else current
    if not isinstance(value, int | float) or not math.isfinite(value):
        value = setting.initial if setting.initial is not None else current or 0
    elif setting.is_factor:
        value *= (setting.increment or 1) ** direction
    else:
        value += direction * (setting.increment or 0)
    if value < setting.minimum and setting.initial is not None:
        return _NO_LIMIT
    return f"{round(min(max(value, setting.minimum), setting.maximum), 9) + 0.0:.9g}"

"""Working out the numbers that a lesson's text takes from its runs."""

import ast
import math
import operator
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from vmt_lessons.recordings import LessonRecordings
from vmt_recorder.conditions import Condition, RunNumbers, closest_word
from vmt_recorder.errors import RecordingError
from vmt_recorder.model import Floats
from vmt_recorder.run import frame_if_readable
from vmt_view.markets.quantities import market_quantities, substitution_rate
from vmt_view.outcome_table import format_rounded
from vmt_view.playback.viewed_run import ViewedRun

SELECTED_AGENTS = "first", "second"
"""The words for the agents that a scene has selected."""
_MOMENTS = "before", "initial", "start", "end"
_OVER_THE_SCENE: dict[str, Callable[[Floats], Any]] = {
    "lowest": np.min,
    "highest": np.max,
    "average": np.mean,
    "total": np.sum,
}
_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_RATE = "mrs"
_TYPED_SIGNS = str.maketrans("−–×÷“”\u2018’", "--*/\"\"''")
_MAX_DECIMALS, _TOO_LARGE = 9, 1e18


@dataclass(frozen=True, slots=True)
class Viewpoint:
    """The `run`, `step` and `agents` for which an expression in a lesson's text is evaluated.

    The scene plays from `first_step`, and has a `selection` of agents.
    """

    run: ViewedRun
    first_step: int
    step: int
    selection: tuple[int, ...] = ()
    agents: tuple[int, ...] = ()


class LessonNumbers:
    """Evaluates expressions such as `buyers_price - before.buyers_price`. Raises `ValueError`.

    `definitions` are the lesson's own names. Each value is rounded as it would be shown before it
    is added or multiplied, so that the numbers on a slide add up.
    """

    def __init__(self, recordings: LessonRecordings, definitions: Mapping[str, str]) -> None:
        self._recordings, self._definitions = recordings, definitions
        self._numbers_of, self._defined = cache(RunNumbers), cache(self._evaluate_definition)
        self._derived = cache(_derived_numbers)
        self._unfinished: list[str] = []

    def text(self, expression: str, at: Viewpoint) -> str:
        """Return the value of an expression as it is shown."""
        node = _parse(expression)
        value = self._evaluate(node, at)
        is_rounded = isinstance(node, ast.Call) and ast.unparse(node.func) == "round"
        return format_rounded(value if is_rounded else round_for_display(value), _MAX_DECIMALS)

    def value(self, expression: str, at: Viewpoint) -> float:
        """Return the value of an expression without rounding, as a place in a diagram needs."""
        return self._evaluate(_parse(expression), at, exact=True)

    def _evaluate(self, node: ast.expr, at: Viewpoint, *, exact: bool = False) -> float:
        value = self._compute(node, at, exact)
        if not abs(value) < _TOO_LARGE:
            raise ValueError(f"{ast.unparse(node)} has no value at step {at.step:,}.")
        return value

    def _compute(self, node: ast.expr, at: Viewpoint, exact: bool) -> float:
        match node:
            case ast.Constant(int() | float() as number):
                return float(min(number, _TOO_LARGE))
            case ast.UnaryOp(ast.USub(), operand):
                return -self._evaluate(operand, at, exact=exact)
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                # Dividing by a small number would magnify its rounding.
                is_ratio = isinstance(op, ast.Div)
                a, b = (self._evaluate(each, at, exact=exact or is_ratio) for each in (left, right))
                return math.nan if is_ratio and not b else _ARITHMETIC[type(op)](a, b)
            case ast.Call(ast.Name("abs"), [inner], []):
                return abs(self._evaluate(inner, at, exact=exact))
            case ast.Call(ast.Name("round"), [inner, ast.Constant(int(decimals))], []):
                return round(self._evaluate(inner, at, exact=True), min(decimals, _MAX_DECIMALS))
            case ast.Call(ast.Name("round"), [inner], []):
                return round(self._evaluate(inner, at, exact=True), 0)
            case ast.Call(ast.Name(word), [inner], []) if other := self._moved(at, word):
                return self._evaluate(inner, other, exact=exact)
            case ast.Call(ast.Name(name), arguments, []) if "." in name:
                word, _, function = name.partition(".")
                inner = ast.Call(ast.Name(function), arguments, [])
                return self._evaluate(ast.Call(ast.Name(word), [inner], []), at, exact=exact)
            case ast.Name(name) if self._spelling(name, at) is None:
                return self._look_up(name, at, exact)
        value = self._read(node, at)
        return value if exact else round_for_display(value)

    def _look_up(self, name: str, at: Viewpoint, exact: bool) -> float:
        """Return a number that is not recorded: the lesson's own, theory's, or one elsewhere."""
        if name.casefold() in self._definitions:
            return self._defined(name.casefold(), at, exact)
        if (value := self._derived(at).get(name.casefold())) is not None:
            return value if exact else round_for_display(value)
        word, _, rest = name.partition(".")
        if rest and (other := self._moved(at, word)):
            return self._evaluate(ast.Name(rest), other, exact=exact)
        raise self._unknown_name_error(name, at)

    def _evaluate_definition(self, name: str, at: Viewpoint, exact: bool) -> float:
        if name in self._unfinished:
            raise ValueError(f"{name} is defined in terms of itself, under [numbers].")
        self._unfinished.append(name)
        try:
            return self._evaluate(_parse(self._definitions[name]), at, exact=exact)
        finally:
            self._unfinished.pop()

    def _read(self, node: ast.expr, at: Viewpoint) -> float:
        """Return a recorded value: the mean of its agents', or else one over the scene's steps."""
        combine, steps = _OVER_THE_SCENE["average"], (at.step, at.step)
        match node:
            case ast.Call(ast.Name(word), [inner], []) if word in _OVER_THE_SCENE:
                first, last = sorted((at.first_step, at.step))
                combine, node, steps = _OVER_THE_SCENE[word], inner, (min(first + 1, last), last)
        node = self._resolve_names(deepcopy(node), at)
        values = self._numbers_of(at.run).evaluate(node, *steps, at.agents)
        return float(combine(values)) if len(values) else math.nan

    def _resolve_names(self, node: ast.expr, at: Viewpoint) -> ast.expr:
        """Give recorded values their own spelling, and put numbers in place of all other names."""
        if isinstance(node, ast.Name):
            name = self._spelling(node.id, at)
            return ast.Name(name) if name else ast.Constant(self._look_up(node.id, at, exact=True))
        for field, child in ast.iter_fields(node):
            if isinstance(child, ast.expr) and field != "func":
                setattr(node, field, self._resolve_names(child, at))
            elif isinstance(child, list) and all(isinstance(each, ast.expr) for each in child):
                child[:] = [self._resolve_names(each, at) for each in child]
        return node

    def _spelling(self, name: str, at: Viewpoint) -> str | None:
        """Return a recorded value's name as the run spells it, or None if it has no such value."""
        numbers = self._numbers_of(at.run)
        if name.casefold() in self._definitions:
            return None
        if name not in numbers.names:
            numbers.learn_names_at(at.step)
        return name if name in numbers.names else _find_word(name, numbers.names.listed())

    def _moved(self, at: Viewpoint, word: str) -> Viewpoint | None:
        """Return the viewpoint that a word such as "before" or "Ann" leads to, if there is one."""
        run, folded = at.run, word.casefold()
        if folded in _MOMENTS:
            steps = {"initial": at.first_step, "start": run.first_step, "end": run.last_step}
            step = steps[folded] if folded in steps else _step_before_change(run, at.step)
            return replace(at, first_step=step, step=step)
        if folded in SELECTED_AGENTS:
            return replace(at, agents=(selected_agent(at.selection, folded),))
        if folded in self._recordings.paths:
            return replace(at, run=self._recordings.open(folded).main)
        if label := _find_word(word, run.names.ids_by_label):
            return replace(at, agents=tuple(run.names.ids_by_label[label]))
        agents = frame.agents if (frame := frame_if_readable(run, at.step)) else None
        if agents and (kind := _find_word(word, filter(None, agents.kind.names))):
            return replace(at, agents=tuple(agents.id[agents.kind.equals(kind)].tolist()))
        return None

    def _unknown_name_error(self, name: str, at: Viewpoint) -> ValueError:
        others = [*self._definitions, *self._derived(at)]
        known = sorted({*self._numbers_of(at.run).names.listed(), *others}, key=str.casefold)
        if "." in name:
            words = ", ".join((*_MOMENTS, *SELECTED_AGENTS, *self._recordings.paths))
            hint = f" Before a dot, write {words}, or the name of an agent or a group."
        else:
            hint = f" Did you mean {close}?" if (close := closest_word(name, known)) else ""
        return ValueError(f"there is no number {name} here.{hint} There are: {', '.join(known)}.")


def selected_agent(selection: tuple[int, ...], word: str) -> int:
    """Return the id in `selection` that a lesson means by the `word` "first" or "second"."""
    if (index := SELECTED_AGENTS.index(word)) >= len(selection):
        raise ValueError(f"the scene has no {word} selected agent; add select.")
    return selection[index]


def round_for_display(value: float) -> float:
    """Round a number to what a class can take in: 122, 13.5, 1.99 or 0.074. Halves stay."""
    if not 0 < (size := abs(value)) < math.inf or (2 * value) % 1 == 0:
        return value
    if size < 0.1:
        return round(float(f"{value:.2g}"), _MAX_DECIMALS)
    return round(value, 0 if size >= 20 else 1 if size >= 10 else 2)


def _derived_numbers(at: Viewpoint) -> dict[str, float]:
    """Return the numbers that are not recorded, but follow from the market's policy and theory."""
    if (frame := frame_if_readable(at.run, at.step)) is None:
        return {}
    rate = substitution_rate(at.run, frame, *at.agents) if len(at.agents) == 1 else None
    return market_quantities(at.run, frame) | ({} if rate is None else {_RATE: rate})


def _parse(expression: str) -> ast.expr:
    if not expression.strip():
        raise ValueError("put the name of a number between {{ and }}.")
    try:
        return Condition(expression.translate(_TYPED_SIGNS)).tree
    except RecordingError as error:
        raise ValueError(f"“{expression.strip()}” is not a calculation. {error}") from None


def _find_word(word: str, choices: Iterable[str]) -> str | None:
    """Return the choice that equals `word` apart from letter case, or None unless just one does."""
    found = [each for each in choices if each.casefold() == word.casefold()]
    return word if word in found else found[0] if len(found) == 1 else None


def _step_before_change(run: ViewedRun, step: int) -> int:
    """Return the last step before the latest change of rules or of phase, up to `step`."""
    starts = [*(change.step for change in run.changes), *(start for start, _ in run.phases[1:])]
    if not (earlier := [start for start in starts if start <= step]):
        raise ValueError(f"nothing has changed by step {step:,}, so there is no before.")
    return run.step_at(run.index_of(max(earlier) - 1))

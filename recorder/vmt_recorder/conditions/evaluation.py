"""Evaluating a condition's syntax tree on the columns of a batch of steps.

A truth value is a number: 1, 0, or NaN for unknown. As in SQL, anything computed from an unknown
value is unknown, except that `false and unknown` is false and `true or unknown` is true.
"""

import ast
import operator
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from vmt_recorder.conditions.syntax import AGGREGATES, closest_word
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.columns import take_rows
from vmt_recorder.model.values import ABSENT, Categorical, Floats, Mask, as_float, is_absent
from vmt_recorder.run.batches import StepBatch
from vmt_recorder.wording import format_exact, join_words

NUMBER, TEXT, LINK = "a number", "text", "a link"
_ARITHMETIC = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.Is: operator.eq,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_NEGATED: dict[type, ast.cmpop] = {ast.NotEq: ast.Eq(), ast.IsNot: ast.Eq(), ast.NotIn: ast.In()}
_EXTREMES = {"min": (np.minimum, np.inf), "max": (np.maximum, -np.inf)}
_FUNCTIONS = "change", "abs", "isnan", "len", *AGGREGATES


class Value(NamedTuple):
    """A column with a row for each agent at each step or, if not `per_agent`, for each step."""

    data: Any
    per_agent: bool
    type: str = NUMBER

    def format(self, row: int) -> str:
        """Return the value at one row as it would be written in a condition."""
        value = self.data[row]
        if _is_missing(take_rows(self.data, np.array([row])))[0]:
            return "unknown"
        if self.type == LINK:
            return join_words(value) or "None"
        return f'"{value}"' if self.type == TEXT else format_exact(value.item())


class Evaluator:
    """Evaluates parts of a condition on one batch, given the values of its names."""

    def __init__(self, batch: StepBatch, named: dict[str, Value]) -> None:
        self.batch, self._named = batch, named

    def truth(self, node: ast.expr) -> Value:
        """Return whether `node` holds. A number holds unless it is 0, and a link unless empty."""
        value = self.value(node)
        if value.type == TEXT:
            raise _error(node, 'is text, not a condition. Compare it, as in state in ("A", "B")')
        data = _map_to_numbers(value.data, len) if value.type == LINK else value.data
        return Value(np.where(np.isnan(data), ABSENT, data != 0), value.per_agent)

    def value(self, node: ast.expr) -> Value:
        match node:
            case ast.Name(name):
                return self._named[name]
            case ast.Constant(str() as text):
                return Value(Categorical.constant(text, len(self.batch.steps)), False, TEXT)
            case ast.Constant(int() | float() as number):
                # An id may need all 64 bits, so a whole number is not made a float.
                is_id = isinstance(number, int) and number < 2**63
                numbers = np.full(len(self.batch.steps), int(number) if is_id else as_float(number))
                return _checked_constant(node, Value(numbers, False))
            case ast.UnaryOp(ast.Not(), operand):
                return _negate(self.truth(operand))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                value = self._number(operand)
                return value._replace(data=-value.data) if isinstance(sign, ast.USub) else value
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                a, b, per_agent = self._align(self._number(left), self._number(right))
                result = _ARITHMETIC[type(op)](a, b, dtype=float)
                # Anything to the power of 0 is 1 in floating point, even an unknown value.
                result = np.where(np.isnan(a), a, np.where(np.isnan(b), b, result))
                return _checked_constant(node, Value(result, per_agent))
            case ast.BoolOp(op, parts):
                return self._combine(list(map(self.truth, parts)), isinstance(op, ast.Or))
            case ast.Compare(left, ops, others):
                pairs = zip(ops, pairwise([left, *others]), strict=True)
                return self._combine([self._compare(op, *pair) for op, pair in pairs], False)
            case ast.Call(ast.Name(function), arguments, []):
                return self._call(node, function, arguments)
        raise _error(node, "cannot be part of a condition. Use names, numbers, text and operators")

    def describe(self, node: ast.expr, row: int) -> str:
        """Return the value of `node` for the agent at `row`, in the last step of the batch."""
        value = self.value(node)
        text = value.format(row := row if value.per_agent else -1)
        match node:
            case ast.Call(ast.Name("change"), [argument]) if not np.isnan(value.data[row]):
                rows = self.batch.previous_rows if value.per_agent else self.batch.previous_steps
                changed = self.value(argument)
                text = text if changed.type == NUMBER else str(bool(value.data[row]))
                return f"{text} (from {changed.format(rows[row])})"
        return text

    def _number(self, node: ast.expr) -> Value:
        if (value := self.value(node)).type != NUMBER:
            raise _error(node, f"is {value.type}, where a number is needed")
        return value

    def _rows(self, value: Value) -> Any:
        return value.data if value.per_agent else take_rows(value.data, self.batch.step_indexes)

    def _align(self, a: Value, b: Value) -> tuple[Any, Any, bool]:
        if a.per_agent or b.per_agent:
            return self._rows(a), self._rows(b), True
        return a.data, b.data, False

    def _combine(self, truths: list[Value], is_or: bool) -> Value:
        def combine(first: Value, second: Value) -> Value:
            a, b, per_agent = self._align(first, second)
            decided = (a == is_or) | (b == is_or)
            return Value(np.where(decided, float(is_or), a * b), per_agent)

        return reduce(combine, truths)

    def _compare(self, op: ast.cmpop, left: ast.expr, right: ast.expr) -> Value:
        if type(op) in _NEGATED:
            return _negate(self._compare(_NEGATED[type(op)], left, right))
        if isinstance(op, ast.In) and isinstance(right, ast.List | ast.Tuple | ast.Set):
            if not right.elts:
                raise _error(right, "is empty, so nothing is in it")
            return self._combine([self._compare(ast.Eq(), left, n) for n in right.elts], True)
        is_equality = isinstance(op, ast.Eq | ast.Is)
        if not (is_equality and isinstance(right, ast.Constant) and right.value is None):
            return self._compare_values(op, left, right)
        data, per_agent, kind = self.value(left)
        if kind == LINK:
            return _negate(self.truth(left))
        # The model's None is stored as its NaN is.
        is_none = _is_missing(data) if per_agent or kind == TEXT else np.isnan(data)
        return Value(is_none.astype(float), per_agent)

    def _compare_values(self, op: ast.cmpop, left: ast.expr, right: ast.expr) -> Value:
        is_equality = isinstance(op, ast.Eq | ast.Is)
        one, other = self.value(left), self.value(right)
        a, b, per_agent = self._align(one, other)
        types = one.type, other.type
        if types == (LINK, NUMBER) and is_equality:
            result = _compare_pairs(operator.contains, a, _encode(b))
        elif types == (NUMBER, LINK) and (is_equality or isinstance(op, ast.In)):
            result = _compare_pairs(operator.contains, b, _encode(a))
        elif isinstance(op, ast.In):
            raise _error(right, 'cannot follow `in`. Give a link, or a list such as ("A", "B")')
        elif types == (NUMBER, NUMBER):
            result = np.where(np.isnan(a) | np.isnan(b), ABSENT, _COMPARISONS[type(op)](a, b))
        elif types == (TEXT, TEXT) or (types == (LINK, LINK) and is_equality):
            result = _compare_pairs(_COMPARISONS[type(op)], a, b)
        else:
            cause = f"cannot be compared in this way with {ast.unparse(right)}"
            raise _error(left, f"is {one.type}, and {cause}, which is {other.type}")
        return Value(result, per_agent)

    def _call(self, node: ast.expr, function: str, arguments: list[ast.expr]) -> Value:
        match function, arguments:
            case "change", [argument]:
                return self._change(self.value(argument))
            case "abs", [argument]:
                return (value := self._number(argument))._replace(data=abs(value.data))
            case "isnan", [argument]:
                data, per_agent, _ = self._number(argument)
                return Value(np.where(_is_missing(data), ABSENT, np.isnan(data)), per_agent)
            case "len", [argument]:
                if (value := self.value(argument)).type != LINK:
                    raise _error(argument, f"is {value.type}, and len() counts a link's agents")
                return Value(_map_to_numbers(value.data, len), True)
            case "count", [] | [_]:
                truth = self.truth(arguments[0] if arguments else ast.Constant(1))
                return self._aggregate("sum", self._rows(truth), None)
            case "sum" | "mean" | "min" | "max", [_] | [_, _]:
                return self._aggregate(function, *self._aggregated(*arguments))
        if function in _FUNCTIONS:
            more = f', or also a condition: {function}(money, kind == "Firm")'
            raise _error(node, f"takes one value{more if function in AGGREGATES[1:] else ''}")
        close = closest_word(function, _FUNCTIONS)
        advice = f"Did you mean {close}()?" if close else f"Use {', '.join(_FUNCTIONS)}."
        raise RecordingError(f"A condition has no function {function}(). {advice}")

    def _aggregated(self, node: ast.expr, where: ast.expr | None = None) -> tuple[Any, Any]:
        """Return the values that a call such as `sum(node, where)` is over, and which to choose."""
        if not (value := self._number(node)).per_agent:
            raise _error(node, "has one value a step, where a value of each agent is needed")
        if where and not isinstance(where, ast.Compare | ast.BoolOp | ast.UnaryOp):
            raise _error(where, 'must choose agents by a comparison, such as kind == "Firm"')
        return value.data, where and self._rows(self.truth(where))

    def _change(self, value: Value) -> Value:
        """Return a number's increase since the step before, or whether text or a link differs."""
        rows = self.batch.previous_rows if value.per_agent else self.batch.previous_steps
        now, before = value.data, take_rows(value.data, rows)
        if value.type == NUMBER:
            change = np.where(now == before, 0, np.subtract(now, before, dtype=float))
        else:
            change = _compare_pairs(operator.ne, now, before)
        return Value(np.where(rows < 0, ABSENT, change), value.per_agent)

    def _aggregate(self, function: str, values: Any, chosen: Floats | None) -> Value:
        """Combine the values of each step's chosen agents, leaving out those that have none."""
        batch, used = self.batch, ~_is_missing(values)
        is_candidate = np.ones(len(used), bool)
        if chosen is not None:
            used, is_candidate = used & (chosen == 1), chosen != 0
        count = batch.reduce(np.add, used)
        operation, neutral = _EXTREMES.get(function, (np.add, 0))
        result = batch.reduce(operation, np.where(used, values, neutral))
        result /= count if function == "mean" else 1
        # The sum of no agents is 0, but that of agents whose values are all unknown is unknown.
        is_known = count > 0
        if function == "sum":
            is_known |= batch.reduce(np.add, is_candidate) == 0
        return Value(np.where(is_known, result, ABSENT), False)


def _error(node: ast.expr, problem: str) -> RecordingError:
    text = ast.unparse(node)
    return RecordingError(f"{text if len(text) < 80 else f'{text[:60]}…'} {problem}.")


def _checked_constant(node: ast.expr, value: Value) -> Value:
    """Return `value`, unless it has no names in it and is not finite, as `9**9**9` is not."""
    has_names = any(isinstance(each, ast.Name) for each in ast.walk(node))
    if not (has_names or np.isfinite(value.data).all()):
        raise _error(node, "is too large, or is no number. For infinity, write inf")
    return value


def _is_missing(data: Any) -> Mask:
    """Return a mask of the values that were not recorded. A recorded NaN is not one of them."""
    if isinstance(data, Categorical):
        return data.equals(None)
    return is_absent(abs(data.astype(float, copy=False)))


def _negate(truth: Value) -> Value:
    return truth._replace(data=1 - truth.data)


def _encode(numbers: Any) -> Categorical[Any]:
    distinct, codes = np.unique(numbers, return_inverse=True)
    return Categorical(codes, tuple(None if n != n else n for n in distinct.tolist()))


def _map_to_numbers(column: Categorical[Any], function: Callable[[Any], float]) -> Floats:
    results = [ABSENT if name is None else function(name) for name in column.names]
    return np.array(results, float)[column.codes]


def _compare_pairs(
    compare: Callable[[Any, Any], bool], a: Categorical[Any], b: Categorical[Any]
) -> Floats:
    """Compare two coded columns, calling `compare` only once for each distinct pair of values."""
    width, codes = len(b.names), a.codes * len(b.names) + b.codes
    pairs = np.arange(len(a.names) * width) if len(a.names) * width <= 1000 else None
    if pairs is None:
        pairs, codes = np.unique(codes, return_inverse=True)
    values = ((a.names[pair // width], b.names[pair % width]) for pair in pairs.tolist())
    results: Floats = np.array(
        [ABSENT if None in each else compare(*each) for each in values], float
    )
    return results.take(codes)

"""Parsing a condition into a syntax tree. Nothing in a condition is ever run as code."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import pairwise

from vmt_recorder.errors import RecordingError

MAX_CONDITION_LENGTH = 2_000
AGGREGATES = "count", "sum", "mean", "min", "max"
_MAX_DEPTH = 50
_EXAMPLE = 'money < 0 and kind == "Firm"'
_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`([^`]+)`""")
_TYPOS = {
    r"=[<>]": "Write <= or >=.",
    r"(?<![=!<>])=(?!=)|===": "Compare with ==.",
    r"&|\bAND\b": "Write `and` between two conditions.",
    r"\||\bOR\b": "Write `or` between two conditions.",
    r"!(?!=)|~|\bNOT\b": "Write `not` before a condition.",
    r"<>": "Write != for “is not equal to”.",
    r"\^": "Write ** for a power.",
    r"[\u2018-\u201d]": 'Put text in straight quotes, as in "Firm".',
    r"#": "A condition cannot have a comment.",
}


class Condition:
    """A parsed condition. In its `tree`, each dotted or backquoted name is a single `ast.Name`."""

    def __init__(self, text: str) -> None:
        if not isinstance(text, str) or not text.strip():
            raise RecordingError(f"Give a condition as text, such as: {_EXAMPLE}")
        if len(text) > MAX_CONDITION_LENGTH:
            raise RecordingError(
                f"The condition has {len(text):,} characters. "
                f"Shorten it to at most {MAX_CONDITION_LENGTH:,}."
            )
        self.text = re.sub(r"[\r\n]+", " ", text).strip()
        self._quoted_names: dict[str, str] = {}
        self.tree = self._join_names(_parse(_QUOTED.sub(self._replace_backquotes, self.text)), 0)
        nodes = list(_operands(self.tree, into_aggregates=True))
        self.names = names_in(self.tree)
        self.texts = list(dict.fromkeys(pair for node in nodes for pair in _compared_texts(node)))
        """Each name that is tested for being equal to some text, with that text."""
        outer = _operands(self.tree, into_aggregates=False)
        terms = (node for node in outer if isinstance(node, ast.Name | ast.Call))
        self.terms = [node for node in terms if not ast.unparse(node).startswith("abs(")]
        """The names and calls whose values explain a match."""
        self.steps_back = count_steps_back(self.tree)

    def _replace_backquotes(self, match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        placeholder = f"__quoted_{len(self._quoted_names)}"
        self._quoted_names[placeholder] = match[1]
        return f" {placeholder} "

    def _join_names(self, node: ast.expr, depth: int) -> ast.expr:
        if depth > _MAX_DEPTH:
            raise _too_deep_error()
        for field, child in ast.iter_fields(node):
            if isinstance(child, ast.expr):
                setattr(node, field, self._join_names(child, depth + 1))
            elif isinstance(child, list) and all(isinstance(each, ast.expr) for each in child):
                child[:] = [self._join_names(each, depth + 1) for each in child]
        match node:
            case ast.Name(name):
                return ast.Name(self._quoted_names.get(name, name))
            case ast.Attribute(ast.Name(name), key) | ast.Subscript(
                ast.Name(name), ast.Constant(str() | int() as key)
            ):
                return ast.Name(f"{name}.{self._quoted_names.get(str(key), key)}")
        return node


def _parse(source: str) -> ast.expr:
    # Python refuses the no-break spaces that come with pasted text.
    source = re.sub(rf"{_QUOTED.pattern}|\s", lambda m: " " if m[0].isspace() else m[0], source)
    unquoted = _QUOTED.sub("_", source)
    for pattern, advice in _TYPOS.items():
        if typo := re.search(pattern, unquoted):
            raise RecordingError(f"A condition cannot use {typo[0]}. {advice}")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.strip(), mode="eval").body
    except (RecursionError, MemoryError):
        raise _too_deep_error() from None
    except (SyntaxError, ValueError) as error:
        cause = re.split(r"\. | \(detected|; ", str(error.args[0]))[0]
        if "too many nested" in cause:
            raise _too_deep_error() from None
        raise RecordingError(
            f"The condition cannot be read: {cause}. Write it like this: {_EXAMPLE}"
        ) from None


def _too_deep_error() -> RecordingError:
    return RecordingError(f"The condition is nested more than {_MAX_DEPTH} deep. Simplify it.")


def names_in(node: ast.expr) -> list[str]:
    """Return the distinct names of values in an expression, in order."""
    nodes = _operands(node, into_aggregates=True)
    return list(dict.fromkeys(each.id for each in nodes if isinstance(each, ast.Name)))


def _operands(node: ast.expr, *, into_aggregates: bool) -> Iterator[ast.expr]:
    """Yield a node and all that it is computed from, as written, without functions' names."""
    yield node
    children: Iterable[ast.AST] = ast.iter_child_nodes(node)
    if isinstance(node, ast.Call):
        children = node.args if into_aggregates or ast.unparse(node.func) not in AGGREGATES else ()
    for child in children:
        if isinstance(child, ast.expr):
            yield from _operands(child, into_aggregates=into_aggregates)


def _compared_texts(node: ast.expr) -> Iterator[tuple[str, str]]:
    if isinstance(node, ast.Compare):
        for op, pair in zip(node.ops, pairwise([node.left, *node.comparators]), strict=True):
            is_ordering = isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE)
            for name, other in () if is_ordering else (pair, pair[::-1]):
                for each in getattr(other, "elts", [other]) if isinstance(name, ast.Name) else ():
                    if isinstance(each, ast.Constant) and isinstance(each.value, str):
                        yield ast.unparse(name), each.value


def count_steps_back(node: ast.AST) -> int:
    """Return how many earlier steps are needed to evaluate an expression at one step."""
    is_change = isinstance(node, ast.Call) and ast.unparse(node.func) == "change"
    return is_change + max(map(count_steps_back, ast.iter_child_nodes(node)), default=0)


def closest_word(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Return the choice of which `word` is most likely a misspelling, or None if none is close."""
    folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word.casefold(), folded, 1, cutoff)
    return folded[close[0]] if close else None

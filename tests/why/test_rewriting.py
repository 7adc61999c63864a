"""Rewriting a function changes neither its results nor what it evaluates, in any order."""

import ast
import asyncio
import inspect
from contextlib import nullcontext
from textwrap import dedent, indent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vmt_recorder.why.rewriting import ENTER_FUNCTION, rewrite_functions
from vmt_recorder.why.tracer import Tracer
from vmt_recorder.why.watching import Watcher


class Loud:
    """A number that logs all that is done with it, and whose truth varies from call to call."""

    def __init__(self, log, number):
        vars(self).update(log=log, number=number)

    def _note(self, what, other=0):
        other = other.number if isinstance(other, Loud) else int(other or 0)
        self.log.append((what, self.number, other))
        if len(self.log) > 400 or (what == "floordiv" and other % 3 == 0):
            raise ZeroDivisionError
        return Loud(self.log, (self.number * 7 + other + len(self.log)) % 11)

    def __bool__(self):
        return self._note("bool").number % 2 == 0

    def __iter__(self):
        return (self._note("next", index) for index in range(2))

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return self._note(f"get {name}")

    def __call__(self, *args, **kwargs):
        return self._note("call", len(args) + len(kwargs))

    def __setattr__(self, name, value):
        self._note(f"set {name}", value)

    def __setitem__(self, key, value):
        self._note("setitem", value)

    def __enter__(self):
        return self._note("enter")

    def __exit__(self, *_):
        self._note("exit")

    def __repr__(self):
        raise AssertionError("The tracer must not call a value's own code.")

    __hash__ = None


OPERATORS = "add iadd mul floordiv and lt gt eq getitem contains delattr"
for _name in OPERATORS.split():
    setattr(
        Loud, f"__{_name}__", lambda self, other, n=_name: self._note(n, n != "delattr" and other)
    )
for _name in ("neg", "abs"):
    setattr(Loud, f"__{_name}__", lambda self, n=_name: self._note(n))

EXPRESSIONS = (
    *("({} + {})", "({} * {})", "({} // {})", "({} & {})", "(-{})", "abs({})", "max({}, {})"),
    *("({} < {})", "({} < {} == {})", "({} and {})", "({} or {})", "({} or {} and {})"),
    *("({} if {} else {})", "({} if not {} else {})", "(a if {} in {} else b)"),
    *("{}.wealth", "{}[{}]", "{}.pay({}, to={})", "{}.remove({})", "a(*{})", "(lambda: {})()"),
    *("a([{} for c in a if {}])", "a(*(c for c in b if {} if {}))"),
)
STATEMENTS = (
    *("a = {}", "b += {}", "a.wealth = {}", "{}.wealth += {}", "a[{}] = {}", "a[{}] += {}", "{}"),
    *("a, b.wealth = {}", "del {}.wealth", "d: int = {}", "assert {}", "return {}", "(b := {})"),
    *("yield {}", "b = (yield {}) or a", "yield from {}", "if {}:\n    raise ValueError"),
)
BLOCKS = (
    "if {}:\n{body}",
    "if not {}:\n{body}\nelif {}:\n{body}\nelse:\n{body}",
    "if {}:\n    return a\nelif {}:\n{body}",
    "while {}:\n{body}\n    if {}:\n        break\nelse:\n{body}",
    "for b in {}:\n    if {}:\n        continue\n{body}",
    "try:\n{body}\nexcept ZeroDivisionError:\n{body}\nfinally:\n    {}",
    "with {} as a.held:\n{body}",
    "def inner(a):\n    nonlocal b\n{body}\nb = a(inner({}))",
    "match {}:\n    case 1 if {}:\n        pass\n    case _:\n        a = {}",
)


def filled(templates, parts, **named):
    def fill(template):
        values = st.tuples(*[parts] * template.count("{}"))
        return st.builds(lambda v, **n: template.format(*v, **n), values, **named)

    return st.sampled_from(templates).flatmap(fill)


expressions = st.recursive(st.sampled_from("ab"), lambda e: filled(EXPRESSIONS, e), max_leaves=5)


def indented(statements):
    return st.lists(statements, min_size=1, max_size=3).map(lambda s: indent("\n".join(s), "    "))


bodies = indented(
    st.recursive(
        filled(STATEMENTS, expressions),
        lambda inner: filled(BLOCKS, expressions, body=indented(inner)),
        max_leaves=4,
    )
)


def define(source, *, rewritten):
    tree, namespace = ast.parse(dedent(source)), {}
    if rewritten:
        rewrite_functions(tree, "<generated>")
    exec(compile(tree, "<generated>", "exec"), namespace)
    return namespace["f"]


def listening():
    return Tracer(Watcher(object(), {}, [], lambda _: None, frozenset())).listening()


def outcome(function, context):
    log = []
    try:
        with context:
            result = function(Loud(log, 1), Loud(log, 2))
            results = list(result) if inspect.isgenerator(result) else [result]
    except (AssertionError, ValueError, ZeroDivisionError) as error:
        return log, type(error), error.args
    return log, [each.number if isinstance(each, Loud) else each for each in results]


@settings(max_examples=200)
@given(bodies)
def test_a_generated_function_does_exactly_the_same_when_it_is_rewritten(body):
    source = f"def f(a, b):\n{body}"
    expected, rewritten = (
        outcome(define(source, rewritten=False), nullcontext()),
        define(source, rewritten=True),
    )
    assert ENTER_FUNCTION in rewritten.__code__.co_names
    assert outcome(rewritten, listening()) == expected
    assert outcome(rewritten, nullcontext()) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def f():\n    'Its docstring.'\n    return f.__doc__", "Its docstring."),
        ("def f(a=1):\n    b = 2\n    return locals()", {"a": 1, "b": 2}),
        ("def f():\n    global total\n    total = 2\n    total += 1\n    return total", 3),
        (
            """
            def f():
                class Base:
                    __own = 1
                    def value(self):
                        return self.__own
                class Derived(Base):
                    def value(self):
                        return super().value() + len([n for n in "ab" if n > "a"])
                return Derived().value()
            """,
            2,
        ),
        (
            """
            async def f():
                async def numbers():
                    yield 1
                    yield 2
                async def double(n):
                    return 2 * n
                return [await double(n) async for n in numbers() if n > 1]
            """,
            [4],
        ),
        ("def f():\n    return f'{1 if f else 2:>{3}}' + '{}'", "  1{}"),
    ],
)
def test_the_odd_corners_of_python_survive_rewriting(source, expected):
    with listening():
        result = define(source, rewritten=True)()
        assert (asyncio.run(result) if inspect.iscoroutine(result) else result) == expected

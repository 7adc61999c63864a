"""The messages that say why a script's run was not recorded, or only in part, and what to do."""

import ast
import difflib
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TypeGuard

from vmt_recorder.scripts.finder import ModelFinder
from vmt_recorder.scripts.loading import find_functions
from vmt_recorder.scripts.named_function import NamedFunctionFinder
from vmt_recorder.scripts.script import Script
from vmt_recorder.scripts.step_methods import StepMethodFinder
from vmt_recorder.wording import format_count, join_words

_MAX_SUGGESTIONS = 3
_TIME_WORDS = re.compile(
    r"(?<![a-z])(t|(time|step|tick|day|week|month|quarter|year|period|round|turn|iter)[a-z]*)\b",
    re.IGNORECASE,
)
_BY_HAND = "add `vmt_playback.record_frames` to the loop"


def explain_no_model(script: Script, finder: ModelFinder, sources: Mapping[str, bytes]) -> str:
    """Say why a script that ran to its end gave no recording, and name the way out."""
    trees = list(_parse(sources))
    if isinstance(finder, NamedFunctionFinder):
        return _explain_uncalled_function(script, finder, trees)
    assert isinstance(finder, StepMethodFinder)
    if method := next(iter(finder.other_methods), None):
        return f"If {method}() is the model's step, add `--every {method}`."
    if _has_started_workers():
        return _explain_workers(script)
    way_out = _suggest_every(trees)
    if agents := list(finder.agent_methods):
        return (
            f"{script.name} calls {_list_calls(agents)} on objects that are kept together, as "
            f"agents are, and steps no model that holds them. {way_out} If each of those objects "
            f"is a whole model, use `--every {agents[0]}`."
        )
    if empty := list(finder.methods_without_agents):
        return (
            f"{script.name} calls {_list_calls(empty)}, but no agents were found in the lists, "
            f"dicts or sets of that object. {way_out}"
        )
    return f"{script.name} called no model's step method, such as step() or tick(). {way_out}"


def describe_missed_steps(finder: ModelFinder) -> Iterator[str]:
    """Yield a sentence for each sign that a recording holds only a part of the script's run."""
    if not isinstance(finder, StepMethodFinder):
        return
    for method, calls in finder.missed_calls.items():
        yield (
            f"The recording starts after {format_count(calls, 'call')} of {method}(), before "
            "which no agents were found. `vmt_playback.record(model)` records from the first."
        )
    if finder.agent_methods:
        yield (
            f"The script also calls {_list_calls(list(finder.agent_methods))} outside the step "
            "that was recorded. If the recording lacks those agents, name a function that takes "
            f"the whole step with `--every FUNCTION`, or {_BY_HAND}."
        )


def _explain_uncalled_function(
    script: Script, finder: NamedFunctionFinder, trees: list[ast.Module]
) -> str:
    every = str(script.every).removesuffix("()")
    if finder.is_suspendable:
        return (
            f"{every}() is a generator or a coroutine, so its return is not the end of a step. "
            f"Give --every a plain function, or {_BY_HAND}."
        )
    defined = _defined_names(trees)
    exists = every in defined or any(not each.definition.class_name for each in finder.watched)
    if exists and not finder.watched:
        return (
            f"{every}() was never defined as a plain Python function: its `def` did not run, or a "
            "decorator has replaced it. Give --every a function that calls it."
        )
    if exists:
        return (
            _explain_workers(script) if _has_started_workers() else f"{every}() was never called."
        )
    close = difflib.get_close_matches(every, defined, _MAX_SUGGESTIONS)
    close = close or [name for name in defined if name.endswith(every.rpartition(".")[2])]
    return f"{script.name} and its own modules have no function {every}. " + (
        f"Did you mean {' or '.join(close[:_MAX_SUGGESTIONS])}?"
        if close
        else "For an installed package, give `module.function` or `Class.method`."
    )


def _explain_workers(script: Script) -> str:
    return (
        f"{script.name} started worker processes, and steps that are taken there are not seen. "
        "Run it with one process, or put `vmt_playback.record(model)` in the workers' function."
    )


def _has_started_workers() -> bool:
    """Return whether multiprocessing or loky has loaded the code that starts a process."""
    return any(re.search(r"(multiprocessing|loky\.backend)\.popen_", name) for name in sys.modules)


def _suggest_every(trees: list[ast.Module]) -> str:
    advice = "To take a frame after each call of a function, add `--every FUNCTION`"
    if names := _likely_steps(trees)[:_MAX_SUGGESTIONS]:
        advice += f", such as {' or '.join(f'`--every {name}`' for name in names)}"
    return f"{advice}. Otherwise {_BY_HAND}."


def _likely_steps(trees: list[ast.Module]) -> list[str]:
    """Return the user's functions that are called on every pass of a loop over time.

    A loop's last call comes first, because a frame is best taken when the step is complete.
    """
    defined = _defined_names(trees)
    loops = [node for tree in trees for node in ast.walk(tree) if _is_counting_loop(node)]
    names = []
    for loop in [loop for loop in loops if _TIME_WORDS.search(_loop_header(loop))] or loops:
        for statement in reversed(loop.body):
            if not hasattr(statement, "body"):
                calls = [node.func for node in ast.walk(statement) if isinstance(node, ast.Call)]
                called = (ast.unparse(call).rpartition(".")[2] for call in calls)
                names += [name for name in called if name in defined]
    plain = {node.name for tree in trees for node, owner in find_functions(tree) if not owner}
    return list(dict.fromkeys([name for name in names if name in plain] or names))


def _is_counting_loop(node: ast.AST) -> TypeGuard[ast.For | ast.While]:
    if isinstance(node, ast.For):
        return "range(" in ast.unparse(node.iter) or bool(_TIME_WORDS.search(_loop_header(node)))
    return isinstance(node, ast.While)


def _loop_header(loop: ast.For | ast.While) -> str:
    parts = [loop.test] if isinstance(loop, ast.While) else [loop.target, loop.iter]
    return " ".join(map(ast.unparse, parts))


def _defined_names(trees: list[ast.Module]) -> list[str]:
    """Return the name of each function, and each method both alone and as `Class.method`."""
    names = []
    for tree in trees:
        for node, class_name in find_functions(tree):
            names += [node.name, f"{class_name}.{node.name}"] if class_name else [node.name]
    return list(dict.fromkeys(names))


def _list_calls(methods: list[str]) -> str:
    return join_words([f"{method}()" for method in methods])


def _parse(sources: Mapping[str, bytes]) -> Iterator[ast.Module]:
    for source in sources.values():
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            yield ast.parse(source)

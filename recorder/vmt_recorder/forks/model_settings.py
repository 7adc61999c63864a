"""The numbers and switches that a fork can change in a model of the user's own."""

import ast
import difflib
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.omissions import to_one_line
from vmt_recorder.model.world import metadata_dict
from vmt_recorder.replay.code import ModelCode
from vmt_recorder.replay.settings import ALL_AGENTS
from vmt_recorder.run.agent_lookup import find_agent
from vmt_recorder.run.reader import RunReader
from vmt_recorder.wording import format_exact, match_name, plural, suggest_names
from vmt_sim.engine.what_if import ForkSetting

_MAX_KINDS = 24
_RECORDERS_OWN = re.compile(r"node$|reported\.")
"""Matches the attributes that a recording has, but that the agents themselves do not."""
_INFINITIES = math.inf, -math.inf


def list_model_settings(
    run: RunReader, at: int, code: ModelCode | None, agent: int | None = None
) -> list[ForkSetting]:
    """Return what can be set after step `at`: in an agent, in the model, and in each kind.

    Within each, values that stay the same throughout the run come first, as they are its
    parameters. A kind whose agents differ in a value has NaN for it.
    """
    agents, first = (_agents_at(run, step) for step in (at, run.first_step))
    last, found = _agents_at(run, run.last_step), []
    if agent is not None and agent in agents.id:
        owner, chosen = run.names.title(agent), agents.take(agents.id == agent)
        for name, values in _numbers(chosen).items():
            found.append(_setting(f"{agent}.{name}", f"{owner}: {name}", values[0]))
    values = {**_source_constants(code), **_model_values(run, at)}
    changing = run.debug.model_values.changing_names("value") if run.debug else []
    numbers = [_setting(name, name, v) for name, v in values.items() if not isinstance(v, str)]
    found += [each for each in numbers if each.key not in changing]
    states = [each for each in numbers if each.key in changing]
    for kind in _kinds(agents):
        then, now, later = (_numbers(_of_kind(each, kind)) for each in (first, agents, last))
        for name, column in now.items():
            owner = "All agents" if kind == ALL_AGENTS else f"All {plural(kind)}"
            value = column[0] if (column == column[0]).all() else math.nan
            setting = _setting(f"{kind}.{name}", f"{owner}: {name}", value, float(column.mean()))
            is_fixed = all({*each.get(name, column)} == {*column} for each in (then, later))
            (found if is_fixed else states).append(setting)
    return found + states


def check_model_settings(
    run: RunReader, at: int, code: ModelCode | None, given: Mapping[str, Any]
) -> tuple[dict[str, Any], str]:
    """Return settings with their keys as the model spells them, and a name for the fork.

    Raises `RecordingError`, with suggestions, for a key that the run does not have.
    """
    agents, settings, phrases = _agents_at(run, at), {}, []
    keys = [*_source_constants(code), *_model_values(run, at)]
    for kind in dict.fromkeys([*_kinds(agents), ALL_AGENTS]):
        keys += [f"{kind}.{name}" for name in _names(_of_kind(agents, kind))]
    for typed, value in given.items():
        value = value.item() if isinstance(value, np.generic) else value
        if not isinstance(value, int | float | str) or value != value or value in _INFINITIES:
            raise RecordingError(f"{typed} takes a finite number, true, false or a word.")
        key = title = match_name(str(typed), keys)
        if key is None:
            key, title = _match_agent_key(run, agents, at, str(typed), keys)
        settings[key] = value
        shown = str(value).lower() if isinstance(value, bool) else format_exact(value).strip("'")
        phrases.append(f"{title} = {shown}")
    return settings, ", ".join(phrases)


def _match_agent_key(
    run: RunReader, agents: AgentColumns, at: int, typed: str, keys: list[str]
) -> tuple[str, str]:
    """Return the key and the title of one agent's value, or raise an error with the near keys."""
    who, _, name = typed.partition(".")
    if name and (who[-1:].isdigit() or agents.label.equals(who).any()):
        agent_id = find_agent([run], who, at)
        title = run.names.title(agent_id)
        if agent_id not in agents.id:
            raise RecordingError(f"{title} is not in the model at step {at:,}.")
        names = _names(agents.take(agents.id == agent_id))
        if (known := match_name(name, names)) is not None:
            return f"{agent_id}.{known}", f"{title}’s {known}"
        keys = [f"{who}.{each}" for each in names]
    elif (name or typed.isupper()) and not difflib.get_close_matches(typed, keys, cutoff=0.85):
        # A module's constant or `args.tax` is in no recording, and only the running model can tell.
        return typed, typed
    near = [
        key for key in keys if key.partition(".")[2] == typed and key != f"{ALL_AGENTS}.{typed}"
    ]
    advice = suggest_names(near or difflib.get_close_matches(typed, keys), keys)
    raise RecordingError(f"{run.name} has no value {to_one_line(typed)!r} to set. {advice}")


def _setting(key: str, title: str, value: Any, typical: float | None = None) -> ForkSetting:
    """Return a setting that is adjusted in steps of about a tenth of its size."""
    if isinstance(value, bool):
        return ForkSetting(key, title, value=value)
    start = float(value if typical is None else typical)
    start = start if math.isfinite(start) else 0.0
    increment = 10 ** math.floor(math.log10(abs(start) / 2)) if start else 0.1
    increment = max(increment, 1) if start.is_integer() and abs(start) > 1 else increment
    if math.isnan(value):
        initial = round(start / increment) * increment
        return ForkSetting(key, title, increment, initial=initial, value=math.nan)
    return ForkSetting(key, title, increment, value=float(value))


def _agents_at(run: RunReader, step: int) -> AgentColumns:
    return run.frame_or_empty(run.frame_steps[run.index_of(step)]).agents


def _kinds(agents: AgentColumns) -> list[str]:
    kinds = [kind for kind in dict.fromkeys(agents.kind.tolist()) if kind and "." not in kind]
    return kinds[:_MAX_KINDS] or [ALL_AGENTS]


def _of_kind(agents: AgentColumns, kind: str) -> AgentColumns:
    return agents if kind == ALL_AGENTS else agents.take(agents.kind.equals(kind))


def _numbers(agents: AgentColumns) -> dict[str, Any]:
    """Return the known values of each good and attribute that any of these agents has."""
    columns = (agents.carrying | agents.attributes).items()
    known = {name: column[~np.isnan(column)] for name, column in columns}
    return {name: v for name, v in known.items() if len(v) and not _RECORDERS_OWN.match(name)}


def _names(agents: AgentColumns) -> list[str]:
    states = (name for name, column in agents.states.items() if any(column.tolist()))
    return [*_numbers(agents), *states]


def _model_values(run: RunReader, at: int) -> dict[str, Any]:
    """Return the model's own numbers, text and booleans after step `at`.

    A boolean is stored as a number during the run, so its type is taken from its starting value.
    """
    first = metadata_dict(run.metadata, "parameters")
    now = run.debug.model_values.at(at) if run.debug else {}
    values = {name: v for name, v in (first | now).items() if isinstance(v, int | float | str)}
    return {n: bool(v) if isinstance(first.get(n), bool) else v for n, v in values.items()}


def _source_constants(code: ModelCode | None) -> dict[str, Any]:
    """Return the numbers and switches that the user's files assign at their top level."""
    constants: dict[str, Any] = {}
    for file in code.source_files() if code else ():
        with suppress(OSError, SyntaxError, ValueError):
            constants |= _top_level_constants(ast.parse(file.read_bytes()))
    return constants


def _top_level_constants(module: ast.Module) -> Iterator[tuple[str, Any]]:
    for statement in module.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                with suppress(TypeError, ValueError):
                    literal = ast.literal_eval(value or "")
                    if isinstance(literal, int | float) and not name.startswith("_"):
                        yield name, literal

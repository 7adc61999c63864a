"""The jobs of a sweep: every combination of seed and setting, and the file name of each."""

import hashlib
import itertools
import json
import math
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.model.credentials import redact_reproducibly
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import to_plain_data
from vmt_recorder.run.reader import RunReader

MAX_RUNS = 100_000
_MAX_NAME_LENGTH = 120

Setting = Mapping[str, Any]
"""One combination of a sweep's parameters: a value for each key that is varied."""
StepFunction = Callable[[Any, int], object]
"""A function that is given a simulation and its seed, and takes all the steps of the run."""


@dataclass(frozen=True, slots=True)
class SweepJob:
    """Everything that a worker needs to record one run of a sweep."""

    seed: int
    setting: Setting
    build: Callable[[], Any]
    steps: int | StepFunction
    level: RecordingLevel | None
    adapter: Callable[[Any], HostAdapter] | None = None
    metrics: Mapping[str, Callable[[Any], float]] = field(default_factory=dict)
    measure: Callable[[RunReader], dict[str, Any]] | None = None
    """Computes what to send back about the run, instead of its files and its table row."""
    tracks_inputs: bool = False
    """Whether to send back a digest of each data file that the run reads."""

    @property
    def name(self) -> str:
        """The run's file stem, such as agents=20_seed=7. It is unique on any file system."""
        pairs = [*sorted(self.setting.items()), ("seed", self.seed)]
        words = [(key, value_label(value, key)) for key, value in pairs]
        name = "_".join("=".join(pair) for pair in words)
        safe = "_".join("=".join(map(_safe_for_file_name, p)) for p in words)
        if safe == name and len(name) <= _MAX_NAME_LENGTH:
            return name
        digest = hashlib.sha256(json.dumps(words).encode()).hexdigest()[:10]
        return f"{safe[-_MAX_NAME_LENGTH:].lstrip('-.')}_{digest}"


@dataclass(frozen=True, slots=True)
class SweptModel:
    """The user's simulation in a sweep. `roots` has the functions and values that define it.

    `rebuild_job(seed, setting)` returns the job of a row of the table, or None if it cannot.
    """

    roots: Mapping[str, object]
    rebuild_job: Callable[[int, Setting], SweepJob | None]


def _safe_for_file_name(word: str) -> str:
    return "-".join(re.findall(r"[a-z0-9_.-]+", word.lower()))


def value_label(value: object, key: str = "") -> str:
    """Return a value as text for the table, without any memory address, which varies by run.

    If `key` is given, credentials in the value are redacted, and a hash keeps the text unique.
    """
    plain = to_plain_data(value)
    text = _to_stable_text(plain)
    if key and (redacted := _to_stable_text(redact_reproducibly(plain, key))) != text:
        return f"{redacted} {hashlib.sha256(text.encode()).hexdigest()[:6]}"
    return text


def _to_stable_text(plain: object) -> str:
    """Return plain data as text, without memory addresses, which differ between processes."""
    text = plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)
    return re.sub(r" at 0x[0-9A-Fa-f]+", "", text)


def table_value(value: object, key: str) -> str | float:
    """Return a varied value as the results table stores it: a number, or else text."""
    plain = to_plain_data(value)
    return plain if isinstance(plain, int | float) else value_label(value, key)


def expand_grid(
    seeds: Iterable[int], vary: Mapping[str, Iterable[Any]]
) -> tuple[list[int], list[Setting]]:
    """Validate a sweep's parameters. Return the unique seeds and every combination of values."""
    try:
        seed_list = [operator.index(seed) for seed in itertools.islice(seeds, MAX_RUNS + 1)]
    except TypeError:
        raise RecordingError("The seeds must be whole numbers, such as range(1, 201).") from None
    if not seed_list:
        raise RecordingError("A sweep needs at least one seed.")
    values = {key: _validate_values(key, given) for key, given in vary.items()}
    if len(seed_list) * math.prod(map(len, values.values())) > MAX_RUNS:
        raise RecordingError(f"A sweep has at most {MAX_RUNS:,} runs. Use fewer seeds or values.")
    settings = itertools.product(*values.values())
    return list(dict.fromkeys(seed_list)), [dict(zip(values, s, strict=True)) for s in settings]


def _validate_values(key: str, given: Iterable[Any]) -> list[Any]:
    """Return the values of a varied parameter as a list. Raise if it is empty or has repeats."""
    if key == "seed":
        raise RecordingError("The seed is varied by --seeds (in Python, seeds=), not as a key.")
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise RecordingError(f"{key} needs a list of values, such as [{given!r}].")
    if not (values := list(itertools.islice(given, MAX_RUNS + 1))):
        raise RecordingError(f"{key} has no values. Give it at least one.")
    for text, count in Counter(map(value_label, values)).items():
        if count > 1:
            raise RecordingError(f"{key} has the value {text} twice. Give each value once.")
    return values

"""The runs that a sweep asks for, and the name of each."""

import hashlib
import itertools
import json
import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.model.credentials import redacted_by_form
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import plain
from vmt_recorder.run.run import Run

MAX_RUNS = 100_000
_LONGEST_NAME = 120

Setting = Mapping[str, Any]
"""One value for each key that is varied."""
Drive = Callable[[Any, int], object]
"""Takes all the steps of a run, given the simulation and its seed."""


@dataclass(frozen=True, slots=True)
class Job:
    """All that a worker needs for one run. `scratch` is a folder on a disk that it shares.

    `measure` says what to bring back of the run, in place of its row of the table.
    """

    seed: int
    setting: Setting
    build: Callable[[], Any]
    steps: int | Drive
    level: RecordingLevel | None
    adapter: Callable[[Any], HostAdapter] | None = None
    metrics: Mapping[str, Callable[[Any], float]] = field(default_factory=dict)
    scratch: Path | None = None
    measure: Callable[[Run], dict[str, Any]] | None = None
    notes_inputs: bool = False
    """Whether to bring back a digest of each file that the run reads."""

    @property
    def name(self) -> str:
        """Such as agents=20_seed=7: the same at every rerun, and distinct on any file system."""
        pairs = [*sorted(self.setting.items()), ("seed", self.seed)]
        words = [(key, label(value, key)) for key, value in pairs]
        name = "_".join("=".join(pair) for pair in words)
        safe = "_".join("=".join(map(_safe, p)) for p in words)
        if safe == name and len(name) <= _LONGEST_NAME:
            return name
        mark = hashlib.sha256(json.dumps(words).encode()).hexdigest()[:10]
        return f"{safe[-_LONGEST_NAME:].lstrip('-.')}_{mark}"


def _safe(word: str) -> str:
    return "-".join(re.findall(r"[a-z0-9_.-]+", word.lower()))


def label(value: object, key: str = "") -> str:
    """A value as the table shows it, without the memory address that would change at a rerun.

    If it is the value of a varied `key`, credentials in it are replaced, and told apart by a code.
    """
    simple = plain(value)
    text = _as_text(simple)
    if key and (redacted := _as_text(redacted_by_form(simple, key))) != text:
        return f"{redacted} {hashlib.sha256(text.encode()).hexdigest()[:6]}"
    return text


def _as_text(simple: object) -> str:
    text = simple if isinstance(simple, str) else json.dumps(simple, ensure_ascii=False)
    return re.sub(r" at 0x[0-9A-Fa-f]+", "", text)


def cell(value: object, key: str) -> str | float:
    """Return a varied value as a run's `setting` holds it: a number, or else its label."""
    return simple if isinstance(simple := plain(value), int | float) else label(value, key)


def combinations(
    seeds: Iterable[int], vary: Mapping[str, Iterable[Any]]
) -> tuple[list[int], list[Setting]]:
    """The distinct seeds, and every combination of the varied values."""
    try:
        listed = [operator.index(seed) for seed in itertools.islice(seeds, MAX_RUNS + 1)]
    except TypeError:
        raise RecordingError("The seeds must be whole numbers, such as range(1, 201).") from None
    if not listed:
        raise RecordingError("A sweep needs at least one seed.")
    values = {key: _values(key, given) for key, given in vary.items()}
    if len(listed) * math.prod(map(len, values.values())) > MAX_RUNS:
        raise RecordingError(f"A sweep has at most {MAX_RUNS:,} runs. Use fewer seeds or values.")
    settings = itertools.product(*values.values())
    return list(dict.fromkeys(listed)), [dict(zip(values, s, strict=True)) for s in settings]


def _values(key: str, given: Iterable[Any]) -> list[Any]:
    if key == "seed":
        raise RecordingError("The seed is varied by --seeds (in Python, seeds=), not as a key.")
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise RecordingError(f"{key} needs a list of values, such as [{given!r}].")
    if not (values := list(itertools.islice(given, MAX_RUNS + 1))):
        raise RecordingError(f"{key} has no values. Give it at least one.")
    seen: set[str] = set()
    for text in map(label, values):
        if text in seen:
            raise RecordingError(f"{key} has the value {text} twice. Give each value once.")
        seen.add(text)
    return values

"""Fingerprints: hashes that change whenever a value, or a file that it refers to, changes."""

import hashlib
import json
import os
import sys
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from vmt_lessons.course import shipped_lessons
from vmt_view.playback.run_set import RunSet
from vmt_view.playback.viewed_run import ViewedRun
from vmt_view.state.view import ViewState

_PACKAGES = "assets", "cli", "lessons", "recorder", "sim", "view", "viewer"
"""The packages that take part in making a video, each without its `vmt_`."""


class UnreliableRunError(Exception):
    """A run is changing or could not be read, so its files do not tell what was drawn from it."""


def fingerprint(*values: object) -> str:
    """Return a hash of plain data, dataclasses, runs and files. A `Path` stands for its contents.

    Raises `OSError` or `UnreliableRunError`. A value of any other type raises `TypeError`, so that
    a new field of a scene cannot be left out unnoticed.
    """
    return hashlib.sha256(json.dumps(values, default=_to_json).encode()).hexdigest()


@cache
def software_fingerprint() -> str:
    """Return a hash of this program's own files, and the versions of Python and all libraries."""
    paths = (path for name in _PACKAGES for path in Path(str(files(f"vmt_{name}"))).rglob("*.*"))
    # The shipped lessons are input, like any other lesson.
    lessons = set(shipped_lessons().values())
    own = {path for path in paths if path.suffix != ".pyc" and path.is_file()} - lessons
    # These folders have the version in their names, which is far quicker than reading them.
    libraries = {path.name for folder in sys.path for path in Path(folder).glob("*.dist-info")}
    return fingerprint(sys.version, libraries, own)


def installed_fonts() -> list[tuple[str, int, int]]:
    """Return the name, size and modification time of each font that may supply a missing letter."""
    from matplotlib.font_manager import findSystemFonts

    return [(file, *_version(Path(file).stat())) for file in sorted(findSystemFonts())]


def _to_json(value: object) -> object:
    """Return simpler values that stand for one which JSON cannot hold."""
    match value:
        case Path():
            return value.name, _hash_file(value.absolute(), _version(value.stat()))
        case set() | frozenset():
            return sorted(value)
        case bytes():
            return value.hex()
        case np.generic():
            return value.item()
        case np.ndarray():
            return value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).hexdigest()
        case BaseModel():
            return value.model_dump()
        case RunSet():
            pair = value.comparison
            return [*value], [*value.titles.values()], pair and (pair.repeats, pair.problem)
        case ViewedRun():
            return _run_files(value), value.notice, value.bookmarks.markers
    if not is_dataclass(value):
        raise TypeError(f"A {type(value).__name__} has no fingerprint.")
    font = Path(value.font) if isinstance(value, ViewState) and value.font else None
    return type(value).__name__, [getattr(value, field.name) for field in fields(value)], font


def _run_files(run: ViewedRun) -> list[Path]:
    """Return a run's files, if they still hold what was opened and all reads have succeeded."""
    opened = run.files.stats_at_open
    is_edited = any(_version(path.stat()) != _version(was) for path, was in opened.items())
    if is_edited or run.files.replaced or run.growing or run.damage or run.problem:
        raise UnreliableRunError(run.name)
    return [*opened]


def _version(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


@lru_cache(maxsize=256)
def _hash_file(path: Path, version: tuple[int, int]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

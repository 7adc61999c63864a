"""Parsing the valid parts of a lesson file, and collecting an error for each invalid part."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from vmt_assets.checked_toml import prefix_errors, read_toml
from vmt_lessons.schema import (
    MAIN_RUN,
    RunSourceTable,
    RunTable,
    SceneTable,
    TopLevelTable,
    normalize_name,
)
from vmt_recorder.errors import RecordingError
from vmt_recorder.wording import format_count

_MAX_ERRORS_LISTED = 30

_Table = TypeVar("_Table", TopLevelTable, RunTable, SceneTable)


@dataclass
class LessonErrors:
    """The errors found in a lesson file, each with its scene's number, or 0 outside the scenes."""

    path: Path
    found: list[tuple[int, str]] = field(default_factory=list)

    def add(self, message: str, scene: int = 0) -> None:
        self.found.append((scene, f"scene {scene}: {message}" if scene else message))

    def has_error_in(self, scene: int, mentioning: str = "") -> bool:
        return any(number == scene and mentioning in message for number, message in self.found)

    @contextmanager
    def catch(self, key: str, scene: int = 0) -> Iterator[None]:
        """Catch the block's `ValueError` or `RecordingError`, and list it under the TOML `key`."""
        try:
            yield
        except (RecordingError, ValueError) as error:
            self.add(f"{key}: {error}", scene)

    def raise_if_any(self) -> None:
        """Raise one `RecordingError` with a line for each distinct error, in scene order."""
        found = sorted(dict.fromkeys(self.found), key=lambda error: error[0])
        lines = [f"{self.path}: {message}" for _, message in found[:_MAX_ERRORS_LISTED]]
        if unlisted := found[_MAX_ERRORS_LISTED:]:
            lines.append(f"And {format_count(len(unlisted), 'more error')}.")
        if lines:
            raise RecordingError("\n".join(lines))


@dataclass(frozen=True, slots=True)
class ParsedLesson:
    """The tables of a lesson file. `runs` has the valid runs by name, with the main run first."""

    top: TopLevelTable
    runs: dict[str, RunTable]
    invalid_runs: set[str]
    scenes: list[SceneTable]


def parse_lesson(path: Path, errors: LessonErrors) -> ParsedLesson:
    """Parse a lesson file, adding to `errors`. Raise `RecordingError` if none of it is usable."""
    with prefix_errors("", RecordingError):
        data = read_toml(path, "lesson")
    if is_scenario(data):
        raise RecordingError(f"{path} is a scenario, not a lesson. Record it with `vmt run` first.")
    top = _parse_table(TopLevelTable, data, errors)
    runs, invalid_runs = _parse_runs(top, errors)
    tables = enumerate(top.scenes or (), 1)
    scenes = [_parse_table(SceneTable, table, errors, scene=number) for number, table in tables]
    return ParsedLesson(top, runs, invalid_runs, scenes)


def is_scenario(data: Mapping[str, Any]) -> bool:
    """Return True if the contents of a TOML file describe a scenario, and not a lesson."""
    return {"width", "height"} <= set(map(normalize_name, data))


def _parse_table(
    kind: type[_Table], data: dict[str, Any], errors: LessonErrors, prefix: str = "", scene: int = 0
) -> _Table:
    """Build a `kind` of table from the valid keys of `data`, and add any problems to `errors`."""
    table, messages = kind.parse_valid_keys(data)
    # An invalid key is left out of the table, which could cause a false conflict.
    for message in messages or table.find_conflicts():
        errors.add(prefix + message, scene)
    return table


def _parse_runs(top: TopLevelTable, errors: LessonErrors) -> tuple[dict[str, RunTable], set[str]]:
    """Return the valid runs by name, and the names of the invalid runs."""
    source = {key: getattr(top, key) for key in RunSourceTable.model_fields}
    runs = {MAIN_RUN: RunTable.model_construct(**source)}
    invalid = {MAIN_RUN} if any(runs[MAIN_RUN].find_conflicts()) else set()
    for written_name, data in top.runs.items():
        name, key = normalize_name(written_name), f"runs.{written_name}"
        with errors.catch(key):
            if name == MAIN_RUN:
                if set(map(normalize_name, data)) - {"title"}:
                    raise ValueError("the run at the top of the file takes only a title here.")
                runs[name] = runs[name].model_copy(update={"title": RunTable.parse(data).title})
            elif name in ("", "none", *runs):
                raise ValueError("that name is taken; choose another.")
            else:
                error_count = len(errors.found)
                runs[name] = _parse_table(RunTable, data, errors, f"{key}: ")
                if len(errors.found) > error_count:
                    invalid.add(name)
    return {name: run for name, run in runs.items() if name not in invalid}, invalid

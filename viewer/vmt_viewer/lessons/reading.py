"""Reading a lesson file as far as it is sound, and keeping a list of all that is not."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from vmt_assets.checked_toml import prefix_errors, read_toml
from vmt_recorder.errors import RecordingError
from vmt_recorder.wording import format_count
from vmt_viewer.lessons.script import MAIN, Heading, RunScript, SceneScript
from vmt_viewer.lessons.values import NONE, folded

_MOST_LISTED = 30

Script = TypeVar("Script", Heading, RunScript, SceneScript)


class Faults:
    """What is wrong in a lesson, by the number of the scene; 0 is above the scenes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._found: list[tuple[int, str]] = []

    def __len__(self) -> int:
        return len(self._found)

    def add(self, problem: str, scene: int = 0) -> None:
        self._found.append((scene, f"scene {scene}: " * bool(scene) + problem))

    def has_any_in(self, scene: int, about: str = "") -> bool:
        return any(number == scene and about in problem for number, problem in self._found)

    @contextmanager
    def at(self, key: str, scene: int = 0) -> Iterator[None]:
        """Take note of what is wrong inside, and go on after it."""
        try:
            yield
        except (RecordingError, ValueError) as error:
            self.add(f"{key}: {error}", scene)

    def raise_any(self) -> None:
        found = sorted(dict.fromkeys(self._found), key=lambda fault: fault[0])
        lines = [f"{self._path}: {problem}" for _, problem in found[:_MOST_LISTED]]
        if more := found[_MOST_LISTED:]:
            lines.append(f"And {format_count(len(more), 'more error')}.")
        if lines:
            raise RecordingError("\n".join(lines))


@dataclass(frozen=True, slots=True)
class LessonScript:
    """`runs` has the main one first. Those that are at fault are not among them, but `unsound`."""

    heading: Heading
    runs: dict[str, RunScript]
    scenes: list[SceneScript]
    unsound: frozenset[str]

    @classmethod
    def read(cls, path: Path, faults: Faults) -> Self:
        """Raises `RecordingError` only if there is nothing to go on with."""
        with prefix_errors("", RecordingError):
            data = read_toml(path, "lesson")
        if is_scenario(data):
            raise RecordingError(
                f"{path} is a scenario, not a lesson. Record it with `vmt run` first."
            )
        heading = _table(Heading, data, faults)
        runs, unsound = _runs(heading, faults)
        tables = enumerate(heading.scenes or (), 1)
        scenes = [_table(SceneScript, table, faults, scene=number) for number, table in tables]
        return cls(heading, runs, scenes, frozenset(unsound))


def is_scenario(data: Mapping[str, Any]) -> bool:
    return {"width", "height"} <= set(map(folded, data))


def _table(
    kind: type[Script], data: Mapping[str, Any], faults: Faults, *, place: str = "", scene: int = 0
) -> Script:
    script, problems = kind.parse_valid_keys(data)
    # A key that was left out for its own fault may be what another needs.
    for problem in problems or script.conflicts():
        faults.add(place + problem, scene)
    return script


def _runs(heading: Heading, faults: Faults) -> tuple[dict[str, RunScript], set[str]]:
    source = {key: getattr(heading, key) for key in ("recording", "scenario", "seed", "set")}
    runs, unsound = {MAIN: RunScript.model_construct(**source)}, set[str]()
    if any(runs[MAIN].conflicts()):
        unsound.add(MAIN)
    for given, table in heading.runs.items():
        name, place, before = folded(given), f"runs.{given}: ", len(faults)
        if name == MAIN and set(map(folded, table)) <= {"title"}:
            with faults.at(f"runs.{given}"):
                runs[MAIN] = runs[MAIN].model_copy(update={"title": RunScript.parse(table).title})
        elif name == MAIN:
            faults.add(f"{place}the run at the top of the file takes only a title here.")
        elif name in ("", NONE, *runs):
            faults.add(f"{place}that name is taken; choose another.")
        else:
            runs[name] = _table(RunScript, table, faults, place=place)
            unsound |= {name} if len(faults) > before else set()
    return {name: run for name, run in runs.items() if name not in unsound}, unsound

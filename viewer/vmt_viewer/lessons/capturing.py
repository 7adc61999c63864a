"""Adding what the window shows to the end of a lesson file, as a scene."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.signatures import strip_run_suffix
from vmt_view.playback.run_set import RunSet
from vmt_view.playback.viewed_run import ViewedRun
from vmt_view.side_panel import panel_names, resolve_view, with_panel
from vmt_view.state.view import ViewState
from vmt_viewer.lessons.folder import LessonFolder
from vmt_viewer.lessons.places import spot_of
from vmt_viewer.lessons.reading import Faults, LessonScript
from vmt_viewer.lessons.script import ALL, BOTH, DIAGRAM, MAIN, USUAL, SceneScript
from vmt_viewer.lessons.values import NONE


def lesson_for(runs: RunSet) -> Path:
    """The file to which the views of a run are added, when no lesson is open."""
    return Path(f"{strip_run_suffix(runs.main.path).name}-lesson.toml")


def add_scene(
    path: Path, runs: RunSet, view: ViewState, caption: str, known: Mapping[str, Path]
) -> int:
    """Returns the scene's number. `known` are the lesson's runs by name, if it is open.

    A new file is begun if there is none. Raises `RecordingError`, or `ValueError` for the caption.
    """
    SceneScript.parse({"caption": caption})
    is_new, known = not path.exists(), dict(known)
    if is_new:
        script, known, text = (
            None,
            {MAIN: runs.main.path},
            _table("", {"recording": _way(path, runs.main)}),
        )
    else:
        script, text = LessonScript.read(path, Faults(path)), ""
        known |= _recordings_in(script, LessonFolder(path.parent))
    taken, names = {*known, *((*script.runs, *script.unsound) if script else ())}, []
    for each in runs:
        name = next((n for n, there in known.items() if _stem(there) == _stem(each.path)), None)
        if name is None:
            taken.add(name := _new_name(runs, each, taken))
            text += _table(f"\n[runs.{name}]", {"recording": _way(path, each)})
        names.append(name)
    keys: dict[str, object] = {"caption": caption} if caption else {}
    if len(taken) > 1:
        keys |= {"run": names[0], "compare": (*names, NONE)[1]}
    _append(path, text + _table("\n[[scenes]]", keys | _keys(runs, view)))
    return len(script.scenes) + 1 if script else 1


def _recordings_in(script: LessonScript, folder: LessonFolder) -> dict[str, Path]:
    """The path of each stored run by its name, except those that a lesson may not open."""
    paths = {}
    for name, run in script.runs.items():
        if run.recording is not None:
            with suppress(ValueError):
                paths[name] = folder.locate(run.recording)
    return paths


def _keys(runs: RunSet, view: ViewState) -> dict[str, object]:
    """Every key that a scene would otherwise keep from the one before."""
    view, loop, camera = resolve_view(runs, view), view.clock.loop, view.camera
    keys: dict[str, object] = {"at": runs.main.step_at(view.clock.frame)}
    if loop and loop.last is not None:
        keys = {"from": runs.main.step_at(loop.first), "to": runs.main.step_at(loop.last)}
    keys |= {"select": list(view.selection) or NONE, "zoom": round(min(camera.zoom, 250), 2)}
    if camera.zoom > 1 and not (camera.follow and view.selection):
        keys["look_at"] = [float(f"{each:.6g}") for each in spot_of(runs.main, camera)]
    keys |= {"overlays": sorted(view.overlays)}
    keys |= {"color_by": view.color_by or USUAL, "size_by": view.size_by or USUAL}
    keys["panel"] = panel = view.panel if view.panel in panel_names() else NONE
    with_panel(runs, view, panel or NONE, "select one first, or choose another panel")
    if panel != NONE:
        shown = view.reveal.shown
        keys["layout"] = DIAGRAM if view.staging and view.staging.diagram_alone else BOTH
        keys["show"] = ALL if shown is None else sorted(shown)
    return keys


def _table(heading: str, keys: Mapping[str, object]) -> str:
    """For text, numbers and lists of them, JSON is TOML."""
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items())
    return "\n".join(filter(None, (heading, *lines))) + "\n"


def _append(path: Path, text: str) -> None:
    """The file keeps its own kind of line end, and is left alone if this would spoil it."""
    with file_errors(path, "write"):
        before = path.read_bytes() if path.exists() else b""
        text = "\n" * (before[-1:] not in (b"", b"\n")) + text
        text = text.replace("\n", "\r\n") if b"\r\n" in before else text
        try:
            added = text.encode()
            tomllib.loads((before + added).decode("utf-8-sig"))
        except ValueError as error:
            raise RecordingError(f"A scene cannot be added to {path}: {error}.") from error
        with path.open("ab") as file:
            file.write(added)


def _stem(path: Path) -> Path:
    return strip_run_suffix(path.resolve())


def _way(lesson: Path, run: ViewedRun) -> str:
    """From the lesson's folder or, on another drive, from the root."""
    start, end = lesson.resolve().parent, run.path.resolve()
    if start.drive != end.drive:
        # Resolving would turn a mapped drive into a network path, which a lesson may not name.
        return run.path.absolute().as_posix()
    return Path(os.path.relpath(end, start)).as_posix()


def _new_name(runs: RunSet, run: ViewedRun, taken: set[str]) -> str:
    own = runs.fork_comparison.name_of(run) if runs.fork_comparison else run.name
    name = re.sub(r"[^a-z0-9]+", "-", own.lower()).strip("-") or "other"
    names = (name, *(f"{name}-{n}" for n in range(2, len(taken) + 4)))
    return next(each for each in names if each not in (*taken, NONE))

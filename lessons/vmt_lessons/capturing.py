"""Appending the window's current view to a lesson file, as a new scene."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from vmt_lessons.folder import LessonFolder
from vmt_lessons.parsing import LessonErrors, parse_lesson
from vmt_lessons.positions import place_under_camera
from vmt_lessons.schema import MAIN_RUN, MAX_ZOOM, SceneTable
from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.signatures import strip_run_suffix
from vmt_recorder.wording import numbered_names
from vmt_view.playback.run_set import RunSet
from vmt_view.playback.viewed_run import ViewedRun
from vmt_view.side_panel import panel_names, resolve_view, with_panel
from vmt_view.state.view import ViewState


def default_lesson_path(runs: RunSet) -> Path:
    """Return the lesson file that a run's scenes are added to when no lesson is open."""
    return Path(f"{strip_run_suffix(runs.main.path).name}-lesson.toml")


def add_scene(
    path: Path, runs: RunSet, view: ViewState, caption: str, open_runs: Mapping[str, Path]
) -> int:
    """Append `view` as a scene to a new or existing lesson file, and return the scene's number.

    If the lesson is open, `open_runs` has the path of each of its runs by name. Raises
    `RecordingError`, or `ValueError` for an invalid caption.
    """
    SceneTable.parse({"caption": caption})
    if path.exists():
        lesson, paths, text = parse_lesson(path, LessonErrors(path)), dict(open_runs), ""
        for name, table in lesson.runs.items():
            if table.recording is not None:
                with suppress(ValueError):
                    paths[name] = LessonFolder(path.parent).locate(table.recording)
        taken, number = {*paths, *lesson.runs, *lesson.invalid_runs}, len(lesson.scenes) + 1
    else:
        paths, taken, number = {MAIN_RUN: runs.main.path}, {MAIN_RUN}, 1
        text = _format_toml_lines({"recording": _relative_path(path, runs.main)})
    names = []
    for run in runs:
        matches = [
            name
            for name, known in paths.items()
            if _resolved_path_without_suffix(known) == _resolved_path_without_suffix(run.path)
        ]
        names.append(name := matches[0] if matches else _unused_run_name(runs, run, taken))
        if not matches:
            taken.add(name)
            text += f"\n[runs.{name}]\n" + _format_toml_lines(
                {"recording": _relative_path(path, run)}
            )
    keys: dict[str, object] = {"caption": caption} if caption else {}
    if len(taken) > 1:
        keys |= {"run": names[0], "compare": names[1] if runs.compared else "none"}
    _append(path, f"{text}\n[[scenes]]\n{_format_toml_lines(keys | _view_keys(runs, view))}")
    return number


def _view_keys(runs: RunSet, view: ViewState) -> dict[str, object]:
    """Return the TOML keys of a scene that shows `view` and inherits nothing from earlier ones."""
    view, loop, camera = resolve_view(runs, view), view.clock.loop, view.camera
    keys: dict[str, object] = {"at": runs.main.step_at(view.clock.frame)}
    if loop and loop.last is not None:
        keys = {"from": runs.main.step_at(loop.first), "to": runs.main.step_at(loop.last)}
    keys |= {"select": list(view.selection) or "none", "zoom": round(min(camera.zoom, MAX_ZOOM), 2)}
    if camera.zoom > 1 and not (camera.follow and view.selection):
        keys["look_at"] = [float(f"{each:.6g}") for each in place_under_camera(runs.main, camera)]
    keys["overlays"] = sorted(view.overlays)
    keys |= {"color_by": view.color_by or "auto", "size_by": view.size_by or "auto"}
    keys |= {"x": view.x or "none", "y": view.y or "none"}
    keys["panel"] = panel = view.panel if view.panel in panel_names() else "none"
    with_panel(runs, view, panel or "none", "select one first, or choose another panel")
    if panel != "none":
        keys["layout"] = "diagram" if view.staging and view.staging.diagram_alone else "both"
        keys["show"] = "all" if view.reveal.shown is None else sorted(view.reveal.shown)
    return keys


def _format_toml_lines(keys: Mapping[str, object]) -> str:
    # For text, numbers and lists of them, JSON is also valid TOML.
    return "".join(
        f"{key} = {json.dumps(each, ensure_ascii=False)}\n" for key, each in keys.items()
    )


def _append(path: Path, text: str) -> None:
    """Append text with the file's own line endings, unless the result would be invalid TOML."""
    with file_errors(path, "write"):
        existing = path.read_bytes() if path.exists() else b""
        if existing and not existing.endswith(b"\n"):
            text = f"\n{text}"
        if b"\r\n" in existing:
            text = text.replace("\n", "\r\n")
        try:
            tomllib.loads((existing + text.encode()).decode("utf-8-sig"))
        except ValueError as error:
            raise RecordingError(f"A scene cannot be added to {path}: {error}.") from error
        with path.open("ab") as file:
            file.write(text.encode())


def _resolved_path_without_suffix(path: Path) -> Path:
    return strip_run_suffix(path.resolve())


def _relative_path(lesson: Path, run: ViewedRun) -> str:
    """Return a run's path from the lesson's folder, or its absolute path on another drive."""
    start, end = lesson.resolve().parent, run.path.resolve()
    if start.drive != end.drive:
        # Resolving would turn a mapped drive into a network path, which a lesson may not name.
        return run.path.absolute().as_posix()
    return Path(os.path.relpath(end, start)).as_posix()


def _unused_run_name(runs: RunSet, run: ViewedRun, taken: set[str]) -> str:
    """Return a name for `run` in a lesson file, made from its title, that is not in `taken`."""
    title = runs.fork_comparison.name_of(run) if runs.fork_comparison else run.name
    slug = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-") or "other"
    names = numbered_names(slug)
    return next(name for name in names if name not in (*taken, "none"))

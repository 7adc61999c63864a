"""Reading NetLogo's `export-world` files, each of which holds one moment as several tables."""

import io
import re
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from vmt_recorder.errors import RecordingError
from vmt_recorder.tables.agent_run import RunTables
from vmt_recorder.tables.files import TextSource
from vmt_recorder.tables.patches import LINK_ENDS
from vmt_recorder.tables.report import Report, list_names
from vmt_recorder.tables.table import Table, describe_files

_SECTION_TITLE = re.compile(
    r'\n"?(GLOBALS|TURTLES|PATCHES|LINKS|DRAWING|OUTPUT|PLOTS|EXTENSIONS)"?[,;]*(?=\n|$)'
)
_SECTIONS = "GLOBALS", "TURTLES", "PATCHES", "LINKS"
_BOUNDS = "min-pxcor", "max-pxcor", "min-pycor", "max-pycor"
_BUILT_IN_GLOBALS = (*_BOUNDS, "perspective", "subject", "nextIndex", "directed-links")
_DISPLAY_VARIABLES = (
    *("label", "label-color", "plabel", "plabel-color", "pen-size", "pen-mode", "hidden?"),
    *("color", "pcolor", "heading", "shape", "size", "thickness", "tie-mode"),
)
"""The variables that every turtle, patch or link has. They are read only if they vary."""
_BREED = re.compile(r"\{(?:breed |all-)(.*)\}")
_TURTLES = re.compile(r"\{(turtles( \d+)*|[^\s{}]+ \d+)\}")
"""One turtle, as in {cow 3}, or a set of them, as in {turtles 1 2}."""


def is_world_export(source: TextSource) -> bool:
    return source.start.lstrip('"').startswith("export-world data")


def check_not_spreadsheet_output(source: TextSource) -> None:
    """Refuse BehaviorSpace's spreadsheet output, which has a column for each run."""
    if "BehaviorSpace results" in source.start[:40] and re.search(
        r'^"?\[(steps|total steps|all run data)\]', source.start, re.MULTILINE
    ):
        raise RecordingError(
            f"{source.name} is BehaviorSpace’s spreadsheet output, with a column for each run. Run "
            "the experiment with its table output, and import that."
        )


def read_world_exports(sources: Sequence[TextSource], report: Report) -> RunTables:
    """Read the files as the moments of one run, by their ticks or else in the order given."""
    worlds = {source.name: _read_sections(source) for source in sources}
    models = {_model_name(source) for source in sources}
    if len(models) > 1:
        raise RecordingError(
            f"The worlds are of several models: {list_names(sorted(models))}. Import one’s."
        )
    ticks = [world["GLOBALS"].get("ticks", pd.Series([-1])).iloc[0] for world in worlds.values()]
    has_ticks = all(isinstance(tick, np.number) and tick >= 0 for tick in ticks)
    if not has_ticks and len(ticks) > 1:
        report.notes.append("The files have no ticks, so the order of their names gives the steps.")
    step = "ticks" if has_ticks else "file order"
    moments = dict(zip(worlds, ticks if has_ticks else range(len(ticks)), strict=True))
    known = {"step": step, "id": "who", "kind": "breed", "x": "xcor", "y": "ycor"}
    name, options = describe_files(list(worlds)), sources[0].options
    tables = {}
    for title in _SECTIONS:
        parts = {n: w[title].assign(**{step: moments[n]}) for n, w in worlds.items() if title in w}
        if parts:
            data = _without_display_variables(_unquoted(pd.concat(parts)), report)
            tables[title] = Table(name, data, options, report, "point", known_columns=known)
    model, turtles = tables["GLOBALS"], tables.get("TURTLES")
    links = _with_references(tables.get("LINKS"), turtles, step)
    return RunTables(
        None if turtles is None else turtles.without(_reference_columns(turtles)),
        [model.without([*_BUILT_IN_GLOBALS, None if has_ticks else "ticks"])],
        tables.get("PATCHES"),
        links,
        is_world_export=True,
        metadata={"title": models.pop(), **_world_metadata(model, turtles)},
    )


def _model_name(source: TextSource) -> str:
    """Return the model's name from the second line, without any folder, which may be private."""
    line = [*source.start.split("\n", 2), ""][1]
    return PureWindowsPath(line.strip('",; ')).stem


def _read_sections(source: TextSource) -> dict[str, Any]:
    """Return a DataFrame for each of the file's tables that has rows, indexed by line number."""
    first, *rest = _SECTION_TITLE.split(source.read_text())
    separator = ";" if first.partition("\n")[0].endswith(";") else ","
    sections, line = {}, first.count("\n") + 2
    for title, text in zip(rest[::2], rest[1::2], strict=True):
        if title not in _SECTIONS or title in sections:
            break
        try:
            data = pd.read_csv(
                io.StringIO(text), sep=separator, keep_default_na=False, na_values=["", '""']
            )
        except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
            raise RecordingError(f"The {title} of {source.name} cannot be read: {error}") from None
        data.index += line + 2
        sections[title] = data.dropna(how="all").filter(regex=r"^(?!Unnamed: )")
        line += text.count("\n") + 1
    if len(sections.get("GLOBALS", ())) != 1 or "PATCHES" not in sections:
        raise RecordingError(f"{source.name} is cut short before its patches. Export it again.")
    return {title: data for title, data in sections.items() if len(data)}


def _unquoted(data: Any) -> Any:
    """Remove NetLogo's own quotation marks from strings, and the braces from breeds."""

    def plain(value: object) -> str:
        text = str(value)
        if len(text) > 1 and text[0] == text[-1] == '"':
            return text[1:-1].replace('\\"', '"').replace("\\\\", "\\")
        return found[1] if (found := _BREED.fullmatch(text)) else text

    for name in (n for n in data if not pd.api.types.is_numeric_dtype(data[n])):
        codes, distinct = data[name].factorize()
        texts = pd.Categorical([*map(plain, distinct), None])
        data[name] = texts[codes]
    return data


def _without_display_variables(data: Any, report: Report) -> Any:
    built_in = (name for name in _DISPLAY_VARIABLES if name in data)
    if unused := [name for name in built_in if data[name].nunique(dropna=False) < 2]:
        report.columns["Left out, as all alike"] += unused
    return data.drop(columns=unused)


def _reference_columns(turtles: Table) -> list[str]:
    """Return the variables that hold other turtles. Before being set, they hold 0 or nobody."""
    found = []
    for name in (n for n in turtles.columns if isinstance(turtles[n].dtype, pd.CategoricalDtype)):
        values = {*turtles[name].cat.categories} - {"0", "0.0", "nobody"}
        if values and all(map(_TURTLES.fullmatch, values)):
            found.append(name)
    return found


def _with_references(links: Table | None, turtles: Table | None, step: str) -> Table | None:
    """Return NetLogo's links, and a link for each turtle that one of a turtle's variables holds."""
    columns, parts = [step, *LINK_ENDS, "breed"], []
    if links is not None:
        parts.append(links.data.reindex(columns=columns).astype(dict.fromkeys(columns[1:], str)))
        if unread := [name for name in links.columns if name not in columns]:
            links.report.omissions.append(f"Link variables are left out: {list_names(unread)}.")
    if turtles is None:
        return None
    for name in _reference_columns(turtles):
        targets = turtles[name].astype(object).str.findall(r"(?<= )\d+")
        ends = {step: turtles[step], "end1": turtles["who"], "end2": targets, "breed": name}
        parts.append(pd.DataFrame(ends).explode("end2").dropna())
    return turtles.with_data(pd.concat(parts)) if parts else None


def _world_metadata(model: Table, turtles: Table | None) -> dict[str, Any]:
    """Return the world's size. A patch reaches half a unit each way from its coordinates."""
    bounds = model.data.reindex(columns=_BOUNDS).apply(pd.to_numeric, errors="coerce")
    if bounds.isna().any(axis=None):
        return {}
    (left, _, bottom, _), (_, right, _, top) = bounds.min().tolist(), bounds.max().tolist()
    places = (
        () if turtles is None else turtles.data.filter(["xcor", "ycor"]).select_dtypes("number")
    )
    is_continuous = bool(np.any(np.asarray(places) % 1))
    margin = 0.5 if is_continuous else 0
    size = {"grid_width": right - left + 1, "grid_height": top - bottom + 1}
    corner = {"x_min": left - margin, "y_min": bottom - margin}
    return size | corner | {"y_up": True, "continuous": is_continuous}

"""Reading NetLogo's patches as layers of the world, and its links as links between agents."""

import numpy as np
import pandas as pd

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.extent import MAX_COORDINATE
from vmt_recorder.limits import MAX_RESOURCES
from vmt_recorder.model.links import encode_links
from vmt_recorder.model.values import Categorical, Floats
from vmt_recorder.tables.frame_rows import FrameRows
from vmt_recorder.tables.keys import FramedTable
from vmt_recorder.tables.numbers import require_numbers
from vmt_recorder.tables.report import list_names
from vmt_recorder.tables.table import Table
from vmt_recorder.tables.texts import read_texts
from vmt_recorder.tables.values import Arrays

PATCH_COORDINATES = ["pxcor", "pycor"]
LINK_ENDS = ["end1", "end2"]


def patch_places(table: Table) -> list[Floats]:
    """Return the x and the y of a table's patches."""
    return [
        require_numbers(table, table[n], "a position", MAX_COORDINATE) for n in PATCH_COORDINATES
    ]


def build_layers(source: FramedTable, columns: dict[str, Arrays]) -> FrameRows:
    """Return a layer of resources for each of the patches' numeric `columns` that varies."""
    table, frames, layers, left_out = source.table, source.frames, {}, []
    for name, arrays in columns.items():
        numbers = arrays.get(f"attributes.{name}")
        if numbers is not None and np.fmin.reduce(numbers) < np.fmax.reduce(numbers):
            layers[name] = numbers
            table.report.columns["Patches"].append(name)
        elif name not in ("agent", "breed") and table[name].notna().any():
            left_out.append(name)
    if len(layers) * np.bincount(frames).max() > MAX_RESOURCES:
        raise RecordingError(
            f"The patches of {table.name} have over {MAX_RESOURCES:,} values in a step. Leave "
            f"some of their variables out with {table.options.flag('drop', 'COLUMN')}."
        )
    if left_out:
        table.report.omissions.append(
            f"Patch variables that are text or never vary are left out: {list_names(left_out)}."
        )
    values = np.array(list(layers.values())).reshape(len(layers), len(table))
    order = frames.argsort(kind="stable")
    # A layer has no row for a cell whose value is zero.
    rows, kinds = (values.T[order] != 0).nonzero()
    rows, (x, y) = order[rows], patch_places(table)
    arrays = {"x": x[rows], "y": y[rows], "type": Categorical(kinds, tuple(layers))}
    arrays["quantity"] = values[kinds, rows]
    return FrameRows.from_sorted(arrays, frames[rows], source.frame_count)


def read_links(source: FramedTable, agents: FrameRows) -> Arrays:
    """Return a column of links for each breed of link, in the order of the `agents`' rows.

    A link belongs to the turtle at its first end, and leads to the one at its second.
    """
    table = source.table
    ends = (table[name].astype(str).str.extract(r"(\d+)")[0] for name in LINK_ENDS)
    first, second = (pd.to_numeric(each).to_numpy() for each in ends)
    breeds = read_texts(table, table["breed"]) if "breed" in table.columns else None
    names = breeds.map(lambda name: name or "links").tolist() if breeds else "links"
    links = pd.DataFrame({"name": names, "frame": source.frames, "id": first, "to": second})
    links = links.dropna().astype({"id": np.int64, "to": np.int64})
    agent_frames = np.arange(source.frame_count).repeat(agents.counts)
    agent_keys = pd.MultiIndex.from_arrays([agent_frames, agents.arrays["id"]])
    arrays: Arrays = {}
    for name, own in links.groupby("name"):
        targets: dict[tuple[int, int], list[int]] = {}
        for frame, agent, target in own[["frame", "id", "to"]].to_numpy().tolist():
            targets.setdefault((frame, agent), []).append(target)
        texts = Categorical.from_values([*map(encode_links, targets.values()), None])
        rows = pd.MultiIndex.from_tuples(targets).get_indexer(agent_keys)
        arrays[f"links.{name}"] = texts.take(rows)
        table.report.columns["Links"].append(name)
    return arrays
